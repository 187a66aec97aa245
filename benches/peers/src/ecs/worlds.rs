//! The worlds that tickbus drives: a slice, hecs's and Bevy's.

use std::mem;

use bevy_app::{App, TaskPoolPlugin};
use bevy_ecs::entity::Entity;
use bevy_ecs::world::World;
use tickbus::events::{Engine, Events, Message};
use tickbus::{Bus, Dispatch};
use tickbus_bevy::events::{Bevy, EventsPlugin, WorldEvents};
use tickbus_hecs::Hecs;

use super::plan::State;
use crate::workloads::{LISTENERS, checksum};

pub trait Scene: Engine<World: Default> {
    fn spawn(world: &mut Self::World) -> Self::Entity;
    fn state(world: &mut Self::World, entity: Self::Entity) -> &mut State;

    /// Adds a handler that gets only its receiver's state.
    fn on<T: Message>(
        events: &mut Events<Self>,
        handler: impl Fn(&T, &mut State) + Send + Sync + 'static,
    );

    fn events(dispatch: Dispatch) -> Events<Self> {
        Bus::builder().dispatch(dispatch).build().into()
    }

    fn populated() -> (Self::World, Vec<Self::Entity>) {
        let mut world = Self::World::default();
        let entities = (0..LISTENERS).map(|_| Self::spawn(&mut world)).collect();
        (world, entities)
    }

    fn checksum(world: &mut Self::World, entities: &[Self::Entity]) -> u64 {
        let tallies: Vec<_> = entities.iter().map(|&entity| Self::state(world, entity).0).collect();
        checksum(&tallies)
    }
}

pub type Slice = Vec<State>;

impl Scene for Slice {
    fn spawn(world: &mut Self) -> usize {
        world.push(State::default());
        world.len() - 1
    }

    fn state(world: &mut Self, entity: usize) -> &mut State {
        &mut world[entity]
    }

    fn on<T: Message>(
        events: &mut Events<Self>,
        handler: impl Fn(&T, &mut State) + Send + Sync + 'static,
    ) {
        events.each::<&mut State>().on(move |message: &T, state, _| handler(message, state));
    }
}

impl Scene for Hecs {
    fn spawn(world: &mut hecs::World) -> hecs::Entity {
        world.spawn((State::default(),))
    }

    fn state(world: &mut hecs::World, entity: hecs::Entity) -> &mut State {
        world.query_one_mut::<&mut State>(entity).expect("nothing is despawned")
    }

    fn on<T: Message>(
        events: &mut Events<Self>,
        handler: impl Fn(&T, &mut State) + Send + Sync + 'static,
    ) {
        events.each::<&mut State>().on(move |message: &T, state, _| handler(message, state));
    }
}

impl Scene for Bevy {
    fn spawn(world: &mut World) -> Entity {
        world.spawn(State::default()).id()
    }

    fn state(world: &mut World, entity: Entity) -> &mut State {
        world.get_mut::<State>(entity).expect("nothing is despawned").into_inner()
    }

    fn on<T: Message>(
        events: &mut Events<Self>,
        handler: impl Fn(&T, &mut State) + Send + Sync + 'static,
    ) {
        events
            .each::<&mut State>()
            .on(move |message: &T, mut state, _| handler(message, &mut state));
    }

    /// The plugin's bus, which runs on Bevy's own pool.
    fn events(dispatch: Dispatch) -> Events<Self> {
        let plugin = EventsPlugin::new().configure(move |builder| builder.dispatch(dispatch));
        mem::take(App::new().add_plugins((TaskPoolPlugin::default(), plugin)).events())
    }
}
