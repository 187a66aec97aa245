//! Finding the threads of a rayon pool that are free, and sharing work with just those.
//!
//! A scoped job cannot be withdrawn, so a share that is queued behind a long job would make the drain
//! wait for it. A [`RollCall`] goes first: plain `'static` jobs, which nobody has to wait for. A
//! thread that answers one stays in it until its share is queued.
//!
//! - If the whole pool answered, the shares are broadcast, which a thread looks at before any job
//!   that was spawned meanwhile.
//! - Otherwise they join the common queue, and a job can get ahead in the time since the call. So the
//!   call is repeated until it is answered at once.
//! - No handler runs until the shares have started, so that none of its jobs can get ahead.

use std::num::NonZeroUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};
use std::{mem, ptr, thread};

use crossbeam_utils::Backoff;
use rayon::{Scope, ThreadPool, ThreadPoolBuilder, Yield};

use super::nesting::Delivering;

/// Long enough for a sleeping thread to wake, which takes about 90 µs.
pub(super) const WAKING: Duration = Duration::from_micros(250);
/// A thread that is awake answers within this.
const AT_ONCE: Duration = Duration::from_micros(15);
/// How long a thread that answered stays awake while the owner is busy with other things.
const LINGER: Duration = Duration::from_millis(1);
/// The longest that an owner keeps from its own pool's jobs, one of which a handler may be waiting for.
const STALLED: Duration = Duration::from_secs(1);

pub(super) static CORES: LazyLock<usize> =
    LazyLock::new(|| thread::available_parallelism().map_or(1, NonZeroUsize::get));

/// One thread short of the cores, as the owner works too. `None` where threads cannot be started.
static OWN_POOL: LazyLock<Option<ThreadPool>> = LazyLock::new(|| {
    let builder = ThreadPoolBuilder::new().num_threads((*CORES - 1).max(1));
    builder.thread_name(|index| format!("tickbus-{index}")).build().ok()
});

/// Spins until `done`, or until `limit` has passed. Returns whether it is done.
pub(super) fn spin_until(limit: Duration, mut done: impl FnMut() -> bool) -> bool {
    let (began, backoff) = (Instant::now(), Backoff::new());
    while !done() {
        if began.elapsed() >= limit {
            return done();
        }
        backoff.snooze();
    }
    true
}

/// A rayon pool. `None` is the one that rayon's free functions use.
#[derive(Clone, Copy)]
pub(super) struct Rayon<'a>(pub(super) Option<&'a ThreadPool>);

impl Rayon<'_> {
    pub(super) fn own() -> Option<Self> {
        OWN_POOL.as_ref().map(|pool| Self(Some(pool)))
    }

    fn threads(self) -> usize {
        self.0.map_or_else(rayon::current_num_threads, ThreadPool::current_num_threads)
    }

    /// Whether the jobs that a handler on this thread starts go to this pool.
    pub(super) fn serves_this_thread(self) -> bool {
        self.0.is_none_or(|pool| pool.current_thread_index().is_some())
    }

    /// If every thread were a helper, blocked on a lock that the owner's handler holds, none would be
    /// left to run that handler's `par_iter`.
    pub(super) fn most_helpers(self) -> usize {
        self.threads() - usize::from(self.serves_this_thread())
    }

    /// The count of this pool's seats. Two pools that share a count only take turns needlessly.
    pub(super) fn seats(self) -> &'static AtomicUsize {
        static SEATS: [AtomicUsize; 252] = [const { AtomicUsize::new(0) }; 252];
        &SEATS[self.0.map_or(0, |pool| 1 + ptr::from_ref(pool).addr() % (SEATS.len() - 1))]
    }

    /// Asks for `threads` helpers, of which `expected` are thought to be free.
    pub(super) fn call(self, threads: usize, expected: usize) -> Arc<RollCall> {
        self.send(RollCall::new(threads, expected, LINGER))
    }

    fn send(self, call: RollCall) -> Arc<RollCall> {
        let call = Arc::new(call);
        for _ in 0..call.unread.load(SeqCst) {
            let call = Arc::clone(&call);
            match self.0 {
                Some(pool) => pool.spawn(move || call.answer()),
                None => rayon::spawn(move || call.answer()),
            }
        }
        call
    }

    /// Replaces `call` with one that has only just been answered, if that can be done in time.
    pub(super) fn refresh(self, call: &mut Arc<RollCall>, threads: usize, patience: Duration) {
        for _ in 0..3 {
            if call.close() == self.threads() {
                return;
            }
            // The owner does nothing else now, so the threads stay even if it is preempted.
            let fresh = RollCall::new(threads, call.answers(), Duration::MAX);
            mem::replace(call, self.send(fresh)).dismiss();
            spin_until(patience, || call.is_complete() || call.is_read());
            if call.answers() == 0 || call.sent.elapsed() <= AT_ONCE {
                return;
            }
        }
    }

    /// Runs `help` on up to `most` of the threads that are present at `call`, and `work` here.
    /// If it turns out that none of them can help, `work` is not run either.
    pub(super) fn share(
        self,
        call: &RollCall,
        most: usize,
        patience: Duration,
        help: &(dyn Fn() + Sync),
        work: &dyn Fn(),
    ) -> Sharing {
        let present = call.close();
        let is_broadcast = present == self.threads();
        let count = if is_broadcast { present } else { present.min(most) };
        let shares = &Shares { count, most, patience, ..Shares::default() };
        let run = move || shares.run(self, help);
        let mut has_run = true;
        self.scope(|scope| {
            if is_broadcast {
                scope.spawn_broadcast(move |_, _| run());
            } else {
                (0..count).for_each(|_| scope.spawn(move |_| run()));
            }
            call.dismiss();
            // The owner's handlers can neither overtake a broadcast nor put jobs on another pool.
            if !is_broadcast || self.serves_this_thread() {
                if !spin_until(patience, || shares.have_started()) {
                    self.take_back(shares);
                }
                shares.handlers_run.store(true, SeqCst);
                has_run = shares.is_helped.load(SeqCst);
            }
            if has_run {
                work();
            }
            shares.wait();
        });
        Sharing { has_run, left_jobs: shares.left_jobs.load(SeqCst) }
    }

    /// An owner that is a thread of the pool has its shares on top of its own queue.
    fn take_back(self, shares: &Shares) {
        while self.serves_this_thread()
            && !shares.have_started()
            && rayon::yield_local() == Some(Yield::Executed)
        {}
    }

    fn scope<'scope>(self, body: impl FnOnce(&Scope<'scope>)) {
        match self.0 {
            Some(pool) => pool.in_place_scope(body),
            None => rayon::in_place_scope(body),
        }
    }
}

/// What came of sharing work.
pub(super) struct Sharing {
    pub(super) has_run: bool,
    /// Whether the helpers' handlers are known to have left jobs on the pool.
    pub(super) left_jobs: bool,
}

/// A call for help, and the threads that have answered it.
pub(super) struct RollCall {
    sent: Instant,
    expected: usize,
    linger: Duration,
    /// Jobs that no thread has run yet.
    unread: AtomicUsize,
    /// Threads that were free when they read it, however late.
    answers: AtomicUsize,
    /// Threads that are waiting for a share, plus `CLOSED` once the owner has counted them.
    waiting: AtomicUsize,
    dismissed: AtomicBool,
}

const CLOSED: usize = 1 << (usize::BITS - 1);

impl RollCall {
    fn new(threads: usize, expected: usize, linger: Duration) -> Self {
        let [unread, answers, waiting] = [threads, 0, 0].map(AtomicUsize::new);
        let (sent, dismissed) = (Instant::now(), AtomicBool::new(false));
        Self { sent, expected, linger, unread, answers, waiting, dismissed }
    }

    fn answer(&self) {
        let change = |by: isize| {
            let open = |count: usize| (count < CLOSED).then(|| count.wrapping_add_signed(by));
            self.waiting.fetch_update(SeqCst, SeqCst, open).is_ok()
        };
        let is_free = Delivering::depth() == 0;
        let stays = is_free && change(1);
        self.answers.fetch_add(is_free.into(), SeqCst);
        self.unread.fetch_sub(1, SeqCst);
        // A thread that has been counted may not leave.
        while stays && !spin_until(self.linger, || self.is_dismissed()) && !change(-1) {}
    }

    pub(super) fn is_read(&self) -> bool {
        self.unread.load(SeqCst) == 0
    }

    pub(super) fn answers(&self) -> usize {
        self.answers.load(SeqCst)
    }

    /// Whether a thread has answered, and the others have had their chance. None can join later.
    pub(super) fn is_complete(&self) -> bool {
        let answers = self.answers();
        answers > 0 && (answers >= self.expected || self.is_read() || self.sent.elapsed() >= WAKING)
    }

    pub(super) fn is_dismissed(&self) -> bool {
        self.dismissed.load(SeqCst)
    }

    /// Counts the threads that are present. They stay until they are dismissed.
    fn close(&self) -> usize {
        self.waiting.fetch_or(CLOSED, SeqCst) & !CLOSED
    }

    pub(super) fn dismiss(&self) {
        self.close();
        self.dismissed.store(true, SeqCst);
    }
}

/// The scoped jobs of one piece of work.
#[derive(Default)]
struct Shares {
    count: usize,
    /// How many of them may help. A broadcast can have more.
    most: usize,
    patience: Duration,
    started: AtomicUsize,
    finished: AtomicUsize,
    /// From now on, a thread of the pool may be waiting in a piece of one of this round's handlers.
    handlers_run: AtomicBool,
    is_helped: AtomicBool,
    left_jobs: AtomicBool,
}

impl Shares {
    fn have_started(&self) -> bool {
        self.started.load(SeqCst) == self.count
    }

    fn run(&self, pool: Rayon<'_>, help: &(dyn Fn() + Sync)) {
        let may_be_nested = Delivering::depth() > 0
            || pool.seats().load(SeqCst) > 1
            || self.handlers_run.load(SeqCst);
        self.is_helped.fetch_or(!may_be_nested, SeqCst);
        if self.started.fetch_add(1, SeqCst) < self.most && !may_be_nested {
            spin_until(self.patience, || self.have_started() || self.handlers_run.load(SeqCst));
            self.handlers_run.store(true, SeqCst);
            help();
            let has_jobs = pool.0.and_then(ThreadPool::current_thread_has_pending_tasks);
            self.left_jobs.fetch_or(has_jobs == Some(true), SeqCst);
        }
        self.finished.fetch_add(1, SeqCst);
    }

    /// Waits for the helpers, where the end of the scope would do it worse: by sleeping at once, or
    /// on a thread of some pool by running that pool's jobs.
    fn wait(&self) {
        let finished = || self.finished.load(SeqCst) == self.count;
        spin_until(WAKING, finished);
        if rayon::current_thread_index().is_some() && self.count > 0 {
            let began = Instant::now();
            while !finished() && began.elapsed() < STALLED {
                thread::sleep(Duration::from_micros(50));
            }
            // Rayon counts a job as over a moment after its last line.
            spin_until(AT_ONCE / 4, || false);
        }
    }
}
