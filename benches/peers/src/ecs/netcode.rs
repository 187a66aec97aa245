//! The game that is rolled back, in hecs.

use hecs::{Entity, World};
use serde::{Deserialize, Serialize};
use tickbus_hecs::{Components, Events, Snapshot};

use crate::workloads::netcode::{Game, Input, Wake, delay, start_timers};
use crate::workloads::{FRAME, LISTENERS, Payload, Tally};

#[derive(Clone, Copy, Serialize, Deserialize)]
struct State(#[serde(with = "TallyFields")] Tally);

#[derive(Serialize, Deserialize)]
#[serde(remote = "Tally")]
struct TallyFields {
    count: u64,
    sum: u64,
}

/// With `SPAWNS`, one more entity is spawned and despawned in each frame.
pub struct OnHecs<const SPAWNS: bool> {
    events: Events,
    world: World,
    components: Components,
    entities: Vec<Entity>,
}

impl<const SPAWNS: bool> Game for OnHecs<SPAWNS> {
    type Saved = Snapshot;

    fn new() -> Self {
        let (mut events, mut world, mut components) =
            (Events::new(), World::new(), Components::new());
        components.register::<State>("state");
        events.each::<&mut State>().on(|input: &Input, state, _| state.0.handle(&input.0));
        events.each::<&mut State>().on(|wake: &Wake, state, cx| {
            state.0.handle(&wake.0);
            cx.send_after(delay(state.0.sum), cx.me(), wake.clone());
        });
        let entities =
            Vec::from_iter((0..LISTENERS).map(|_| world.spawn((State(Tally::default()),))));
        start_timers(&mut events, entities.iter().copied());
        Self { events, world, components, entities }
    }

    #[inline]
    fn send(&mut self, entity: usize, payload: Payload) {
        self.events.send(self.entities[entity], Input(payload));
    }

    fn drain(&mut self) -> u64 {
        if SPAWNS {
            let spark = self.world.spawn((State(Tally::default()),));
            self.world.despawn(spark).expect("it was just spawned");
        }
        self.events.drain(FRAME, &mut self.world).delivered
    }

    fn save(&mut self, saved: &mut Snapshot) {
        self.components.snapshot_into(&mut self.world, &self.events, saved);
    }

    fn restore(&mut self, saved: &Snapshot) {
        saved.restore(&mut self.world, &mut self.events);
    }

    fn digest(&self) -> u64 {
        self.components.checksum(&self.world, &self.events)
    }
}
