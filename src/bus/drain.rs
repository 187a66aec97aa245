//! The calls that run handlers, and what they leave behind.

use std::time::Duration;

use super::builder::check_not_zero;
use super::execute;
use crate::command::Command;
use crate::mail::Envelope;
use crate::time::nanos;
use crate::{Bus, DeadLetter, Listener, ListenerId, Report, Topic};

/// # Delivering
impl<M: Send + Sync + 'static, L> Bus<M, L> {
    /// Runs one frame: takes in what was sent, adds `dt` to the time, and delivers in rounds.
    ///
    /// The first round is what was held over, the owner's sends, each producer's, and the due
    /// timers. What handlers send forms the next. It never waits for a producer.
    ///
    /// It looks at each open lane. Listeners, timers and clocks with nothing to do cost it nothing.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// # let mut bus = Bus::<_>::new();
    /// # let inbox = bus.add_inbox();
    /// bus.send_after(Duration::from_millis(20), inbox, "later");
    /// bus.send(inbox, "now");
    /// let dt = Duration::from_millis(16);
    /// bus.drain(dt);
    /// assert_eq!(bus.take_mail(inbox).unwrap().message, "now");
    /// assert!(bus.take_mail(inbox).is_none());
    /// bus.drain(dt);
    /// assert_eq!(bus.take_mail(inbox).unwrap().message, "later");
    /// ```
    ///
    /// # Panics
    ///
    /// A panic in a handler costs that one delivery. The drain finishes, then resumes the first
    /// panic, unless the bus was built with [`catch_panics`](crate::Builder::catch_panics). The bus
    /// stays usable either way.
    #[inline]
    pub fn drain(&mut self, dt: Duration) -> Report
    where
        L: Listener<M>,
    {
        self.drain_with(dt, &())
    }

    /// Like [`drain`](Self::drain), and lends the handlers a read-only
    /// [world](crate::Context::world).
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// struct Map { walls: Vec<u32> }
    /// struct Walker { cell: u32 }
    ///
    /// impl Listener<u32, Map> for Walker {
    ///     fn on_message(&mut self, cell: &u32, cx: &mut Context<'_, u32, Map>) -> bool {
    ///         if !cx.world().walls.contains(cell) {
    ///             self.cell = *cell;
    ///         }
    ///         true
    ///     }
    /// }
    ///
    /// let mut bus = Bus::new();
    /// let walker = bus.add(Walker { cell: 0 });
    /// bus.send(walker, 1);
    /// bus.send(walker, 2);
    /// bus.drain_with(Duration::from_millis(16), &Map { walls: vec![2] });
    /// assert_eq!(bus.get(walker).unwrap().cell, 1);
    /// ```
    ///
    /// # Panics
    ///
    /// Resumes a handler's panic, as [`drain`](Self::drain) does.
    #[inline]
    pub fn drain_with<C: ?Sized + Sync>(&mut self, dt: Duration, world: &C) -> Report
    where
        L: Listener<M, C>,
    {
        let (core, mut handlers) = self.lend(world);
        core.drain(nanos(dt), true, &mut handlers)
    }

    /// Like [`drain`](Self::drain), but leaves the lanes alone: for simulating a frame again after
    /// a [`restore`](Self::restore), when a loader's message must not land in the past.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// # let mut bus = Bus::<_>::new();
    /// # let inbox = bus.add_inbox();
    /// bus.producer().send(inbox, "texture loaded")?;
    /// assert_eq!(bus.drain_local(Duration::ZERO).inboxed, 0);
    /// assert_eq!(bus.drain(Duration::ZERO).inboxed, 1);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Panics
    ///
    /// Resumes a handler's panic, as [`drain`](Self::drain) does.
    pub fn drain_local(&mut self, dt: Duration) -> Report
    where
        L: Listener<M>,
    {
        self.drain_local_with(dt, &())
    }

    /// Like [`drain_local`](Self::drain_local), with a world.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// # let mut bus = Bus::new();
    /// let orc = bus.add(from_fn(|_, cx: &mut Context<_, str>| cx.world() == "night"));
    /// bus.send(orc, "hunt");
    /// assert_eq!(bus.drain_local_with(Duration::ZERO, "day").unhandled, 1);
    /// ```
    ///
    /// # Panics
    ///
    /// Resumes a handler's panic, as [`drain`](Self::drain) does.
    pub fn drain_local_with<C: ?Sized + Sync>(&mut self, dt: Duration, world: &C) -> Report
    where
        L: Listener<M, C>,
    {
        let (core, mut handlers) = self.lend(world);
        core.drain(nanos(dt), false, &mut handlers)
    }

    /// Lets `duration` pass, with a drain now, at each due time on the way, and at the end. So a
    /// fast-forward or a long hitch gives the same result as small steps.
    ///
    /// The report is the sum of those drains, each of which counts a frame. A repeat with a tiny
    /// period means as many drains as it has occurrences. Timers with no delay get up to
    /// [`max_rounds`](crate::Builder::max_rounds) more drains before time moves on.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// # let mut bus = Bus::new();
    /// let relay = bus.add(from_fn(|_, cx| {
    ///     cx.send_after(Duration::from_secs(1), cx.me(), ());
    ///     true
    /// }));
    /// bus.send(relay, ());
    /// // One drain of 10 s would make one call.
    /// assert_eq!(bus.run_for(Duration::from_secs(10)).delivered, 11);
    /// ```
    ///
    /// # Panics
    ///
    /// Resumes a handler's panic, as [`drain`](Self::drain) does.
    pub fn run_for(&mut self, duration: Duration) -> Report
    where
        L: Listener<M>,
    {
        self.run_for_with(duration, &())
    }

    /// Like [`run_for`](Self::run_for), with a world.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// # let mut bus = Bus::new();
    /// let orc = bus.add(from_fn(|_, cx: &mut Context<_, str>| cx.world() == "night"));
    /// bus.send_every(Duration::from_secs(1), orc, "hunt");
    /// assert_eq!(bus.run_for_with(Duration::from_secs(3), "day").unhandled, 3);
    /// ```
    ///
    /// # Panics
    ///
    /// Resumes a handler's panic, as [`drain`](Self::drain) does.
    pub fn run_for_with<C: ?Sized + Sync>(&mut self, duration: Duration, world: &C) -> Report
    where
        L: Listener<M, C>,
    {
        let (core, mut handlers) = self.lend(world);
        core.run_for(nanos(duration), &mut handlers)
    }

    /// Calls a listener at once, ahead of the queue, and returns whether it handled the message.
    ///
    /// What the handler sends joins the owner's sends. An inbox takes the message if it has room.
    ///
    /// ```
    /// # use tickbus::*;
    /// # let mut bus = Bus::new();
    /// let lock = bus.add(from_fn(|&word, _| word == "friend"));
    /// assert!(!bus.send_now(lock, "open"));
    /// assert!(bus.send_now(lock, "friend"));
    /// ```
    ///
    /// # Panics
    ///
    /// Resumes a handler's panic, as [`drain`](Self::drain) does.
    pub fn send_now(&mut self, id: ListenerId, message: M) -> bool
    where
        L: Listener<M>,
    {
        self.send_now_with(id, message, &())
    }

    /// Like [`send_now`](Self::send_now), with a world.
    ///
    /// ```
    /// # use tickbus::*;
    /// # let mut bus = Bus::new();
    /// let orc = bus.add(from_fn(|_, cx: &mut Context<_, str>| cx.world() == "night"));
    /// assert!(bus.send_now_with(orc, "hunt", "night"));
    /// ```
    ///
    /// # Panics
    ///
    /// Resumes a handler's panic, as [`drain`](Self::drain) does.
    pub fn send_now_with<C: ?Sized + Sync>(&mut self, id: ListenerId, message: M, world: &C) -> bool
    where
        L: Listener<M, C>,
    {
        let (core, mut handlers) = self.lend(world);
        let (handled_by, inboxed) =
            core.deliver_now(Envelope::new(id.into(), None, message), &mut handlers);
        handled_by.is_some() || inboxed
    }

    /// Calls a topic's listeners at once, one at a time, until one handles the message, and returns
    /// that one: the way input passes down a stack of menus.
    ///
    /// The highest [priority](Self::subscribe_with_priority) goes first, and ties go in the order of
    /// subscription. Inboxes are passed over. In all else it is like [`send_now`](Self::send_now).
    ///
    /// A topic's first offer puts its subscribers in order. Later ones cost only their calls.
    ///
    /// ```
    /// # use tickbus::*;
    /// const KEYS: Topic = Topic::named("keys");
    /// let mut bus = DynBus::<char>::new();
    /// let player = bus.add_boxed(from_fn(|_, _| true));
    /// let dialog = bus.add_boxed(from_fn(|key, _| matches!(key, 'y' | 'n')));
    /// bus.subscribe(player, KEYS);
    /// bus.subscribe_with_priority(dialog, KEYS, 10);
    ///
    /// assert_eq!(bus.offer(KEYS, 'y'), Some(dialog));
    /// assert_eq!(bus.offer(KEYS, 'w'), Some(player));
    /// ```
    ///
    /// # Panics
    ///
    /// Resumes a handler's panic, as [`drain`](Self::drain) does.
    pub fn offer(&mut self, topic: Topic, message: M) -> Option<ListenerId>
    where
        L: Listener<M>,
    {
        self.offer_with(topic, message, &())
    }

    /// Like [`offer`](Self::offer), with a world.
    ///
    /// ```
    /// # use tickbus::*;
    /// # let mut bus = Bus::new();
    /// # const PREY: Topic = Topic::named("prey");
    /// let orc = bus.add(from_fn(|_, cx: &mut Context<_, str>| cx.world() == "night"));
    /// bus.subscribe(orc, PREY);
    /// assert_eq!(bus.offer_with(PREY, "deer", "day"), None);
    /// assert_eq!(bus.offer_with(PREY, "deer", "night"), Some(orc));
    /// ```
    ///
    /// # Panics
    ///
    /// Resumes a handler's panic, as [`drain`](Self::drain) does.
    pub fn offer_with<C: ?Sized + Sync>(
        &mut self,
        topic: Topic,
        message: M,
        world: &C,
    ) -> Option<ListenerId>
    where
        L: Listener<M, C>,
    {
        let (core, mut handlers) = self.lend(world);
        core.deliver_now(Envelope::new(topic.into(), None, message), &mut handlers).0
    }

    /// Limits how many messages each drain delivers. A topic message counts as one.
    ///
    /// The rest is held over in order and goes first in the next drain, so nothing starves. A timer
    /// that is held over is late, but still pending, and can be cancelled.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// # let mut bus = Bus::<_>::new();
    /// # let inbox = bus.add_inbox();
    /// (0..10).for_each(|n| bus.send(inbox, n));
    /// bus.set_budget(Some(4));
    /// assert_eq!(bus.drain(Duration::ZERO).inboxed, 4);
    /// bus.set_budget(None);
    /// assert_eq!(bus.drain(Duration::ZERO).inboxed, 6);
    /// ```
    ///
    /// # Panics
    ///
    /// If `messages` is `Some(0)`.
    #[track_caller]
    pub fn set_budget(&mut self, messages: Option<usize>) {
        let budget = messages.unwrap_or(usize::MAX);
        check_not_zero("budget", budget);
        self.core.execute(Command::Budget(budget), None);
    }

    /// The report of the last drain, even if that ended by resuming a panic.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// # use std::panic::{AssertUnwindSafe, catch_unwind};
    /// # let mut bus = Bus::new();
    /// let script = bus.add(from_fn(|_, _| panic!("a bug in a mod")));
    /// bus.send(script, "run");
    /// assert!(catch_unwind(AssertUnwindSafe(|| bus.drain(Duration::ZERO))).is_err());
    /// assert_eq!(bus.last_report().panicked, 1);
    /// ```
    #[must_use]
    pub fn last_report(&self) -> Report {
        self.core.results().last_report
    }

    /// Takes the messages that could not be delivered, oldest first.
    ///
    /// They stay until taken, up to [`max_dead_letters`](crate::Builder::max_dead_letters).
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// # let mut bus = Bus::new();
    /// let orc = bus.add(from_fn(|_, _| true));
    /// bus.send(orc, "heal");
    /// bus.remove(orc);
    /// bus.drain(Duration::ZERO);
    /// let dead = bus.take_dead_letters();
    /// assert_eq!((dead[0].message, dead[0].reason), ("heal", DeadReason::NoListener));
    /// ```
    pub fn take_dead_letters(&mut self) -> Vec<DeadLetter<M>> {
        execute!(self, Command::TakeDeadLetters => DeadLetters)
    }
}
