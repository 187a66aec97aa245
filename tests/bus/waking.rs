//! Sleeping: the owner until a send, and a producer until there is room.

use std::panic::resume_unwind;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, mpsc};
use std::task::{Wake, Waker};
use std::thread;
use std::time::Duration;

use cpu_time::ThreadTime;
use tickbus::SendError;

use crate::probe::*;
use crate::threads::*;

struct Call<F>(F);

impl<F: Fn()> Wake for Call<F> {
    fn wake(self: Arc<Self>) {
        self.0();
    }
}

fn waker(call: impl Fn() + Send + Sync + 'static) -> Waker {
    Arc::new(Call(call)).into()
}

/// Sets a waker, and returns a way to read how often it was called.
fn count_wakes(bus: &mut TestBus) -> impl Fn() -> u32 + use<> {
    let calls = Arc::new(AtomicU32::new(0));
    let counted = Arc::clone(&calls);
    bus.set_waker(waker(move || _ = counted.fetch_add(1, Relaxed)));
    move || calls.load(Relaxed)
}

#[test]
fn twelve_thousand_sends_wake_a_sleeping_owner_once() {
    let (mut bus, id) = with_probe(builder());
    let (wakes, shared) = (count_wakes(&mut bus), bus.shared_producer());
    assert!(bus.prepare_to_sleep());
    thread::scope(|scope| {
        for sender in 0..4 {
            let mut producer = shared.producer();
            scope.spawn(move || (0..3000).try_for_each(|n| producer.send(id, numbered(sender, n))));
        }
    });
    assert_eq!(wakes(), 1);
    bus.drain(ZERO);
    assert_in_order(seen(&bus, id), 4, 3000);
}

#[test]
fn a_send_that_races_with_falling_asleep_is_never_missed() {
    let (mut bus, id) = with_probe(builder().lane_capacity(1));
    let (ring, bell) = mpsc::channel();
    bus.set_waker(waker(move || _ = ring.send(())));
    let mut producer = bus.producer();
    let sender = thread::spawn(move || {
        (0..3000).try_for_each(|n| producer.send_timeout(id, n, Duration::MAX))
    });
    while seen(&bus, id).len() < 3000 {
        if bus.prepare_to_sleep() {
            bell.recv_timeout(PATIENCE).expect("a wake-up");
        }
        bus.drain(ZERO);
    }
    sender.join().unwrap().unwrap();
    assert_in_order(seen(&bus, id), 1, 3000);
}

#[test]
fn only_a_send_between_preparing_and_the_next_drain_wakes() {
    let (mut bus, id) = with_probe(builder());
    let (replaced, wakes) = (count_wakes(&mut bus), count_wakes(&mut bus));
    let mut producer = bus.producer();
    producer.send(id, 1).unwrap();
    assert!(!bus.prepare_to_sleep());
    producer.send(id, 2).unwrap();
    bus.drain(ZERO);
    assert!(bus.prepare_to_sleep());
    bus.drain(ZERO);
    producer.send(id, 3).unwrap();
    bus.drain(ZERO);
    assert!(bus.prepare_to_sleep());
    let mut batch = producer.batch();
    batch.send(id, 4).unwrap();
    assert_eq!(wakes(), 0);
    drop(batch);
    assert_eq!((replaced(), wakes()), (0, 1));
}

#[test]
fn a_waker_can_send_through_the_producer_that_called_it() {
    let (mut bus, id) = with_probe(builder());
    let shared = Arc::new(bus.shared_producer());
    let inner = Arc::downgrade(&shared);
    bus.set_waker(waker(move || inner.upgrade().unwrap().send(id, 2).unwrap()));
    assert!(bus.prepare_to_sleep());
    shared.send(id, 1).unwrap();
    bus.drain(ZERO);
    assert_eq!(seen(&bus, id), [1, 2]);
}

#[test]
fn a_waker_that_panics_loses_no_message_and_is_tried_again() {
    let (mut bus, id) = with_probe(builder());
    bus.set_waker(waker(|| boom(7)));
    let (mut producer, shared) = (bus.producer(), bus.shared_producer());
    assert!(bus.prepare_to_sleep());
    assert_eq!(payload_of::<u32, _>(|| producer.send(id, 1)), 7);
    assert_eq!(payload_of::<u32, _>(|| producer.batch().send(id, 2)), 7);
    assert_eq!(payload_of::<u32, _>(|| shared.send(id, 3)), 7);
    assert_eq!(payload_of::<u32, _>(|| shared.batch().send(id, 4)), 7);
    bus.drain(ZERO);
    shared.send(id, 5).unwrap();
    bus.drain(ZERO);
    assert_eq!((seen(&bus, id), bus.open_lanes()), (&[1, 2, 3, 4, 5][..], 2));
}

#[test]
fn a_waker_that_panics_while_its_thread_unwinds_does_not_abort() {
    let (mut bus, id) = with_probe(builder());
    bus.set_waker(waker(|| boom(7)));
    let mut producer = bus.producer();
    assert!(bus.prepare_to_sleep());
    let first = payload_of::<u32, ()>(|| {
        let mut batch = producer.batch();
        batch.send(id, 1).unwrap();
        resume_unwind(Box::new(3_u32));
    });
    assert_eq!((first, bus.drain(ZERO).delivered), (3, 1));
}

#[test]
fn the_one_drain_that_makes_room_wakes_the_producer() {
    let (mut bus, id) = with_probe(builder().lane_capacity(200));
    for _ in 0..200 {
        let mut producer = bus.producer();
        (0..200).for_each(|n| producer.send(id, n).unwrap());
        let (done, is_done) = mpsc::channel();
        thread::spawn(move || done.send(producer.send_timeout(id, 200, Duration::MAX)));
        bus.drain(ZERO);
        assert_eq!(is_done.recv_timeout(PATIENCE), Ok(Ok(())));
    }
}

#[test]
fn a_producer_that_waits_for_room_sleeps() {
    let (bus, id) = with_probe(builder().lane_capacity(1));
    let mut producer = bus.producer();
    producer.send(id, 1).unwrap();
    let start = ThreadTime::now();
    assert_eq!(producer.send_timeout(id, 2, ms(400)), Err(SendError::Full(2)));
    // Processor time, which load on the machine does not add to.
    assert!(start.elapsed() < ms(40));
}
