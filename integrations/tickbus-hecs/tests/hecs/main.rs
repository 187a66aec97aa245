//! The adapter as a game uses it. Time is driven by hand.

mod addresses;
mod bubbling;
mod modifiers;
mod parallel;
mod parts;
#[cfg(feature = "serde")]
mod state;
mod timers;

use std::time::Duration;

use hecs::{Entity, World};
use tickbus::events::message;
use tickbus::{Bus, DeadReason, Dispatch};
use tickbus_hecs::Events;

const NOW: Duration = Duration::ZERO;
const SECOND: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct Health(i64);

#[derive(Clone, Debug, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct Hit(i64);
message!(Hit = "hit");

/// A bus with four threads on any machine.
fn events_with(dispatch: Dispatch) -> Events {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(4).build().unwrap();
    Bus::builder().dispatch(dispatch).pool(std::sync::Arc::new(pool)).build().into()
}

/// A world, and a bus on which a `Hit` costs `Health`.
fn game(dispatch: Dispatch) -> (World, Events) {
    let mut events = events_with(dispatch);
    events.each::<&mut Health>().on(|hit: &Hit, health, _| health.0 -= hit.0);
    (World::new(), events)
}

fn health(world: &World, entity: Entity) -> i64 {
    world.get::<&Health>(entity).unwrap().0
}

fn dead_reasons(events: &mut Events) -> Vec<DeadReason> {
    events.take_dead_letters().iter().map(|letter| letter.reason).collect()
}
