//! What rollback netcode does in every frame allocates nothing once it is warm.

use std::hint::black_box;

use tickbus::Snapshot;
use tickbus::events::{Events, message};

use super::*;

#[derive(Clone, Hash)]
struct Still;

impl Listener<u64> for Still {
    fn on_message(&mut self, _: &u64, _: &mut Context<'_, u64>) -> bool {
        false
    }
}

#[test]
fn a_warm_digest_allocates_nothing_whatever_the_bus_holds() {
    let heap = Watch::start();
    let mut bus = Bus::<u64, Still>::new();
    let (inbox, turns) = (bus.add_inbox(), bus.add_clock());
    bus.keep_last(NEWS, true);
    bus.send(NEWS, 0);
    bus.send(inbox, 0);
    bus.drain(FRAME);
    let ids = Vec::from_iter((0..200).map(|_| bus.add(Still)));
    for (serial, &id) in (0..).zip(&ids) {
        let letter = || Letter::new(id, serial).after(MINUTE);
        bus.post(letter().every(MINUTE).times(3).owned_by(id));
        bus.post(letter().keep_first(Key::new(serial)));
        bus.post(letter().after(turns.units(9)));
    }
    let mut last = bus.digest();
    for (serial, &id) in (0..).zip(&ids) {
        // The oldest timers fall ever further behind the newest in the order of intake.
        for _ in 0..300 {
            let timer = bus.send_after(MINUTE, id, serial);
            bus.cancel(timer);
        }
        bus.subscribe_with_priority(id, NEWS, 1);
        bus.post(Letter::new(id, serial).urgent().expires_after(MINUTE));
        bus.send(id, serial);
        let allocations = heap.allocations(|| {
            let digest = bus.digest();
            assert_ne!(std::mem::replace(&mut last, digest), digest);
        });
        assert!(serial == 0 || allocations == 0, "{allocations} in frame {serial}");
    }
    assert!(heap.allocations(|| _ = black_box(bus.checksum())) > 0);
}

#[test]
fn a_warm_rollback_of_events_allocates_nothing() {
    #[derive(Clone, Hash)]
    struct Tick(u64);
    message!(Tick = "tick");

    let heap = Watch::start();
    let (mut events, mut world) = (Events::<Vec<u64>>::new(), vec![0; 100]);
    events.on(|tick: &Tick, _, cx| _ = cx.send_after(FRAME * 20, cx.me(), Tick(tick.0 + 1)));
    (0..100).for_each(|entity| _ = events.send_after(FRAME * entity as u32, entity, Tick(0)));
    let mut ring = [(); 8].map(|()| events.snapshot());
    let mut roll_back = |first: usize| {
        events.restore(&ring[first % 8]);
        for frame in first + 1..first + 9 {
            events.drain(FRAME, &mut world);
            events.snapshot_into(&mut ring[frame % 8]);
        }
        assert_eq!(events.digest(), ring[first % 8].digest());
    };
    (0..400).for_each(&mut roll_back);
    assert_eq!(heap.allocations(|| (400..600).for_each(roll_back)), 0);
}

#[test]
fn a_ring_of_snapshots_follows_changing_subscriptions_without_allocating() {
    let heap = Watch::start();
    let mut bus = Bus::<u64, Still>::new();
    let ids = Vec::from_iter((0..100).map(|_| bus.add(Still)));
    let topic = |number: usize| Topic::new(number as u64 % 10);
    ids.iter().for_each(|&id| (0..10).for_each(|number| _ = bus.subscribe(id, topic(number))));
    let mut ring: [Snapshot<u64, Still>; 8] = [(); 8].map(|()| bus.snapshot());
    let mut roll_back = |first: usize| {
        bus.restore(&ring[first % 8]);
        for frame in first + 1..first + 9 {
            let (id, topic) = (ids[frame * 7 % 100], topic(frame / 3));
            assert!(bus.unsubscribe(id, topic) && bus.subscribe(id, topic));
            bus.snapshot_into(&mut ring[frame % 8]);
        }
    };
    (0..2_500).for_each(&mut roll_back);
    assert_eq!(heap.allocations(|| (2_500..4_000).for_each(roll_back)), 0);
}
