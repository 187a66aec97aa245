//! Snapshots, restores, and the start and end of a recording.

use std::mem;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::Ordering::Relaxed;

use super::tape::Tape;
use super::{Core, Journal, Recording};
use crate::state::{Origin, StateId, discard_state, overwrite};
use crate::util::Faults;
use crate::{ListenerId, Snapshot};

impl<M: Clone, L> Core<M, L> {
    fn origin(&self, state: StateId) -> Origin {
        let (id_bound, intakes) = (self.lanes.id_bound(), self.next_intake().nth);
        Origin {
            bus: self.identity,
            id_bound,
            intakes,
            is_load: false,
            traced: self.place_in_trace(),
            state,
        }
    }

    pub(crate) fn snapshot_with<S>(&self, save: impl FnMut(ListenerId, &L) -> S) -> Snapshot<M, S> {
        let (state, results) = (self.state.map(save), self.ledger.results.clone());
        Snapshot { state, results, origin: self.origin(StateId::unique()) }
    }

    pub(crate) fn restore_with<S>(
        &mut self,
        snapshot: &Snapshot<M, S>,
        load: impl FnMut(ListenerId, &S) -> L,
    ) {
        let (mut state, mut results) = (snapshot.state.map(load), snapshot.results.clone());
        self.catch_up_journal();
        mem::swap(&mut self.state, &mut state);
        mem::swap(&mut self.ledger.results, &mut results);
        let mut drops = Faults::default();
        discard_state((&mut state, &mut results), &mut drops);
        // `load` may make other listeners each time, so this state is a new one.
        self.restored(Some(Origin { state: StateId::unique(), ..snapshot.origin }), drops);
    }

    /// Records the restore, and then deals with the panics in `drops` as a drain would.
    /// `source` is `None` if the restore has failed.
    fn restored(&mut self, source: Option<Origin>, mut drops: Faults) {
        let origin = source.unwrap_or_else(|| self.origin(StateId::default()));
        if origin.bus != self.identity {
            self.lanes.avoid_ids_below(origin.id_bound);
        }
        self.scratch.mail_usage.note(self.state.queue.len());
        self.rewind_trace(origin.traced);
        self.forget_tags();
        self.rewind_timeline(source.as_ref(), &mut drops);
        let origin = self.origin(origin.state);
        if let Some(journal) = &mut self.journal {
            let restored = (&self.state, &self.ledger.results, origin);
            journal.record_restore(restored, &mut self.ledger.faults);
        }
        self.ledger.faults.add_count(drops.take_count());
        drops.finish(self.catch_panics);
    }

    pub(crate) fn start_recording_with<S: Send + 'static>(
        &mut self,
        mut save: impl FnMut(ListenerId, &L) -> S + Send + 'static,
    ) where
        M: Send + Sync + 'static,
    {
        self.start_journal(Tape::of_saved(self.snapshot_with(&mut save), self.ledger.limits, save));
    }

    fn start_journal(&mut self, tape: Tape<M, L>) {
        self.journal = Some(Box::new(Journal::new(tape)));
        self.set_limits(self.ledger.limits);
    }

    #[track_caller]
    pub(crate) fn stop_recording(&mut self) -> Option<Recording<M, L>> {
        let tape = self.journal.as_ref()?.tape();
        if tape.saved_as().is_some() {
            wrong_stop(tape);
        }
        self.stop_journal(|tape| tape.clones)
    }

    #[track_caller]
    pub(crate) fn stop_recording_with<S: 'static>(&mut self) -> Option<Recording<M, S>>
    where
        M: 'static,
    {
        let tape = self.journal.as_ref()?.tape();
        if !tape.saves_as::<S>() {
            wrong_stop(tape);
        }
        self.stop_journal(Tape::into_saved)
    }

    fn stop_journal<S>(
        &mut self,
        take: fn(Tape<M, L>) -> Recording<M, S>,
    ) -> Option<Recording<M, S>> {
        self.catch_up_journal();
        let journal = self.journal.take()?;
        self.set_limits(self.ledger.limits);
        Some(journal.finish(take, self.lanes.id_bound()))
    }
}

impl<M: Clone, L: Clone> Core<M, L> {
    /// The origin of an exact copy of the present state.
    fn present(&self) -> Origin {
        let Some(journal) = &self.journal else { return self.origin(StateId::unique()) };
        // The mark must come before the next send. Relaxed, as that borrows the bus exclusively.
        self.fast_path_limit.store(0, Relaxed);
        self.origin(journal.mark())
    }

    pub(crate) fn snapshot(&self) -> Snapshot<M, L> {
        let (state, results) = (self.state.clone(), self.ledger.results.clone());
        Snapshot { state, results, origin: self.present() }
    }

    pub(crate) fn snapshot_into(&self, snapshot: &mut Snapshot<M, L>) {
        self.copy_into(snapshot).finish(self.catch_panics);
    }

    /// Returns the panics in the drops of what the snapshot held before.
    pub(super) fn copy_into(&self, snapshot: &mut Snapshot<M, L>) -> Faults {
        let Snapshot { state, results, origin } = snapshot;
        // If a `Clone` panics, the snapshot is left as the default.
        *origin = Origin::default();
        let drops = overwrite((state, results), (&self.state, &self.ledger.results));
        *origin = self.present();
        drops
    }

    pub(crate) fn restore(&mut self, snapshot: &Snapshot<M, L>) {
        self.catch_up_journal();
        let target = (&mut self.state, &mut self.ledger.results);
        let source = (&snapshot.state, &snapshot.results);
        match panic::catch_unwind(AssertUnwindSafe(|| overwrite(target, source))) {
            Ok(drops) => self.restored(Some(snapshot.origin), drops),
            // A `Clone` panicked and the bus is empty. A recording has to follow it there.
            Err(panic) => {
                self.restored(None, Faults::default());
                panic::resume_unwind(panic)
            }
        }
    }

    pub(crate) fn start_recording(&mut self) {
        self.start_journal(Tape::of_clones(self.snapshot(), self.ledger.limits));
    }
}

#[track_caller]
fn wrong_stop<M, L>(tape: &Tape<M, L>) -> ! {
    match tape.saved_as() {
        Some(name) => panic!("tickbus: end this recording with `stop_recording_with::<{name}>`"),
        None => panic!("tickbus: end this recording with `stop_recording`"),
    }
}
