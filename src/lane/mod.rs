//! Lanes: the way in from other threads, one for each producer.
//!
//! The drain must finish even if a producer is frozen at any instruction. A shared crossbeam
//! channel cannot promise that: `try_recv` spins while a sender has claimed a slot and not yet
//! filled it. So each lane has channels of its own ([`pipe`]) and counts that the producer raises
//! *after* each send ([`signals`]). The drain reads the counts once and receives exactly that many.
//!
//! A channel's send and receive are the costliest part of a delivery, so one [`LaneItem`] carries
//! many messages. A batch sends a block once it is full. Single messages must not wait for later
//! ones, so they go in a wait-free ring, which is sent empty and filled afterwards.
//!
//! The drain never waits for a lock. The one mutex, in the [`hub`], is taken only to open a lane, and
//! the other locks can only be tried.
//!
//! Allocators have locks too. glibc frees a chunk under the lock of the arena that it came from, or
//! caches it for the freeing thread, which may then take that lock at any later time. So neither end
//! frees what the other allocated: see [`buffers`] for a living producer, and [`garbage`] for a
//! dropped one.
//!
//! Each race between the two ends is settled by one word that both change with read-modify-writes.
//! One of them comes first, and the other sees what it did:
//!
//! | Race | Word |
//! |---|---|
//! | A send, against the owner's sleep or the bus's drop | the lane's state |
//! | A new lane, against the same two | the hub's flags |
//! | A wait for room, against a drain or the bus's drop | the lane's `waiting` |

mod buffers;
mod garbage;
mod history;
mod hub;
mod intake;
#[cfg(all(test, tickbus_loom))]
pub(crate) mod models;
mod pipe;
mod reader;
mod shared;
mod signals;
pub(crate) mod sync;
mod wakers;
mod writer;

use crate::mail::{Block, Envelope, Request};

pub(crate) use history::{CloneItem, Intake};
pub(crate) use hub::Hub;
pub(crate) use intake::{Arrival, Lanes};
pub(crate) use writer::{BoxedWriter, FlagWatch, Writer};

/// Under loom everything starts at one slot, so that two sends are enough to make it grow.
const FIRST_SINGLES: usize = if cfg!(tickbus_loom) { 1 } else { 32 };
const FIRST_ITEMS: usize = if cfg!(tickbus_loom) { 1 } else { 4 };

/// How many single messages were sent before an item, and the item.
type Placed<M> = (u64, LaneItem<M>);

enum LaneItem<M> {
    Request(Request<M>),
    Block(Block<M>),
    /// The ring that holds all later single messages.
    Ring(sync::Consumer<Envelope<M>>),
}
