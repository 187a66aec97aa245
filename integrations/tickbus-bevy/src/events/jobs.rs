//! Parallel rounds on Bevy's `ComputeTaskPool`.
//!
//! `TaskPool::scope` does not serve. It waits for tasks that have not started and meanwhile runs
//! other tasks of any length, so a busy pool would stall the drain. It also wakes a thread for each
//! run, which can take longer than the mail between two whole-world handlers. So helpers are detached
//! tasks that look for work on a board, and stay a moment for the next run.

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex, PoisonError, RwLock};
use std::time::{Duration, Instant};
use std::{hint, mem};

use bevy_tasks::{ComputeTaskPool, cfg};
use tickbus::JobSystem;

/// How long a thread spins for another: about what it costs to sleep and be woken.
const SPIN: Duration = Duration::from_micros(60);

/// One bus's way to the pool.
#[derive(Default)]
pub(super) struct ComputeJobs(Arc<Board>);

#[derive(Default)]
struct Board {
    /// A helper holds a read guard for as long as it uses the job.
    job: RwLock<Option<Job>>,
    /// Counts the jobs posted.
    posted: AtomicUsize,
    /// The tasks that are queued or running. A busy pool is given no more.
    helpers: AtomicUsize,
    panic: Mutex<Option<Box<dyn Any + Send>>>,
}

struct Job {
    /// Lives only until the job is withdrawn.
    work: &'static (dyn Fn() + Sync),
    wanted: usize,
    joined: AtomicUsize,
}

impl JobSystem for ComputeJobs {
    fn threads(&self) -> usize {
        // Without threads, Bevy's pool still claims one.
        let has_threads = cfg::multi_threaded!();
        ComputeTaskPool::try_get().filter(|_| has_threads).map_or(0, |pool| pool.thread_num())
    }

    #[allow(unsafe_code)]
    fn run(&self, helpers: usize, work: &(dyn Fn() + Sync)) {
        let board = &self.0;
        let withdraw = Withdraw(board);
        // SAFETY: Only the lifetime changes. The reference is kept in `board.job` alone, and is used
        // only under a read guard. `withdraw` is dropped before this function returns or unwinds. It
        // clears the job under the write guard, so by then every use has ended and none can begin.
        let work =
            unsafe { mem::transmute::<&(dyn Fn() + Sync), &'static (dyn Fn() + Sync)>(work) };
        board.set(Some(Job { work, wanted: helpers, joined: AtomicUsize::new(0) }));
        let earlier = board.posted.fetch_add(1, SeqCst);
        for _ in board.helpers.fetch_max(helpers, SeqCst)..helpers {
            let board = Arc::clone(board);
            ComputeTaskPool::get().spawn(async move { board.help(earlier) }).detach();
        }
        work();
        drop(withdraw);
        let panic = board.panic.lock().unwrap_or_else(PoisonError::into_inner).take();
        if let Some(panic) = panic {
            panic::resume_unwind(panic);
        }
    }
}

struct Withdraw<'a>(&'a Board);

impl Drop for Withdraw<'_> {
    fn drop(&mut self) {
        self.0.set(None);
    }
}

impl Board {
    /// Waits for the helpers that are at work on the present job, and for no others.
    fn set(&self, job: Option<Job>) {
        let mut guard = spin_for(|| self.job.try_write().ok())
            .unwrap_or_else(|| self.job.write().unwrap_or_else(PoisonError::into_inner));
        *guard = job;
    }

    /// Joins each job after the `seen`th, until none comes for a while.
    fn help(&self, mut seen: usize) {
        let newer_than = |seen| Some(self.posted.load(SeqCst)).filter(|&posted| posted != seen);
        while let Some(posted) = spin_for(|| newer_than(seen)) {
            seen = posted;
            self.join();
        }
        self.helpers.fetch_sub(1, SeqCst);
        // A job posted just now may have counted on this helper. With `SeqCst`, either its owner saw
        // the lower count, or this sees the job.
        if newer_than(seen).is_some() {
            self.join();
        }
    }

    fn join(&self) {
        // This fails only if the job is being withdrawn or replaced.
        if let Ok(guard) = self.job.try_read()
            && let Some(job) = &*guard
            && job.joined.fetch_add(1, SeqCst) < job.wanted
            && let Err(panic) = panic::catch_unwind(AssertUnwindSafe(job.work))
        {
            *self.panic.lock().unwrap_or_else(PoisonError::into_inner) = Some(panic);
        }
    }
}

/// Tries until there is a value or [`SPIN`] has passed.
fn spin_for<T>(mut attempt: impl FnMut() -> Option<T>) -> Option<T> {
    let mut began = None;
    loop {
        let value = attempt();
        if value.is_some() || began.get_or_insert_with(Instant::now).elapsed() > SPIN {
            return value;
        }
        hint::spin_loop();
    }
}
