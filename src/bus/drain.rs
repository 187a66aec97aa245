//! The calls that run handlers, and what they leave behind.

use std::mem;
use std::time::Duration;

use crate::builder::check_not_zero;
use crate::drain::Drain;
use crate::save::Step;
use crate::time::nanos;
use crate::{Bus, DeadLetter, Listener, ListenerId, Report, Topic};

/// # Delivering
impl<M: Send + Sync + 'static, L> Bus<M, L> {
    /// Runs one frame: takes in what was sent, adds `dt` to the time, and delivers in rounds.
    ///
    /// The first round is what was held over, the owner's sends, each producer's, and the due
    /// timers. What handlers send forms the next. It never waits for a producer.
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
    #[inline]
    pub fn drain_with<C: ?Sized + Sync>(&mut self, dt: Duration, world: &C) -> Report
    where
        L: Listener<M, C>,
    {
        self.lend(world).run(nanos(dt), true)
    }

    /// Like [`drain`](Self::drain), but leaves the lanes alone: for simulating a frame again after
    /// a [`restore`](Self::restore), when a loader's message must not land in the past.
    pub fn drain_local(&mut self, dt: Duration) -> Report
    where
        L: Listener<M>,
    {
        self.drain_local_with(dt, &())
    }

    /// Like [`drain_local`](Self::drain_local), with a world.
    pub fn drain_local_with<C: ?Sized + Sync>(&mut self, dt: Duration, world: &C) -> Report
    where
        L: Listener<M, C>,
    {
        self.lend(world).run(nanos(dt), false)
    }

    /// Lets `duration` pass, with a drain now, at each due time on the way, and at the end. So a
    /// fast-forward or a long hitch gives the same result as small steps.
    ///
    /// The report is the sum of those drains, each of which counts a frame. A repeat with a tiny
    /// period means as many drains as it has occurrences. Timers with no delay get up to
    /// [`max_rounds`](crate::Builder::max_rounds) more drains before time moves on.
    pub fn run_for(&mut self, duration: Duration) -> Report
    where
        L: Listener<M>,
    {
        self.run_for_with(duration, &())
    }

    /// Like [`run_for`](Self::run_for), with a world.
    pub fn run_for_with<C: ?Sized + Sync>(&mut self, duration: Duration, world: &C) -> Report
    where
        L: Listener<M, C>,
    {
        self.lend(world).run_for(nanos(duration))
    }

    /// Calls a listener at once, ahead of the queue, and returns whether it handled the message.
    ///
    /// What the handler sends joins the owner's sends. An inbox takes the message if it has room.
    /// Panics are treated as in [`drain`](Self::drain).
    pub fn send_now(&mut self, id: ListenerId, message: M) -> bool
    where
        L: Listener<M>,
    {
        self.send_now_with(id, message, &())
    }

    /// Like [`send_now`](Self::send_now), with a world.
    pub fn send_now_with<C: ?Sized + Sync>(&mut self, id: ListenerId, message: M, world: &C) -> bool
    where
        L: Listener<M, C>,
    {
        self.lend(world).send_now(id, message)
    }

    /// Calls a topic's listeners at once, one at a time, until one handles the message, and returns
    /// that one: the way input passes down a stack of menus.
    ///
    /// The highest [priority](Self::subscribe_with_priority) goes first, and ties go in the order of
    /// subscription. Inboxes are passed over. In all else it is like [`send_now`](Self::send_now).
    pub fn offer(&mut self, topic: Topic, message: M) -> Option<ListenerId>
    where
        L: Listener<M>,
    {
        self.offer_with(topic, message, &())
    }

    /// Like [`offer`](Self::offer), with a world.
    pub fn offer_with<C: ?Sized + Sync>(
        &mut self,
        topic: Topic,
        message: M,
        world: &C,
    ) -> Option<ListenerId>
    where
        L: Listener<M, C>,
    {
        self.lend(world).offer(topic, message)
    }

    #[inline]
    fn lend<'a, C: ?Sized>(&'a mut self, world: &'a C) -> Drain<'a, M, L, C> {
        Drain { router: &mut self.router, shop: &mut self.shop, world }
    }

    /// Limits how many messages each drain delivers. A topic message counts as one.
    ///
    /// The rest is held over in order and goes first in the next drain, so nothing starves. A timer
    /// that is held over is late, but still pending, and can be cancelled.
    ///
    /// # Panics
    ///
    /// If `messages` is `Some(0)`.
    #[track_caller]
    pub fn set_budget(&mut self, messages: Option<usize>) {
        let budget = messages.unwrap_or(usize::MAX);
        check_not_zero("budget", budget);
        self.router.record(|_| Step::Budget(budget));
        self.router.limits.budget = budget;
    }

    /// The report of the last drain, even if that ended by resuming a panic.
    #[must_use]
    pub fn last_report(&self) -> Report {
        self.router.state.last_report
    }

    /// Takes the messages that could not be delivered, oldest first.
    pub fn take_dead_letters(&mut self) -> Vec<DeadLetter<M>> {
        self.router.record(|_| Step::TakeDeadLetters);
        mem::take(&mut self.router.state.dead_letters)
    }
}
