//! The settings of a bus, and the engine's own job system.

use std::ffi::c_void;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Mutex, PoisonError};

use tickbus::{Builder, Dispatch, JobSystem, Pool};

use crate::bus::Bus;
use crate::ids::invalid;
use crate::pointers::User;
use crate::status::{Result, ensure};

/// On which threads handlers run. The results are the same.
#[repr(u32)]
pub enum tickbus_dispatch {
    /// All on the thread that drains.
    TICKBUS_SERIAL = 0,
    /// In parallel when that is measured to be faster. Handlers of different listeners may then run
    /// at once, on any thread.
    TICKBUS_AUTO = 1,
    /// In parallel whenever there are threads to help.
    TICKBUS_PARALLEL = 2,
}

/// The settings of a bus. A number that is 0 takes the default in brackets.
#[derive(Default)]
#[repr(C)]
pub struct tickbus_config {
    /// Set by `TICKBUS_INIT`.
    pub struct_size: usize,
    /// A `tickbus_dispatch`.
    pub dispatch: u32,
    /// The most rounds in a drain (16). What is left is held over.
    pub max_rounds: u32,
    /// The most occurrences of one repeat in a drain (1000). The rest are skipped.
    pub max_catch_up: u32,
    /// A frame that is this many behind the newest counts as confirmed (128).
    pub max_rollback: u32,
    /// The most messages in one producer's lane (2^20). More are `TICKBUS_FULL`.
    pub lane_capacity: usize,
    /// The most messages that wait for a round (2^22). More become dead letters.
    pub max_queued: usize,
    /// The most pending timers (2^22). More become dead letters.
    pub max_timers: usize,
    /// The most timers, subscriptions and the like that one round's handlers can ask for (it follows
    /// `max_queued`). More are refused, except cancels and removals.
    pub max_requests: usize,
    /// The most messages in one inbox (2^22). More become dead letters.
    pub max_mail: usize,
    /// The most dead letters that are kept (1024). More are only counted.
    pub max_dead_letters: usize,
    /// Keeps no dead letter, and only counts them.
    pub drop_dead_letters: bool,
    /// Makes a drain stop at each due time, so that a timer sees the effects of those before it.
    pub exact_timing: bool,
    /// Merges an immediate letter by its key with those that a budget has held over too.
    pub merge_waiting: bool,
    /// For the two functions below. It must stay valid until the bus is freed.
    pub jobs_user: *mut c_void,
    /// With `run_jobs`, it puts the engine's job system in place of the bus's own threads. It returns
    /// how many threads could help now, besides the caller.
    pub count_threads: Option<unsafe extern "C" fn(user: *mut c_void) -> usize>,
    /// Calls `work(round)` on this thread and on up to `helpers` others, and returns when every call
    /// has. Once this thread's call is over, jobs that have not started can be dropped.
    pub run_jobs: Option<
        unsafe extern "C" fn(
            user: *mut c_void,
            helpers: usize,
            work: unsafe extern "C" fn(round: *mut c_void),
            round: *mut c_void,
        ),
    >,
}

impl tickbus_config {
    pub(crate) fn is_serial(&self) -> bool {
        self.dispatch == tickbus_dispatch::TICKBUS_SERIAL as u32
    }

    pub(crate) fn build(&self) -> Result<Bus> {
        let dispatch = [Dispatch::Serial, Dispatch::Auto, Dispatch::Parallel];
        let dispatch = dispatch.get(self.dispatch as usize);
        let mut builder = Bus::builder()
            .dispatch(*dispatch.ok_or_else(|| invalid("a dispatch", self.dispatch.into()))?)
            .exact_timing(self.exact_timing)
            .merge_waiting(self.merge_waiting);
        builder = unless_zero(builder, Builder::max_rounds, self.max_rounds);
        builder = unless_zero(builder, Builder::max_catch_up, self.max_catch_up);
        builder = unless_zero(builder, Builder::max_rollback, self.max_rollback.into());
        builder = unless_zero(builder, Builder::lane_capacity, self.lane_capacity);
        builder = unless_zero(builder, Builder::max_queued, self.max_queued);
        builder = unless_zero(builder, Builder::max_timers, self.max_timers);
        builder = unless_zero(builder, Builder::max_requests, self.max_requests);
        builder = unless_zero(builder, Builder::max_mail, self.max_mail);
        builder = unless_zero(builder, Builder::max_dead_letters, self.max_dead_letters);
        if self.drop_dead_letters {
            builder = builder.max_dead_letters(0);
        }
        ensure!(
            self.count_threads.is_some() == self.run_jobs.is_some(),
            TICKBUS_NULL,
            "give `count_threads` and `run_jobs` together"
        );
        if let Some((count, run)) = self.count_threads.zip(self.run_jobs) {
            let user = User(self.jobs_user, None);
            builder = builder.pool(Pool::Jobs(Arc::new(Jobs { user, count, run })));
        }
        Ok(builder.build())
    }
}

fn unless_zero<B, T: Default + PartialEq>(builder: B, set: fn(B, T) -> B, value: T) -> B {
    if value == T::default() { builder } else { set(builder, value) }
}

struct Jobs {
    user: User,
    count: unsafe extern "C" fn(*mut c_void) -> usize,
    run: unsafe extern "C" fn(*mut c_void, usize, unsafe extern "C" fn(*mut c_void), *mut c_void),
}

struct Round<'a> {
    work: &'a (dyn Fn() + Sync),
    /// A panic must not unwind through the engine's threads, so it waits here.
    result: Mutex<std::thread::Result<()>>,
}

impl JobSystem for Jobs {
    fn threads(&self) -> usize {
        // SAFETY: the game gave the two together.
        unsafe { (self.count)(self.user.0) }
    }

    fn run(&self, helpers: usize, work: &(dyn Fn() + Sync)) {
        unsafe extern "C" fn help(round: *mut c_void) {
            // SAFETY: `run_jobs` returns only when every call has, so the round is still there.
            let round = unsafe { &*round.cast::<Round<'_>>() };
            if let Err(panic) = panic::catch_unwind(AssertUnwindSafe(round.work)) {
                *round.result.lock().unwrap_or_else(PoisonError::into_inner) = Err(panic);
            }
        }
        let round = Round { work, result: Mutex::new(Ok(())) };
        // SAFETY: the game gave the two together.
        unsafe { (self.run)(self.user.0, helpers, help, (&raw const round).cast_mut().cast()) };
        let result = round.result.into_inner().unwrap_or_else(PoisonError::into_inner);
        result.unwrap_or_else(|panic| panic::resume_unwind(panic));
    }
}
