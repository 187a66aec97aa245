//! Clocks that the owner advances.

use std::time::Duration;

use tickbus::{DeadReason, Letter};

use crate::probe::*;

#[test]
fn a_pause_stops_bus_time_but_not_a_menus_clock() {
    let (mut bus, id) = with_probe(builder());
    let menu = bus.add_clock();
    bus.send_after(ms(5000), id, 2);
    bus.post(Letter::new(id, 1).after(menu.units(9000)));
    bus.drain(ms(2000));
    for frame in 1..=10_000 {
        bus.advance(menu, 1);
        assert_eq!(bus.drain(ZERO).delivered, u64::from(frame == 9000));
    }
    bus.drain(ms(3000));
    assert_eq!(seen(&bus, id), [1, 2]);
}

#[test]
fn advance_moves_a_clock_at_once_and_its_timers_fire_in_the_next_drain() {
    let (mut bus, id) = with_probe(builder());
    let turns = bus.add_clock();
    bus.post(Letter::new(id, 1).every(turns.units(2)));
    assert!(bus.advance(turns, 5));
    bus.post(Letter::new(id, 2).after(turns.units(1)));
    assert_eq!(
        (bus.now_on(turns), bus.next_due_on(turns), bus.next_due()),
        (Some(5), Some(2), None)
    );
    assert_eq!(seen(&bus, id), []);
    bus.drain(ms(1));
    assert_eq!(seen(&bus, id), [1, 1]);
    assert_eq!(bus.next_due_on(turns), Some(6));
}

#[test]
fn bus_time_fires_first_and_then_clocks_in_the_order_of_their_creation() {
    let (mut bus, id) = with_probe(builder());
    let (older, newer) = (bus.add_clock(), bus.add_clock());
    bus.post(Letter::new(id, 3).at(newer.units(0)));
    bus.post(Letter::new(id, 2).at(older.units(7)));
    bus.send_after(ms(9), id, 1);
    bus.advance(older, 7);
    bus.drain(ms(9));
    assert_eq!(seen(&bus, id), [1, 2, 3]);
}

#[test]
fn a_handler_reads_a_clock_and_its_timers_due_time() {
    let mut bus = TestBus::new();
    let turns = bus.add_clock();
    let id = bus.add(Probe::with(move |_, cx| {
        assert_eq!((cx.now_on(turns), cx.due_on(turns), cx.due()), (Some(5), Some(3), ms(8)));
    }));
    bus.post(Letter::new(id, 0).after(turns.units(3)));
    bus.advance(turns, 5);
    assert_eq!(bus.drain(ms(8)).delivered, 1);
}

#[test]
fn a_clock_stops_one_short_of_the_time_that_never_comes() {
    let (mut bus, id) = with_probe(builder());
    let clock = bus.add_clock();
    bus.post(Letter::new(id, 1).at(clock.units(u64::MAX - 1)));
    bus.post(Letter::new(id, 2).at(clock.units(u64::MAX)));
    bus.advance(clock, u64::MAX);
    bus.advance(clock, u64::MAX);
    bus.drain(Duration::MAX);
    assert_eq!(seen(&bus, id), [1]);
    assert_eq!((bus.now_on(clock), bus.next_due_on(clock)), (Some(u64::MAX - 1), None));
    assert_eq!(bus.timers()[0].due, clock.units(u64::MAX));
}

#[test]
fn a_letter_on_an_unknown_clock_or_on_two_is_a_dead_letter() {
    let (mut bus, id) = with_probe(builder());
    let foreign = TestBus::new().add_clock();
    bus.post(Letter::new(id, 1).after(foreign.units(1)));
    bus.post(Letter::new(id, 2).after(foreign.units(1)).every(ms(1)));
    bus.post(Letter::new(id, 3).after(ms(1)).unique_within(foreign.units(1)));
    let expected =
        [(1, DeadReason::NoClock), (2, DeadReason::MixedClocks), (3, DeadReason::MixedClocks)];
    assert_eq!(dead(&mut bus), expected);
}

#[test]
fn a_clock_that_stands_still_fires_its_overdue_timers_and_zero_periods() {
    let (mut bus, id) = with_probe(builder());
    let clocks = [(); 3].map(|()| bus.add_clock());
    bus.post(Letter::new(id, 9).after(clocks[1].units(1)));
    let repeat = bus.post(Letter::new(id, 2).every(clocks[2].units(0))).unwrap();
    bus.drain(ZERO);
    assert!(bus.prepare_to_sleep());
    bus.post(Letter::new(id, 1).at(clocks[0].units(0)));
    assert!(!bus.prepare_to_sleep());
    let snapshot = bus.snapshot();
    bus.drain(ZERO);
    bus.restore(&snapshot);
    (0..200).for_each(|_| _ = bus.drain(ZERO));
    assert_eq!((&seen(&bus, id)[..4], seen(&bus, id).len()), (&[2, 1, 2, 2][..], 202));
    assert!(bus.cancel(repeat));
    assert_eq!(bus.drain(ZERO).delivered, 0);
    bus.advance(clocks[1], 1);
    assert!(!bus.prepare_to_sleep());
}
