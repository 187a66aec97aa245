//! Choosing the threads for a round.

use std::num::NonZeroUsize;
use std::sync::{Arc, LazyLock};
use std::thread;
use std::time::{Duration, Instant};

use rayon::{Scope, ThreadPool, ThreadPoolBuilder};

use super::auto::{Cost, CostHistory, Plan};

/// Whether a drain uses more than the owner's thread. The result is the same either way.
///
/// ```
/// # use {std::time::Duration, tickbus::*};
/// let squares = |dispatch| {
///     let mut bus = Bus::builder().dispatch(dispatch).build();
///     let results = bus.add_inbox();
///     for n in 1..=4 {
///         let worker = bus.add(from_fn(move |n: &u32, cx| {
///             cx.send(results, n * n);
///             true
///         }));
///         bus.send(worker, n);
///     }
///     bus.drain(Duration::ZERO);
///     std::iter::from_fn(|| Some(bus.take_mail(results)?.message)).collect::<Vec<_>>()
/// };
/// assert_eq!(squares(Dispatch::Serial), [1, 4, 9, 16]);
/// assert_eq!(squares(Dispatch::Parallel), [1, 4, 9, 16]);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Dispatch {
    /// Times the handlers, and goes parallel in the rounds where that pays.
    #[default]
    Auto,
    /// Only the owner's thread. No other is started.
    Serial,
    /// Shares out every round that has several receivers, however small.
    Parallel,
}

/// The rayon threads that help the owner in a parallel round.
///
/// A round waits for each helper that it asked for, so on a pool that is busy with long jobs it
/// waits for those too.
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
    /// Rayon's global pool, or the pool of the job that is draining.
    Global,
    /// A pool of the engine's.
    Custom(Arc<ThreadPool>),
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

static CORES: LazyLock<usize> =
    LazyLock::new(|| thread::available_parallelism().map_or(1, NonZeroUsize::get));

/// One thread short of the cores, as the owner works too. `None` where threads cannot be started.
static OWN_POOL: LazyLock<Option<ThreadPool>> = LazyLock::new(|| {
    let builder = ThreadPoolBuilder::new().num_threads((*CORES - 1).max(1));
    builder.thread_name(|index| format!("tickbus-{index}")).build().ok()
});

/// A pool, and how many of its threads to ask for.
#[derive(Clone, Copy)]
pub(crate) struct Workers<'a> {
    pool: Option<&'a ThreadPool>,
    pub(crate) helpers: usize,
}

impl<'a> Workers<'a> {
    fn new(pool: &'a Pool, most: usize) -> Self {
        let (pool, threads) = match pool {
            Pool::Own => {
                (OWN_POOL.as_ref(), OWN_POOL.as_ref().map_or(0, ThreadPool::current_num_threads))
            }
            Pool::Global => (None, rayon::current_num_threads()),
            Pool::Custom(pool) => (Some(&**pool), pool.current_num_threads()),
        };
        Self { pool, helpers: threads.min(most) }
    }

    /// Runs `work` here and on `helpers` other threads, and waits for them all.
    pub(crate) fn run(self, helpers: usize, work: impl Fn() + Sync) {
        fn share<'scope>(scope: &Scope<'scope>, helpers: usize, work: &'scope (dyn Fn() + Sync)) {
            (0..helpers).for_each(|_| scope.spawn(move |_| work()));
            work();
        }
        match self.pool {
            _ if helpers == 0 => work(),
            Some(pool) => pool.in_place_scope(|scope| share(scope, helpers, &work)),
            None => rayon::in_place_scope(|scope| share(scope, helpers, &work)),
        }
    }
}

/// A round whose calls can be made a stretch at a time on this thread, or shared out.
pub(crate) trait Steps {
    /// The size of a message.
    const BYTES: usize;

    /// The position of the next call.
    fn position(&self) -> u64;

    /// The position after the last call. It may have to look at all the mail that is left.
    fn end(&self) -> u64;

    fn is_done(&self) -> bool;

    /// Delivers on this thread up to the position `stop`, or to the end.
    fn walk(&mut self, stop: u64);

    /// Delivers the rest, which runs to `end`. Returns the time that all the threads spent on it.
    fn share(&mut self, end: u64, workers: &Workers<'_>) -> Duration;
}

pub(crate) struct Dispatcher {
    dispatch: Dispatch,
    pool: Pool,
    /// One for each round of a drain. The last serves all later rounds.
    histories: [CostHistory; 4],
}

impl Dispatcher {
    pub(crate) fn new(dispatch: Dispatch, pool: Pool) -> Self {
        let alone = dispatch == Dispatch::Auto && *CORES == 1;
        let dispatch = if alone { Dispatch::Serial } else { dispatch };
        Self { dispatch, pool, histories: Default::default() }
    }

    /// Whether the first round can be delivered in pieces, which is only ever done on one thread.
    pub(crate) fn takes_blocks(&self) -> bool {
        match self.dispatch {
            Dispatch::Serial => true,
            Dispatch::Auto => self.histories[0].is_light(),
            Dispatch::Parallel => false,
        }
    }

    /// Times a first round that `walk` delivers in pieces. It returns the number of positions.
    pub(crate) fn deliver_pieces(&mut self, walk: impl FnOnce() -> u64) {
        let (began, deliveries) = (Instant::now(), walk());
        self.histories[0].measured_serial(Cost { time: began.elapsed(), deliveries });
    }

    /// Delivers the `number`th round of a drain, counting from zero.
    #[inline]
    pub(crate) fn deliver(&mut self, round: &mut impl Steps, number: usize) {
        match self.dispatch {
            Dispatch::Serial => round.walk(u64::MAX),
            Dispatch::Parallel => _ = self.deliver_in_parallel(round, round.end()),
            Dispatch::Auto => self.choose(round, number.min(self.histories.len() - 1)),
        }
    }

    #[inline]
    fn choose(&mut self, round: &mut impl Steps, history: usize) {
        match self.histories[history].plan() {
            Plan::SkipTiming(stop) => round.walk(stop),
            Plan::Trust(cost) => {
                let end = round.end();
                if cost.pays_for(end) {
                    let cost = self.deliver_in_parallel(round, end);
                    self.histories[history].measured_parallel(cost, false);
                }
            }
            Plan::Probe => {}
        }
        if !round.is_done() {
            self.probe(round, history);
        }
    }

    /// Delivers in timed serial stretches, until two in a row say that the rest is worth a pool. One
    /// alone may only mean that the thread was preempted.
    fn probe<S: Steps>(&mut self, round: &mut S, history: usize) {
        let (began, first) = (Instant::now(), round.position());
        let mut end: Option<u64> = None;
        let (mut total, mut last) = (Cost::default(), Cost::default());
        loop {
            round.walk(round.position() + last.next_stretch());
            let so_far = Cost { time: began.elapsed(), deliveries: round.position() - first };
            if round.is_done() {
                return self.histories[history].measured_serial(so_far);
            }
            let stretch = so_far.since(total).less_reading(S::BYTES);
            if last.is_promising() && stretch.is_promising() {
                let end = *end.get_or_insert_with(|| round.end());
                if stretch.pays_for(end - round.position()) {
                    let cost = self.deliver_in_parallel(round, end);
                    return self.histories[history].measured_parallel(cost, true);
                }
            }
            (total, last) = (so_far, stretch);
        }
    }

    fn deliver_in_parallel(&mut self, round: &mut impl Steps, end: u64) -> Cost {
        let most = if self.dispatch == Dispatch::Auto { *CORES - 1 } else { usize::MAX };
        let deliveries = end - round.position();
        let time = round.share(end, &Workers::new(&self.pool, most));
        Cost { time, deliveries }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shared_pool_is_used_as_it_is() {
        let pool = Arc::new(ThreadPoolBuilder::new().num_threads(3).build().unwrap());
        let setting = Pool::from(Arc::clone(&pool));
        let workers = Workers::new(&setting, usize::MAX);
        assert!(workers.pool.is_some_and(|used| std::ptr::eq(used, &*pool)));
        assert_eq!((workers.helpers, Workers::new(&setting, 2).helpers), (3, 2));
    }

    #[test]
    fn the_own_pool_leaves_a_core_to_the_owner() {
        assert_eq!(Workers::new(&Pool::Own, usize::MAX).helpers + 1, (*CORES).max(2));
    }
}
