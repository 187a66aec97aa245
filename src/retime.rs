//! Moving, pausing and slowing timers that are pending.
//!
//! The bus, a handler's context and a producer each have one verb for it, `retime`. It takes the
//! timers to [`Select`] and the [`Change`] to make. A timer keeps its id and its message.
//!
//! ```
//! # use {std::time::Duration, tickbus::*};
//! use tickbus::retime::{Change, Select};
//!
//! let secs = Duration::from_secs;
//! let mut bus = Bus::<_>::new();
//! let orc = bus.add_inbox();
//! let fuse = bus.post(Letter::new(orc, "boom").after(secs(3)).owned_by(orc)).unwrap();
//!
//! bus.retime(fuse, Change::extend(secs(1)));
//! bus.retime(Select::owned_by(orc), Change::speed(0.5));
//! assert_eq!(bus.next_due(), Some(secs(8)));
//! ```

use crate::{Address, Clock, Key, Time, TimerId};

/// Which timers a call is about. A [`TimerId`] converts to one, and so does a pair of an address and
/// a [`Key`].
///
/// A producer's timer can be selected once the bus has [taken it in](crate::Bus::take_in).
///
/// ```
/// # use {std::time::Duration, tickbus::*, tickbus::retime::*};
/// # let mut bus = Bus::<_>::new();
/// # let orc = bus.add_inbox();
/// const HASTE: Key = Key::named("haste");
/// bus.post(Letter::new(orc, "haste ends").after(Duration::from_secs(9)).keep_latest(HASTE));
/// assert!(bus.retime((orc, HASTE), Change::PAUSE));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Select(pub(crate) Selection);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Selection {
    Id(TimerId),
    Key(Address, Key),
    Owner(Address),
}

impl Select {
    /// All the timers that `owner` [owns](crate::Letter::owned_by), at the cost of selecting each.
    ///
    /// A pause or a speed then belongs to the owner, and applies to the timers that it gets later
    /// too. It lasts until it is changed, the bus removes the owner, or
    /// [`cancel_owned`](crate::Bus::cancel_owned) names it. [`Events`](crate::events::Events) also
    /// ends it within 256 frames once an entity is gone.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*, tickbus::retime::*};
    /// # let mut bus = Bus::<_>::new();
    /// # let orc = bus.add_inbox();
    /// bus.retime(Select::owned_by(orc), Change::PAUSE); // stunned
    /// bus.post(Letter::new(orc, "swing").after(Duration::from_secs(1)).owned_by(orc));
    /// assert_eq!(bus.drain(Duration::from_secs(60)).inboxed, 0);
    /// ```
    #[must_use]
    pub fn owned_by(owner: impl Into<Address>) -> Self {
        Self(Selection::Owner(owner.into()))
    }
}

impl From<TimerId> for Select {
    fn from(id: TimerId) -> Self {
        Self(Selection::Id(id))
    }
}

impl<A: Into<Address>> From<(A, Key)> for Select {
    fn from((to, key): (A, Key)) -> Self {
        Self(Selection::Key(to.into(), key))
    }
}

/// What [`Bus::retime`](crate::Bus::retime) does to a timer.
///
/// A move is of the next occurrence, and a repeat goes on from there. It leaves alone a timer on
/// another clock than that of its [`Time`], and never puts a timer further in the past than it is.
/// Spans are in the timer's own time: at half speed, an extension of 1 s takes 2 s.
///
/// A timer and its [owner](Select::owned_by) each have a speed and can each be paused. The timer
/// runs at the product of the speeds, while neither is paused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Change(pub(crate) Edit);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Edit {
    Move(Move, Clock, u64),
    Paused(bool),
    /// In parts of [`Speed::ONE`].
    Speed(u64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Move {
    After,
    At,
    Extend,
    Shorten,
}

impl Change {
    /// Stops the timer's time. It stays pending, and reads as due at the end of time.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*, tickbus::retime::*};
    /// # let mut bus = Bus::<_>::new();
    /// # let inbox = bus.add_inbox();
    /// let fuse = bus.send_after(Duration::from_secs(1), inbox, "boom");
    /// bus.retime(fuse, Change::PAUSE);
    /// bus.drain(Duration::from_secs(10));
    /// bus.retime(fuse, Change::RESUME);
    /// assert_eq!(bus.next_due(), Some(Duration::from_secs(11)));
    /// ```
    pub const PAUSE: Self = Self(Edit::Paused(true));

    /// Ends a [pause](Self::PAUSE), however often that was asked for. The speed is what it was.
    pub const RESUME: Self = Self(Edit::Paused(false));

    /// Runs the timer's time at `factor` times its clock's, without drift.
    ///
    /// Thousandths are exact, as are fractions with a denominator up to 16. Any other factor is
    /// rounded to the nearest 1/18,018,000, alike on every machine.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*, tickbus::retime::*};
    /// # let mut bus = Bus::<_>::new();
    /// # let inbox = bus.add_inbox();
    /// let swing = bus.send_every(Duration::from_secs(1), inbox, "swing");
    /// bus.retime(swing, Change::speed(3.0));
    /// assert_eq!(bus.drain(Duration::from_secs(100)).inboxed, 300);
    /// ```
    ///
    /// # Panics
    /// If `factor` is not from 0 to 1,000.
    #[must_use]
    #[track_caller]
    pub fn speed(factor: f64) -> Self {
        let most = Speed::MAX / Speed::ONE;
        assert!(
            (0.0..=most as f64).contains(&factor),
            "tickbus: a speed must be from 0 to {most}, but is {factor}"
        );
        Self(Edit::Speed((factor * Speed::ONE as f64).round() as u64))
    }

    /// Makes it due after `delay`, from now.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*, tickbus::retime::*};
    /// # let mut bus = Bus::<_>::new();
    /// # let inbox = bus.add_inbox();
    /// let fuse = bus.send_after(Duration::from_secs(30), inbox, "boom");
    /// bus.retime(fuse, Change::after(Duration::ZERO));
    /// assert_eq!(bus.drain(Duration::ZERO).inboxed, 1);
    /// ```
    #[must_use]
    pub fn after(delay: impl Into<Time>) -> Self {
        Self::of(Move::After, delay.into())
    }

    /// Makes it due when its clock reads `due`. A timer that stands still gets the time that is left
    /// until then.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*, tickbus::retime::*};
    /// # let mut bus = Bus::<_>::new();
    /// # let inbox = bus.add_inbox();
    /// let dawn = bus.send_after(Duration::from_secs(30), inbox, "dawn");
    /// bus.retime(dawn, Change::at(Duration::from_secs(90)));
    /// assert_eq!(bus.next_due(), Some(Duration::from_secs(90)));
    /// ```
    #[must_use]
    pub fn at(due: impl Into<Time>) -> Self {
        Self::of(Move::At, due.into())
    }

    /// Adds `span` to the time that is left. To start the timer if there is none, post a letter with
    /// [`stack`](crate::Letter::stack).
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*, tickbus::retime::*};
    /// # let mut bus = Bus::<_>::new();
    /// # let inbox = bus.add_inbox();
    /// let end = bus.send_after(Duration::from_secs(30), inbox, "time is up");
    /// bus.retime(end, Change::extend(Duration::from_secs(5)));
    /// assert_eq!(bus.next_due(), Some(Duration::from_secs(35)));
    /// ```
    #[must_use]
    pub fn extend(span: impl Into<Time>) -> Self {
        Self::of(Move::Extend, span.into())
    }

    /// Takes `span` off the time that is left, or all of that if it is less.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*, tickbus::retime::*};
    /// # let mut bus = Bus::<_>::new();
    /// # let inbox = bus.add_inbox();
    /// let ready = bus.send_after(Duration::from_secs(30), inbox, "ready");
    /// bus.retime(ready, Change::shorten(Duration::from_secs(5)));
    /// assert_eq!(bus.next_due(), Some(Duration::from_secs(25)));
    /// ```
    #[must_use]
    pub fn shorten(span: impl Into<Time>) -> Self {
        Self::of(Move::Shorten, span.into())
    }

    fn of(how: Move, time: Time) -> Self {
        let (clock, units) = time.split();
        Self(Edit::Move(how, clock, units))
    }
}

/// How fast the time of a timer or an owner runs.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Speed {
    /// In parts of [`ONE`](Self::ONE).
    pub(crate) factor: u64,
    pub(crate) is_paused: bool,
}

impl Speed {
    /// The least common multiple of 1 to 16 and 1,000. Files hold these parts, so it cannot change.
    pub(crate) const ONE: u64 = 18_018_000;
    pub(crate) const MAX: u64 = 1000 * Self::ONE;
    pub(crate) const NORMAL: Self = Self { factor: Self::ONE, is_paused: false };

    pub(crate) fn with(self, edit: Edit) -> Self {
        match edit {
            Edit::Paused(is_paused) => Self { is_paused, ..self },
            Edit::Speed(factor) => Self { factor, ..self },
            Edit::Move(..) => self,
        }
    }

    /// The parts of a unit that pass for a timer in each unit of its clock.
    pub(crate) fn rate(self, owner: Self) -> u64 {
        let product = u128::from(self.factor) * u128::from(owner.factor) / u128::from(Self::ONE);
        if self.is_paused || owner.is_paused { 0 } else { product as u64 }
    }
}
