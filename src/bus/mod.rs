//! The owner's handle. Its methods are grouped by subject, one file each, and only forward.

mod boxed;
mod builder;
mod confirm;
mod delivery_hash;
mod digest;
mod drain;
mod inboxes;
mod listeners;
#[cfg(feature = "serde")]
mod load;
mod local;
mod queue;
mod replay;
mod save;
mod send;
mod timers;
mod topics;
mod trace;

use std::fmt;

use crate::command::Core;
use crate::deliver::{Dispatcher, ListenerScratch, ListenersWith};

pub use boxed::DynBus;
pub use builder::Builder;
pub use replay::Replay;

/// Executes a command that calls no handler, and returns what is in its kind of reply.
macro_rules! execute {
    ($bus:expr, $command:expr => $reply:ident) => {
        match $bus.core.execute($command, None) {
            $crate::command::Reply::$reply(value) => value,
            _ => unreachable!("each kind of command has one kind of reply"),
        }
    };
}
use execute;

/// A message bus, owned by the thread that runs the frame.
///
/// `M` is the game's message type, usually an enum. `L` is the listener type, a struct or an enum,
/// stored flat and called directly; [`DynBus`] boxes listeners of any mix of types.
///
/// Dropping the bus drops what is undelivered, and closes every producer.
///
/// Its methods come in groups: [listeners](#listeners), [sending](#sending),
/// [delivering](#delivering), [time and timers](#time-and-timers), [topics](#topics),
/// [inboxes](#inboxes), [the queue](#the-queue), [local mail](#local-mail),
/// [confirming frames](#confirming-frames) and
/// [boxed listeners](#boxed-listeners), then saving and tracing. Where an example does not make its
/// own `bus` and `inbox`, they are these:
///
/// ```
/// # use {std::time::Duration, tickbus::*};
/// let mut bus = Bus::<&str>::new();
/// let inbox = bus.add_inbox();
///
/// bus.send(inbox, "hello");
/// bus.drain(Duration::from_millis(16));
/// assert_eq!(bus.take_mail(inbox).unwrap().message, "hello");
/// ```
pub struct Bus<M, L = ()> {
    core: Core<M, L>,
    delivery: ListenerScratch<M>,
}

impl<M: Send + Sync + 'static, L> Bus<M, L> {
    /// A bus with the default settings.
    ///
    /// Both types are inferred once a listener is added and drained. A bus with only inboxes has no
    /// listener to infer from, so write `Bus::<Msg>::new()`.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// let mut bus = Bus::new();
    /// let orc = bus.add(from_fn(|_, _| true));
    /// bus.send(orc, "hello");
    /// assert_eq!(bus.drain(Duration::ZERO).delivered, 1);
    /// ```
    #[must_use]
    pub fn new() -> Self {
        Self::builder().build()
    }

    /// Starts a bus with other settings.
    ///
    /// ```
    /// # use tickbus::*;
    /// let bus: Bus<&str> = Bus::builder().dispatch(Dispatch::Serial).max_rounds(4).build();
    /// assert!(bus.is_empty());
    /// ```
    pub fn builder() -> Builder<M, L> {
        Builder::default()
    }

    /// The core and the dispatcher, for another kind of handler than listeners.
    #[inline]
    pub(crate) fn parts(&mut self) -> (&mut Core<M, L>, &mut Dispatcher) {
        (&mut self.core, &mut self.delivery.dispatcher)
    }

    /// The core, and the listeners as the handlers that it is to call.
    #[inline]
    fn lend<'a, C: ?Sized>(
        &'a mut self,
        world: &'a C,
    ) -> (&'a mut Core<M, L>, ListenersWith<'a, M, C>) {
        (&mut self.core, ListenersWith { world, scratch: &mut self.delivery })
    }
}

impl<M: Send + Sync + 'static, L> Default for Bus<M, L> {
    fn default() -> Self {
        Self::new()
    }
}

impl<M, L> fmt::Debug for Bus<M, L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let state = self.core.state();
        f.debug_struct("Bus")
            .field("frame", &state.counters.frame)
            .field("listeners", &state.listeners.len)
            .field("queued", &state.queue.len())
            .field("timers", &state.timers.len())
            .field("dead_letters", &self.core.results().dead_letters.len())
            .finish_non_exhaustive()
    }
}
