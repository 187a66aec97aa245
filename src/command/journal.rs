//! A recording under way.
//!
//! A restore is recorded as a rewind to a mark if a replay passes through that state by itself.
//! Otherwise the state is copied into the recording, once, and marked there.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::tape::{Restored, Tape};
use super::{Command, Recording, Step};
use crate::mail::Envelope;
use crate::state::{Listeners, Origin, StateId, new_identity};
use crate::util::{Faults, Map, Set};

pub(super) struct Journal<M, L> {
    tape: Tape<M, L>,
    /// The owner has been lent a listener to change.
    lent: bool,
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
    pub(super) fn new(tape: Tape<M, L>) -> Self {
        Self {
            tape,
            lent: false,
            broken: false,
            identity: new_identity(),
            next_mark: 0,
            mark_wanted: AtomicBool::new(false),
            copied: Map::default(),
            rewound_to: Set::default(),
            diverged: false,
        }
    }

    pub(super) fn tape(&self) -> &Tape<M, L> {
        &self.tape
    }

    #[inline(always)]
    pub(super) fn record(
        &mut self,
        command: &Command<M, L>,
        listeners: &Listeners<L>,
        faults: &mut Faults,
    ) {
        match command {
            Command::Send(envelope) => self.record_send(envelope, faults),
            _ => self.add(|tape| (tape.push_command)(tape, command, listeners), faults),
        }
    }

    /// A send is copied by itself, because a whole command can be as large as a listener.
    #[inline(always)]
    pub(super) fn record_send(&mut self, envelope: &Envelope<M>, faults: &mut Faults) {
        self.add(|tape| (tape.push_send)(tape, envelope), faults);
    }

    /// Notes the delivery hash after the delivery that was just recorded.
    pub(super) fn record_hash(&mut self, hash: u64, faults: &mut Faults) {
        self.add(|tape| (tape.push_hash)(tape, hash), faults);
    }

    /// Call when the owner gets a listener to change.
    pub(super) fn note_unrecorded_change(&mut self) {
        self.diverged = true;
        self.lent = true;
    }

    /// The id for an exact copy of the present state.
    pub(super) fn mark(&self) -> StateId {
        if self.diverged || !self.has_marks() {
            return StateId::unique();
        }
        self.mark_wanted.store(true, Relaxed);
        StateId { issuer: self.identity, number: self.next_mark }
    }

    /// Records a restore that has led to this state.
    pub(super) fn record_restore(&mut self, restored: Restored<'_, M, L>, faults: &mut Faults) {
        self.diverged = false;
        let (_, _, Origin { state: id, .. }) = restored;
        let own_mark = (id.issuer == self.identity).then_some(id.number);
        if let Some(mark) = own_mark.or_else(|| self.copied.get(&id).copied()) {
            self.rewound_to.insert(mark);
            return self.add(|tape| tape.clones.steps.push(Step::Rewind(mark)), faults);
        }
        self.add(|tape| (tape.push_restore)(tape, restored), faults);
        if self.has_marks() {
            self.copied.insert(id, self.mark().number);
        }
    }

    /// A replay can go back to a mark only if it can clone the listeners there.
    fn has_marks(&self) -> bool {
        self.tape.saved_as().is_none()
    }

    #[inline(always)]
    fn add(&mut self, push: impl FnOnce(&mut Tape<M, L>), faults: &mut Faults) {
        if self.broken {
            return;
        }
        if let wanted @ true = self.mark_wanted.get_mut() {
            *wanted = false;
            self.tape.clones.steps.push(Step::Mark(self.next_mark));
            self.next_mark += 1;
        }
        self.broken = faults.guard(|| push(&mut self.tape)).is_none();
    }

    /// `id_bound` covers the producers' timers in the steps as well as in the start.
    pub(super) fn finish<S>(
        self,
        take: fn(Tape<M, L>) -> Recording<M, S>,
        id_bound: u64,
    ) -> Recording<M, S> {
        let mut recording = take(self.tape);
        recording.start.origin.id_bound = id_bound;
        recording.may_be_incomplete = self.lent || self.broken;
        recording.steps.trim(|mark| self.rewound_to.contains(&mark));
        recording
    }
}
