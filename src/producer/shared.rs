//! The producer for any number of threads.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use super::thread_lanes::ThreadLanes;
use super::{Batch, Producer, Sink, post_timeout};
use crate::lane::Hub;
use crate::mail::Item;
use crate::retime::{Change, Select};
use crate::{Address, Key, Letter, SendError, TimerId};

/// A way into a bus that any thread can use through `&self`: for job systems and for a `static`.
///
/// Each thread gets a lane on its first send, and a thread that exits leaves its lane to a later
/// one. One thread's messages keep their order. Nothing orders those of two threads, so use a
/// [`Producer`] for each, or [`Bus::par_send`](crate::Bus::par_send), where a run must be
/// repeatable. Clones share their lanes.
///
/// A send locks its thread's lane, and the first takes locks that all threads share. The drain takes
/// none of them, but a handler that sends this way does, so a handler should use its
/// [`Context`](crate::Context). A thread-local's destructor can send. If a new thread has taken over
/// the lane by then, and either of them batches or waits, it may overtake its thread's earlier sends.
///
/// ```
/// use std::sync::OnceLock;
/// use tickbus::{Bus, Inbox, SharedProducer};
///
/// const LOG: Inbox = Inbox::fixed(0);
/// static EVENTS: OnceLock<SharedProducer<&str>> = OnceLock::new();
///
/// let mut bus = Bus::<&str>::new();
/// bus.add_fixed_inbox(LOG)?;
/// EVENTS.set(bus.shared_producer()).unwrap();
///
/// std::thread::scope(|scope| {
///     for job in ["physics", "audio"] {
///         scope.spawn(move || EVENTS.get().unwrap().send(LOG, job).unwrap());
///     }
/// });
/// assert_eq!(bus.drain(std::time::Duration::ZERO).inboxed, 2);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct SharedProducer<M> {
    lanes: Arc<ThreadLanes<M>>,
}

impl<M> SharedProducer<M> {
    pub(crate) fn new(hub: &Arc<Hub<M>>) -> Self {
        Self { lanes: Arc::new(ThreadLanes::new(hub)) }
    }

    /// Like [`Producer::redelivering`]. Clones that were made before keep their own lanes, and are
    /// not redelivered.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// # let mut bus = Bus::<&str>::new();
    /// # let inbox = bus.add_inbox();
    /// let (loaders, start) = (bus.shared_producer().redelivering(), bus.snapshot());
    /// loaders.send(inbox, "level 2")?;
    /// bus.drain(Duration::ZERO);
    ///
    /// bus.restore(&start);
    /// assert_eq!(bus.drain_local(Duration::ZERO).inboxed, 1);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[must_use]
    pub fn redelivering(self) -> Self
    where
        M: Clone,
    {
        Self { lanes: Arc::new(self.lanes.redelivering(Item::clone)) }
    }

    /// Makes a [`Producer`] for the same bus, from any thread. It redelivers if this does.
    ///
    /// ```
    /// # use std::time::Duration;
    /// # let mut bus = tickbus::Bus::<&str>::new();
    /// # let inbox = bus.add_inbox();
    /// # let shared = bus.shared_producer();
    /// let worker = std::thread::spawn(move || shared.producer().send(inbox, "ready"));
    /// worker.join().unwrap()?;
    /// assert_eq!(bus.drain(Duration::ZERO).inboxed, 1);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[must_use]
    pub fn producer(&self) -> Producer<M> {
        Producer::open(&self.lanes.hub, self.lanes.redelivery)
    }

    /// Like [`Producer::send`].
    ///
    /// ```
    /// # use std::time::Duration;
    /// # let mut bus = tickbus::Bus::<&str>::new();
    /// # let inbox = bus.add_inbox();
    /// # let shared = bus.shared_producer();
    /// shared.send(inbox, "loaded")?;
    /// bus.drain(Duration::ZERO);
    /// assert_eq!(bus.take_mail(inbox).unwrap().message, "loaded");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Hands the message back if this thread's lane is full or the bus is gone.
    #[inline]
    pub fn send(&self, to: impl Into<Address>, message: M) -> Result<(), SendError<M>> {
        let to = to.into();
        self.lanes.with(|writer| writer.try_send(to, message))
    }

    /// Like [`Producer::send_after`].
    ///
    /// ```
    /// # use std::time::Duration;
    /// # let mut bus = tickbus::Bus::<&str>::new();
    /// # let inbox = bus.add_inbox();
    /// # let shared = bus.shared_producer();
    /// shared.send_after(Duration::from_secs(2), inbox, "explode")?;
    /// assert_eq!(bus.drain(Duration::from_secs(1)).inboxed, 0);
    /// assert_eq!(bus.drain(Duration::from_secs(1)).inboxed, 1);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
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
        self.lanes.with(|writer| writer.try_schedule(letter))
    }

    /// Like [`Producer::send_every`].
    ///
    /// ```
    /// # use std::time::Duration;
    /// # let mut bus = tickbus::Bus::<&str>::new();
    /// # let inbox = bus.add_inbox();
    /// # let shared = bus.shared_producer();
    /// shared.send_every(Duration::from_secs(1), inbox, "poison")?;
    /// assert_eq!(bus.drain(Duration::from_secs(3)).inboxed, 3);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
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
        self.lanes.with(|writer| writer.try_schedule(letter))
    }

    /// Like [`Producer::post`].
    ///
    /// ```
    /// # use std::time::Duration;
    /// # let mut bus = tickbus::Bus::<&str>::new();
    /// # let inbox = bus.add_inbox();
    /// # let shared = bus.shared_producer();
    /// # use tickbus::{Key, Letter};
    /// for progress in ["10%", "20%"] {
    ///     shared.post(Letter::new(inbox, progress).keep_latest(Key::named("progress")))?;
    /// }
    /// bus.drain(Duration::ZERO);
    /// assert_eq!(bus.take_mail(inbox).unwrap().message, "20%");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Hands the letter back if this thread's lane is full or the bus is gone.
    pub fn post(&self, letter: Letter<M>) -> Result<Option<TimerId>, SendError<Letter<M>>> {
        self.lanes.with(|writer| writer.try_post(letter))
    }

    /// Like [`Producer::cancel`].
    ///
    /// ```
    /// # use std::time::Duration;
    /// # let mut bus = tickbus::Bus::<&str>::new();
    /// # let inbox = bus.add_inbox();
    /// # let shared = bus.shared_producer();
    /// let timeout = bus.send_after(Duration::from_secs(5), inbox, "timed out");
    /// shared.cancel(timeout)?;
    /// assert_eq!(bus.drain(Duration::from_secs(5)).inboxed, 0);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Hands the id back if this thread's lane is full or the bus is gone.
    pub fn cancel(&self, timer: TimerId) -> Result<(), SendError<TimerId>> {
        self.lanes.with(|writer| writer.try_cancel(timer))
    }

    /// Like [`Producer::cancel_key`].
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::{Key, Letter}};
    /// # let mut bus = tickbus::Bus::<&str>::new();
    /// # let inbox = bus.add_inbox();
    /// # let shared = bus.shared_producer();
    /// const POISON: Key = Key::named("poison");
    /// bus.post(Letter::new(inbox, "sting").every(Duration::from_secs(1)).keep_first(POISON));
    /// shared.cancel_key(inbox, POISON)?;
    /// assert_eq!(bus.drain(Duration::from_secs(5)).inboxed, 0);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Hands the key back if this thread's lane is full or the bus is gone.
    pub fn cancel_key(&self, to: impl Into<Address>, key: Key) -> Result<(), SendError<Key>> {
        let to = to.into();
        self.lanes.with(|writer| writer.try_cancel_key(to, key))
    }

    /// See [`Producer::retime`].
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::retime::Change};
    /// # let mut bus = tickbus::Bus::<&str>::new();
    /// # let inbox = bus.add_inbox();
    /// # let shared = bus.shared_producer();
    /// let timeout = bus.send_after(Duration::from_secs(5), inbox, "timed out");
    /// shared.retime(timeout, Change::extend(Duration::from_secs(5)))?;
    /// assert_eq!(bus.drain(Duration::from_secs(9)).inboxed, 0);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Hands the change back if the lane is full or the bus is gone.
    pub fn retime(
        &self,
        timers: impl Into<Select>,
        change: Change,
    ) -> Result<(), SendError<Change>> {
        let timers = timers.into();
        self.lanes.with(|writer| writer.try_retime(timers, change))
    }

    /// Whether the bus has been dropped. This takes no lock and opens no lane.
    ///
    /// ```
    /// let mut bus = tickbus::Bus::<&str>::new();
    /// let shared = bus.shared_producer();
    /// assert!(!shared.is_closed());
    /// drop(bus);
    /// assert!(shared.is_closed());
    /// ```
    #[must_use]
    pub fn is_closed(&self) -> bool {
        self.lanes.hub.is_closed()
    }

    /// Like [`Producer::send_timeout`].
    ///
    /// ```
    /// # use std::time::Duration;
    /// let mut bus = tickbus::Bus::<u32>::builder().lane_capacity(1).build();
    /// let inbox = bus.add_inbox();
    /// let shared = bus.shared_producer();
    ///
    /// let loader = std::thread::spawn(move || {
    ///     (0..10).try_for_each(|chunk| shared.send_timeout(inbox, chunk, Duration::from_secs(60)))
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
    /// ```
    /// # use std::time::Duration;
    /// # let mut bus = tickbus::Bus::<&str>::new();
    /// # let inbox = bus.add_inbox();
    /// # let shared = bus.shared_producer();
    /// let letter = tickbus::Letter::new(inbox, "autosave").after(Duration::from_secs(60));
    /// let timer = shared.post_timeout(letter, Duration::from_millis(100))?;
    /// assert!(bus.cancel(timer.unwrap()));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Hands the letter back as `Full` when the time is up, and as `Closed` as soon as the bus goes.
    pub fn post_timeout(
        &self,
        letter: Letter<M>,
        timeout: Duration,
    ) -> Result<Option<TimerId>, SendError<Letter<M>>> {
        post_timeout(self.lanes.check_out().writer(), letter, timeout)
    }

    /// Starts a batch on this thread's lane.
    ///
    /// While it is open, the thread's other sends take a second lane. They are not ordered
    /// with the batch, nor with what the thread sends before and after it.
    ///
    /// ```
    /// # use std::time::Duration;
    /// # let mut bus = tickbus::Bus::<&str>::new();
    /// # let inbox = bus.add_inbox();
    /// # let shared = bus.shared_producer();
    /// let mut batch = shared.batch();
    /// for _ in 0..10_000 {
    ///     batch.send(inbox, "spark")?;
    /// }
    /// drop(batch);
    /// assert_eq!(bus.drain(Duration::ZERO).inboxed, 10_000);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn batch(&self) -> Batch<'_, M> {
        Batch::shared(self.lanes.check_out())
    }
}

impl<M> Clone for SharedProducer<M> {
    fn clone(&self) -> Self {
        Self { lanes: Arc::clone(&self.lanes) }
    }
}

impl<M> fmt::Debug for SharedProducer<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SharedProducer").finish_non_exhaustive()
    }
}
