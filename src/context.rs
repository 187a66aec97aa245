//! What a handler can see and ask for.

use std::fmt;
use std::time::Duration;

use crate::id::Issuer;
use crate::mail::{Envelope, Firing, Keep, Outbox, Post, Request};
use crate::roster::Stamp;
use crate::round::{Mute, Mutes, View};
use crate::{Address, Clock, Key, Letter, ListenerId, Time, TimerId, Topic};

/// A handler's view of the bus, for one call.
///
/// Whatever a handler sends or asks for is applied when the round ends, in the order that one
/// thread would have asked. That is why a parallel drain gives the same result as a serial one.
///
/// A listener can also *mute* what the rest of the round would bring it, at once: by removing
/// itself, by unsubscribing, and by cancelling or replacing a timer that is addressed directly to
/// it. So address timeouts to yourself.
pub struct Context<'a, M, C: ?Sized = ()> {
    pub(crate) me: ListenerId,
    pub(crate) from: Option<ListenerId>,
    pub(crate) firing: Option<&'a Firing>,
    /// The call's place in the round.
    pub(crate) position: u64,
    pub(crate) timers_set: u32,
    pub(crate) view: &'a View<'a, M, C>,
    pub(crate) stamp: &'a mut Stamp,
    pub(crate) outbox: &'a mut Outbox<M>,
    pub(crate) mutes: &'a mut Mutes,
}

impl<'a, M, C: ?Sized> Context<'a, M, C> {
    /// The id of the listener being called.
    #[inline]
    #[must_use]
    pub fn me(&self) -> ListenerId {
        self.me
    }

    /// The listener that sent the message. `None` from outside, unless a [`Letter`] names one.
    #[inline]
    #[must_use]
    pub fn from(&self) -> Option<ListenerId> {
        self.from
    }

    /// The bus's time.
    #[inline]
    #[must_use]
    pub fn now(&self) -> Duration {
        Duration::from_nanos(self.view.timers.now())
    }

    /// The reading of a clock, or `None` if it is not on this bus.
    #[must_use]
    pub fn now_on(&self, clock: Clock) -> Option<u64> {
        self.view.timers.now_on(clock)
    }

    /// When the message was due, if it is a timer on the bus's time. Otherwise [`now`](Self::now).
    #[inline]
    #[must_use]
    pub fn due(&self) -> Duration {
        self.due_on(Clock::BUS).map_or_else(|| self.now(), Duration::from_nanos)
    }

    /// When the message was due, if it is a timer on `clock`.
    #[inline]
    #[must_use]
    pub fn due_on(&self, clock: Clock) -> Option<u64> {
        self.firing.filter(|firing| firing.clock == clock).map(|firing| firing.due)
    }

    /// How many drains have begun.
    #[inline]
    #[must_use]
    pub fn frame(&self) -> u64 {
        self.view.frame
    }

    /// The world that [`Bus::drain_with`](crate::Bus::drain_with) lent.
    #[inline]
    #[must_use]
    pub fn world(&self) -> &'a C {
        self.view.world
    }

    /// Sends a message, for the next round.
    #[inline]
    pub fn send(&mut self, to: impl Into<Address>, message: M) {
        self.outbox.mail.push(Envelope::new(to.into(), Some(self.me), message));
    }

    /// Sends a message to [`from`](Self::from). With no sender, it becomes a dead letter.
    #[inline]
    pub fn reply(&mut self, message: M) {
        match self.from {
            Some(sender) => self.send(sender, message),
            None => {
                let envelope = Envelope::new(self.me.into(), Some(self.me), message);
                self.outbox.request(Request::Unanswerable(envelope));
            }
        }
    }

    /// Sends a message after a delay from [`now`](Self::now), and no sooner than the next drain.
    #[inline]
    pub fn send_after(&mut self, delay: Duration, to: impl Into<Address>, message: M) -> TimerId {
        self.schedule(Letter::new(to, message).from(self.me).after(delay))
    }

    /// Sends a message once every `period`, until it is cancelled.
    pub fn send_every(&mut self, period: Duration, to: impl Into<Address>, message: M) -> TimerId
    where
        M: Clone,
    {
        self.schedule(Letter::new(to, message).from(self.me).every(period))
    }

    /// Sends a letter, and returns its timer's id if it is delayed.
    #[inline]
    pub fn post(&mut self, letter: Letter<M>) -> Option<TimerId> {
        let sender = letter.envelope.header.sender().unwrap_or(self.me);
        let letter = letter.from(sender);
        if !letter.options.is_delayed() {
            self.outbox.post(Post { letter, id: None });
            return None;
        }
        if letter.options.keep == Some(Keep::Latest) && letter.to() == self.me.into() {
            self.mute_timer(Mute::ReplacedKey(letter.options.key));
        }
        Some(self.schedule(letter))
    }

    #[inline]
    fn schedule(&mut self, letter: Letter<M>) -> TimerId {
        let call = self.view.first_call + self.position;
        let id = TimerId::new(Issuer::Handler { call, nth: self.timers_set });
        self.timers_set += 1;
        self.outbox.request(Request::Post(Post { letter, id: Some(id) }));
        id
    }

    /// Cancels a timer. If it is addressed directly to this listener, it is not delivered even later
    /// in this round.
    #[inline]
    pub fn cancel(&mut self, timer: TimerId) {
        self.mute_timer(Mute::Timer(timer));
        self.outbox.request(Request::Cancel(timer));
    }

    /// Like [`cancel`](Self::cancel), for the timer with this address and key.
    pub fn cancel_key(&mut self, to: impl Into<Address>, key: Key) {
        let to = to.into();
        if to == self.me.into() {
            self.mute_timer(Mute::CancelledKey(key));
        }
        self.outbox.request(Request::CancelKey(to, key));
    }

    /// When the timer with this address and key is due, as things stood when the round began.
    #[must_use]
    pub fn key_due(&self, to: impl Into<Address>, key: Key) -> Option<Time> {
        self.view.timers.key_due(to.into(), key)
    }

    /// Subscribes this listener, from the next round on.
    pub fn subscribe(&mut self, topic: Topic) {
        self.outbox.request(Request::Subscribe(self.me, topic, None));
    }

    /// Subscribes this listener, with a priority for [`Bus::offer`](crate::Bus::offer).
    pub fn subscribe_with_priority(&mut self, topic: Topic, priority: i32) {
        self.outbox.request(Request::Subscribe(self.me, topic, Some(priority)));
    }

    /// Unsubscribes this listener, which hears no more of the topic even in this round.
    pub fn unsubscribe(&mut self, topic: Topic) {
        self.mutes.insert((self.me, Mute::Topic(topic)));
        self.outbox.request(Request::Unsubscribe(self.me, topic));
    }

    /// Removes a listener or an inbox. A listener that removes itself is not called again.
    ///
    /// The owner can get removed listeners from [`Bus::take_removed`](crate::Bus::take_removed).
    pub fn remove(&mut self, id: ListenerId) {
        if id == self.me {
            self.stamp.leave();
        }
        self.outbox.request(Request::Remove(id));
    }

    #[inline]
    fn mute_timer(&mut self, mute: Mute) {
        if self.view.has_timers {
            self.mutes.insert((self.me, mute));
        }
    }
}

impl<M, C: ?Sized> fmt::Debug for Context<'_, M, C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Context")
            .field("me", &self.me)
            .field("from", &self.from)
            .field("now", &self.now())
            .finish_non_exhaustive()
    }
}
