//! Timers, their owners, and Bevy's clocks.

use tickbus::Topic;

use super::*;

fn poison(app: &mut App, orc: Entity) {
    let orc = Bevy::id(orc);
    app.events().post(Letter::new(orc, Hit(1)).every(ms(100)).owned_by(orc));
}

#[test]
fn a_villager_in_a_despawned_orc_s_slot_gets_none_of_its_poison() {
    let mut app = app();
    let orc = spawn(&mut app, (Health(9), TimerOwner));
    poison(&mut app, orc);
    app.events().send(orc, Hit(1));
    let slot = app.world_mut().despawn_no_free(orc).unwrap();
    let villager = app.world_mut().spawn_at(slot, Health(9)).unwrap().id();
    assert_eq!((villager.index(), app.events().pending_timers()), (orc.index(), 0));
    pass(&mut app, 200);
    assert_eq!(health(&app, villager), 9);
    assert_eq!(dead(&mut app), [("hit", DeadReason::NoEntity)]);
}

#[test]
fn a_caster_s_timers_end_with_it_among_many_others() {
    let mut app = app();
    let (caster, orc) = (spawn(&mut app, TimerOwner), spawn(&mut app, Health(9)));
    (0..50_000).for_each(|_| _ = app.events().send_after(ms(60_000), orc, Hit(1)));
    let (events, owner) = (app.events(), Bevy::id(caster));
    events.post(Letter::new(Topic::named("aura"), Ping).every(ms(100)).owned_by(owner));
    events.post(Letter::new(Bevy::id(orc), Hit(5)).after(ms(1000)).owned_by(owner));
    assert_eq!(events.pending_timers(), 50_002);
    app.world_mut().despawn(caster);
    assert_eq!(app.events().pending_timers(), 50_000);
}

#[test]
fn a_handler_s_despawn_frees_the_timers_of_the_entity_and_its_children() {
    for as_system in [false, true] {
        let mut app = app();
        if as_system {
            app.events().on_system(|ping: Heard<Ping>, mut commands: Commands| {
                commands.entity(ping.cx.me()).despawn();
            });
        } else {
            app.events().on(|_: &Ping, world, cx| world.despawn(cx.me()));
        }
        let orc = spawn(&mut app, TimerOwner);
        let pet = spawn(&mut app, (TimerOwner, ChildOf(orc)));
        poison(&mut app, orc);
        poison(&mut app, pet);
        app.events().send(orc, Ping);
        pass(&mut app, 16);
        assert_eq!(app.events().pending_timers(), 0);
    }
}

#[test]
fn the_timer_of_an_unmarked_owner_ends_unfired_when_it_is_due() {
    let mut app = app();
    let (caster, orc) = (spawn(&mut app, ()), spawn(&mut app, Health(9)));
    app.events().post(Letter::new(Bevy::id(orc), Hit(1)).every(ms(100)).owned_by(Bevy::id(caster)));
    app.world_mut().despawn(caster);
    pass(&mut app, 200);
    assert_eq!((health(&app, orc), app.events().pending_timers()), (9, 0));
}

#[test]
fn removing_the_marker_keeps_the_timers() {
    let mut app = app();
    let orc = spawn(&mut app, (Health(9), TimerOwner));
    poison(&mut app, orc);
    app.world_mut().entity_mut(orc).remove::<TimerOwner>();
    pass(&mut app, 200);
    assert_eq!(health(&app, orc), 7);
}

#[test]
fn timers_stop_while_virtual_time_is_paused() {
    let mut app = app();
    let orc = spawn(&mut app, Health(9));
    poison(&mut app, orc);
    pass(&mut app, 100);
    app.world_mut().resource_mut::<Time<Virtual>>().pause();
    pass(&mut app, 200);
    assert_eq!(health(&app, orc), 8);
}

#[test]
fn a_fixed_schedule_drains_once_a_step() {
    let mut app = app_with(EventsPlugin::new().in_schedule(FixedPreUpdate));
    app.insert_resource(Time::<Fixed>::from_duration(ms(10)));
    pass(&mut app, 35);
    assert_eq!((app.events().frame(), app.events().now()), (3, ms(30)));
}
