//! Limits, budgets and shutdown.

use std::panic::catch_unwind;
use std::sync::Arc;

use tickbus::{Builder, Bus, DeadReason, Letter};

use crate::probe::*;

#[test]
fn messages_that_each_cause_two_more_stop_growing_at_max_queued() {
    in_both_modes(|builder| {
        let mut bus = builder.max_queued(100).build();
        let id = bus.add(Probe::with(|n, cx| (0..2).for_each(|_| cx.send(cx.me(), n))));
        bus.send(id, 0);
        bus.drain(ZERO);
        let report = bus.drain(ZERO);
        assert_eq!((report.delivered, report.dead, report.held_over), (1600, 1600, 100));
    });
}

#[test]
fn max_queued_refuses_the_last_in_sequence() {
    let (mut bus, id) = with_probe(builder().max_queued(2));
    let mut producer = bus.producer();
    producer.send(id, 2).unwrap();
    producer.send(id, 3).unwrap();
    bus.send(id, 1);
    bus.drain(ZERO);
    assert_eq!(seen(&bus, id), [1, 2]);
    assert_eq!(dead(&mut bus), [(3, DeadReason::QueueFull)]);
}

#[test]
fn due_timers_may_overfill_the_queue_by_max_timers() {
    let (mut bus, id) = with_probe(builder().max_queued(1).max_timers(2));
    bus.send(id, 1);
    bus.send_every(ms(1), id, 2);
    bus.drain(ms(3));
    assert_eq!(seen(&bus, id), [1, 2, 2]);
    assert_eq!(dead(&mut bus), [(2, DeadReason::QueueFull)]);
    assert_eq!(bus.drain(ms(1)).delivered, 1);
}

#[test]
fn limits_at_their_largest_do_not_overflow() {
    let max = usize::MAX;
    let builder = builder()
        .max_queued(max)
        .max_timers(max)
        .lane_capacity(max)
        .max_mail(max)
        .max_dead_letters(max);
    let (mut bus, id) = with_probe(builder.budget(max).max_rounds(u32::MAX).max_catch_up(u32::MAX));
    let mut producer = bus.producer();
    producer.send(id, 1).unwrap();
    producer.batch().send_every(ms(1), id, 2).unwrap();
    bus.run_for(ms(2));
    assert_eq!(seen(&bus, id), [1, 2, 2]);
}

#[test]
fn cancelling_twice_frees_one_place_among_the_timers() {
    let (mut bus, id) = with_probe(builder().max_timers(10));
    let timers: Vec<_> = (0..10).map(|n| bus.send_after(ms(5), id, n)).collect();
    for &timer in &timers[..5] {
        assert_eq!([bus.cancel(timer), bus.cancel(timer)], [true, false]);
    }
    let last = (10..16).map(|n| bus.send_after(ms(5), id, n)).last().unwrap();
    assert_eq!(dead(&mut bus), [(15, DeadReason::TooManyTimers)]);
    assert_eq!(bus.pending_timers(), 10);
    assert!(!bus.cancel(last));
}

#[test]
fn past_1024_dead_letters_the_newest_are_only_counted() {
    let mut bus = TestBus::new();
    (0..1030).for_each(|n| bus.send(NOBODY, n));
    assert_eq!(bus.drain(ZERO).dead, 1030);
    assert_eq!(dead(&mut bus), Vec::from_iter((0..1024).map(|n| (n, DeadReason::NoListener))));
}

#[test]
fn a_handler_that_sends_through_a_full_lane_gets_its_message_back() {
    let mut bus = builder().lane_capacity(1).build();
    let producer = std::sync::Mutex::new(bus.producer());
    let id = bus.add(Probe::on(0, move |cx| {
        let mut producer = producer.lock().unwrap();
        producer.send(cx.me(), 2).unwrap();
        let error = producer.send(cx.me(), 1).unwrap_err();
        assert!(error.is_full() && !error.is_closed());
        cx.send(cx.me(), error.into_inner());
    }));
    bus.send(id, 0);
    bus.drain(ZERO);
    bus.drain(ZERO);
    assert_eq!(seen(&bus, id), [0, 1, 2]);
}

#[test]
fn a_budget_holds_the_rest_over_in_order() {
    in_both_modes(|builder| {
        let mut bus = builder.budget(2).build();
        let id = bus.add(Probe::on(1, |cx| cx.send(cx.me(), 5)));
        (1..4).for_each(|n| bus.send(id, n));
        bus.send_after(ZERO, id, 4);
        assert_eq!(bus.drain(ZERO).held_over, 3);
        bus.send(id, 6);
        assert_eq!(bus.drain(ZERO).held_over, 2);
        assert_eq!(seen(&bus, id), [1, 2, 3, 4]);
        bus.send(id, 7);
        bus.set_budget(None);
        assert_eq!(bus.drain(ZERO).held_over, 0);
        assert_eq!(seen(&bus, id), [1, 2, 3, 4, 5, 6, 7]);
    });
}

#[test]
fn a_budget_spans_rounds_and_counts_a_topic_message_once() {
    let mut bus = builder().budget(3).build();
    let ids = [bus.add(Probe::with(|n, cx| cx.send(NEWS, n))), bus.add(Probe::new())];
    assert_eq!(ids.map(|id| bus.subscribe(id, NEWS)), [true; 2]);
    bus.send(NEWS, 0);
    let report = bus.drain(ZERO);
    assert_eq!((report.rounds, report.delivered, report.held_over), (3, 6, 1));
}

#[test]
fn a_cancel_wins_over_a_timer_that_is_held_over() {
    let (mut bus, id) = with_probe(builder().budget(1));
    bus.send(id, 1);
    let once = bus.post(Letter::new(id, 2).after(ms(1)).keep_first(BUFF)).unwrap();
    let repeat = bus.send_every(ms(1), id, 3);
    bus.send_after(ms(2), id, 4);
    assert_eq!(bus.drain(ms(2)).held_over, 4);
    assert_eq!((bus.pending_timers(), bus.next_due()), (3, Some(ms(3))));
    assert_eq!(bus.key_due(id, BUFF), Some(ms(1).into()));

    assert!(bus.cancel(once) && bus.cancel(repeat));
    let report = bus.drain(ZERO);
    assert_eq!((report.cancelled, report.held_over), (2, 0));
    assert_eq!(seen(&bus, id), [1, 4]);
}

#[test]
fn a_zero_that_would_stall_the_bus_panics_and_names_the_setting() {
    type Setter = fn(Builder<u32, Probe>) -> Builder<u32, Probe>;
    let setters: [(&str, Setter); 5] = [
        ("max_rounds", |builder| builder.max_rounds(0)),
        ("max_catch_up", |builder| builder.max_catch_up(0)),
        ("lane_capacity", |builder| builder.lane_capacity(0)),
        ("budget", |builder| builder.budget(0)),
        ("budget", |builder| {
            TestBus::new().set_budget(Some(0));
            builder
        }),
    ];
    for (name, setter) in setters {
        let payload = catch_unwind(|| drop(setter(builder()))).unwrap_err();
        let text = payload
            .downcast_ref::<String>()
            .map(String::as_str)
            .or(payload.downcast_ref().copied());
        assert!(text.is_some_and(|text| text.contains(name)), "{text:?} should name {name}");
    }
}

#[test]
fn dropping_the_bus_drops_every_payload_once() {
    let payload = Arc::new(());
    let mut bus: Bus<Arc<()>> = Bus::new();
    let inbox = bus.add_inbox();
    let mut producer = bus.producer();
    bus.send(inbox, payload.clone());
    bus.send(NOBODY, payload.clone());
    bus.drain(ZERO);
    bus.send(inbox, payload.clone());
    bus.send_after(ms(5), inbox, payload.clone());
    bus.send_every(ms(5), inbox, payload.clone());
    producer.send(inbox, payload.clone()).unwrap();
    producer.batch().send_after(ms(5), inbox, payload.clone()).unwrap();
    assert_eq!(Arc::strong_count(&payload), 8);

    drop(bus);
    assert!(producer.send(inbox, payload.clone()).unwrap_err().is_closed());
    drop(producer);
    assert_eq!(Arc::strong_count(&payload), 1);
}

#[test]
fn room_that_a_cancel_makes_is_used_alike_with_a_trace_and_without() {
    const KEY: tickbus::Key = tickbus::Key::new(1);
    let outcome = |sends_before: u64, dead_letters: usize, traced: bool| {
        let mut bus = Bus::builder().max_queued(2).max_dead_letters(dead_letters).budget(1).build();
        let id = bus.add(tickbus::from_fn(move |_: &u8, cx| {
            (0..sends_before).for_each(|_| cx.send(cx.me(), 1));
            cx.cancel_key(cx.me(), KEY);
            cx.send(cx.me(), 2);
            true
        }));
        if traced {
            bus.start_trace(4096);
        }
        let second = std::time::Duration::from_secs(1);
        bus.post(tickbus::Letter::new(id, 0).every(second).keep_first(KEY));
        // One occurrence is delivered, and two fill the queue.
        let report = bus.drain(3 * second);
        (report.dead, report.held_over)
    };
    for (dead_letters, traced) in [(0, false), (0, true), (5000, false)] {
        assert_eq!(outcome(2, dead_letters, traced), (2, 1));
        assert_eq!(outcome(1025, dead_letters, traced), (1025, 1));
        assert_eq!(outcome(1026, dead_letters, traced), (1027, 0));
    }
}
