//! A snapshot, and everything that came from outside after it.

use std::fmt;

use super::{Origin, Snapshot};
use crate::mail::{Envelope, Request};
use crate::roster::Listeners;
use crate::router::{Limits, State};
use crate::util::Faults;
use crate::{Bus, Clock, Inbox, ListenerId, Topic};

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
    pub(crate) steps: Vec<Step<M, L>>,
}

/// One thing from outside. What a drain takes in from the lanes acts just as if the owner had done
/// it before the drain, and is recorded so.
#[derive(Clone)]
pub(crate) enum Step<M, L> {
    Send(Envelope<M>),
    /// Never a `Remove` or an `Unanswerable`. A letter's `equal` is set only if it was a duplicate.
    Request(Request<M>),
    Add(Option<ListenerId>, L),
    AddInbox(Option<ListenerId>),
    Remove(ListenerId),
    SubscribeInbox(Inbox, Topic),
    TakeMail(Inbox),
    TakeDeadLetters,
    TakeRemoved,
    AddClock,
    Advance(Clock, u64),
    Budget(usize),
    SendNow(ListenerId, M),
    Offer(Topic, M),
    Restore(Box<Snapshot<M, L>>),
    Drain(u64),
}

impl<M: Clone, L> Step<M, L> {
    pub(crate) fn restore(
        copy: &Copier<M, L>,
        (state, listeners): (&State<M>, &Listeners<L>),
        origin: Origin,
    ) -> Self {
        let (state, listeners) = (state.clone(), (copy.listeners)(listeners));
        Self::Restore(Box::new(Snapshot { state, listeners, origin }))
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
        self.steps.iter().filter(|step| matches!(step, Step::Drain(_))).count()
    }

    /// Whether none of the recording's limits is above those of `bus`.
    ///
    /// A replay runs under the recording's limits, and so takes whatever time and memory they allow.
    /// Ask this first of a recording from a stranger.
    ///
    /// ```
    /// # use std::time::Duration;
    /// # use tickbus::{Bus};
    /// let mut bus: Bus<u32> = Bus::builder().max_rounds(u32::MAX).build();
    /// bus.start_recording();
    /// bus.drain(Duration::from_millis(16));
    /// let recording = bus.stop_recording().unwrap();
    /// assert!(!recording.is_within_limits_of(&Bus::new()));
    /// ```
    #[must_use]
    pub fn is_within_limits_of(&self, bus: &Bus<M, L>) -> bool {
        let (wanted, allowed) = (self.limits, bus.router.limits);
        wanted.max_rounds <= allowed.max_rounds
            && wanted.max_catch_up <= allowed.max_catch_up
            && wanted.max_queued <= allowed.max_queued
            && wanted.max_timers <= allowed.max_timers
            && wanted.max_mail <= allowed.max_mail
            && wanted.max_dead_letters <= allowed.max_dead_letters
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

/// The `Clone` functions, for callers that are not bound to know of them.
pub(crate) struct Copier<M, L> {
    pub(crate) message: fn(&M) -> M,
    pub(crate) envelope: fn(&Envelope<M>) -> Envelope<M>,
    pub(crate) request: fn(&Request<M>) -> Request<M>,
    pub(crate) listener: fn(&L) -> L,
    listeners: fn(&Listeners<L>) -> Listeners<L>,
}

/// A recording under way.
pub(crate) struct Journal<M, L> {
    recording: Recording<M, L>,
    copier: Copier<M, L>,
    /// A step was lost to a panic, so any later one would be replayed on the wrong state.
    broken: bool,
}

impl<M, L> Journal<M, L> {
    pub(crate) fn new(start: Snapshot<M, L>, limits: Limits) -> Self
    where
        M: Clone,
        L: Clone,
    {
        let copier = Copier {
            message: Clone::clone,
            envelope: Clone::clone,
            request: Clone::clone,
            listener: Clone::clone,
            listeners: Clone::clone,
        };
        Self { recording: Recording { start, limits, steps: Vec::new() }, copier, broken: false }
    }

    #[cold]
    pub(crate) fn push(
        &mut self,
        step: impl FnOnce(&Copier<M, L>) -> Step<M, L>,
        faults: &mut Faults,
    ) {
        if !self.broken {
            let step = faults.guard(|| step(&self.copier));
            self.broken = step.is_none();
            self.recording.steps.extend(step);
        }
    }

    /// `id_bound` covers the producers' timers in the steps as well as in the start.
    pub(crate) fn finish(mut self, id_bound: u64) -> Recording<M, L> {
        self.recording.start.origin.id_bound = id_bound;
        self.recording
    }
}
