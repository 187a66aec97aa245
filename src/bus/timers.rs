//! Time, clocks and pending timers.

use std::time::Duration;

use crate::mail::Request;
use crate::save::Step;
use crate::{Address, Bus, Clock, Key, PendingTimer, Time, TimerId};

/// # Time and timers
impl<M: Send + Sync + 'static, L> Bus<M, L> {
    /// The bus's time: the sum of every drain's `dt`, in whole nanoseconds. It stops after 584 years.
    #[must_use]
    pub fn now(&self) -> Duration {
        Duration::from_nanos(self.router.state.timers.now())
    }

    /// The number of drains so far.
    #[must_use]
    pub fn frame(&self) -> u64 {
        self.router.state.frame
    }

    /// Adds a clock, which reads 0 and moves only by [`advance`](Self::advance).
    ///
    /// A drain delivers the due timers of the bus's own time first, then those of each clock in the
    /// order of their creation.
    pub fn add_clock(&mut self) -> Clock {
        self.router.record(|_| Step::AddClock);
        self.router.state.timers.add_clock()
    }

    /// Moves a clock on at once. The next drain delivers the timers that it has reached.
    ///
    /// Returns `false` if the clock is not on this bus.
    pub fn advance(&mut self, clock: Clock, units: u64) -> bool {
        self.router.record(|_| Step::Advance(clock, units));
        self.router.state.timers.advance(clock, units)
    }

    /// The reading of a clock, or `None` if it is not on this bus.
    #[must_use]
    pub fn now_on(&self, clock: Clock) -> Option<u64> {
        self.router.state.timers.now_on(clock)
    }

    /// Cancels a timer, so that it is never delivered, even if it is still in a producer's lane.
    ///
    /// Returns whether it was still pending.
    #[inline]
    pub fn cancel(&mut self, timer: TimerId) -> bool {
        self.router.cancel_now(timer)
    }

    /// Cancels the timer with this address and key, and returns whether there was one. A producer's
    /// timer has its key only once a drain has taken it in.
    pub fn cancel_key(&mut self, to: impl Into<Address>, key: Key) -> bool {
        self.router.request(Request::CancelKey(to.into(), key))
    }

    /// Cancels those of the [`timers`](Self::timers) that pass a test, and returns how many.
    pub fn cancel_where(&mut self, mut test: impl FnMut(&PendingTimer<'_, M>) -> bool) -> usize {
        let chosen = self.timers().into_iter().filter(|timer| test(timer));
        let ids: Vec<TimerId> = chosen.map(|timer| timer.id).collect();
        ids.into_iter().filter(|&id| self.cancel(id)).count()
    }

    /// When the timer with this address and key is due.
    #[must_use]
    pub fn key_due(&self, to: impl Into<Address>, key: Key) -> Option<Time> {
        self.router.state.timers.key_due(to.into(), key)
    }

    /// The earliest due time of a timer on the bus's time. It may be in the past.
    ///
    /// It leaves out timers that are still in a lane or are held over, and repeats with a zero
    /// period after their first occurrence: those go with any drain and ask for none.
    #[must_use]
    pub fn next_due(&self) -> Option<Duration> {
        self.next_due_on(Clock::BUS).map(Duration::from_nanos)
    }

    /// Like [`next_due`](Self::next_due), on another clock.
    #[must_use]
    pub fn next_due_on(&self, clock: Clock) -> Option<u64> {
        self.router.state.timers.next_due(clock, 0)
    }

    /// The number of pending timers, on all clocks, not counting those still in a lane.
    #[must_use]
    pub fn pending_timers(&self) -> usize {
        self.router.state.timers.len()
    }

    /// Lists the pending timers, by clock and then in the order of delivery. This sorts them all.
    #[must_use]
    pub fn timers(&self) -> Vec<PendingTimer<'_, M>> {
        self.router.state.timers.pending()
    }
}
