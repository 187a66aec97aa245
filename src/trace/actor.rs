//! Who asked for a cancel or a change.

use crate::{Address, MessageId};

/// Who cancelled a message, or replaced or moved its timer. See [`TraceEvent::actor`](crate::TraceEvent::actor).
///
/// ```
/// use std::time::Duration;
/// use tickbus::trace::Actor;
/// use tickbus::{Bus, Topic};
///
/// let mut bus: Bus<&str> = Bus::new();
/// bus.start_trace(100);
/// let fuse = bus.send_after(Duration::from_secs(3), Topic::new(1), "boom");
/// bus.producer().cancel(fuse)?;
/// bus.drain(Duration::ZERO);
///
/// let event = bus.trace().unwrap().events().last().unwrap();
/// assert_eq!(event.actor, Some(Actor::Producer));
/// assert!(event.to_string().ends_with("cancelled by a producer"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Actor {
    /// The bus's owner.
    Owner,
    /// A producer.
    Producer,
    /// The owner or a producer, in a replay. A recording does not tell them apart.
    Outside,
    /// A handler or an interceptor.
    #[non_exhaustive]
    Handler {
        /// Its listener or entity. `None` if an [`Events`](crate::events::Events) called it for a topic.
        of: Option<Address>,
        /// The message that it was called with.
        handling: MessageId,
    },
    /// Nobody asked: the listener, inbox or entity that [owned](crate::Letter::owned_by) the timer is gone.
    Removed(Address),
    /// The timer was cancelled in its lane, before the trace began or in the run that is being replayed.
    Unknown,
}

impl Actor {
    /// What a replay can repeat of it.
    pub(super) fn as_recorded(self) -> Self {
        if matches!(self, Self::Owner | Self::Producer) { Self::Outside } else { self }
    }
}
