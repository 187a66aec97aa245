//! Lanes: the way in from other threads, one for each producer.
//!
//! The drain must finish even if a producer is frozen at any instruction. A shared crossbeam
//! channel cannot promise that: `try_recv` spins while a sender has claimed a slot and not yet
//! filled it. So each lane has channels of its own ([`pipe`]) and a count that the producer raises
//! *after* each send ([`signals`]). The drain reads the count once and receives exactly that many.
//!
//! Whatever else the drain reads, it reads through `OnceLock::get` or an atomic. The one mutex, in
//! the [`hub`], is taken only to open a lane.

mod hub;
mod intake;
mod pipe;
mod reader;
mod signals;
mod sync;
mod wakers;
mod writer;

use crate::mail::{Envelope, Outbox};

pub(crate) use hub::Hub;
pub(crate) use intake::{Arrival, Lanes};
pub(crate) use sync::Arc;
pub(crate) use writer::Writer;

/// One entry of a lane. It is no larger than an envelope.
enum Parcel<M> {
    Mail(Envelope<M>),
    Other(Other<M>),
}

enum Other<M> {
    /// Stands for the next entry of the lane's pipe of requests, which are three times the size.
    Request,
    /// Part of a batch. The box goes back to the producer when it is empty.
    Block(Box<Outbox<M>>),
    /// A thread that waits for room. It takes no room itself.
    Waiter(sync::Thread),
}
