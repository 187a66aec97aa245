//! Running a recording again.

use std::fmt;
use std::slice;
use std::time::Duration;

use super::{Recording, Step};
use crate::id::Issuer;
use crate::mail::{Post, Request};
use crate::{Bus, Listener, Report};

/// Repeats a [`Recording`] on a bus, one drain at a time.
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
/// assert_eq!(replay.into_bus().take_mail(inbox).unwrap().message, 7);
/// ```
pub struct Replay<'a, M, L = ()> {
    bus: Bus<M, L>,
    steps: slice::Iter<'a, Step<M, L>>,
}

impl<'a, M: Clone + Send + Sync + 'static, L: Clone> Replay<'a, M, L> {
    /// Rewinds `bus` to the start of the recording, and gives it the recording's limits.
    ///
    /// The bus keeps its dispatch, pool, trace and `catch_panics`, so a run can be replayed on other
    /// threads, or traced after the fact. Its lanes are left alone.
    ///
    /// ```
    /// # use std::time::Duration;
    /// # use tickbus::{Bus, Replay};
    /// # let mut bus: Bus<u32> = Bus::new();
    /// # let inbox = bus.add_inbox();
    /// # bus.start_recording();
    /// # bus.producer().send(inbox, 7).unwrap();
    /// # bus.drain(Duration::from_millis(16));
    /// # let recording = bus.stop_recording().unwrap();
    /// let mut traced = Bus::new();
    /// traced.start_trace(1000);
    /// let mut replay = Replay::new(&recording, traced);
    /// replay.step();
    /// assert_eq!(replay.bus().trace().unwrap().events().len(), 2);
    /// ```
    #[must_use]
    pub fn new(recording: &'a Recording<M, L>, mut bus: Bus<M, L>) -> Self {
        bus.restore(&recording.start);
        bus.router.limits = recording.limits;
        bus.router.reconfigure();
        Self { bus, steps: recording.steps.iter() }
    }

    /// Replays up to the end of the next drain, and returns its report. After the last drain, it
    /// replays what is left and returns `None`.
    ///
    /// # Panics
    ///
    /// Where a handler panicked in the original, as [`Bus::drain`] does. The replay can go on after.
    ///
    /// ```
    /// # use std::time::Duration;
    /// # use tickbus::{Bus, Replay};
    /// # let mut bus: Bus<u32> = Bus::new();
    /// # let inbox = bus.add_inbox();
    /// # bus.start_recording();
    /// # bus.producer().send(inbox, 7).unwrap();
    /// # bus.drain(Duration::from_millis(16));
    /// # let recording = bus.stop_recording().unwrap();
    /// let mut replay = Replay::new(&recording, Bus::new());
    /// assert_eq!(replay.step(), Some(bus.last_report()));
    /// assert_eq!(replay.step(), None);
    /// ```
    pub fn step(&mut self) -> Option<Report>
    where
        L: Listener<M>,
    {
        self.step_with(&())
    }

    /// Like [`step`](Self::step), with a world, which must be as it was in the original.
    ///
    /// ```
    /// # use std::time::Duration;
    /// # use tickbus::{Bus, Replay};
    /// # let mut bus: Bus<u32> = Bus::new();
    /// # let inbox = bus.add_inbox();
    /// # bus.start_recording();
    /// # bus.producer().send(inbox, 7).unwrap();
    /// # bus.drain(Duration::from_millis(16));
    /// # let recording = bus.stop_recording().unwrap();
    /// let terrain = [1_u8, 2, 3];
    /// let mut replay = Replay::new(&recording, Bus::new());
    /// assert_eq!(replay.step_with(&terrain).unwrap().inboxed, 1);
    /// ```
    pub fn step_with<C: ?Sized + Sync>(&mut self, world: &C) -> Option<Report>
    where
        L: Listener<M, C>,
    {
        self.steps.find_map(|step| apply(&mut self.bus, step.clone(), world))
    }

    /// The bus, as far as the replay has got.
    ///
    /// ```
    /// # use std::time::Duration;
    /// # use tickbus::{Bus, Replay};
    /// # let mut bus: Bus<u32> = Bus::new();
    /// # let inbox = bus.add_inbox();
    /// # bus.start_recording();
    /// # bus.producer().send(inbox, 7).unwrap();
    /// # bus.drain(Duration::from_millis(16));
    /// # let recording = bus.stop_recording().unwrap();
    /// let mut replay = Replay::new(&recording, Bus::new());
    /// replay.step();
    /// assert_eq!(replay.bus().frame(), 1);
    /// ```
    #[must_use]
    pub fn bus(&self) -> &Bus<M, L> {
        &self.bus
    }

    /// Ends the replay where it is, to play on from there.
    ///
    /// ```
    /// # use std::time::Duration;
    /// # use tickbus::{Bus, Replay};
    /// # let mut bus: Bus<u32> = Bus::new();
    /// # let inbox = bus.add_inbox();
    /// # bus.start_recording();
    /// # bus.producer().send(inbox, 7).unwrap();
    /// # bus.drain(Duration::from_millis(16));
    /// # let recording = bus.stop_recording().unwrap();
    /// let mut replay = Replay::new(&recording, Bus::new());
    /// replay.step();
    /// let mut live = replay.into_bus();
    /// live.drain(Duration::from_millis(16));
    /// assert_eq!(live.frame(), 2);
    /// ```
    #[must_use]
    pub fn into_bus(self) -> Bus<M, L> {
        self.bus
    }
}

/// Goes through the checks that the owner's calls have: a recording may come from a file, and a
/// replay with the wrong world may leave the original's track.
fn apply<M, L, C>(bus: &mut Bus<M, L>, step: Step<M, L>, world: &C) -> Option<Report>
where
    M: Clone + Send + Sync + 'static,
    L: Listener<M, C> + Clone,
    C: ?Sized + Sync,
{
    match step {
        Step::Drain(nanos) => {
            return Some(bus.drain_local_with(Duration::from_nanos(nanos), world));
        }
        Step::Send(envelope) => bus.router.send(envelope),
        Step::Request(request) => apply_request(bus, request),
        Step::Add(None, listener) => _ = bus.add(listener),
        Step::Add(Some(id), listener) => _ = bus.add_fixed(id, listener),
        Step::AddInbox(None) => _ = bus.add_inbox(),
        Step::AddInbox(Some(id)) => _ = bus.add_fixed_inbox(crate::Inbox(id)),
        Step::Remove(id) => _ = bus.remove_inbox(crate::Inbox(id)) || bus.remove(id).is_some(),
        Step::SubscribeInbox(inbox, topic) => _ = bus.subscribe_inbox(inbox, topic),
        Step::TakeMail(inbox) => _ = bus.take_mail(inbox),
        Step::TakeDeadLetters => _ = bus.take_dead_letters(),
        Step::TakeRemoved => _ = bus.take_removed(),
        Step::AddClock => _ = bus.add_clock(),
        Step::Advance(clock, units) => _ = bus.advance(clock, units),
        Step::Budget(messages) => bus.set_budget(Some(messages)),
        Step::SendNow(id, message) => _ = bus.send_now_with(id, message, world),
        Step::Offer(topic, message) => _ = bus.offer_with(topic, message, world),
        Step::Restore(snapshot) => bus.restore(&snapshot),
    }
    None
}

fn apply_request<M, L>(bus: &mut Bus<M, L>, request: Request<M>) {
    let state = &mut bus.router.state;
    if let Request::Post(Post { id: Some(id), .. }) = request {
        if state.timers.contains(id) {
            return;
        }
        if let Issuer::Owner { count } = id.issuer() {
            state.owner_timers = state.owner_timers.max(count + 1);
        }
    }
    bus.router.request(request);
}

impl<M, L> fmt::Debug for Replay<'_, M, L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Replay").field("bus", &self.bus).finish_non_exhaustive()
    }
}
