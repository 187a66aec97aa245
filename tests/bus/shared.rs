//! One `SharedProducer` on many threads.

use std::cell::RefCell;
use std::process::Command;
use std::sync::{Barrier, OnceLock, mpsc};
use std::thread;

use rayon::prelude::*;
use tickbus::{Letter, ListenerId, SharedProducer};

use crate::probe::*;
use crate::threads::*;

/// Runs its closure when the thread's thread-locals are destroyed.
struct AtExit(Option<Box<dyn FnOnce()>>);

impl Drop for AtExit {
    fn drop(&mut self) {
        self.0.take().unwrap()();
    }
}

fn at_exit(work: impl FnOnce() + 'static) {
    thread_local!(static WORK: RefCell<Vec<AtExit>> = const { RefCell::new(Vec::new()) });
    WORK.with_borrow_mut(|list| list.push(AtExit(Some(Box::new(work)))));
}

/// Runs the calling test in a process of its own, where no other test's threads take indices.
fn alone(test: fn()) {
    if std::env::var_os("TICKBUS_TEST_ALONE").is_some() {
        return test();
    }
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.env("TICKBUS_TEST_ALONE", "1").args(["--exact", thread::current().name().unwrap()]);
    assert_passes(&mut command);
}

#[test]
fn a_static_serves_every_thread() {
    static BUS: OnceLock<SharedProducer<u32>> = OnceLock::new();
    let (mut bus, id) = with_probe(builder().lane_capacity(100));
    BUS.set(bus.shared_producer()).unwrap();
    let senders = [0, 1, 2, 3].map(|sender| {
        thread::spawn(move || {
            for nth in 0..2000 {
                BUS.get().unwrap().send_timeout(id, numbered(sender, nth), PATIENCE).unwrap();
            }
        })
    });
    drain_until(&mut bus, 8000);
    senders.into_iter().for_each(|sender| sender.join().unwrap());
    assert_in_order(seen(&bus, id), 4, 2000);
    drop(bus);
    assert!(BUS.get().unwrap().send(id, 0).unwrap_err().is_closed());
}

#[test]
fn the_jobs_of_a_pool_share_one_lane_for_each_thread() {
    let (mut bus, id) = with_probe(builder());
    let shared = bus.shared_producer();
    let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
    pool.install(|| (0..5000).into_par_iter().for_each(|n| shared.clone().send(id, n).unwrap()));
    bus.drain(ZERO);
    let mut all = seen(&bus, id).to_vec();
    all.sort_unstable();
    assert_in_order(&all, 1, 5000);
    assert!(bus.open_lanes() <= 3);
}

#[test]
fn ten_thousand_short_lived_threads_reuse_a_few_lanes() {
    alone(|| {
        let (mut bus, id) = with_probe(builder());
        let shared = bus.shared_producer();
        for wave in 0..500 {
            let senders: [_; 20] = std::array::from_fn(|nth| {
                let shared = shared.clone();
                thread::spawn(move || shared.send(id, 20 * wave + nth as u32).unwrap())
            });
            bus.drain(ZERO);
            senders.into_iter().for_each(|sender| sender.join().unwrap());
        }
        bus.drain(ZERO);
        let mut all = seen(&bus, id).to_vec();
        all.sort_unstable();
        assert_in_order(&all, 1, 10_000);
        assert!(bus.open_lanes() <= 20, "{} lanes", bus.open_lanes());
    });
}

#[test]
fn every_kind_of_send_works_through_a_shared_producer() {
    let (mut bus, id) = with_probe(builder());
    let shared = bus.shared_producer();
    let repeat = shared.send_every(ms(2), id, 4).unwrap();
    shared.send_after(ms(1), id, 3).unwrap();
    assert_eq!(shared.post(Letter::new(id, 1)).unwrap(), None);
    assert_eq!(shared.post_timeout(Letter::new(id, 2), ZERO).unwrap(), None);
    bus.drain(ms(4));
    shared.cancel(repeat).unwrap();
    bus.drain(ms(4));
    assert_eq!(seen(&bus, id), [1, 2, 3, 4, 4]);
}

#[test]
fn sends_beside_an_open_batch_take_a_second_lane() {
    let (mut bus, id) = with_probe(builder());
    let shared = bus.shared_producer();
    let mut batch = shared.batch();
    batch.send(id, 2).unwrap();
    shared.send(id, 1).unwrap();
    bus.drain(ZERO);
    drop(batch);
    shared.send(id, 3).unwrap();
    bus.drain(ZERO);
    assert_eq!((seen(&bus, id), bus.open_lanes()), (&[1, 2, 3][..], 2));
}

#[test]
fn a_thread_locals_destructor_can_send_whenever_it_was_registered() {
    alone(|| {
        for (sends_before, sends_after) in [(0, 0), (1, 0), (0, 1)] {
            let (mut bus, id) = with_probe(builder().lane_capacity(1));
            let shared = bus.shared_producer();
            let early = sends_before + sends_after;
            let sender = thread::spawn(move || {
                (0..sends_before).for_each(|n| shared.send(id, n).unwrap());
                let last = shared.clone();
                at_exit(move || {
                    insist(|| last.send(id, early));
                    insist(|| last.batch().send(id, early + 1));
                    last.send_timeout(id, early + 2, PATIENCE).unwrap();
                });
                (0..sends_after).for_each(|n| shared.send(id, n).unwrap());
            });
            drain_until(&mut bus, early + 3);
            sender.join().unwrap();
            assert_in_order(seen(&bus, id), 1, early + 3);
        }
    });
}

/// A new thread sends three messages. Around the `nth`, a thread that is exiting holds a batch open.
fn send_beside_an_exiting_batch(shared: &SharedProducer<u32>, id: ListenerId, nth: u32) {
    let (exiting, step) = (shared.clone(), std::sync::Arc::new(Barrier::new(2)));
    let (begun, has_begun) = mpsc::channel();
    let its_step = step.clone();
    let old = thread::spawn(move || {
        let last = exiting.clone();
        at_exit(move || {
            begun.send(()).unwrap();
            its_step.wait();
            let mut batch = last.batch();
            batch.send(id, numbered(1, 1)).unwrap();
            its_step.wait();
            its_step.wait();
            batch.send(id, numbered(1, 2)).unwrap();
            drop(batch);
            its_step.wait();
        });
        exiting.send(id, numbered(1, 0)).unwrap();
    });
    has_begun.recv().unwrap();
    let shared = shared.clone();
    let newer = thread::spawn(move || {
        for n in 0..3 {
            let meet = || (0..2).filter(|_| n == nth).for_each(|_| _ = step.wait());
            meet();
            shared.send(id, n).unwrap();
            meet();
        }
    });
    [old, newer].into_iter().for_each(|thread| thread.join().unwrap());
}

#[test]
fn a_batch_in_a_destructor_does_not_reorder_the_thread_that_takes_over_the_lane() {
    alone(|| {
        for nth in [0, 1] {
            let (mut bus, id) = with_probe(builder());
            let shared = bus.shared_producer();
            send_beside_an_exiting_batch(&shared, id, nth);
            bus.drain(ZERO);
            assert_in_order(seen(&bus, id), 2, 3);
        }
    });
}
