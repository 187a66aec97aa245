//! One entry of a trace.

use std::fmt;
use std::sync::Arc;

use super::{Actor, Names};
use crate::{Address, DeadReason, EntityId, Inbox, Key, ListenerId, MessageId, Time, TimerId};

/// Something that happened to a message.
///
/// Its `Display` is one line, with the [names](crate::Bus::set_name) of its bus. `==` does not compare
/// names, and takes the owner and the producers for one [`Actor`], as a replay must.
///
/// ```
/// # use tickbus::{Bus, Topic};
/// let mut bus: Bus<u32> = Bus::new();
/// bus.start_trace(100);
/// bus.send(Topic::new(1), 7);
/// let event = bus.trace().unwrap().events().next().unwrap();
/// assert_eq!((event.frame, event.from, event.to), (0, None, Topic::new(1).into()));
/// ```
#[derive(Clone)]
#[non_exhaustive]
pub struct TraceEvent {
    /// The bus's [`frame`](crate::Bus::frame) at the time.
    pub frame: u64,
    /// The round of that drain, from 1. It is 0 at intake and between drains.
    pub round: u32,
    /// The message.
    pub message: MessageId,
    /// The message whose handler sent this one.
    pub cause: Option<MessageId>,
    /// The listener that sent it.
    pub from: Option<ListenerId>,
    /// The entity that sent it.
    pub from_entity: Option<EntityId>,
    /// Where it was sent.
    pub to: Address,
    /// What happened.
    pub fate: Fate,
    /// The message as text.
    pub text: Arc<str>,
    /// The letter's key. Mail has none once it is in an inbox or is a topic's last value.
    pub key: Option<Key>,
    /// Who asked: for each [`Fate::Cancelled`] and [`Fate::Retimed`], and for the [`Fate::Merged`]
    /// of a timer that a later letter replaced.
    pub actor: Option<Actor>,
    pub(crate) message_type: Option<CodeName>,
    pub(crate) function: Option<CodeName>,
    pub(crate) names: Names,
}

/// The name of a type or a function.
#[derive(Clone)]
pub(crate) enum CodeName {
    Compiled(&'static str),
    #[cfg_attr(not(feature = "serde"), expect(dead_code, reason = "only a file has these"))]
    Loaded(Arc<str>),
}

impl CodeName {
    fn as_str(&self) -> &str {
        match self {
            Self::Compiled(name) => name,
            Self::Loaded(name) => name,
        }
    }
}

/// What happened to a message, in a [`TraceEvent`].
///
/// ```
/// # use tickbus::{Bus, DeadReason, Fate, ListenerId};
/// let mut bus: Bus<u32> = Bus::new();
/// bus.start_trace(100);
/// bus.send_now(ListenerId::fixed(9), 7);
/// let fate = bus.trace().unwrap().events().last().unwrap().fate;
/// assert_eq!(fate, Fate::Dead(DeadReason::NoListener));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Fate {
    /// It joined the queue. A producer's message does so when a drain takes it in.
    Sent,
    /// It became a timer.
    Scheduled {
        /// The timer.
        timer: TimerId,
        /// When it is first due.
        due: Time,
    },
    /// Its timer was cancelled, or the owner dropped it from the queue or an inbox. The event says
    /// [who](TraceEvent::actor) asked.
    Cancelled,
    /// It was dropped in favour of another, by a key or as a duplicate.
    Merged,
    /// A listener handled it.
    Delivered {
        /// The listener.
        by: ListenerId,
    },
    /// A listener got it, and returned `false`.
    Unhandled {
        /// The listener.
        by: ListenerId,
    },
    /// A listener got it, and panicked.
    Panicked {
        /// The listener.
        by: ListenerId,
    },
    /// It was put in an inbox, or passed to a [receiver](crate::local::Receiver).
    Inboxed {
        /// The inbox.
        inbox: Inbox,
    },
    /// It became a dead letter, or was [local](crate::local) mail that nobody took.
    Dead(DeadReason),
    /// A handler or an interceptor of an [`Events`](crate::events::Events) got it:
    /// the event's [`function`](TraceEvent::function).
    #[non_exhaustive]
    Called {
        /// The entity that it was called for. `None` for a message to a topic.
        entity: Option<EntityId>,
        /// How the call ended.
        outcome: Outcome,
    },
    /// Its timer was [moved](crate::retime), paused, refreshed or stacked on.
    #[non_exhaustive]
    Retimed {
        /// The timer.
        timer: TimerId,
        /// When it is now due. For a paused timer, the largest time there is.
        due: Time,
    },
    /// It became its topic's [last value](crate::Bus::keep_last).
    Kept,
}

/// How the call of a handler or an interceptor ended, in [`Fate::Called`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Outcome {
    /// The handler handled the message.
    Handled,
    /// The handler returned `false`.
    Unhandled,
    /// The interceptor let the message go on, with the same text.
    Passed,
    /// The interceptor changed the message's text to that of this event.
    Changed,
    /// The interceptor stopped the message.
    Stopped,
    /// The function panicked.
    Panicked,
}

impl TraceEvent {
    /// The [name](crate::events::Message::NAME) of the message's type, in an [`Events`](crate::events::Events).
    ///
    /// ```
    /// # use tickbus::events::*;
    /// #[derive(Debug)]
    /// struct Hit(u32);
    /// message!(Hit = "combat/hit");
    ///
    /// let mut events = Events::<Vec<()>>::new();
    /// events.start_trace(100);
    /// events.send(0, Hit(3));
    /// assert_eq!(events.trace().unwrap().events().next().unwrap().message_type(), Some("combat/hit"));
    /// ```
    #[must_use]
    pub fn message_type(&self) -> Option<&str> {
        self.message_type.as_ref().map(CodeName::as_str)
    }

    /// For [`Fate::Called`], the function's name, as [`type_name`](std::any::type_name) gives it.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::events::*};
    /// # struct Hit;
    /// # message!(Hit = "hit");
    /// fn wound(_: &Hit, _: &mut Vec<()>, _: &mut Context<'_, Vec<()>>) {}
    ///
    /// let mut events = Events::<Vec<()>>::new();
    /// events.on(wound);
    /// events.start_trace(100);
    /// events.publish(Hit);
    /// events.drain(Duration::ZERO, &mut Vec::new());
    /// let call = events.trace().unwrap().events().last().unwrap();
    /// assert!(call.function().unwrap().ends_with("wound"));
    /// ```
    #[must_use]
    pub fn function(&self) -> Option<&str> {
        self.function.as_ref().map(CodeName::as_str)
    }

    fn compared(&self) -> impl PartialEq {
        let Self { frame, round, message, cause, from, from_entity, to, fate, key, actor, .. } =
            *self;
        let texts = (&*self.text, self.message_type(), self.function());
        let actor = actor.map(Actor::as_recorded);
        (frame, round, message, cause, from, from_entity, to, fate, key, actor, texts)
    }

    /// The listener or entity that sent the message.
    pub(crate) fn sender(&self) -> Option<Address> {
        self.from.map(Address::Listener).or(self.from_entity.map(Address::Entity))
    }
}

impl PartialEq for TraceEvent {
    fn eq(&self, other: &Self) -> bool {
        self.compared() == other.compared()
    }
}

impl Eq for TraceEvent {}

impl fmt::Debug for TraceEvent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TraceEvent")
            .field("frame", &self.frame)
            .field("round", &self.round)
            .field("message", &self.message)
            .field("cause", &self.cause)
            .field("from", &self.from)
            .field("from_entity", &self.from_entity)
            .field("to", &self.to)
            .field("fate", &self.fate)
            .field("text", &self.text)
            .field("key", &self.key)
            .field("actor", &self.actor)
            .field("message_type", &self.message_type())
            .field("function", &self.function())
            .finish()
    }
}

impl Fate {
    pub(super) fn is_call(self) -> bool {
        matches!(
            self,
            Self::Delivered { .. }
                | Self::Unhandled { .. }
                | Self::Panicked { .. }
                | Self::Called { .. }
        )
    }

    /// The listener, inbox or entity that the message reached.
    pub(crate) fn receiver(self) -> Option<Address> {
        match self {
            Self::Delivered { by } | Self::Unhandled { by } | Self::Panicked { by } => {
                Some(by.into())
            }
            Self::Inboxed { inbox } => Some(inbox.into()),
            Self::Called { entity, .. } => entity.map(Address::Entity),
            _ => None,
        }
    }
}
