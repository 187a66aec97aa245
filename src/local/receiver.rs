//! The handle that another thread receives through.

use std::error::Error;
use std::sync::Arc;
use std::task::{self, Poll};
use std::time::Duration;
use std::{fmt, future};

use super::channel::ReceiverEnd;
use super::signals::Waiter;
use crate::lane::{CloneItem, Hub, sync};
use crate::mail::Item;
use crate::util::Timeout;
use crate::{Address, Letter, ListenerId, Mail, Producer, SendError, Topic};

/// A [local](super) inbox that any thread can own, from
/// [`Bus::add_receiver`](crate::Bus::add_receiver).
///
/// Its mail comes in the order of delivery. The drain never waits for it: what does not fit is
/// dropped, and counted as [missed](Self::missed). Mail is moved to it, or cloned if it comes through a topic.
///
/// ```
/// # use {std::time::Duration, tickbus::*};
/// const SCORE: Topic = Topic::named("score");
/// let mut bus = Bus::<u32>::new();
/// let mut hud = bus.add_receiver(ListenerId::local("hud"), 64)?;
/// hud.subscribe(SCORE)?;
///
/// bus.post(Letter::new(SCORE, 100).harmless());
/// bus.drain(Duration::ZERO);
/// assert_eq!(hud.try_recv()?.message, 100);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Receiver<M> {
    id: ListenerId,
    /// Opened by the first reply, as a lane is part of what a snapshot counts.
    replies: Option<Producer<M>>,
    redelivery: Option<CloneItem<M>>,
    hub: Arc<Hub<M>>,
    end: ReceiverEnd<M>,
}

impl<M> Receiver<M> {
    pub(super) fn new(id: ListenerId, end: ReceiverEnd<M>, hub: &Arc<Hub<M>>) -> Self {
        Self { id, replies: None, redelivery: None, hub: Arc::clone(hub), end }
    }

    /// Makes its [replies](Self::reply) survive a rollback, like [`Producer::redelivering`].
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// # const LOADER: ListenerId = ListenerId::local("loader");
    /// # let mut bus = Bus::<&str>::new();
    /// # let inbox = bus.add_inbox();
    /// let mut loader = bus.add_receiver(LOADER, 64)?.redelivering();
    /// bus.post(Letter::new(LOADER, "level 2?").from_inbox(inbox));
    /// bus.drain(Duration::ZERO);
    /// let (request, asked) = (loader.try_recv()?, bus.snapshot());
    /// loader.reply(&request, "level 2")?;
    /// bus.drain(Duration::ZERO);
    ///
    /// bus.restore(&asked);
    /// assert_eq!(bus.drain_local(Duration::ZERO).inboxed, 1);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[must_use]
    pub fn redelivering(self) -> Self
    where
        M: Clone,
    {
        let replies = self.replies.map(Producer::redelivering);
        Self { replies, redelivery: Some(Item::clone), ..self }
    }

    /// Takes the oldest mail, without blocking.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*, tickbus::local::*};
    /// # const AUDIO: ListenerId = ListenerId::local("audio");
    /// # let mut bus = Bus::<&str>::new();
    /// # let mut audio = bus.add_receiver(AUDIO, 64)?;
    /// bus.send(AUDIO, "fanfare");
    /// assert_eq!(audio.try_recv(), Err(RecvError::Empty));
    /// bus.drain(Duration::ZERO);
    /// assert_eq!(audio.try_recv()?.message, "fanfare");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If there is no mail: `Closed` if none can come any more, and otherwise `Empty`.
    #[inline]
    pub fn try_recv(&mut self) -> Result<Mail<M>, RecvError> {
        self.end.pop()
    }

    /// Blocks until there is mail. Only a drain brings any, so do not call this from the owner.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// # const LOG: ListenerId = ListenerId::local("log");
    /// # let mut bus = Bus::<&str>::new();
    /// let mut log = bus.add_receiver(LOG, 64)?;
    /// let writer = std::thread::spawn(move || std::iter::from_fn(|| log.recv().ok()).count());
    /// bus.send(LOG, "started");
    /// bus.drain(Duration::ZERO);
    /// drop(bus);
    /// assert_eq!(writer.join().unwrap(), 1);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// `Closed`, if there is no mail and none can come any more. On `wasm32-unknown-unknown`, where
    /// no other thread could drain, `Empty` in place of a wait.
    #[inline]
    pub fn recv(&mut self) -> Result<Mail<M>, RecvError> {
        self.recv_timeout(Duration::MAX)
    }

    /// Like [`recv`](Self::recv), for no longer than `timeout`.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*, tickbus::local::*};
    /// # let mut bus = Bus::<&str>::new();
    /// # let mut log = bus.add_receiver(ListenerId::local("log"), 64)?;
    /// assert_eq!(log.recv_timeout(Duration::from_millis(1)), Err(RecvError::Empty));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// `Empty` when the time is up, and `Closed` as soon as no mail can come any more.
    #[inline]
    pub fn recv_timeout(&mut self, timeout: Duration) -> Result<Mail<M>, RecvError> {
        match self.end.pop() {
            Err(RecvError::Empty) if !timeout.is_zero() => self.sleep_for_mail(timeout),
            result => result,
        }
    }

    #[cold]
    fn sleep_for_mail(&mut self, timeout: Duration) -> Result<Mail<M>, RecvError> {
        let mut timeout = Timeout::new(timeout);
        loop {
            let left = timeout.left();
            match self.end.pop_or_wait_as(Waiter::Thread(sync::current())) {
                Err(RecvError::Empty) if !left.is_zero() => sync::park_timeout(left),
                result => return result,
            }
        }
    }

    /// Like [`recv`](Self::recv), on any executor. If the future is dropped early, no mail is lost.
    ///
    /// The drain calls the task's waker, and so waits for whatever the executor does in it. If the
    /// waker panics, the drain resumes that like a handler's panic, and the next mail calls it again.
    ///
    /// ```
    /// # use tickbus::local::Receiver;
    /// async fn double(mut requests: Receiver<u32>) {
    ///     while let Ok(mail) = requests.recv_async().await {
    ///         _ = requests.reply(&mail, 2 * mail.message);
    ///     }
    /// }
    /// ```
    ///
    /// # Errors
    ///
    /// `Closed`, if there is no mail and none can come any more.
    pub async fn recv_async(&mut self) -> Result<Mail<M>, RecvError> {
        future::poll_fn(|cx| self.poll_recv(cx)).await
    }

    fn poll_recv(&mut self, cx: &mut task::Context<'_>) -> Poll<Result<Mail<M>, RecvError>> {
        let mut result = self.end.pop();
        if matches!(result, Err(RecvError::Empty)) {
            result = self.end.pop_or_wait_as(Waiter::Task(cx.waker().clone()));
        }
        if matches!(result, Err(RecvError::Empty)) { Poll::Pending } else { Poll::Ready(result) }
    }

    /// Sends a message to the listener, inbox or entity that sent `mail`, as a
    /// [`Producer`] would. The [module](super) has an example.
    ///
    /// A reply is input to the simulation, and which frame it lands in depends on this thread's speed.
    ///
    /// # Errors
    ///
    /// Hands the message back if `mail` has no sender, the lane is full or the bus is gone.
    pub fn reply(&mut self, mail: &Mail<M>, message: M) -> Result<(), SendError<M>> {
        let entity = || self.hub.entity_sender.get()?(&mail.message).map(Address::Entity);
        let Some(sender) = mail.from.map(Address::Listener).or_else(entity) else {
            return Err(SendError::NoSender(message));
        };
        let replies =
            self.replies.get_or_insert_with(|| Producer::open(&self.hub, self.redelivery));
        let posted = replies.post(Letter::new(sender, message).from(self.id));
        posted.map(drop).map_err(|error| error.map(Letter::into_message))
    }

    /// Subscribes to a topic, from the next drain on. That drain first brings the topic's
    /// [last value](crate::Bus::keep_last), if it has one. [`Receiver`] has an example.
    ///
    /// This is not a send, so it does not wake an owner that [sleeps](crate::Bus::prepare_to_sleep).
    ///
    /// # Errors
    ///
    /// Hands the topic back if the bus is gone, or 1,024 such changes are waiting for a drain.
    pub fn subscribe(&mut self, topic: Topic) -> Result<(), SendError<Topic>>
    where
        M: Clone,
    {
        self.end.change((topic, Some(M::clone)))
    }

    /// Unsubscribes from a topic, from the next drain on. Mail that has come stays.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// # const SCORE: Topic = Topic::named("score");
    /// # let mut bus = Bus::<u32>::new();
    /// # let mut hud = bus.add_receiver(ListenerId::local("hud"), 64)?;
    /// hud.subscribe(SCORE)?;
    /// hud.unsubscribe(SCORE)?;
    /// bus.send(SCORE, 100);
    /// bus.drain(Duration::ZERO);
    /// assert!(hud.try_recv().is_err());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`subscribe`](Self::subscribe).
    pub fn unsubscribe(&mut self, topic: Topic) -> Result<(), SendError<Topic>> {
        self.end.change((topic, None))
    }

    /// How much mail it has missed so far because it was full. The owner has the same count in
    /// [`Bus::missed_mail`](crate::Bus::missed_mail).
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// # const LOG: ListenerId = ListenerId::local("log");
    /// # let mut bus = Bus::<u32>::new();
    /// let log = bus.add_receiver(LOG, 3)?;
    /// (0..10).for_each(|line| bus.send(LOG, line));
    /// bus.drain(Duration::ZERO);
    /// assert_eq!(log.missed(), 7);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[must_use]
    pub fn missed(&self) -> u64 {
        self.end.missed()
    }
}

impl<M> fmt::Debug for Receiver<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Receiver").field("id", &self.id).finish_non_exhaustive()
    }
}

/// Why a [`Receiver`] returned no mail.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum RecvError {
    /// There is none yet.
    Empty,
    /// There is none left, and the bus has been dropped or has removed the receiver.
    Closed,
}

impl fmt::Display for RecvError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Empty => "the receiver has no mail",
            Self::Closed => "the bus has been dropped, or has removed the receiver",
        })
    }
}

impl Error for RecvError {}
