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

    /// Ends the recording and returns it, if one is under way.
    ///
    /// ```
    /// # use std::time::Duration;
    /// # use tickbus::{Bus};
    /// let mut bus: Bus<u32> = Bus::new();
    /// assert!(bus.stop_recording().is_none());
    /// bus.start_recording();
    /// assert!(bus.stop_recording().is_some());
    /// ```
    pub fn stop_recording(&mut self) -> Option<Recording<M, L>> {
        self.core.stop_recording()
    }
}

/// # Comparing
impl<M: Hash + Send + Sync + 'static, L: Hash> Bus<M, L> {
    /// A hash of the state, to find the frame in which two machines drift apart.
    ///
    /// It covers what a [`Snapshot`] holds, less the dead letters, removed listeners and reports,
    /// which affect no delivery. It does not depend on the layout in memory, the threads, the trace,
    /// or the machine's pointer width and byte order. It reads the whole state, and sorts the
    /// timers and topics, so it allocates.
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
    pub fn checksum(&self) -> u64 {
        checksum(self.core.state())
    }
}
