//! Moving, pausing and slowing timers.

use tickbus::retime::{Change, Select};
use tickbus::{Letter, Time, Topic};

use super::{arrivals, play_until, secs};
use crate::probe::*;

#[test]
fn a_moved_timer_keeps_its_id_and_fires_once_at_the_new_time() {
    let moves = [
        (Change::after(secs(1)), 3000),
        (Change::after(secs(7200)), 7_202_000),
        (Change::at(secs(4)), 4000),
        (Change::at(ZERO), 2000),
        (Change::extend(secs(1)), 6000),
        (Change::shorten(secs(1)), 4000),
        (Change::shorten(secs(99)), 2000),
    ];
    for ((change, due), by_key) in moves.into_iter().flat_map(|it| [(it, false), (it, true)]) {
        let mut bus = builder().build();
        let inbox = bus.add_inbox();
        let id = bus.post(Letter::new(inbox, 7).after(secs(5)).keep_first(BUFF)).unwrap();
        bus.drain(secs(2));
        assert!(bus.retime(if by_key { Select::from((inbox, BUFF)) } else { id.into() }, change));
        assert_eq!(bus.timers()[0].id, id);
        bus.run_for(secs(10_000));
        assert_eq!(arrivals(&mut bus, inbox), [(7, due)], "{change:?}");
    }
}

#[test]
fn a_move_on_another_clock_changes_nothing() {
    let (mut bus, id) = with_probe(builder());
    let (turns, timer) = (bus.add_clock(), bus.send_after(secs(1), id, 7));
    assert!(!bus.retime(timer, Change::extend(turns.units(1))));
    assert_eq!(bus.next_due(), Some(secs(1)));
}

#[test]
fn a_paused_timer_fires_that_much_later_and_stays_paused_in_a_snapshot() {
    let mut bus = builder().build();
    let inbox = bus.add_inbox();
    let [paused, _] = [1, 2].map(|n| bus.send_after(secs(1), inbox, n));
    bus.drain(ms(400));
    bus.retime(paused, Change::PAUSE);
    play_until(&mut bus, 16, 1500);

    let mut loaded = builder().build();
    loaded.restore(&bus.snapshot());
    for bus in [&mut bus, &mut loaded] {
        play_until(bus, 16, 2400);
        assert_eq!((bus.next_due(), bus.timers()[0].left), (None, Time::Bus(ms(600))));
        bus.retime(paused, Change::RESUME);
        play_until(bus, 16, 9000);
        assert_eq!(arrivals(bus, inbox), [(2, 1000), (1, 3000)]);
    }
}

#[test]
fn an_owners_timers_at_half_speed_for_4_s_come_2_s_later_under_the_same_ids() {
    in_both_modes(|builder| {
        let mut bus = builder.build();
        let (orc, other) = (bus.add_inbox(), bus.add_inbox());
        let wizard = bus.add(Probe::with(move |percent, cx| {
            cx.retime(Select::owned_by(orc), Change::speed(f64::from(percent) / 100.0));
        }));
        let letters = [Letter::new(orc, 1).every(secs(3)), Letter::new(orc, 2).after(secs(10))];
        let ids = letters.map(|letter| bus.post(letter.owned_by(orc)).unwrap());
        bus.send_after(secs(10), other, 3);
        bus.drain(ms(500));
        bus.send_now(wizard, 50);
        play_until(&mut bus, 7, 4500);
        bus.send_now(wizard, 100);
        assert!(
            bus.timers().iter().filter(|timer| timer.owner.is_some()).map(|timer| timer.id).eq(ids)
        );
        play_until(&mut bus, 7, 14_000);
        assert_eq!(
            arrivals(&mut bus, orc),
            [(1, 5000), (1, 8000), (1, 11_000), (2, 12_000), (1, 14_000)]
        );
        assert_eq!(arrivals(&mut bus, other), [(3, 10_000)]);
    });
}

#[test]
fn a_speed_that_changes_every_frame_adds_no_drift() {
    let (mut bus, id) = with_probe(builder());
    let timer = bus.send_after(secs(1), id, 7);
    for _ in 0..3000 {
        for speed in [1.0 / 3.0, 5.0 / 3.0] {
            bus.retime(timer, Change::speed(speed));
            bus.drain(ns(1));
        }
    }
    bus.retime(timer, Change::speed(1.0));
    assert_eq!(bus.next_due(), Some(secs(1)));
}

#[test]
fn a_timers_own_pause_outlasts_its_owners() {
    let (mut bus, id) = with_probe(builder());
    let [own, _] =
        [1, 2].map(|n| bus.post(Letter::new(id, n).after(secs(1)).owned_by(id)).unwrap());
    bus.retime(own, Change::PAUSE);
    for change in [Change::PAUSE, Change::RESUME] {
        bus.retime(Select::owned_by(id), change);
    }
    bus.drain(secs(9));
    assert_eq!(seen(&bus, id), [2]);
}

#[test]
fn an_owners_speed_ends_with_it() {
    let [mut slowed, mut plain] = [(); 2].map(|()| builder().build());
    let [id, _] = [&mut slowed, &mut plain].map(|bus| bus.add(Probe::new()));
    assert!(slowed.retime(Select::owned_by(id), Change::speed(0.5)));
    assert_ne!(slowed.checksum(), plain.checksum());
    for bus in [&mut slowed, &mut plain] {
        bus.remove(id);
    }
    assert!(!slowed.retime(Select::owned_by(id), Change::PAUSE));
    assert_eq!(slowed.checksum(), plain.checksum());
}

#[test]
fn no_more_owners_have_a_speed_than_max_timers() {
    let mut bus = builder().max_timers(2).build();
    let accepted = [1, 2, 3].map(|n| bus.retime(Select::owned_by(Topic::new(n)), Change::PAUSE));
    assert_eq!((accepted, bus.drain(ZERO).refused), ([true, true, false], 1));
}

#[test]
fn a_held_over_timer_that_is_moved_leaves_the_queue() {
    let (mut bus, id) = with_probe(builder().budget(1));
    let [_, late, _] = [1, 2, 3].map(|n| bus.send_after(ms(1), id, n));
    assert_eq!(bus.drain(ms(1)).held_over, 2);
    bus.retime(late, Change::after(secs(1)));
    assert_eq!(bus.drain(ZERO).held_over, 0);
    play_until(&mut bus, 500, 5000);
    assert_eq!(seen(&bus, id), [1, 3, 2]);
}

#[test]
fn a_producer_can_move_a_timer_that_it_has_just_set() {
    let (mut bus, id) = with_probe(builder());
    let mut producer = bus.producer();
    let timer = producer.send_after(secs(1), id, 7).unwrap();
    producer.retime(timer, Change::extend(secs(2))).unwrap();
    bus.drain(ZERO);
    assert_eq!(bus.next_due(), Some(secs(3)));
}

#[test]
fn taken_timers_hand_their_messages_back_and_count_as_cancelled() {
    let (mut bus, id) = with_probe(builder());
    let single = bus.send_after(secs(1), id, 1);
    bus.post(Letter::new(id, 2).every(secs(1)).keep_first(BUFF));
    for n in [3, 4] {
        bus.post(Letter::new(id, n).after(secs((9 - n).into())).owned_by(NEWS));
    }
    assert_eq!(bus.take_timers(single), [1]);
    assert_eq!(bus.take_timers(single), []);
    assert_eq!(bus.take_timers((id, BUFF)), [2]);
    assert_eq!(bus.take_timers(Select::owned_by(NEWS)), [3, 4]);
    let report = bus.drain(secs(60));
    assert_eq!((report.cancelled, report.delivered), (4, 0));
}

#[test]
fn a_speed_that_is_no_number_or_out_of_range_is_refused_by_name() {
    for factor in [-0.5, f64::NAN, f64::INFINITY, 1000.5] {
        let text: String = payload_of(|| Change::speed(factor));
        assert_eq!(text, format!("tickbus: a speed must be from 0 to 1000, but is {factor}"));
    }
}

#[test]
fn a_pause_does_not_forgive_an_overdue_timer_its_lateness() {
    for pauses in [false, true] {
        let (mut bus, id) = with_probe(builder().budget(1));
        bus.send(id, 1);
        let timer = bus.send_after(ms(50), id, 2);
        assert_eq!(bus.drain(ms(300)).held_over, 1);
        if pauses {
            assert!(bus.retime(timer, Change::PAUSE) && bus.retime(timer, Change::RESUME));
        }
        bus.retime(timer, Change::extend(ms(400)));
        assert_eq!(bus.next_due(), Some(ms(450)));
    }
}
