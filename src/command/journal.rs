//! A recording under way.
//!
//! A restore is recorded as a rewind to a mark if a replay passes through that state by itself.
//! Otherwise the state is copied into the recording, once, and marked there.
//!
//! Of the owner's sends in a row, only the first is recorded at once. The rest take the usual shortcut
//! to the queue, and are copied from there together, before anything else is done to it.

use std::slice;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::tape::{Restored, Tape};
use super::{Command, Recording, Step};
use crate::mail::Envelope;
use crate::state::{Listeners, Origin, StateId, new_identity};
use crate::util::{Faults, Map, Set};

pub(super) struct Journal<M, L> {
    tape: Tape<M, L>,
    /// The queue's tail from here on is sends that have yet to be recorded.
    behind_from: Option<usize>,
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
            behind_from: None,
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
            Command::Send(envelope) => self.record_sends(slice::from_ref(envelope), faults),
            _ => self.add(|tape| (tape.push_command)(tape, command, listeners), faults),
        }
    }

    /// Sends are copied by themselves, because a whole command can be as large as a listener.
    #[inline(always)]
    pub(super) fn record_sends(&mut self, mail: &[Envelope<M>], faults: &mut Faults) {
        self.add(|tape| (tape.push_sends)(tape, mail), faults);
    }

    /// Leaves the sends that join the queue's `tail` from now on to [`catch_up`](Self::catch_up).
    pub(super) fn fall_behind(&mut self, tail: &[Envelope<M>]) {
        self.behind_from = Some(tail.len());
    }

    /// Records those sends. A mark that is wanted comes after them.
    #[inline]
    pub(super) fn catch_up(&mut self, tail: &[Envelope<M>], faults: &mut Faults) {
        if let Some(first) = self.behind_from.take().filter(|&first| first < tail.len()) {
            self.write(|tape| (tape.push_sends)(tape, &tail[first..]), faults);
        }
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
        debug_assert!(self.behind_from.is_none(), "the sends before this step come first");
        if let (wanted @ true, false) = (self.mark_wanted.get_mut(), self.broken) {
            *wanted = false;
            self.tape.clones.steps.push(Step::Mark(self.next_mark));
            self.next_mark += 1;
        }
        self.write(push, faults);
    }

    #[inline(always)]
    fn write(&mut self, push: impl FnOnce(&mut Tape<M, L>), faults: &mut Faults) {
        self.broken = self.broken || faults.guard(|| push(&mut self.tape)).is_none();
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
