//! One entry of a trace.

use std::sync::Arc;

use crate::{Address, DeadReason, Inbox, ListenerId, Time, TimerId};

/// Names a message within one [`Trace`](crate::Trace). The occurrences of a repeat share one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct MessageId(pub(super) u64);

/// Something that happened to a message.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Event {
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

/// What happened to a message, in an [`Event`].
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
