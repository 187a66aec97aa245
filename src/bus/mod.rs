//! The owner's handle. Its methods are grouped by subject, one file each, and hold no logic.

mod boxed;
mod drain;
mod inboxes;
mod listeners;
mod save;
mod send;
mod timers;
mod trace;

use std::fmt;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use crate::Builder;
use crate::drain::Workshop;
use crate::router::Router;

pub use boxed::DynBus;

/// A message bus, owned by the thread that runs the frame.
///
/// `M` is the game's message type, usually an enum. `L` is the listener type, a struct or an enum,
/// stored flat and called directly; [`DynBus`] boxes listeners of any mix of types.
///
/// Dropping the bus drops what is undelivered, and closes every producer.
///
/// Its methods come in groups: [listeners](#listeners), [sending](#sending),
/// [delivering](#delivering), [time and timers](#time-and-timers), [inboxes](#inboxes) and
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
    pub(crate) router: Router<M, L>,
    shop: Workshop<M>,
    /// Tells this bus's snapshots from those of others. Never 0.
    identity: u64,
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

    pub(crate) fn from_parts(router: Router<M, L>, shop: Workshop<M>) -> Self {
        static NEXT_IDENTITY: AtomicU64 = AtomicU64::new(1);
        // Relaxed: the numbers only need to differ.
        Self { router, shop, identity: NEXT_IDENTITY.fetch_add(1, Relaxed) }
    }
}

impl<M: Send + Sync + 'static, L> Default for Bus<M, L> {
    fn default() -> Self {
        Self::new()
    }
}

impl<M, L> fmt::Debug for Bus<M, L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let state = &self.router.state;
        f.debug_struct("Bus")
            .field("frame", &state.frame)
            .field("listeners", &self.router.listeners.len)
            .field("queued", &state.queue.len())
            .field("timers", &state.timers.len())
            .field("dead_letters", &state.dead_letters.len())
            .finish_non_exhaustive()
    }
}
