//! Pools that are busy, handlers that use rayon, and an engine's own job system.

use std::cell::Cell;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use tickbus::{Dispatch, JobSystem, Pool};

use crate::probe::*;
use crate::threads::*;

const LISTENERS: u64 = 16;

fn pool_of(threads: usize) -> Arc<ThreadPool> {
    Arc::new(ThreadPoolBuilder::new().num_threads(threads).build().unwrap())
}

/// A bus whose listeners each run `script` for news, and send it to themselves for a second round.
fn crowd(
    dispatch: Dispatch,
    pool: impl Into<Pool>,
    script: impl Fn() + Send + Sync + 'static,
) -> TestBus {
    let mut bus = builder().dispatch(dispatch).pool(pool).build();
    let probe = Probe::with(move |n, cx| {
        script();
        if n == 0 {
            cx.send(cx.me(), 1);
        }
    });
    for _ in 0..LISTENERS {
        let id = bus.add(probe.clone());
        bus.subscribe(id, NEWS);
    }
    bus
}

fn frame(bus: &mut TestBus) {
    bus.send(NEWS, 0);
    assert_eq!(bus.drain(ZERO).delivered, 2 * LISTENERS);
}

fn work() {
    thread::sleep(Duration::from_micros(100));
}

/// Jobs that last until the gate is opened, so a drain that waits for one never ends by itself.
#[derive(Clone, Default)]
struct Gate {
    is_open: Arc<AtomicBool>,
    jobs: Arc<AtomicUsize>,
    timed_out: Arc<AtomicBool>,
}

impl Gate {
    fn job(&self) -> impl Fn() + Send + Sync + 'static {
        self.jobs.fetch_add(1, SeqCst);
        let (gate, began) = (self.clone(), Instant::now());
        move || {
            until(|| gate.is_open.load(SeqCst) || began.elapsed() > PATIENCE / 4);
            gate.timed_out.fetch_or(!gate.is_open.load(SeqCst), SeqCst);
        }
    }

    fn has_jobs(&self) -> bool {
        self.jobs.load(SeqCst) > 0
    }

    fn open(&self) {
        self.is_open.store(true, SeqCst);
        assert!(!self.timed_out.load(SeqCst), "a drain waited for a job");
    }
}

/// The ways for a handler to leave a job on the pool of its thread.
const SPAWNS: [fn(&Gate); 3] = [
    |gate| rayon::spawn(gate.job()),
    |gate| rayon::spawn_fifo(gate.job()),
    |gate| {
        let job = gate.job();
        rayon::spawn_broadcast(move |_| job());
    },
];

/// Plays frames until a handler on a helper has spawned, and then some more on two buses.
fn play_past_spawns(dispatch: Dispatch, pool: &Pool, spawn: fn(&Gate)) {
    let (gate, owner) = (Gate::default(), thread::current().id());
    let mut buses = [(); 2].map(|()| {
        let gate = gate.clone();
        crowd(dispatch, pool.clone(), move || {
            work();
            if thread::current().id() != owner {
                spawn(&gate);
            }
        })
    });
    until(|| {
        buses.iter_mut().for_each(frame);
        gate.has_jobs()
    });
    (0..3).for_each(|_| buses.iter_mut().for_each(frame));
    gate.open();
}

fn sharing_modes() -> Vec<Dispatch> {
    let has_several_cores = thread::available_parallelism().is_ok_and(|cores| cores.get() > 1);
    [Dispatch::Parallel].into_iter().chain(has_several_cores.then_some(Dispatch::Auto)).collect()
}

#[test]
fn no_drain_waits_for_a_job_that_a_helpers_handler_spawned() {
    for dispatch in sharing_modes() {
        for spawn in SPAWNS {
            for pool in [Pool::Own, pool_of(1).into(), pool_of(3).into()] {
                play_past_spawns(dispatch, &pool, spawn);
            }
        }
    }
}

#[test]
fn an_owner_on_the_pool_does_not_run_the_jobs_that_handlers_spawned() {
    for dispatch in sharing_modes() {
        for spawn in SPAWNS {
            let (gate, engine) = (Gate::default(), pool_of(3));
            let spawner = gate.clone();
            let mut bus = crowd(dispatch, Arc::clone(&engine), move || {
                work();
                spawn(&spawner);
            });
            engine.install(|| {
                (0..3).for_each(|_| frame(&mut bus));
                gate.open();
            });
        }
    }
}

#[test]
fn a_round_works_alone_while_the_pool_is_busy_and_is_helped_again_afterwards() {
    for dispatch in sharing_modes() {
        let (engine, helped) = (pool_of(2), Arc::new(AtomicBool::new(false)));
        let seen = Arc::clone(&helped);
        let mut bus = crowd(dispatch, Arc::clone(&engine), move || {
            work();
            seen.fetch_or(rayon::current_thread_index().is_some(), SeqCst);
        });
        for busy_threads in [2, 1, 2, 5] {
            let gate = Gate::default();
            (0..busy_threads).for_each(|_| engine.spawn(gate.job()));
            (0..3).for_each(|_| frame(&mut bus));
            gate.open();
            helped.store(false, SeqCst);
            until(|| {
                frame(&mut bus);
                helped.load(SeqCst)
            });
        }
    }
}

/// A handler that holds a lock and a thread's flag across its own `par_iter`.
fn exclusive_handler() -> impl Fn() + Clone + Send + Sync + 'static {
    thread_local!(static IN_USE: Cell<bool> = const { Cell::new(false) });
    let lock = Arc::new(Mutex::new(()));
    move || {
        assert!(!IN_USE.replace(true), "a handler started inside another");
        let mut guard = None;
        until(|| {
            guard = lock.try_lock().ok();
            guard.is_some()
        });
        (0..8).into_par_iter().for_each(|_| thread::sleep(Duration::from_micros(10)));
        IN_USE.set(false);
    }
}

#[test]
fn a_handler_never_starts_inside_another_that_waits_for_its_own_jobs() {
    let engine = pool_of(3);
    let play = |pool: Pool| {
        let mut bus = crowd(Dispatch::Parallel, pool, exclusive_handler());
        (0..3).for_each(|_| frame(&mut bus));
    };
    for pool in [Pool::Own, Pool::Global, Pool::Custom(Arc::clone(&engine))] {
        play(pool.clone());
        engine.install(|| play(pool));
    }
}

#[test]
fn a_handler_never_starts_inside_one_of_another_bus() {
    for pool in [Pool::Own, Pool::Global, pool_of(3).into()] {
        let handler = exclusive_handler();
        thread::scope(|scope| {
            for _ in 0..2 {
                let mut bus = crowd(Dispatch::Parallel, pool.clone(), handler.clone());
                scope.spawn(move || (0..3).for_each(|_| frame(&mut bus)));
            }
        });
    }
}

/// A job system that says it has three threads, and whose `run` is the given function.
struct System(fn(usize, &(dyn Fn() + Sync)));

impl JobSystem for System {
    fn threads(&self) -> usize {
        3
    }

    fn run(&self, helpers: usize, work: &(dyn Fn() + Sync)) {
        assert!((1..=3).contains(&helpers));
        self.0(helpers, work);
    }
}

#[test]
fn handlers_run_on_the_threads_of_a_job_system() {
    let elsewhere = System(|helpers, work| {
        thread::scope(|scope| (0..helpers).for_each(|_| _ = scope.spawn(work)));
    });
    let owner = thread::current().id();
    let script = move || assert_ne!(thread::current().id(), owner);
    frame(&mut crowd(Dispatch::Parallel, Pool::Jobs(Arc::new(elsewhere)), script));
}

#[test]
fn a_round_is_delivered_once_however_many_calls_a_job_system_makes() {
    for system in [System(|_, _| ()), System(|_, work| (0..5).for_each(|_| work()))] {
        let mut bus = crowd(Dispatch::Parallel, Pool::Jobs(Arc::new(system)), || ());
        frame(&mut bus);
        assert!(bus.iter().all(|(_, probe)| probe.seen == [0, 1]));
    }
}
