//! Letters, scripts, and the names and times in them.

use std::time::Duration;

use tickbus::{Address, Clock, Key, ListenerId, Time, TimerId, Topic};

use super::super::actor::{Act, Actor, Msg, Origin, Stamp};
use super::super::call::{TOPICS, join, nanos, split};
use super::super::letter::{Keep, Options, Post, When};
use super::{Feature, Generator};

/// How deep messages nest in scripts.
const MAX_DEPTH: usize = 2;

impl Generator<'_> {
    pub(super) fn post(&mut self, origin: Origin) -> Post {
        let (to, options) = self.again().unwrap_or_else(|| (self.address(), self.options()));
        if options.key.is_some() || options.unique.is_some() {
            self.rivals.push((to, options));
        }
        Post { to, options, message: self.message(origin, Some(to)) }
    }

    /// Now and then, the address and the options of a recent letter that its like would meet.
    fn again(&mut self) -> Option<(Address, Options)> {
        self.tries(Feature::Again, 3).then(|| self.dice.recent(&self.rivals, 3))?
    }

    pub(super) fn message(&mut self, origin: Origin, to: Option<Address>) -> Msg {
        Msg { stamp: self.stamp(origin), ..self.nested(to, 0) }
    }

    pub(super) fn stamp(&mut self, origin: Origin) -> Stamp {
        self.count += 1;
        Stamp(origin, self.count)
    }

    /// A message that its sender has yet to stamp.
    fn nested(&mut self, to: Option<Address>, depth: usize) -> Msg {
        let acts = if depth > MAX_DEPTH { 0 } else { self.dice.pick(&[0, 0, 1, 1, 2, 3]) };
        Msg {
            stamp: Stamp(Origin::Owner, 0),
            value: self.value(),
            script: (0..acts).filter_map(|_| self.act(to, depth)).collect(),
        }
    }

    /// One step for the receiver at `me`, where that is known.
    pub(super) fn act(&mut self, me: Option<Address>, depth: usize) -> Option<Act> {
        if self.tries(Feature::Retimes, 6) {
            return self.retime_act();
        }
        if self.dice.one_in(4)
            && let Some((to, options)) = self.again()
        {
            return Some(Act::Post(Some(to), options, self.nested(Some(to), depth + 1)));
        }
        let other = self.dice.one_in(2).then(|| self.address());
        Some(match self.dice.below(24) {
            0..7 => Act::Post(other, self.options(), self.nested(other.or(me), depth + 1)),
            7 | 8 => Act::Reply(self.nested(None, depth + 1)),
            9 => Act::Echo(other),
            10 | 11 => Act::Cancel(self.timer(me)?),
            12 => Act::CancelOwn(self.dice.below(Actor::TIMERS_REMEMBERED)),
            13 | 14 if self.has(Feature::Keys) => Act::CancelKey(other, self.key()),
            15 if self.has(Feature::Keys) => Act::ReadKey(other, self.key()),
            16 => Act::ReadClock(self.clock()?),
            17 if self.has(Feature::Topics) => Act::Subscribe(self.topic()),
            18 if self.has(Feature::Topics) => Act::Unsubscribe(self.topic()),
            19 if self.has(Feature::Removal) && self.dice.one_in(2) => {
                Act::Remove(other.map(|_| self.listener()))
            }
            20 if self.has(Feature::Panics) => Act::Panic,
            21 if self.has(Feature::Spawns) => self.spawn(depth),
            _ => Act::Decline,
        })
    }

    /// A spawn, and what its parent does to the new listener at once.
    fn spawn(&mut self, depth: usize) -> Act {
        let acts = (0..self.dice.pick(&[1, 2, 0])).map(|_| match self.dice.below(5) {
            0 if self.has(Feature::Removal) => Act::Remove(None),
            _ => Act::Post(None, self.options(), self.nested(None, depth + 1)),
        });
        Act::Spawn(acts.collect())
    }

    fn options(&mut self) -> Options {
        let mut options = Options::default();
        if self.dice.one_in(3) {
            return options;
        }
        let clock = self.dice.one_in(3).then(|| self.clock()).flatten();
        options.when = match self.dice.below(8) {
            0..5 => Some(When::After(self.delay(clock))),
            5 => Some(When::At(self.moment(clock))),
            _ => None,
        };
        if self.has(Feature::Repeats) && self.dice.one_in(6) {
            options.every = Some(self.period(clock));
        }
        if self.has(Feature::Keys) && self.dice.one_in(2) {
            options.key = Some((self.dice.pick(&[Keep::Latest, Keep::First]), self.key()));
        }
        if self.has(Feature::Unique) && self.dice.one_in(4) {
            options.unique = Some(self.dice.one_in(2).then(|| self.delay(clock)));
        }
        options.from = match self.dice.one_in(5) {
            true if self.tries(Feature::Locals, 4) => Some(self.local_id()),
            is_signed => is_signed.then(|| self.listener()),
        };
        options.harmless = self.dice.one_in(8);
        self.add_gameplay(&mut options, clock);
        options
    }

    /// A small multiple of `unit`, give or take one.
    pub(super) fn span(&mut self, unit: u64) -> u64 {
        let multiple = self.dice.pick(&[0, 1, 1, 2, 2, 3, 4, 9]);
        self.dice.near(multiple * unit)
    }

    pub(super) fn far_off(&mut self) -> Duration {
        let almost_all =
            Duration::from_nanos(u64::MAX - self.span(self.unit)).saturating_sub(self.view.now);
        self.dice.pick(&[Duration::from_secs(3600), almost_all, Duration::MAX])
    }

    pub(super) fn delay(&mut self, clock: Option<Clock>) -> Time {
        // Now and then on the wrong clock.
        let clock = if self.dice.one_in(30) { self.clock() } else { clock };
        match (clock, self.dice.one_in(30)) {
            (None, false) => Duration::from_nanos(self.span(self.unit)).into(),
            (None, true) => self.far_off().into(),
            (Some(clock), false) => clock.units(self.span(1)),
            (Some(clock), true) => clock.units(u64::MAX - self.span(1)),
        }
    }

    /// Zero, or long enough that `run_for` does not take many steps.
    pub(super) fn period(&mut self, clock: Option<Clock>) -> Time {
        match split(self.delay(clock)) {
            (None, period) if period > 0 && period < self.unit => join(None, self.unit),
            (clock, period) => join(clock, period),
        }
    }

    /// A point a little before or after now.
    pub(super) fn moment(&mut self, clock: Option<Clock>) -> Time {
        let (now, unit) = match clock {
            None => (nanos(self.view.now), self.unit),
            Some(clock) => (self.view.clocks.get(&clock).map_or(0, |reading| reading.0), 1),
        };
        join(clock, now.saturating_add(self.span(unit)).saturating_sub(unit))
    }

    /// Usually a live listener; sometimes an inbox, or an id that is dead or void.
    pub(super) fn listener(&mut self) -> ListenerId {
        let id = match self.dice.below(12) {
            0..9 => {
                let index = self.dice.below(self.view.listeners.len());
                self.view.listeners.keys().nth(index).copied()
            }
            9 | 10 if !self.inboxes.is_empty() => {
                self.dice.recent(&self.inboxes, 3).map(|inbox| inbox.id())
            }
            _ => self.dice.recent(&self.listeners, usize::MAX),
        };
        id.unwrap_or(ListenerId::fixed(0))
    }

    pub(super) fn address(&mut self) -> Address {
        match self.has(Feature::Topics) && self.dice.one_in(4) {
            true => self.topic().into(),
            false if self.tries(Feature::Locals, 10) => self.local_id().into(),
            false => self.listener().into(),
        }
    }

    /// A timer that is pending for `to`, or a recent one, which may be in a lane, finished or void.
    pub(super) fn timer(&mut self, to: Option<Address>) -> Option<TimerId> {
        let pending = self.view.timers.iter().filter(|timer| to.is_none_or(|to| timer.to == to));
        let soonest: Vec<_> = pending.take(4).map(|timer| timer.id).collect();
        match self.dice.below(5) {
            0 | 1 if !soonest.is_empty() => Some(self.dice.pick(&soonest)),
            4 => self.dice.recent(&self.timers, usize::MAX),
            _ => self.dice.recent(&self.timers, 4),
        }
    }

    pub(super) fn clock(&mut self) -> Option<Clock> {
        self.dice.recent(&self.clocks, 3)
    }

    pub(super) fn topic(&mut self) -> Topic {
        TOPICS[self.dice.pick(&[0, 0, 1, 2])]
    }

    pub(super) fn key(&mut self) -> Key {
        self.dice.pick(&[Key::new(0), Key::new(0), Key::named("buff")])
    }

    pub(super) fn value(&mut self) -> u8 {
        self.dice.pick(&[0, 0, 1])
    }
}
