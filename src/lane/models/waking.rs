//! The owner's sleep, and the send that ends it.

use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::task::{Wake, Waker};

use super::*;
use crate::lane::signals::{Signals, State};

/// Counts its calls where loom cannot see, so it orders nothing.
#[derive(Default)]
struct CountingWaker {
    calls: AtomicUsize,
    panics_once: bool,
}

impl Wake for CountingWaker {
    fn wake(self: Arc<Self>) {
        if self.calls.fetch_add(1, Relaxed) == 0 && self.panics_once {
            panic::resume_unwind(Box::new(()));
        }
    }
}

impl CountingWaker {
    fn install(self, lanes: &mut Lanes<u32>) -> Arc<Self> {
        let waker = Arc::new(self);
        lanes.set_waker(Waker::from(Arc::clone(&waker)));
        waker
    }

    fn calls(&self) -> usize {
        self.calls.load(Relaxed)
    }
}

#[test]
fn a_send_that_races_with_falling_asleep_is_seen_or_wakes() {
    model(|| {
        let (mut lanes, mut producer) = open(ROOMY);
        // The first send of a lane always asks the hub. This is about the later ones.
        producer.send(TO, 1).unwrap();
        drain(&mut lanes);
        let sender = send_all(producer, &[2]);
        let waker = CountingWaker::default().install(&mut lanes);
        let asleep = lanes.arm();
        sender.join().unwrap();
        assert!(!asleep || waker.calls() == 1);
    });
}

#[test]
fn a_lane_that_opens_as_the_owner_falls_asleep_is_seen_or_wakes() {
    model(|| {
        let mut lanes = Lanes::new(ROOMY);
        let hub = Arc::clone(lanes.hub());
        let sender = thread::spawn(move || Producer::new(&hub).send(TO, 1).unwrap());
        let waker = CountingWaker::default().install(&mut lanes);
        let asleep = lanes.arm();
        sender.join().unwrap();
        assert!(!asleep || waker.calls() == 1);
    });
}

#[test]
fn a_send_that_is_late_for_one_sleep_does_not_spoil_the_next() {
    model(|| {
        let (mut lanes, producer) = open(ROOMY);
        let waker = CountingWaker::default().install(&mut lanes);
        assert!(lanes.arm());
        let sender = send_all(producer, &[1, 2]);
        let seen = drain(&mut lanes).len();
        let before = waker.calls();
        let asleep = lanes.arm();
        sender.join().unwrap();
        assert!(!asleep || seen == 2 || waker.calls() > before);
    });
}

/// Without this, a producer's look at the hub could come before the owner's arming of it. Loom runs
/// read-modify-writes in program order and cannot show that, so a plain store stands for the arming.
#[test]
fn whoever_clears_the_wake_flag_sees_what_came_before_it() {
    model(|| {
        let (signals, armed) = (Arc::new(Signals::new()), Arc::new(stand_ins::AtomicU64::new(0)));
        signals.clear_flag(State::WAKE);
        let producer = thread::spawn({
            let (signals, armed) = (Arc::clone(&signals), Arc::clone(&armed));
            move || {
                if signals.publish(1).has(State::WAKE) {
                    signals.clear_flag(State::WAKE);
                    assert_eq!(armed.load(Relaxed), 1);
                }
            }
        });
        armed.store(1, Relaxed);
        signals.set_flag(State::WAKE);
        producer.join().unwrap();
    });
}

#[test]
fn two_producers_wake_the_owner_once() {
    model(|| {
        let (mut lanes, first) = open(ROOMY);
        let second = Producer::new(lanes.hub());
        let waker = CountingWaker::default().install(&mut lanes);
        let senders = [send_all(first, &[1]), send_all(second, &[2])];
        let asleep = lanes.arm();
        let _kept = senders.map(|sender| sender.join().unwrap());
        assert!(waker.calls() == 1 || !asleep && waker.calls() == 0);
    });
}

#[test]
fn after_the_waker_panics_the_next_send_tries_again() {
    model(|| {
        let (mut lanes, mut producer) = open(ROOMY);
        let waker =
            CountingWaker { panics_once: true, ..CountingWaker::default() }.install(&mut lanes);
        let sender = thread::spawn(move || {
            [1, 2].map(|n| panic::catch_unwind(AssertUnwindSafe(|| producer.send(TO, n))).is_err())
        });
        let asleep = lanes.arm();
        let panicked = sender.join().unwrap();
        assert!(!asleep || panicked == [true, false] && waker.calls() == 2);
        assert_eq!(drain(&mut lanes), [1, 2]);
    });
}

#[test]
fn an_owner_and_a_producer_that_both_sleep_wake_each_other() {
    struct Unpark(stand_ins::Thread);

    impl Wake for Unpark {
        fn wake(self: Arc<Self>) {
            self.0.unpark();
        }
    }

    model(|| {
        let (mut lanes, mut producer) = open(1);
        lanes.set_waker(Arc::new(Unpark(stand_ins::current())).into());
        producer.send(TO, 1).unwrap();
        let sender = thread::spawn(move || producer.send_timeout(TO, 2, FOREVER).unwrap());
        let mut seen = drain(&mut lanes);
        while seen.len() < 2 {
            if lanes.arm() {
                stand_ins::park_timeout(FOREVER);
            }
            seen.extend(drain(&mut lanes));
        }
        sender.join().unwrap();
        assert_eq!(seen, [1, 2]);
    });
}
