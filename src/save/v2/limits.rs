//! The limits of a recording.

use crate::save::error::{LoadError, ensure};
use crate::save::fields::{Maybe, Number};
use crate::state::Limits;

saved! {
    pub(crate) struct SavedLimits {
        pub(crate) max_rounds: Number<u32>,
        pub(crate) max_catch_up: Number<u32>,
        pub(crate) max_queued: Number,
        pub(crate) max_timers: Number,
        /// `None` for the default, which follows the other limits.
        pub(crate) max_requests: Maybe<Number>,
        pub(crate) max_mail: Number,
        pub(crate) max_dead_letters: Number,
        pub(crate) budget: Maybe<Number>,
        pub(crate) merge_waiting: bool,
        pub(crate) exact_timing: bool,
    }
}

impl SavedLimits {
    pub(super) fn of(limits: &Limits) -> Self {
        Self {
            max_rounds: Number(limits.max_rounds),
            max_catch_up: Number(limits.max_catch_up),
            max_queued: widen(limits.max_queued),
            max_timers: widen(limits.max_timers),
            max_requests: limits.max_requests.map(widen).into(),
            max_mail: widen(limits.max_mail),
            max_dead_letters: widen(limits.max_dead_letters),
            budget: save_budget(limits.budget),
            merge_waiting: limits.merge_waiting,
            exact_timing: limits.exact_timing,
        }
    }

    pub(super) fn load(self) -> Result<Limits, LoadError> {
        let (max_rounds, max_catch_up) = (self.max_rounds.0, self.max_catch_up.0);
        ensure!(max_rounds > 0, "`max_rounds` is 0");
        ensure!(max_catch_up > 0, "`max_catch_up` is 0");
        for (name, limit) in [("max_queued", self.max_queued.0), ("max_timers", self.max_timers.0)]
        {
            let ceiling = Limits::CEILING as u64;
            ensure!(limit <= ceiling, "`{name}` is {limit}, above its ceiling of {ceiling}");
        }
        Ok(Limits {
            max_rounds,
            max_catch_up,
            max_queued: narrow(self.max_queued),
            max_timers: narrow(self.max_timers),
            max_requests: self.max_requests.get().map(narrow),
            max_mail: narrow(self.max_mail),
            max_dead_letters: narrow(self.max_dead_letters),
            budget: load_budget(self.budget)?,
            merge_waiting: self.merge_waiting,
            exact_timing: self.exact_timing,
        })
    }
}

/// The largest limit means none, so it stays the largest on a machine with wider pointers.
fn widen(limit: usize) -> Number {
    Number(if limit == usize::MAX { u64::MAX } else { limit as u64 })
}

/// Saturates, because this machine could not reach a larger limit anyway.
fn narrow(limit: Number) -> usize {
    usize::try_from(limit.0).unwrap_or(usize::MAX)
}

pub(super) fn save_budget(budget: usize) -> Maybe<Number> {
    (budget != usize::MAX).then(|| widen(budget)).into()
}

pub(super) fn load_budget(budget: Maybe<Number>) -> Result<usize, LoadError> {
    ensure!(budget.number() != Some(0), "`budget` is 0");
    Ok(budget.get().map_or(usize::MAX, narrow))
}
