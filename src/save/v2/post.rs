//! The options of a letter that was posted during a recording.

use crate::mail::{ENDLESS, Options, Start};
use crate::save::error::{LoadError, ensure};
use crate::save::fields::{Maybe, Number};
use crate::{Address, Clock, TimerId};

saved! {
    /// The options of a delayed letter, which may name clocks that differ or do not exist.
    pub(crate) struct Schedule {
        pub(crate) id: TimerId,
        pub(crate) first: First,
        pub(crate) every: Maybe<Amount>,
        pub(crate) times: Maybe<Number<u32>>,
        pub(crate) cooldown: bool,
        pub(crate) window: Maybe<Amount>,
        pub(crate) owner: Maybe<Address>,
        /// It was unique, and found to be a duplicate.
        pub(crate) duplicate: bool,
    }

    pub(crate) enum First {
        None,
        After(Amount),
        At(Amount),
    }

    pub(crate) struct Amount {
        /// `None` for the bus's time.
        pub(crate) clock: Maybe<Clock>,
        pub(crate) units: Number,
    }
}

impl Schedule {
    pub(super) fn of<M>(id: TimerId, options: &Options<M>) -> Self {
        let when = Amount::of(options.start_clock, options.when);
        let first = match options.start {
            Start::Unset => First::None,
            Start::After => First::After(when),
            Start::At => First::At(when),
        };
        let every =
            options.repeats.then(|| Amount::of(options.period_clock, options.period)).into();
        let window = options.window_clock.map(|clock| Amount::of(clock, options.window)).into();
        Self {
            id,
            first,
            every,
            times: Maybe::of_number(Some(options.times).filter(|&times| times != ENDLESS)),
            cooldown: options.is_cooldown(),
            window,
            owner: options.owner().into(),
            duplicate: options.equal.is_some(),
        }
    }

    pub(super) fn load<M: Clone>(self) -> Result<Options<M>, LoadError> {
        let mut options = Options::NONE;
        (options.start, (options.start_clock, options.when)) = match self.first {
            First::None => (Start::Unset, (Clock::BUS, 0)),
            First::After(delay) => (Start::After, delay.load()),
            First::At(due) => (Start::At, due.load()),
        };
        if let Some(period) = self.every.get() {
            (options.period_clock, options.period) = period.load();
            options.repeats = true;
        }
        if let Some((clock, window)) = self.window.get().map(Amount::load) {
            (options.window_clock, options.window) = (Some(clock), window);
        }
        options.times = self.times.number().unwrap_or(ENDLESS);
        options.clone_message = (options.repeats || self.cooldown).then_some(M::clone);
        if let Some(owner) = self.owner.get() {
            options.set_owner(owner);
        }
        options.equal = self.duplicate.then_some(|_, _| true);
        ensure!(options.is_delayed(), "{:?} is posted with no due time or period", self.id);
        Ok(options)
    }
}

impl Amount {
    pub(super) fn of(clock: Clock, units: u64) -> Self {
        Self { clock: clock.added().into(), units: Number(units) }
    }

    pub(super) fn load(self) -> (Clock, u64) {
        (self.clock.get().unwrap_or(Clock::BUS), self.units.0)
    }
}
