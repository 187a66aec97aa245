//! Keyed letters that meet all those that a budget holds over.

use std::time::Duration;

use tickbus::{Bus, Inbox, Key, Letter};

const SECOND: Duration = Duration::from_secs(1);
const INBOX: Inbox = Inbox::fixed(0);

type Numbers = Bus<u64, Idle>;

#[derive(Clone, Hash)]
struct Idle;

impl tickbus::Listener<u64> for Idle {
    fn on_message(&mut self, _: &u64, _: &mut tickbus::Context<'_, u64>) -> bool {
        true
    }
}

fn bus(budget: usize, merge: bool) -> Numbers {
    let mut bus = Bus::builder().budget(budget).merge_waiting(merge).build();
    bus.add_fixed_inbox(INBOX).unwrap();
    bus
}

fn latest(bus: &mut Numbers, key: u64, value: u64) {
    bus.post(Letter::new(INBOX, value).keep_latest(Key::new(key)));
}

/// What one drain delivers.
fn drain(bus: &mut Numbers, dt: Duration) -> Vec<u64> {
    bus.drain(dt);
    std::iter::from_fn(|| Some(bus.take_mail(INBOX)?.message)).collect()
}

/// What each of so many drains delivers, joined.
fn drains(bus: &mut Numbers, count: usize) -> Vec<u64> {
    (0..count).flat_map(|_| drain(bus, Duration::ZERO)).collect()
}

#[test]
fn every_frame_delivers_the_current_values() {
    let mut bus = bus(100, true);
    for frame in 0..60 {
        (0..1000).for_each(|n| latest(&mut bus, n % 10, frame * 1000 + n));
        assert_eq!(drain(&mut bus, SECOND), Vec::from_iter((990..1000).map(|n| frame * 1000 + n)));
        assert_eq!((bus.last_report().merged, bus.last_report().held_over), (990, 0));
    }
}

#[test]
fn by_default_letters_meet_only_those_of_their_round() {
    let mut bus = bus(100, false);
    (0..1000).for_each(|n| latest(&mut bus, n % 10, n));
    assert_eq!(drain(&mut bus, SECOND), Vec::from_iter(90..100));
    assert_eq!(bus.last_report().held_over, 900);
}

#[test]
fn a_value_that_changes_every_frame_keeps_its_place_in_the_queue() {
    let mut bus = bus(1, true);
    (0..3).for_each(|n| bus.send(INBOX, n));
    let arrived = (100..105).flat_map(|value| {
        latest(&mut bus, 0, value);
        bus.send(INBOX, 3);
        drain(&mut bus, SECOND)
    });
    assert!(arrived.eq([0, 1, 2, 103, 3]));
}

#[test]
fn keep_first_yields_to_a_letter_that_waits_but_not_to_one_that_has_arrived() {
    let mut bus = bus(1, true);
    bus.send(INBOX, 0);
    let arrived = (1..=4).flat_map(|value| {
        bus.post(Letter::new(INBOX, value).keep_first(Key::new(0)));
        drain(&mut bus, SECOND)
    });
    assert!(arrived.eq([0, 1, 3, 4]));
}

#[test]
fn a_restored_queue_merges_as_the_saved_one_did() {
    let mut bus = bus(1, true);
    (0..5).for_each(|key| latest(&mut bus, key, key));
    assert_eq!(drains(&mut bus, 2), [0, 1]);
    let saved = bus.snapshot();
    let go_on = |bus: &mut Numbers| {
        [(0, 10), (3, 13), (4, 14)].into_iter().for_each(|(key, value)| latest(bus, key, value));
        (drains(bus, 5), bus.checksum())
    };
    let first = go_on(&mut bus);
    assert_eq!(first.0, [2, 13, 14, 10]);

    // Each has other letters waiting when it is restored.
    for mut bus in [bus, self::bus(1, true)] {
        (0..9).rev().for_each(|key| latest(&mut bus, key, 99));
        drains(&mut bus, 1);
        bus.restore(&saved);
        assert_eq!(go_on(&mut bus), first);
    }
}

#[test]
fn letters_still_meet_after_held_over_timers_among_them_are_cancelled() {
    // One occurrence stays in the queue to be passed over. Twenty are cleared out of it at once.
    for seconds in [1, 20] {
        let mut bus = bus(1, true);
        (0..3).for_each(|n| bus.send(INBOX, n));
        latest(&mut bus, 0, 10);
        let repeat = bus.send_every(SECOND, INBOX, 99);
        assert_eq!(drain(&mut bus, SECOND * seconds), [0]);
        latest(&mut bus, 1, 11);
        assert_eq!(drains(&mut bus, 1), [1]);

        assert!(bus.cancel(repeat));
        latest(&mut bus, 1, 21);
        latest(&mut bus, 0, 20);
        assert_eq!(drains(&mut bus, 5), [2, 20, 21]);
    }
}

#[test]
fn a_budget_can_be_lifted_and_set_again() {
    let mut bus = bus(1, true);
    for _ in 0..2 {
        (0..3).for_each(|key| latest(&mut bus, key, key));
        assert_eq!(drains(&mut bus, 1), [0]);
        bus.set_budget(None);
        latest(&mut bus, 1, 11);
        assert_eq!(drains(&mut bus, 1), [2, 11]);
        bus.set_budget(Some(1));
    }
}
