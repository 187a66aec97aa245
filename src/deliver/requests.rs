//! What a handler can send and ask for.

use std::time::Duration;

use super::Mute;
use crate::mail::{Envelope, Request};
use crate::retime::{Change, Select};
use crate::{Address, Context, Key, Letter, ListenerId, Time, TimerId, Topic};

/// # Sends and requests
impl<M, C: ?Sized> Context<'_, M, C> {
    /// Sends a message, for the next round.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// # let mut bus = Bus::new();
    /// let countdown = bus.add(from_fn(|&n: &u32, cx| {
    ///     if n > 1 {
    ///         cx.send(cx.me(), n - 1);
    ///     }
    ///     true
    /// }));
    /// bus.send(countdown, 3);
    /// assert_eq!(bus.drain(Duration::ZERO).rounds, 3);
    /// ```
    #[inline]
    pub fn send(&mut self, to: impl Into<Address>, message: M) {
        self.call.send(Envelope::new(to.into(), Some(self.me), message));
    }

    /// Sends a message to [`from`](Self::from). With no sender, it becomes a dead letter.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// # let mut bus = Bus::new();
    /// # let inbox = bus.add_inbox();
    /// let server = bus.add(from_fn(|_, cx| {
    ///     cx.reply("pong");
    ///     true
    /// }));
    /// bus.post(Letter::new(server, "ping").from(inbox.id()));
    /// bus.drain(Duration::ZERO);
    /// assert_eq!(bus.take_mail(inbox).unwrap().message, "pong");
    /// ```
    #[inline]
    pub fn reply(&mut self, message: M) {
        match self.from() {
            Some(sender) => self.send(sender, message),
            None => {
                let envelope = Envelope::new(self.me.into(), Some(self.me), message);
                self.call.request(Request::Unanswerable(envelope));
            }
        }
    }

    /// Sends a message after a delay from [`now`](Self::now), and no sooner than the next drain.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// # let mut bus = Bus::new();
    /// let bomb = bus.add(from_fn(|_, cx| {
    ///     cx.send_after(Duration::from_secs(3), Topic::named("blasts"), "boom");
    ///     true
    /// }));
    /// bus.send(bomb, "light");
    /// bus.drain(Duration::from_secs(1));
    /// assert_eq!(bus.next_due(), Some(Duration::from_secs(4)));
    /// ```
    #[inline]
    pub fn send_after(&mut self, delay: Duration, to: impl Into<Address>, message: M) -> TimerId {
        self.call.schedule(Letter::new(to, message).from(self.me).after(delay))
    }

    /// Sends a message once every `period`, until it is cancelled.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// # let mut bus = Bus::new();
    /// # let inbox = bus.add_inbox();
    /// let siren = bus.add(from_fn(move |_, cx| {
    ///     cx.send_every(Duration::from_secs(1), inbox, "wail");
    ///     true
    /// }));
    /// bus.send_now(siren, "start");
    /// assert_eq!(bus.drain(Duration::from_secs(3)).inboxed, 3);
    /// ```
    pub fn send_every(&mut self, period: Duration, to: impl Into<Address>, message: M) -> TimerId
    where
        M: Clone,
    {
        self.call.schedule(Letter::new(to, message).from(self.me).every(period))
    }

    /// Sends a letter, and returns its timer's id if it is delayed.
    ///
    /// A listener that [replaces](Letter::keep_latest) a timer addressed to itself does not get the old
    /// one, even later in this round.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// # let mut bus = Bus::new();
    /// # let inbox = bus.add_inbox();
    /// let orc = bus.add(from_fn(move |_, cx| {
    ///     cx.post(Letter::new(inbox, "redraw").keep_first(Key::new(0)));
    ///     true
    /// }));
    /// (0..5).for_each(|_| bus.send(orc, "hit"));
    /// assert_eq!(bus.drain(Duration::ZERO).inboxed, 1);
    /// ```
    #[inline]
    pub fn post(&mut self, letter: Letter<M>) -> Option<TimerId> {
        let sender = letter.envelope.header.sender().unwrap_or(self.me);
        self.call.post(self.me.into(), letter.from(sender))
    }

    /// Cancels a timer. If it is addressed directly to this listener, it is not delivered even later
    /// in this round.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// # let mut bus = Bus::new();
    /// enum Msg { Defuse(TimerId), Explode }
    /// let bomb = bus.add(from_fn(|message, cx| {
    ///     match *message {
    ///         Msg::Defuse(fuse) => cx.cancel(fuse),
    ///         Msg::Explode => panic!("too late"),
    ///     }
    ///     true
    /// }));
    /// let fuse = bus.send_after(Duration::from_secs(2), bomb, Msg::Explode);
    /// bus.send_after(Duration::from_secs(1), bomb, Msg::Defuse(fuse));
    /// assert_eq!(bus.drain(Duration::from_secs(3)).cancelled, 1); // both were due
    /// ```
    #[inline]
    pub fn cancel(&mut self, timer: TimerId) {
        self.call.cancel(self.me.into(), timer);
    }

    /// Like [`cancel`](Self::cancel), for the timer with this address and key.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// # let mut bus = Bus::new();
    /// const POISON: Key = Key::named("poison");
    /// let orc = bus.add(from_fn(|&message, cx| {
    ///     if message == "antidote" {
    ///         cx.cancel_key(cx.me(), POISON);
    ///     }
    ///     true
    /// }));
    /// bus.post(Letter::new(orc, "sting").every(Duration::from_secs(1)).keep_first(POISON));
    /// bus.send_now(orc, "antidote");
    /// assert_eq!(bus.pending_timers(), 0);
    /// ```
    pub fn cancel_key(&mut self, to: impl Into<Address>, key: Key) {
        self.call.cancel_key(self.me.into(), to.into(), key);
    }

    /// Moves, pauses or slows timers when the round ends, like [`Bus::retime`](crate::Bus::retime).
    /// What is due in this round is still delivered.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*, tickbus::retime::*};
    /// # let mut bus = Bus::new();
    /// const SHIELD: Key = Key::named("shield");
    /// let hero = bus.add(from_fn(|_, cx| {
    ///     cx.retime((cx.me(), SHIELD), Change::extend(Duration::from_secs(10)));
    ///     true
    /// }));
    /// bus.post(Letter::new(hero, "shield ends").after(Duration::from_secs(5)).keep_latest(SHIELD));
    /// (0..2).for_each(|_| bus.send(hero, "potion"));
    /// bus.drain(Duration::ZERO);
    /// assert_eq!(bus.next_due(), Some(Duration::from_secs(25)));
    /// ```
    pub fn retime(&mut self, timers: impl Into<Select>, change: Change) {
        self.call.request(Request::Retime(timers.into(), change));
    }

    /// When the timer with this address and key is due, as things stood when the round began.
    ///
    /// So it shows neither what this round has posted, nor a one-shot timer that this round delivers.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// # let mut bus = Bus::new();
    /// const COOLDOWN: Key = Key::named("cooldown");
    /// let mage = bus.add(from_fn(|_, cx| cx.key_due(cx.me(), COOLDOWN).is_none()));
    /// assert!(bus.send_now(mage, "cast"));
    /// bus.post(Letter::new(mage, "ready").after(Duration::from_secs(8)).keep_first(COOLDOWN));
    /// assert!(!bus.send_now(mage, "cast"));
    /// ```
    #[must_use]
    pub fn key_due(&self, to: impl Into<Address>, key: Key) -> Option<Time> {
        self.call.shared.timers.key_due(to.into(), key)
    }

    /// Subscribes this listener, from the next round on.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// # let mut bus = Bus::new();
    /// const ALARM: Topic = Topic::named("alarm");
    /// let guard = bus.add(from_fn(|_, cx| {
    ///     cx.subscribe(ALARM);
    ///     true
    /// }));
    /// bus.send_now(guard, "go on duty");
    /// bus.send(ALARM, "intruder");
    /// assert_eq!(bus.drain(Duration::ZERO).delivered, 1);
    /// ```
    pub fn subscribe(&mut self, topic: Topic) {
        self.call.request(Request::Subscribe(self.me, topic, None));
    }

    /// Subscribes this listener, with a priority for [`Bus::offer`](crate::Bus::offer).
    ///
    /// ```
    /// # use tickbus::*;
    /// # let mut bus = Bus::new();
    /// const KEYS: Topic = Topic::named("keys");
    /// let [game, menu] = [(); 2].map(|()| bus.add(from_fn(|_, cx| {
    ///     cx.subscribe_with_priority(KEYS, 10);
    ///     true
    /// })));
    /// bus.subscribe(game, KEYS);
    /// bus.send_now(menu, "open");
    /// assert_eq!(bus.offer(KEYS, "escape"), Some(menu));
    /// ```
    pub fn subscribe_with_priority(&mut self, topic: Topic, priority: i32) {
        self.call.request(Request::Subscribe(self.me, topic, Some(priority)));
    }

    /// Unsubscribes this listener, which hears no more of the topic even in this round.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// # let mut bus = Bus::new();
    /// const KILLS: Topic = Topic::named("kills");
    /// let first_blood = bus.add(from_fn(|_, cx| {
    ///     cx.unsubscribe(KILLS);
    ///     true
    /// }));
    /// bus.subscribe(first_blood, KILLS);
    /// (0..3).for_each(|n| bus.send(KILLS, n));
    /// assert_eq!(bus.drain(Duration::ZERO).delivered, 1);
    /// ```
    pub fn unsubscribe(&mut self, topic: Topic) {
        if self.call.shared.topics.has(self.me, topic) {
            self.call.log.mutes.add(self.me.into(), Mute::Topic(topic), (self.call.position, None));
        }
        self.call.request(Request::Unsubscribe(self.me, topic));
    }

    /// Removes a listener or an inbox. A listener that removes itself is not called again.
    ///
    /// The owner can get removed listeners from [`Bus::take_removed`](crate::Bus::take_removed).
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// # let mut bus = Bus::new();
    /// let coin = bus.add(from_fn(|_, cx| {
    ///     cx.remove(cx.me());
    ///     true
    /// }));
    /// bus.send(coin, "player 1 picks it up");
    /// bus.send(coin, "player 2 picks it up");
    /// let report = bus.drain(Duration::ZERO);
    /// assert_eq!((report.delivered, report.dead), (1, 1));
    /// ```
    pub fn remove(&mut self, id: ListenerId) {
        if id == self.me {
            self.stamp.leave();
        }
        // A spawned id may be of this round, and not in the directory yet.
        if !id.is_fixed() || self.directory.slot(id).is_some() {
            self.call.request(Request::Remove(id));
        }
    }
}
