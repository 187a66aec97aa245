//! Events in a headless `App`, with time moved by hand.

mod components;
mod delivery;
mod saves;
mod sending;
mod systems;
mod timers;

use std::time::Duration;

// All by `*`, as a game imports them.
use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_time::prelude::*;
use bevy_time::{TimePlugin, TimeUpdateStrategy};
use serde::{Deserialize, Serialize};
use tickbus::{DeadReason, Dispatch, Fate, Letter, Report};
use tickbus_bevy::events::*;

#[derive(Component, Clone, Copy, Debug, PartialEq)]
struct Health(i32);

#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
struct Hit(i32);

#[derive(Clone, Debug, Hash)]
struct Ping;

message!(Hit = "hit", Ping = "ping");

fn hurt(hit: &Hit, mut health: Mut<Health>, _: &mut Context<Bevy>) {
    health.0 -= hit.0;
}

fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

fn app_with(plugin: EventsPlugin) -> App {
    let mut task_pool_options = TaskPoolOptions::with_num_threads(4);
    task_pool_options.compute.min_threads = 2;
    let mut app = App::new();
    app.add_plugins((TaskPoolPlugin { task_pool_options }, TimePlugin, plugin));
    app.events().each::<&mut Health>().on(hurt);
    // Bevy's first update only starts its clock.
    pass(&mut app, 0);
    app
}

fn app() -> App {
    app_with(EventsPlugin::new())
}

fn app_under(dispatch: Dispatch) -> App {
    app_with(EventsPlugin::new().configure(move |builder| builder.dispatch(dispatch)))
}

fn serial_and_parallel() -> [App; 2] {
    [Dispatch::Serial, Dispatch::Parallel].map(app_under)
}

fn pass(app: &mut App, millis: u64) -> Report {
    app.insert_resource(TimeUpdateStrategy::ManualDuration(ms(millis))).update();
    app.events().last_report()
}

fn spawn(app: &mut App, bundle: impl Bundle) -> Entity {
    app.world_mut().spawn(bundle).id()
}

fn health(app: &App, entity: Entity) -> i32 {
    app.world().get::<Health>(entity).unwrap().0
}

fn all_health(app: &mut App) -> Vec<(Entity, i32)> {
    let world = app.world_mut();
    let mut query = world.query::<(Entity, &Health)>();
    query.iter(world).map(|(entity, health)| (entity, health.0)).collect()
}

fn dead(app: &mut App) -> Vec<(&'static str, DeadReason)> {
    let letters = app.events().take_dead_letters();
    letters.iter().map(|letter| (letter.message.name(), letter.reason)).collect()
}

/// The last word of each traced function's name, and what came of its call.
fn calls(app: &mut App) -> Vec<(&str, tickbus::trace::Outcome)> {
    let events = app.events().trace().unwrap().events();
    let calls = events.filter_map(|event| match event.fate {
        Fate::Called { outcome, .. } => Some((event.function()?.rsplit("::").next()?, outcome)),
        _ => None,
    });
    calls.collect()
}
