//! The memory of lanes. A binary of its own, as it replaces the allocator.

use std::thread;
use std::time::Duration;

use allocation_counter::measure;
use tickbus::{Bus, Dispatch, ListenerId, from_fn};

const TO: ListenerId = ListenerId::fixed(0);
const BURST: u64 = 100_000;
/// What may be left of a burst, which takes megabytes.
const SLACK: i64 = 200_000;

fn bus() -> Bus<u64, impl tickbus::Listener<u64>> {
    let mut bus = Bus::builder().dispatch(Dispatch::Serial).build();
    bus.add_fixed(TO, from_fn(|_: &u64, _| true)).unwrap();
    bus
}

#[test]
fn a_shared_lane_whose_thread_is_gone_shrinks_when_another_thread_sends() {
    let mut bus = bus();
    let shared = bus.shared_producer();
    // This thread takes its lane first, so that it does not inherit the other's.
    shared.send(TO, 0).unwrap();
    let burst = || measure(|| (0..BURST).for_each(|n| shared.send(TO, n).unwrap()));
    let taken = thread::scope(|scope| scope.spawn(burst).join().unwrap()).bytes_current;
    let quiet = measure(|| {
        for _ in 0..400 {
            bus.drain(Duration::ZERO);
            shared.send(TO, 0).unwrap();
        }
    });
    assert!(taken > 10 * SLACK);
    assert!(taken + quiet.bytes_current < SLACK, "{taken} taken, {quiet:?}");
}

#[test]
fn a_lane_shrinks_once_its_producer_sends_again() {
    let mut bus = bus();
    let mut producer = bus.producer();
    let memory = measure(|| {
        for n in 0..BURST / 10 {
            producer.send(TO, n).unwrap();
            producer.batch().send(TO, n).unwrap();
            producer.send_after(Duration::ZERO, TO, n).unwrap();
        }
        for _ in 0..400 {
            bus.drain(Duration::ZERO);
            producer.send(TO, 0).unwrap();
        }
    });
    assert!(memory.bytes_max > 10 * SLACK as u64 && memory.bytes_current < SLACK, "{memory:?}");
}

#[test]
fn a_lane_that_is_never_empty_shrinks_too() {
    let mut bus = Bus::builder().dispatch(Dispatch::Serial).build();
    let mut producer = bus.producer();
    // A handler's send comes after the intake, so it is in the lane when that is asked to shrink.
    let shared = bus.shared_producer();
    let echo = shared.clone();
    bus.add_fixed(TO, from_fn(move |&n: &u64, _| n > 0 || echo.send(TO, 1).is_ok())).unwrap();
    let memory = measure(|| {
        for _ in 0..BURST / 10 {
            shared.send(TO, 1).unwrap();
            shared.batch().send(TO, 1).unwrap();
        }
        for _ in 0..400 {
            producer.send(TO, 0).unwrap();
            bus.drain(Duration::ZERO);
            shared.send(TO, 1).unwrap();
        }
    });
    assert!(memory.bytes_max > 10 * SLACK as u64 && memory.bytes_current < SLACK, "{memory:?}");
}

#[test]
fn the_blocks_of_many_small_batches_go_back_although_large_batches_follow() {
    let mut bus = bus();
    let mut producer = bus.producer();
    let memory = measure(|| {
        (0..1000).for_each(|n| producer.batch().send(TO, n).unwrap());
        for _ in 0..400 {
            bus.drain(Duration::ZERO);
            let mut batch = producer.batch();
            (0..1000).for_each(|n| batch.send(TO, n).unwrap());
        }
    });
    assert!(memory.bytes_current < SLACK, "{memory:?}");
}

#[test]
fn steady_sends_and_batches_allocate_nothing() {
    let mut bus = bus();
    let (mut producer, shared) = (bus.producer(), bus.shared_producer());
    let mut frame = |_| {
        (0..300).for_each(|n| shared.send(TO, n).unwrap());
        (0..20).for_each(|n| producer.batch().send(TO, n).unwrap());
        bus.drain(Duration::ZERO);
    };
    (0..10).for_each(&mut frame);
    assert_eq!(measure(|| (0..400).for_each(&mut frame)).count_total, 0);
}
