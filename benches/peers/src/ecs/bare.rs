//! The floor on a world: a `Vec` of messages, each handed to its handler through a pointer.

use std::hint::black_box;
use std::time::Duration;

use bevy_ecs::entity::Entity;
use bevy_ecs::world::World;

use super::plan::{Mix, Plan, Sink, State};
use crate::workloads::{LISTENERS, Payload, Workload, checksum, timed};

type Handler = fn(&mut State, &Payload);
type Mail<Entity> = Vec<(Entity, Handler, Payload)>;

impl<Entity> Sink<Entity> for Mail<Entity> {
    #[inline]
    fn send<const KIND: u8>(&mut self, to: Entity, payload: Payload) {
        self.push((to, State::handle::<KIND>, payload));
    }
}

struct Bare<World, Entity, Deliver> {
    world: World,
    plan: Plan<Entity>,
    mail: Mail<Entity>,
    deliver: Deliver,
    checksum: fn(&mut World) -> u64,
}

/// Looks entities up through one view for the whole frame.
pub fn on_hecs(mix: Mix) -> impl Workload {
    let mut world = hecs::World::new();
    let entities: Vec<_> = (0..LISTENERS).map(|_| world.spawn((State::default(),))).collect();
    let deliver = |world: &mut hecs::World, mail: &Mail<hecs::Entity>| {
        let mut states = world.view_mut::<&mut State>();
        for (to, handler, payload) in mail {
            if let Some(state) = states.get_mut(*to) {
                handler(state, payload);
            }
        }
    };
    let checksum = |world: &mut hecs::World| {
        checksum(world.query_mut::<&State>().into_iter().map(|state| &state.0))
    };
    Bare { world, plan: Plan::new(mix, &entities), mail: Vec::new(), deliver, checksum }
}

/// Looks entities up through a cached query.
pub fn on_bevy(mix: Mix) -> impl Workload {
    let mut world = World::new();
    let entities: Vec<_> = (0..LISTENERS).map(|_| world.spawn(State::default()).id()).collect();
    let mut query = world.query::<&mut State>();
    let deliver = move |world: &mut World, mail: &Mail<Entity>| {
        let mut states = query.query_mut(world);
        for (to, handler, payload) in mail {
            if let Ok(mut state) = states.get_mut(*to) {
                handler(&mut state, payload);
            }
        }
    };
    let checksum =
        |world: &mut World| checksum(world.query::<&State>().iter(world).map(|state| &state.0));
    Bare { world, plan: Plan::new(mix, &entities), mail: Vec::new(), deliver, checksum }
}

impl<World, Entity: Copy, Deliver> Workload for Bare<World, Entity, Deliver>
where
    Deliver: FnMut(&mut World, &Mail<Entity>),
{
    fn items(&self) -> usize {
        self.plan.len()
    }

    fn run(&mut self, runs: u64) -> Duration {
        timed(runs, || {
            self.plan.send_to(&mut self.mail);
            (self.deliver)(&mut self.world, black_box(&self.mail));
            self.mail.clear();
        })
    }

    fn checksum(&mut self) -> u64 {
        (self.checksum)(&mut self.world)
    }
}
