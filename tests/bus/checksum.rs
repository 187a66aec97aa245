//! The checksum sees all that affects behaviour, and nothing else. So does the digest.

use std::collections::HashMap;
use std::time::Duration;

use tickbus::retime::{Change as Retime, Select};
use tickbus::{Bus, Context, Inbox, Key, Letter, Listener, ListenerId, Topic};

use crate::model::hashes;

const A: ListenerId = ListenerId::fixed(1);
const B: ListenerId = ListenerId::fixed(2);
const NOBODY: ListenerId = ListenerId::fixed(3);
const TRAY: Inbox = Inbox::fixed(4);
const NEWS: Topic = Topic::new(1);
const SECOND: Duration = Duration::from_secs(1);

#[derive(Clone, Hash)]
struct Still(u32);

impl Listener<u32> for Still {
    fn on_message(&mut self, _: &u32, _: &mut Context<'_, u32>) -> bool {
        true
    }
}

type Game = Bus<u32, Still>;
type Change = fn(&mut Game);

fn after(change: impl FnOnce(&mut Game)) -> u64 {
    let mut bus = Game::new();
    bus.add_fixed(A, Still(0)).unwrap();
    bus.add_fixed(B, Still(0)).unwrap();
    bus.add_fixed_inbox(TRAY).unwrap();
    change(&mut bus);
    assert_eq!(bus.checksum(), bus.snapshot().checksum());
    assert_eq!(bus.digest(), bus.snapshot().digest());
    hashes::checksum(&bus)
}

fn assert_all_differ(changes: &[Change]) {
    let mut seen = HashMap::from([(after(|_| {}), None)]);
    for (number, change) in changes.iter().enumerate() {
        assert_eq!(seen.insert(after(change), Some(number)), None, "change {number}");
    }
}

#[test]
fn the_checksum_sees_listeners_and_the_ids_to_come() {
    fn free_in_order(bus: &mut Game, order: [usize; 2]) {
        let ids = [bus.add(Still(0)), bus.add(Still(0))];
        order.iter().for_each(|&index| _ = bus.remove(ids[index]));
    }
    assert_all_differ(&[
        |bus| bus.get_mut(A).unwrap().0 = 1,
        |bus| _ = bus.add(Still(0)),
        |bus| _ = bus.add_inbox(),
        |bus| bus.add_fixed(ListenerId::fixed(8), Still(0)).unwrap(),
        |bus| bus.add_fixed(ListenerId::fixed(9), Still(0)).unwrap(),
        |bus| free_in_order(bus, [0, 1]),
        |bus| free_in_order(bus, [1, 0]),
        |bus| _ = (bus.remove(A), bus.add_fixed(A, Still(0))),
        |bus| _ = bus.send_now(A, 0),
        |bus| {
            let timer = bus.send_after(SECOND, A, 0);
            bus.cancel(timer);
        },
    ]);
}

#[test]
fn the_checksum_sees_subscriptions_their_order_and_priorities() {
    assert_all_differ(&[
        |bus| _ = bus.subscribe(A, NEWS),
        |bus| _ = bus.subscribe(A, Topic::new(2)),
        |bus| _ = bus.subscribe_with_priority(A, NEWS, -1),
        |bus| _ = (bus.subscribe(A, NEWS), bus.subscribe(B, NEWS)),
        |bus| _ = (bus.subscribe(B, NEWS), bus.subscribe(A, NEWS)),
    ]);
}

#[test]
fn the_checksum_sees_time_and_every_option_of_a_letter() {
    fn on_clock(bus: &mut Game, which: usize) {
        let clocks = [bus.add_clock(), bus.add_clock()];
        bus.post(Letter::new(A, 0).after(clocks[which].units(1)));
    }
    assert_all_differ(&[
        |bus| _ = bus.drain(Duration::ZERO),
        |bus| _ = bus.drain(SECOND),
        |bus| _ = bus.add_clock(),
        |bus| {
            let clock = bus.add_clock();
            bus.advance(clock, 1);
        },
        |bus| on_clock(bus, 0),
        |bus| on_clock(bus, 1),
        |bus| bus.send(A, 0),
        |bus| bus.send(A, 1),
        |bus| bus.send(B, 0),
        |bus| _ = bus.send_now(TRAY.id(), 0),
        |bus| _ = bus.send_now(TRAY.id(), 1),
        |bus| _ = bus.post(Letter::new(A, 0).from(B)),
        |bus| _ = bus.post(Letter::new(A, 0).harmless()),
        |bus| _ = bus.post(Letter::new(A, 0).keep_first(Key::new(1))),
        |bus| _ = bus.post(Letter::new(A, 0).keep_first(Key::new(1)).from(B)),
        |bus| _ = bus.post(Letter::new(A, 0).keep_first(Key::new(2))),
        |bus| _ = bus.post(Letter::new(A, 0).keep_latest(Key::new(1))),
        |bus| _ = bus.send_after(SECOND, A, 0),
        |bus| _ = bus.send_after(SECOND, A, 1),
        |bus| _ = bus.send_after(2 * SECOND, A, 0),
        |bus| _ = bus.send_every(SECOND, A, 0),
        |bus| _ = bus.post(Letter::new(A, 0).after(SECOND).every(2 * SECOND)),
        |bus| _ = bus.post(Letter::new(A, 0).after(SECOND).harmless()),
        |bus| _ = bus.post(Letter::new(A, 0).after(SECOND).keep_first(Key::new(1))),
    ]);
}

#[test]
fn the_checksum_sees_owners_counts_lives_speeds_and_last_values() {
    fn timer() -> Letter<u32> {
        Letter::new(A, 0).after(SECOND)
    }
    fn retimed(bus: &mut Game, change: Retime) {
        let id = bus.post(timer()).unwrap();
        assert!(bus.retime(id, change));
    }
    fn kept(bus: &mut Game, letter: Letter<u32>) {
        bus.keep_last(NEWS, true);
        bus.post(letter);
        bus.drain(Duration::ZERO);
    }
    assert_all_differ(&[
        |bus| _ = bus.post(timer()),
        |bus| _ = bus.post(timer().from(B)),
        |bus| _ = bus.post(timer().owned_by(A)),
        |bus| _ = bus.post(timer().owned_by(B)),
        |bus| _ = bus.post(timer().urgent()),
        |bus| _ = bus.post(timer().expires_after(SECOND)),
        |bus| _ = bus.post(timer().keep_first(Key::new(1))),
        |bus| _ = bus.post(timer().keep_first(Key::new(2))),
        |bus| _ = bus.post(timer().every(SECOND).times(2)),
        |bus| _ = bus.post(timer().every(SECOND).times(3)),
        |bus| retimed(bus, Retime::PAUSE),
        |bus| retimed(bus, Retime::speed(2.0)),
        |bus| _ = bus.retime(Select::owned_by(A), Retime::PAUSE),
        |bus| _ = bus.retime(Select::owned_by(B), Retime::PAUSE),
        |bus| bus.send(A, 0),
        |bus| _ = bus.post(Letter::new(A, 0).urgent()),
        |bus| _ = bus.post(Letter::new(A, 0).expires_after(SECOND)),
        |bus| _ = bus.post(Letter::new(A, 0).expires_after(2 * SECOND)),
        |bus| bus.keep_last(NEWS, true),
        |bus| kept(bus, Letter::new(NEWS, 0)),
        |bus| kept(bus, Letter::new(NEWS, 1)),
        |bus| kept(bus, Letter::new(NEWS, 1).from(B)),
        // Only the second is owed the value.
        |bus| _ = (bus.subscribe(A, NEWS), kept(bus, Letter::new(NEWS, 0))),
        |bus| _ = (kept(bus, Letter::new(NEWS, 0)), bus.subscribe(A, NEWS)),
    ]);
}

#[test]
fn the_checksum_sees_the_delivery_hash() {
    fn deliver(bus: &mut Game, message: u32) {
        bus.hash_deliveries();
        bus.send(A, message);
        bus.drain(Duration::ZERO);
    }
    assert_all_differ(&[|bus| deliver(bus, 0), |bus| deliver(bus, 1)]);
}

#[test]
fn the_checksum_sees_the_order_of_two_timers_that_tie() {
    let taken_in = |order: [usize; 2]| {
        after(|bus| {
            let mut producers = [bus.producer(), bus.producer()];
            for index in order {
                producers[index].send_after(SECOND, A, index as u32).unwrap();
                bus.drain(Duration::ZERO);
            }
        })
    };
    assert_ne!(taken_in([0, 1]), taken_in([1, 0]));
}

#[test]
fn the_checksum_ignores_the_wheels_layout_and_lazy_cancels() {
    let run = |early: bool| {
        after(|bus| {
            let timers: Vec<_> = (1..3000).map(|n| bus.send_after(n * SECOND / 7, A, n)).collect();
            let cancel = |bus: &mut Game| timers[500..2900].iter().all(|&timer| bus.cancel(timer));
            assert!(!early || cancel(bus));
            for seconds in if early { [1, 1, 58] } else { [59, 1, 0] } {
                bus.drain(seconds * SECOND);
            }
            assert!(early || cancel(bus));
        })
    };
    assert_eq!(run(true), run(false));
}

#[test]
fn the_checksum_ignores_ended_subscriptions_and_the_order_of_topics() {
    let plain = after(|bus| (0..20).for_each(|n| _ = bus.subscribe(B, Topic::new(n))));
    let churned = after(|bus| {
        (0..500).for_each(|n| _ = bus.subscribe(A, Topic::new(n)));
        (0..20).rev().for_each(|n| _ = bus.subscribe(B, Topic::new(n)));
        (0..500).for_each(|n| _ = bus.unsubscribe(A, Topic::new(n)));
    });
    assert_eq!(plain, churned);
}

#[test]
fn the_checksum_ignores_how_mail_came_to_wait() {
    let held_over = after(|bus| {
        bus.set_budget(Some(1));
        (0..3).for_each(|n| bus.send(A, n));
        let timer = bus.send_after(Duration::ZERO, A, 9);
        assert_eq!(bus.drain(SECOND).held_over, 3);
        bus.cancel(timer);
    });
    let fresh_and_traced = after(|bus| {
        bus.start_trace(8);
        bus.send_after(Duration::ZERO, NOBODY, 9);
        assert_eq!(bus.drain(SECOND).dead, 1);
        (1..3).for_each(|n| bus.send(A, n));
    });
    assert_eq!(held_over, fresh_and_traced);
}

#[test]
fn the_checksum_is_the_same_number_on_every_machine() {
    let checksum = after(|bus| {
        let turns = bus.add_clock();
        bus.subscribe_with_priority(A, NEWS, -3);
        bus.post(Letter::new(NEWS, 1).every(turns.units(2)).keep_first(Key::named("turn")));
        bus.send(TRAY, 2);
        bus.drain(SECOND);
        bus.remove(B);
        bus.send(A, 3);
    });
    assert_eq!(checksum, 2_687_633_242_806_628_638);
}
