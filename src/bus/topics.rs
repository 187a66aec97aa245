//! Subscriptions, and topics that keep their last value.

use crate::command::Command;
use crate::{Bus, ListenerId, Topic};

/// # Topics
impl<M: Send + Sync + 'static, L> Bus<M, L> {
    /// Subscribes a listener, which may be a [local](Self::add_local) one, to a topic. Subscribers get
    /// its messages in the order that they subscribed.
    ///
    /// Returns `false`, and changes nothing, if it is subscribed already or is no listener.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// # let mut bus = Bus::new();
    /// const ALARM: Topic = Topic::named("alarm");
    /// for _ in 0..3 {
    ///     let guard = bus.add(from_fn(|_, _| true));
    ///     bus.subscribe(guard, ALARM);
    /// }
    /// bus.send(ALARM, "intruder");
    /// assert_eq!(bus.drain(Duration::ZERO).delivered, 3);
    /// ```
    ///
    /// **An inbox is no listener.** It needs [`subscribe_inbox`](Self::subscribe_inbox), which can
    /// clone the messages:
    ///
    /// ```
    /// # use tickbus::*;
    /// # let mut bus = Bus::<&str>::new();
    /// # const ALARM: Topic = Topic::named("alarm");
    /// let log = bus.add_inbox();
    /// assert!(!bus.subscribe(log.id(), ALARM)); // nothing happened
    /// assert!(bus.subscribe_inbox(log, ALARM));
    /// ```
    pub fn subscribe(&mut self, id: ListenerId, topic: Topic) -> bool {
        self.core.subscribe(id, topic, None)
    }

    /// Like [`subscribe`](Self::subscribe), with a priority for [`offer`](Self::offer) other than 0.
    ///
    /// A listener that is subscribed already keeps its place and gets the new priority.
    ///
    /// **Only `offer` heeds priorities.** A message that is sent or posted to the topic reaches every
    /// subscriber, in the order that they subscribed, whatever their handlers return.
    ///
    /// ```
    /// # use tickbus::*;
    /// # let mut bus = Bus::new();
    /// const KEYS: Topic = Topic::named("keys");
    /// let [game, menu] = [(); 2].map(|()| bus.add(from_fn(|_, _| true)));
    /// bus.subscribe(game, KEYS);
    /// bus.subscribe_with_priority(menu, KEYS, 1);
    /// assert_eq!(bus.offer(KEYS, 'w'), Some(menu));
    /// bus.subscribe_with_priority(menu, KEYS, -1);
    /// assert_eq!(bus.offer(KEYS, 'w'), Some(game));
    /// ```
    pub fn subscribe_with_priority(&mut self, id: ListenerId, topic: Topic, priority: i32) -> bool {
        self.core.subscribe(id, topic, Some(priority))
    }

    /// Unsubscribes a listener, an [inbox](crate::Inbox::id) or a receiver. Returns whether it was
    /// subscribed.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// # let mut bus = Bus::new();
    /// # const ALARM: Topic = Topic::named("alarm");
    /// let guard = bus.add(from_fn(|_, _| true));
    /// bus.subscribe(guard, ALARM);
    /// bus.send(ALARM, "intruder");
    /// assert!(bus.unsubscribe(guard, ALARM)); // subscribers are looked up on delivery
    /// assert_eq!(bus.drain(Duration::ZERO).delivered, 0);
    /// ```
    pub fn unsubscribe(&mut self, id: ListenerId, topic: Topic) -> bool {
        self.core.unsubscribe(id, topic)
    }

    /// A topic's listeners and inboxes in the order that they subscribed, then its
    /// [local](crate::local) subscribers.
    ///
    /// ```
    /// # use tickbus::*;
    /// # let mut bus = Bus::<u32>::new();
    /// # let inbox = bus.add_inbox();
    /// # const ALARM: Topic = Topic::named("alarm");
    /// bus.subscribe_inbox(inbox, ALARM);
    /// assert!(bus.subscribers(ALARM).eq([inbox.id()]));
    /// ```
    pub fn subscribers(&self, topic: Topic) -> impl Iterator<Item = ListenerId> {
        self.core
            .state()
            .topics
            .subscribers(topic)
            .iter()
            .chain(self.core.locals().subscribers(topic))
    }

    /// Sets whether a topic keeps the last message that a drain delivered to it. `false` drops the
    /// value.
    ///
    /// A new subscriber gets a clone at the start of the next round, ahead of any newer message and
    /// outside the budget. A message that is kept is no dead letter, even if nobody subscribes.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// # let mut bus = Bus::<u32>::new();
    /// const LIVES: Topic = Topic::named("lives");
    /// bus.keep_last(LIVES, true);
    /// bus.send(LIVES, 3);
    /// bus.drain(Duration::ZERO);
    ///
    /// let hud = bus.add_inbox();
    /// bus.subscribe_inbox(hud, LIVES);
    /// bus.drain(Duration::ZERO);
    /// assert_eq!(bus.take_mail(hud).unwrap().message, 3);
    /// ```
    #[doc(alias = "retain", alias = "sticky")]
    pub fn keep_last(&mut self, topic: Topic, keep: bool)
    where
        M: Clone,
    {
        self.core.execute(Command::KeepLast(topic, keep.then_some(M::clone)), None);
    }

    /// The value that a topic has [kept](Self::keep_last).
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// # let mut bus = Bus::<u32>::new();
    /// # const LIVES: Topic = Topic::named("lives");
    /// bus.keep_last(LIVES, true);
    /// bus.send(LIVES, 3);
    /// assert_eq!(bus.last(LIVES), None);
    /// bus.drain(Duration::ZERO);
    /// assert_eq!(bus.last(LIVES), Some(&3));
    /// ```
    #[must_use]
    pub fn last(&self, topic: Topic) -> Option<&M> {
        self.core.state().kept.last(topic).map(|last| &last.message)
    }
}
