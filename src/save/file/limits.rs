//! The limits of a recording in a file.

use super::error::{LoadError, ensure};
use crate::save::v1::SavedLimits;
use crate::state::Limits;

impl SavedLimits {
    pub(super) fn of(limits: &Limits) -> Self {
        Self {
            max_rounds: limits.max_rounds,
            max_catch_up: limits.max_catch_up,
            max_queued: limits.max_queued as u64,
            max_timers: limits.max_timers as u64,
            max_mail: limits.max_mail as u64,
            max_dead_letters: limits.max_dead_letters as u64,
            budget: save_budget(limits.budget),
        }
    }

    pub(super) fn load(self) -> Result<Limits, LoadError> {
        let Self { max_rounds, max_catch_up, .. } = self;
        ensure!(max_rounds > 0, "`max_rounds` is 0");
        ensure!(max_catch_up > 0, "`max_catch_up` is 0");
        for (name, limit) in [("max_queued", self.max_queued), ("max_timers", self.max_timers)] {
            let ceiling = Limits::CEILING as u64;
            ensure!(limit <= ceiling, "`{name}` is {limit}, above its ceiling of {ceiling}");
        }
        Ok(Limits {
            max_requests: Some(usize::MAX),
            merge_waiting: false,
            max_rounds,
            max_catch_up,
            max_queued: narrow(self.max_queued),
            max_timers: narrow(self.max_timers),
            max_mail: narrow(self.max_mail),
            max_dead_letters: narrow(self.max_dead_letters),
            budget: load_budget(self.budget)?,
        })
    }
}

/// Saturates, because this machine could not reach a larger limit anyway.
fn narrow(limit: u64) -> usize {
    usize::try_from(limit).unwrap_or(usize::MAX)
}

pub(super) fn save_budget(budget: usize) -> Option<u64> {
    (budget != usize::MAX).then_some(budget as u64)
}

pub(super) fn load_budget(budget: Option<u64>) -> Result<usize, LoadError> {
    ensure!(budget != Some(0), "`budget` is 0");
    Ok(budget.map_or(usize::MAX, narrow))
}
