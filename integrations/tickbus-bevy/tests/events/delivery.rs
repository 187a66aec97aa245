//! Who gets a message, and when.

use tickbus::events::EntityId;
use tickbus::trace::Outcome;

use super::*;

#[test]
fn an_arrow_that_its_first_handler_despawns_gets_no_second_message() {
    struct Touched(Entity);
    message!(Touched = "touched");

    for mut app in serial_and_parallel() {
        app.events().on_system(|mut touched: Heard<Touched>, mut commands: Commands| {
            touched.cx.send(touched.0, Hit(5));
            commands.entity(touched.cx.me()).despawn();
        });
        let (arrow, orcs) = (spawn(&mut app, ()), [(); 2].map(|()| spawn(&mut app, Health(9))));
        orcs.iter().for_each(|&orc| app.events().send(arrow, Touched(orc)));
        pass(&mut app, 16);
        assert_eq!(orcs.map(|orc| health(&app, orc)), [4, 9]);
        assert_eq!(dead(&mut app), [("touched", DeadReason::NoEntity)]);
    }
}

#[test]
fn a_spawned_minion_gets_its_order_in_the_same_drain_with_the_cause_in_the_trace() {
    for mut app in serial_and_parallel() {
        app.events().on_system(|mut ping: Heard<Ping>, mut commands: Commands| {
            ping.cx.send(commands.spawn(Health(9)).id(), Hit(2));
        });
        app.events().start_trace(100);
        app.events().publish(Ping);
        pass(&mut app, 16);
        assert!(matches!(all_health(&mut app)[..], [(_, 7)]));
        let trace: Vec<_> = app.events().trace().unwrap().events().collect();
        assert_eq!(trace.last().unwrap().cause, Some(trace[0].message));
    }
}

#[test]
fn modifiers_apply_once_in_order_of_priority_and_show_in_the_trace() {
    #[derive(Component)]
    struct Shield;
    fn armour(hit: &mut Hit, _: &Health, _: &mut Context<Bevy>) -> Flow {
        hit.0 -= 3;
        Flow::Continue
    }
    fn curse(mut hit: Intercepted<Hit>) -> Flow {
        hit.0 *= 2;
        Flow::Continue
    }
    fn shield(hit: Intercepted<Hit>, shields: Query<&Shield>, mut commands: Commands) -> Flow {
        commands.entity(hit.cx.me()).remove::<Shield>();
        if shields.contains(hit.cx.me()) { Flow::Stop } else { Flow::Continue }
    }

    for mut app in serial_and_parallel() {
        app.events().intercept_system(1, shield);
        app.events().each::<&Health>().intercept(3, armour);
        let curse = app.events().intercept_system(2, curse);
        let knight = spawn(&mut app, (Health(100), Shield));
        app.events().start_trace(100);
        (0..2).for_each(|_| app.events().send(knight, Hit(10)));
        assert_eq!(pass(&mut app, 16).rounds, 1);
        assert_eq!(health(&app, knight), 86);
        let changed = [("armour", Outcome::Changed), ("curse", Outcome::Changed)];
        let landed = [("shield", Outcome::Passed), ("hurt", Outcome::Handled)];
        let expected = [&changed[..], &[("shield", Outcome::Stopped)], &changed, &landed];
        assert_eq!(calls(&mut app), expected.concat());

        app.events().send(knight, Hit(10));
        assert!(app.events().off(curse));
        pass(&mut app, 16);
        assert_eq!(health(&app, knight), 79);
    }
}

#[test]
fn a_click_twenty_levels_deep_reaches_the_root_which_learns_its_target() {
    #[derive(Component)]
    struct Root(Vec<Entity>);

    for mut app in serial_and_parallel() {
        app.events().bubble::<Ping>(child_of);
        app.events().each::<&mut Root>().on(|_: &Ping, mut root, cx| root.0.extend(cx.target()));
        let root = spawn(&mut app, Root(Vec::new()));
        let button = (0..20).fold(root, |parent, _| spawn(&mut app, ChildOf(parent)));
        let label = spawn(&mut app, ChildOf(root));
        app.events().send(button, Ping);
        app.events().send(label, Ping);
        assert_eq!(pass(&mut app, 16).rounds, 1);
        assert_eq!(app.world().get::<Root>(root).unwrap().0, [button, label]);
    }
}

#[test]
fn a_cycle_of_parents_ends_as_a_dead_letter() {
    let mut app = app();
    app.events().bubble::<Hit>(child_of);
    let hen = spawn(&mut app, ());
    let egg = spawn(&mut app, ChildOf(hen));
    app.world_mut().entity_mut(hen).insert(ChildOf(egg));
    app.events().send(egg, Hit(1));
    pass(&mut app, 16);
    assert_eq!(dead(&mut app), [("hit", DeadReason::ParentCycle)]);
}

#[test]
fn a_budget_of_ten_delivers_ten_messages_in_each_update() {
    let mut app = app_with(EventsPlugin::new().configure(|builder| builder.budget(10)));
    app.events().on_system(|mut ping: Heard<Ping>| ping.cx.send(ping.cx.me(), Hit(1)));
    let orc = spawn(&mut app, Health(160));
    (0..160).for_each(|_| app.events().send(orc, Ping));
    let first = app.events().frame();
    for _ in 0..32 {
        assert_eq!(pass(&mut app, 16).delivered, 10);
    }
    assert_eq!((health(&app, orc), app.events().frame() - first), (0, 32));
}

#[test]
fn a_type_that_nobody_handles_is_a_dead_letter_with_its_name() {
    let mut app = app();
    let orc = spawn(&mut app, Health(9));
    app.events().send(orc, Ping);
    pass(&mut app, 16);
    assert_eq!(dead(&mut app), [("ping", DeadReason::NoHandler)]);
}

#[test]
#[should_panic(expected = "Blow` are both named \"hit\"")]
fn a_system_for_a_second_type_of_one_name_is_refused() {
    struct Blow;
    message!(Blow = "hit");
    app().events().on_system(|_: Heard<Blow>| ());
}

#[test]
fn mail_for_an_id_that_is_no_spawned_entity_is_a_dead_letter() {
    let mut app = app();
    app.events().on_system(|_: Heard<Ping>| ());
    let unspawned = app.world().entity_allocator().alloc();
    for id in [Bevy::id(unspawned), Bevy::id(Entity::PLACEHOLDER), EntityId::new(u32::MAX, 0)] {
        app.events().send(tickbus::Address::from(id), Ping);
    }
    pass(&mut app, 16);
    assert_eq!(dead(&mut app), [("ping", DeadReason::NoEntity); 3]);
}
