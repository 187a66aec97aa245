//! What only a few timers have, and the speeds of owners.

use crate::Address;
use crate::retime::Speed;
use crate::save::error::{LoadError, ensure};
use crate::save::fields::{List, Maybe, Number};
use crate::state::BusState;
use crate::timer::{Pace, Special, Timers, parts};

saved! {
    #[derive(Clone, Copy, Hash)]
    pub(crate) struct SavedSpecial {
        /// With the occurrences that are held over.
        times: Maybe<Number<u32>>,
        pace: Maybe<SavedPace>,
        life: Maybe<Number>,
        urgent: bool,
        cooldown: bool,
    }

    /// When its clock read `since`, the timer was `units` and `parts` short of being due, or with
    /// `overdue` past it.
    #[derive(Clone, Copy, Hash)]
    struct SavedPace {
        speed: SavedSpeed,
        since: Number,
        units: Number,
        parts: Number<u32>,
        overdue: bool,
    }

    #[derive(Clone, Copy, Hash)]
    pub(crate) struct SavedSpeed {
        /// In parts, of which 18,018,000 are normal speed.
        factor: Number,
        paused: bool,
    }

    #[derive(Hash)]
    pub(crate) struct OwnerSpeed {
        pub(super) owner: Address,
        pub(super) speed: SavedSpeed,
    }
}

impl SavedSpecial {
    /// `None` for an ordinary timer.
    #[inline]
    pub(super) fn of(special: Special) -> Maybe<Box<Self>> {
        let saved = || Self {
            times: Maybe::of_number(special.times),
            pace: special.pace.map(SavedPace::of).into(),
            life: Maybe::of_number(special.life),
            urgent: special.is_urgent,
            cooldown: special.is_cooldown,
        };
        (special != Special::default()).then(|| Box::new(saved())).into()
    }

    pub(super) fn load(self) -> Result<Special, LoadError> {
        Ok(Special {
            times: self.times.number(),
            pace: self.pace.get().map(SavedPace::load).transpose()?,
            life: self.life.number(),
            is_urgent: self.urgent,
            is_cooldown: self.cooldown,
        })
    }
}

impl SavedPace {
    fn of(Pace { speed, since, left }: Pace) -> Self {
        Self {
            speed: SavedSpeed::of(speed),
            since: Number(since),
            units: Number((left.abs() / parts(1)) as u64),
            parts: Number((left.abs() % parts(1)) as u32),
            overdue: left < 0,
        }
    }

    fn load(self) -> Result<Pace, LoadError> {
        let (rest, whole) = (i128::from(self.parts.0), parts(self.units.0));
        ensure!(
            rest < parts(1) && whole + rest <= parts(u64::MAX),
            "`parts` is {rest}, past the end of its range"
        );
        let left = if self.overdue { -(whole + rest) } else { whole + rest };
        Ok(Pace { speed: self.speed.load()?, since: self.since.0, left })
    }
}

impl SavedSpeed {
    fn of(Speed { factor, is_paused }: Speed) -> Self {
        Self { factor: Number(factor), paused: is_paused }
    }

    fn load(self) -> Result<Speed, LoadError> {
        Ok(Speed { factor: check_factor(self.factor)?, is_paused: self.paused })
    }
}

pub(super) fn check_factor(Number(factor): Number) -> Result<u64, LoadError> {
    ensure!(factor <= Speed::MAX, "a speed is {factor}, above its ceiling of {}", Speed::MAX);
    Ok(factor)
}

impl OwnerSpeed {
    /// Sorted by owner.
    pub(super) fn list<M>(timers: &Timers<M>) -> List<Self> {
        let mut speeds = Vec::from_iter(timers.specials.speeds());
        speeds.sort_unstable_by_key(|&(owner, _)| owner);
        speeds
            .into_iter()
            .map(|(owner, speed)| Self { owner, speed: SavedSpeed::of(speed) })
            .collect()
    }

    pub(super) fn load<M, L>(self, state: &mut BusState<M, L>) -> Result<(), LoadError> {
        let (Self { owner, speed }, specials) = (self, &mut state.timers.specials);
        ensure!(state.listeners.may_own(owner), "{owner:?} has a speed, but is not on the bus");
        ensure!(specials.speed_of(Some(owner)) == Speed::NORMAL, "{owner:?} has two speeds");
        specials.set_speed(owner, speed.load()?);
        Ok(())
    }
}
