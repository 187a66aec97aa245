//! Per-entity handlers on several threads give what one thread gives.

use std::panic::{AssertUnwindSafe, catch_unwind};

use hecs::{Or, Without};
use tickbus_hecs::Despawn;

use super::*;

#[test]
fn five_thousand_entities_change_their_own_health_with_no_borrow_panic() {
    for dispatch in [Dispatch::Serial, Dispatch::Auto, Dispatch::Parallel] {
        let (mut world, mut events) = game(dispatch);
        let orcs: Vec<_> = (0..5000).map(|_| world.spawn((Health(0),))).collect();
        for _ in 0..30 {
            orcs.iter().for_each(|&orc| events.send(orc, Hit(orc.id().into())));
            assert_eq!(events.drain(SECOND, &mut world).delivered, 5000);
        }
        assert!(orcs.iter().all(|&orc| health(&world, orc) == -30 * i64::from(orc.id())));
    }
}

struct Mana(i64);
struct Cast(Entity);
struct Mutate(u8);
message!(Cast = "cast", Mutate = "mutate");

/// Random mail through queries that overlap, while entities come, go and change archetype. The
/// handlers do not commute, so any change of order shows.
fn brawl(seed: u64, dispatch: Dispatch) -> (Vec<(Entity, i64, Option<i64>)>, u64) {
    let (mut world, mut events) = game(dispatch);
    events.each::<(&mut Health, Option<&mut Mana>)>().on(|hit: &Hit, (health, mana), _| {
        health.0 =
            (health.0 * 3 + mana.map_or(0, |mana| std::mem::replace(&mut mana.0, hit.0))) % 9973;
    });
    events.each::<Or<&Mana, &Health>>().on(|cast: &Cast, either, cx| {
        cx.send(cast.0, Hit(either.left().map_or(1, |mana| mana.0)));
    });
    events
        .each::<Without<Entity, &Mana>>()
        .on(|_: &Cast, me, cx| _ = cx.send_after(SECOND, me, Hit(5)));
    events.on(|mutate: &Mutate, world, cx| match mutate.0 {
        0 => cx.despawn(world, cx.me()).unwrap(),
        1 => world.insert_one(cx.me(), Mana(7)).unwrap(),
        2 => _ = world.remove_one::<Mana>(cx.me()),
        // Enough to move the columns and the table of entities.
        _ => (0..50).for_each(|_| cx.send(world.spawn((Health(1),)), Hit(2))),
    });

    let mut rng = fastrand::Rng::with_seed(seed);
    let orcs: Vec<_> = (0..200).map(|index| world.spawn((Health(index),))).collect();
    for _ in 0..5 {
        for _ in 0..2000 {
            let [to, other] = [(); 2].map(|()| orcs[rng.usize(..orcs.len())]);
            match rng.u8(..100) {
                0 => events.send(to, Mutate(rng.u8(..4))),
                1..40 => events.send(to, Cast(other)),
                _ => events.send(to, Hit(rng.i64(0..100))),
            }
        }
        events.drain(SECOND, &mut world);
    }
    let all = world.query_mut::<(Entity, &Health, Option<&Mana>)>().into_iter();
    let all = all.map(|(entity, health, mana)| (entity, health.0, mana.map(|mana| mana.0)));
    (all.collect(), events.take_dead_letters().len() as u64)
}

#[test]
fn overlapping_queries_among_spawns_and_despawns_give_the_serial_world() {
    for seed in 0..8 {
        assert_eq!(brawl(seed, Dispatch::Parallel), brawl(seed, Dispatch::Serial), "seed {seed}");
    }
}

#[test]
fn one_bus_can_drain_different_worlds() {
    let (_, mut events) = game(Dispatch::Parallel);
    for with_mana in [false, true, false] {
        let mut world = World::new();
        let mut spawn = || {
            if with_mana { world.spawn((Mana(0), Health(5))) } else { world.spawn((Health(5),)) }
        };
        let orcs: Vec<_> = (0..100).map(|_| spawn()).collect();
        orcs.iter().for_each(|&orc| events.send(orc, Hit(1)));
        events.drain(NOW, &mut world);
        assert!(orcs.iter().all(|&orc| health(&world, orc) == 4));
    }
}

#[test]
fn a_query_that_conflicts_with_itself_panics_and_costs_only_its_own_calls() {
    for dispatch in [Dispatch::Serial, Dispatch::Parallel] {
        let (mut world, mut events) = game(dispatch);
        events.each::<(&mut Health, &Health)>().on(|_: &Cast, (health, _), _| health.0 = 99);
        let orcs = [(); 2].map(|()| world.spawn((Health(5),)));
        for orc in orcs {
            events.send(orc, Cast(orc));
            events.send(orc, Hit(1));
        }
        let panic = catch_unwind(AssertUnwindSafe(|| events.drain(NOW, &mut world))).unwrap_err();
        assert_eq!(panic.downcast_ref(), Some(&"query violates a unique borrow"));
        assert_eq!(orcs.map(|orc| health(&world, orc)), [4, 4]);
    }
}
