//! Delivering one round, on one thread or on many.
//!
//! Each possible delivery of a round has a *position*: one for a direct message, and one for each
//! subscriber of a topic message. Handlers change nothing but their own listener and their thread's
//! [`RoundLog`]. Whatever they leave there is tagged with its position, and merged in that order, so
//! the result is that of one thread going from first to last.

mod auto;
mod call;
mod context;
mod dispatch;
mod fast_path;
mod handlers;
mod listener;
mod log;
mod merge;
mod mutes;
mod nesting;
mod overflow;
mod parallel;
mod partition;
#[cfg(test)]
mod partition_tests;
mod pool;
mod requests;
mod roll_call;
mod serial;
mod shard;
mod spawn;
mod visit;
mod workers;

use std::time::Duration;

use crate::Address;
use crate::mail::{Envelope, Outbox};
use crate::state::{Directory, Slot};
use partition::Partitioner;
use visit::Target;

pub(crate) use call::{Call, Shared, catch};
pub use context::Context;
pub use dispatch::Dispatch;
pub(crate) use dispatch::{Dispatcher, Steps, Workers};
pub(crate) use handlers::{Delivered, Handlers, ListenerScratch, ListenersWith, Round, RoundKind};
pub use listener::{AnyListener, FromFn, Listener, from_fn};
pub(crate) use log::{CallRecord, OutputRecord, Reason, RoundLog, Undelivered};
pub(crate) use merge::{Merger, Quota, ShardOutput, limit_capacity, run_jobs};
pub(crate) use mutes::{Mute, Mutes};
pub(crate) use nesting::Delivering;
pub(crate) use overflow::{Overflow, Room};
pub(crate) use parallel::{shards_for, window_for};
pub(crate) use partition::cut_at_quantiles;
pub use pool::{JobSystem, Pool};
pub(crate) use spawn::{ListenerType, Spawned, Spawner};

/// What all the threads of a round of listeners read.
struct View<'a, M, C: ?Sized> {
    mail: &'a [Envelope<M>],
    /// How much of the round comes before `mail`, when it is delivered in pieces.
    first_envelope: usize,
    shared: &'a Shared<'a, M>,
    directory: &'a Directory,
    world: &'a C,
    /// For a shard: the mutes from before its window, if there are any.
    earlier_mutes: Option<&'a Mutes>,
}

impl<M, C: ?Sized> View<'_, M, C> {
    /// The positions that an envelope takes. A topic without subscribers takes one.
    #[inline]
    fn width(&self, envelope: &Envelope<M>) -> u64 {
        match envelope.header.to() {
            Address::Listener(_) | Address::Entity(_) => 1,
            Address::Topic(topic) => self.shared.topics.subscribers(topic).len().max(1) as u64,
        }
    }

    /// The position after the round's last.
    fn end(&self, cursor: &Cursor) -> u64 {
        let rest = self.mail[cursor.envelope..].iter().map(|envelope| self.width(envelope));
        cursor.envelope_start() + rest.sum::<u64>()
    }

    /// The start of the first envelope that is `width` or more positions on, or else the `end`.
    fn window(&self, cursor: &Cursor, end: u64, width: u64) -> Cursor {
        let (mut position, mut envelope) = (cursor.envelope_start(), cursor.envelope);
        if end - cursor.position <= width {
            (position, envelope) = (end, self.mail.len());
        }
        while position < end && position < cursor.position + width {
            (position, envelope) = (position + self.width(&self.mail[envelope]), envelope + 1);
        }
        Cursor { position, envelope, ..Cursor::default() }
    }
}

/// How far a round has got.
#[derive(Clone, Copy, Default)]
struct Cursor {
    position: u64,
    envelope: usize,
    /// Inside a topic message: the next place in its list, and how many subscribers came before.
    place: usize,
    reached: u64,
}

impl Cursor {
    fn envelope_start(&self) -> u64 {
        self.position - self.reached
    }

    /// The first of `items`, as many as there are positions before `stop`.
    #[inline]
    fn up_to<'a, T>(&self, stop: u64, items: &'a [T]) -> &'a [T] {
        &items[..(stop - self.position).min(items.len() as u64) as usize]
    }
}

/// A round on its way through the listeners, with all that the owner's thread may change meanwhile.
struct Walk<'a, M, L, C: ?Sized> {
    view: &'a View<'a, M, C>,
    slots: &'a mut [Slot<L>],
    outbox: &'a mut Outbox<M>,
    log: &'a mut RoundLog,
    cursor: Cursor,
    partitioner: &'a mut Partitioner<M>,
}

impl<M: Send + Sync, L: Listener<M, C>, C: ?Sized + Sync> Steps for Walk<'_, M, L, C> {
    const OVERHEAD_NANOS: u64 = auto::reading_nanos(size_of::<M>());

    fn position(&self) -> u64 {
        self.cursor.position
    }

    fn end(&self) -> u64 {
        self.view.end(&self.cursor)
    }

    fn is_done(&self) -> bool {
        self.cursor.envelope == self.view.mail.len()
    }

    fn walk(&mut self, stop: u64) {
        self.walk_to(stop);
    }

    fn share(&mut self, end: u64, workers: &Workers<'_>) -> Duration {
        self.deliver_in_parallel(end, workers)
    }
}
