//! The names that a game chooses: topics and keys, and the address of a message.

use crate::{EntityId, Inbox, ListenerId};

/// Where a message goes. Every `to` takes a [`ListenerId`], an [`Inbox`] or a [`Topic`].
///
/// ```
/// # use {std::time::Duration, tickbus::*};
/// # let mut bus = Bus::<_>::new();
/// # let inbox = bus.add_inbox();
/// const ALARM: Topic = Topic::named("alarm");
/// bus.subscribe_inbox(inbox, ALARM);
/// for to in [Address::from(inbox), Address::from(ALARM)] {
///     bus.send(to, "intruder");
/// }
/// assert_eq!(bus.drain(Duration::ZERO).inboxed, 2);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "snake_case")
)]
#[non_exhaustive]
pub enum Address {
    /// One listener or inbox.
    Listener(ListenerId),
    /// Every subscriber of a topic.
    Topic(Topic),
    /// An entity of the world that an [`Events`](crate::events::Events) is lent.
    Entity(EntityId),
}

/// With its [bits](Address::bits), an address in nine bytes.
#[derive(Clone, Copy)]
pub(crate) enum AddressKind {
    Listener,
    Topic,
    Entity,
}

impl AddressKind {
    #[inline]
    pub(crate) fn with_bits(self, bits: u64) -> Option<Address> {
        match self {
            Self::Listener => ListenerId::from_trusted_bits(bits).map(Address::Listener),
            Self::Topic => Some(Topic(bits).into()),
            Self::Entity => Some(EntityId(bits).into()),
        }
    }
}

impl Address {
    #[inline]
    pub(crate) fn kind(self) -> AddressKind {
        match self {
            Self::Listener(_) => AddressKind::Listener,
            Self::Topic(_) => AddressKind::Topic,
            Self::Entity(_) => AddressKind::Entity,
        }
    }

    /// The number of the listener, topic or entity, without its kind.
    #[inline]
    pub(crate) fn bits(self) -> u64 {
        match self {
            Self::Listener(id) => id.bits(),
            Self::Topic(topic) => topic.0,
            Self::Entity(id) => id.0,
        }
    }
}

impl From<ListenerId> for Address {
    #[inline]
    fn from(id: ListenerId) -> Self {
        Self::Listener(id)
    }
}

impl From<Inbox> for Address {
    #[inline]
    fn from(inbox: Inbox) -> Self {
        Self::Listener(inbox.id())
    }
}

impl From<EntityId> for Address {
    #[inline]
    fn from(id: EntityId) -> Self {
        Self::Entity(id)
    }
}

impl From<Topic> for Address {
    #[inline]
    fn from(topic: Topic) -> Self {
        Self::Topic(topic)
    }
}

/// An address that any number of listeners subscribe to. It needs no registration.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Topic(pub(crate) u64);

impl Topic {
    /// The topic with this number.
    ///
    /// ```
    /// # use tickbus::*;
    /// enum Channel { Audio, Input }
    /// const AUDIO: Topic = Topic::new(Channel::Audio as u64);
    /// assert_ne!(AUDIO, Topic::new(Channel::Input as u64));
    /// ```
    #[must_use]
    pub const fn new(number: u64) -> Self {
        Self(number)
    }

    /// The topic whose number is the 64-bit FNV-1a hash of `name`, on every machine.
    ///
    /// The name is not kept: `Debug` shows the number.
    ///
    /// ```
    /// # use tickbus::*;
    /// const PLAY: Topic = Topic::named("audio/play");
    /// assert_eq!(PLAY, Topic::named(&format!("audio/{}", "play")));
    /// ```
    #[must_use]
    pub const fn named(name: &str) -> Self {
        Self(fnv1a(name))
    }
}

/// Tells apart the letters to one address, so that one can replace or hold off another.
///
/// See [`Letter::keep_first`](crate::Letter::keep_first) and
/// [`Letter::keep_latest`](crate::Letter::keep_latest).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key(pub(crate) u64);

impl Key {
    /// The key with this number.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// # let mut bus = Bus::<_>::new();
    /// # let inbox = bus.add_inbox();
    /// for (unit, x) in [(7, 1.0), (8, 5.0), (7, 2.0)] {
    ///     bus.post(Letter::new(inbox, (unit, x)).keep_latest(Key::new(unit)));
    /// }
    /// assert_eq!(bus.drain(Duration::ZERO).inboxed, 2); // one position for each unit
    /// ```
    #[must_use]
    pub const fn new(number: u64) -> Self {
        Self(number)
    }

    /// The key whose number is the 64-bit FNV-1a hash of `name`, on every machine.
    ///
    /// ```
    /// # use tickbus::*;
    /// const HASTE: Key = Key::named("haste");
    /// assert_ne!(HASTE, Key::named("poison"));
    /// ```
    #[must_use]
    pub const fn named(name: &str) -> Self {
        Self(fnv1a(name))
    }
}

/// Save files hold these numbers, so the function can never change.
const fn fnv1a(name: &str) -> u64 {
    let mut hash: u64 = 0xcbf2_9ce4_8422_2325;
    let mut rest = name.as_bytes();
    while let [byte, tail @ ..] = rest {
        hash = (hash ^ *byte as u64).wrapping_mul(0x0100_0000_01b3);
        rest = tail;
    }
    hash
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_hash_to_the_published_fnv1a_values() {
        assert_eq!(Topic::named(""), Topic::new(0xcbf2_9ce4_8422_2325));
        assert_eq!(Topic::named("a"), Topic::new(0xaf63_dc4c_8601_ec8c));
        assert_eq!(Key::named("foobar"), Key::new(0x8594_4171_f739_67e8));
    }
}
