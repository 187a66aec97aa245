//! A snapshot, and everything that came from outside after it.

use std::fmt;

use crate::mail::{Envelope, Request};
use crate::state::{BusState, Limits, Origin, Results};
use crate::util::Faults;
use crate::{Clock, Inbox, ListenerId, Snapshot, Topic};

/// A run of a bus, which a [`Replay`](crate::Replay) repeats state for state.
///
/// It holds a starting snapshot, the limits, and in order all that came from outside: the owner's
/// calls, and what each drain took in from the lanes, with its time step. So a replay does not depend
/// on how the original's threads raced.
///
/// It cannot hold the world lent to a drain, changes made through [`get_mut`](crate::Bus::get_mut),
/// `iter_mut` or `par_iter_mut`, or anything else that a handler reads from outside the bus. If a
/// `Clone` panics while a step is being recorded, the recording ends before that step.
///
/// With the `serde` feature it can be saved and loaded, like a [`Snapshot`].
///
/// ```
/// # use std::time::Duration;
/// # use tickbus::{Bus, Replay};
/// let mut bus: Bus<u32> = Bus::new();
/// let inbox = bus.add_inbox();
/// bus.start_recording();
/// bus.producer().send(inbox, 7).unwrap();
/// bus.drain(Duration::from_millis(16));
/// let recording = bus.stop_recording().unwrap();
///
/// let mut replay = Replay::new(&recording, Bus::new());
/// while replay.step().is_some() {}
/// assert_eq!(replay.bus().checksum(), bus.checksum());
/// ```
#[derive(Clone)]
pub struct Recording<M, L = ()> {
    pub(crate) start: Snapshot<M, L>,
    pub(crate) limits: Limits,
    pub(crate) steps: Vec<Command<M, L>>,
}

/// One change from outside the handlers.
#[derive(Clone)]
pub(crate) enum Command<M, L> {
    Send(Envelope<M>),
    /// Never a `Remove` or an `Unanswerable`. In a recording, a letter's `equal` is set only if it
    /// was a duplicate.
    Request(Request<M>),
    /// With the fixed id, if it is to have one.
    Add(Option<ListenerId>, L),
    AddInbox(Option<ListenerId>),
    /// A listener or an inbox.
    Remove(ListenerId),
    SubscribeInbox(Inbox, Topic, fn(&M) -> M),
    TakeMail(Inbox),
    TakeDeadLetters,
    TakeRemoved,
    AddClock,
    Advance(Clock, u64),
    Budget(usize),
    /// A `send_now`, or to a topic an `offer`.
    Single(Envelope<M>),
    Restore(Box<Snapshot<M, L>>),
    /// The nanoseconds to add. The lanes have been taken in by then.
    Drain(u64),
}

impl<M, L> Command<M, L> {
    /// False for a command that is sure to be refused, and so is not worth recording.
    pub(super) fn applies_to(&self, BusState { listeners, inboxes, .. }: &BusState<M, L>) -> bool {
        match *self {
            Self::Add(fixed, _) | Self::AddInbox(fixed) => listeners.check_free(fixed, ()).is_ok(),
            Self::SubscribeInbox(inbox, ..) => listeners.inbox(inbox.id()).is_some(),
            Self::TakeMail(inbox) => {
                listeners.inbox(inbox.id()).is_some_and(|index| !inboxes.mail(index).is_empty())
            }
            _ => true,
        }
    }
}

impl<M, L> Recording<M, L> {
    /// The state in which the recording begins.
    ///
    /// ```
    /// # use std::time::Duration;
    /// # use tickbus::{Bus};
    /// let mut bus: Bus<u32> = Bus::new();
    /// bus.drain(Duration::ZERO);
    /// bus.start_recording();
    /// bus.drain(Duration::from_millis(16));
    /// let recording = bus.stop_recording().unwrap();
    /// assert_eq!(recording.start().frame(), 1);
    /// ```
    #[must_use]
    pub fn start(&self) -> &Snapshot<M, L> {
        &self.start
    }

    /// The number of drains recorded.
    ///
    /// ```
    /// # use std::time::Duration;
    /// # use tickbus::{Bus};
    /// let mut bus: Bus<u32> = Bus::new();
    /// bus.start_recording();
    /// bus.drain(Duration::from_millis(16));
    /// let recording = bus.stop_recording().unwrap();
    /// assert_eq!(recording.drains(), 1);
    /// ```
    #[must_use]
    pub fn drains(&self) -> usize {
        self.steps.iter().filter(|step| matches!(step, Command::Drain(_))).count()
    }
}

impl<M, L> fmt::Debug for Recording<M, L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Recording")
            .field("start", &self.start)
            .field("drains", &self.drains())
            .finish_non_exhaustive()
    }
}

/// A recording under way. It keeps the `Clone` functions, as a bus does not ask that of its types.
pub(super) struct Journal<M, L> {
    recording: Recording<M, L>,
    clone_command: fn(&Command<M, L>) -> Command<M, L>,
    clone_state: fn(&BusState<M, L>) -> BusState<M, L>,
    /// A step was lost to a panic, so any later one would be replayed on the wrong state.
    broken: bool,
}

impl<M, L> Journal<M, L> {
    pub(super) fn new(start: Snapshot<M, L>, limits: Limits) -> Self
    where
        M: Clone,
        L: Clone,
    {
        let recording = Recording { start, limits, steps: Vec::new() };
        Self { recording, clone_command: Clone::clone, clone_state: Clone::clone, broken: false }
    }

    pub(super) fn record(&mut self, command: &Command<M, L>, faults: &mut Faults) {
        let clone = self.clone_command;
        self.push(|| clone(command), faults);
    }

    pub(super) fn record_restore(
        &mut self,
        (state, results, origin): (&BusState<M, L>, &Results<M>, Origin),
        faults: &mut Faults,
    ) where
        M: Clone,
    {
        let clone = self.clone_state;
        let snapshot = || Snapshot { state: clone(state), results: results.clone(), origin };
        self.push(|| Command::Restore(Box::new(snapshot())), faults);
    }

    fn push(&mut self, step: impl FnOnce() -> Command<M, L>, faults: &mut Faults) {
        if !self.broken {
            let step = faults.guard(step);
            self.broken = step.is_none();
            self.recording.steps.extend(step);
        }
    }

    /// `id_bound` covers the producers' timers in the steps as well as in the start.
    pub(super) fn finish(mut self, id_bound: u64) -> Recording<M, L> {
        self.recording.start.origin.id_bound = id_bound;
        self.recording
    }
}
