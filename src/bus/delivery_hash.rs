//! The delivery hash.

use std::hash::Hash;

use crate::Bus;

/// # The delivery hash
impl<M: Send + Sync + 'static, L> Bus<M, L> {
    /// From now on, adds every delivery to the [`delivery_hash`](Self::delivery_hash): its frame,
    /// address, sender and message, in order, and whether it found its receiver. Call it in the same
    /// frame on every peer.
    ///
    /// A [`checksum`](Self::checksum) sees only what is left on the bus, so without this it misses a
    /// message whose effect is in the world. The hash is the same under every
    /// [`Dispatch`](crate::Dispatch) and on every machine, with or without a trace or local mail.
    ///
    /// Hashing is a setting, which no restore changes, and the value is state, which a restore
    /// rewinds. A panic in `Hash` is counted and resumed like a handler's, and leaves out only that
    /// message's contents. In an [`Events`](crate::events::Events), a message counts as its
    /// interceptors left it, and one whose type has no `Hash` counts by its name.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// let checksums = [20, 21].map(|damage| {
    ///     let mut bus = Bus::<u32>::new();
    ///     let orc = bus.add(());
    ///     bus.hash_deliveries();
    ///     bus.send(orc, damage);
    ///     bus.drain(Duration::ZERO);
    ///     bus.checksum()
    /// });
    /// assert_ne!(checksums[0], checksums[1]);
    /// ```
    pub fn hash_deliveries(&mut self)
    where
        M: Hash,
    {
        self.core.hash_deliveries();
    }

    /// The delivery hash that [`hash_deliveries`](Self::hash_deliveries) keeps. It is part of
    /// snapshots, files and checksums.
    ///
    /// It is 0 before the first delivery, and starts from there again after a restore of a snapshot
    /// that has none. On a bus that does not hash it is `None`, unless a restore or a
    /// [`Replay`](crate::Replay) has brought a value, which drains then leave as it is.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// let mut bus = Bus::<u32>::new();
    /// assert_eq!(bus.delivery_hash(), None);
    /// bus.hash_deliveries();
    /// let (orc, saved) = (bus.add(()), bus.snapshot());
    /// bus.send_now(orc, 20);
    /// assert_ne!(bus.delivery_hash(), Some(0));
    /// bus.restore(&saved);
    /// assert_eq!(bus.delivery_hash(), Some(0));
    /// ```
    #[must_use]
    pub fn delivery_hash(&self) -> Option<u64> {
        let hash = self.core.state().counters.delivery_hash;
        (hash != 0 || self.core.is_hashing()).then_some(hash)
    }
}
