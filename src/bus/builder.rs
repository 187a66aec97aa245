//! Settings for a new bus.

use std::fmt;
use std::marker::PhantomData;

use crate::command::Core;
use crate::deliver::{Dispatcher, ListenerScratch, Spawner};
use crate::state::Limits;
use crate::{Bus, Dispatch, Pool};

/// Settings for a new [`Bus`], from [`Bus::builder`]. The default limits are far above real use.
///
/// The type parameters are those of the bus. They are inferred from the listeners that are added;
/// for a bus with only inboxes, name the message type.
///
/// ```
/// # use {std::time::Duration, tickbus::*};
/// let mut bus = Bus::<&str>::builder().dispatch(Dispatch::Serial).max_mail(100).build();
/// let log = bus.add_inbox();
/// bus.send(log, "started");
/// assert_eq!(bus.drain(Duration::ZERO).inboxed, 1);
/// ```
#[must_use = "a builder does nothing until `build` is called"]
pub struct Builder<M, L = ()> {
    dispatch: Dispatch,
    pool: Pool,
    limits: Limits,
    lane_capacity: usize,
    max_rollback: u64,
    catch_panics: bool,
    spawner: Option<Spawner<L>>,
    bus: PhantomData<fn() -> M>,
}

#[track_caller]
pub(crate) fn check_not_zero(setting: &str, value: usize) {
    assert!(value > 0, "tickbus: `{setting}` must be at least 1, but is 0");
}

impl<M: Send + Sync + 'static, L> Builder<M, L> {
    /// Whether drains use more than the owner's thread. The default is [`Dispatch::Auto`].
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// let owner = std::thread::current().id();
    /// let mut bus = Bus::builder().dispatch(Dispatch::Serial).build();
    /// let here = bus.add(from_fn(move |_, _| std::thread::current().id() == owner));
    /// bus.send(here, "where am I?");
    /// assert_eq!(bus.drain(Duration::ZERO).unhandled, 0);
    /// ```
    pub fn dispatch(mut self, dispatch: Dispatch) -> Self {
        self.dispatch = dispatch;
        self
    }

    /// The threads that help in a parallel round: a rayon `ThreadPool`, one in an `Arc`, or a
    /// [`Pool`], which can hold an engine's [`JobSystem`](crate::JobSystem). The default is
    /// [`Pool::Own`].
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// # use std::sync::Arc;
    /// let jobs = Arc::new(rayon::ThreadPoolBuilder::new().num_threads(2).build()?);
    /// let mut bus = Bus::builder().pool(Arc::clone(&jobs)).build();
    /// let orc = bus.add(from_fn(|_, _| true));
    /// bus.send(orc, "think");
    /// assert_eq!(bus.drain(Duration::ZERO).delivered, 1);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn pool(mut self, pool: impl Into<Pool>) -> Self {
        self.pool = pool.into();
        self
    }

    /// The most rounds in a drain. What handlers send in the last is held over. The default is 16.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// let mut bus = Bus::builder().max_rounds(4).build();
    /// let echo = bus.add(from_fn(|&word, cx| {
    ///     cx.send(cx.me(), word);
    ///     true
    /// }));
    /// bus.send(echo, "again");
    /// let report = bus.drain(Duration::ZERO);
    /// assert_eq!((report.delivered, report.held_over), (4, 1));
    /// ```
    ///
    /// # Panics
    ///
    /// If `rounds` is 0.
    #[track_caller]
    pub fn max_rounds(mut self, rounds: u32) -> Self {
        check_not_zero("max_rounds", rounds as usize);
        self.limits.max_rounds = rounds;
        self
    }

    /// The most occurrences of one repeat that a drain delivers. It skips the later ones. The
    /// default is 1,000.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// let mut bus = Bus::<_>::builder().max_catch_up(3).build();
    /// # let inbox = bus.add_inbox();
    /// bus.send_every(Duration::from_secs(1), inbox, "tick");
    /// let report = bus.drain(Duration::from_secs(60));
    /// assert_eq!((report.inboxed, report.skipped), (3, 57));
    /// ```
    ///
    /// # Panics
    ///
    /// If `occurrences` is 0.
    #[track_caller]
    pub fn max_catch_up(mut self, occurrences: u32) -> Self {
        check_not_zero("max_catch_up", occurrences as usize);
        self.limits.max_catch_up = occurrences;
        self
    }

    /// The most messages in one lane. A lane takes memory only as it fills. The default is 2²⁰.
    ///
    /// ```
    /// # use tickbus::*;
    /// let mut bus = Bus::<_>::builder().lane_capacity(1).build();
    /// # let inbox = bus.add_inbox();
    /// let mut producer = bus.producer();
    /// assert_eq!(producer.send(inbox, "first"), Ok(()));
    /// assert_eq!(producer.send(inbox, "second"), Err(SendError::Full("second")));
    /// ```
    ///
    /// # Panics
    ///
    /// If `messages` is 0.
    #[track_caller]
    pub fn lane_capacity(mut self, messages: usize) -> Self {
        check_not_zero("lane_capacity", messages);
        self.lane_capacity = messages;
        self
    }

    /// The most messages that wait for a round. More become dead letters. The default is 2²², and
    /// anything above 2³⁰ means 2³⁰.
    ///
    /// Due timers may take the queue past this limit, by up to [`max_timers`](Self::max_timers).
    ///
    /// ```
    /// # use tickbus::*;
    /// let mut bus = Bus::<_>::builder().max_queued(1).build();
    /// # let inbox = bus.add_inbox();
    /// bus.send(inbox, "first");
    /// bus.send(inbox, "second");
    /// assert_eq!(bus.take_dead_letters()[0].reason, DeadReason::QueueFull);
    /// ```
    pub fn max_queued(mut self, messages: usize) -> Self {
        self.limits.max_queued = messages.min(Limits::CEILING);
        self
    }

    /// The most pending timers. More become dead letters. The default is 2²², and anything above
    /// 2³⁰ means 2³⁰. As many owners can have a [speed](crate::retime::Select::owned_by).
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// let mut bus = Bus::<_>::builder().max_timers(1).build();
    /// # let inbox = bus.add_inbox();
    /// bus.send_after(Duration::from_secs(1), inbox, "first");
    /// bus.send_after(Duration::from_secs(1), inbox, "second");
    /// assert_eq!(bus.take_dead_letters()[0].reason, DeadReason::TooManyTimers);
    /// ```
    pub fn max_timers(mut self, timers: usize) -> Self {
        self.limits.max_timers = timers.min(Limits::CEILING);
        self
    }

    /// The most requests that the handlers of one round can make: delayed or keyed letters,
    /// subscriptions, spawns, changes of timers, cancels and removals.
    ///
    /// Later letters become dead letters, and later subscriptions, spawns and changes are not made. All count as
    /// [`refused`](crate::Report::refused). A cancel, a removal or an end of a subscription is never
    /// refused. The default is the largest of [`max_queued`](Self::max_queued), 4,096, and two for each
    /// listener and each timer in the round.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// let mut bus = Bus::builder().max_requests(2).build();
    /// let id = bus.add(from_fn(|_: &&str, cx| {
    ///     (0..5).for_each(|_| _ = cx.send_after(Duration::from_secs(1), cx.me(), "tick"));
    ///     true
    /// }));
    /// bus.send(id, "start");
    /// assert_eq!(bus.drain(Duration::ZERO).refused, 3);
    /// assert_eq!(bus.pending_timers(), 2);
    /// ```
    pub fn max_requests(mut self, requests: usize) -> Self {
        self.limits.max_requests = Some(requests);
        self
    }

    /// The most messages in one inbox. More become dead letters. The default is 2²².
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// let mut bus = Bus::<_>::builder().max_mail(1).build();
    /// # let inbox = bus.add_inbox();
    /// bus.send(inbox, "first");
    /// bus.send(inbox, "second");
    /// bus.drain(Duration::ZERO);
    /// assert_eq!(bus.take_dead_letters()[0].reason, DeadReason::InboxFull);
    /// ```
    pub fn max_mail(mut self, messages: usize) -> Self {
        self.limits.max_mail = messages;
        self
    }

    /// A frame that is this many behind the newest counts as [confirmed](Bus::confirm). That bounds
    /// what the bus keeps for [redelivery](crate::Producer::redelivering). The default is 128.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// let mut bus = Bus::<()>::builder().max_rollback(8).build();
    /// (0..20).for_each(|_| _ = bus.drain(Duration::ZERO));
    /// assert_eq!(bus.confirmed_frame(), 12);
    /// ```
    pub fn max_rollback(mut self, frames: u64) -> Self {
        self.max_rollback = frames;
        self
    }

    /// The most dead letters kept until they are taken. Later ones are only counted. The default
    /// is 1,024.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// let mut bus = Bus::<_>::builder().max_dead_letters(2).build();
    /// (0..10).for_each(|n| bus.send(Topic::named("nobody"), n));
    /// assert_eq!(bus.drain(Duration::ZERO).dead, 10);
    /// assert_eq!(bus.take_dead_letters().len(), 2);
    /// ```
    pub fn max_dead_letters(mut self, letters: usize) -> Self {
        self.limits.max_dead_letters = letters;
        self
    }

    /// The most messages that one drain delivers. See [`Bus::set_budget`]. The default is no limit.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// let mut bus = Bus::<_>::builder().budget(4).build();
    /// # let inbox = bus.add_inbox();
    /// (0..10).for_each(|n| bus.send(inbox, n));
    /// assert_eq!(bus.drain(Duration::ZERO).held_over, 6);
    /// ```
    ///
    /// # Panics
    ///
    /// If `messages` is 0.
    #[track_caller]
    pub fn budget(mut self, messages: usize) -> Self {
        check_not_zero("budget", messages);
        self.limits.budget = messages;
        self
    }

    /// Whether, under a [budget](Self::budget), an immediate letter with a key meets all those that
    /// wait, and not only those of its own round. The default is `false`.
    ///
    /// Then a merged letter spends no budget, and a [`keep_latest`](crate::Letter::keep_latest) letter
    /// takes the place in the queue of the one that it replaces, so what is delivered is current.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// let mut bus = Bus::<_>::builder().budget(1).merge_waiting(true).build();
    /// # let inbox = bus.add_inbox();
    /// for x in 1..=100 {
    ///     bus.post(Letter::new(inbox, x).keep_latest(Key::named("position")));
    /// }
    /// assert_eq!(bus.drain(Duration::ZERO).held_over, 0);
    /// assert_eq!(bus.take_mail(inbox).unwrap().message, 100);
    /// ```
    pub fn merge_waiting(mut self, merge: bool) -> Self {
        self.limits.merge_waiting = merge;
        self
    }

    /// Whether a drain stops at each due time on the bus's time, so that a timer sees the effects of
    /// those due before it, however long the frame. The default is `false`.
    ///
    /// It steps as [`run_for`](Bus::run_for) does, but is one frame, with one intake, one report and
    /// one budget. Waiting mail, and repeats with a zero period, are delivered before time moves.
    /// [`Context::now`](crate::Context::now) is the time of the step, and each step has
    /// [`max_rounds`](Self::max_rounds).
    ///
    /// Each due time costs a round, so fewer handlers run in parallel. No occurrence is
    /// [skipped](Self::max_catch_up): to bound a long frame, set a [budget](Self::budget). Once that
    /// is spent, the rest of the frame is one step.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// let mut bus = Bus::builder().exact_timing(true).build();
    /// let relay = bus.add(from_fn(|_, cx| {
    ///     cx.send_after(Duration::from_secs(1), cx.me(), ());
    ///     true
    /// }));
    /// bus.send(relay, ());
    /// assert_eq!(bus.drain(Duration::from_secs(10)).delivered, 11);
    /// assert_eq!(bus.frame(), 1);
    /// ```
    pub fn exact_timing(mut self, exact: bool) -> Self {
        self.limits.exact_timing = exact;
        self
    }

    /// Whether a panic in a handler is only [counted](crate::Report::panicked). By default the
    /// drain finishes, and then resumes the first panic on the owner.
    ///
    /// The panic hook runs either way, and with `panic = "abort"` there is nothing to catch.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// let mut bus = Bus::builder().catch_panics(true).build();
    /// let script = bus.add(from_fn(|_, _| panic!("a bug in a mod")));
    /// bus.send(script, "run");
    /// assert_eq!(bus.drain(Duration::ZERO).panicked, 1);
    /// ```
    pub fn catch_panics(mut self, catch: bool) -> Self {
        self.catch_panics = catch;
        self
    }

    /// Lets handlers [`spawn`](crate::Context::spawn) listeners.
    ///
    /// It is a setting only because the listener type must then be `'static`. A bus that restores
    /// or replays such a game needs it too.
    ///
    /// ```
    /// # use tickbus::*;
    /// struct Cell;
    ///
    /// impl Listener<&str> for Cell {
    ///     fn on_message(&mut self, _: &&str, cx: &mut Context<'_, &str>) -> bool {
    ///         cx.spawn(Cell);
    ///         true
    ///     }
    /// }
    ///
    /// let mut bus = Bus::builder().spawning().build();
    /// let cell = bus.add(Cell);
    /// bus.send_now(cell, "divide");
    /// assert_eq!(bus.len(), 2);
    /// ```
    pub fn spawning(mut self) -> Self
    where
        L: 'static,
    {
        self.spawner = Some(Spawner::new());
        self
    }

    /// Makes the bus. It starts no thread.
    ///
    /// ```
    /// # use tickbus::*;
    /// let settings = Bus::<u32>::builder().max_rounds(4);
    /// let (game, menu) = (settings.clone().build(), settings.build());
    /// assert!(game.is_empty() && menu.is_empty());
    /// ```
    #[must_use]
    pub fn build(self) -> Bus<M, L> {
        Bus {
            core: Core::new(
                self.limits,
                self.lane_capacity,
                self.max_rollback,
                self.catch_panics,
                self.spawner,
            ),
            delivery: ListenerScratch::new(Dispatcher::new(self.dispatch, self.pool)),
        }
    }
}

impl<M, L> Default for Builder<M, L> {
    fn default() -> Self {
        Self {
            dispatch: Dispatch::default(),
            pool: Pool::default(),
            limits: Limits::DEFAULT,
            lane_capacity: 1 << 20,
            max_rollback: 128,
            catch_panics: false,
            spawner: None,
            bus: PhantomData,
        }
    }
}

impl<M, L> Clone for Builder<M, L> {
    fn clone(&self) -> Self {
        Self { pool: self.pool.clone(), ..*self }
    }
}

impl<M, L> fmt::Debug for Builder<M, L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Builder")
            .field("dispatch", &self.dispatch)
            .field("pool", &self.pool)
            .field("limits", &self.limits)
            .field("lane_capacity", &self.lane_capacity)
            .field("max_rollback", &self.max_rollback)
            .field("catch_panics", &self.catch_panics)
            .field("spawning", &self.spawner.is_some())
            .finish()
    }
}
