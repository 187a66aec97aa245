//! The model's queue: one list, from which each round takes what the budgets allow.

use std::mem::take;

use tickbus::{Address, Clock, DeadReason, ListenerId, TimerId};

use super::super::call::split;
use super::super::letter::{Keep, Post};
use super::{Model, NEVER, is_full, key_of};

/// One firing of a timer.
#[derive(Clone, Copy)]
pub(super) struct Firing {
    pub(super) id: TimerId,
    pub(super) clock: Option<Clock>,
    pub(super) due: u64,
    /// Whether it ended its timer. `None` while it still counts as part of that.
    pub(super) is_last: Option<bool>,
}

#[derive(Clone)]
pub(super) struct Queued {
    pub(super) post: Post,
    pub(super) firing: Option<Firing>,
    pub(super) is_urgent: bool,
    /// The last reading at which a letter is good, and the first frame that could deliver it.
    pub(super) deadline: Option<(u64, u64)>,
    /// The new subscriber that a last value is for.
    pub(super) only_for: Option<ListenerId>,
}

impl Queued {
    pub(super) fn plain(post: Post) -> Self {
        let is_urgent = post.options.urgent;
        Self { post, firing: None, is_urgent, deadline: None, only_for: None }
    }

    /// Whom it goes to, which for a last value is not its whole topic.
    pub(super) fn address(&self) -> Address {
        self.only_for.map_or(self.post.to, Address::from)
    }

    pub(super) fn is_from(&self, timer: TimerId) -> bool {
        self.firing.is_some_and(|firing| firing.id == timer)
    }

    /// Whether it is the mail of a timer that goes on after it.
    pub(super) fn repeats(&self) -> bool {
        self.firing.is_some_and(|firing| firing.is_last == Some(false))
    }
}

/// How many more messages a drain may deliver.
#[derive(Clone, Copy)]
pub(super) struct Budget {
    pub(super) ordinary: usize,
    pub(super) urgent: usize,
}

impl Model {
    pub(super) fn enqueue(&mut self, post: Post) {
        let deadline = match life_of(&post).map(|(clock, life)| (self.now_on(clock), life)) {
            Some((None, _)) => return self.bury(&post, DeadReason::NoClock),
            Some((Some(now), life)) => {
                Some((now.saturating_add(life), self.state.frame + u64::from(!self.is_draining)))
            }
            None => None,
        };
        if is_full(self.state.queue.len(), self.setup.max_queued) {
            return self.bury(&post, DeadReason::QueueFull);
        }
        self.state.queue.push(Queued { deadline, ..Queued::plain(post) });
    }

    /// The letters, without the timers, in the order of delivery.
    pub(super) fn letters(&self) -> impl Iterator<Item = &Post> {
        let of_kind = |is_urgent| {
            self.state.queue.iter().filter(move |q| q.is_urgent == is_urgent && q.firing.is_none())
        };
        of_kind(true).chain(of_kind(false)).map(|queued| &queued.post)
    }

    pub(super) fn drop_queued(&mut self, value: u8) -> usize {
        let is_chosen = |q: &mut Queued| q.firing.is_none() && q.post.message.value == value;
        let count = self.state.queue.extract_if(.., is_chosen).count();
        self.count_dropped(count, "dropped from the queue")
    }

    pub(super) fn count_dropped(&mut self, count: usize, situation: &'static str) -> usize {
        self.note_if(count > 0, situation);
        self.state.counts.cancelled += count as u64;
        count
    }

    /// The mail of the next round, before keys are merged.
    pub(super) fn take_round(&mut self, budget: &mut Budget) -> Vec<Queued> {
        if self.setup.merge_waiting && self.setup.budget.is_some() {
            self.merge_waiting();
        }
        let mut round = self.last_values();
        for (is_urgent, left) in [(true, &mut budget.urgent), (false, &mut budget.ordinary)] {
            for mut queued in take(&mut self.state.queue) {
                if queued.is_urgent != is_urgent || *left == 0 {
                    self.note_if(is_urgent && queued.is_urgent, "urgent mail held over");
                    self.state.queue.push(queued);
                    continue;
                }
                self.spend(&mut queued);
                if self.is_expired(&queued) {
                    self.note(match queued.firing {
                        Some(_) => "held-over timer expired",
                        None => "letter expired",
                    });
                    self.bury(&queued.post, DeadReason::Expired);
                    continue;
                }
                self.note_if(is_urgent && !self.state.queue.is_empty(), "urgent mail overtook");
                *left -= 1;
                round.push(queued);
            }
        }
        round
    }

    pub(super) fn is_expired(&self, queued: &Queued) -> bool {
        let Some((clock, life)) = life_of(&queued.post) else { return false };
        let now = self.now_on(clock).expect("the letter was accepted");
        let is_every_drain = queued.post.options.every.is_some_and(|period| split(period).1 == 0);
        match (queued.firing, queued.deadline) {
            (Some(firing), _) => !is_every_drain && now - firing.due > life,
            (None, Some((last, frame))) => now > last && self.state.frame > frame,
            (None, None) => false,
        }
    }

    pub(super) fn merge_keys(&mut self, messages: Vec<Queued>) -> Vec<Queued> {
        let mut kept: Vec<Queued> = Vec::new();
        for new in messages {
            if let Some((index, keep)) = rival(&kept, &new, |_| true) {
                if keep == Keep::First {
                    self.merge("first of a round kept");
                    continue;
                }
                self.merge("latest of a round kept");
                kept.remove(index);
            }
            kept.push(new);
        }
        kept
    }

    /// Unlike in a round, the letter that is kept has the place of the first.
    fn merge_waiting(&mut self) {
        for new in take(&mut self.state.queue) {
            let rival = rival(&self.state.queue, &new, |old| old.is_urgent == new.is_urgent);
            self.note_if(rival.is_some() && new.is_urgent, "urgent letters merged as they wait");
            match rival {
                Some((_, Keep::First)) => self.merge("first that waits kept"),
                Some((index, _)) => {
                    self.merge("latest that waits kept");
                    self.state.queue[index] = new;
                }
                None => self.state.queue.push(new),
            }
        }
    }
}

/// The clock and the length of a letter's life. The longest is the same as none.
pub(super) fn life_of(post: &Post) -> Option<(Option<Clock>, u64)> {
    post.options.life.map(split).filter(|&(_, life)| life != NEVER)
}

/// The earlier immediate letter with the address and key of `new`, and which of the two to keep.
fn rival(
    earlier: &[Queued],
    new: &Queued,
    meets: impl Fn(&Queued) -> bool,
) -> Option<(usize, Keep)> {
    let (keep, key) = new.post.options.key.filter(|_| new.firing.is_none())?;
    let is_rival = |old: &Queued| {
        old.firing.is_none() && old.post.to == new.post.to && key_of(&old.post) == Some(key)
    };
    Some((earlier.iter().position(|old| is_rival(old) && meets(old))?, keep))
}
