//! A recording.

use std::collections::BTreeSet;

use super::{Convert, SavedLimits, SavedSnapshot, SavedStep};
use crate::command::{Step, Steps};
use crate::id::Issuer;
use crate::save::error::{LoadError, check_counter, ensure, refuse};
use crate::save::fields::List;
use crate::{Recording, Snapshot, TimerId};

saved! {
    pub(crate) struct SavedRecording<M, L> {
        pub(crate) limits: SavedLimits,
        pub(crate) may_be_incomplete: bool,
        pub(crate) start: SavedSnapshot<M, L>,
        pub(crate) steps: List<SavedStep<M, L>>,
    }
}

impl<'a, M, L> SavedRecording<&'a M, &'a L> {
    pub(crate) fn of(recording: &'a Recording<M, L>) -> Self {
        Self {
            limits: SavedLimits::of(&recording.limits),
            may_be_incomplete: recording.may_be_incomplete,
            start: SavedSnapshot::of(&recording.start),
            steps: SavedStep::list(&recording.steps),
        }
    }
}

impl<M, L> SavedRecording<M, L> {
    pub(crate) fn convert<C: Convert<M>, K>(
        self,
        with: &mut C,
        listener: &mut impl FnMut(L) -> K,
    ) -> Result<SavedRecording<C::Message, K>, C::Error> {
        Ok(SavedRecording {
            limits: self.limits,
            may_be_incomplete: self.may_be_incomplete,
            start: self.start.convert(with, listener)?,
            steps: self.steps.try_filter_map(|step| step.convert(with, listener))?,
        })
    }

    /// Whether a step finds letters by their place in the queue or in an inbox.
    pub(crate) fn counts_letters(&self) -> bool {
        use SavedStep::{DropMail, DropQueued, TakeMail};
        self.steps
            .0
            .iter()
            .any(|step| matches!(step, TakeMail(_) | DropQueued(_) | DropMail { .. }))
    }

    pub(crate) fn load(self) -> Result<Recording<M, L>, LoadError>
    where
        M: Clone,
    {
        let (limits, start, mut steps) =
            (self.limits.load()?, self.start.load()?, Steps::default());
        self.steps.0.into_iter().try_for_each(|step| step.load(&mut steps))?;
        check_timer_ids(&start, &steps)?;
        check_references(&steps)?;
        Ok(Recording { start, limits, steps, may_be_incomplete: self.may_be_incomplete })
    }
}

/// Checks that no id is posted twice between two restores, and that no handler issued it.
fn check_timer_ids<M, L>(start: &Snapshot<M, L>, steps: &Steps<M, L>) -> Result<(), LoadError> {
    let pending = |snapshot: &Snapshot<M, L>| -> BTreeSet<TimerId> {
        snapshot.state.timers.list().map(|(listed, _)| listed.timing.id).collect()
    };
    let mut used = pending(start);
    for step in steps.iter().0 {
        match step {
            Step::Restore(snapshot) => used = pending(snapshot),
            // Only a replay can tell what is pending there, and it skips an id that is.
            Step::Rewind(_) => used.clear(),
            _ => {}
        }
        let Some(id) = step.posted_id() else { continue };
        ensure!(used.insert(id), "{id:?} is posted twice");
        match id.issuer() {
            Issuer::Owner { count } => check_counter("id", count)?,
            Issuer::Producer { lane, .. } => {
                ensure!(lane < start.origin.id_bound, "{id:?} is ahead of `lane_bound`");
            }
            Issuer::Handler { .. } => refuse!("{id:?} is posted from outside a handler"),
        }
    }
    Ok(())
}

/// Checks the steps that depend on an earlier one.
fn check_references<M, L>(steps: &Steps<M, L>) -> Result<(), LoadError> {
    let (mut marks, mut in_run) = (BTreeSet::new(), false);
    for step in steps.iter().0 {
        match *step {
            Step::Mark(mark) => ensure!(marks.insert(mark), "mark {mark} is set twice"),
            Step::Rewind(mark) => {
                ensure!(marks.contains(&mark), "mark {mark} is rewound to before it is set");
            }
            Step::RunFor(_) => in_run = true,
            Step::Drain(_) => in_run = false,
            Step::RunDrains(count) => {
                ensure!(in_run, "`run_drains` follows no `run_for`");
                check_counter("run_drains", count)?;
            }
            _ => {}
        }
    }
    Ok(())
}
