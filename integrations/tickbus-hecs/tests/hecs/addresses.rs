//! Entities as receivers and senders.

use tickbus::Fate;
use tickbus::events::{Engine, EntityId};
use tickbus_hecs::{Despawn, Hecs};

use super::*;

#[test]
fn an_id_has_the_index_and_the_generation_of_its_entity() {
    let mut world = World::new();
    let [_, first] = [(); 2].map(|()| world.spawn(()));
    world.despawn(first).unwrap();
    let second = world.spawn(());
    assert_eq!(Hecs::id(second), EntityId::new(1, 2));
    assert_eq!(Hecs::entity(Hecs::id(second)), Some(second));
    assert_eq!(Hecs::entity(EntityId::new(1, 0)), None);
}

#[test]
fn an_arrow_that_the_first_touch_despawns_does_not_get_the_second() {
    struct Touch(Entity);
    message!(Touch = "touch");

    for dispatch in [Dispatch::Serial, Dispatch::Parallel] {
        let (mut world, mut events) = game(dispatch);
        events.on(|touch: &Touch, world, cx| {
            cx.send(touch.0, Hit(1));
            cx.despawn(world, cx.me()).unwrap();
        });
        let (arrow, orcs) = (world.spawn(()), [(); 2].map(|()| world.spawn((Health(10),))));
        orcs.iter().for_each(|&orc| events.send(arrow, Touch(orc)));
        events.drain(NOW, &mut world);
        assert_eq!(orcs.map(|orc| health(&world, orc)), [9, 10]);
        assert_eq!(dead_reasons(&mut events), [DeadReason::NoEntity]);
    }
}

#[test]
fn a_spawned_minion_gets_its_order_in_the_same_drain_with_the_cause_in_the_trace() {
    struct Summon;
    message!(Summon = "summon");

    let (mut world, mut events) = game(Dispatch::Auto);
    events.on(|_: &Summon, world, cx| cx.send(world.spawn((Health(10),)), Hit(3)));
    events.start_trace(100);
    events.publish(Summon);
    events.drain(NOW, &mut world);

    assert!(world.query_mut::<&Health>().into_iter().eq([&Health(7)]));
    let trace = events.trace().unwrap();
    let sent: Vec<_> = trace.events().filter(|event| event.fate == Fate::Sent).collect();
    assert_eq!((&*sent[0].text, &*sent[1].text), ("summon", "Hit(3)"));
    assert_eq!(sent[1].cause, Some(sent[0].message));
}

#[test]
fn a_reply_goes_to_the_entity_that_sent() {
    struct Attack(Entity);
    struct Swing;
    struct Thorns;
    message!(Attack = "attack", Swing = "swing");

    let (mut world, mut events) = game(Dispatch::Auto);
    events.each::<()>().on(|attack: &Attack, (), cx| cx.send(attack.0, Swing));
    events.each::<&Thorns>().on(|_: &Swing, _, cx| cx.reply(Hit(2)));
    let (orc, bush) = (world.spawn((Health(10),)), world.spawn((Thorns,)));
    events.send(orc, Attack(bush));
    events.drain(NOW, &mut world);
    assert_eq!(health(&world, orc), 8);
}

#[test]
fn mail_that_no_handler_applies_to_is_a_dead_letter_that_names_its_type() {
    struct Wave;
    message!(Wave = "wave");

    let (mut world, mut events) = game(Dispatch::Auto);
    let rock = world.spawn(());
    events.send(rock, Wave);
    events.send(rock, Hit(1));
    events.drain(NOW, &mut world);
    let dead = events.take_dead_letters();
    let dead: Vec<_> = dead.iter().map(|letter| (letter.message.name(), letter.reason)).collect();
    assert_eq!(dead, [("wave", DeadReason::NoHandler), ("hit", DeadReason::NoHandler)]);
}

#[test]
fn two_types_with_one_name_are_an_error_that_names_both() {
    struct Blow;
    message!(Blow = "hit");

    let error = game(Dispatch::Auto).1.register::<Blow>().unwrap_err().to_string();
    assert!(error.contains("::Hit`") && error.contains("::Blow`"), "{error}");
}

#[test]
fn a_reserved_entity_gets_its_mail() {
    for dispatch in [Dispatch::Serial, Dispatch::Parallel] {
        let (mut world, mut events) = (World::new(), events_with(dispatch));
        events.each::<Entity>().on(|_: &Hit, entity, cx| assert_eq!(entity, cx.me()));
        let freed = world.spawn(());
        world.despawn(freed).unwrap();
        world.reserve_entities(100).for_each(|entity| events.send(entity, Hit(1)));
        assert_eq!(events.drain(NOW, &mut world).delivered, 100);
    }
}

#[test]
fn a_budget_of_ten_delivers_ten_messages_a_frame_with_follow_ups() {
    struct Attack;
    message!(Attack = "attack");

    let (mut world, mut events) = game(Dispatch::Auto);
    events.each::<()>().on(|_: &Attack, (), cx| cx.send(cx.me(), Hit(1)));
    events.set_budget(Some(10));
    (0..160).for_each(|_| events.send(world.spawn((Health(1),)), Attack));
    for frame in 1..=32 {
        assert_eq!((events.drain(SECOND, &mut world).delivered, events.frame()), (10, frame));
    }
    assert!(world.query_mut::<&Health>().into_iter().all(|health| health.0 == 0));
}
