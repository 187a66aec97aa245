//! The helpers of one round.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::thread;
use std::time::{Duration, Instant};

use super::nesting::{Delivering, Seat};
use super::pool::{JobSystem, Pool};
use super::roll_call::{Rayon, RollCall, WAKING, spin_until};

/// The longest wait for an answer. A free thread on a loaded machine can take several time slices.
pub(super) const PATIENCE: Duration = Duration::from_millis(20);

/// A bus's pool, and what earlier rounds learned of it.
pub(super) struct Recruiter {
    pool: Pool,
    memory: Memory,
}

#[derive(Default)]
struct Memory {
    /// The latest call. While the pool has not read it, no other is queued behind it.
    call: Option<Arc<RollCall>>,
    /// Since when the pool has not answered. Waits count from here, so a busy spell costs only one.
    silent_since: Option<Instant>,
    /// Whether it is known to have a job, so that an answer is not worth a long wait.
    is_busy: bool,
}

impl Recruiter {
    pub(super) fn new(pool: Pool) -> Self {
        Self { pool, memory: Memory::default() }
    }

    /// The seat that a round needs from its start, if the owner's handlers can put jobs on the pool.
    #[inline]
    pub(super) fn seat(&self) -> Option<Seat> {
        shared_with_owner(&self.pool).map(|pool| Seat::take(pool.seats()))
    }

    /// Up to `most` helpers. `patience` bounds the wait for one that was free a moment ago, and with
    /// `insists` for any.
    pub(super) fn workers(
        &mut self,
        most: usize,
        patience: Duration,
        insists: bool,
    ) -> Workers<'_> {
        let source = match &self.pool {
            Pool::Own => Rayon::own().map_or(Source::None, Source::Rayon),
            Pool::Global => Source::Rayon(Rayon(None)),
            Pool::Custom(pool) => Source::Rayon(Rayon(Some(pool))),
            Pool::Jobs(system) => Source::Jobs(&**system),
        };
        let threads = match source {
            Source::None => 0,
            Source::Rayon(pool) => pool.most_helpers(),
            Source::Jobs(system) => system.threads(),
        };
        let patience = patience.clamp(WAKING, PATIENCE);
        Workers {
            helpers: threads.min(most).min(rayon::max_num_threads()),
            source,
            patience,
            wait_between_runs: if insists { patience } else { WAKING },
            is_seated: shared_with_owner(&self.pool).is_some(),
            seat: RefCell::new(None),
            memory: RefCell::new(&mut self.memory),
        }
    }
}

#[inline]
fn shared_with_owner(pool: &Pool) -> Option<Rayon<'_>> {
    match pool {
        // An owner on the crate's own pool is in a handler, whose round has the seat.
        Pool::Own | Pool::Jobs(_) => None,
        Pool::Global => Some(Rayon(None)),
        Pool::Custom(pool) => Some(Rayon(Some(pool))).filter(|pool| pool.serves_this_thread()),
    }
}

#[derive(Clone, Copy)]
enum Source<'a> {
    None,
    Rayon(Rayon<'a>),
    Jobs(&'a dyn JobSystem),
}

/// The threads that may help with a round. Those that answer stay awake until it is dropped.
pub(crate) struct Workers<'a> {
    pub(crate) helpers: usize,
    source: Source<'a>,
    patience: Duration,
    wait_between_runs: Duration,
    /// Whether the round has had a seat from its start. If not, it takes `seat` when it can.
    is_seated: bool,
    seat: RefCell<Option<Seat>>,
    memory: RefCell<&'a mut Memory>,
}

impl Workers<'_> {
    /// Calls for help, and returns whether a helper has answered by the time that the pool has been
    /// silent for `wait`.
    pub(super) fn is_ready(&self, wait: Duration) -> bool {
        let (Source::Rayon(pool), 1..) = (self.source, self.helpers) else {
            return self.helpers > 0;
        };
        let memory = &mut **self.memory.borrow_mut();
        if self.poll(pool, memory) {
            return true;
        }
        // Rounds that each hold a seat would wait for each other, and a drain in a handler for itself.
        let is_crowded = || self.is_seated && pool.seats().load(SeqCst) > 1;
        let wait = if memory.is_busy || Delivering::depth() > 1 { wait.min(WAKING) } else { wait };
        let silence = memory.silent_since.get_or_insert_with(Instant::now).elapsed();
        spin_until(wait.saturating_sub(silence), || is_crowded() || self.poll(pool, memory));
        self.poll(pool, memory)
    }

    fn poll(&self, pool: Rayon<'_>, memory: &mut Memory) -> bool {
        if !self.has_the_only_seat(pool) {
            return false;
        }
        match &memory.call {
            Some(call) if call.answers() > 0 => {
                (memory.silent_since, memory.is_busy) = (None, false);
                if !call.is_dismissed() {
                    return call.is_complete();
                }
            }
            Some(call) if !call.is_read() => return false,
            _ => {}
        }
        if let Some(earlier) = memory.call.replace(pool.call(self.helpers, self.helpers)) {
            earlier.dismiss();
        }
        false
    }

    fn has_the_only_seat(&self, pool: Rayon<'_>) -> bool {
        let mut seat = self.seat.borrow_mut();
        if !self.is_seated && seat.is_none() {
            *seat = Seat::take_if_first(pool.seats());
        }
        (self.is_seated || seat.is_some()) && pool.seats().load(SeqCst) == 1
    }

    /// Runs `work` here and on up to `helpers` other threads, and waits for those that began it.
    /// Does nothing and returns `false` if no thread can help now.
    pub(crate) fn try_run(&self, helpers: usize, work: &(dyn Fn() + Sync)) -> bool {
        let helpers = helpers.min(self.helpers);
        match self.source {
            Source::Rayon(pool) if helpers > 0 && self.is_ready(self.wait_between_runs) => {
                let memory = &mut **self.memory.borrow_mut();
                let call = memory.call.as_mut().expect("a call was answered");
                pool.refresh(call, self.helpers, self.patience);
                let answers = call.answers();
                let help = as_helper(work);
                let sharing = pool.share(call, helpers, self.patience, &help, work);
                memory.is_busy = sharing.left_jobs || !sharing.has_run;
                if answers > 0 {
                    // This keeps the helpers awake for the next run.
                    *call = pool.call(self.helpers, answers);
                    memory.silent_since = Some(Instant::now());
                }
                sharing.has_run
            }
            Source::Jobs(system) if helpers > 0 => {
                let (owner, depth) = (thread::current().id(), Delivering::depth());
                let help = as_helper(work);
                system.run(helpers, &|| {
                    let is_owner = thread::current().id() == owner;
                    if Delivering::depth() == if is_owner { depth } else { 0 } {
                        help();
                    }
                });
                // The round is delivered even if the job system made no call.
                work();
                true
            }
            _ => false,
        }
    }
}

impl Drop for Workers<'_> {
    fn drop(&mut self) {
        if let Some(call) = &self.memory.get_mut().call {
            call.dismiss();
        }
    }
}

/// Makes `work` run as it would on this thread: marked as delivering, and in the current span.
fn as_helper(work: &(dyn Fn() + Sync)) -> impl Fn() + Sync {
    #[cfg(feature = "tracing")]
    let work = {
        let subscriber = tracing::dispatcher::get_default(Clone::clone);
        let span = tracing::Span::current();
        move || tracing::dispatcher::with_default(&subscriber, || span.in_scope(work))
    };
    move || {
        let _delivering = Delivering::begin();
        work();
    }
}
