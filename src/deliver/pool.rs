//! Where helpers come from.

use std::fmt;
use std::sync::Arc;

use rayon::ThreadPool;

/// The threads that help the owner in a parallel round.
///
/// A round is shared only with rayon threads that have just answered a call for help. While the pool
/// is busy, with the game's jobs, a handler's or another bus's round, the owner works alone.
/// `docs/guarantees.md` lists the waits that remain.
///
/// ```
/// # use {std::time::Duration, tickbus::*};
/// let mut bus = Bus::builder().dispatch(Dispatch::Parallel).pool(Pool::Global).build();
/// for _ in 0..100 {
///     let orc = bus.add(from_fn(|_, _| true));
///     bus.send(orc, "think");
/// }
/// assert_eq!(bus.drain(Duration::ZERO).delivered, 100);
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub enum Pool {
    /// The crate's own pool: one for all buses, started on first need, and used for nothing else.
    #[default]
    Own,
    /// Rayon's global pool, or the pool of the job that is draining. One of its threads is left to
    /// the owner, whose handlers may use rayon too.
    Global,
    /// A rayon pool of the engine's.
    Custom(Arc<ThreadPool>),
    /// The engine's own job system.
    Jobs(Arc<dyn JobSystem>),
}

impl From<Arc<ThreadPool>> for Pool {
    fn from(pool: Arc<ThreadPool>) -> Self {
        Self::Custom(pool)
    }
}

impl From<ThreadPool> for Pool {
    fn from(pool: ThreadPool) -> Self {
        Self::Custom(Arc::new(pool))
    }
}

/// An engine's own threads, to help with parallel rounds through [`Pool::Jobs`].
///
/// ```
/// # use {std::time::Duration, tickbus::*};
/// use std::{sync::Arc, thread};
///
/// struct Scoped;
///
/// impl JobSystem for Scoped {
///     fn threads(&self) -> usize {
///         3
///     }
///
///     fn run(&self, helpers: usize, work: &(dyn Fn() + Sync)) {
///         thread::scope(|scope| {
///             (0..helpers).for_each(|_| _ = scope.spawn(work));
///             work();
///         });
///     }
/// }
///
/// let pool = Pool::Jobs(Arc::new(Scoped));
/// let mut bus = Bus::builder().dispatch(Dispatch::Parallel).pool(pool).build();
/// for _ in 0..100 {
///     let orc = bus.add(from_fn(|_, _| true));
///     bus.send(orc, "think");
/// }
/// assert_eq!(bus.drain(Duration::ZERO).delivered, 100);
/// ```
pub trait JobSystem: Send + Sync {
    /// How many threads could help now, besides the caller. It is asked before each parallel round,
    /// and with 0 the owner works alone.
    fn threads(&self) -> usize;

    /// Calls `work` on this thread and on up to `helpers` others, and returns when every call has.
    ///
    /// Each call takes pieces of the round until none is left, so the result is the same however
    /// many are made. The drain waits for as long as `run` does: once this thread's call is over,
    /// drop or run here the jobs that have not started. A round may call `run` several times.
    fn run(&self, helpers: usize, work: &(dyn Fn() + Sync));
}

impl fmt::Debug for dyn JobSystem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("JobSystem").finish_non_exhaustive()
    }
}
