//! Restoring a snapshot of another bus, whose producers issued the same timer ids as this one's.

use tickbus::{Fate, ListenerId, Producer, Snapshot, TimerId};

use crate::probe::*;

/// Makes `count` producers, and has each set a timer. Their messages count up from `first`.
fn set_timers(
    bus: &TestBus,
    to: ListenerId,
    first: u32,
    count: u32,
) -> (Vec<Producer<u32>>, Vec<TimerId>) {
    let set = |n| {
        let mut producer = bus.producer();
        let timer = producer.send_after(ms(10), to, n).unwrap();
        (producer, timer)
    };
    (first..first + count).map(set).unzip()
}

/// A snapshot with timers 0, 1 and 2 from three producers.
fn saved() -> (Snapshot<u32, Probe>, ListenerId, Vec<TimerId>) {
    let (mut bus, id) = with_probe(builder());
    let (_, timers) = set_timers(&bus, id, 0, 3);
    bus.drain(ZERO);
    (bus.snapshot(), id, timers)
}

#[test]
fn later_ids_differ_from_the_snapshots_through_a_chain_of_buses() {
    let (mut snapshot, id, mut all) = saved();
    for first in [3, 6, 9] {
        let mut bus = builder().build();
        bus.restore(&snapshot);
        let (_, timers) = set_timers(&bus, id, first, 3);
        assert!(timers.iter().all(|timer| !all.contains(timer)), "{timers:?} and {all:?}");
        all.extend(timers);
        bus.drain(ZERO);
        assert_eq!(Vec::from_iter(bus.timers().iter().map(|timer| timer.id)), all);
        snapshot = bus.snapshot();
    }
}

#[test]
fn later_ids_differ_from_this_buss_own_earlier_ones() {
    let (snapshot, id, _) = saved();
    let mut bus = builder().build();
    let (_, earlier) = set_timers(&bus, id, 10, 5);
    bus.restore(&snapshot);
    let mut idle = bus.producer();
    let (_, mut later) = set_timers(&bus, id, 20, 5);
    later.push(idle.send_after(ms(10), id, 30).unwrap());
    assert!(later.iter().all(|timer| !earlier.contains(timer)));
}

#[test]
fn a_timer_in_a_lane_arrives_under_a_new_id_beside_the_snapshots() {
    let (snapshot, id, timers) = saved();
    let mut bus = builder().build();
    let (_producers, void) = set_timers(&bus, id, 10, 1);
    assert_eq!(void[0], timers[0]);
    bus.restore(&snapshot);
    bus.drain(ZERO);
    assert!(bus.cancel(timers[0]));
    assert!(!bus.cancel(timers[0]));
    bus.drain(ms(10));
    assert_eq!(seen(&bus, id), [1, 2, 10]);
}

#[test]
fn a_cancel_in_a_lane_follows_its_own_timer_to_the_new_id() {
    let (snapshot, id, _) = saved();
    let mut bus = builder().build();
    let (mut producers, void) = set_timers(&bus, id, 10, 1);
    producers[0].cancel(void[0]).unwrap();
    bus.restore(&snapshot);
    bus.drain(ms(10));
    assert_eq!(seen(&bus, id), [0, 1, 2]);
}

#[test]
fn restoring_the_same_snapshot_again_voids_nothing() {
    let (snapshot, id, _) = saved();
    let mut bus = builder().build();
    bus.restore(&snapshot);
    let (_producers, timers) = set_timers(&bus, id, 10, 3);
    bus.restore(&snapshot);
    assert!(bus.cancel(timers[1]), "still in its lane");
    bus.drain(ZERO);
    assert!(bus.cancel(timers[2]));
    bus.drain(ms(10));
    assert_eq!(seen(&bus, id), [0, 1, 2, 10]);
}

#[test]
fn mail_that_another_trace_numbered_is_new_to_this_one() {
    let (mut other, id) = with_probe(builder());
    other.start_trace(10);
    other.send(id, 1);
    let mut bus = builder().build();
    bus.start_trace(10);
    bus.send(id, 2);
    bus.restore(&other.snapshot());
    bus.drain(ZERO);
    let events = Vec::from_iter(bus.trace().unwrap().events());
    assert_eq!((events[0].fate, events[1].fate), (Fate::Sent, Fate::Delivered { by: id }));
    assert_ne!(events[0].message, events[1].message);
    assert_eq!(&*events[1].text, "1");
}
