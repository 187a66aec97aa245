//! A hash of all that a checksum covers, read from where it lies.
//!
//! Each item has a hasher of its own, so that the processor can work on several at once. Messages and
//! listeners are hashed every time: one with a `Mutex` or an atomic can change unseen, and a stored
//! hash would then depend on when it was made.

use std::hash::{Hash, Hasher};

use super::{BusState, Slot, Snapshot, Stamp};
use crate::ListenerId;
use crate::mail::{Envelope, Extras, Header, Hold, Marks, Waiting};
use crate::util::{Digester, digest_of, digest_of_list};

impl<M: Hash, L: Hash> Snapshot<M, L> {
    /// The bus's [`digest`](crate::Bus::digest) when the snapshot was taken.
    ///
    /// ```
    /// # use std::time::Duration;
    /// # use tickbus::{Bus};
    /// let mut bus: Bus<u32> = Bus::new();
    /// let saved = bus.snapshot();
    /// assert_eq!(saved.digest(), bus.digest());
    /// bus.drain(Duration::ZERO);
    /// assert_ne!(saved.digest(), bus.digest());
    /// ```
    #[must_use]
    pub fn digest(&self) -> u64 {
        self.state.digest(|_, listener| listener)
    }
}

impl<M: Hash, L> BusState<M, L> {
    /// With what `save` gives in place of each listener.
    pub(crate) fn digest<'a, S: Hash>(
        &'a self,
        mut save: impl FnMut(ListenerId, &'a L) -> S,
    ) -> u64 {
        let Self { queue, timers, topics, kept, inboxes, listeners, counters } = self;
        let slots = listeners.slots.iter().enumerate().map(|(index, slot)| {
            let start = |kind: u64, stamp: Stamp| {
                let mut hasher = Digester::default();
                hasher.write_u64(kind << 32 | u64::from(stamp.generation()));
                let id = listeners.directory.id(index, stamp);
                if stamp.is_indirect() {
                    id.hash(&mut hasher);
                }
                (id, hasher)
            };
            match *slot {
                Slot::Vacant(generation) => digest_of(generation),
                Slot::Listener(stamp, ref listener) => {
                    let (id, mut hasher) = start(1, stamp);
                    save(id, listener).hash(&mut hasher);
                    hasher.finish()
                }
                Slot::Inbox(stamp, inbox) => {
                    let mail = digest_of_list(inboxes.mail(inbox).iter().map(digest_of));
                    digest_of((start(2, stamp).1.finish(), mail))
                }
            }
        });
        let is_held = |hold: &Hold| timers.is_held(hold);
        digest_of((
            counters,
            digest_of_list(slots),
            digest_of_list(listeners.free.iter()),
            topics.digest(),
            kept.digest(),
            timers.digest(),
            digest_of_list(queue.iter_urgent(is_held).map(digest_waiting)),
            digest_of_list(queue.iter(is_held).map(digest_waiting)),
        ))
    }
}

#[inline]
fn digest_waiting<M: Hash>(waiting: Waiting<(&Envelope<M>, Extras)>) -> u64 {
    let (Envelope { header, message }, extras) = match waiting {
        Waiting::Mail(letter) => letter,
        Waiting::Timer(Hold { id, due, .. }) => return digest_of((id, due)),
    };
    let mut hasher = Digester::default();
    let Marks { key, deadline } = extras.marks();
    let flags = [header.has(Header::HARMLESS), key.is_some(), deadline.is_some()];
    header.with_sender(extras.from).route().hash(&mut hasher);
    hasher.write_u8(flags.into_iter().fold(0, |bits, flag| bits << 1 | u8::from(flag)));
    if let Some((key, keep)) = key {
        (key, keep as u8).hash(&mut hasher);
    }
    if let Some(deadline) = deadline {
        (deadline.clock, deadline.at, deadline.frame).hash(&mut hasher);
    }
    message.hash(&mut hasher);
    hasher.finish()
}
