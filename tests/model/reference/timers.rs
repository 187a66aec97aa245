//! The model's timers: one sorted list.

use tickbus::{Address, Clock, DeadReason, Key, Time, TimerId};

use super::super::actor::Stamp;
use super::super::call::{Listed, join, split};
use super::super::letter::{Edit, Keep, Move, Options, Post, When, Which};
use super::queue::life_of;
use super::retime::{Speed, WHOLE};
use super::{InLane, Model, is_full, key_of};

const DEFAULT_WINDOW_NANOS: u64 = 100_000_000;

/// A pending timer.
#[derive(Clone)]
pub(super) struct Timer {
    pub(super) id: TimerId,
    pub(super) post: Post,
    pub(super) clock: Option<Clock>,
    pub(super) due: u64,
    /// Its own time until it is due, in [parts](WHOLE).
    pub(super) left: i128,
    pub(super) speed: Speed,
    pub(super) owner_speed: Speed,
    pub(super) period: Option<u64>,
    /// With the occurrences that wait in the queue.
    pub(super) times: Option<u32>,
    pub(super) intake: u64,
    /// It has no next due time: all that it has left waits in the queue, or its period is zero.
    pub(super) fired: bool,
}

impl Timer {
    pub(super) fn listed(&self) -> Listed {
        let left = (self.time_left().max(0) + WHOLE - 1) / WHOLE;
        Listed {
            stamp: self.post.message.stamp,
            id: self.id,
            due: join(self.clock, self.due),
            to: self.post.to,
            from: self.post.options.from,
            period: self.period.map(|period| join(self.clock, period)),
            key: key_of(&self.post),
            owner: self.post.options.owner,
            times: self.times,
            left: join(self.clock, left as u64),
        }
    }

    pub(super) fn has_key(&self, to: Address, key: Key) -> bool {
        self.post.to == to && key_of(&self.post) == Some(key)
    }
}

impl Model {
    pub(super) fn schedule(&mut self, post: Post, id: TimerId) {
        let options = post.options;
        if options.owner.is_some_and(|owner| !self.may_own(owner)) {
            self.count_dropped(1, "owner gone already");
            return;
        }
        let (timer, plain_due) = match self.new_timer(&post, id) {
            Ok(new) => new,
            Err(reason) => return self.bury(&post, reason),
        };
        if timer.times == Some(0) {
            self.count_dropped(1, "count of zero");
            return;
        }
        if self.is_duplicate(&timer) {
            return self.merge("duplicate");
        }
        if !self.meet_rival(&timer, plain_due) {
            return;
        }
        if is_full(self.state.timers.len(), self.setup.max_timers) {
            return self.bury(&post, DeadReason::TooManyTimers);
        }
        self.note_if(timer.rate() != WHOLE, "started at its owner's speed");
        self.insert(timer);
        if options.cooldown {
            self.enqueue(Post { options: Options { key: None, ..options }, ..post });
        }
    }

    /// Also returns when it would be due at normal speed.
    fn new_timer(&self, post: &Post, id: TimerId) -> Result<(Timer, u64), DeadReason> {
        let options = post.options;
        let start = options.start().expect("only a delayed letter has an id");
        let (When::After(time) | When::At(time)) = start;
        let (clock, count) = split(time);

        let others = options.every.into_iter().chain(options.unique.flatten()).map(split);
        if others.chain(life_of(post)).any(|other| other.0 != clock) {
            return Err(DeadReason::MixedClocks);
        }
        let now = self.now_on(clock).ok_or(DeadReason::NoClock)?;
        let mut timer = Timer {
            id,
            post: post.clone(),
            clock,
            due: 0,
            left: 0,
            speed: Speed::NORMAL,
            owner_speed: self.speed_of(options.owner),
            period: options.every.map(|period| split(period).1),
            times: options.every.and(options.times).filter(|&times| times != u32::MAX),
            intake: 0,
            fired: false,
        };
        let (due, left) = match start {
            When::After(_) => {
                let due = now.saturating_add(count);
                (due, i128::from(due - now) * WHOLE)
            }
            When::At(_) => (count, timer.left_until(count, now)),
        };
        timer.set_left(left, now);
        Ok((timer, due))
    }

    /// Deals with the pending timer that has the key of `new`. False if `new` is merged.
    fn meet_rival(&mut self, new: &Timer, plain_due: u64) -> bool {
        let options = new.post.options;
        let Some((keep, key)) = options.key else { return true };
        let Some(old) = self.keyed(new.post.to, key).cloned() else { return true };
        let is_cooldown = old.post.options.cooldown;
        let both_repeat = old.clock == new.clock && old.period.min(new.period) > Some(0);
        let both_wait = old.clock == new.clock && old.period.or(new.period).is_none();
        match (keep, options.when) {
            (Keep::First, _) if is_cooldown && Some(old.due) <= self.now_on(old.clock) => {
                self.note("cooldown over before a drain");
                return self.end(old.id);
            }
            (Keep::First, _) if is_cooldown => self.merge("stopped by a cooldown"),
            (Keep::First, _) => self.merge("timer throttled"),
            (Keep::Refresh | Keep::Stack, _) if both_repeat => self.renew(old.id, new, plain_due),
            (Keep::Stack, Some(When::After(delay))) if both_wait && !is_cooldown => {
                self.merge("delay stacked");
                self.edit(old.id, Edit::Move(Move::Extend, delay));
            }
            _ => {
                self.merge("timer replaced");
                return self.end(old.id);
            }
        }
        false
    }

    /// Refreshes a repeat with `new`, or stacks that on it.
    fn renew(&mut self, id: TimerId, new: &Timer, plain_due: u64) {
        let is_refresh = matches!(new.post.options.key, Some((Keep::Refresh, _)));
        self.merge(if is_refresh { "repeat refreshed" } else { "count stacked" });
        let (held, index) = (self.held(id) as u32, self.index_of(id).expect("it is pending"));
        let had_run_out = std::mem::take(&mut self.state.timers[index].fired);
        self.note_if(had_run_out, "renewed after its count ran out");
        self.change(id, |timer, now| {
            let before = if is_refresh { Some(held) } else { timer.times };
            let times = before.zip(new.times).map(|(before, more)| before.saturating_add(more));
            timer.times = times.filter(|&times| times != u32::MAX);
            if is_refresh {
                (timer.post, timer.period) = (new.post.clone(), new.period);
                timer.owner_speed = new.owner_speed;
            }
            if had_run_out {
                timer.left = i128::from(plain_due.saturating_sub(now).max(1)) * WHOLE;
            }
        });
        let post = self.timer(id).post.clone();
        let waiting = self.state.queue.iter_mut().filter(|queued| queued.is_from(id));
        waiting.for_each(|queued| queued.post = post.clone());
    }

    fn is_duplicate(&self, new: &Timer) -> bool {
        let window = match new.post.options.unique {
            Some(_) if new.rate() == 0 => return false,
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

    /// Adds a timer as the latest to be taken in.
    pub(super) fn insert(&mut self, timer: Timer) {
        self.state.intakes += 1;
        self.state.timers.push(Timer { intake: self.state.intakes, ..timer });
        self.sort_timers();
    }

    pub(super) fn sort_timers(&mut self) {
        let clocks = &self.state.clocks;
        // Bus time is at no position, and `None` sorts first.
        let rank = |clock| clocks.iter().position(|entry| Some(entry.0) == clock);
        self.state.timers.sort_by_key(|timer| (rank(timer.clock), timer.due, timer.intake));
    }

    pub(super) fn index_of(&self, id: TimerId) -> Option<usize> {
        self.state.timers.iter().position(|timer| timer.id == id)
    }

    pub(super) fn timer(&self, id: TimerId) -> &Timer {
        &self.state.timers[self.index_of(id).expect("it is pending")]
    }

    fn keyed(&self, to: Address, key: Key) -> Option<&Timer> {
        self.state.timers.iter().find(|timer| timer.has_key(to, key))
    }

    /// How many of a timer's occurrences are held over.
    pub(super) fn held(&self, id: TimerId) -> usize {
        let firings = self.state.queue.iter().filter_map(|queued| queued.firing);
        firings.filter(|firing| firing.id == id && firing.is_last.is_none()).count()
    }

    /// Ends a timer, along with whatever it has in the queue. False if it was not pending.
    pub(super) fn end(&mut self, id: TimerId) -> bool {
        let Some(index) = self.index_of(id) else { return false };
        let timer = self.state.timers.remove(index);
        if self.held(id) > 0 {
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

    /// Cancels pending timers, and ends the speed of an owner that selects them.
    pub(super) fn take_timers(&mut self, which: Which, situation: &'static str) -> Vec<Stamp> {
        if let Which::Owner(owner) = which {
            self.state.speeds.remove(&owner);
        }
        let ids = self.selected(which);
        let stamps = ids.iter().map(|&id| self.timer(id).post.message.stamp).collect();
        let count = ids.into_iter().filter(|&id| self.end(id)).count();
        self.count_dropped(count, situation);
        stamps
    }

    pub(super) fn key_due(&self, to: Address, key: Key) -> Option<Time> {
        self.keyed(to, key).map(|timer| join(timer.clock, timer.due))
    }
}
