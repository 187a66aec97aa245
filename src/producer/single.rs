//! The producer for one thread.

use std::fmt;
use std::time::Duration;

use super::{Batch, Sink, post_timeout};
use crate::lane::{Arc, Hub, Writer};
use crate::{Address, Letter, SendError, TimerId};

/// One thread's way into a bus: a lane of its own.
///
/// Its messages keep their order, and a drain takes producers in the order of their creation. Only
/// the sends with `timeout` in their name block. A send allocates only when the lane grows.
/// Dropping a producer loses nothing that it has sent.
pub struct Producer<M> {
    writer: Box<Writer<M>>,
}

impl<M> Producer<M> {
    pub(crate) fn new(hub: &Arc<Hub<M>>) -> Self {
        Self { writer: Box::new(Writer::open(hub, None)) }
    }

    /// Sends a message, for the next drain to deliver.
    ///
    /// # Errors
    ///
    /// Hands the message back if the lane is full or the bus is gone.
    #[inline]
    pub fn send(&mut self, to: impl Into<Address>, message: M) -> Result<(), SendError<M>> {
        self.writer.try_send(to.into(), message)
    }

    /// Sends a message after a delay, which counts from the bus's time just before the drain that
    /// takes it in.
    ///
    /// # Errors
    ///
    /// Hands the message back if the lane is full or the bus is gone.
    pub fn send_after(
        &mut self,
        delay: Duration,
        to: impl Into<Address>,
        message: M,
    ) -> Result<TimerId, SendError<M>> {
        self.writer.try_schedule(Letter::new(to, message).after(delay))
    }

    /// Sends a message once every `period`, until it is cancelled.
    ///
    /// # Errors
    ///
    /// Hands the message back if the lane is full or the bus is gone.
    pub fn send_every(
        &mut self,
        period: Duration,
        to: impl Into<Address>,
        message: M,
    ) -> Result<TimerId, SendError<M>>
    where
        M: Clone,
    {
        self.writer.try_schedule(Letter::new(to, message).every(period))
    }

    /// Sends a letter, and returns its timer's id if it is delayed.
    ///
    /// # Errors
    ///
    /// Hands the letter back if the lane is full or the bus is gone.
    pub fn post(&mut self, letter: Letter<M>) -> Result<Option<TimerId>, SendError<Letter<M>>> {
        self.writer.try_post(letter)
    }

    /// Cancels a timer, whoever set it. From the drain that takes this in, it is not delivered.
    ///
    /// # Errors
    ///
    /// A cancel takes the room of a message, and hands the id back if the lane is full or the bus
    /// is gone.
    pub fn cancel(&mut self, timer: TimerId) -> Result<(), SendError<TimerId>> {
        self.writer.try_cancel(timer)
    }

    /// Sends a message, sleeping up to `timeout` while the lane is full.
    ///
    /// Only a drain makes room, so do not call this from the owner or a handler.
    ///
    /// # Errors
    ///
    /// Hands the message back as `Full` when the time is up, and as `Closed` as soon as the bus goes.
    pub fn send_timeout(
        &mut self,
        to: impl Into<Address>,
        message: M,
        timeout: Duration,
    ) -> Result<(), SendError<M>> {
        let posted = self.post_timeout(Letter::new(to, message), timeout);
        posted.map(drop).map_err(|error| error.map(Letter::into_message))
    }

    /// Like [`send_timeout`](Self::send_timeout), for a letter.
    ///
    /// # Errors
    ///
    /// Hands the letter back as `Full` when the time is up, and as `Closed` as soon as the bus goes.
    pub fn post_timeout(
        &mut self,
        letter: Letter<M>,
        timeout: Duration,
    ) -> Result<Option<TimerId>, SendError<Letter<M>>> {
        post_timeout(&mut self.writer, letter, timeout)
    }

    /// Starts a batch: the fast way to send many messages.
    pub fn batch(&mut self) -> Batch<'_, M> {
        Batch::borrowing(&mut self.writer)
    }
}

impl<M> fmt::Debug for Producer<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Producer").finish_non_exhaustive()
    }
}
