//! The owner's sends, and the ways in for other threads.

use std::task::Waker;
use std::time::Duration;

use rayon::prelude::*;

use crate::mail::Envelope;
use crate::{Address, Bus, Letter, Producer, SharedProducer, TimerId};

/// # Sending
impl<M: Send + Sync + 'static, L> Bus<M, L> {
    /// Sends a message, for the next drain to deliver.
    ///
    /// It cannot fail: what cannot be queued or delivered becomes a [dead letter](crate::DeadLetter).
    ///
    /// A topic's subscribers all get it, in the order that they subscribed. For priorities, and a
    /// handler that keeps it from the rest, use [`offer`](Self::offer).
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// # let mut bus = Bus::<_>::new();
    /// # let inbox = bus.add_inbox();
    /// bus.send(inbox, "hello");
    /// assert!(bus.take_mail(inbox).is_none());
    /// bus.drain(Duration::ZERO);
    /// assert_eq!(bus.take_mail(inbox).unwrap().message, "hello");
    /// ```
    #[inline]
    pub fn send(&mut self, to: impl Into<Address>, message: M) {
        let to = to.into();
        self.core.send(|| Envelope::new(to, None, message));
    }

    /// Sends a message after a delay from [`now`](Self::now).
    ///
    /// The first drain that reaches the due time delivers it: never early, never late.
    ///
    /// For a delay in a clock's [units](crate::Clock::units), [`post`](Self::post) a letter with
    /// [`after`](Letter::after).
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// # let mut bus = Bus::<_>::new();
    /// # let inbox = bus.add_inbox();
    /// bus.send_after(Duration::from_secs(3), inbox, "boom");
    /// assert_eq!(bus.drain(Duration::from_millis(2999)).inboxed, 0);
    /// assert_eq!(bus.drain(Duration::from_millis(1)).inboxed, 1);
    /// ```
    #[inline(always)]
    pub fn send_after(&mut self, delay: Duration, to: impl Into<Address>, message: M) -> TimerId {
        self.core.post(Letter::new(to, message).after(delay)).expect("a delayed letter has an id")
    }

    /// Sends a message once every `period`, without drift, until it is cancelled. A zero period
    /// means once a drain.
    ///
    /// A long frame delivers each occurrence, up to [`max_catch_up`](crate::Builder::max_catch_up).
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// # let mut bus = Bus::<_>::new();
    /// # let inbox = bus.add_inbox();
    /// let poison = bus.send_every(Duration::from_secs(1), inbox, "sting");
    /// assert_eq!(bus.drain(Duration::from_millis(3500)).inboxed, 3);
    /// assert_eq!(bus.next_due(), Some(Duration::from_secs(4)));
    /// assert!(bus.cancel(poison));
    /// ```
    pub fn send_every(&mut self, period: Duration, to: impl Into<Address>, message: M) -> TimerId
    where
        M: Clone,
    {
        self.post(Letter::new(to, message).every(period)).expect("a delayed letter has an id")
    }

    /// Sends a letter, and returns its timer's id if it is delayed.
    ///
    /// A delayed letter that is merged or refused gets an id too, of a timer that has finished.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// # let mut bus = Bus::<_>::new();
    /// # let inbox = bus.add_inbox();
    /// assert_eq!(bus.post(Letter::new(inbox, "now")), None);
    /// let timer = bus.post(Letter::new(inbox, "at one minute").at(Duration::from_secs(60)));
    /// assert!(bus.cancel(timer.unwrap()));
    /// ```
    #[inline]
    pub fn post(&mut self, letter: Letter<M>) -> Option<TimerId> {
        self.core.post(letter)
    }

    /// Sends what a parallel iterator yields, in the iterator's order whatever the threads' timing.
    ///
    /// Like any parallel iterator it runs on the current rayon pool, not the bus's.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// # let mut bus = Bus::<_>::new();
    /// # let inbox = bus.add_inbox();
    /// use tickbus::rayon::prelude::*;
    ///
    /// bus.par_send((0..1000).into_par_iter().filter(|n| n % 2 == 1).map(|n| (inbox, n)));
    /// bus.drain(Duration::ZERO);
    /// let arrived = std::iter::from_fn(|| Some(bus.take_mail(inbox)?.message));
    /// assert!(arrived.eq((1..1000).step_by(2)));
    /// ```
    pub fn par_send<A: Into<Address> + Send>(
        &mut self,
        messages: impl IntoParallelIterator<Item = (A, M)>,
    ) {
        let seal = |(to, message): (A, M)| Envelope::new(to.into(), None, message);
        self.core.send_all(messages.into_par_iter().map(seal));
    }

    /// Makes a way in for one other thread. Drains take producers in the order of their creation.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// # let mut bus = Bus::<_>::new();
    /// # let inbox = bus.add_inbox();
    /// let mut loader = bus.producer();
    /// std::thread::spawn(move || loader.send(inbox, "level loaded")).join().unwrap()?;
    /// assert_eq!(bus.drain(Duration::ZERO).inboxed, 1);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[must_use]
    pub fn producer(&self) -> Producer<M> {
        Producer::new(self.core.lanes().hub())
    }

    /// Makes a way in that any number of threads can share.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// # let mut bus = Bus::<_>::new();
    /// # let inbox = bus.add_inbox();
    /// let shared = bus.shared_producer();
    /// std::thread::scope(|scope| {
    ///     scope.spawn(|| shared.send(inbox, "from physics").unwrap());
    ///     scope.spawn(|| shared.send(inbox, "from audio").unwrap());
    /// });
    /// assert_eq!(bus.drain(Duration::ZERO).inboxed, 2);
    /// ```
    #[must_use]
    pub fn shared_producer(&self) -> SharedProducer<M> {
        SharedProducer::new(self.core.lanes().hub())
    }

    /// The number of open lanes. One that was opened or closed since the last drain may not show yet.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// # let mut bus = Bus::<_>::new();
    /// # let inbox = bus.add_inbox();
    /// let mut physics = bus.producer();
    /// physics.send(inbox, "collision")?;
    /// bus.drain(Duration::ZERO);
    /// assert_eq!(bus.open_lanes(), 1);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[must_use]
    pub fn open_lanes(&self) -> usize {
        self.core.lanes().len()
    }

    /// Sets what a producer calls to wake the owner. See [`prepare_to_sleep`](Self::prepare_to_sleep).
    ///
    /// The waker runs on the producer's thread. If it panics, the send panics after its message
    /// has been accepted. A waker that is replaced is kept until the bus and its producers are gone,
    /// so set one for the life of a loop, not for each sleep.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// # let mut bus = Bus::<_>::new();
    /// # let inbox = bus.add_inbox();
    /// use std::{sync::Arc, task::Wake, thread};
    ///
    /// struct Unpark(thread::Thread);
    /// impl Wake for Unpark {
    ///     fn wake(self: Arc<Self>) {
    ///         self.0.unpark();
    ///     }
    /// }
    ///
    /// bus.set_waker(Arc::new(Unpark(thread::current())).into());
    /// let mut network = bus.producer();
    /// thread::spawn(move || network.send(inbox, "packet"));
    /// while bus.prepare_to_sleep() {
    ///     thread::park();
    /// }
    /// assert_eq!(bus.drain(Duration::ZERO).inboxed, 1);
    /// ```
    pub fn set_waker(&mut self, waker: Waker) {
        self.core.lanes_mut().set_waker(waker);
    }

    /// Says whether the owner may sleep until [`next_due`](Self::next_due).
    ///
    /// `false` means that something is queued, due, in a lane or to be redelivered: drain first. After
    /// `true`, the first send from any producer calls the [waker](Self::set_waker), and no send is
    /// missed. Later sends do not, and nor do any after the next drain.
    ///
    /// It looks at each open lane, and at each clock that the next drain would visit.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// # let mut bus = Bus::<_>::new();
    /// # let inbox = bus.add_inbox();
    /// bus.send(inbox, "work");
    /// assert!(!bus.prepare_to_sleep());
    /// bus.drain(Duration::ZERO);
    /// assert!(bus.prepare_to_sleep());
    /// ```
    #[must_use = "the owner must not sleep if this is false"]
    pub fn prepare_to_sleep(&mut self) -> bool {
        self.core.prepare_to_sleep()
    }
}
