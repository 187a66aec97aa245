//! Sending in blocks.

use std::fmt;
use std::mem;
use std::time::Duration;

use super::Sink;
use super::thread_lanes::WriterGuard;
use crate::lane::{FlagWatch, Writer};
use crate::mail::{BLOCK, Block, Envelope, Outbox, Post, Request};
use crate::retime::{Change, Select};
use crate::util::{prefetch_ahead, reserve_by_moving};
use crate::{Address, Key, Letter, SendError, TimerId};

/// Buffers sends and publishes them in blocks, the last one when it is dropped.
///
/// A send here is a push to a `Vec`, with no atomic write. It makes sure of its room in the lane
/// at once, so publishing cannot fail. A drain sees a message only after its block is published.
///
/// ```
/// let mut bus = tickbus::Bus::<(u32, u32)>::new();
/// let contacts = bus.add_inbox();
/// let mut physics = bus.producer();
///
/// let mut batch = physics.batch();
/// for body in 0..5000 {
///     batch.send(contacts, (body, body + 1))?;
/// }
/// drop(batch);
/// assert_eq!(bus.drain(std::time::Duration::ZERO).inboxed, 5000);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[must_use = "a batch sends nothing by itself"]
pub struct Batch<'a, M> {
    lane: Lane<'a, M>,
    buffer: Outbox<M>,
    /// The block that `buffer` was taken from, and goes back in to be published.
    block: Option<Block<M>>,
    /// Sends that are sure to fit in the block, its buffer and the lane. Zero if there is no block.
    room: u64,
    watch: FlagWatch<M>,
}

enum Lane<'a, M> {
    Borrowed(&'a mut Writer<M>),
    Shared(WriterGuard<'a, M>),
}

impl<M> Lane<'_, M> {
    #[inline]
    fn writer(&mut self) -> &mut Writer<M> {
        match self {
            Self::Borrowed(writer) => writer,
            Self::Shared(guard) => guard.writer(),
        }
    }
}

impl<'a, M> Batch<'a, M> {
    pub(super) fn borrowed(writer: &'a mut Writer<M>) -> Self {
        Self::new(Lane::Borrowed(writer))
    }

    pub(super) fn shared(guard: WriterGuard<'a, M>) -> Self {
        Self::new(Lane::Shared(guard))
    }

    fn new(mut lane: Lane<'a, M>) -> Self {
        let watch = lane.writer().watch();
        Self { lane, buffer: Outbox::default(), block: None, room: 0, watch }
    }

    /// Like [`Producer::send`](crate::Producer::send).
    ///
    /// ```
    /// # use std::time::Duration;
    /// # let mut bus = tickbus::Bus::<&str>::new();
    /// # let inbox = bus.add_inbox();
    /// # let mut producer = bus.producer();
    /// let mut batch = producer.batch();
    /// batch.send(inbox, "loaded")?;
    /// drop(batch);
    /// bus.drain(Duration::ZERO);
    /// assert_eq!(bus.take_mail(inbox).unwrap().message, "loaded");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Hands the message back if the lane is full or the bus is gone.
    #[inline]
    pub fn send(&mut self, to: impl Into<Address>, message: M) -> Result<(), SendError<M>> {
        self.try_send(to.into(), message)
    }

    /// Like [`Producer::send_after`](crate::Producer::send_after).
    ///
    /// ```
    /// # use std::time::Duration;
    /// # let mut bus = tickbus::Bus::<&str>::new();
    /// # let inbox = bus.add_inbox();
    /// # let mut producer = bus.producer();
    /// let mut batch = producer.batch();
    /// batch.send_after(Duration::from_secs(2), inbox, "explode")?;
    /// drop(batch);
    /// assert_eq!(bus.drain(Duration::from_secs(1)).inboxed, 0);
    /// assert_eq!(bus.drain(Duration::from_secs(1)).inboxed, 1);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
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
        self.try_schedule(Letter::new(to, message).after(delay))
    }

    /// Like [`Producer::send_every`](crate::Producer::send_every).
    ///
    /// ```
    /// # use std::time::Duration;
    /// # let mut bus = tickbus::Bus::<&str>::new();
    /// # let inbox = bus.add_inbox();
    /// # let mut producer = bus.producer();
    /// let mut batch = producer.batch();
    /// batch.send_every(Duration::from_secs(1), inbox, "poison")?;
    /// drop(batch);
    /// assert_eq!(bus.drain(Duration::from_secs(3)).inboxed, 3);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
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
        self.try_schedule(Letter::new(to, message).every(period))
    }

    /// Like [`Producer::post`](crate::Producer::post).
    ///
    /// ```
    /// # use std::time::Duration;
    /// # let mut bus = tickbus::Bus::<&str>::new();
    /// # let inbox = bus.add_inbox();
    /// # let mut producer = bus.producer();
    /// let mut batch = producer.batch();
    /// # use tickbus::{Key, Letter};
    /// for progress in ["10%", "20%"] {
    ///     batch.post(Letter::new(inbox, progress).keep_latest(Key::named("progress")))?;
    /// }
    /// drop(batch);
    /// bus.drain(Duration::ZERO);
    /// assert_eq!(bus.take_mail(inbox).unwrap().message, "20%");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Hands the letter back if the lane is full or the bus is gone.
    pub fn post(&mut self, letter: Letter<M>) -> Result<Option<TimerId>, SendError<Letter<M>>> {
        self.try_post(letter)
    }

    /// Like [`Producer::cancel`](crate::Producer::cancel).
    ///
    /// ```
    /// # use std::time::Duration;
    /// # let mut bus = tickbus::Bus::<&str>::new();
    /// # let inbox = bus.add_inbox();
    /// # let mut producer = bus.producer();
    /// let mut batch = producer.batch();
    /// let timeout = bus.send_after(Duration::from_secs(5), inbox, "timed out");
    /// batch.cancel(timeout)?;
    /// drop(batch);
    /// assert_eq!(bus.drain(Duration::from_secs(5)).inboxed, 0);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Hands the id back if the lane is full or the bus is gone.
    pub fn cancel(&mut self, timer: TimerId) -> Result<(), SendError<TimerId>> {
        self.try_cancel(timer)
    }

    /// Like [`Producer::cancel_key`](crate::Producer::cancel_key).
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::{Key, Letter}};
    /// # let mut bus = tickbus::Bus::<&str>::new();
    /// # let inbox = bus.add_inbox();
    /// # let mut producer = bus.producer();
    /// let mut batch = producer.batch();
    /// const POISON: Key = Key::named("poison");
    /// bus.post(Letter::new(inbox, "sting").every(Duration::from_secs(1)).keep_first(POISON));
    /// batch.cancel_key(inbox, POISON)?;
    /// drop(batch);
    /// assert_eq!(bus.drain(Duration::from_secs(5)).inboxed, 0);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Hands the key back if the lane is full or the bus is gone.
    pub fn cancel_key(&mut self, to: impl Into<Address>, key: Key) -> Result<(), SendError<Key>> {
        self.try_cancel_key(to.into(), key)
    }

    /// See [`Producer::retime`](crate::Producer::retime).
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::retime::Change};
    /// # let mut bus = tickbus::Bus::<&str>::new();
    /// # let inbox = bus.add_inbox();
    /// # let mut producer = bus.producer();
    /// let timeout = bus.send_after(Duration::from_secs(5), inbox, "timed out");
    /// producer.batch().retime(timeout, Change::extend(Duration::from_secs(5)))?;
    /// assert_eq!(bus.drain(Duration::from_secs(9)).inboxed, 0);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Hands the change back if the lane is full or the bus is gone.
    pub fn retime(
        &mut self,
        timers: impl Into<Select>,
        change: Change,
    ) -> Result<(), SendError<Change>> {
        self.try_retime(timers.into(), change)
    }

    /// Like [`Producer::is_closed`](crate::Producer::is_closed).
    ///
    /// ```
    /// let mut bus = tickbus::Bus::<&str>::new();
    /// let mut producer = bus.producer();
    /// let batch = producer.batch();
    /// assert!(!batch.is_closed());
    /// drop(bus);
    /// assert!(batch.is_closed());
    /// ```
    #[must_use]
    pub fn is_closed(&self) -> bool {
        self.watch.is_closed()
    }

    /// Publishes what is buffered, so that the next drain takes it in.
    ///
    /// ```
    /// # use std::time::Duration;
    /// # let mut bus = tickbus::Bus::<&str>::new();
    /// # let inbox = bus.add_inbox();
    /// # let mut producer = bus.producer();
    /// let mut batch = producer.batch();
    /// batch.send(inbox, "contact")?;
    /// assert_eq!(bus.drain(Duration::ZERO).inboxed, 0);
    /// batch.flush();
    /// assert_eq!(bus.drain(Duration::ZERO).inboxed, 1);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn flush(&mut self) {
        if let Some(block) = self.block.take() {
            self.room = 0;
            let messages = self.buffer.len();
            mem::swap(&mut *block.contents(), &mut self.buffer);
            self.lane.writer().send_block(block, messages);
        }
    }

    #[cold]
    fn find_room(&mut self) -> Result<(), SendError<()>> {
        // A full block goes first: publishing runs the user's waker, which may panic.
        if self.buffer.len() == BLOCK {
            self.flush();
        }
        // If the lane is full, publish the block: a drain makes room only for what it sees.
        let buffered = self.buffer.len() as u64;
        let room = self.lane.writer().room_beyond(buffered).inspect_err(|_| self.flush())?;
        if self.block.is_none() {
            let block = self.lane.writer().empty_block();
            mem::swap(&mut *block.contents(), &mut self.buffer);
            self.block = Some(block);
        }
        let mail = &mut self.buffer.mail;
        reserve_by_moving(mail);
        self.room = room.min(BLOCK as u64 - buffered).min((mail.capacity() - mail.len()) as u64);
        Ok(())
    }
}

impl<M> Sink<M> for Batch<'_, M> {
    #[inline]
    fn reserve(&mut self) -> Result<(), SendError<()>> {
        if self.room == 0 || self.watch.is_flagged() {
            self.find_room()?;
        }
        self.room -= 1;
        Ok(())
    }

    #[inline]
    fn put_mail(&mut self, envelope: Envelope<M>) {
        // The bus read this block last, so its memory is in another core's cache.
        prefetch_ahead(&self.buffer.mail, self.buffer.mail.len());
        self.buffer.mail.push(envelope);
    }

    #[inline]
    fn put_request(&mut self, request: Request<M>) {
        reserve_by_moving(&mut self.buffer.requests);
        self.buffer.request(request);
    }

    #[inline]
    fn assign_id(&mut self, letter: Letter<M>) -> Post<M> {
        self.lane.writer().assign_id(letter)
    }
}

impl<M> Drop for Batch<'_, M> {
    fn drop(&mut self) {
        self.flush();
    }
}

impl<M> fmt::Debug for Batch<'_, M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Batch").field("buffered", &self.buffer.len()).finish_non_exhaustive()
    }
}
