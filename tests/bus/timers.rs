//! Delays, repeats and cancels on bus time.

use std::time::Duration;

use tickbus::{DeadReason, Letter};

use crate::probe::*;

const HOUR: Duration = Duration::from_secs(3600);

#[test]
fn different_messages_with_one_due_time_arrive_in_the_order_scheduled() {
    let (mut bus, id) = with_probe(builder());
    bus.send_after(HOUR, id, 1);
    bus.drain(HOUR - ms(1));
    bus.producer().send_after(ms(1), id, 3).unwrap();
    bus.send_after(ms(1), id, 2);
    bus.drain(ms(1));
    assert_eq!(seen(&bus, id), [1, 2, 3]);
}

#[test]
fn a_timer_is_on_time_to_the_nanosecond() {
    for delay in
        [1, 16_666_667, (1 << 24) - 1, 1 << 24, 1 << 30, (1 << 31) + 1, 1 << 60, u64::MAX - 1]
    {
        let (mut bus, id) = with_probe(builder());
        bus.send_after(ns(delay), id, 1);
        assert_eq!(bus.drain(ns(delay - 1)).delivered, 0, "{delay}");
        assert_eq!(bus.drain(ns(1)).delivered, 1, "{delay}");

        let (mut bus, id) = with_probe(builder());
        bus.send_after(ns(delay), id, 1);
        assert_eq!(bus.drain(ns(delay)).delivered, 1, "{delay}");
    }
}

#[test]
fn a_producers_delay_counts_from_just_before_the_drain_that_takes_it_in() {
    let (mut bus, id) = with_probe(builder());
    bus.producer().send_after(ms(10), id, 1).unwrap();
    bus.drain_local(ms(100));
    bus.drain(ms(4));
    assert_eq!(bus.next_due(), Some(ms(110)));
}

#[test]
fn a_handlers_timer_waits_for_the_next_drain() {
    let mut bus = TestBus::new();
    let id = bus.add(Probe::with(|n, cx| _ = cx.send_after(ZERO, cx.me(), n + 1)));
    bus.send(id, 0);
    bus.drain(ms(5));
    assert_eq!(seen(&bus, id), [0]);
    bus.drain(ZERO);
    assert_eq!(seen(&bus, id), [0, 1]);
}

#[test]
fn a_time_in_the_past_fires_in_the_next_drain_in_due_order() {
    let (mut bus, id) = with_probe(builder());
    bus.drain(HOUR);
    bus.send_after(ZERO, id, 3);
    bus.post(Letter::new(id, 2).at(ms(2)));
    bus.post(Letter::new(id, 1).at(ZERO));
    bus.drain(ZERO);
    assert_eq!(seen(&bus, id), [1, 2, 3]);
}

#[test]
fn the_later_of_after_and_at_wins() {
    let (mut bus, id) = with_probe(builder());
    bus.drain(ms(10));
    assert_eq!(bus.post(Letter::new(id, 0)), None);
    bus.post(Letter::new(id, 1).after(ms(1)).at(ms(20)));
    bus.post(Letter::new(id, 2).at(ms(1)).after(ms(20)));
    let dues: Vec<_> = bus.timers().iter().map(|timer| timer.due).collect();
    assert_eq!(dues, [ms(20).into(), ms(30).into()]);
}

#[test]
fn a_time_too_far_off_never_fires_but_can_be_cancelled() {
    let (mut bus, id) = with_probe(builder());
    bus.drain(ns(1));
    let timers = [
        bus.send_after(Duration::MAX, id, 1),
        bus.send_after(ns(u64::MAX - 1), id, 2),
        bus.send_every(Duration::MAX, id, 3),
    ];
    assert!(bus.timers().iter().all(|timer| timer.due == Duration::MAX.into()));
    assert_eq!((bus.next_due(), bus.pending_timers()), (None, 3));
    for _ in 0..2 {
        assert_eq!(bus.drain(Duration::MAX).delivered, 0);
        assert_eq!(bus.now(), ns(u64::MAX - 1));
    }
    assert_eq!(timers.map(|timer| bus.cancel(timer)), [true; 3]);
}

#[test]
fn a_finished_timers_id_never_cancels_a_newer_one() {
    let (mut bus, id) = with_probe(builder());
    let mut producer = bus.producer();
    let old = [bus.send_after(ZERO, id, 1), producer.send_after(ZERO, id, 2).unwrap()];
    bus.drain(ZERO);
    bus.send_after(ZERO, id, 3);
    producer.send_after(ZERO, id, 4).unwrap();
    assert_eq!(old.map(|timer| bus.cancel(timer)), [false; 2]);
    bus.drain(ZERO);
    assert_eq!(seen(&bus, id), [1, 2, 3, 4]);
}

#[test]
fn the_owner_can_cancel_a_timer_that_is_still_in_its_lane() {
    let (mut bus, id) = with_probe(builder());
    let mut worker = bus.producer();
    let timer = worker.send_after(ZERO, id, 1).unwrap();
    worker.send_after(ZERO, id, 2).unwrap();
    assert_eq!([bus.cancel(timer), bus.cancel(timer)], [true, false]);
    assert_eq!(bus.drain(HOUR).cancelled, 1);
    assert_eq!(seen(&bus, id), [2]);
}

#[test]
fn a_producers_cancel_wins_whichever_lane_is_taken_in_first() {
    let (mut bus, id) = with_probe(builder());
    let (mut older, mut newer) = (bus.producer(), bus.producer());
    older.cancel(newer.send_after(ZERO, id, 1).unwrap()).unwrap();
    newer.cancel(older.send_every(ZERO, id, 2).unwrap()).unwrap();
    let report = bus.drain(HOUR);
    assert_eq!((report.cancelled, report.delivered, bus.pending_timers()), (2, 0, 0));
}

#[test]
fn a_repeat_does_not_drift_in_an_hour_of_uneven_frames() {
    let (mut bus, id) = with_probe(builder());
    let mut rng = fastrand::Rng::with_seed(1);
    bus.send_every(ms(100), id, 0);
    while bus.now() < HOUR {
        bus.drain(ns(rng.u64(..700_000_000)).min(HOUR - bus.now()));
        assert_eq!(seen(&bus, id).len() as u128, bus.now().as_millis() / 100);
    }
    assert_eq!(seen(&bus, id).len(), 36_000);
}

#[test]
fn a_repeat_catches_up_a_thousand_times_and_skips_the_rest() {
    let (mut bus, id) = with_probe(builder());
    bus.send_every(ns(1), id, 0);
    let report = bus.drain(HOUR);
    assert_eq!((report.delivered, report.skipped), (1000, 3_600_000_000_000 - 1000));
    assert_eq!(bus.next_due(), Some(HOUR + ns(1)));
}

#[test]
fn the_count_of_skipped_occurrences_saturates() {
    let (mut bus, id) = with_probe(builder().max_catch_up(1));
    bus.send_every(ns(1), id, 1);
    bus.send_every(ns(1), id, 2);
    assert_eq!(bus.drain(Duration::MAX).skipped, u64::MAX);
}

#[test]
fn repeats_catch_up_in_due_order_and_keep_their_place_among_ties() {
    let (mut bus, id) = with_probe(builder());
    bus.send_every(ms(3), id, 3);
    bus.send_after(ms(6), id, 6);
    bus.send_every(ms(2), id, 2);
    bus.drain(ms(3));
    bus.drain(ms(5));
    assert_eq!(seen(&bus, id), [2, 3, 2, 3, 6, 2, 2]);
}

#[test]
fn a_repeat_can_start_at_a_time_of_its_own() {
    let (mut bus, id) = with_probe(builder());
    bus.post(Letter::new(id, 0).every(ms(10)).after(ms(1)));
    assert_eq!(bus.drain(ms(1)).delivered, 1);
    assert_eq!(bus.next_due(), Some(ms(11)));
}

#[test]
fn a_zero_period_means_once_a_drain() {
    let (mut bus, id) = with_probe(builder());
    let timer = bus.send_every(ZERO, id, 0);
    assert_eq!(bus.next_due(), Some(ZERO));
    for dt in [ZERO, HOUR, ZERO] {
        let report = bus.drain(dt);
        assert_eq!((report.delivered, report.skipped, bus.next_due()), (1, 0, None));
    }
    assert!(bus.cancel(timer));
    assert_eq!(bus.drain(ZERO).delivered, 0);
}

#[test]
fn a_repeat_whose_listener_is_gone_makes_one_dead_letter_and_ends() {
    let (mut bus, id) = with_probe(builder());
    bus.send_every(ms(1), id, 1);
    bus.remove(id);
    assert_eq!(bus.drain(ms(5)).cancelled, 0);
    assert_eq!(dead(&mut bus), [(1, DeadReason::NoListener)]);
    assert_eq!(bus.pending_timers(), 0);
}

#[test]
fn a_repeat_to_an_empty_topic_goes_on() {
    let (mut bus, id) = with_probe(builder());
    bus.send_every(ms(1), NEWS, 1);
    assert_eq!(bus.drain(ms(2)).dead, 2);
    bus.subscribe(id, NEWS);
    assert_eq!(bus.drain(ms(1)).delivered, 1);
}
