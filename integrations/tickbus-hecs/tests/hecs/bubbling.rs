//! Mail that goes up a parent component.

use super::*;

struct Click;
message!(Click = "click");

struct Parent(Entity);
/// The first target of the last click.
struct Window(Option<Entity>);

fn parent_of(world: &World, widget: Entity) -> Option<Entity> {
    Some(world.get::<&Parent>(widget).ok()?.0)
}

fn ui() -> (World, Events) {
    let mut events = Events::new();
    events.bubble::<Click>(parent_of);
    events.each::<&mut Window>().on(|_: &Click, window, cx| window.0 = cx.target());
    (World::new(), events)
}

#[test]
fn a_click_twenty_levels_deep_reaches_the_root_in_one_round_with_its_first_target() {
    let (mut world, mut events) = ui();
    let root = world.spawn((Window(None),));
    let button = (0..20).fold(root, |parent, _| world.spawn((Parent(parent),)));
    events.send(button, Click);
    assert_eq!(events.drain(NOW, &mut world).rounds, 1);
    assert_eq!(world.get::<&Window>(root).unwrap().0, Some(button));
}

#[test]
fn a_cycle_of_parents_ends_as_a_dead_letter() {
    let (mut world, mut events) = ui();
    let first = world.spawn(());
    let second = world.spawn((Parent(first),));
    world.insert_one(first, Parent(second)).unwrap();
    events.send(first, Click);
    events.drain(NOW, &mut world);
    assert_eq!(dead_reasons(&mut events), [DeadReason::ParentCycle]);
}

#[test]
fn a_click_does_not_reach_whoever_took_a_despawned_parents_slot() {
    let (mut world, mut events) = ui();
    let old = world.spawn((Window(None),));
    events.send(world.spawn((Parent(old),)), Click);
    world.despawn(old).unwrap();
    let new = world.spawn((Window(None),));
    events.drain(NOW, &mut world);
    assert_eq!(world.get::<&Window>(new).unwrap().0, None);
    assert_eq!(dead_reasons(&mut events), [DeadReason::NoHandler]);
}
