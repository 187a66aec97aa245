//! What a handler can see.

use std::fmt;
use std::time::Duration;

use super::Call;
use crate::state::{Directory, Stamp};
use crate::{Address, Clock, ListenerId};

/// A handler's view of the bus, for one call.
///
/// Whatever a handler sends or asks for is applied when the round ends, in the order that one
/// thread would have asked. That is why a parallel drain gives the same result as a serial one.
///
/// A listener can also *mute* what the rest of the round would bring it, at once: by removing
/// itself, by unsubscribing, and by cancelling or replacing a timer that is addressed directly to
/// it. So address timeouts to yourself.
///
/// ```
/// # use {std::time::Duration, tickbus::*};
/// # let mut bus = Bus::new();
/// let log = bus.add_inbox();
/// let guard = bus.add(from_fn(move |_, cx| {
///     cx.send(log, "halt!");
///     cx.send_after(Duration::from_secs(5), log, "must have been the wind");
///     true
/// }));
/// bus.send(guard, "noise");
/// assert_eq!(bus.drain(Duration::ZERO).inboxed, 1);
/// assert_eq!(bus.drain(Duration::from_secs(5)).inboxed, 1);
/// ```
pub struct Context<'a, M, C: ?Sized = ()> {
    pub(super) me: ListenerId,
    pub(super) stamp: &'a mut Stamp,
    pub(super) world: &'a C,
    pub(super) directory: &'a Directory,
    pub(super) call: Call<'a, M>,
}

/// # The call
impl<'a, M, C: ?Sized> Context<'a, M, C> {
    /// The id of the listener being called.
    ///
    /// ```
    /// # use tickbus::*;
    /// # let mut bus = Bus::new();
    /// let orc = bus.add(from_fn(|&target, cx| target == cx.me()));
    /// assert!(bus.send_now(orc, orc));
    /// ```
    #[inline]
    #[must_use]
    pub fn me(&self) -> ListenerId {
        self.me
    }

    /// The listener that sent the message. `None` from outside, unless a [`Letter`](crate::Letter)
    /// names one.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// # let mut bus = Bus::new();
    /// let king = bus.add_inbox().id();
    /// let guard = bus.add(from_fn(move |_, cx| cx.from() == Some(king)));
    /// bus.post(Letter::new(guard, "open the gate").from(king));
    /// bus.send(guard, "open the gate");
    /// let report = bus.drain(Duration::ZERO);
    /// assert_eq!((report.delivered, report.unhandled), (2, 1));
    /// ```
    #[inline]
    #[must_use]
    pub fn from(&self) -> Option<ListenerId> {
        self.call.sender()
    }

    /// Where the message was sent: to this listener, or to the topic that brought it here.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// const ALARM: Topic = Topic::named("alarm");
    /// let mut bus = Bus::new();
    /// let guard = bus.add(from_fn(|_: &&str, cx| cx.to() == ALARM.into()));
    /// bus.subscribe(guard, ALARM);
    /// bus.send(ALARM, "wake up");
    /// bus.send(guard, "wake up");
    /// assert_eq!(bus.drain(Duration::ZERO).unhandled, 1);
    /// ```
    #[inline]
    #[must_use]
    #[doc(alias = "topic")]
    pub fn to(&self) -> Address {
        self.call.header.sent_to(self.call.shared.extras)
    }

    /// The bus's time.
    ///
    /// It includes this drain's `dt`, and is the same for every call in the drain. With
    /// [exact timing](crate::Builder::exact_timing), it is the time of the step.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// # let mut bus = Bus::new();
    /// let shop = bus.add(from_fn(|_, cx| cx.now() < Duration::from_secs(60)));
    /// assert!(bus.send_now(shop, "buy"));
    /// bus.drain(Duration::from_secs(60));
    /// assert!(!bus.send_now(shop, "buy"));
    /// ```
    #[inline]
    #[must_use]
    pub fn now(&self) -> Duration {
        self.call.now()
    }

    /// The reading of a clock, or `None` if it is not on this bus.
    ///
    /// ```
    /// # use tickbus::*;
    /// # let mut bus = Bus::new();
    /// let turns = bus.add_clock();
    /// let market = bus.add(from_fn(move |_, cx| cx.now_on(turns) == Some(7)));
    /// bus.advance(turns, 7);
    /// assert!(bus.send_now(market, "trade"));
    /// ```
    #[must_use]
    pub fn now_on(&self, clock: Clock) -> Option<u64> {
        self.call.shared.timers.now_on(clock)
    }

    /// When the message was due, if it is a timer on the bus's time. Otherwise [`now`](Self::now).
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// # let mut bus = Bus::new();
    /// let log = bus.add_inbox();
    /// let gun = bus.add(from_fn(move |_, cx| {
    ///     cx.send(log, cx.now() - cx.due()); // how far into the frame the bullet has flown
    ///     true
    /// }));
    /// bus.send_after(Duration::from_millis(10), gun, Duration::ZERO);
    /// bus.drain(Duration::from_millis(16));
    /// assert_eq!(bus.take_mail(log).unwrap().message, Duration::from_millis(6));
    /// ```
    #[inline]
    #[must_use]
    pub fn due(&self) -> Duration {
        self.call.due()
    }

    /// When the message was due, if it is a timer on `clock`.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// # let mut bus = Bus::new();
    /// let (turns, log) = (bus.add_clock(), bus.add_inbox());
    /// let farm = bus.add(from_fn(move |_, cx| {
    ///     cx.send(log, cx.due_on(turns));
    ///     true
    /// }));
    /// bus.post(Letter::new(farm, None).after(turns.units(2)));
    /// bus.advance(turns, 5);
    /// bus.drain(Duration::ZERO);
    /// assert_eq!(bus.take_mail(log).unwrap().message, Some(2));
    /// ```
    #[inline]
    #[must_use]
    pub fn due_on(&self, clock: Clock) -> Option<u64> {
        self.call.due_on(clock)
    }

    /// How many drains have begun.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// # let mut bus = Bus::new();
    /// let lazy = bus.add(from_fn(|_, cx| cx.frame() % 2 == 0));
    /// bus.send_every(Duration::ZERO, lazy, "think");
    /// assert_eq!(bus.drain(Duration::ZERO).unhandled, 1); // frame 1
    /// assert_eq!(bus.drain(Duration::ZERO).unhandled, 0);
    /// ```
    #[inline]
    #[must_use]
    pub fn frame(&self) -> u64 {
        self.call.shared.counters.frame
    }

    /// The world that [`Bus::drain_with`](crate::Bus::drain_with) lent.
    ///
    /// The borrow outlives that of the context, so a handler can send while it reads.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// # let mut bus = Bus::new();
    /// let herald = bus.add(from_fn(|&news, cx: &mut Context<_, [Inbox]>| {
    ///     for &town in cx.world() {
    ///         cx.send(town, news);
    ///     }
    ///     true
    /// }));
    /// let towns = [bus.add_inbox(), bus.add_inbox()];
    /// bus.send(herald, "peace");
    /// assert_eq!(bus.drain_with(Duration::ZERO, &towns[..]).inboxed, 2);
    /// ```
    #[inline]
    #[must_use]
    pub fn world(&self) -> &'a C {
        self.world
    }
}

impl<M, C: ?Sized> fmt::Debug for Context<'_, M, C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Context")
            .field("me", &self.me)
            .field("from", &self.from())
            .field("now", &self.now())
            .finish_non_exhaustive()
    }
}
