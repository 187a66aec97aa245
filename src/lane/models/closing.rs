//! Dropping the bus, and waiting for room.

use std::sync::Arc;

use super::*;

/// Drops the bus while `send` runs. The producer must then be closed, and hold on to no payload.
fn close_during(lanes: Lanes<Arc<()>>, send: impl FnOnce(Arc<()>) -> Producer<Arc<()>> + 'static) {
    let payload = Arc::new(());
    let copy = Arc::clone(&payload);
    let sender = thread::spawn(move || send(copy));
    drop(lanes);
    let mut producer = sender.join().unwrap();
    assert_eq!(Arc::strong_count(&payload), 1);
    assert!(producer.send(TO, payload).unwrap_err().is_closed());
}

#[test]
fn sends_that_race_with_closing_leave_nothing_in_the_lane() {
    model(|| {
        let (lanes, mut producer) = open(ROOMY);
        close_during(lanes, move |payload| {
            _ = producer.send(TO, Arc::clone(&payload));
            _ = producer.send_after(FOREVER, TO, Arc::clone(&payload));
            _ = producer.batch().send(TO, payload);
            producer
        });
    });
}

#[test]
fn a_lane_that_shrinks_as_the_bus_goes_keeps_nothing() {
    model(|| {
        let (mut lanes, mut producer) = open_with_shrink_due();
        lanes.end_window();
        close_during(lanes, move |payload| {
            _ = producer.send(TO, payload);
            producer
        });
    });
}

#[test]
fn a_lane_that_opens_as_the_bus_goes_is_closed() {
    model(|| {
        let lanes = Lanes::new(ROOMY);
        let hub = Arc::clone(lanes.hub());
        close_during(lanes, move |payload| {
            let mut producer = Producer::new(&hub);
            _ = producer.send(TO, payload);
            producer
        });
    });
}

#[test]
fn closing_wakes_a_producer_that_waits_for_room() {
    model(|| {
        let (lanes, mut producer) = open(1);
        producer.send(TO, Arc::default()).unwrap();
        close_during(lanes, move |payload| {
            _ = producer.send_timeout(TO, payload, FOREVER);
            producer
        });
    });
}

#[test]
fn the_drain_that_makes_room_wakes_the_producer() {
    model(|| {
        let (mut lanes, mut producer) = open(1);
        producer.send(TO, 1).unwrap();
        let sender = thread::spawn(move || producer.send_timeout(TO, 2, FOREVER).unwrap());
        assert_eq!(drain_during(&mut lanes, [sender]), [1, 2]);
    });
}

#[test]
fn a_second_thread_can_wait_on_a_lane_while_the_first_is_being_woken() {
    large_model(|| {
        let (mut lanes, mut producer) = open(1);
        producer.send(TO, 1).unwrap();
        let first = thread::spawn(move || {
            producer.send_timeout(TO, 2, FOREVER).unwrap();
            thread::spawn(move || producer.send_timeout(TO, 3, FOREVER).unwrap())
        });
        let mut seen = drain(&mut lanes);
        let second = first.join().unwrap();
        seen.extend(drain_during(&mut lanes, [second]));
        assert_eq!(seen, [1, 2, 3]);
    });
}

#[test]
fn a_lane_never_holds_more_than_its_capacity() {
    model(|| {
        let (mut lanes, mut producer) = open(1);
        let sender = thread::spawn(move || {
            (1..=3).filter(|&message| producer.send(TO, message).is_ok()).collect::<Vec<_>>()
        });
        let during = drain(&mut lanes);
        let accepted = sender.join().unwrap();
        let after = drain(&mut lanes);
        assert!(during.len() <= 1 && after.len() <= 1);
        assert_eq!([during, after].concat(), accepted);
    });
}
