//! The trace says who asked for each cancel.

use tickbus::retime::Change;
use tickbus::trace::Actor;
use tickbus::{Fate, Letter, Replay, TimerId};

use crate::probe::{BUFF, NEWS, NOBODY, Probe, TestBus, ZERO, builder, in_both_modes, ms};

/// For each event that somebody asked for: the message, and the end of its line.
fn asked(bus: &TestBus) -> Vec<String> {
    let events = || bus.trace().unwrap().events();
    assert!(events().all(|event| event.fate != Fate::Cancelled || event.actor.is_some()));
    let words = |line: String| line.rsplit_once(": ").unwrap().1.to_string();
    let asked = events().filter(|event| event.actor.is_some());
    asked.map(|event| format!("{} {}", event.text, words(event.to_string()))).collect()
}

fn timer(bus: &mut TestBus, n: u32) -> TimerId {
    bus.send_after(ms(9), NOBODY, n)
}

/// Cancels in each way that the owner has, and in each that a producer has.
fn cancel_from_outside(bus: &mut TestBus) {
    let (tray, mut producer) = (bus.add_inbox(), bus.producer());
    let [by_id, taken, by_producer] = [1, 4, 7].map(|n| timer(bus, n));
    bus.cancel(by_id);
    bus.post(Letter::new(tray, 2).after(ms(9)).keep_first(BUFF));
    bus.cancel_key(tray, BUFF);
    bus.post(Letter::new(tray, 3).after(ms(9)).owned_by(tray));
    bus.cancel_owned(tray);
    bus.take_timers(taken);
    bus.send(tray, 5);
    bus.send(tray, 6);
    bus.drop_queued(|_, &n| n == 5);
    bus.post(Letter::new(NEWS, 8).after(ms(9)).keep_first(BUFF));
    producer.cancel(by_producer).unwrap();
    producer.cancel_key(NEWS, BUFF).unwrap();
    bus.drain(ZERO);
    bus.drop_mail(tray, |_| true);
}

#[test]
fn the_owner_and_a_producer_are_told_apart_with_or_without_a_recording() {
    for records in [false, true] {
        let mut bus = TestBus::new();
        bus.start_trace(100);
        if records {
            bus.start_recording();
        }
        cancel_from_outside(&mut bus);
        let who = |n| if n >= 7 { "a producer" } else { "the owner" };
        assert_eq!(
            asked(&bus),
            [1, 2, 3, 4, 5, 7, 8, 6].map(|n| format!("{n} cancelled by {}", who(n)))
        );
    }
}

fn replayed(bus: &mut TestBus) -> TestBus {
    let (recording, mut again) = (bus.stop_recording().unwrap(), TestBus::new());
    again.start_trace(100);
    let mut replay = Replay::new(&recording, again);
    while replay.step().is_some() {}
    replay.into_bus()
}

#[test]
fn a_replay_says_no_more_than_the_recording_knows() {
    let mut bus = TestBus::new();
    bus.start_recording();
    cancel_from_outside(&mut bus);
    let in_lane = bus.producer().send_after(ms(9), NOBODY, 9).unwrap();
    bus.cancel(in_lane);
    bus.drain(ZERO);
    let who = |n| match n {
        4..=6 => "by the owner",
        9 => "in its lane, by someone unknown",
        _ => "by the owner or a producer",
    };
    let expected = [1, 2, 3, 4, 5, 7, 8, 6, 9].map(|n| format!("{n} cancelled {}", who(n)));
    assert_eq!(asked(&replayed(&mut bus)), expected);
}

#[test]
fn the_replay_of_an_owners_and_a_handlers_cancels_gives_an_equal_trace() {
    let mut bus = TestBus::new();
    bus.start_trace(100);
    bus.start_recording();
    let [first, second] = [1, 2].map(|n| timer(&mut bus, n));
    let orc = bus.add(Probe::on(0, move |cx| cx.cancel(second)));
    bus.cancel(first);
    bus.send(orc, 0);
    bus.drain(ZERO);
    assert_eq!(asked(&bus).len(), 2);
    assert_eq!(replayed(&mut bus).trace(), bus.trace());
}

#[test]
fn each_handler_of_a_topic_is_named_for_its_own_requests() {
    in_both_modes(|builder| {
        let mut bus = builder.build();
        bus.start_trace(100);
        let (tray, [by_id, moved]) = (bus.add_inbox(), [1, 4].map(|n| timer(&mut bus, n)));
        bus.post(Letter::new(NOBODY, 2).after(ms(9)).keep_first(BUFF));
        bus.post(Letter::new(tray, 5).after(ms(9)).keep_first(BUFF));
        for probe in [
            Probe::on(0, move |cx| cx.cancel(by_id)),
            Probe::on(0, |cx| cx.cancel_key(NOBODY, BUFF)),
            Probe::on(0, move |cx| _ = cx.post(Letter::new(tray, 3).every(ms(1)).times(0))),
            Probe::on(0, move |cx| cx.retime(moved, Change::PAUSE)),
            Probe::on(0, move |cx| {
                _ = cx.post(Letter::new(tray, 6).after(ms(9)).keep_latest(BUFF))
            }),
            Probe::on(0, move |cx| _ = cx.post(Letter::new(tray, 7).after(ms(9)).keep_first(BUFF))),
        ] {
            let id = bus.add(probe);
            bus.subscribe(id, NEWS);
        }
        bus.send(NEWS, 0);
        bus.drain(ZERO);
        bus.cancel(moved);
        assert_eq!(
            asked(&bus),
            [
                "1 cancelled by listener 1v1 while handling #5",
                "2 cancelled by listener 2v1 while handling #5",
                "3 cancelled by listener 3v1 while handling #5",
                "4 paused by listener 4v1 while handling #5",
                "5 replaced by listener 5v1 while handling #5",
                "4 cancelled by the owner",
            ]
        );
    });
}

#[test]
fn a_timer_muted_in_its_round_names_the_call_of_its_receiver() {
    in_both_modes(|builder| {
        let mut bus = builder.build();
        bus.start_trace(100);
        let due = bus.send_after(ms(2), NOBODY, 1);
        // It asks first, but only the receiver can turn a timer away.
        let other = bus.add(Probe::on(0, move |cx| cx.cancel(due)));
        bus.add_fixed(NOBODY, Probe::with(move |_, cx| cx.cancel(due))).unwrap();
        let by_key = bus.add(Probe::on(0, |cx| cx.cancel_key(cx.me(), BUFF)));
        let replacer = bus.add(Probe::on(0, |cx| {
            _ = cx.post(Letter::new(cx.me(), 9).after(ms(9)).keep_latest(BUFF))
        }));
        for to in [other, NOBODY, NOBODY, by_key, replacer] {
            bus.send_after(ms(1), to, 0);
        }
        bus.post(Letter::new(by_key, 2).after(ms(2)).keep_first(BUFF));
        bus.post(Letter::new(replacer, 3).after(ms(2)).keep_first(BUFF));
        bus.drain(ms(2));
        assert_eq!(
            asked(&bus),
            [
                "1 cancelled by fixed 404 while handling #3",
                "2 cancelled by listener 2v1 while handling #5",
                "3 replaced by listener 3v1 while handling #6",
            ]
        );
    });
}

#[test]
fn a_timer_cancelled_in_its_lane_names_who_asked_and_not_its_producer() {
    let mut bus = TestBus::new();
    let (mut early, mut late) = (bus.producer(), bus.producer());
    let ids = [1, 2, 3, 4].map(|n| late.send_after(ms(9), NOBODY, n).unwrap());
    bus.cancel(ids[0]);
    bus.start_trace(100);
    bus.cancel(ids[1]);
    let orc = bus.add(Probe::on(0, move |cx| cx.cancel(ids[2])));
    bus.send_now(orc, 0);
    early.cancel(ids[3]).unwrap();
    bus.drain(ZERO);
    assert_eq!(
        asked(&bus),
        [
            "1 cancelled in its lane, by someone unknown",
            "2 cancelled by the owner",
            "3 cancelled by listener 0v1 while handling #1",
            "4 cancelled by a producer",
        ]
    );
}

#[test]
fn a_timer_that_ends_with_its_owner_says_so() {
    let mut bus = TestBus::new();
    bus.start_trace(100);
    let spare = timer(&mut bus, 4);
    let elf = bus.add(Probe::new());
    let orc = bus.add(Probe::on(0, move |cx| {
        cx.remove(cx.me());
        cx.cancel(spare);
    }));
    let owned = |n, owner| Letter::new(NEWS, n).after(ms(9)).owned_by(owner);
    bus.post(owned(1, elf));
    bus.remove(elf);
    bus.post(owned(2, elf));
    bus.post(owned(3, orc));
    bus.send_now(orc, 0);
    assert_eq!(
        asked(&bus),
        [
            "1 cancelled, as its owner listener 0v1 was removed",
            "2 cancelled, as its owner listener 0v1 was removed",
            "3 cancelled, as its owner listener 1v1 was removed",
            "4 cancelled by listener 1v1 while handling #5",
        ]
    );
}

#[test]
fn a_trace_too_short_for_the_call_still_knows_who_cancelled() {
    let mut bus = builder().build();
    bus.start_trace(1);
    let fuse = timer(&mut bus, 1);
    let orc = bus.add(Probe::on(0, move |cx| cx.cancel(fuse)));
    (0..10).for_each(|n| bus.send(orc, n));
    bus.drain(ZERO);
    let by = bus.trace().unwrap().events().last().unwrap().actor;
    assert!(matches!(by, Some(Actor::Handler { of, .. }) if of == Some(orc.into())), "{by:?}");
}

#[test]
fn a_frame_that_is_simulated_again_says_the_same_of_its_cancels() {
    let mut bus = TestBus::new();
    let mut producer = bus.producer().redelivering();
    bus.start_trace(100);
    let (pending, in_lane) = (timer(&mut bus, 1), producer.send_after(ms(9), NOBODY, 2).unwrap());
    producer.cancel(pending).unwrap();
    bus.cancel(in_lane);
    let before = bus.snapshot();
    bus.drain(ZERO);
    bus.restore(&before);
    bus.drain(ZERO);
    assert_eq!(asked(&bus), ["2 cancelled by the owner", "1 cancelled by a producer"].repeat(2));
}

#[test]
fn a_cancel_that_is_past_the_limit_and_finds_no_timer_pending_still_names_its_call() {
    in_both_modes(|builder| {
        let mut bus = builder.max_requests(1).build();
        bus.start_trace(100);
        let script = |n, cx: &mut tickbus::Context<'_, u32>| match n {
            1 => _ = cx.send_after(ms(50), NOBODY, 0),
            _ => cx.cancel_key(cx.me(), BUFF),
        };
        let [first, second] = [(); 2].map(|()| bus.add(Probe::with(script)));
        bus.send(first, 1);
        bus.send(second, 2);
        bus.send(second, 3);
        bus.post(Letter::new(second, 4).after(ms(1)).keep_first(BUFF));
        bus.drain(ms(1));
        assert_eq!(asked(&bus), ["4 cancelled by listener 1v1 while handling #2"]);
    });
}
