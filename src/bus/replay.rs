//! Running a recording again.

use std::fmt;

use crate::command::{Player, Replayed};
use crate::{Bus, Listener, ListenerId, Recording, Report};

/// Repeats a [`Recording`] on a bus, one drain at a time.
///
/// Like the original, it keeps a snapshot of each state that a later restore returns to, and only
/// until the last such restore.
///
/// `S` is what the recording holds of a listener. It differs from `L` only with
/// [`new_with`](Self::new_with).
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
pub struct Replay<'a, M, L = (), S = L> {
    pub(crate) bus: Bus<M, L>,
    pub(crate) player: Player<'a, M, L, S>,
}

impl<'a, M: Clone + Send + Sync + 'static, L: Clone> Replay<'a, M, L> {
    /// Rewinds `bus` to the start of the recording, and gives it the recording's limits.
    ///
    /// The bus keeps its dispatch, pool, trace and `catch_panics`, so a run can be replayed on other
    /// threads, or traced after the fact. Its lanes are left alone. If handlers spawn, it must have
    /// been built with [`spawning`](crate::Builder::spawning).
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
        let player = Player::start(recording, &mut bus.core);
        Self { bus, player }
    }
}

impl<'a, M: Clone + Send + Sync + 'static, L, S> Replay<'a, M, L, S> {
    /// Like [`new`](Replay::new), for a recording from
    /// [`start_recording_with`](Bus::start_recording_with): `load` makes a listener of each that
    /// was saved, as for [`restore_with`](Bus::restore_with).
    ///
    /// # Panics
    ///
    /// If the recording is from [`start_recording`](Bus::start_recording) and has a restore of a
    /// state that it passed through before, as a replay must then clone the listeners.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// let guard = || from_fn(|&noise: &u32, _| noise > 5);
    /// let mut bus = DynBus::new();
    /// let id = bus.add_boxed(guard());
    /// bus.start_recording_with(|_, _| ()); // a guard has no state
    /// bus.send(id, 3);
    /// let report = bus.drain(Duration::ZERO);
    /// let recording = bus.stop_recording_with().unwrap();
    ///
    /// let mut replay = Replay::new_with(&recording, DynBus::new(), move |_, &()| Box::new(guard()));
    /// assert_eq!(replay.step(), Some(report));
    /// ```
    #[must_use]
    #[track_caller]
    pub fn new_with(
        recording: &'a Recording<M, S>,
        mut bus: Bus<M, L>,
        load: impl FnMut(ListenerId, &S) -> L + Send + 'static,
    ) -> Self {
        let player = Player::start_with(recording, &mut bus.core, load);
        Self { bus, player }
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
        let (core, mut handlers) = self.bus.lend(world);
        self.player.next_drain(core, &mut handlers)
    }

    pub(crate) fn next<C: ?Sized + Sync>(&mut self, world: &C) -> Option<Replayed>
    where
        L: Listener<M, C>,
    {
        let (core, mut handlers) = self.bus.lend(world);
        self.player.next(core, &mut handlers)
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

impl<M, L, S> fmt::Debug for Replay<'_, M, L, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Replay").field("bus", &self.bus).finish_non_exhaustive()
    }
}

impl<M, L> Recording<M, L> {
    /// Whether none of the recording's limits is above those of `bus`.
    ///
    /// A replay runs under the recording's limits, and so takes whatever time and memory they allow.
    /// Ask this first of a recording from a stranger, and look at [`drains`](Self::drains): a small
    /// file can hold a very long `run_for`.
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
        self.limits.are_within(bus.core.limits())
    }
}
