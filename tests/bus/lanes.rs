//! Producers and batches on threads of their own.

use std::panic::resume_unwind;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc;
use std::thread;

use tickbus::{Letter, Replay, SendError};

use crate::probe::*;
use crate::threads::*;

#[test]
fn drains_end_and_lose_nothing_while_a_producer_never_pauses() {
    let (mut bus, id) = with_probe(builder().lane_capacity(4096));
    let mut producer = bus.producer();
    let stop = AtomicBool::new(false);
    let sent = thread::scope(|scope| {
        let sender = scope.spawn(|| {
            let mut sent = 0;
            while !stop.load(Relaxed) {
                sent += u32::from(producer.send(id, sent).is_ok());
            }
            sent
        });
        drain_until(&mut bus, 50_000);
        stop.store(true, Relaxed);
        sender.join().unwrap()
    });
    bus.drain(ZERO);
    assert_in_order(seen(&bus, id), 1, sent);
}

#[test]
fn a_send_that_has_returned_is_in_the_next_drain() {
    let (mut bus, id) = with_probe(builder());
    let shared = bus.shared_producer();
    let (returned, returns) = mpsc::channel();
    thread::spawn(move || {
        for n in 0..2000 {
            shared.producer().send(id, n).unwrap();
            returned.send(n).unwrap();
        }
    });
    for n in returns {
        bus.drain(ZERO);
        assert!(seen(&bus, id).contains(&n));
    }
    bus.drain(ZERO);
    assert_eq!((seen(&bus, id).len(), bus.open_lanes()), (2000, 0));
}

#[test]
fn producers_are_drained_in_the_order_of_their_creation() {
    let (mut bus, id) = with_probe(builder());
    let (mut first, second) = (bus.producer(), bus.shared_producer());
    let mut third = second.producer();
    thread::spawn(move || third.send(id, 3).unwrap()).join().unwrap();
    thread::spawn(move || second.send(id, 2).unwrap()).join().unwrap();
    thread::spawn(move || first.send(id, 1).unwrap()).join().unwrap();
    bus.drain(ZERO);
    assert_eq!(seen(&bus, id), [1, 2, 3]);
}

#[test]
fn a_thread_that_exits_or_panics_leaves_its_lane_and_its_open_batch_behind() {
    for panics in [false, true] {
        let (mut bus, id) = with_probe(builder());
        let (mut producer, shared) = (bus.producer(), bus.shared_producer());
        let sender = thread::spawn(move || {
            producer.send(id, 0).unwrap();
            let (mut batch, mut shared_batch) = (producer.batch(), shared.batch());
            batch.send(id, 1).unwrap();
            shared_batch.send(id, 2).unwrap();
            if panics {
                resume_unwind(Box::new(()));
            }
        });
        assert_eq!(sender.join().is_err(), panics);
        bus.drain(ZERO);
        assert_eq!(seen(&bus, id), [0, 1, 2]);
        assert_eq!(bus.open_lanes(), 0);
    }
}

#[test]
fn batches_of_any_size_and_plain_sends_keep_one_order() {
    let (mut bus, id) = with_probe(builder().lane_capacity(1500));
    let mut producer = bus.producer();
    let sizes = [0, 1, 1023, 1024, 1025, 5000, 2];
    let total = sizes.iter().map(|size| size + 1).sum();
    let sender = thread::spawn(move || {
        let mut next = 0;
        for size in sizes {
            let mut batch = producer.batch();
            (next..next + size).for_each(|n| insist(|| batch.send(id, n)));
            drop(batch);
            insist(|| producer.send(id, next + size));
            next += size + 1;
        }
    });
    drain_until(&mut bus, total);
    sender.join().unwrap();
    assert_in_order(seen(&bus, id), 1, total);
}

#[test]
fn a_batch_is_seen_once_it_is_flushed_or_a_block_is_full() {
    let (mut bus, id) = with_probe(builder());
    let mut producer = bus.producer();
    let mut batch = producer.batch();
    batch.send(id, 0).unwrap();
    assert_eq!(bus.drain(ZERO).delivered, 0);
    batch.flush();
    assert_eq!(bus.drain(ZERO).delivered, 1);
    (0..1025).for_each(|n| batch.send(id, n).unwrap());
    assert_eq!(bus.drain(ZERO).delivered, 1024);
    drop(batch);
    assert_eq!(bus.drain(ZERO).delivered, 1);
}

#[test]
fn a_timer_in_an_open_batch_can_be_cancelled() {
    let (mut bus, id) = with_probe(builder());
    let mut producer = bus.producer();
    let mut batch = producer.batch();
    let by_owner = batch.send_after(ms(1), id, 1).unwrap();
    let by_batch = batch.send_every(ms(1), id, 2).unwrap();
    batch.post(Letter::new(id, 3).after(ms(1))).unwrap();
    batch.cancel(by_batch).unwrap();
    assert!(bus.cancel(by_owner));
    bus.drain(ms(5));
    drop(batch);
    assert_eq!(bus.drain(ms(5)).cancelled, 2);
    assert_eq!(seen(&bus, id), [3]);
}

#[test]
fn a_cancel_wins_over_a_timer_from_another_thread_wherever_it_has_got_to() {
    let (mut bus, id) = with_probe(builder());
    let (mut canceller, mut worker) = (bus.producer(), bus.producer());
    let (ids, timers) = mpsc::channel();
    thread::spawn(move || {
        (0..3000).for_each(|n| ids.send(worker.send_after(ms(1), id, n).unwrap()).unwrap());
    });
    let mut cancelled = 0;
    for (nth, timer) in timers.into_iter().enumerate() {
        match nth % 3 {
            0 => assert!(bus.cancel(timer)),
            1 => canceller.cancel(timer).unwrap(),
            _ => cancelled += bus.drain(ZERO).cancelled,
        }
    }
    assert_eq!(cancelled + bus.drain(ms(1)).cancelled, 2000);
    assert!(seen(&bus, id).iter().copied().eq((2..3000).step_by(3)));
}

#[test]
fn a_full_lane_hands_back_whatever_it_is_given() {
    let (mut bus, id) = with_probe(builder().lane_capacity(2));
    let mut producer = bus.producer();
    let timer = producer.send_after(ms(1), id, 1).unwrap();
    producer.batch().send(id, 2).unwrap();
    assert_eq!(producer.send(id, 3), Err(SendError::Full(3)));
    assert_eq!(producer.send_every(ms(1), id, 4), Err(SendError::Full(4)));
    assert_eq!(producer.batch().send_after(ms(1), id, 5), Err(SendError::Full(5)));
    assert_eq!(producer.cancel(timer), Err(SendError::Full(timer)));
    assert_eq!(producer.cancel_key(id, BUFF), Err(SendError::Full(BUFF)));
    assert_eq!(producer.post(Letter::new(id, 6)).unwrap_err().into_inner().into_message(), 6);
    assert_eq!(producer.send_timeout(id, 7, ZERO), Err(SendError::Full(7)));
    assert_eq!(producer.send_timeout(id, 8, ms(1)), Err(SendError::Full(8)));
    bus.drain(ms(1));
    assert_eq!([9, 10, 11].map(|n| producer.send(id, n).is_ok()), [true, true, false]);
    assert_eq!(seen(&bus, id), [2, 1]);
}

#[test]
fn a_cancel_by_key_acts_at_its_place_in_the_lane_and_replays() {
    let (mut bus, id) = with_probe(builder());
    let (mut producer, shared) = (bus.producer(), bus.shared_producer());
    let buff = |n| Letter::new(id, n).after(ms(2)).keep_first(BUFF);
    bus.start_recording();
    bus.post(buff(1));
    producer.cancel_key(id, BUFF).unwrap();
    producer.post(buff(2)).unwrap();
    producer.batch().cancel_key(id, BUFF).unwrap();
    producer.post(buff(3)).unwrap();
    assert_eq!(bus.drain(ms(1)).cancelled, 2);
    shared.cancel_key(id, BUFF).unwrap();
    shared.post(buff(4)).unwrap();
    shared.cancel_key(NOBODY, BUFF).unwrap();
    assert_eq!(bus.drain(ms(2)).cancelled, 1);
    assert_eq!(seen(&bus, id), [4]);

    let recording = bus.stop_recording().unwrap();
    let mut replay = Replay::new(&recording, TestBus::new());
    while replay.step().is_some() {}
    let copy = replay.into_bus();
    assert_eq!((seen(&copy, id), copy.checksum()), (&[4][..], bus.checksum()));
}

#[test]
fn a_producer_is_closed_when_its_bus_is_gone_and_not_when_its_lane_is_full() {
    let (bus, id) = with_probe(builder().lane_capacity(1));
    let (mut producer, shared) = (bus.producer(), bus.shared_producer());
    producer.send(id, 1).unwrap();
    assert!(!producer.is_closed() && !shared.is_closed() && !producer.batch().is_closed());
    drop(bus);
    assert!(producer.is_closed() && shared.is_closed() && producer.batch().is_closed());
    assert!(shared.producer().is_closed());
    assert_eq!(shared.cancel_key(id, BUFF), Err(SendError::Closed(BUFF)));
}

#[test]
fn producers_and_batches_name_themselves_in_debug_text() {
    let (bus, id) = with_probe(builder());
    let mut producer = bus.producer();
    assert_eq!(format!("{producer:?}"), "Producer { .. }");
    assert_eq!(format!("{:?}", bus.shared_producer()), "SharedProducer { .. }");
    let mut batch = producer.batch();
    batch.send(id, 0).unwrap();
    assert_eq!(format!("{batch:?}"), "Batch { buffered: 1, .. }");
}
