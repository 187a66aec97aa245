//! The producer for any number of threads.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use super::seats::Seats;
use super::{Batch, Producer, Sink, post_timeout};
use crate::lane::{self, Hub};
use crate::{Address, Letter, SendError, TimerId};

/// A way into a bus that any thread can use through `&self`: for job systems and for a `static`.
///
/// Each thread gets a lane on its first send, and a thread that exits leaves its lane to a later
/// one. One thread's messages keep their order. Nothing orders those of two threads, so use a
/// [`Producer`] for each, or [`Bus::par_send`](crate::Bus::par_send), where a run must be
/// repeatable. Clones share their lanes.
pub struct SharedProducer<M> {
    seats: Arc<Seats<M>>,
}

impl<M> SharedProducer<M> {
    pub(crate) fn new(hub: &lane::Arc<Hub<M>>) -> Self {
        Self { seats: Arc::new(Seats::new(hub)) }
    }

    /// Makes a [`Producer`] for the same bus, from any thread.
    #[must_use]
    pub fn producer(&self) -> Producer<M> {
        Producer::new(&self.seats.hub)
    }

    /// Like [`Producer::send`].
    ///
    /// # Errors
    ///
    /// Hands the message back if this thread's lane is full or the bus is gone.
    #[inline]
    pub fn send(&self, to: impl Into<Address>, message: M) -> Result<(), SendError<M>> {
        let to = to.into();
        self.seats.with(|writer| writer.try_send(to, message))
    }

    /// Like [`Producer::send_after`].
    ///
    /// # Errors
    ///
    /// Hands the message back if this thread's lane is full or the bus is gone.
    pub fn send_after(
        &self,
        delay: Duration,
        to: impl Into<Address>,
        message: M,
    ) -> Result<TimerId, SendError<M>> {
        let letter = Letter::new(to, message).after(delay);
        self.seats.with(|writer| writer.try_schedule(letter))
    }

    /// Like [`Producer::send_every`].
    ///
    /// # Errors
    ///
    /// Hands the message back if this thread's lane is full or the bus is gone.
    pub fn send_every(
        &self,
        period: Duration,
        to: impl Into<Address>,
        message: M,
    ) -> Result<TimerId, SendError<M>>
    where
        M: Clone,
    {
        let letter = Letter::new(to, message).every(period);
        self.seats.with(|writer| writer.try_schedule(letter))
    }

    /// Like [`Producer::post`].
    ///
    /// # Errors
    ///
    /// Hands the letter back if this thread's lane is full or the bus is gone.
    pub fn post(&self, letter: Letter<M>) -> Result<Option<TimerId>, SendError<Letter<M>>> {
        self.seats.with(|writer| writer.try_post(letter))
    }

    /// Like [`Producer::cancel`].
    ///
    /// # Errors
    ///
    /// Hands the id back if this thread's lane is full or the bus is gone.
    pub fn cancel(&self, timer: TimerId) -> Result<(), SendError<TimerId>> {
        self.seats.with(|writer| writer.try_cancel(timer))
    }

    /// Like [`Producer::send_timeout`].
    ///
    /// # Errors
    ///
    /// Hands the message back as `Full` when the time is up, and as `Closed` as soon as the bus goes.
    pub fn send_timeout(
        &self,
        to: impl Into<Address>,
        message: M,
        timeout: Duration,
    ) -> Result<(), SendError<M>> {
        let posted = self.post_timeout(Letter::new(to, message), timeout);
        posted.map(drop).map_err(|error| error.map(Letter::into_message))
    }

    /// Like [`Producer::post_timeout`].
    ///
    /// # Errors
    ///
    /// Hands the letter back as `Full` when the time is up, and as `Closed` as soon as the bus goes.
    pub fn post_timeout(
        &self,
        letter: Letter<M>,
        timeout: Duration,
    ) -> Result<Option<TimerId>, SendError<Letter<M>>> {
        post_timeout(self.seats.lease().writer(), letter, timeout)
    }

    /// Starts a batch on this thread's lane.
    ///
    /// While it is open, the thread's other sends take a second lane, and are not ordered with
    /// those in the first.
    pub fn batch(&self) -> Batch<'_, M> {
        Batch::leasing(self.seats.lease())
    }
}

impl<M> Clone for SharedProducer<M> {
    fn clone(&self) -> Self {
        Self { seats: Arc::clone(&self.seats) }
    }
}

impl<M> fmt::Debug for SharedProducer<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SharedProducer").finish_non_exhaustive()
    }
}
