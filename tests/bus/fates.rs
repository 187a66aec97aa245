//! What the trace says happened to each message.

use tickbus::{DeadReason, Fate, Letter};

use crate::probe::*;

/// Each event's text and fate.
fn fates(bus: &TestBus) -> Vec<(&str, Fate)> {
    bus.trace().unwrap().events().map(|event| (&*event.text, event.fate)).collect()
}

#[test]
fn the_trace_is_off_until_started_and_after_it_is_stopped() {
    let (mut bus, id) = with_probe(builder());
    bus.send(id, 1);
    assert!(bus.trace().is_none() && bus.stop_trace().is_none());
    bus.start_trace_with(10, |n| format!("<{n}>"));
    bus.drain(ZERO);
    assert_eq!(fates(&bus), [("<1>", Fate::Delivered { by: id })]);
    assert_eq!(bus.stop_trace().unwrap().events().len(), 1);
    assert!(bus.trace().is_none());
}

#[test]
fn a_full_trace_forgets_its_oldest_events() {
    let mut bus = TestBus::new();
    bus.start_trace(2);
    (0..5).for_each(|n| bus.send(NOBODY, n));
    assert_eq!(fates(&bus), [("3", Fate::Sent), ("4", Fate::Sent)]);
    assert_eq!(bus.trace().unwrap().forgotten(), 3);
}

#[test]
fn each_receiver_of_a_topic_message_has_its_own_event() {
    in_both_modes(|builder| {
        let mut bus = builder.catch_panics(true).build();
        let ids = [Probe::new(), Probe::declining(), Probe::with(|n, _| boom(n))]
            .map(|probe| bus.add(probe));
        assert_eq!(ids.map(|id| bus.subscribe(id, NEWS)), [true; 3]);
        let inbox = bus.add_inbox();
        bus.subscribe_inbox(inbox, NEWS);
        bus.start_trace(100);
        bus.send(NEWS, 1);
        bus.drain(ZERO);
        let expected = [
            Fate::Sent,
            Fate::Delivered { by: ids[0] },
            Fate::Unhandled { by: ids[1] },
            Fate::Panicked { by: ids[2] },
            Fate::Inboxed { inbox },
        ];
        assert_eq!(fates(&bus), expected.map(|fate| ("1", fate)));
    });
}

#[test]
fn the_trace_says_why_a_message_never_arrived() {
    let (mut bus, id) = with_probe(builder());
    bus.start_trace(100);
    let timer = bus.post(Letter::new(id, 1).after(ms(5)).keep_first(BUFF)).unwrap();
    bus.post(Letter::new(id, 2).after(ms(5)).keep_first(BUFF));
    bus.cancel(timer);
    let in_lane = bus.producer().send_after(ms(1), id, 3).unwrap();
    bus.cancel(in_lane);
    bus.post(Letter::new(NOBODY, 4).harmless());
    bus.drain(ms(5));
    let expected = [
        ("1", Fate::Scheduled { timer, due: ms(5).into() }),
        ("2", Fate::Merged),
        ("1", Fate::Cancelled),
        ("4", Fate::Sent),
        ("3", Fate::Cancelled),
        ("4", Fate::Dead(DeadReason::NoListener)),
    ];
    assert_eq!(fates(&bus), expected);
}

#[test]
fn causes_lead_back_through_rounds_and_timers() {
    in_both_modes(|builder| {
        let mut bus = builder.build();
        let id = bus.add(Probe::with(|n, cx| match n {
            1 => cx.send(cx.me(), 2),
            2 => _ = cx.send_after(ms(1), cx.me(), 3),
            _ => {}
        }));
        bus.start_trace(100);
        bus.send(id, 1);
        bus.drain(ZERO);
        bus.drain(ms(1));

        let events = bus.trace().unwrap().events();
        let arrivals: Vec<_> =
            events.filter(|event| event.fate == Fate::Delivered { by: id }).collect();
        let [first, second, third] = arrivals[..] else { panic!("three deliveries") };
        let expected = [
            (1, 1, None, None),
            (1, 2, Some(first.message), Some(id)),
            (2, 1, Some(second.message), Some(id)),
        ];
        assert_eq!([first, second, third].map(|e| (e.frame, e.round, e.cause, e.from)), expected);
        assert!(first.message != second.message && third.to == id.into());
    });
}

#[test]
fn each_timer_names_the_message_whose_handler_set_it() {
    in_both_modes(|builder| {
        let mut bus = builder.build();
        let setter = Probe::with(|n, cx| _ = cx.send_after(ms(1), NOBODY, n + 10));
        let ids = [bus.add(setter.clone()), bus.add(setter)];
        bus.start_trace(100);
        (1..=3).for_each(|n| bus.send(ids[n as usize % 2], n));
        bus.drain(ZERO);
        let first = |text: u32| {
            bus.trace().unwrap().events().find(|event| *event.text == text.to_string()).unwrap()
        };
        assert!((1..=3).all(|n| first(n + 10).cause == Some(first(n).message)));
    });
}

#[test]
fn a_cancel_is_traced_under_its_timers_message_and_an_older_timer_has_no_cause() {
    let mut bus = builder().build();
    let older = bus.send_after(ms(5), NOBODY, 1);
    bus.start_trace(100);
    let newer = bus.send_after(ms(5), NOBODY, 2);
    let id =
        bus.add(Probe::with(move |_, cx| [older, newer].into_iter().for_each(|t| cx.cancel(t))));
    bus.send_now(id, 3);
    let events = Vec::from_iter(bus.trace().unwrap().events());
    let [scheduled, _, first, second] = events[..] else { panic!("{events:?}") };
    assert_eq!((first.fate, first.cause), (Fate::Cancelled, None));
    assert_eq!((second.fate, second.message), (Fate::Cancelled, scheduled.message));
}
