//! Timers, their owners, and Bevy's clocks.

use tickbus::retime::{Change, Select};
use tickbus::{Key, Topic};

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

fn timers_of(entity: Entity) -> Select {
    Select::owned_by(Bevy::id(entity))
}

#[test]
fn a_command_retimes_a_timer_that_the_command_before_it_set() {
    const FUSE: Key = Key::named("fuse");
    let mut app = app();
    let orc = spawn(&mut app, Health(9));
    let mut commands = app.world_mut().commands();
    commands.post(Letter::new(Bevy::id(orc), Hit(5)).after(ms(100)).keep_first(FUSE));
    commands.retime((Bevy::id(orc), FUSE), Change::extend(ms(50)));
    assert_eq!([149, 1].map(|millis| pass(&mut app, millis).delivered), [0, 1]);
}

#[test]
fn a_system_handler_pauses_its_receiver_s_timers_through_commands_or_its_context() {
    for by_command in [false, true] {
        let mut app = app();
        app.events().on_system(move |mut ping: Heard<Ping>, mut commands: Commands| {
            let timers = timers_of(ping.cx.me());
            match by_command {
                true => commands.retime(timers, Change::PAUSE),
                false => ping.cx.retime(timers, Change::PAUSE),
            }
        });
        let [orc, other] = [(); 2].map(|()| spawn(&mut app, Health(9)));
        poison(&mut app, orc);
        poison(&mut app, other);
        app.events().send(orc, Ping);
        pass(&mut app, 40);
        pass(&mut app, 200);
        assert_eq!((health(&app, orc), health(&app, other)), (9, 7));
        app.world_mut().commands().retime(timers_of(orc), Change::RESUME);
        pass(&mut app, 60);
        assert_eq!(health(&app, orc), 8);
    }
}

#[test]
fn a_despawn_frees_paused_timers_and_the_room_that_the_owner_s_speed_took() {
    for by_handler in [false, true] {
        // There is room for one owner with a speed.
        let mut app = app_with(EventsPlugin::new().configure(|builder| builder.max_timers(1)));
        app.events().on(|_: &Ping, world, cx| world.despawn(cx.me()));
        for change in [Change::PAUSE, Change::speed(0.5), Change::PAUSE] {
            let orc = spawn(&mut app, TimerOwner);
            assert!(app.events().retime(timers_of(orc), change));
            poison(&mut app, orc);
            match by_handler {
                true => app.events().send(orc, Ping),
                false => _ = app.world_mut().despawn(orc),
            }
            assert_eq!((pass(&mut app, 16).cancelled, app.events().pending_timers()), (1, 0));
        }
    }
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
