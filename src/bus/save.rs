//! Snapshots and recordings.

use std::hash::Hash;

use crate::save::checksum;
use crate::{Bus, ListenerId, Recording, Snapshot};

/// # Saving
impl<M: Clone + Send + Sync + 'static, L> Bus<M, L> {
    /// Copies the state of the bus. See [`Snapshot`] for what that is.
    ///
    /// It takes time in proportion to that state, as do the other snapshots and restores.
    ///
    /// The listeners must be `Clone`, and those of a [`DynBus`](crate::DynBus) are not. If the
    /// compiler says so, use [`snapshot_with`](Self::snapshot_with): the borrow that it may suggest
    /// does not help.
    ///
    /// ```
    /// # use std::time::Duration;
    /// # use tickbus::{Bus};
    /// let mut bus: Bus<u32> = Bus::new();
    /// let before = bus.snapshot();
    /// bus.drain(Duration::from_secs(1));
    /// assert_eq!((before.frame(), bus.frame()), (0, 1));
    /// ```
    #[must_use]
    pub fn snapshot(&self) -> Snapshot<M, L>
    where
        L: Clone,
    {
        self.core.snapshot()
    }

    /// Like [`snapshot`](Self::snapshot), into the buffers of an old one. Once those are large
    /// enough, the bus allocates nothing here.
    ///
    /// # Panics
    ///
    /// If a `Clone` panics, `snapshot` is left as that of an empty bus. If the `Drop` of something
    /// that it held panics, the copy is finished first, and then the panic is resumed unless the bus
    /// [catches panics](crate::Builder::catch_panics).
    ///
    /// ```
    /// # use std::time::Duration;
    /// # use tickbus::{Bus, Snapshot};
    /// let mut bus: Bus<u32> = Bus::new();
    /// let mut history: [Snapshot<u32>; 8] = Default::default();
    /// for frame in 0..20 {
    ///     bus.snapshot_into(&mut history[frame % 8]);
    ///     bus.drain(Duration::from_millis(16));
    /// }
    /// assert_eq!(history[17 % 8].frame(), 17);
    /// ```
    pub fn snapshot_into(&self, snapshot: &mut Snapshot<M, L>)
    where
        L: Clone,
    {
        self.core.snapshot_into(snapshot);
    }

    /// Like [`snapshot`](Self::snapshot), for listeners that are not `Clone`, such as boxed ones:
    /// `save` gives what to keep of each, which may be `()`. Listeners that wait for
    /// [`take_removed`](Self::take_removed) are left out.
    ///
    /// ```
    /// # use tickbus::Bus;
    /// struct Sprite(u32); // not `Clone`
    ///
    /// let mut bus: Bus<u32, Sprite> = Bus::new();
    /// let hero = bus.add(Sprite(7));
    /// let saved = bus.snapshot_with(|_, sprite| sprite.0);
    /// assert_eq!(saved.frame(), bus.frame());
    /// ```
    #[must_use]
    pub fn snapshot_with<S>(&self, save: impl FnMut(ListenerId, &L) -> S) -> Snapshot<M, S> {
        self.core.snapshot_with(save)
    }

    /// Rewinds the bus to a snapshot. From there, the same calls give the same ids and results.
    ///
    /// Ids issued since the snapshot are void, and may be issued again. The lanes are not rewound:
    /// what is in them arrives with the next [`drain`](Self::drain). If the snapshot is from another
    /// bus or a file, the timer ids that producers have issued so far are void too, and those timers
    /// arrive under new ones.
    ///
    /// # Panics
    ///
    /// If a `Clone` panics, the bus is left empty. If the `Drop` of a message or a listener panics,
    /// the restore is finished first. As in a drain, the panic is then resumed unless the bus
    /// [catches panics](crate::Builder::catch_panics), and the next report counts it.
    ///
    /// ```
    /// # use std::time::Duration;
    /// # use tickbus::{Bus};
    /// let mut bus: Bus<u32> = Bus::new();
    /// let inbox = bus.add_inbox();
    /// bus.send_after(Duration::from_secs(1), inbox, 7);
    /// let saved = bus.snapshot();
    /// assert_eq!(bus.drain(Duration::from_secs(1)).inboxed, 1);
    ///
    /// bus.restore(&saved);
    /// assert_eq!((bus.pending_timers(), bus.take_mail(inbox)), (1, None));
    /// ```
    pub fn restore(&mut self, snapshot: &Snapshot<M, L>)
    where
        L: Clone,
    {
        self.core.restore(snapshot);
    }

    /// Like [`restore`](Self::restore), for a snapshot from [`snapshot_with`](Self::snapshot_with):
    /// `load` makes the listener for each id. If it panics, the bus is left as it was. A panic in a
    /// `Drop` is treated as in `restore`.
    ///
    /// ```
    /// # use tickbus::Bus;
    /// struct Sprite(u32); // not `Clone`
    ///
    /// let mut bus: Bus<u32, Sprite> = Bus::new();
    /// let hero = bus.add(Sprite(7));
    /// let saved = bus.snapshot_with(|_, sprite| sprite.0);
    /// bus.remove(hero);
    ///
    /// bus.restore_with(&saved, |_, &picture| Sprite(picture));
    /// assert_eq!(bus.get(hero).unwrap().0, 7);
    /// ```
    pub fn restore_with<S>(
        &mut self,
        snapshot: &Snapshot<M, S>,
        load: impl FnMut(ListenerId, &S) -> L,
    ) {
        self.core.restore_with(snapshot, load);
    }

    /// Starts a [`Recording`] from the present state, in place of any that is under way.
    ///
    /// It costs one [`snapshot`](Self::snapshot).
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
    pub fn start_recording(&mut self)
    where
        L: Clone,
    {
        self.core.start_recording();
    }

    /// Like [`start_recording`](Self::start_recording), for listeners that are not `Clone`, such as
    /// boxed ones. End it with [`stop_recording_with`](Self::stop_recording_with), and repeat it with
    /// [`Replay::new_with`](crate::Replay::new_with).
    ///
    /// `save` gives what to keep of a listener, as for [`snapshot_with`](Self::snapshot_with). It is
    /// called for each one now, for each that the owner adds later, and for all again at every
    /// restore. If it panics after the start, the recording [ends there](Recording::may_be_incomplete).
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// use std::any::Any;
    /// # struct Orc { health: u32 }
    /// # impl Listener<u32> for Orc { fn on_message(&mut self, hit: &u32, _: &mut Context<u32>) -> bool { self.health -= hit; true } }
    ///
    /// let mut bus = DynBus::<u32>::new();
    /// bus.start_recording_with(|_, listener| {
    ///     let listener: &dyn Any = &**listener;
    ///     listener.downcast_ref::<Orc>().unwrap().health
    /// });
    /// let orc = bus.add_boxed(Orc { health: 100 });
    /// bus.send(orc, 30);
    /// bus.drain(Duration::ZERO);
    /// let recording = bus.stop_recording_with::<u32>().unwrap();
    ///
    /// let mut replay = Replay::new_with(&recording, DynBus::new(), |_, &health| Box::new(Orc { health }));
    /// while replay.step().is_some() {}
    /// assert_eq!(replay.bus().get_as::<Orc>(orc).unwrap().health, 70);
    /// ```
    pub fn start_recording_with<S: Send + 'static>(
        &mut self,
        save: impl FnMut(ListenerId, &L) -> S + Send + 'static,
    ) {
        self.core.start_recording_with(save);
    }

    /// Ends the recording and returns it, if one is under way.
    ///
    /// # Panics
    ///
    /// If it began with [`start_recording_with`](Self::start_recording_with). It then goes on.
    ///
    /// ```
    /// # use std::time::Duration;
    /// # use tickbus::{Bus};
    /// let mut bus: Bus<u32> = Bus::new();
    /// assert!(bus.stop_recording().is_none());
    /// bus.start_recording();
    /// assert!(bus.stop_recording().is_some());
    /// ```
    #[track_caller]
    pub fn stop_recording(&mut self) -> Option<Recording<M, L>> {
        self.core.stop_recording()
    }

    /// Ends a recording from [`start_recording_with`](Self::start_recording_with) and returns it, if
    /// one is under way. `S` is the type that its `save` returns.
    ///
    /// # Panics
    ///
    /// If `S` is another type, or the recording began with
    /// [`start_recording`](Self::start_recording). It then goes on.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// let mut bus = DynBus::<u32>::new();
    /// bus.start_recording_with(|_, _| "a name");
    /// bus.drain(Duration::ZERO);
    /// let recording: Recording<u32, &str> = bus.stop_recording_with().unwrap();
    /// assert_eq!(recording.drains(), 1);
    /// ```
    #[track_caller]
    pub fn stop_recording_with<S: 'static>(&mut self) -> Option<Recording<M, S>> {
        self.core.stop_recording_with()
    }
}

/// # Comparing
impl<M: Hash + Send + Sync + 'static, L> Bus<M, L> {
    /// A hash of the state, to find the frame in which two machines drift apart.
    ///
    /// It covers what a [`Snapshot`] holds, less the dead letters, removed listeners and reports,
    /// which affect no delivery. It does not depend on the layout in memory, the threads, the trace,
    /// or the machine's pointer width and byte order. It reads the whole state, and sorts the
    /// timers and topics, so it allocates. For every frame, [`digest`](Self::digest) is faster.
    ///
    /// That holds as far as `Hash` for `M` and `L` allows. The standard library hashes a slice, array
    /// or `Vec` of integers as raw bytes, so one of `usize` differs between 32 and 64 bits, and one of
    /// anything wider than a byte differs between byte orders. Nor does it promise to hash its types
    /// alike in every Rust release. The checksum finds accidents, not forgeries.
    ///
    /// ```
    /// use tickbus::{Bus, Topic};
    ///
    /// let (mut here, mut there) = (Bus::<u32>::new(), Bus::<u32>::new());
    /// here.send(Topic::named("input"), 7);
    /// assert_ne!(here.checksum(), there.checksum());
    /// there.send(Topic::named("input"), 7);
    /// assert_eq!(here.checksum(), there.checksum());
    /// ```
    #[must_use]
    pub fn checksum(&self) -> u64
    where
        L: Hash,
    {
        self.checksum_with(|_, listener| listener)
    }

    /// Like [`checksum`](Self::checksum), for listeners that are not `Hash`, such as boxed ones:
    /// `save` gives what to hash of each, and may borrow from it.
    ///
    /// The result is the [checksum](Snapshot::checksum) that
    /// [`snapshot_with(save)`](Self::snapshot_with) would have, and no message is cloned.
    ///
    /// ```
    /// # use tickbus::*;
    /// # struct Orc { health: u32 }
    /// # impl Listener<u32> for Orc { fn on_message(&mut self, hit: &u32, _: &mut Context<u32>) -> bool { self.health -= hit; true } }
    /// fn checksum(bus: &DynBus<u32>) -> u64 {
    ///     bus.checksum_with(|id, _| bus.get_as::<Orc>(id).map(|orc| orc.health))
    /// }
    ///
    /// let (mut here, mut there) = (DynBus::new(), DynBus::new());
    /// here.add_boxed(Orc { health: 100 });
    /// let orc = there.add_boxed(Orc { health: 99 });
    /// assert_ne!(checksum(&here), checksum(&there));
    /// there.get_mut_as::<Orc>(orc).unwrap().health += 1;
    /// assert_eq!(checksum(&here), checksum(&there));
    /// ```
    #[must_use]
    pub fn checksum_with<'a, S: Hash>(&'a self, save: impl FnMut(ListenerId, &'a L) -> S) -> u64 {
        checksum(self.core.state(), save)
    }
}
