//! The ids that the bus hands out.

use std::fmt;
use std::num::NonZeroU64;

use crate::Topic;

/// Names a listener or an inbox on one bus.
///
/// An id from [`Bus::add`](crate::Bus::add) or [`Context::spawn`](crate::Context::spawn) is never
/// issued twice, so mail for a removed listener cannot reach a newer one.
///
/// An id does not know its bus. On another one it names some other listener, or none.
///
/// ```
/// # use tickbus::*;
/// # struct Orc { health: u32 }
/// # let mut bus = Bus::<(), _>::new();
/// let old = bus.add(Orc { health: 1 });
/// bus.remove(old);
/// let new = bus.add(Orc { health: 100 });
/// assert_ne!(old, new);
/// assert!(bus.get(old).is_none());
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ListenerId(NonZeroU64);

impl ListenerId {
    /// An id leaves the top six bits of a word free for an envelope's flags.
    pub(crate) const MASK: u64 = (1 << 58) - 1;
    /// The generation of every fixed id. Automatic ids count from 1 to just below it.
    pub(crate) const FIXED: u32 = (Self::MASK >> 32) as u32;
    /// Slots count up to just below this. From here on, an index is part of a spawned id's number.
    pub(crate) const SLOTS: u32 = 1 << 31;
    /// How many spawned ids there are: each index past the slots, in each generation but `FIXED`.
    pub(crate) const SPAWN_NUMBERS: u64 = (Self::FIXED as u64 - 1) * Self::SLOTS as u64;

    /// An id known at compile time, for [`Bus::add_fixed`](crate::Bus::add_fixed).
    ///
    /// It never equals an automatic id. Unlike one, it is a name: it can be given to a new listener
    /// once the old one is removed, and mail goes to whichever holds it on delivery.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// # let mut bus = Bus::new();
    /// const AUDIO: ListenerId = ListenerId::fixed(0);
    /// bus.send(AUDIO, "title theme"); // the listener need only be there on delivery
    /// bus.add_fixed(AUDIO, from_fn(|_, _| true))?;
    /// assert_eq!(bus.drain(Duration::ZERO).delivered, 1);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[must_use]
    pub const fn fixed(number: u32) -> Self {
        Self::new(number, Self::FIXED)
    }

    /// The id of a [local](crate::local) listener or receiver: a 31-bit hash of `name`, the same on
    /// every machine.
    ///
    /// Mail for it leaves the simulation. It is never a dead letter, whether or not anybody has the id.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// const AUDIO: ListenerId = ListenerId::local("audio");
    /// let mut server = Bus::<_>::new(); // it has no speakers
    /// server.send(AUDIO, "fanfare");
    /// assert_eq!(server.drain(Duration::ZERO).dead, 0);
    /// ```
    #[must_use]
    pub const fn local(name: &str) -> Self {
        let hash = Topic::named(name).0;
        Self::new((hash ^ hash >> 32) as u32 | Self::SLOTS, 0)
    }

    /// A local id has the generation 0, and an index past the slots.
    #[inline]
    pub(crate) const fn is_local(self) -> bool {
        self.bits() >> 31 == 1
    }

    /// `number` must be below [`SPAWN_NUMBERS`](Self::SPAWN_NUMBERS).
    pub(crate) fn spawned(number: u64) -> Self {
        Self::new(number as u32 | Self::SLOTS, (number / u64::from(Self::SLOTS)) as u32 + 1)
    }

    #[inline]
    pub(crate) const fn new(index: u32, generation: u32) -> Self {
        Self(NonZeroU64::new((generation as u64) << 32 | index as u64).expect("no id is 0"))
    }

    #[inline]
    pub(crate) fn from_trusted_bits(bits: u64) -> Option<Self> {
        NonZeroU64::new(bits).map(Self)
    }

    #[inline]
    pub(crate) const fn bits(self) -> u64 {
        self.0.get()
    }

    /// The slot of an automatic id, or the number of a fixed one.
    #[inline]
    pub(crate) const fn index(self) -> u32 {
        self.bits() as u32
    }

    #[inline]
    pub(crate) const fn generation(self) -> u32 {
        (self.bits() >> 32) as u32
    }

    #[inline]
    pub(crate) const fn is_fixed(self) -> bool {
        self.generation() == Self::FIXED
    }

    pub(crate) fn fixed_number(self) -> Option<u32> {
        self.is_fixed().then_some(self.index())
    }

    /// Whether it is fixed, spawned or local, and so does not hold its slot.
    #[inline]
    pub(crate) const fn is_indirect(self) -> bool {
        // One test for both: only the generation `FIXED` carries out of the mask.
        self.bits().wrapping_add(1 << 32) & ((Self::MASK + 1) | Self::SLOTS as u64) != 0
    }

    pub(crate) fn spawn_number(self) -> Option<u64> {
        let low = self.index().checked_sub(Self::SLOTS).filter(|_| !self.is_fixed())?;
        Some(u64::from(self.generation().checked_sub(1)?) * u64::from(Self::SLOTS) + u64::from(low))
    }
}

impl fmt::Debug for ListenerId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_fixed() {
            write!(f, "ListenerId(fixed {})", self.index())
        } else if self.is_local() {
            write!(f, "ListenerId(local {:#x})", self.index())
        } else if let Some(number) = self.spawn_number() {
            write!(f, "ListenerId(spawned {number})")
        } else {
            write!(f, "ListenerId({}v{})", self.index(), self.generation())
        }
    }
}

/// An address without a handler, whose mail the owner takes with
/// [`Bus::take_mail`](crate::Bus::take_mail).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(transparent))]
pub struct Inbox(pub(crate) ListenerId);

impl Inbox {
    /// An inbox known at compile time, for [`Bus::add_fixed_inbox`](crate::Bus::add_fixed_inbox).
    ///
    /// Fixed inboxes and [fixed listeners](ListenerId::fixed) share one range of numbers.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// # let mut bus = Bus::<_>::new();
    /// const RENDERER: Inbox = Inbox::fixed(1);
    /// bus.add_fixed_inbox(RENDERER)?;
    /// bus.send(RENDERER, "flash");
    /// assert_eq!(bus.drain(Duration::ZERO).inboxed, 1);
    /// assert_eq!(RENDERER.id(), ListenerId::fixed(1));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[must_use]
    pub const fn fixed(number: u32) -> Self {
        Self(ListenerId::fixed(number))
    }

    /// The inbox's id, to name it as a sender or to unsubscribe it. `subscribe` refuses it: use
    /// [`Bus::subscribe_inbox`](crate::Bus::subscribe_inbox).
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// # let mut bus = Bus::<_>::new();
    /// # let inbox = bus.add_inbox();
    /// bus.post(Letter::new(inbox, "note to self").from(inbox.id()));
    /// bus.drain(Duration::ZERO);
    /// assert_eq!(bus.take_mail(inbox).unwrap().from, Some(inbox.id()));
    /// ```
    #[must_use]
    pub const fn id(self) -> ListenerId {
        self.0
    }
}

/// The address of an entity in the game's own world: the engine's id, with its generation.
///
/// It needs no registration. [`Events`](crate::events::Events) asks the world whether the entity is
/// there; on a bus of listeners nobody is. The low 32 bits should be the entity's slot, as parallel
/// rounds are divided by those.
///
/// ```
/// use tickbus::events::EntityId;
///
/// let orc = EntityId::new(7, 2);
/// assert_eq!(EntityId::from_bits(2 << 32 | 7), orc);
/// assert_eq!((orc.index(), orc.generation()), (7, 2));
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EntityId(pub(crate) u64);

impl EntityId {
    /// The id of the entity that is in the slot `index` for the `generation`th time.
    #[inline]
    #[must_use]
    pub const fn new(index: u32, generation: u32) -> Self {
        Self((generation as u64) << 32 | index as u64)
    }

    /// The id with these bits: the generation above the index.
    #[inline]
    #[must_use]
    pub const fn from_bits(bits: u64) -> Self {
        Self(bits)
    }

    /// The inverse of [`from_bits`](Self::from_bits).
    #[inline]
    #[must_use]
    pub const fn to_bits(self) -> u64 {
        self.0
    }

    /// The low 32 bits.
    #[inline]
    #[must_use]
    pub const fn index(self) -> u32 {
        self.0 as u32
    }

    /// The high 32 bits.
    #[inline]
    #[must_use]
    pub const fn generation(self) -> u32 {
        (self.0 >> 32) as u32
    }
}

impl fmt::Debug for EntityId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "EntityId({}v{})", self.index(), self.generation())
    }
}

/// Names a delayed or repeating message, to cancel it from any thread.
///
/// The id of a finished timer never names a newer one.
///
/// Dropping an id does not cancel the timer.
///
/// ```
/// # use {std::time::Duration, tickbus::*};
/// # let mut bus = Bus::<_>::new();
/// # let inbox = bus.add_inbox();
/// let fuse = bus.send_after(Duration::from_secs(3), inbox, "boom");
/// let mut sapper = bus.producer();
/// std::thread::spawn(move || sapper.cancel(fuse)).join().unwrap()?;
/// assert_eq!(bus.drain(Duration::from_secs(3)).cancelled, 1);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TimerId {
    pub(crate) origin: u32,
    pub(crate) count: u64,
}

/// Who issued a timer's id. Each issuer counts for itself, so no counter is shared between threads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Issuer {
    Owner {
        count: u64,
    },
    /// The `nth` timer of the bus's `call`th delivery, which is the same on any thread.
    Handler {
        call: u64,
        nth: u32,
    },
    /// `lane` has 39 bits and `count` 56.
    Producer {
        lane: u64,
        count: u64,
    },
}

impl TimerId {
    const PRODUCER: u32 = 1 << 31;
    const COUNT_BITS: u32 = 56;

    #[inline]
    pub(crate) fn new(issuer: Issuer) -> Self {
        let (origin, count) = match issuer {
            Issuer::Owner { count } => (0, count),
            Issuer::Handler { call, nth } => (nth + 1, call),
            Issuer::Producer { lane, count } => {
                (lane as u32 | Self::PRODUCER, (lane >> 31) << Self::COUNT_BITS | count)
            }
        };
        Self { origin, count }
    }

    #[inline]
    pub(crate) fn issuer(self) -> Issuer {
        let Self { origin, count } = self;
        match origin {
            0 => Issuer::Owner { count },
            1..Self::PRODUCER => Issuer::Handler { call: count, nth: origin - 1 },
            Self::PRODUCER.. => Issuer::Producer {
                lane: (count >> Self::COUNT_BITS) << 31 | u64::from(origin - Self::PRODUCER),
                count: count & ((1 << Self::COUNT_BITS) - 1),
            },
        }
    }
}

impl fmt::Debug for TimerId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.issuer() {
            Issuer::Owner { count } => write!(f, "TimerId(owner #{count})"),
            Issuer::Handler { call, nth } => write!(f, "TimerId(call {call} #{nth})"),
            Issuer::Producer { lane, count } => write!(f, "TimerId(lane {lane} #{count})"),
        }
    }
}

/// Names a message within one [`Trace`](crate::Trace). The occurrences of a repeat share one.
///
/// ```
/// # use tickbus::{Bus, Topic};
/// let mut bus: Bus<u32> = Bus::new();
/// bus.start_trace(100);
/// bus.send(Topic::new(1), 7);
/// let trace = bus.trace().unwrap();
/// let id = trace.events().next().unwrap().message;
/// assert_eq!((id.to_string(), trace.history(id).count()), ("#1".into(), 1));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct MessageId(pub(crate) NonZeroU64);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_spawned_id_is_neither_fixed_nor_automatic_at_the_ends_of_each_range() {
        for number in [0, (1 << 31) - 1, 1 << 31, 1 << 32, ListenerId::SPAWN_NUMBERS - 1] {
            let id = ListenerId::spawned(number);
            assert!(id.is_indirect() && !id.is_fixed());
            assert_eq!(id.spawn_number(), Some(number));
        }
        for id in [0, u32::MAX].map(ListenerId::fixed) {
            assert!(id.is_indirect() && id.spawn_number().is_none());
        }
        let last_automatic = ListenerId::new(ListenerId::SLOTS - 1, ListenerId::FIXED - 1);
        assert!(!last_automatic.is_indirect() && last_automatic.spawn_number().is_none());
    }

    #[test]
    fn a_timer_id_gives_back_its_issuer_at_the_ends_of_each_range() {
        for issuer in [
            Issuer::Owner { count: 0 },
            Issuer::Owner { count: u64::MAX },
            Issuer::Handler { call: 0, nth: 0 },
            Issuer::Handler { call: u64::MAX, nth: (1 << 31) - 2 },
            Issuer::Producer { lane: 0, count: 0 },
            Issuer::Producer { lane: 1 << 31, count: 1 },
            Issuer::Producer { lane: (1 << 39) - 1, count: (1 << 56) - 1 },
        ] {
            assert_eq!(TimerId::new(issuer).issuer(), issuer);
        }
    }
}
