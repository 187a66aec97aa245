//! Clocks, and amounts of time on them.

use std::time::Duration;

/// The due time that no clock reaches.
pub(crate) const NEVER: u64 = u64::MAX;

/// A clock that the owner moves in whole units of its choice: turns, frames, milliseconds of real
/// time. Made by [`Bus::add_clock`](crate::Bus::add_clock).
///
/// ```
/// # use {std::time::Duration, tickbus::*};
/// # let mut bus = Bus::<_>::new();
/// # let inbox = bus.add_inbox();
/// let menu = bus.add_clock(); // milliseconds of real time
/// bus.post(Letter::new(inbox, "blink").after(menu.units(500)));
///
/// bus.advance(menu, 500);
/// assert_eq!(bus.drain(Duration::ZERO).inboxed, 1); // though the game is paused
/// ```
///
/// Keep a clock with its bus. Like a [`ListenerId`](crate::ListenerId) it is only a number, so that it
/// stays valid where a snapshot is restored. Another bus takes it for its own clock of that number:
///
/// ```
/// # use tickbus::*;
/// let (mut game, mut menu) = (Bus::<()>::new(), Bus::<()>::new());
/// let (turns, blinks) = (game.add_clock(), menu.add_clock());
/// assert_eq!(turns, blinks); // each is the first of its bus
/// assert!(menu.advance(turns, 1)); // moves `blinks`
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Clock(pub(crate) u32);

impl Clock {
    /// The bus's own time, in nanoseconds. Users never hold this value.
    pub(crate) const BUS: Self = Self(0);

    /// `count` units of this clock, as a delay, a period or a due time for a
    /// [`Letter`](crate::Letter). `send_after` and `send_every` take only a [`Duration`], so write
    /// `post(Letter::new(to, message).after(turns.units(3)))`.
    ///
    /// ```
    /// # use tickbus::*;
    /// # let mut bus = Bus::<()>::new();
    /// let turns = bus.add_clock();
    /// assert_eq!(turns.units(3), Time::Clock(turns, 3));
    /// ```
    #[must_use]
    pub const fn units(self, count: u64) -> Time {
        Time::Clock(self, count)
    }

    /// `None` for the bus's own time.
    pub(crate) fn added(self) -> Option<Self> {
        (self != Self::BUS).then_some(self)
    }

    #[inline]
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

/// An amount of time on some clock. Like a [`Duration`], it is a span or a reading.
///
/// ```
/// # use {std::time::Duration, tickbus::*};
/// # let mut bus = Bus::<_>::new();
/// # let inbox = bus.add_inbox();
/// let turns = bus.add_clock();
/// bus.post(Letter::new(inbox, "dawn").after(Duration::from_secs(90)));
/// bus.post(Letter::new(inbox, "harvest").after(turns.units(4)));
/// let due: Vec<Time> = bus.timers().iter().map(|timer| timer.due).collect();
/// assert_eq!(due, [Time::Bus(Duration::from_secs(90)), Time::Clock(turns, 4)]);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Time {
    /// On the bus's own time, which [`Bus::drain`](crate::Bus::drain) moves.
    Bus(Duration),
    /// In units of a clock that [`Bus::advance`](crate::Bus::advance) moves.
    Clock(Clock, u64),
}

impl Time {
    /// The duration, if this is on the bus's own time.
    ///
    /// ```
    /// use std::time::Duration;
    /// use tickbus::Time;
    ///
    /// let due = Time::from(Duration::from_secs(2));
    /// assert_eq!(due.as_duration(), Some(Duration::from_secs(2)));
    /// assert_eq!(due.as_units(), None);
    /// ```
    #[must_use]
    pub const fn as_duration(self) -> Option<Duration> {
        match self {
            Self::Bus(duration) => Some(duration),
            Self::Clock(..) => None,
        }
    }

    /// The number of units, if this is on a [`Clock`].
    ///
    /// ```
    /// let turns = tickbus::Bus::<()>::new().add_clock();
    /// assert_eq!(turns.units(3).as_units(), Some(3));
    /// assert_eq!(turns.units(3).as_duration(), None);
    /// ```
    #[must_use]
    pub const fn as_units(self) -> Option<u64> {
        match self {
            Self::Bus(_) => None,
            Self::Clock(_, units) => Some(units),
        }
    }

    #[inline]
    pub(crate) fn join(clock: Clock, units: u64) -> Self {
        match (clock, units) {
            (Clock::BUS, NEVER) => Self::Bus(Duration::MAX),
            (Clock::BUS, _) => Self::Bus(Duration::from_nanos(units)),
            _ => Self::Clock(clock, units),
        }
    }

    #[inline]
    pub(crate) fn split(self) -> (Clock, u64) {
        match self {
            Self::Bus(duration) => (Clock::BUS, nanos(duration)),
            Self::Clock(clock, units) => (clock, units),
        }
    }
}

impl From<Duration> for Time {
    #[inline]
    fn from(duration: Duration) -> Self {
        Self::Bus(duration)
    }
}

#[inline]
pub(crate) fn nanos(duration: Duration) -> u64 {
    duration.as_secs().saturating_mul(1_000_000_000).saturating_add(duration.subsec_nanos().into())
}

/// A clock's reading after `units` more. It stops short of [`NEVER`].
#[inline]
pub(crate) fn later(now: u64, units: u64) -> u64 {
    now.saturating_add(units).min(NEVER - 1)
}
