//! Settings for a new bus.

use std::fmt;
use std::marker::PhantomData;

use crate::drain::Workshop;
use crate::round::Dispatcher;
use crate::router::{Limits, Router};
use crate::{Bus, Dispatch, Pool};

/// Settings for a new [`Bus`], from [`Bus::builder`]. The default limits are far above real use.
#[must_use = "a builder does nothing until `build` is called"]
pub struct Builder<M, L = ()> {
    dispatch: Dispatch,
    pool: Pool,
    limits: Limits,
    lane_capacity: usize,
    catch_panics: bool,
    bus: PhantomData<fn() -> (M, L)>,
}

#[track_caller]
pub(crate) fn check_not_zero(setting: &str, value: usize) {
    assert!(value > 0, "tickbus: `{setting}` must be at least 1, but is 0");
}

impl<M: Send + Sync + 'static, L> Builder<M, L> {
    /// Whether drains use more than the owner's thread. The default is [`Dispatch::Auto`].
    pub fn dispatch(mut self, dispatch: Dispatch) -> Self {
        self.dispatch = dispatch;
        self
    }

    /// The threads that help in a parallel round: a rayon `ThreadPool`, one in an `Arc`, or a
    /// [`Pool`]. The default is [`Pool::Own`].
    pub fn pool(mut self, pool: impl Into<Pool>) -> Self {
        self.pool = pool.into();
        self
    }

    /// The most rounds in a drain. What handlers send in the last is held over. The default is 16.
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
    pub fn max_queued(mut self, messages: usize) -> Self {
        self.limits.max_queued = messages.min(Limits::CEILING);
        self
    }

    /// The most pending timers. More become dead letters. The default is 2²², and anything above
    /// 2³⁰ means 2³⁰.
    pub fn max_timers(mut self, timers: usize) -> Self {
        self.limits.max_timers = timers.min(Limits::CEILING);
        self
    }

    /// The most messages in one inbox. More become dead letters. The default is 2²².
    pub fn max_mail(mut self, messages: usize) -> Self {
        self.limits.max_mail = messages;
        self
    }

    /// The most dead letters kept until they are taken. Later ones are only counted. The default
    /// is 1,024.
    pub fn max_dead_letters(mut self, letters: usize) -> Self {
        self.limits.max_dead_letters = letters;
        self
    }

    /// The most messages that one drain delivers. See [`Bus::set_budget`]. The default is no limit.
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

    /// Whether a panic in a handler is only [counted](crate::Report::panicked). By default the
    /// drain finishes, and then resumes the first panic on the owner.
    pub fn catch_panics(mut self, catch: bool) -> Self {
        self.catch_panics = catch;
        self
    }

    /// Makes the bus. It starts no thread.
    #[must_use]
    pub fn build(self) -> Bus<M, L> {
        Bus::from_parts(
            Router::new(self.limits, self.lane_capacity),
            Workshop::new(Dispatcher::new(self.dispatch, self.pool), self.catch_panics),
        )
    }
}

impl<M, L> Default for Builder<M, L> {
    fn default() -> Self {
        Self {
            dispatch: Dispatch::default(),
            pool: Pool::default(),
            limits: Limits::DEFAULT,
            lane_capacity: 1 << 20,
            catch_panics: false,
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
            .field("catch_panics", &self.catch_panics)
            .finish()
    }
}
