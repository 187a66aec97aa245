//! The count, growth, shrinking, and the reuse of slots, blocks and lanes.

use std::sync::Arc;

use super::*;
use crate::SharedProducer;
use crate::lane::Writer;
use crate::mail::{Blocks, Envelope, Request};

#[test]
fn a_drain_receives_only_finished_sends_as_the_lane_grows() {
    model(|| {
        let (mut lanes, producer) = open(ROOMY);
        let sender = send_all(producer, &[1, 2, 3, 4]);
        assert_eq!(drain_during(&mut lanes, [sender]), [1, 2, 3, 4]);
    });
}

#[test]
fn a_slot_is_filled_again_only_after_it_was_emptied() {
    model(|| {
        let (mut lanes, mut producer) = open(ROOMY);
        producer.send(TO, 1).unwrap();
        let sender = send_all(producer, &[2, 3]);
        let mut seen = drain(&mut lanes);
        seen.extend(drain_during(&mut lanes, [sender]));
        assert_eq!(seen, [1, 2, 3]);
    });
}

#[test]
fn a_block_is_reused_only_after_it_came_back() {
    model(|| {
        let (mut lanes, mut producer) = open(ROOMY);
        producer.batch().send(TO, 1).unwrap();
        let sender = thread::spawn(move || {
            (2..=3).for_each(|message| producer.batch().send(TO, message).unwrap());
        });
        assert_eq!(drain_during(&mut lanes, [sender]), [1, 2, 3]);
    });
}

#[test]
fn a_request_keeps_its_place_among_the_messages() {
    model(|| {
        let (mut lanes, mut producer) = open(ROOMY);
        let sender = thread::spawn(move || {
            let timer = producer.send_after(FOREVER, TO, 1).unwrap();
            producer.send(TO, 2).unwrap();
            producer.cancel(timer).unwrap();
        });
        let mut outbox = take_in(&mut lanes);
        sender.join().unwrap();
        outbox.append(&mut take_in(&mut lanes));
        assert!(matches!(outbox.requests[..], [(0, Request::Post(_)), (1, Request::Cancel(_))]));
    });
}

#[test]
fn a_cancel_finds_its_timer_in_a_lane_that_the_bus_has_not_seen() {
    model(|| {
        let (mut lanes, mut canceller) = open(ROOMY);
        let hub = Arc::clone(lanes.hub());
        let sender = thread::spawn(move || {
            let timer = Producer::new(&hub).send_after(FOREVER, TO, 1).unwrap();
            canceller.cancel(timer).unwrap();
        });
        let mut outbox = Outbox::default();
        lanes.pull(0, &mut outbox, &mut Blocks::default());
        if let [(_, Request::Cancel(timer))] = outbox.requests[..] {
            assert!(lanes.withdraw(timer));
        }
        sender.join().unwrap();
    });
}

#[test]
fn lanes_that_open_and_end_during_a_drain_lose_nothing() {
    large_model(|| {
        let mut lanes = Lanes::new(ROOMY);
        let senders = [1, 2].map(|message| {
            let hub = Arc::clone(lanes.hub());
            thread::spawn(move || Producer::new(&hub).send(TO, message).unwrap())
        });
        let seen = drain_during(&mut lanes, senders);
        assert!(seen == [1, 2] || seen == [2, 1], "{seen:?}");
        assert_eq!(lanes.len(), 0);
    });
}

#[test]
fn a_lane_keeps_its_order_as_it_shrinks() {
    model(|| {
        let (mut lanes, producer) = open_with_shrink_due();
        let sender = send_all(producer, &[3, 4]);
        lanes.end_window();
        assert_eq!(lanes.hub().shrinks(), 1);
        assert_eq!(drain_during(&mut lanes, [sender]), [3, 4]);
    });
}

#[test]
fn a_lane_that_shrinks_while_it_is_read_loses_nothing() {
    model(|| {
        let (mut lanes, mut producer) = open_with_shrink_due();
        producer.send(TO, 3).unwrap();
        lanes.end_window();
        let sender = send_all(producer, &[4, 5]);
        assert_eq!(drain_during(&mut lanes, [sender]), [3, 4, 5]);
    });
}

#[test]
fn a_producer_empties_the_bin_while_a_drain_fills_it() {
    model(|| {
        let mut lanes = Lanes::new(ROOMY);
        let hub = Arc::clone(lanes.hub());
        let first = thread::spawn(move || {
            Producer::new(&hub).send(TO, 1).unwrap();
            Producer::new(&hub)
        });
        let _newest = first.join().unwrap();
        let mut seen = drain(&mut lanes);
        let hub = Arc::clone(lanes.hub());
        let second = thread::spawn(move || Producer::new(&hub).send(TO, 2).unwrap());
        seen.extend(drain_during(&mut lanes, [second]));
        assert_eq!(seen, [1, 2]);
    });
}

#[test]
fn a_thread_that_hears_of_a_shrink_finds_the_lane_that_was_asked() {
    model(|| {
        let mut lanes = Lanes::new(ROOMY);
        let hub = Arc::clone(lanes.hub());
        let mut writer = Writer::open(&hub, None, None);
        let block = writer.empty_block();
        block.contents().mail.extend([1, 2].map(|n| Envelope::new(TO.into(), None, n)));
        writer.send_block(block, 2);
        drain(&mut lanes);
        // The window after these two finds the lane quiet.
        (0..2).for_each(|_| lanes.end_window());
        let sweeper = thread::spawn(move || {
            if hub.shrinks() == 1 {
                writer.free_if_asked();
                assert_eq!(writer.empty_block().contents().mail.capacity(), 0);
            }
        });
        lanes.end_window();
        sweeper.join().unwrap();
    });
}

/// Loom's threads share the real thread's index, as an exiting thread and a newer one can.
#[test]
fn two_threads_with_one_index_take_turns_on_one_lane() {
    model(|| {
        let mut lanes = Lanes::new(ROOMY);
        let shared = SharedProducer::new(lanes.hub());
        let senders = [1, 2].map(|message| {
            let shared = shared.clone();
            thread::spawn(move || shared.send(TO, message).unwrap())
        });
        let seen = drain_during(&mut lanes, senders);
        assert!(seen == [1, 2] || seen == [2, 1], "{seen:?}");
        assert_eq!(lanes.len(), 1);
    });
}
