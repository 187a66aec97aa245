//! The options of a letter, as plain data.

use std::hash::Hash;

use crate::address::AddressKind;
use crate::time::NEVER;
use crate::util::hash_of;
use crate::{Address, Clock, Key};

/// Which of two letters with one key survives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Keep {
    First,
    Latest,
    /// A pending repeat stays, and starts its count again.
    Refresh,
    /// A pending timer stays, and lasts longer.
    Stack,
}

/// What [`Options::when`] means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Start {
    Unset,
    After,
    At,
}

/// A bus does not ask `Clone` or `PartialEq` of its messages, so an option that needs one carries
/// the function. The fields are flat to keep a letter small: it is copied, and returned in errors.
pub(crate) struct Options<M> {
    pub(crate) start: Start,
    pub(crate) start_clock: Clock,
    pub(crate) when: u64,
    /// Set for a repeat, and for a cooldown, whose timer holds a copy of the message.
    pub(crate) clone_message: Option<fn(&M) -> M>,
    /// Only a repeat has a period.
    pub(crate) repeats: bool,
    pub(crate) period_clock: Clock,
    pub(crate) period: u64,
    /// Set for a letter with a key.
    pub(crate) keep: Option<Keep>,
    pub(crate) key: Key,
    /// Set for a unique letter.
    pub(crate) equal: Option<fn(&M, &M) -> bool>,
    /// Set if a unique letter is to be looked up by its hash.
    pub(crate) hash: Option<fn(&M) -> u64>,
    /// Set if the window is not the default.
    pub(crate) window_clock: Option<Clock>,
    pub(crate) window: u64,
    pub(crate) owner_kind: Option<AddressKind>,
    pub(crate) owner_bits: u64,
    /// How often a repeat fires, or [`ENDLESS`].
    pub(crate) times: u32,
    pub(crate) is_urgent: bool,
    pub(crate) life_clock: Clock,
    /// How late it may be, or [`NEVER`] if it does not expire.
    pub(crate) life: u64,
}

pub(crate) const ENDLESS: u32 = u32::MAX;

impl<M> Options<M> {
    pub(crate) const NONE: Self = Self {
        start: Start::Unset,
        start_clock: Clock::BUS,
        when: 0,
        clone_message: None,
        repeats: false,
        period_clock: Clock::BUS,
        period: 0,
        keep: None,
        key: Key(0),
        equal: None,
        hash: None,
        window_clock: None,
        window: 0,
        owner_kind: None,
        owner_bits: 0,
        times: ENDLESS,
        is_urgent: false,
        life_clock: Clock::BUS,
        life: NEVER,
    };

    const DEFAULT_WINDOW_NANOS: u64 = 100_000_000;

    /// The options whose [`only_delay`](Self::only_delay) is `nanos`.
    pub(crate) fn after(nanos: u64) -> Self {
        Self { start: Start::After, when: nanos, ..Self::NONE }
    }

    #[inline]
    pub(crate) fn owner(&self) -> Option<Address> {
        self.owner_kind?.with_bits(self.owner_bits)
    }

    #[inline]
    pub(crate) fn set_owner(&mut self, owner: Address) {
        (self.owner_kind, self.owner_bits) = (Some(owner.kind()), owner.bits());
    }

    #[inline]
    pub(crate) fn is_delayed(&self) -> bool {
        self.start != Start::Unset || self.repeats
    }

    /// Whether it says nothing of its place in the queue. An immediate letter is then a plain send.
    #[inline]
    pub(crate) fn is_unmarked(&self) -> bool {
        self.keep.is_none() && !self.is_urgent && self.life == NEVER
    }

    #[inline]
    pub(crate) fn is_cooldown(&self) -> bool {
        self.clone_message.is_some() && !self.repeats
    }

    /// False if a timer needs nothing but its due time, period, key and owner.
    #[inline]
    pub(crate) fn may_be_special(&self) -> bool {
        self.times != ENDLESS || self.is_cooldown() || self.is_urgent || self.life != NEVER
    }

    /// Whether a one-shot timer with its key, that has come due meanwhile, should no longer arrive.
    #[inline]
    pub(crate) fn supersedes(&self) -> bool {
        match self.keep {
            None | Some(Keep::First) => false,
            Some(Keep::Latest) => true,
            Some(Keep::Refresh | Keep::Stack) => !self.repeats,
        }
    }

    /// The key, if the letter has one.
    #[inline]
    pub(crate) fn used_key(&self) -> Option<Key> {
        self.keep.map(|_| self.key)
    }

    /// The delay, if that is all there is: most timers.
    #[inline]
    pub(crate) fn only_delay(&self) -> Option<u64> {
        // A recording clears `equal` once it has the verdict, but a window must still be on this clock.
        let unique = self.equal.is_some() || self.window_clock.is_some();
        let plain = !self.repeats && self.is_unmarked() && self.owner_kind.is_none() && !unique;
        (plain && self.start == Start::After && self.start_clock == Clock::BUS).then_some(self.when)
    }

    /// The clock of a delayed letter; `None` if it names several.
    #[inline]
    pub(crate) fn clock(&self) -> Option<Clock> {
        let clock = if self.start == Start::Unset { self.period_clock } else { self.start_clock };
        let agreed = (!self.repeats || self.period_clock == clock)
            && self.window_clock.is_none_or(|window| window == clock)
            && (self.life == NEVER || self.life_clock == clock);
        agreed.then_some(clock)
    }

    /// When a delayed letter is first due, if its clock reads `now`.
    #[inline]
    pub(crate) fn due(&self, now: u64) -> u64 {
        match self.start {
            Start::Unset => now.saturating_add(self.period),
            Start::After => now.saturating_add(self.when),
            Start::At => self.when,
        }
    }

    pub(crate) fn window_on(&self, clock: Clock) -> u64 {
        match (self.window_clock, clock) {
            (Some(_), _) => self.window,
            (None, Clock::BUS) => Self::DEFAULT_WINDOW_NANOS,
            (None, _) => 0,
        }
    }
}

impl<M> Options<M> {
    /// The same options for a message of another type, with that type's functions.
    #[inline]
    pub(crate) fn convert<N: Clone + PartialEq + Hash>(self) -> Options<N> {
        Options {
            clone_message: self.clone_message.and(Some(N::clone)),
            equal: self.equal.and(Some(N::eq)),
            hash: self.hash.and(Some(|message| hash_of(message))),
            start: self.start,
            start_clock: self.start_clock,
            when: self.when,
            repeats: self.repeats,
            period_clock: self.period_clock,
            period: self.period,
            keep: self.keep,
            key: self.key,
            window_clock: self.window_clock,
            window: self.window,
            owner_kind: self.owner_kind,
            owner_bits: self.owner_bits,
            times: self.times,
            is_urgent: self.is_urgent,
            life_clock: self.life_clock,
            life: self.life,
        }
    }
}

impl<M> Clone for Options<M> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<M> Copy for Options<M> {}
