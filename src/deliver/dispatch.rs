//! Choosing the threads for a round.

use std::cmp::Reverse;
use std::num::NonZeroUsize;
use std::sync::{Arc, LazyLock};
use std::thread;
use std::time::Instant;

use rayon::{Scope, ThreadPool, ThreadPoolBuilder};

use super::Walk;
use super::auto::{Cost, CostHistory, Plan};
use super::partition::Partitioner;
use crate::util::PeakUsage;
use crate::{Listener, ListenerId};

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
pub(super) struct Workers<'a> {
    pool: Option<&'a ThreadPool>,
    pub(super) helpers: usize,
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
    pub(super) fn run(self, helpers: usize, work: impl Fn() + Sync) {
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

pub(crate) struct Dispatcher<M> {
    dispatch: Dispatch,
    pool: Pool,
    /// The last serves all later rounds.
    histories: [CostHistory; 4],
    partitioner: Partitioner<M>,
    usage: PeakUsage,
    pub(super) offer_order: Vec<(Reverse<i32>, usize, ListenerId)>,
}

impl<M> Dispatcher<M> {
    pub(crate) fn new(dispatch: Dispatch, pool: Pool) -> Self {
        let alone = dispatch == Dispatch::Auto && *CORES == 1;
        Self {
            dispatch: if alone { Dispatch::Serial } else { dispatch },
            pool,
            histories: Default::default(),
            partitioner: Partitioner::default(),
            usage: PeakUsage::default(),
            offer_order: Vec::new(),
        }
    }

    /// Whether the first round can be delivered in pieces, which is only ever done on one thread.
    pub(crate) fn takes_blocks(&self) -> bool {
        match self.dispatch {
            Dispatch::Serial => true,
            Dispatch::Auto => self.histories[0].is_light(),
            Dispatch::Parallel => false,
        }
    }

    /// Ends a window of drains, and gives back the memory that it did not need.
    pub(crate) fn end_window(&mut self) {
        if self.usage.should_shrink(PeakUsage::FLOOR) {
            self.partitioner = Partitioner::default();
        }
    }
}

impl<M: Send + Sync> Dispatcher<M> {
    /// Delivers the `number`th round of a drain, counting from zero.
    #[inline]
    pub(crate) fn deliver<L, C>(&mut self, round: &mut Walk<'_, M, L, C>, number: usize)
    where
        L: Listener<M, C>,
        C: ?Sized + Sync,
    {
        match self.dispatch {
            _ if round.view.blocks.len() > 0 => {
                let began = Instant::now();
                round.walk_pieces();
                let cost = Cost { time: began.elapsed(), deliveries: round.cursor.position };
                self.histories[0].measured_serial(cost);
            }
            Dispatch::Serial => round.walk(u64::MAX),
            Dispatch::Parallel => {
                _ = self.deliver_in_parallel(round, round.view.end(&round.cursor))
            }
            Dispatch::Auto => self.choose(round, number.min(self.histories.len() - 1)),
        }
    }

    #[inline]
    fn choose<L, C>(&mut self, round: &mut Walk<'_, M, L, C>, history: usize)
    where
        L: Listener<M, C>,
        C: ?Sized + Sync,
    {
        match self.histories[history].plan() {
            Plan::SkipTiming(stop) => round.walk(stop),
            Plan::Trust(cost) => {
                let end = round.view.end(&round.cursor);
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
    fn probe<L, C>(&mut self, round: &mut Walk<'_, M, L, C>, history: usize)
    where
        L: Listener<M, C>,
        C: ?Sized + Sync,
    {
        let (began, first) = (Instant::now(), round.cursor.position);
        let mut end: Option<u64> = None;
        let (mut total, mut last) = (Cost::default(), Cost::default());
        loop {
            round.walk(round.cursor.position + last.next_stretch());
            let so_far = Cost { time: began.elapsed(), deliveries: round.cursor.position - first };
            if round.is_done() {
                return self.histories[history].measured_serial(so_far);
            }
            let stretch = so_far.since(total).less_reading(size_of::<M>());
            if last.is_promising() && stretch.is_promising() {
                let end = *end.get_or_insert_with(|| round.view.end(&round.cursor));
                if stretch.pays_for(end - round.cursor.position) {
                    let cost = self.deliver_in_parallel(round, end);
                    return self.histories[history].measured_parallel(cost, true);
                }
            }
            (total, last) = (so_far, stretch);
        }
    }

    fn deliver_in_parallel<L, C>(&mut self, round: &mut Walk<'_, M, L, C>, end: u64) -> Cost
    where
        L: Listener<M, C>,
        C: ?Sized + Sync,
    {
        let most = if self.dispatch == Dispatch::Auto { *CORES - 1 } else { usize::MAX };
        let deliveries = end - round.cursor.position;
        let time =
            round.deliver_in_parallel(end, &mut self.partitioner, Workers::new(&self.pool, most));
        self.usage.note(usize::try_from(deliveries).unwrap_or(usize::MAX).max(round.outbox.len()));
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
