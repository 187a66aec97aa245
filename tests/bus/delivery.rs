//! The order of a drain, rounds, topics and reports.

use std::sync::{Arc, Mutex};

use tickbus::rayon::prelude::*;
use tickbus::{Address, DeadReason, Letter, Report, Topic};

use crate::probe::*;

#[test]
fn direct_and_topic_messages_interleave_as_sent() {
    in_both_modes(|builder| {
        let (mut bus, id) = with_probe(builder);
        bus.subscribe(id, NEWS);
        bus.send(id, 1);
        bus.send(NEWS, 2);
        bus.send(id, 1);
        bus.send(id, 3);
        assert_eq!(seen(&bus, id), []);
        assert_eq!(bus.drain(ZERO).delivered, 4);
        assert_eq!(seen(&bus, id), [1, 2, 1, 3]);
    });
}

#[test]
fn the_first_round_is_held_over_then_owner_then_producers_then_timers() {
    let mut bus = builder().max_rounds(1).build();
    let id = bus.add(Probe::on(0, |cx| cx.send(cx.me(), 1)));
    let (mut older, mut newer) = (bus.producer(), bus.producer());
    bus.send(id, 0);
    assert_eq!(bus.drain(ZERO).held_over, 1);

    bus.send_after(ms(2), id, 6);
    bus.send_after(ms(1), id, 5);
    newer.send(id, 4).unwrap();
    older.send(id, 3).unwrap();
    bus.send(id, 2);
    bus.drain(ms(2));
    assert_eq!(seen(&bus, id), [0, 1, 2, 3, 4, 5, 6]);
}

#[test]
fn a_send_to_oneself_arrives_in_the_next_round_of_the_same_drain() {
    in_both_modes(|builder| {
        let mut bus = builder.build();
        let id = bus.add(Probe::on(1, |cx| cx.send(cx.me(), 3)));
        bus.send(id, 1);
        bus.send(id, 2);
        let report = bus.drain(ZERO);
        assert_eq!(seen(&bus, id), [1, 2, 3]);
        assert_eq!((report.rounds, report.held_over), (2, 0));
    });
}

#[test]
fn handlers_sends_keep_the_order_of_their_causes() {
    in_both_modes(|builder| {
        let (mut bus, sink) = with_probe(builder);
        let relays: Vec<_> =
            (0..7).map(|_| bus.add(Probe::with(move |n, cx| cx.send(sink, n)))).collect();
        for n in 0..500 {
            bus.send(relays[n as usize * 5 % 7], n);
        }
        bus.drain(ZERO);
        assert_eq!(seen(&bus, sink), Vec::from_iter(0..500));
    });
}

#[test]
fn endless_answers_stop_after_sixteen_rounds_a_drain() {
    let mut bus = TestBus::new();
    let [a, b] = [(); 2].map(|()| bus.add(Probe::with(|n, cx| cx.reply(n + 1))));
    bus.post(Letter::new(a, 0).from(b));
    for _ in 0..3 {
        let report = bus.drain(ZERO);
        assert_eq!((report.rounds, report.delivered, report.held_over), (16, 16, 1));
    }
    assert_eq!(seen(&bus, b), Vec::from_iter((1..48).step_by(2)));
}

#[test]
fn subscribers_are_called_in_the_order_that_they_subscribed() {
    in_both_modes(|builder| {
        let (mut bus, sink) = with_probe(builder);
        let ids = [0, 1, 2].map(|n| bus.add(Probe::with(move |_, cx| cx.send(sink, n))));
        let newly = [2, 0, 1, 2].map(|n| bus.subscribe(ids[n], NEWS));
        assert_eq!(newly, [true, true, true, false]);
        bus.send(NEWS, 9);
        bus.drain(ZERO);
        assert_eq!(seen(&bus, sink), [2, 0, 1]);

        assert!(bus.unsubscribe(ids[0], NEWS));
        assert!(!bus.unsubscribe(ids[0], NEWS));
        bus.subscribe(ids[0], NEWS);
        bus.send(NEWS, 9);
        bus.drain(ZERO);
        assert_eq!(seen(&bus, sink)[3..], [2, 1, 0]);
    });
}

#[test]
fn a_topic_that_reaches_nobody_is_one_dead_letter() {
    let (mut bus, id) = with_probe(builder());
    bus.subscribe(id, Topic::named("other"));
    assert!(!bus.subscribe(NOBODY, NEWS));
    bus.post(Letter::new(NEWS, 1).from(id));
    assert_eq!(bus.drain(ZERO).dead, 1);
    let [letter] = &bus.take_dead_letters()[..] else { panic!("one dead letter") };
    assert_eq!((letter.to, letter.from), (Address::Topic(NEWS), Some(id)));
    assert_eq!((letter.message, letter.reason), (1, DeadReason::NoSubscribers));
    assert_eq!(dead(&mut bus), []);
}

#[test]
fn a_handler_learns_who_sent_the_message_and_when() {
    let log = Arc::new(Mutex::new(Vec::new()));
    let mut bus = TestBus::new();
    let writer = log.clone();
    let id = bus.add(Probe::with(move |_, cx| {
        writer.lock().unwrap().push((cx.me(), cx.from(), cx.now(), cx.due(), cx.frame()));
    }));
    let relay = bus.add(Probe::with(move |n, cx| cx.send(id, n)));
    bus.drain(ms(1));
    bus.post(Letter::new(id, 0).from(NOBODY));
    bus.send_after(ms(2), id, 0);
    bus.send(relay, 0);
    bus.drain(ms(9));
    let expected = [
        (id, Some(NOBODY), ms(10), ms(10), 2),
        (id, None, ms(10), ms(3), 2),
        (id, Some(relay), ms(10), ms(10), 2),
    ];
    assert_eq!(*log.lock().unwrap(), expected);
}

#[test]
fn a_reply_to_no_sender_is_a_dead_letter() {
    let mut bus = TestBus::new();
    let id = bus.add(Probe::with(|n, cx| cx.reply(n + 1)));
    bus.send(id, 1);
    bus.drain(ZERO);
    let [letter] = &bus.take_dead_letters()[..] else { panic!("one dead letter") };
    assert_eq!((letter.to, letter.message, letter.reason), (id.into(), 2, DeadReason::NoSender));
}

#[test]
fn send_now_overtakes_the_queue_and_its_sends_join_the_owners() {
    let mut bus = TestBus::new();
    let id = bus.add(Probe::on(1, |cx| cx.send(cx.me(), 3)));
    bus.send(id, 2);
    assert!(bus.send_now(id, 1));
    assert_eq!(seen(&bus, id), [1]);
    bus.send(id, 4);
    assert_eq!(bus.drain(ZERO).delivered, 3);
    assert_eq!(seen(&bus, id), [1, 2, 3, 4]);
}

#[test]
fn send_now_is_false_when_declined_or_undeliverable() {
    let mut bus = TestBus::new();
    let id = bus.add(Probe::declining());
    assert!(!bus.send_now(id, 1));
    assert!(!bus.send_now(NOBODY, 2));
    assert_eq!(dead(&mut bus), [(2, DeadReason::NoListener)]);
    let report = bus.drain(ZERO);
    assert_eq!((report.dead, report.unhandled), (1, 0));
}

#[test]
fn par_send_queues_in_the_iterators_order() {
    let (mut bus, id) = with_probe(builder());
    bus.send(id, 0);
    bus.par_send((1..10_000).into_par_iter().filter(|n| n % 3 == 0).map(|n| (id, n)));
    bus.send(id, 10_002);
    bus.drain(ZERO);
    assert_eq!(seen(&bus, id), Vec::from_iter((0..10_003).step_by(3)));
}

#[test]
fn a_report_covers_one_drain() {
    let (mut bus, id) = with_probe(builder());
    let picky = bus.add(Probe::declining());
    bus.subscribe(id, NEWS);
    bus.subscribe(picky, NEWS);
    bus.send(NEWS, 1);
    let report = bus.drain(ms(1));
    assert_eq!((report.delivered, report.unhandled, report.dead, report.rounds), (2, 1, 0, 1));
    assert_eq!(bus.last_report(), report);
    assert_eq!(bus.drain(ms(2)), Report::default());
    assert_eq!((bus.now(), bus.frame()), (ms(3), 2));
}

#[test]
fn drain_local_leaves_the_lanes_alone() {
    let (mut bus, id) = with_probe(builder());
    bus.producer().send(id, 3).unwrap();
    bus.send(id, 1);
    bus.send_after(ms(1), id, 2);
    bus.drain_local(ms(1));
    assert_eq!(seen(&bus, id), [1, 2]);
    bus.drain(ZERO);
    assert_eq!(seen(&bus, id), [1, 2, 3]);
}

#[test]
fn a_panic_costs_one_delivery_and_the_first_is_resumed() {
    in_both_modes(|builder| {
        let (mut bus, sink) = with_probe(builder);
        let fragile = Probe::with(move |n, cx| {
            cx.send(sink, n);
            boom(n);
        });
        let [a, b] = [bus.add(fragile.clone()), bus.add(fragile)];
        bus.send(b, 1);
        bus.send(a, 2);
        bus.send(b, 3);
        assert_eq!(payload_of::<u32, _>(|| bus.drain(ZERO)), 1);
        assert_eq!(seen(&bus, sink), [1, 2, 3]);
        let report = bus.last_report();
        assert_eq!((report.delivered, report.panicked, report.unhandled), (6, 3, 0));
        assert_eq!(bus.drain(ZERO), Report::default());
    });
}

#[test]
fn caught_panics_are_only_reported() {
    let mut bus = builder().catch_panics(true).build();
    let id = bus.add(Probe::with(|n, _| boom(n)));
    assert!(!bus.send_now(id, 1));
    bus.send(id, 2);
    assert_eq!(bus.drain(ZERO).panicked, 2);
}

#[test]
fn a_letter_gives_back_its_address_and_message() {
    let letter = Letter::new(NEWS, 7u32).after(ms(1)).harmless();
    assert_eq!((letter.to(), letter.message()), (Address::Topic(NEWS), &7));
    assert_eq!(letter.into_message(), 7);
}
