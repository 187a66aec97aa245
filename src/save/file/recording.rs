//! A recording in a file.

use std::collections::BTreeSet;

use super::error::{LoadError, check_counter, ensure, refuse};
use super::snapshot::SavedSnapshot;
use super::step::SavedStep;
use crate::command::Command;
use crate::id::Issuer;
use crate::mail::{Post, Request};
use crate::save::image::{List, saved};
use crate::state::Limits;
use crate::{Recording, Snapshot, TimerId};

saved! {
    pub(super) struct SavedRecording<M, L> {
        limits: SavedLimits,
        start: SavedSnapshot<M, L>,
        steps: List<SavedStep<M, L>>,
    }

    struct SavedLimits {
        max_rounds: u32,
        max_catch_up: u32,
        max_queued: u64,
        max_timers: u64,
        max_mail: u64,
        max_dead_letters: u64,
        budget: Option<u64>,
    }
}

impl<'a, M, L> SavedRecording<&'a M, &'a L> {
    pub(super) fn of(Recording { start, limits, steps }: &'a Recording<M, L>) -> Self {
        let limits = SavedLimits {
            max_rounds: limits.max_rounds,
            max_catch_up: limits.max_catch_up,
            max_queued: limits.max_queued as u64,
            max_timers: limits.max_timers as u64,
            max_mail: limits.max_mail as u64,
            max_dead_letters: limits.max_dead_letters as u64,
            budget: save_budget(limits.budget),
        };
        let steps = steps.iter().map(SavedStep::of).collect();
        Self { limits, start: SavedSnapshot::of(start), steps }
    }
}

impl<M: Clone, L> SavedRecording<M, L> {
    pub(super) fn load(self) -> Result<Recording<M, L>, LoadError> {
        let (limits, start) = (self.limits.load()?, self.start.load()?);
        let steps = self.steps.0.into_iter().map(SavedStep::load).collect::<Result<Vec<_>, _>>()?;
        check_timer_ids(&start, &steps)?;
        Ok(Recording { start, limits, steps })
    }
}

impl SavedLimits {
    fn load(self) -> Result<Limits, LoadError> {
        let Self { max_rounds, max_catch_up, .. } = self;
        ensure!(max_rounds > 0, "`max_rounds` is 0");
        ensure!(max_catch_up > 0, "`max_catch_up` is 0");
        for (name, limit) in [("max_queued", self.max_queued), ("max_timers", self.max_timers)] {
            let ceiling = Limits::CEILING as u64;
            ensure!(limit <= ceiling, "`{name}` is {limit}, above its ceiling of {ceiling}");
        }
        Ok(Limits {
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

/// A limit too large for this machine is one that it cannot reach.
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

/// Between two restores no id names two timers, and each is one that can come from outside.
fn check_timer_ids<M, L>(start: &Snapshot<M, L>, steps: &[Command<M, L>]) -> Result<(), LoadError> {
    let pending = |snapshot: &Snapshot<M, L>| -> BTreeSet<TimerId> {
        snapshot.state.timers.list().map(|(listed, _)| listed.timing.id).collect()
    };
    let mut used = pending(start);
    for step in steps {
        match *step {
            Command::Restore(ref snapshot) => used = pending(snapshot),
            Command::Request(Request::Post(Post { id: Some(id), .. })) => {
                ensure!(used.insert(id), "{id:?} is posted twice");
                match id.issuer() {
                    Issuer::Owner { count } => check_counter("id", count)?,
                    Issuer::Producer { lane, .. } => {
                        ensure!(lane < start.origin.id_bound, "{id:?} is ahead of `lane_bound`");
                    }
                    Issuer::Handler { .. } => refuse!("{id:?} is posted from outside a handler"),
                }
            }
            _ => {}
        }
    }
    Ok(())
}
