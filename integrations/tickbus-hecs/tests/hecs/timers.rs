//! Timers whose receiver or owner is despawned, or paused.

use hecs::NoSuchEntity;
use tickbus::Letter;
use tickbus::events::{Engine, Message};
use tickbus::retime::{Change, Select};
use tickbus_hecs::{Despawn, Hecs};

use super::*;

fn poison(victim: Entity) -> Letter<Hit> {
    Letter::new(Hecs::id(victim), Hit(1)).every(SECOND)
}

#[test]
fn a_villager_in_a_poisoned_orcs_slot_gets_nothing_and_the_timer_ends() {
    let (mut world, mut events) = game(Dispatch::Auto);
    let orc = world.spawn((Health(10),));
    events.post(poison(orc));
    world.despawn(orc).unwrap();
    let villager = world.spawn((Health(10),));
    assert_eq!(villager.id(), orc.id());

    events.drain(SECOND, &mut world);
    assert_eq!((health(&world, villager), events.pending_timers()), (10, 0));
}

#[test]
fn a_despawn_frees_the_casters_timers_at_once_and_no_others() {
    let (mut world, mut events) = game(Dispatch::Auto);
    let (caster, orc) = (world.spawn(()), world.spawn((Health(0),)));
    (0..50_000).for_each(|_| _ = events.send_after(SECOND, orc, Hit(1)));
    events.post(Letter::new(Hit::TOPIC, Hit(0)).every(SECOND).owned_by(Hecs::id(caster)));
    events.post(Letter::new(Hecs::id(orc), Hit(7)).after(SECOND).owned_by(Hecs::id(caster)));

    assert_eq!(events.despawn(&mut world, caster), Ok(()));
    assert_eq!(events.pending_timers(), 50_000);
    events.drain(SECOND, &mut world);
    assert_eq!(health(&world, orc), -50_000);
}

#[test]
fn a_handlers_despawn_frees_timers_in_that_drain_even_one_that_it_has_just_set() {
    struct Die;
    message!(Die = "die");

    let (mut world, mut events) = game(Dispatch::Auto);
    events.on(|_: &Die, world, cx| {
        cx.post(poison(cx.me()).owned_by(Hecs::id(cx.me())));
        cx.despawn(world, cx.me()).unwrap();
    });
    let orc = world.spawn((Health(10),));
    events.post(poison(orc).owned_by(Hecs::id(orc)));
    events.send(orc, Die);
    events.drain(NOW, &mut world);
    assert_eq!((world.len(), events.pending_timers()), (0, 0));
}

#[test]
fn a_timer_does_not_fire_after_a_despawn_that_the_bus_was_not_told_of() {
    let (mut world, mut events) = game(Dispatch::Auto);
    let (caster, orc) = (world.spawn(()), world.spawn((Health(10),)));
    events.post(poison(orc).owned_by(Hecs::id(caster)));
    world.despawn(caster).unwrap();
    events.drain(SECOND, &mut world);
    assert_eq!((health(&world, orc), events.pending_timers()), (10, 0));
}

#[test]
fn despawning_again_is_an_error_that_still_frees_the_timers() {
    let (mut world, mut events) = game(Dispatch::Auto);
    let orc = world.spawn(());
    events.post(poison(orc).owned_by(Hecs::id(orc)));
    world.despawn(orc).unwrap();
    assert_eq!(events.despawn(&mut world, orc), Err(NoSuchEntity));
    assert_eq!(events.pending_timers(), 0);
}

#[test]
fn a_stun_from_a_parallel_handler_stops_what_its_receiver_owns_until_it_ends() {
    struct Stun(Change);
    message!(Stun = "stun");

    for dispatch in [Dispatch::Serial, Dispatch::Parallel] {
        let (mut world, mut events) = game(dispatch);
        events.each::<&Health>().on(|stun: &Stun, _, cx| {
            cx.retime(Select::owned_by(Hecs::id(cx.me())), stun.0);
        });
        let orcs: Vec<_> = (0..200).map(|_| world.spawn((Health(10),))).collect();
        orcs.iter().for_each(|&orc| _ = events.post(poison(orc).owned_by(Hecs::id(orc))));
        for &orc in orcs.iter().step_by(2) {
            events.send(orc, Stun(Change::PAUSE));
            events.send_after(3 * SECOND, orc, Stun(Change::RESUME));
        }
        events.run_for(5 * SECOND, &mut world);
        assert!(orcs.iter().map(|&orc| health(&world, orc)).eq([8, 5].repeat(100)));
    }
}

#[test]
fn a_despawn_frees_paused_timers_and_the_room_that_the_owners_speed_took() {
    struct Die;
    message!(Die = "die");

    for (change, by_handler) in [Change::PAUSE, Change::speed(0.5)]
        .into_iter()
        .flat_map(|change| [(change, false), (change, true)])
    {
        // There is room for one owner with a speed.
        let (mut world, mut events) =
            (World::new(), Events::from(Bus::builder().max_timers(1).build()));
        events.on(|_: &Die, world, cx| cx.despawn(world, cx.me()).unwrap());
        for timers in [1, 0, 1] {
            let orc = world.spawn(());
            assert!(events.retime(Select::owned_by(Hecs::id(orc)), change));
            (0..timers).for_each(|_| _ = events.post(poison(orc).owned_by(Hecs::id(orc))));
            match by_handler {
                true => events.send(orc, Die),
                false => events.despawn(&mut world, orc).unwrap(),
            }
            assert_eq!(events.drain(NOW, &mut world).cancelled, timers);
            assert_eq!(events.pending_timers(), 0);
        }
    }
}
