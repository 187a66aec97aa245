//! A recording in a file.

use std::collections::BTreeSet;

use super::error::{LoadError, check_counter, ensure, refuse};
use crate::command::Command;
use crate::id::Issuer;
use crate::mail::{Post, Request};
use crate::save::v1::{SavedLimits, SavedRecording, SavedSnapshot, SavedStep};
use crate::{Recording, Snapshot, TimerId};

impl<'a, M, L> SavedRecording<&'a M, &'a L> {
    pub(super) fn of(Recording { start, limits, steps }: &'a Recording<M, L>) -> Self {
        let steps = steps.iter().map(SavedStep::of).collect();
        Self { limits: SavedLimits::of(limits), start: SavedSnapshot::of(start), steps }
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

/// Checks that no id is posted twice between two restores, and that no handler issued it.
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
