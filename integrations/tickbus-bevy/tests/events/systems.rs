//! Handlers and interceptors that are systems.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use bevy_ecs::error::FallbackErrorHandler;
use tickbus::trace::Outcome;

use super::*;

#[derive(Resource, Default)]
struct Counts(Vec<usize>);

#[test]
fn the_next_message_sees_what_a_handler_s_commands_did() {
    fn breed(_: Heard<Ping>, all: Query<&Health>, mut counts: ResMut<Counts>, mut cmd: Commands) {
        counts.0.push(all.iter().count());
        cmd.spawn(Health(1));
    }
    let mut app = app();
    app.init_resource::<Counts>().events().on_system(breed);
    (0..3).for_each(|_| app.events().publish(Ping));
    pass(&mut app, 16);
    assert_eq!(app.world().resource::<Counts>().0, [0, 1, 2]);
}

#[test]
fn the_next_message_sees_the_commands_that_a_closure_left_in_the_world() {
    let mut app = app();
    app.events().on(|_: &Ping, world, cx| _ = world.commands().entity(cx.me()).insert(Health(9)));
    let rock = spawn(&mut app, ());
    app.events().send(rock, Ping);
    app.events().send(rock, Hit(2));
    pass(&mut app, 16);
    assert_eq!(health(&app, rock), 7);
}

#[test]
fn a_system_sees_what_other_handlers_changed_since_its_last_call() {
    fn count(_: Heard<Ping>, changed: Query<(), Changed<Health>>, mut counts: ResMut<Counts>) {
        counts.0.push(changed.iter().count());
    }
    for mut app in serial_and_parallel() {
        app.init_resource::<Counts>().events().on_system(count);
        let orcs = [(); 5].map(|()| spawn(&mut app, Health(9)));
        for hurt in [0, 3, 0, 2] {
            orcs[..hurt].iter().for_each(|&orc| app.events().send(orc, Hit(1)));
            app.events().publish(Ping);
        }
        pass(&mut app, 16);
        assert_eq!(app.world().resource::<Counts>().0, [5, 3, 0, 2]);
    }
}

#[test]
fn a_system_can_take_the_world_and_keeps_its_locals() {
    let mut app = app();
    app.events().on_system(|ping: Heard<Ping>, world: &mut World, mut calls: Local<i32>| {
        *calls += 1;
        world.entity_mut(ping.cx.me()).insert(Health(*calls));
    });
    let rock = spawn(&mut app, ());
    for calls in 1..3 {
        app.events().send(rock, Ping);
        pass(&mut app, 16);
        assert_eq!(health(&app, rock), calls);
    }
}

#[test]
fn a_skipped_system_neither_stops_nor_handles_the_message() {
    fn guard(_: Intercepted<Ping>, _: Single<&Health>) -> Flow {
        Flow::Stop
    }
    fn answer(_: Heard<Ping>, _: Single<&Health>) {}

    let mut app = app();
    app.events().intercept_system(0, guard);
    app.events().on_system(answer);
    app.events().start_trace(100);
    app.events().publish(Ping);
    pass(&mut app, 16);
    assert_eq!(calls(&mut app), [("guard", Outcome::Passed), ("answer", Outcome::Unhandled)]);
}

#[test]
fn a_system_s_error_goes_to_the_fallback_handler_and_ends_the_message() {
    static ERRORS: AtomicUsize = AtomicUsize::new(0);
    fn guard(_: Intercepted<Hit>) -> Result<Flow> {
        Err("no guard".into())
    }
    fn answer(_: Heard<Ping>) -> Result {
        Err("no answer".into())
    }
    fn count(_: Heard<Ping>, _: Res<Counts>) {}

    let mut app = app();
    app.insert_resource(FallbackErrorHandler(|_, _| _ = ERRORS.fetch_add(1, Relaxed)));
    app.events().intercept_system(0, guard);
    app.events().on_system(answer);
    app.events().on_system(count);
    let orc = spawn(&mut app, Health(9));
    app.events().send(orc, Hit(1));
    app.events().send(orc, Ping);
    let report = pass(&mut app, 16);
    assert_eq!((ERRORS.load(Relaxed), report.cancelled, report.unhandled), (3, 1, 0));
}

#[test]
fn a_system_whose_parameters_conflict_never_runs() {
    let mut app = app_with(EventsPlugin::new().configure(|builder| builder.catch_panics(true)));
    app.events().on_system(|_: Heard<Ping>, _: Query<&mut Health>, _: Query<&mut Health>| ());
    (0..2).for_each(|_| app.events().publish(Ping));
    assert_eq!(pass(&mut app, 16).panicked, 2);
}

#[test]
fn a_handler_that_asks_the_world_for_the_events_is_told_why_not_and_they_survive() {
    let mut app = app();
    app.events().on(|_: &Ping, world, _| world.events().publish(Ping));
    let orc = spawn(&mut app, Health(9));
    app.events().publish(Ping);
    let drain = || app.with_events(|events, world| events.drain(ms(0), world));
    let panic = catch_unwind(AssertUnwindSafe(drain)).unwrap_err();
    assert!(panic.downcast_ref::<String>().unwrap().contains("in use by a drain"));

    app.events().send(orc, Hit(2));
    pass(&mut app, 16);
    assert_eq!(health(&app, orc), 7);
}

#[test]
#[should_panic(expected = "add `EventsPlugin`")]
fn events_without_the_plugin_say_so() {
    App::new().events();
}
