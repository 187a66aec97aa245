//! The fast hash of the state.

use std::hash::Hash;

use crate::{Bus, ListenerId};

/// # Comparing every frame
impl<M: Hash + Send + Sync + 'static, L> Bus<M, L> {
    /// A hash of the state that is cheap enough for every frame.
    ///
    /// It covers what [`checksum`](Self::checksum) does, and is as independent of the machine, but
    /// has other values. It reads the state where it lies, and passes over topics whose subscribers
    /// have not changed. It allocates only on the first call, and after the timers have grown or
    /// given back memory.
    ///
    /// Every message and listener is hashed on each call, so a change behind a `Mutex` or an atomic
    /// shows. Like a checksum, a digest can be stored: later versions give the same value.
    ///
    /// ```
    /// use tickbus::{Bus, Topic};
    ///
    /// let (mut here, mut there) = (Bus::<u32>::new(), Bus::<u32>::new());
    /// here.send(Topic::named("input"), 7);
    /// assert_ne!(here.digest(), there.digest());
    /// there.send(Topic::named("input"), 7);
    /// assert_eq!(here.digest(), there.digest());
    /// ```
    #[must_use]
    pub fn digest(&self) -> u64
    where
        L: Hash,
    {
        self.digest_with(|_, listener| listener)
    }

    /// Like [`digest`](Self::digest), for listeners that are not `Hash`, such as boxed ones: `save`
    /// gives what to hash of each, as for [`checksum_with`](Self::checksum_with).
    ///
    /// ```
    /// # use tickbus::*;
    /// # struct Orc { health: u32 }
    /// # impl Listener<u32> for Orc { fn on_message(&mut self, hit: &u32, _: &mut Context<u32>) -> bool { self.health -= hit; true } }
    /// let mut bus = DynBus::<u32>::new();
    /// bus.add_boxed(Orc { health: 100 });
    /// let health = |id, _: &_| bus.get_as::<Orc>(id).map(|orc| orc.health);
    /// assert_eq!(bus.digest_with(health), bus.snapshot_with(health).digest());
    /// ```
    #[must_use]
    pub fn digest_with<'a, S: Hash>(&'a self, save: impl FnMut(ListenerId, &'a L) -> S) -> u64 {
        self.core.state().digest(save)
    }
}
