//! The producer for one thread.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use super::{Batch, Sink, post_timeout};
use crate::lane::{BoxedWriter, CloneItem, Hub, Writer};
use crate::mail::Item;
use crate::retime::{Change, Select};
use crate::{Address, Key, Letter, SendError, TimerId};

/// One thread's way into a bus: a lane of its own.
///
/// Its messages keep their order, and a drain takes producers in the order of their creation. Only
/// the sends with `timeout` in their name block. A send allocates or frees only when a lane grows,
/// shrinks or has ended.
/// Dropping a producer loses nothing that it has sent.
///
/// ```
/// let mut bus = tickbus::Bus::<Vec<u8>>::new();
/// let assets = bus.add_inbox();
///
/// let mut loader = bus.producer();
/// std::thread::spawn(move || loader.send(assets, vec![0; 4096])).join().unwrap()?;
///
/// bus.drain(std::time::Duration::ZERO);
/// assert_eq!(bus.take_mail(assets).unwrap().message.len(), 4096);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Producer<M> {
    writer: BoxedWriter<M>,
}

impl<M> Producer<M> {
    pub(crate) fn new(hub: &Arc<Hub<M>>) -> Self {
        Self::open(hub, None)
    }

    /// Makes what this producer sends from now on survive a rollback: when the frame that took it in
    /// is simulated again, it is taken in again, in the same place. That holds for
    /// [`drain_local`](crate::Bus::drain_local) too, and covers letters, cancels and changes of timers.
    ///
    /// The bus keeps a clone of each until its frame is [confirmed](crate::Bus::confirm). After a
    /// rollback, what the producer sends waits in its lane until all of those are taken in again.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// # let mut bus = Bus::<&str>::new();
    /// # let inbox = bus.add_inbox();
    /// let mut loader = bus.producer().redelivering();
    /// let start = bus.snapshot();
    /// bus.drain(Duration::ZERO);
    /// loader.send(inbox, "level 2")?;
    /// bus.drain(Duration::ZERO);
    ///
    /// bus.restore(&start);
    /// assert_eq!(bus.drain_local(Duration::ZERO).inboxed, 0);
    /// assert_eq!(bus.drain_local(Duration::ZERO).inboxed, 1);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[must_use]
    pub fn redelivering(self) -> Self
    where
        M: Clone,
    {
        Self { writer: BoxedWriter::new(self.writer.open_redelivering(Item::clone)) }
    }

    pub(crate) fn open(hub: &Arc<Hub<M>>, redelivery: Option<CloneItem<M>>) -> Self {
        Self { writer: BoxedWriter::new(Writer::open(hub, None, redelivery)) }
    }

    /// Sends a message, for the next drain to deliver.
    ///
    /// ```
    /// # use std::time::Duration;
    /// # let mut bus = tickbus::Bus::<&str>::new();
    /// # let inbox = bus.add_inbox();
    /// # let mut producer = bus.producer();
    /// producer.send(inbox, "loaded")?;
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
        self.writer.try_send(to.into(), message)
    }

    /// Sends a message after a delay, which counts from the bus's time just before the drain that
    /// takes it in.
    ///
    /// ```
    /// # use std::time::Duration;
    /// # let mut bus = tickbus::Bus::<&str>::new();
    /// # let inbox = bus.add_inbox();
    /// # let mut producer = bus.producer();
    /// producer.send_after(Duration::from_secs(2), inbox, "explode")?;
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
        self.writer.try_schedule(Letter::new(to, message).after(delay))
    }

    /// Sends a message once every `period`, until it is cancelled.
    ///
    /// ```
    /// # use std::time::Duration;
    /// # let mut bus = tickbus::Bus::<&str>::new();
    /// # let inbox = bus.add_inbox();
    /// # let mut producer = bus.producer();
    /// producer.send_every(Duration::from_secs(1), inbox, "poison")?;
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
        self.writer.try_schedule(Letter::new(to, message).every(period))
    }

    /// Sends a letter, and returns its timer's id if it is delayed.
    ///
    /// ```
    /// # use std::time::Duration;
    /// # let mut bus = tickbus::Bus::<&str>::new();
    /// # let inbox = bus.add_inbox();
    /// # let mut producer = bus.producer();
    /// # use tickbus::{Key, Letter};
    /// for progress in ["10%", "20%"] {
    ///     producer.post(Letter::new(inbox, progress).keep_latest(Key::named("progress")))?;
    /// }
    /// bus.drain(Duration::ZERO);
    /// assert_eq!(bus.take_mail(inbox).unwrap().message, "20%");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Hands the letter back if the lane is full or the bus is gone.
    pub fn post(&mut self, letter: Letter<M>) -> Result<Option<TimerId>, SendError<Letter<M>>> {
        self.writer.try_post(letter)
    }

    /// Cancels a timer, whoever set it. From the drain that takes this in, it is not delivered.
    ///
    /// ```
    /// # use std::time::Duration;
    /// # let mut bus = tickbus::Bus::<&str>::new();
    /// # let inbox = bus.add_inbox();
    /// # let mut producer = bus.producer();
    /// let timeout = bus.send_after(Duration::from_secs(5), inbox, "timed out");
    /// producer.cancel(timeout)?;
    /// assert_eq!(bus.drain(Duration::from_secs(5)).inboxed, 0);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// A cancel takes the room of a message, and hands the id back if the lane is full or the bus
    /// is gone.
    pub fn cancel(&mut self, timer: TimerId) -> Result<(), SendError<TimerId>> {
        self.writer.try_cancel(timer)
    }

    /// Cancels the timer with this address and key, whoever set it, when a drain takes this in.
    ///
    /// That covers this producer's earlier letters, but not one that is still in another lane.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::{Key, Letter}};
    /// # let mut bus = tickbus::Bus::<&str>::new();
    /// # let inbox = bus.add_inbox();
    /// # let mut producer = bus.producer();
    /// const POISON: Key = Key::named("poison");
    /// bus.post(Letter::new(inbox, "sting").every(Duration::from_secs(1)).keep_first(POISON));
    /// producer.cancel_key(inbox, POISON)?;
    /// assert_eq!(bus.drain(Duration::from_secs(5)).inboxed, 0);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Hands the key back if the lane is full or the bus is gone.
    pub fn cancel_key(&mut self, to: impl Into<Address>, key: Key) -> Result<(), SendError<Key>> {
        self.writer.try_cancel_key(to.into(), key)
    }

    /// Moves, pauses or slows timers, like [`Bus::retime`](crate::Bus::retime), when a drain takes this
    /// in. That covers this producer's earlier timers, but not one that is still in another lane.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::retime::Change};
    /// # let mut bus = tickbus::Bus::<&str>::new();
    /// # let inbox = bus.add_inbox();
    /// # let mut producer = bus.producer();
    /// let timeout = bus.send_after(Duration::from_secs(5), inbox, "timed out");
    /// producer.retime(timeout, Change::extend(Duration::from_secs(5)))?;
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
        self.writer.try_retime(timers.into(), change)
    }

    /// Whether the bus has been dropped, so that every send fails.
    ///
    /// ```
    /// let mut bus = tickbus::Bus::<&str>::new();
    /// let producer = bus.producer();
    /// assert!(!producer.is_closed());
    /// drop(bus);
    /// assert!(producer.is_closed());
    /// ```
    #[must_use]
    pub fn is_closed(&self) -> bool {
        self.writer.is_closed()
    }

    /// Sends a message, sleeping up to `timeout` while the lane is full.
    ///
    /// Only a drain makes room, so do not call this from the owner or a handler.
    ///
    /// ```
    /// # use std::time::Duration;
    /// let mut bus = tickbus::Bus::<u32>::builder().lane_capacity(1).build();
    /// let inbox = bus.add_inbox();
    /// let mut producer = bus.producer();
    ///
    /// let loader = std::thread::spawn(move || {
    ///     (0..10).try_for_each(|chunk| producer.send_timeout(inbox, chunk, Duration::from_secs(60)))
    /// });
    /// while !loader.is_finished() {
    ///     bus.drain(Duration::ZERO); // makes room, and wakes the loader
    /// }
    /// loader.join().unwrap()?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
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
    /// ```
    /// # use std::time::Duration;
    /// # let mut bus = tickbus::Bus::<&str>::new();
    /// # let inbox = bus.add_inbox();
    /// # let mut producer = bus.producer();
    /// let letter = tickbus::Letter::new(inbox, "autosave").after(Duration::from_secs(60));
    /// let timer = producer.post_timeout(letter, Duration::from_millis(100))?;
    /// assert!(bus.cancel(timer.unwrap()));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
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
    ///
    /// ```
    /// # use std::time::Duration;
    /// # let mut bus = tickbus::Bus::<&str>::new();
    /// # let inbox = bus.add_inbox();
    /// # let mut producer = bus.producer();
    /// let mut batch = producer.batch();
    /// for _ in 0..10_000 {
    ///     batch.send(inbox, "spark")?;
    /// }
    /// drop(batch);
    /// assert_eq!(bus.drain(Duration::ZERO).inboxed, 10_000);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn batch(&mut self) -> Batch<'_, M> {
        Batch::borrowed(&mut self.writer)
    }
}

impl<M> fmt::Debug for Producer<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Producer").finish_non_exhaustive()
    }
}
