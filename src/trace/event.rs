//! One entry of a trace.

use std::sync::Arc;

use crate::{Address, DeadReason, EntityId, Inbox, ListenerId, MessageId, Time, TimerId};

/// Something that happened to a message.
///
/// ```
/// # use tickbus::{Bus, Topic};
/// let mut bus: Bus<u32> = Bus::new();
/// bus.start_trace(100);
/// bus.send(Topic::new(1), 7);
/// let event = bus.trace().unwrap().events().next().unwrap();
/// assert_eq!((event.frame, event.from, event.to), (0, None, Topic::new(1).into()));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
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
}

/// What happened to a message, in an [`TraceEvent`].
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
    /// Its timer was cancelled, or the owner dropped it from the queue or an inbox.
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
    /// A handler or an interceptor of an [`Events`](crate::events::Events) got it.
    #[non_exhaustive]
    Called {
        /// The function's name, as [`type_name`](std::any::type_name) gives it.
        function: &'static str,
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
    /// The listener or entity that sent the message.
    pub(super) fn sender(&self) -> Option<Address> {
        self.from.map(Address::Listener).or(self.from_entity.map(Address::Entity))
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
    pub(super) fn receiver(self) -> Option<Address> {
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
