//! Delivering one round, on one thread or on many.
//!
//! Each possible delivery of a round has a *position*: one for a direct message, and one for each
//! subscriber of a topic message. Handlers change nothing but their own listener and their thread's
//! [`RoundLog`]. Whatever they leave there is tagged with its position, and merged in that order, so
//! the result is that of one thread going from first to last.

mod auto;
mod context;
mod dispatch;
mod fast_path;
mod handlers;
mod listener;
mod log;
mod parallel;
mod partition;
#[cfg(test)]
mod partition_tests;
mod requests;
mod serial;

use std::time::Duration;

use crate::Address;
use crate::mail::{Blocks, Envelope, Extras, Outbox};
use crate::state::{Counters, Directory, Slot, Topics};
use crate::timer::Timers;
use partition::Partitioner;

pub use context::Context;
pub use dispatch::{Dispatch, Pool};
pub(crate) use dispatch::{Dispatcher, Steps, Workers};
pub(crate) use handlers::{Delivered, Handlers, ListenerScratch, ListenersWith, Round, RoundKind};
pub use listener::{AnyListener, FromFn, Listener, from_fn};
pub(crate) use log::{Mute, Mutes, Outcome, Reason, RoundLog, Target, Undelivered};

/// What all the threads of a round read.
pub(crate) struct View<'a, M, C: ?Sized> {
    pub(crate) mail: &'a [Envelope<M>],
    /// More of the round, to go among `mail`. Only [`Walk::walk_pieces`] reads it.
    pub(crate) blocks: &'a Blocks<M>,
    pub(crate) extras: &'a [Extras],
    pub(crate) topics: &'a Topics,
    pub(crate) directory: &'a Directory,
    pub(crate) timers: &'a Timers<M>,
    pub(crate) world: &'a C,
    pub(crate) counters: Counters,
    /// Whether any of `mail` is a timer, which a cancel might have to mute.
    pub(crate) has_timers: bool,
    /// Whether every call needs a record.
    pub(crate) traced: bool,
}

impl<M, C: ?Sized> View<'_, M, C> {
    /// The positions that an envelope takes. A topic without subscribers takes one.
    #[inline]
    fn width(&self, envelope: &Envelope<M>) -> u64 {
        match envelope.header.to() {
            Address::Listener(_) => 1,
            Address::Topic(topic) => self.topics.subscribers(topic).len().max(1) as u64,
        }
    }

    /// The position after the round's last.
    fn end(&self, cursor: &Cursor) -> u64 {
        let rest = self.mail[cursor.envelope..].iter().map(|envelope| self.width(envelope));
        cursor.envelope_start() + rest.sum::<u64>()
    }
}

/// How far a round has got.
#[derive(Clone, Copy, Default)]
pub(crate) struct Cursor {
    pub(crate) position: u64,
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
pub(crate) struct Walk<'a, M, L, C: ?Sized> {
    pub(crate) view: &'a View<'a, M, C>,
    pub(crate) slots: &'a mut [Slot<L>],
    pub(crate) outbox: &'a mut Outbox<M>,
    pub(crate) log: &'a mut RoundLog,
    pub(crate) cursor: Cursor,
    partitioner: &'a mut Partitioner<M>,
}

impl<M: Send + Sync, L: Listener<M, C>, C: ?Sized + Sync> Steps for Walk<'_, M, L, C> {
    const BYTES: usize = size_of::<M>();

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
