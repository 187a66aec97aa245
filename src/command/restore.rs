//! Snapshots, restores, and the start, end and replay of a recording.

use std::mem;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::{Command, Core, Journal, Recording};
use crate::deliver::Handlers;
use crate::id::Issuer;
use crate::mail::{Post, Request};
use crate::state::{BusState, Origin, overwrite};
use crate::{ListenerId, Report, Snapshot};

pub(super) fn new_identity() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    // Relaxed: the numbers only need to differ.
    NEXT.fetch_add(1, Relaxed)
}

impl<M: Clone, L> Core<M, L> {
    fn origin(&self) -> Origin {
        Origin { bus: self.identity, id_bound: self.lanes.id_bound() }
    }

    /// A snapshot of the state as `copy` gives it.
    pub(crate) fn snapshot<S>(
        &self,
        copy: impl FnOnce(&BusState<M, L>) -> BusState<M, S>,
    ) -> Snapshot<M, S> {
        Snapshot {
            state: copy(&self.state),
            results: self.ledger.results.clone(),
            origin: self.origin(),
        }
    }

    pub(crate) fn restore_with<S>(
        &mut self,
        snapshot: &Snapshot<M, S>,
        load: impl FnMut(ListenerId, &S) -> L,
    ) {
        let (state, results) = (snapshot.state.map(load), snapshot.results.clone());
        let old =
            (mem::replace(&mut self.state, state), mem::replace(&mut self.ledger.results, results));
        self.restored(snapshot.origin);
        drop(old);
    }

    /// A restore is recorded after it is made, as a snapshot of the state that it led to.
    fn restored(&mut self, origin: Origin) {
        if origin.bus != self.identity {
            self.lanes.avoid_ids_below(origin.id_bound);
        }
        self.scratch.mail_usage.note(self.state.queue.len());
        self.forget_tags();
        let origin = self.origin();
        if let Some(journal) = &mut self.journal {
            journal.record_restore(
                (&self.state, &self.ledger.results, origin),
                &mut self.ledger.faults,
            );
        }
    }

    pub(crate) fn stop_recording(&mut self) -> Option<Recording<M, L>> {
        let journal = self.journal.take()?;
        self.set_limits(self.ledger.limits);
        Some(journal.finish(self.lanes.id_bound()))
    }
}

impl<M: Clone, L: Clone> Core<M, L> {
    pub(crate) fn snapshot_into(&self, snapshot: &mut Snapshot<M, L>) {
        snapshot.origin = self.origin();
        overwrite(
            (&mut snapshot.state, &mut snapshot.results),
            (&self.state, &self.ledger.results),
        );
    }

    pub(crate) fn restore(&mut self, snapshot: &Snapshot<M, L>) {
        overwrite(
            (&mut self.state, &mut self.ledger.results),
            (&snapshot.state, &snapshot.results),
        );
        self.restored(snapshot.origin);
    }

    pub(crate) fn start_recording(&mut self) {
        self.journal =
            Some(Box::new(Journal::new(self.snapshot(BusState::clone), self.ledger.limits)));
        self.set_limits(self.ledger.limits);
    }

    pub(crate) fn start_replay(&mut self, recording: &Recording<M, L>) {
        self.restore(&recording.start);
        self.set_limits(recording.limits);
    }

    /// Repeats one step of a recording, and returns its report if it is a drain.
    ///
    /// The step may not fit the state: a recording can come from a file, and a replay with the
    /// wrong world can leave the original's track.
    pub(crate) fn replay(
        &mut self,
        step: &Command<M, L>,
        handlers: &mut dyn Handlers<M, L>,
    ) -> Option<Report> {
        if let Command::Request(Request::Post(Post { id: Some(id), .. })) = *step {
            if self.state.timers.contains(id) {
                return None;
            }
            if let Issuer::Owner { count } = id.issuer() {
                let issued = &mut self.state.counters.owner_timers;
                *issued = (*issued).max(count + 1);
            }
        }
        match step {
            Command::Drain(nanos) => return Some(self.drain(*nanos, false, handlers)),
            Command::Single(envelope) => _ = self.deliver_now(envelope.clone(), handlers),
            Command::Restore(snapshot) => self.restore(snapshot),
            _ => _ = self.execute(step.clone(), None),
        }
        None
    }
}
