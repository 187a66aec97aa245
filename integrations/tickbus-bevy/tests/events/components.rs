//! Handlers over a query's item.

use bevy_ecs::entity_disabling::Disabled;
use tickbus::events::{Fetch, Split};

use super::*;

#[derive(Component)]
#[component(storage = "SparseSet")]
struct Armour(i32);

#[test]
fn five_thousand_entities_change_their_own_health_under_any_dispatch() {
    for dispatch in [Dispatch::Serial, Dispatch::Auto, Dispatch::Parallel] {
        let mut app = app_under(dispatch);
        let orcs: Vec<_> = (0..5000).map(|_| spawn(&mut app, Health(0))).collect();
        for _ in 0..3 {
            (0..).zip(&orcs).for_each(|(damage, &orc)| app.events().send(orc, Hit(damage)));
            assert_eq!(pass(&mut app, 16).delivered, 5000);
        }
        assert!((0..).zip(&orcs).all(|(damage, &orc)| health(&app, orc) == -3 * damage));
    }
}

#[test]
fn a_parallel_fight_with_spawns_and_despawns_equals_a_serial_one() {
    #[derive(Clone, Hash)]
    struct Strike(Entity, i32);
    message!(Strike = "strike");

    let [serial, parallel] = serial_and_parallel().map(|mut app| {
        let events = app.events();
        events.each::<&mut Armour>().intercept(0, |strike: &mut Strike, mut armour, _| {
            armour.0 += 1;
            strike.1 += armour.0;
            if strike.1 % 11 == 0 { Flow::Stop } else { Flow::Continue }
        });
        events.each::<&mut Health>().on(|strike: &Strike, mut health, cx| {
            // The result depends on the order of an entity's mail.
            health.0 = (health.0 * 31 + strike.1) % 10_007;
            match health.0 % 50 {
                0 => cx.send(cx.me(), Ping),
                1..20 => cx.send(strike.0, Strike(cx.me(), health.0)),
                20..30 => _ = cx.send_after(ms(20), strike.0, Strike(cx.me(), health.0)),
                _ => {}
            }
        });
        events.on_system(|ping: Heard<Ping>, mut commands: Commands| {
            commands.entity(ping.cx.me()).despawn();
            let heir = commands.spawn((Health(1), Armour(0))).id();
            commands.send(heir, Strike(heir, 5));
        });

        let orcs: Vec<_> = (0..600).map(|health| spawn(&mut app, Health(health))).collect();
        for &orc in orcs.iter().step_by(3) {
            app.world_mut().entity_mut(orc).insert(Armour(2));
        }
        let frames = (0..6).map(|frame| {
            for n in 0..2000 {
                let strike = Strike(orcs[(n * 13 + frame) % 600], n as i32);
                app.events().send(orcs[n * 7 % 600], strike);
            }
            (pass(&mut app, 16).delivered, app.events().checksum(), all_health(&mut app))
        });
        let frames: Vec<_> = frames.collect();
        assert!(orcs.iter().any(|&orc| app.world().get_entity(orc).is_err()));
        frames
    });
    assert_eq!(serial, parallel);
}

#[test]
fn systems_see_a_write_as_one_change_and_a_read_as_none() {
    #[derive(Resource, Default)]
    struct Seen(Vec<usize>);
    fn count(changed: Query<(), Changed<Health>>, mut seen: ResMut<Seen>) {
        seen.0.push(changed.iter().count());
    }

    for mut app in serial_and_parallel() {
        app.init_resource::<Seen>().add_systems(First, count).add_systems(Update, count);
        app.events().each::<&mut Health>().on(|_: &Ping, health, _| health.0 > 0);
        let orcs: Vec<_> = (0..100).map(|_| spawn(&mut app, Health(9))).collect();
        pass(&mut app, 16);
        orcs[..30].iter().for_each(|&orc| app.events().send(orc, Hit(1)));
        orcs.iter().for_each(|&orc| app.events().send(orc, Ping));
        for _ in 0..3 {
            pass(&mut app, 16);
        }
        assert_eq!(app.world().resource::<Seen>().0, [100, 100, 0, 30, 30, 0, 0, 0]);
    }
}

#[test]
fn a_handler_sees_what_changed_since_the_previous_drain() {
    for mut app in serial_and_parallel() {
        app.events().each::<Ref<Health>>().on(|_: &Ping, health, _| health.is_changed());
        let orcs: Vec<_> = (0..100).map(|_| spawn(&mut app, Health(9))).collect();
        pass(&mut app, 16);
        app.world_mut().get_mut::<Health>(orcs[7]).unwrap().0 = 1;
        let unchanged = [(); 2].map(|()| {
            orcs.iter().for_each(|&orc| app.events().send(orc, Ping));
            pass(&mut app, 16).unhandled
        });
        assert_eq!(unchanged, [99, 100]);
    }
}

#[test]
fn an_entity_that_lacks_the_components_or_is_disabled_has_no_handler() {
    for mut app in serial_and_parallel() {
        app.events().each::<(&mut Health, Has<Disabled>)>().on(|_: &Ping, (mut health, _), _| {
            health.0 += 1;
        });
        let (rock, sleeper) = (spawn(&mut app, ()), spawn(&mut app, (Health(9), Disabled)));
        app.events().send(rock, Hit(5));
        app.events().send(sleeper, Hit(5));
        app.events().send(sleeper, Ping);
        pass(&mut app, 16);
        assert_eq!(dead(&mut app), [("hit", DeadReason::NoHandler); 2]);
        assert_eq!(health(&app, sleeper), 10);
    }
}

#[test]
fn a_handler_can_move_to_a_world_with_another_layout() {
    let mut events = Events::<Bevy>::new();
    events.each::<&mut Health>().on(hurt);
    let mut worlds = [World::new(), World::new()];
    worlds[1].spawn(Armour(1));
    for world in &mut worlds {
        let orc = world.spawn(Health(9)).id();
        events.send(orc, Hit(2));
        events.drain(ms(0), world);
        assert_eq!(world.get(orc), Some(&Health(7)));
    }
}

#[test]
fn an_entity_is_lent_by_one_part_only_and_never_through_another_world_s_query() {
    type Lent = &'static mut Health;
    let (mut world, mut other) = (World::new(), World::new());
    let orcs = [(); 2].map(|()| world.spawn(Health(1)).id());
    let twin = other.spawn(Health(1)).id();
    let mut cache = Default::default();
    <Bevy as Fetch<Lent>>::prepare(&mut cache, &mut world);
    let lends = |part: &mut <Bevy as Split>::Part<'_>, orc| {
        <Bevy as Fetch<Lent>>::fetch(&cache, part, orc).is_some()
    };

    let (low, high) = Bevy::split(Bevy::whole(&mut world), orcs[1].index_u32());
    // Cuts outside a part must not widen it.
    let (mut low, mut high) = (Bevy::split(low, u32::MAX).0, Bevy::split(high, 0).1);
    assert_eq!(orcs.map(|orc| lends(&mut low, orc)), [true, false]);
    assert_eq!(orcs.map(|orc| lends(&mut high, orc)), [false, true]);
    assert!(!lends(&mut Bevy::whole(&mut other), twin));
}

#[test]
#[should_panic(expected = "conflicts with a previous access")]
fn data_that_borrows_a_component_twice_is_refused() {
    let (mut events, mut world) = (Events::<Bevy>::new(), World::new());
    events.each::<(&mut Health, &Health)>().on(|_: &Ping, _, _| ());
    events.send(world.spawn(Health(1)).id(), Ping);
    events.drain(ms(0), &mut world);
}
