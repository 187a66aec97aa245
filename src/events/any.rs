//! A message of any declared type, in a value of one size.

use std::any::{Any, TypeId, type_name};
use std::fmt;
use std::hash::{Hash, Hasher};

use smallbox::{SmallBox, smallbox};

use super::Message;
#[cfg(feature = "serde")]
use super::private::Codec;
use crate::EntityId;
use crate::util::hash_of;

/// With it, the rest of an [`AnyMessage`] and the header, an envelope is 64 bytes.
type Space = [u64; 3];

/// Stands for no sender, as an `Option` would take 8 bytes more.
const NOBODY: EntityId = EntityId::from_bits(u64::MAX);

/// A [`Message`] of any type, and the entity that sent it: what the bus of an
/// [`Events`](super::Events) carries.
///
/// Handlers never see one. It appears where mail is outside them: a producer sends `message.into()`,
/// and an inbox or a dead letter holds one.
///
/// It is `Clone`, `Hash` and `PartialEq`, but those panic, naming the type, for a message that is not.
///
/// ```
/// # use {std::time::Duration, tickbus::events::*};
/// struct Ping(u32);
/// message!(Ping = "ping");
///
/// let mut events = Events::<Vec<()>>::new();
/// let inbox = events.add_inbox();
/// events.producer().send(inbox, Ping(7).into()).unwrap();
/// events.drain(Duration::ZERO, &mut Vec::new());
///
/// let message: AnyMessage = events.take_mail(inbox).unwrap().message;
/// assert_eq!(message.name(), "ping");
/// assert_eq!(message.get::<Ping>().unwrap().0, 7);
/// ```
pub struct AnyMessage {
    pub(super) payload: SmallBox<dyn Payload, Space>,
    sender: EntityId,
}

impl AnyMessage {
    /// The [name](Message::NAME) of its type.
    #[must_use]
    pub fn name(&self) -> &'static str {
        self.payload.name()
    }

    /// The message, if it is a `T`.
    #[inline]
    #[must_use]
    pub fn get<T: Message>(&self) -> Option<&T> {
        (&*self.payload as &dyn Any).downcast_ref()
    }

    #[inline]
    pub(super) fn get_mut<T: Message>(&mut self) -> Option<&mut T> {
        (&mut *self.payload as &mut dyn Any).downcast_mut()
    }

    /// Takes the message out, if it is a `T`. Unlike [`get`](Self::get), this allocates.
    ///
    /// # Errors
    ///
    /// Hands itself back if the message is of another type.
    pub fn take<T: Message>(self) -> Result<T, Self> {
        if self.get::<T>().is_none() {
            return Err(self);
        }
        let boxed: Box<dyn Any> = SmallBox::into_box(self.payload) as Box<dyn Payload>;
        Ok(*boxed.downcast().expect("the type was just checked"))
    }

    /// The entity whose handler sent it, or that [`sent_by`](Self::sent_by) named.
    #[inline]
    #[must_use]
    pub fn sender(&self) -> Option<EntityId> {
        Some(self.sender).filter(|&sender| sender != NOBODY)
    }

    /// Names an entity as the sender, which gets any [`reply`](super::Context::reply).
    ///
    /// The id with all its bits set stands for no sender.
    #[inline]
    #[must_use]
    pub fn sent_by(mut self, sender: EntityId) -> Self {
        self.sender = sender;
        self
    }

    pub(crate) fn is_hashable(&self) -> bool {
        self.payload.is_hashable()
    }

    /// Names `sender` unless the message has one.
    #[inline]
    pub(super) fn or_sent_by(self, sender: Option<EntityId>) -> Self {
        let sender = self.sender().or(sender).unwrap_or(NOBODY);
        self.sent_by(sender)
    }

    /// Whether a `T` is stored inline and has no destructor, so that dropping it does nothing.
    pub(super) fn is_plain<T>() -> bool {
        let fits = size_of::<T>() <= size_of::<Space>() && align_of::<T>() <= align_of::<Space>();
        fits && !std::mem::needs_drop::<T>()
    }

    /// A number that nearly always tells types apart, and unlike a `TypeId` takes no virtual call.
    /// It comes from the vtable's address, so one type may have several.
    #[inline]
    pub(super) fn type_hint(&self) -> u64 {
        hash_of(std::ptr::from_ref::<dyn Payload>(&*self.payload).with_addr(0))
    }

    #[inline]
    pub(super) fn message_type(&self) -> TypeId {
        (&*self.payload as &dyn Any).type_id()
    }
}

impl<T: Message> From<T> for AnyMessage {
    #[inline]
    fn from(message: T) -> Self {
        Self { payload: smallbox!(message), sender: NOBODY }
    }
}

impl Clone for AnyMessage {
    fn clone(&self) -> Self {
        self.payload.clone_message().sent_by(self.sender)
    }
}

impl PartialEq for AnyMessage {
    fn eq(&self, other: &Self) -> bool {
        self.sender == other.sender && self.payload.equals(other)
    }
}

impl Hash for AnyMessage {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        hasher.write_u64(self.sender.to_bits());
        self.payload.hash_message(hasher);
    }
}

/// The message's own `Debug` text, or else its name.
impl fmt::Debug for AnyMessage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.payload.debug(f)
    }
}

/// [`Message`] as a trait object.
pub(super) trait Payload: Any + Send + Sync {
    fn name(&self) -> &'static str;
    fn clone_message(&self) -> AnyMessage;
    fn equals(&self, other: &AnyMessage) -> bool;
    fn is_hashable(&self) -> bool;
    fn hash_message(&self, hasher: &mut dyn Hasher);
    fn debug(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result;
    #[cfg(feature = "serde")]
    fn encode(&self) -> Result<String, String>;
    #[cfg(feature = "serde")]
    fn map_entities(&mut self, map: &mut dyn FnMut(EntityId) -> EntityId);
}

impl<T: Message> Payload for T {
    fn name(&self) -> &'static str {
        T::NAME
    }

    fn clone_message(&self) -> AnyMessage {
        let needs = "a repeat, a subscription of an inbox or a receiver, a snapshot or a recording";
        T::TRAITS.clone.unwrap_or_else(|| missing::<T>("Clone", needs))(self).into()
    }

    fn equals(&self, other: &AnyMessage) -> bool {
        let eq = || T::TRAITS.eq.unwrap_or_else(|| missing::<T>("PartialEq", "a unique letter"));
        other.get().is_some_and(|other| eq()(self, other))
    }

    fn is_hashable(&self) -> bool {
        T::TRAITS.hash.is_some()
    }

    fn hash_message(&self, hasher: &mut dyn Hasher) {
        // The topic is a hash of the name that is made at compile time.
        hasher.write_u64(T::TOPIC.0);
        T::TRAITS.hash.unwrap_or_else(|| missing::<T>("Hash", "a checksum"))(self, hasher);
    }

    fn debug(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match T::TRAITS.debug {
            Some(debug) => debug(self, f),
            None => f.write_str(T::NAME),
        }
    }

    #[cfg(feature = "serde")]
    fn encode(&self) -> Result<String, String> {
        (codec::<T>()?.encode)(self)
    }

    #[cfg(feature = "serde")]
    fn map_entities(&mut self, map: &mut dyn FnMut(EntityId) -> EntityId) {
        if let Some(map_entities) = T::TRAITS.map_entities {
            map_entities(self, map);
        }
    }
}

#[cfg(feature = "serde")]
pub(super) fn decode<T: Message>(value: &str) -> Result<AnyMessage, String> {
    (codec::<T>()?.decode)(value).map(Into::into)
}

/// A type needs `Clone` as well, because a loaded snapshot is restored by copying.
#[cfg(feature = "serde")]
fn codec<T: Message>() -> Result<Codec<T>, String> {
    T::TRAITS.clone.and(T::TRAITS.codec).ok_or_else(|| {
        format!("`{}` must be `Clone`, `Serialize` and `Deserialize`", type_name::<T>())
    })
}

#[cold]
fn missing<T: Message>(name: &str, needs: &str) -> ! {
    panic!(
        "tickbus: the message {:?} (`{}`) must be `{name}` for {needs}",
        T::NAME,
        type_name::<T>()
    )
}
