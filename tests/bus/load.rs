//! Far more threads than cores, and drains from inside a pool.

use std::sync::Arc;
use std::thread;

use rayon::prelude::*;
use tickbus::{Dispatch, Pool};

use crate::probe::*;
use crate::threads::*;

#[test]
fn sixty_four_producers_each_keep_their_order() {
    in_both_modes(|builder| {
        let mut bus = builder.lane_capacity(100).build();
        let ids = [(); 4].map(|()| bus.add(Probe::new()));
        assert!(ids.iter().all(|&id| bus.subscribe(id, NEWS)));
        let shared = bus.shared_producer();
        thread::scope(|scope| {
            for sender in 0..64 {
                let (shared, mut producer) = (&shared, shared.producer());
                scope.spawn(move || {
                    for message in (0..500).map(|nth| numbered(sender, nth)) {
                        match sender % 8 {
                            0 => insist(|| producer.batch().send(NEWS, message)),
                            1..4 => producer.send_timeout(NEWS, message, PATIENCE).unwrap(),
                            _ => shared.send_timeout(NEWS, message, PATIENCE).unwrap(),
                        }
                    }
                });
            }
            drain_until(&mut bus, 4 * 64 * 500);
        });
        assert_in_order(seen(&bus, ids[0]), 64, 500);
        assert!(ids.iter().all(|&id| seen(&bus, id) == seen(&bus, ids[0])));
    });
}

/// Passes numbers round a ring of listeners, whose handlers use rayon too.
fn ring(dispatch: Dispatch, pool: Pool) -> Vec<Vec<u32>> {
    let mut bus = builder().dispatch(dispatch).pool(pool).build();
    let mut next = NOBODY;
    for _ in 0..8 {
        next = bus.add(Probe::with(move |n, cx| {
            let (a, b) = rayon::join(|| n, || 1);
            cx.send(next, a + b);
        }));
        bus.subscribe(next, NEWS);
    }
    for frame in 0..5 {
        bus.send(NEWS, 100 * frame);
        bus.drain(ZERO);
    }
    bus.iter().map(|(_, probe)| probe.seen.clone()).collect()
}

#[test]
fn buses_can_drain_from_inside_the_jobs_of_any_pool() {
    let expected = ring(Dispatch::Serial, Pool::Own);
    assert_eq!(expected[0].len(), 5 * 8);
    for threads in [1, 3] {
        let engine =
            Arc::new(rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap());
        for pool in [Pool::Own, Pool::Global, Pool::Custom(Arc::clone(&engine))] {
            let job = |_| assert_eq!(ring(Dispatch::Parallel, pool.clone()), expected);
            (0..4).into_par_iter().for_each(job);
            engine.install(|| (0..4).into_par_iter().for_each(job));
        }
    }
}

#[test]
fn a_handler_on_the_crates_own_pool_can_drain_another_bus() {
    let expected = ring(Dispatch::Serial, Pool::Own);
    let mut bus = builder().dispatch(Dispatch::Parallel).build();
    let nested = Probe::with(move |_, _| assert_eq!(ring(Dispatch::Parallel, Pool::Own), expected));
    for _ in 0..8 {
        let id = bus.add(nested.clone());
        bus.send(id, 0);
    }
    assert_eq!(bus.drain(ZERO).delivered, 8);
}

/// A new process inherits the affinity of the thread that starts it, and sizes its pools by that.
#[cfg(target_os = "linux")]
#[test]
fn the_tests_with_threads_pass_when_pinned_to_one_core() {
    let pinned = thread::spawn(|| {
        // SAFETY: all zeroes is an empty set, and the call is given the set's own size.
        let result = unsafe {
            let mut cores: libc::cpu_set_t = std::mem::zeroed();
            libc::CPU_SET(libc::sched_getcpu().try_into().unwrap(), &mut cores);
            libc::sched_setaffinity(0, size_of_val(&cores), &cores)
        };
        assert_eq!(result, 0);
        assert_eq!(thread::available_parallelism().unwrap().get(), 1);
        let mut tests = std::process::Command::new(std::env::current_exe().unwrap());
        tests.args(["faults::", "lanes::", "load::", "shared::", "waking::"]);
        assert_passes(tests.args(["--skip", "pinned_to_one_core"]));
    });
    pinned.join().unwrap();
}
