//! One entry of a trace.

use std::sync::Arc;

use crate::{Address, DeadReason, Inbox, ListenerId, MessageId, Time, TimerId};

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
    /// Its timer was cancelled.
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
    /// It was put in an inbox.
    Inboxed {
        /// The inbox.
        inbox: Inbox,
    },
    /// It became a dead letter.
    Dead(DeadReason),
}

impl Fate {
    /// The listener that was called.
    pub(super) fn handler(self) -> Option<ListenerId> {
        match self {
            Self::Delivered { by } | Self::Unhandled { by } | Self::Panicked { by } => Some(by),
            _ => None,
        }
    }

    /// The listener or inbox that the message reached.
    pub(super) fn receiver(self) -> Option<ListenerId> {
        match self {
            Self::Inboxed { inbox } => Some(inbox.id()),
            _ => self.handler(),
        }
    }
}
