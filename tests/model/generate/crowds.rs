//! Large rounds, slow rounds, and bursts whose memory the bus gives back.

use std::iter::repeat_n;
use std::time::Duration;

use super::super::actor::{Act, Origin};
use super::super::call::{Call, Item};
use super::super::letter::{Options, Post, When};
use super::Generator;

/// The bus looks at how much of its storage is in use once in this many drains.
const WINDOW: usize = 64;
/// A value that no other message has.
const FILLER: u8 = 9;

impl Generator<'_> {
    pub(super) fn crowd(&mut self) -> Option<Call> {
        if self.dice.one_in(6) && !std::mem::replace(&mut self.has_ebbed, true) {
            self.plan_ebb();
            return None;
        }
        self.flood()
    }

    /// Ends one window with many timers. Two with few follow, and end some drains after
    /// the planned calls, so the bus compacts its storage with all sorts of things going on.
    fn plan_ebb(&mut self) {
        let mut filler = self.post(Origin::Owner);
        filler.options = Options {
            when: Some(When::After(Duration::from_nanos(1).into())),
            ..Options::default()
        };
        filler.message.value = FILLER;
        let posts = repeat_n(filler, 260).map(|mut post| {
            post.message.stamp = self.stamp(Origin::Owner);
            post
        });
        let posts = Call::Post(posts.collect());

        let lull = |frames| repeat_n(Call::DrainLocal(Duration::ZERO), frames);
        self.planned.extend(lull(WINDOW - 1 - self.view.frame as usize % WINDOW));
        self.planned.extend([posts, Call::DrainLocal(Duration::ZERO), Call::CancelWhere(FILLER)]);
        // A cancelled timer keeps its storage until the wheel has passed it.
        self.planned.push_back(Call::DrainLocal(self.bounded(Duration::from_millis(50))));
        self.planned.extend(lull(2 * WINDOW - 2 - self.dice.below(8)));
    }

    fn flood(&mut self) -> Option<Call> {
        let lane = self.dice.recent(&self.lanes, 3).filter(|_| self.dice.one_in(2));
        let posts = self.many_posts(lane.map_or(Origin::Owner, Origin::Lane));
        Some(match lane {
            Some(lane) => Call::Feed {
                lane,
                batch: self.dice.one_in(2),
                items: posts.into_iter().map(Item::Post).collect(),
            },
            None if self.dice.one_in(2) => Call::Post(posts),
            None => Call::ParSend(posts.into_iter().map(|post| (post.to, post.message)).collect()),
        })
    }

    /// A large round from a few bytes: a handful of letters, dealt out many times.
    fn many_posts(&mut self, origin: Origin) -> Vec<Post> {
        let slow = self.dice.one_in(2);
        let count = if slow { 60 } else { self.dice.pick(&[70, 70, 300, 1100]) };
        let mut samples: Vec<_> = (0..=self.dice.below(6)).map(|_| self.post(origin)).collect();
        // Only plain mail fills a block that is delivered where it lies.
        let is_plain = self.dice.one_in(3);
        for sample in &mut samples {
            sample.options.every = None;
            if count > 100 {
                // The model's list of timers is too slow for this many.
                (sample.options.when, sample.options.cooldown) = (None, false);
            }
            if is_plain {
                sample.options = Options::default();
            }
            if slow {
                let acts = sample.message.script.iter().cloned();
                sample.message.script = [Act::Dawdle].into_iter().chain(acts).collect();
            }
        }
        let everyone: Vec<_> = self.view.listeners.keys().copied().collect();
        let copies = samples.into_iter().cycle().take(count).enumerate();
        let posts = copies.map(|(n, mut post)| {
            post.message.stamp = self.stamp(origin);
            if n % 3 != 0 && !everyone.is_empty() {
                post.to = everyone[n / 2 % everyone.len()].into();
            }
            post
        });
        posts.collect()
    }
}
