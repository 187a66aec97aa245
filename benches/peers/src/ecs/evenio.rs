//! evenio's targeted events, which are handled as they are sent.

use std::time::Duration;

use evenio::prelude::*;

use super::plan::{Mix, Plan, Sink, State, for_each_kind};
use crate::workloads::{LISTENERS, Payload, Workload, checksum, timed};

#[derive(Component)]
struct Held(State);

#[derive(TargetedEvent)]
struct Typed<const KIND: u8>(Payload);

pub struct Evenio {
    world: World,
    entities: Vec<EntityId>,
    plan: Plan<EntityId>,
}

impl Evenio {
    pub fn new(mix: Mix) -> Self {
        fn handle<const KIND: u8>(receiver: Receiver<Typed<KIND>, &mut Held>) {
            receiver.query.0.handle::<KIND>(&receiver.event.0);
        }
        let mut world = World::new();
        for_each_kind!(KIND => world.add_handler(handle::<KIND>));
        let entities: Vec<_> = (0..LISTENERS).map(|_| world.spawn()).collect();
        entities.iter().for_each(|&entity| world.insert(entity, Held(State::default())));
        Self { world, plan: Plan::new(mix, &entities), entities }
    }
}

impl Sink<EntityId> for World {
    #[inline]
    fn send<const KIND: u8>(&mut self, to: EntityId, payload: Payload) {
        self.send_to(to, Typed::<KIND>(payload));
    }
}

impl Workload for Evenio {
    fn items(&self) -> usize {
        self.plan.len()
    }

    fn run(&mut self, runs: u64) -> Duration {
        timed(runs, || self.plan.send_to(&mut self.world))
    }

    fn checksum(&mut self) -> u64 {
        let states = self.entities.iter().flat_map(|&entity| self.world.get::<Held>(entity));
        checksum(states.map(|held| &held.0.0))
    }
}
