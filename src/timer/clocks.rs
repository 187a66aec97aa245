//! The clocks, and which of them a drain has to visit.
//!
//! A drain always visits the bus's time. It visits an added clock only while that is *active*: it
//! has advanced or been given an overdue timer since the last drain, or it has a repeat with a zero
//! period. So idle clocks cost a drain nothing.

use std::mem;

use super::wheel::Wheel;
use super::{BUS_TICK_BITS, Timers};
use crate::Clock;
use crate::time::{NEVER, later};
use crate::util::{PeakUsage, clone_in_place};

/// A clock and its timers.
pub(super) struct ClockState {
    pub(super) now: u64,
    pub(super) wheel: Wheel,
    /// It is in [`Timers::active`].
    is_active: bool,
    /// A timer has been added or has repeated since [`Timers::shrink_idle_clocks`] last came by.
    pub(super) was_used: bool,
}

clone_in_place!(ClockState { now, wheel, is_active, was_used });

impl ClockState {
    pub(super) fn new(clock: Clock, now: u64) -> Self {
        let tick_bits = if clock == Clock::BUS { BUS_TICK_BITS } else { 0 };
        Self { now, wheel: Wheel::new(clock, tick_bits, now), is_active: false, was_used: false }
    }
}

impl<M> Timers<M> {
    pub(crate) fn add_clock(&mut self) -> Clock {
        let number = u32::try_from(self.clocks.len()).ok().filter(|&number| number < u32::MAX);
        let clock = Clock(number.expect("fewer than 2^32 clocks"));
        self.clocks.push(ClockState::new(clock, 0));
        clock
    }

    #[inline]
    pub(crate) fn clocks(&self) -> impl Iterator<Item = Clock> + use<M> {
        (0..self.clocks.len() as u32).map(Clock)
    }

    #[inline]
    pub(crate) fn now(&self) -> u64 {
        self.clocks[Clock::BUS.index()].now
    }

    #[inline]
    pub(crate) fn now_on(&self, clock: Clock) -> Option<u64> {
        self.clocks.get(clock.index()).map(|state| state.now)
    }

    /// Returns false if there is no such clock.
    #[inline]
    pub(crate) fn advance(&mut self, clock: Clock, units: u64) -> bool {
        let Some(state) = self.clocks.get_mut(clock.index()) else { return false };
        state.now = later(state.now, units);
        if clock != Clock::BUS {
            self.activate(clock);
        }
        true
    }

    /// Call when an added clock is given a timer.
    pub(super) fn note_timer(&mut self, clock: Clock, due: u64) {
        let state = &mut self.clocks[clock.index()];
        state.was_used = true;
        if due <= state.now {
            self.activate(clock);
        }
    }

    fn activate(&mut self, clock: Clock) {
        if !mem::replace(&mut self.clocks[clock.index()].is_active, true) {
            self.active.push(clock);
        }
    }

    /// The clock that a drain visits after `previous`. A drain starts with the bus's time, and
    /// must take all that is due on each clock.
    #[inline]
    pub(crate) fn next_clock(&mut self, previous: Clock) -> Option<Clock> {
        if self.active.is_empty() { None } else { self.next_active_clock(previous) }
    }

    fn next_active_clock(&mut self, previous: Clock) -> Option<Clock> {
        if previous == Clock::BUS {
            self.active.sort_unstable();
        }
        let next =
            self.active.get(self.active.partition_point(|&clock| clock <= previous)).copied();
        if next.is_none() {
            self.active.retain(|clock| {
                let state = &mut self.clocks[clock.index()];
                state.is_active = state.wheel.fires_every_drain();
                state.is_active
            });
        }
        next
    }

    /// The earliest due time on `clock` that is `from` or later. `from` must be at most one after
    /// the time of the last drain.
    pub(crate) fn next_due(&self, clock: Clock, from: u64) -> Option<u64> {
        let due = self.clocks.get(clock.index())?.wheel.earliest(from, &self.store);
        due.filter(|&due| due != NEVER)
    }

    /// Whether a drain now would find a timer due, on any clock.
    pub(crate) fn any_due(&self) -> bool {
        let is_due = |&clock: &Clock| {
            self.next_due(clock, 0).is_some_and(|due| due <= self.clocks[clock.index()].now)
        };
        is_due(&Clock::BUS) || self.active.iter().any(is_due)
    }

    /// Gives back the spare memory of added clocks that are no longer given timers. It is called
    /// once in a window of drains, and looks at one clock for each of them, in turn.
    pub(super) fn shrink_idle_clocks(&mut self) {
        let added = &mut self.clocks[1..];
        for _ in 0..added.len().min(PeakUsage::WINDOW as usize) {
            self.last_shrunk = (self.last_shrunk + 1) % added.len();
            let state = &mut added[self.last_shrunk];
            if !mem::take(&mut state.was_used) && !state.is_active {
                state.wheel.shrink();
            }
        }
    }
}
