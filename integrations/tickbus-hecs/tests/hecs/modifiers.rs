//! Interceptors over components.

use tickbus::Fate;
use tickbus::events::{Flow, HandlerId};
use tickbus::trace::Outcome;
use tickbus_hecs::Context;

use super::*;

struct Armour(i64);
struct Curse;
struct Shield(i64);

fn armour(hit: &mut Hit, armour: &Armour, _: &mut Context) -> Flow {
    hit.0 -= armour.0;
    Flow::Continue
}

fn curse(hit: &mut Hit, _: &Curse, _: &mut Context) -> Flow {
    hit.0 *= 2;
    Flow::Continue
}

fn shield(hit: &mut Hit, shield: &Shield, _: &mut Context) -> Flow {
    if hit.0 <= shield.0 { Flow::Stop } else { Flow::Continue }
}

/// Adds the three out of order, and returns the curse.
fn install(events: &mut Events) -> HandlerId {
    events.each::<&Shield>().intercept(1, shield);
    events.each::<&Armour>().intercept(3, armour);
    events.each::<&Curse>().intercept(2, curse)
}

#[test]
fn a_hit_lands_once_in_one_round_after_the_modifiers_that_its_receiver_has() {
    for dispatch in [Dispatch::Serial, Dispatch::Parallel] {
        let (mut world, mut events) = game(dispatch);
        install(&mut events);
        let orcs = [
            world.spawn((Health(100),)),
            world.spawn((Health(100), Armour(3), Curse, Shield(13))),
            world.spawn((Health(100), Armour(3), Curse, Shield(14))),
        ];
        orcs.iter().for_each(|&orc| events.send(orc, Hit(10)));
        assert_eq!(events.drain(NOW, &mut world).rounds, 1);
        assert_eq!(orcs.map(|orc| health(&world, orc)), [90, 86, 100]);
    }
}

#[test]
fn removing_a_modifier_or_its_component_loses_no_hit() {
    let (mut world, mut events) = game(Dispatch::Auto);
    let curse = install(&mut events);
    let orc = world.spawn((Health(100), Armour(3), Curse));
    events.send(orc, Hit(10));
    events.off(curse);
    world.remove_one::<Armour>(orc).unwrap();
    events.drain(NOW, &mut world);
    assert_eq!(health(&world, orc), 90);
}

#[test]
fn the_trace_shows_who_changed_a_hit_and_who_stopped_it() {
    let (mut world, mut events) = game(Dispatch::Auto);
    install(&mut events);
    events.start_trace(100);
    events.send(world.spawn((Health(100), Armour(3), Curse, Shield(14))), Hit(10));
    events.drain(NOW, &mut world);

    let calls = events.trace().unwrap().events().filter_map(|event| match event.fate {
        Fate::Called { outcome, .. } => Some((event.function()?.rsplit("::").next()?, outcome)),
        _ => None,
    });
    assert_eq!(
        calls.collect::<Vec<_>>(),
        [("armour", Outcome::Changed), ("curse", Outcome::Changed), ("shield", Outcome::Stopped)]
    );
}
