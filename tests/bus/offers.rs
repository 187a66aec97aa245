//! Passing a message down a topic's subscribers until one handles it.

use tickbus::DeadReason;

use crate::probe::*;

#[test]
fn an_offer_goes_down_the_priorities_and_stops_at_the_first_taker() {
    let mut bus = TestBus::new();
    let [game, menu, hud, tie] =
        [Probe::new(), Probe::new(), Probe::declining(), Probe::new()].map(|probe| bus.add(probe));
    bus.subscribe_with_priority(game, NEWS, i32::MIN);
    bus.subscribe(menu, NEWS);
    bus.subscribe_with_priority(tie, NEWS, 0);
    assert!(bus.subscribe_with_priority(hud, NEWS, i32::MAX));
    assert_eq!(bus.offer(NEWS, 1), Some(menu));
    assert_eq!([game, menu, hud, tie].map(|id| seen(&bus, id).len()), [0, 1, 1, 0]);
}

#[test]
fn a_new_priority_keeps_the_place_among_ties() {
    let mut bus = TestBus::new();
    let [a, b] = [(); 2].map(|()| bus.add(Probe::new()));
    bus.subscribe(a, NEWS);
    bus.subscribe_with_priority(b, NEWS, 5);
    assert!(!bus.subscribe(b, NEWS));
    assert_eq!(bus.offer(NEWS, 1), Some(b));
    assert!(!bus.subscribe_with_priority(a, NEWS, 5));
    assert_eq!(bus.offer(NEWS, 2), Some(a));
}

#[test]
fn an_offer_is_a_dead_letter_only_when_no_listener_subscribes() {
    let mut bus = TestBus::new();
    let inbox = bus.add_inbox();
    bus.subscribe_inbox(inbox, NEWS);
    assert_eq!(bus.offer(NEWS, 1), None);
    let id = bus.add(Probe::declining());
    bus.subscribe(id, NEWS);
    assert_eq!(bus.offer(NEWS, 2), None);
    assert_eq!(dead(&mut bus), [(1, DeadReason::NoSubscribers)]);
    assert_eq!(mail(&mut bus, inbox), []);
}

#[test]
fn a_handler_that_panics_has_not_taken_the_offer() {
    let (mut bus, taker) = with_probe(builder().catch_panics(true));
    let fragile = bus.add(Probe::with(move |n, cx| {
        cx.remove(taker);
        boom(n);
    }));
    bus.subscribe(fragile, NEWS);
    bus.subscribe(taker, NEWS);
    assert_eq!(bus.offer(NEWS, 1), Some(taker));
    assert!(!bus.contains(taker));
}

#[test]
fn offers_follow_every_change_to_the_subscribers() {
    let (mut bus, mut rng) = (TestBus::new(), fastrand::Rng::with_seed(1));
    let ids = [(); 30].map(|()| bus.add(Probe::new()));
    let inbox = bus.add_inbox();
    let mut model: Vec<(tickbus::ListenerId, i32)> = Vec::new();
    let mut saved = (bus.snapshot(), model.clone());
    for _ in 0..5000 {
        let (id, priority) = (ids[rng.usize(..30)], rng.i32(-2..3));
        match rng.u8(..20) {
            0 => _ = bus.subscribe_inbox(inbox, NEWS) || bus.unsubscribe(inbox.id(), NEWS),
            1 => saved = (bus.snapshot(), model.clone()),
            2 => {
                bus.restore(&saved.0);
                model.clone_from(&saved.1);
            }
            3..7 => {
                bus.unsubscribe(id, NEWS);
                model.retain(|entry| entry.0 != id);
            }
            7..15 => {
                bus.subscribe_with_priority(id, NEWS, priority);
                match model.iter_mut().find(|entry| entry.0 == id) {
                    Some(entry) => entry.1 = priority,
                    None => model.push((id, priority)),
                }
            }
            _ => {
                let first = model.iter().min_by_key(|entry| -entry.1).map(|entry| entry.0);
                assert_eq!(bus.offer(NEWS, 0), first);
                first.inspect(|&id| assert!(bus.unsubscribe(id, NEWS)));
                model.retain(|entry| Some(entry.0) != first);
            }
        }
    }
}
