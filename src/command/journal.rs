//! A recording under way.
//!
//! A restore is recorded as a rewind to a mark if a replay passes through that state by itself.
//! Otherwise the state is copied into the recording, once, and marked there.

use std::mem;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::{Command, Recording, Step, Steps};
use crate::Snapshot;
use crate::mail::Envelope;
use crate::state::{BusState, Limits, Origin, Results, StateId, new_identity};
use crate::util::{Faults, Map, Set};

pub(super) struct Journal<M, L> {
    recording: Recording<M, L>,
    /// A bus does not ask `Clone` of its types, so the journal keeps the functions that need it.
    push_send: fn(&mut Steps<M, L>, &Envelope<M>),
    push_copy: fn(&mut Steps<M, L>, &Command<M, L>),
    clone_state: fn(&BusState<M, L>) -> BusState<M, L>,
    /// A step was lost to a panic, so any later one would be replayed on the wrong state.
    broken: bool,
    /// Tells the marks of this recording from those of others.
    identity: u64,
    next_mark: u64,
    /// A snapshot holds `next_mark`, so it must be set before the next step. It is atomic because
    /// a snapshot only borrows the bus, and relaxed because the next step borrows it exclusively.
    mark_wanted: AtomicBool,
    /// The marks of the states that were copied in.
    copied: Map<StateId, u64>,
    rewound_to: Set<u64>,
    /// A listener may have been changed in a way that a replay does not repeat.
    diverged: bool,
}

impl<M, L> Journal<M, L> {
    pub(super) fn new(start: Snapshot<M, L>, limits: Limits) -> Self
    where
        M: Clone,
        L: Clone,
    {
        let steps = Steps::default();
        Self {
            recording: Recording { start, limits, steps, may_be_incomplete: false },
            push_send: |steps, envelope| steps.push_send(envelope.clone()),
            push_copy,
            clone_state: Clone::clone,
            broken: false,
            identity: new_identity(),
            next_mark: 0,
            mark_wanted: AtomicBool::new(false),
            copied: Map::default(),
            rewound_to: Set::default(),
            diverged: false,
        }
    }

    #[inline(always)]
    pub(super) fn record(&mut self, command: &Command<M, L>, faults: &mut Faults) {
        let Self { push_send, push_copy, .. } = *self;
        match command {
            // Copied by itself, because a whole command can be as large as a listener.
            Command::Send(envelope) => self.add(|steps| push_send(steps, envelope), faults),
            _ => self.add(|steps| push_copy(steps, command), faults),
        }
    }

    /// Call when the owner gets a listener to change.
    pub(super) fn note_unrecorded_change(&mut self) {
        self.diverged = true;
        self.recording.may_be_incomplete = true;
    }

    /// The id for an exact copy of the present state.
    pub(super) fn mark(&self) -> StateId {
        if self.diverged {
            return StateId::unique();
        }
        self.mark_wanted.store(true, Relaxed);
        StateId { issuer: self.identity, number: self.next_mark }
    }

    /// Records a restore that has led to this state.
    pub(super) fn record_restore(
        &mut self,
        (state, results, origin): (&BusState<M, L>, &Results<M>, Origin),
        faults: &mut Faults,
    ) where
        M: Clone,
    {
        self.diverged = false;
        let id = origin.state;
        let own_mark = (id.issuer == self.identity).then_some(id.number);
        if let Some(mark) = own_mark.or_else(|| self.copied.get(&id).copied()) {
            self.rewound_to.insert(mark);
            return self.add(|steps| steps.push(Step::Rewind(mark)), faults);
        }
        let clone = self.clone_state;
        let copy = || Box::new(Snapshot { state: clone(state), results: results.clone(), origin });
        self.add(|steps| steps.push(Step::Restore(copy())), faults);
        self.copied.insert(id, self.mark().number);
    }

    #[inline]
    fn add(&mut self, push: impl FnOnce(&mut Steps<M, L>), faults: &mut Faults) {
        if self.broken {
            return;
        }
        let steps = &mut self.recording.steps;
        if mem::take(self.mark_wanted.get_mut()) {
            steps.push(Step::Mark(self.next_mark));
            self.next_mark += 1;
        }
        self.broken = faults.guard(|| push(steps)).is_none();
    }

    /// `id_bound` covers the producers' timers in the steps as well as in the start.
    pub(super) fn finish(self, id_bound: u64) -> Recording<M, L> {
        let mut recording = self.recording;
        recording.start.origin.id_bound = id_bound;
        recording.may_be_incomplete |= self.broken;
        recording.steps.trim(|mark| self.rewound_to.contains(&mark));
        recording
    }
}

fn push_copy<M: Clone, L: Clone>(steps: &mut Steps<M, L>, command: &Command<M, L>) {
    let step = steps.pack(command.clone());
    steps.push(step);
}
