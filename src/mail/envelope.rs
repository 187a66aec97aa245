//! A message with two words of addressing.

use std::num::NonZeroU64;

use super::{Detail, Extras, Firing};
use crate::{Address, EntityId, ListenerId, Topic};

/// The order of the fields is fixed so that `meta`, where enums keep their tag, comes last. With it
/// in the middle, a move out of an enum reads across the stores that wrote it, and stalls.
#[derive(Clone)]
#[repr(C)]
pub(crate) struct Envelope<M> {
    pub(crate) message: M,
    pub(crate) header: Header,
}

impl<M> Envelope<M> {
    #[inline]
    pub(crate) fn new(to: Address, from: Option<ListenerId>, message: M) -> Self {
        Self { header: Header::new(to, from), message }
    }
}

/// Every byte here is written and read once for each message, so whatever is rare lives in
/// [`Extras`] instead.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Header {
    /// A listener's id, a topic's number or an entity's id.
    to: u64,
    /// Six flags, above the sender's id or, with `HAS_EXTRAS`, the index of its extras.
    meta: NonZeroU64,
}

impl Header {
    // The two highest bits say what `to` is. They are never both clear, so an enum around an
    // envelope needs no room for its tag.
    const LISTENER: NonZeroU64 = NonZeroU64::new(0b10 << 62).unwrap();
    const TOPIC: NonZeroU64 = NonZeroU64::new(0b01 << 62).unwrap();
    const ENTITY: NonZeroU64 = NonZeroU64::new(0b11 << 62).unwrap();
    const HAS_EXTRAS: u64 = 1 << 61;
    pub(crate) const HARMLESS: u64 = 1 << 60;
    /// Only on a pending timer.
    pub(crate) const REPEATS: u64 = 1 << 59;
    /// Only on a pending timer.
    pub(crate) const KEYED: u64 = 1 << 58;

    #[inline]
    pub(crate) fn new(to: Address, from: Option<ListenerId>) -> Self {
        let kind = match to {
            Address::Listener(_) => Self::LISTENER,
            Address::Topic(_) => Self::TOPIC,
            Address::Entity(_) => Self::ENTITY,
        };
        Self { to: to.bits(), meta: kind | from.map_or(0, ListenerId::bits) }
    }

    #[inline]
    pub(crate) fn to(self) -> Address {
        match self.receiver() {
            Some(id) => Address::Listener(id),
            None => self.entity().map_or(Address::Topic(Topic(self.to)), Address::Entity),
        }
    }

    #[inline]
    pub(crate) fn entity(self) -> Option<EntityId> {
        (self.meta.get() >= Self::ENTITY.get()).then_some(EntityId(self.to))
    }

    #[inline]
    pub(crate) fn address_bits(self) -> u64 {
        self.to
    }

    #[inline]
    pub(crate) fn has_address_of(self, other: Self) -> bool {
        self.to == other.to && (self.meta.get() ^ other.meta.get()) & Self::ENTITY.get() == 0
    }

    /// The listener or inbox that it is addressed to, if any.
    #[inline]
    pub(crate) fn receiver(self) -> Option<ListenerId> {
        ListenerId::from_trusted_bits(self.to).filter(|_| !self.has(Self::TOPIC.get()))
    }

    #[inline]
    pub(crate) fn topic(self) -> Option<Topic> {
        (!self.has(Self::LISTENER.get())).then_some(Topic(self.to))
    }

    /// Where the receiver is likely to be, for a prefetch.
    #[inline]
    pub(crate) fn slot_hint(self) -> usize {
        self.to as u32 as usize
    }

    /// The address that the sender gave. A topic's last value is addressed anew to each who needs it.
    #[inline]
    pub(crate) fn sent_to(self, extras: &[Extras]) -> Address {
        match self.extras_index().and_then(|index| extras.get(index)) {
            Some(&Extras { detail: Detail::LastValue(topic), .. }) => topic.into(),
            _ => self.to(),
        }
    }

    /// The sender, and the timer's occurrence if this is one: what a handler is told.
    #[inline]
    pub(crate) fn source(self, extras: &[Extras]) -> (Option<ListenerId>, Option<&Firing>) {
        // With no way to panic, all of this is dropped for a handler that does not ask.
        match self.extras_index().and_then(|index| extras.get(index)) {
            Some(extras) => (extras.from, extras.firing()),
            None => (self.sender(), None),
        }
    }

    #[inline]
    pub(crate) fn has(self, flags: u64) -> bool {
        self.meta.get() & flags != 0
    }

    #[inline]
    pub(crate) fn with(self, flags: u64) -> Self {
        Self { meta: self.meta | flags, ..self }
    }

    /// The sender of an envelope that has no extras.
    #[inline]
    pub(crate) fn sender(self) -> Option<ListenerId> {
        debug_assert!(!self.has(Self::HAS_EXTRAS));
        ListenerId::from_trusted_bits(self.meta.get() & ListenerId::MASK)
    }

    /// The address and the sender of an envelope that has no extras, to compare or hash.
    #[inline]
    pub(crate) fn route(self) -> (u64, u64) {
        debug_assert!(!self.has(Self::HAS_EXTRAS));
        (self.to, self.meta.get() & (Self::ENTITY.get() | ListenerId::MASK))
    }

    /// The [`route`](Self::route) with the flags.
    #[inline]
    pub(crate) fn bits(self) -> (u64, u64) {
        debug_assert!(!self.has(Self::HAS_EXTRAS));
        (self.to, self.meta.get())
    }

    #[inline]
    pub(crate) fn with_sender(self, sender: Option<ListenerId>) -> Self {
        self.with_low_bits(sender.map_or(0, ListenerId::bits))
    }

    #[inline]
    pub(crate) fn extras_index(self) -> Option<usize> {
        self.has(Self::HAS_EXTRAS).then_some((self.meta.get() & ListenerId::MASK) as usize)
    }

    #[inline]
    pub(crate) fn with_extras(self, index: usize) -> Self {
        self.with_low_bits(index as u64).with(Self::HAS_EXTRAS)
    }

    /// The envelope's extras, or blank ones with its sender.
    #[inline]
    pub(crate) fn read(self, extras: &[Extras]) -> Extras {
        self.extras_index().map_or_else(|| Extras::blank(self.sender()), |index| extras[index])
    }

    #[inline]
    fn with_low_bits(self, bits: u64) -> Self {
        let kept = self.meta.get() & (Self::ENTITY.get() | Self::HARMLESS);
        Self { meta: NonZeroU64::new(kept | bits).unwrap_or(Self::LISTENER), ..self }
    }
}
