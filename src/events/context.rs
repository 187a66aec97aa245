//! What a handler of [`Events`](super::Events) can see, send and ask for.

use std::fmt;
use std::marker::PhantomData;
use std::time::Duration;

use super::{AnyMessage, Engine, Message, To};
use crate::deliver::Call;
use crate::mail::{Envelope, Request};
use crate::retime::{Change, Select};
use crate::{Address, Clock, EntityId, Key, Letter, Time, TimerId};

/// A handler's view of the bus, for one call.
///
/// Whatever a handler sends or asks for is applied when the round ends, in the order that one
/// thread would have asked. Its sender is the entity that the handler is called for.
///
/// ```
/// # use {std::time::Duration, tickbus::events::*};
/// struct Greet(usize);
/// struct Hello;
/// struct Hi;
/// message!(Greet = "greet", Hello = "hello", Hi = "hi");
///
/// let mut events = Events::<Vec<Option<usize>>>::new();
/// events.on(|greet: &Greet, _, cx| cx.send(greet.0, Hello));
/// events.on(|_: &Hello, _, cx| cx.reply(Hi));
/// events.on(|_: &Hi, friends, cx| friends[cx.me()] = cx.from());
///
/// let mut friends = vec![None; 2];
/// events.send(0, Greet(1));
/// events.drain(Duration::ZERO, &mut friends);
/// assert_eq!(friends, [Some(1), None]);
/// ```
pub struct Context<'a, E> {
    pub(super) call: Call<'a, AnyMessage>,
    /// `None` for a message to a topic.
    pub(super) me: Option<EntityId>,
    pub(super) from: Option<EntityId>,
    pub(super) engine: PhantomData<fn() -> E>,
}

/// # The call
impl<E: Engine> Context<'_, E> {
    /// The entity that the handler is called for: the message's receiver or, as it
    /// [bubbles](super::Events::bubble), an ancestor.
    ///
    /// # Panics
    ///
    /// If the message was sent to a topic, when [`target`](Self::target) is `None`.
    #[inline]
    #[must_use]
    #[track_caller]
    pub fn me(&self) -> E::Entity {
        self.me
            .and_then(E::entity)
            .expect("tickbus: `me` needs a message to an entity, and this one went to a topic")
    }

    /// The entity that the message was first sent to. `None` if it was sent to a topic.
    #[inline]
    #[must_use]
    pub fn target(&self) -> Option<E::Entity> {
        self.call.header.entity().and_then(E::entity)
    }

    /// Where the message was sent.
    #[inline]
    #[must_use]
    pub fn to(&self) -> Address {
        self.call.header.to()
    }

    /// The entity that sent the message. It may be gone.
    #[inline]
    #[must_use]
    pub fn from(&self) -> Option<E::Entity> {
        self.from.and_then(E::entity)
    }

    /// The bus's time: see [`Context::now`](crate::Context::now).
    #[inline]
    #[must_use]
    pub fn now(&self) -> Duration {
        self.call.now()
    }

    /// The reading of a clock, or `None` if it is not on this bus.
    #[must_use]
    pub fn now_on(&self, clock: Clock) -> Option<u64> {
        self.call.shared.timers.now_on(clock)
    }

    /// When the message was due, if it is a timer on the bus's time. Otherwise [`now`](Self::now).
    #[inline]
    #[must_use]
    pub fn due(&self) -> Duration {
        self.call.due()
    }

    /// When the message was due, if it is a timer on `clock`.
    #[must_use]
    pub fn due_on(&self, clock: Clock) -> Option<u64> {
        self.call.due_on(clock)
    }

    /// How many drains have begun.
    #[inline]
    #[must_use]
    pub fn frame(&self) -> u64 {
        self.call.shared.counters.frame
    }

    /// When the timer with this address and key is due, as things stood when the round began.
    #[must_use]
    pub fn key_due<K>(&self, to: impl To<E, K>, key: Key) -> Option<Time> {
        self.call.shared.timers.key_due(to.address(), key)
    }

    /// The same context for a shorter time, for an adapter that must pass it on by value.
    #[inline]
    pub fn reborrow(&mut self) -> Context<'_, E> {
        Context { call: self.call.reborrow(), me: self.me, from: self.from, engine: PhantomData }
    }

    /// The receiver, whose own timers a cancel mutes at once.
    #[inline]
    fn receiver(&self) -> Address {
        self.me.map_or(self.to(), Address::Entity)
    }
}

/// # Sends and requests
impl<E: Engine> Context<'_, E> {
    /// Sends a message, for the next round.
    #[inline]
    pub fn send<K>(&mut self, to: impl To<E, K>, message: impl Into<AnyMessage>) {
        let me = self.me;
        self.call
            .send_in_place(|| Envelope::new(to.address(), None, message.into().or_sent_by(me)));
    }

    /// Sends a message to no entity: to the handlers of its type that take the whole world, and to
    /// the inboxes that subscribe to its [topic](Message::TOPIC).
    #[inline]
    pub fn publish<T: Message>(&mut self, message: T) {
        self.send(T::TOPIC, message);
    }

    /// Sends a message to the entity or the [inbox](Letter::from) that sent this one. With no
    /// sender, it becomes a dead letter.
    pub fn reply(&mut self, message: impl Into<AnyMessage>) {
        match self.call.sender().map(Address::Listener).or(self.from.map(Address::Entity)) {
            Some(sender) => self.send(sender, message),
            None => {
                let envelope =
                    Envelope::new(self.receiver(), None, message.into().or_sent_by(self.me));
                self.call.request(Request::Unanswerable(envelope));
            }
        }
    }

    /// Sends a message after a delay from [`now`](Self::now), and no sooner than the next drain.
    #[inline]
    pub fn send_after<K>(
        &mut self,
        delay: Duration,
        to: impl To<E, K>,
        message: impl Into<AnyMessage>,
    ) -> TimerId {
        self.call
            .schedule(Letter::new(to.address(), message.into().or_sent_by(self.me)).after(delay))
    }

    /// Sends a message once every `period`, until it is cancelled or its receiver is gone.
    pub fn send_every<K>(
        &mut self,
        period: Duration,
        to: impl To<E, K>,
        message: impl Into<AnyMessage> + Clone,
    ) -> TimerId {
        self.call
            .schedule(Letter::new(to.address(), message.into().or_sent_by(self.me)).every(period))
    }

    /// Sends a letter, and returns its timer's id if it is delayed.
    ///
    /// An entity that [replaces](Letter::keep_latest) a timer addressed to itself does not get the
    /// old one, even later in this round.
    pub fn post(&mut self, letter: Letter<impl Into<AnyMessage>>) -> Option<TimerId> {
        let letter = letter.convert(|message| message.into().or_sent_by(self.me));
        self.call.post(self.receiver(), letter)
    }

    /// Cancels a timer. If it is addressed to this entity, it is not delivered even later in this round.
    pub fn cancel(&mut self, timer: TimerId) {
        self.call.cancel(self.receiver(), timer);
    }

    /// Like [`cancel`](Self::cancel), for the timer with this address and key.
    pub fn cancel_key<K>(&mut self, to: impl To<E, K>, key: Key) {
        self.call.cancel_key(self.receiver(), to.address(), key);
    }

    /// Moves, pauses or slows timers when the round ends, like [`Bus::retime`](crate::Bus::retime).
    /// What is due in this round is still delivered.
    pub fn retime(&mut self, timers: impl Into<Select>, change: Change) {
        self.call.request(Request::Retime(timers.into(), change));
    }

    /// Cancels the timers that `owner` [owns](Letter::owned_by), when the round ends. Call it on
    /// despawning an entity, to free them before they are due and to end its
    /// [pause or speed](Select::owned_by).
    pub fn cancel_owned<K>(&mut self, owner: impl To<E, K>) {
        self.call.request(Request::CancelOwned(owner.address()));
    }
}

impl<E> fmt::Debug for Context<'_, E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Context")
            .field("me", &self.me)
            .field("from", &self.from)
            .field("now", &self.call.now())
            .finish_non_exhaustive()
    }
}
