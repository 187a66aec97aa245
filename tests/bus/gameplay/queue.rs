//! Expiring and urgent mail, taking in the lanes, and clearing up after a level.

use std::thread;

use tickbus::{Address, DeadReason, Letter, Replay};

use super::secs;
use crate::probe::*;

#[test]
fn a_message_that_is_held_over_past_its_life_is_a_dead_letter_that_says_so() {
    let (mut bus, id) = with_probe(builder().budget(1));
    (0..4).for_each(|n| _ = bus.post(Letter::new(id, n).expires_after(ms(100))));
    bus.send(id, 4);
    for dt in [50, 50, 1] {
        bus.drain(ms(dt));
    }
    assert_eq!(seen(&bus, id), [0, 1, 4]);
    assert_eq!(dead(&mut bus), [2, 3].map(|n| (n, DeadReason::Expired)));
    assert_eq!(DeadReason::Expired.to_string(), "expired");
}

#[test]
fn a_long_frame_does_not_expire_mail_that_was_never_held_over() {
    let (mut bus, id) = with_probe(builder());
    let letter = |n| Letter::new(id, n).expires_after(ms(100));
    bus.post(letter(1));
    bus.producer().post(letter(2)).unwrap();
    bus.drain(secs(5));
    assert_eq!(seen(&bus, id), [1, 2]);
}

#[test]
fn a_handlers_letter_expires_if_max_rounds_holds_it_over_into_a_long_frame() {
    let mut bus = builder().max_rounds(1).build();
    let id = bus
        .add(Probe::with(|n, cx| _ = cx.post(Letter::new(cx.me(), n + 1).expires_after(ms(100)))));
    bus.send(id, 0);
    for dt in [16, 100, 101] {
        bus.drain(ms(dt));
    }
    assert_eq!(dead(&mut bus), [(2, DeadReason::Expired)]);
}

#[test]
fn only_the_occurrences_of_a_repeat_that_are_too_late_expire() {
    let (mut bus, id) = with_probe(builder());
    bus.post(Letter::new(id, 1).every(ms(100)).expires_after(ms(100)));
    let report = bus.drain(secs(1));
    assert_eq!((report.dead, report.delivered, bus.pending_timers()), (8, 2, 1));
}

#[test]
fn urgent_input_passes_a_backlog_in_its_own_order() {
    in_both_modes(|builder| {
        let (mut bus, id) = with_probe(builder.budget(3));
        (0..1003).for_each(|_| bus.send(id, 0));
        assert_eq!(bus.drain(ZERO).held_over, 1000);
        bus.post(Letter::new(id, 3).after(ZERO).urgent());
        bus.producer().post(Letter::new(id, 2).urgent()).unwrap();
        bus.post(Letter::new(id, 1).urgent());
        bus.drain(ZERO);
        assert_eq!(seen(&bus, id)[3..], [1, 2, 3, 0, 0, 0]);
    });
}

#[test]
fn a_flood_of_urgent_mail_does_not_starve_the_rest() {
    let (mut bus, id) = with_probe(builder().budget(2));
    (0..4).for_each(|n| bus.send(id, n));
    (100..1000).for_each(|n| _ = bus.post(Letter::new(id, n).urgent()));
    bus.drain(ZERO);
    bus.drain(ZERO);
    assert_eq!(seen(&bus, id), [100, 101, 0, 1, 102, 103, 2, 3]);
}

#[test]
fn urgent_mail_goes_ahead_of_a_later_lanes_full_blocks() {
    let (mut bus, id) = with_probe(builder());
    let (mut input, mut physics) = (bus.producer(), bus.producer());
    input.send(id, 1).unwrap();
    input.post(Letter::new(id, 0).urgent()).unwrap();
    let mut batch = physics.batch();
    (2..5000).for_each(|n| batch.send(id, n).unwrap());
    drop(batch);
    bus.drain(ZERO);
    assert!(seen(&bus, id).iter().copied().eq(0..5000));
}

#[test]
fn what_the_owner_sends_after_taking_in_comes_after_a_joined_workers_send() {
    const SHOW: u32 = 1;
    const HIDE: u32 = 2;
    for (keyed, expected) in [(false, &[SHOW, HIDE][..]), (true, &[HIDE])] {
        let (mut bus, id) = with_probe(builder());
        let letter =
            move |n| if keyed { Letter::new(id, n).keep_latest(BUFF) } else { Letter::new(id, n) };
        let mut worker = bus.producer();
        thread::spawn(move || worker.post(letter(SHOW)).unwrap()).join().unwrap();
        bus.take_in();
        bus.post(letter(HIDE));
        bus.drain(ZERO);
        assert_eq!(seen(&bus, id), expected);
    }
}

#[test]
fn full_blocks_that_are_taken_in_are_in_the_queue_and_in_a_snapshot() {
    let (mut bus, id) = with_probe(builder());
    let mut producer = bus.producer();
    let mut batch = producer.batch();
    (0..3000).for_each(|n| batch.send(id, n).unwrap());
    drop(batch);
    bus.take_in();
    bus.restore(&bus.snapshot());
    assert!(bus.queued().map(|(_, &n)| n).eq(0..3000));
}

#[test]
fn at_the_end_of_a_level_mail_is_counted_seen_and_dropped_and_a_replay_does_the_same() {
    let mut bus = builder().budget(4).build();
    let inbox = bus.add_inbox();
    bus.start_recording();
    (0..8).for_each(|n| bus.send(inbox, n));
    bus.send_after(ZERO, inbox, 20);
    bus.drain(ZERO);
    bus.post(Letter::new(inbox, 8).keep_latest(BUFF));
    for n in [10, 11] {
        bus.post(Letter::new(inbox, n).urgent());
    }

    assert!(bus.queued().eq([10, 11, 4, 5, 6, 7, 8].iter().map(|n| (Address::from(inbox), n))));
    assert!(bus.mail(inbox).map(|mail| *mail.message).eq(0..4));
    assert_eq!(bus.drop_queued(|_, n| n % 2 == 0), 4);
    assert_eq!(bus.drop_mail(inbox, |mail| mail.message % 2 == 0), 2);
    let report = bus.drain(ZERO);
    assert_eq!((report.cancelled, report.held_over), (6, 0));

    let recording = bus.stop_recording().unwrap();
    let mut replay = Replay::new(&recording, builder().build());
    assert_eq!(std::iter::from_fn(|| replay.step()).last(), Some(report));
    assert_eq!(replay.bus().checksum(), bus.checksum());
    assert_eq!(mail(&mut bus, inbox), [1, 3, 11, 5, 7, 20]);
}

#[test]
fn a_test_that_panics_drops_nothing() {
    let (mut bus, id) = with_probe(builder());
    (0..3).for_each(|n| bus.send(id, n));
    let test = |_, &n: &u32| {
        if n == 2 {
            boom(n);
        }
        true
    };
    assert_eq!(payload_of::<u32, _>(|| bus.drop_queued(test)), 2);
    assert_eq!(bus.queued().count(), 3);
}
