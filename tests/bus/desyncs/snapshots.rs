//! Comparing snapshots.

use tickbus::desync::compare_snapshots;
use tickbus::retime::{Change, Select};
use tickbus::{Inbox, Letter, ListenerId};

use crate::probe::*;

const INBOX: Inbox = Inbox::fixed(7);

/// The words for two buses that `change` has made differ. It is told which side it is.
#[track_caller]
fn words(change: impl Fn(&mut TestBus, ListenerId, u32)) -> String {
    let buses = [0, 1].map(|side| {
        let (mut bus, id) = with_probe(builder());
        bus.add_fixed_inbox(INBOX).unwrap();
        bus.set_name(NEWS, "news").unwrap();
        change(&mut bus, id, side);
        bus
    });
    let [a, b] = buses.each_ref().map(TestBus::snapshot);
    assert_ne!(a.checksum(), b.checksum());
    assert!(compare_snapshots([&b, &b], buses[0].names()).is_none());
    compare_snapshots([&a, &b], buses[0].names()).unwrap().to_string()
}

#[test]
fn each_part_of_the_state_is_named_with_both_sides() {
    type Case = (fn(&mut TestBus, ListenerId, u32), [&'static str; 3]);
    let cases: [Case; 14] = [
        (
            |bus, _, side| (0..side).for_each(|_| _ = bus.drain(ZERO)),
            ["clocks", "frame is 0", "frame is 1"],
        ),
        (|bus, _, side| _ = bus.drain(ms(side.into())), ["clocks", "0ns", "1ms"]),
        (
            |bus, _, side| {
                let turns = bus.add_clock();
                bus.advance(turns, side.into());
            },
            ["clocks", "0 on clock 1", "1 on clock 1"],
        ),
        (
            |bus, id, side| _ = bus.send_now(id, side),
            ["listeners", "0v1: Probe([0])", "0v1: Probe([1])"],
        ),
        (
            |bus, _, side| (0..side).for_each(|_| _ = bus.add_inbox()),
            ["inboxes", "nothing like it", "an inbox"],
        ),
        (
            |bus, _, side| _ = bus.send_now(INBOX.id(), 20 + side),
            ["mail", "fixed 7: 20", "fixed 7: 21"],
        ),
        (
            |bus, id, side| _ = bus.subscribe_with_priority(id, NEWS, side as i32),
            ["subscriptions", "topic \"news\" with priority 0", "priority 1"],
        ),
        (
            |bus, _, side| {
                bus.keep_last(NEWS, true);
                bus.send(NEWS, 20 + side);
                bus.drain(ZERO);
            },
            ["last values", ": 20", ": 21"],
        ),
        (
            |bus, id, side| {
                _ = bus.retime(Select::owned_by(id), [Change::RESUME, Change::PAUSE][side as usize])
            },
            ["speeds", "nothing like it", "paused"],
        ),
        (
            |bus, id, side| _ = bus.send_after(ms(5 + u64::from(side)), id, 7),
            ["timers", "5ms", "6ms"],
        ),
        (
            |bus, id, side| _ = bus.post(Letter::new(id, 7).every(ms(1)).times(2 + side)),
            ["timers", "2 more times", "3 more times"],
        ),
        (
            |bus, id, side| [1, 2, 3].into_iter().skip(side as usize).for_each(|n| bus.send(id, n)),
            ["queues", ": 1", "nothing like it"],
        ),
        (
            |bus, id, side| {
                for _ in 0..side {
                    let timer = bus.send_after(ms(1), id, 7);
                    bus.cancel(timer);
                }
            },
            ["counters", "set 0 timers", "set 1 timers"],
        ),
        (
            |bus, _, side| {
                bus.hash_deliveries();
                bus.send_now(NOBODY, side);
            },
            ["counters", "delivery hash", "delivery hash"],
        ),
    ];
    for (change, expected) in cases {
        let words = words(change);
        assert_eq!(words.lines().count(), 3, "{words}");
        assert!(words.lines().zip(expected).all(|(line, part)| line.contains(part)), "{words}");
    }
}

#[test]
fn the_same_things_in_another_order_are_said_to_be() {
    let words = words(|bus, id, side| [side, 1 - side].into_iter().for_each(|n| bus.send(id, n)));
    assert!(words.ends_with("later in the order."), "{words}");
}

#[test]
fn the_games_text_stays_on_its_line() {
    #[derive(Clone, Hash)]
    struct Raw(&'static str);
    impl std::fmt::Debug for Raw {
        fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            f.write_str(self.0)
        }
    }
    let mut bus = tickbus::Bus::<Raw>::new();
    let before = bus.snapshot();
    bus.send(NEWS, Raw("a\n  first: \u{1b}[2J"));
    let words = compare_snapshots([&before, &bus.snapshot()], bus.names()).unwrap().to_string();
    assert!(words.lines().count() == 3 && !words.contains('\u{1b}'), "{words}");
}
