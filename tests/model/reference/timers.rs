//! The model's timers: one sorted list.

use tickbus::{Address, Clock, DeadReason, Key, Time, TimerId};

use super::super::actor::{Keep, Post, When};
use super::super::call::{Listed, join, split};
use super::{Firing, InLane, Model, NEVER, Queued, Timer, is_full, key_of};

const DEFAULT_WINDOW_NANOS: u64 = 100_000_000;

impl Timer {
    pub(super) fn listed(&self) -> Listed {
        Listed {
            stamp: self.post.message.stamp,
            id: self.id,
            due: join(self.clock, self.due),
            to: self.post.to,
            from: self.post.options.from,
            period: self.period.map(|period| join(self.clock, period)),
            key: key_of(&self.post),
        }
    }
}

impl Model {
    pub(super) fn schedule(&mut self, post: Post, id: TimerId) {
        let options = post.options;
        let start = options.start().expect("only a delayed letter has an id");
        let (When::After(time) | When::At(time)) = start;
        let (clock, count) = split(time);

        let mut others = options.every.into_iter().chain(options.unique.flatten());
        if others.any(|time| split(time).0 != clock) {
            return self.bury(&post, DeadReason::MixedClocks);
        }
        let Some(now) = self.now_on(clock) else {
            return self.bury(&post, DeadReason::NoClock);
        };
        let due = match start {
            When::After(_) => now.saturating_add(count),
            When::At(_) => count,
        };
        let period = options.every.map(|period| split(period).1);
        let timer =
            Timer { id, post, clock, due, period, intake: self.state.intakes, fired: false };

        if self.is_duplicate(&timer) {
            return self.merge("duplicate");
        }
        if let Some((keep, key)) = options.key
            && let Some(old) = self.keyed(timer.post.to, key)
        {
            if keep == Keep::First {
                return self.merge("timer throttled");
            }
            self.end(old.id);
            self.merge("timer refreshed");
        }
        if is_full(self.state.timers.len(), self.setup.max_timers) {
            return self.bury(&timer.post, DeadReason::TooManyTimers);
        }
        self.state.intakes += 1;
        self.state.timers.push(timer);
        self.sort_timers();
    }

    fn is_duplicate(&self, new: &Timer) -> bool {
        let window = match new.post.options.unique {
            None => return false,
            Some(Some(window)) => split(window).1,
            Some(None) if new.clock.is_none() => DEFAULT_WINDOW_NANOS,
            Some(None) => 0,
        };
        self.state.timers.iter().any(|old| {
            old.clock == new.clock
                && old.post.to == new.post.to
                && old.post.options.from == new.post.options.from
                && old.post.message == new.post.message
                && old.due.abs_diff(new.due) <= window
        })
    }

    pub(super) fn merge(&mut self, situation: &'static str) {
        self.note(situation);
        self.state.counts.merged += 1;
    }

    fn sort_timers(&mut self) {
        let clocks = &self.state.clocks;
        // Bus time is at no position, and `None` sorts first.
        let rank = |clock| clocks.iter().position(|entry| Some(entry.0) == clock);
        self.state.timers.sort_by_key(|timer| (rank(timer.clock), timer.due, timer.intake));
    }

    /// Ends a timer, along with whatever it has in the queue. False if it was not pending.
    pub(super) fn end(&mut self, id: TimerId) -> bool {
        let Some(index) = self.state.timers.iter().position(|timer| timer.id == id) else {
            return false;
        };
        let timer = self.state.timers.remove(index);
        if self.state.queue.iter().any(|queued| queued.is_from(id)) {
            self.note(match timer.period {
                None => "held-over timer ended",
                Some(_) => "held-over repeat ended",
            });
            self.state.queue.retain(|queued| !queued.is_from(id));
        }
        true
    }

    pub(super) fn cancel(&mut self, id: TimerId) -> bool {
        if self.end(id) {
            self.state.counts.cancelled += 1;
            return true;
        }
        let mut items = self.lanes.iter_mut().flat_map(|lane| &mut lane.items);
        let Some(item) = items.find(|item| matches!(item, InLane::Letter(_, Some(i)) if *i == id))
        else {
            return false;
        };
        *item = InLane::CancelledLetter;
        self.note("cancelled in its lane");
        true
    }

    pub(super) fn cancel_key(&mut self, to: Address, key: Key) -> bool {
        self.keyed(to, key).map(|timer| timer.id).is_some_and(|id| self.cancel(id))
    }

    pub(super) fn key_due(&self, to: Address, key: Key) -> Option<Time> {
        self.keyed(to, key).map(|timer| join(timer.clock, timer.due))
    }

    /// The due times that `next_due` considers, earliest first.
    pub(super) fn dues(&self, clock: Option<Clock>) -> impl Iterator<Item = u64> {
        let waiting = self.state.timers.iter().filter(|timer| !timer.fired && timer.due != NEVER);
        waiting.filter(move |timer| timer.clock == clock).map(|timer| timer.due)
    }

    /// Bus time and then each clock, with its reading.
    pub(super) fn all_clocks(&self) -> Vec<(Option<Clock>, u64)> {
        let others = self.state.clocks.iter().map(|&(clock, now)| (Some(clock), now));
        [(None, self.state.now)].into_iter().chain(others).collect()
    }

    pub(super) fn queue_due_timers(&mut self) {
        let room = self.setup.max_queued.zip(self.setup.max_timers).map(|(a, b)| a + b);
        for (clock, now) in self.all_clocks() {
            for queued in self.fire(clock, now) {
                if !is_full(self.state.queue.len(), room) {
                    self.state.queue.push(queued);
                    continue;
                }
                self.note("no room for a due timer");
                self.bury(&queued.post, DeadReason::QueueFull);
                self.forget_one_shot(&queued);
            }
        }
        self.sort_timers();
    }

    pub(super) fn forget_one_shot(&mut self, queued: &Queued) {
        if queued.firing.is_some() && queued.post.options.every.is_none() {
            self.state.timers.retain(|timer| !queued.is_from(timer.id));
        }
    }

    /// Everything that is due on one clock, in order.
    fn fire(&mut self, clock: Option<Clock>, now: u64) -> Vec<Queued> {
        let mut firings = Vec::new();
        let timers = self.state.timers.iter_mut();
        for timer in timers.filter(|timer| timer.clock == clock && timer.due <= now) {
            let first = timer.due;
            let dues = match timer.period {
                None if timer.fired => vec![],
                None | Some(0) => {
                    timer.fired = true;
                    vec![first]
                }
                Some(period) => {
                    let count = (now - first) / period + 1;
                    let kept = count.min(self.setup.max_catch_up.into());
                    let skipped = &mut self.state.counts.skipped;
                    *skipped = skipped.saturating_add(count - kept);
                    timer.due = first.saturating_add(count.saturating_mul(period));
                    (0..kept).map(|k| first + k * period).collect()
                }
            };
            for due in dues {
                let firing = Some(Firing { id: timer.id, clock, due });
                firings.push(((due, timer.intake), Queued { post: timer.post.clone(), firing }));
            }
        }
        firings.sort_by_key(|firing| firing.0);
        firings.into_iter().map(|firing| firing.1).collect()
    }
}
