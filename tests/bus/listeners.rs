//! Adding, finding and removing listeners; fixed ids; boxed listeners; the world.

use std::collections::HashSet;

use tickbus::rayon::prelude::*;
use tickbus::{
    AddError, Bus, Context, DeadReason, DynBus, Inbox, Key, Letter, Listener, ListenerId, Topic,
    from_fn,
};

use crate::probe::*;

const PLAYER: ListenerId = ListenerId::fixed(0);

#[test]
fn the_owner_can_reach_every_listener() {
    let mut bus = TestBus::new();
    assert!(bus.is_empty());
    let [a, gone, b] = [(); 3].map(|()| bus.add(Probe::new()));
    bus.add_fixed(PLAYER, Probe::new()).unwrap();
    bus.add_inbox();
    bus.remove(gone);
    assert_eq!((bus.len(), bus.is_empty()), (3, false));

    bus.get_mut(a).unwrap().seen.push(1);
    bus.iter_mut().for_each(|(id, probe)| probe.seen.push(if id == b { 2 } else { 0 }));
    bus.par_iter_mut().for_each(|(id, probe)| probe.seen.push(if id == PLAYER { 3 } else { 0 }));
    let all: HashSet<_> = bus.iter().map(|(id, probe)| (id, probe.seen.clone())).collect();
    assert_eq!(all, HashSet::from([(a, vec![1, 0, 0]), (b, vec![2, 0]), (PLAYER, vec![0, 3])]));
}

#[test]
fn an_old_id_never_reaches_a_newer_listener() {
    let (mut bus, old) = with_probe(builder());
    bus.subscribe(old, NEWS);
    bus.send(old, 1);
    assert!(bus.remove(old).is_some());
    let new = bus.add(Probe::new());
    bus.send(NEWS, 2);
    bus.drain(ZERO);

    assert!(bus.get(old).is_none() && bus.get_mut(old).is_none() && bus.remove(old).is_none());
    assert!(!bus.contains(old) && bus.contains(new));
    assert_eq!(seen(&bus, new), []);
    assert_eq!(dead(&mut bus), [(1, DeadReason::NoListener), (2, DeadReason::NoSubscribers)]);
}

#[test]
fn ids_from_a_larger_bus_find_nothing() {
    let mut large = TestBus::new();
    let id = (0..100).map(|_| large.add(Probe::new())).last().unwrap();
    let inbox = large.add_inbox();
    let clock = large.add_clock();
    let timers =
        [large.send_after(ms(1), id, 0), large.producer().send_after(ms(1), id, 0).unwrap()];

    in_both_modes(|builder| {
        let (mut small, _) = with_probe(builder);
        assert!(
            small.get(id).is_none() && small.remove(id).is_none() && !small.subscribe(id, NEWS)
        );
        assert!(small.take_mail(inbox).is_none() && !small.remove_inbox(inbox));
        assert!(!small.advance(clock, 1));
        assert_eq!((small.now_on(clock), small.next_due_on(clock)), (None, None));
        assert_eq!(timers.map(|timer| small.cancel(timer)), [false; 2]);
        small.send(id, 1);
        small.send(inbox, 2);
        small.drain(ZERO);
        assert_eq!(dead(&mut small), [(1, DeadReason::NoListener), (2, DeadReason::NoListener)]);
    });
}

#[test]
fn a_taken_fixed_id_hands_the_listener_back() {
    let mut bus = TestBus::new();
    bus.add_fixed(PLAYER, Probe::new()).unwrap();
    let mut second = Probe::new();
    second.seen.push(7);
    let error = bus.add_fixed(PLAYER, second).unwrap_err();
    assert!(matches!(error, AddError::Taken(_)));
    assert!(error.to_string().contains("holds this fixed id"), "{error}");
    assert_eq!(error.into_inner().seen, [7]);
    assert!(matches!(bus.add_fixed_inbox(Inbox::fixed(0)), Err(AddError::Taken(()))));
}

#[test]
fn an_automatic_id_cannot_be_added_as_a_fixed_one() {
    let (mut bus, id) = with_probe(builder());
    bus.remove(id);
    let error = bus.add_fixed(id, Probe::new()).unwrap_err();
    assert!(matches!(error, AddError::NotFixed(_)));
    assert!(error.to_string().contains("fixed"), "{error}");
}

#[test]
fn fixed_ids_never_collide_with_automatic_ones() {
    let mut bus = TestBus::new();
    let mut ids: Vec<_> = (0..4).map(|_| bus.add(Probe::new())).collect();
    for id in [0, 1, 2, u32::MAX].map(ListenerId::fixed) {
        bus.add_fixed(id, Probe::new()).unwrap();
        ids.push(id);
    }
    ids.iter().zip(0..).for_each(|(&id, n)| bus.send(id, n));
    bus.drain(ZERO);
    ids.iter().zip(0..).for_each(|(&id, n)| assert_eq!(seen(&bus, id), [n]));
}

#[test]
fn a_fixed_id_passes_its_mail_but_not_its_subscriptions_to_the_next_holder() {
    let mut bus = TestBus::new();
    bus.add_fixed(PLAYER, Probe::new()).unwrap();
    bus.subscribe(PLAYER, NEWS);
    bus.send(PLAYER, 1);
    bus.send(NEWS, 2);
    bus.send_after(ms(1), PLAYER, 3);
    bus.remove(PLAYER);
    bus.add_fixed(PLAYER, Probe::new()).unwrap();
    bus.drain(ms(1));
    assert_eq!(seen(&bus, PLAYER), [1, 3]);
}

#[test]
fn removed_listeners_can_be_taken_until_the_next_drain() {
    let mut bus = TestBus::new();
    let [a, b, c] = [(); 3].map(|()| bus.add(Probe::with(|_, cx| cx.remove(cx.me()))));
    bus.send(a, 0);
    bus.drain(ZERO);
    bus.send_now(b, 0);
    bus.send(c, 0);
    bus.drain(ZERO);
    let removed: Vec<_> = bus.take_removed().into_iter().map(|(id, _)| id).collect();
    assert_eq!(removed, [b, c]);
    assert!(bus.take_removed().is_empty());
}

#[test]
fn a_harmless_letter_that_misses_is_counted_but_not_kept() {
    let mut bus = builder().max_queued(2).build();
    bus.post(Letter::new(NOBODY, 1).harmless());
    bus.post(Letter::new(NEWS, 2).harmless());
    bus.post(Letter::new(NOBODY, 3).harmless());
    assert_eq!(bus.drain(ZERO).dead, 3);
    assert_eq!(dead(&mut bus), [(3, DeadReason::QueueFull)]);
}

#[test]
fn names_tell_topics_and_keys_apart() {
    let names = ["", "a", "b", "ab", "ba", "aa", "audio/play", "audio/plaz", "a\0"];
    assert_eq!(HashSet::from(names.map(Topic::named)).len(), names.len());
    assert_eq!(HashSet::from(names.map(Key::named)).len(), names.len());
    assert_eq!(Topic::named(&String::from("news")), NEWS);
}

struct Total(u32);

impl Listener<u32, [u32]> for Total {
    fn on_message(&mut self, &index: &u32, cx: &mut Context<'_, u32, [u32]>) -> bool {
        self.0 += cx.world()[index as usize];
        true
    }
}

#[test]
fn every_way_of_delivering_lends_the_world() {
    let world = &[1, 10, 100, 1000, 10_000][..];
    let mut bus = Bus::new();
    let id = bus.add(Total(0));
    bus.subscribe(id, NEWS);
    bus.send_now_with(id, 0, world);
    bus.offer_with(NEWS, 1, world);
    bus.send(id, 2);
    bus.drain_with(ZERO, world);
    bus.send(id, 3);
    bus.drain_local_with(ZERO, world);
    bus.send_after(ms(1), id, 4);
    bus.run_for_with(ms(1), world);
    assert_eq!(bus.get(id).unwrap().0, 11_111);
}

#[test]
fn boxed_listeners_of_mixed_types_can_be_downcast() {
    let mut bus = DynBus::<u32>::new();
    let probe = bus.add_boxed(Probe::new());
    let doubler = bus.add_boxed(from_fn(move |&n: &u32, cx: &mut Context<'_, u32>| {
        cx.send(probe, 2 * n);
        false
    }));
    bus.send(doubler, 21);
    assert_eq!(bus.drain(ZERO).unhandled, 1);

    bus.get_mut_as::<Probe>(probe).unwrap().seen.push(1);
    assert_eq!(bus.get_as::<Probe>(probe).unwrap().seen, [42, 1]);
    assert!(bus.get_as::<Probe>(doubler).is_none() && bus.get_mut_as::<Probe>(doubler).is_none());
    assert!(bus.get_as::<Probe>(NOBODY).is_none());
}
