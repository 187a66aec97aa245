//! Bevy's own messages and observers, with eight types. Its messages keep no order between types.

use std::time::Duration;

use bevy_ecs::prelude::*;
use bevy_ecs::system::SystemParam;

use super::plan::{Mix, Plan, Sink, State, for_each_kind};
use crate::peers::bevy::one_thread_schedule;
use crate::workloads::{LISTENERS, Payload, Workload, checksum, timed};

#[derive(Message, EntityEvent)]
struct Typed<const KIND: u8> {
    entity: Entity,
    payload: Payload,
}

type Writer<'w, const KIND: u8> = MessageWriter<'w, Typed<KIND>>;

#[derive(SystemParam)]
struct Writers<'w>(
    Writer<'w, 0>,
    Writer<'w, 1>,
    Writer<'w, 2>,
    Writer<'w, 3>,
    Writer<'w, 4>,
    Writer<'w, 5>,
    Writer<'w, 6>,
    Writer<'w, 7>,
);

impl Sink<Entity> for Writers<'_> {
    #[inline]
    fn send<const KIND: u8>(&mut self, entity: Entity, payload: Payload) {
        match KIND {
            0 => _ = self.0.write(Typed { entity, payload }),
            1 => _ = self.1.write(Typed { entity, payload }),
            2 => _ = self.2.write(Typed { entity, payload }),
            3 => _ = self.3.write(Typed { entity, payload }),
            4 => _ = self.4.write(Typed { entity, payload }),
            5 => _ = self.5.write(Typed { entity, payload }),
            6 => _ = self.6.write(Typed { entity, payload }),
            _ => _ = self.7.write(Typed { entity, payload }),
        }
    }
}

impl Sink<Entity> for World {
    #[inline]
    fn send<const KIND: u8>(&mut self, entity: Entity, payload: Payload) {
        self.trigger(Typed::<KIND> { entity, payload });
    }
}

/// The states outside the archetypes, at each entity's place in the order of spawning.
#[derive(Resource)]
struct Slice {
    first: u32,
    states: Vec<State>,
}

struct Bevy<Frame> {
    world: World,
    items: usize,
    frame: Frame,
}

fn scene(mix: Mix) -> (World, Plan<Entity>, Entity) {
    let mut world = World::new();
    let entities: Vec<_> = (0..LISTENERS).map(|_| world.spawn(State::default()).id()).collect();
    (world, Plan::new(mix, &entities), entities[0])
}

/// One system writes the messages, and then one for each type reads them.
fn writing(mut world: World, plan: Plan<Entity>, mut read: Schedule) -> impl Workload {
    for_each_kind!(KIND => world.init_resource::<Messages<Typed<KIND>>>());
    let (items, mut write) = (plan.len(), one_thread_schedule());
    write.add_systems(move |mut writers: Writers| plan.send_to(&mut writers));
    let frame = move |world: &mut World| {
        write.run(world);
        read.run(world);
        for_each_kind!(KIND => world.resource_mut::<Messages<Typed<KIND>>>().update());
    };
    Bevy { world, items, frame }
}

/// The readers use `Query::get_mut`.
pub fn messages(mix: Mix) -> impl Workload {
    fn read<const KIND: u8>(mut reader: MessageReader<Typed<KIND>>, mut states: Query<&mut State>) {
        for Typed { entity, payload } in reader.read() {
            if let Ok(mut state) = states.get_mut(*entity) {
                state.handle::<KIND>(payload);
            }
        }
    }
    let ((world, plan, _), mut readers) = (scene(mix), one_thread_schedule());
    for_each_kind!(KIND => readers.add_systems(read::<KIND>));
    writing(world, plan, readers)
}

/// The readers index a slice.
pub fn messages_to_slice(mix: Mix) -> impl Workload {
    fn read<const KIND: u8>(mut reader: MessageReader<Typed<KIND>>, slice: ResMut<Slice>) {
        let Slice { first, states } = slice.into_inner();
        for Typed { entity, payload } in reader.read() {
            states[(entity.index_u32() - *first) as usize].handle::<KIND>(payload);
        }
    }
    let ((mut world, plan, first), mut readers) = (scene(mix), one_thread_schedule());
    let states = vec![State::default(); LISTENERS];
    world.insert_resource(Slice { first: first.index_u32(), states });
    for_each_kind!(KIND => readers.add_systems(read::<KIND>));
    writing(world, plan, readers)
}

/// One global observer for each type, triggered on the world directly.
pub fn observers(mix: Mix) -> impl Workload {
    fn observe<const KIND: u8>(event: On<Typed<KIND>>, mut states: Query<&mut State>) {
        if let Ok(mut state) = states.get_mut(event.entity) {
            state.handle::<KIND>(&event.payload);
        }
    }
    let (mut world, plan, _) = scene(mix);
    for_each_kind!(KIND => world.add_observer(observe::<KIND>));
    world.flush();
    Bevy { world, items: plan.len(), frame: move |world: &mut World| plan.send_to(world) }
}

impl<Frame: FnMut(&mut World)> Workload for Bevy<Frame> {
    fn items(&self) -> usize {
        self.items
    }

    fn run(&mut self, runs: u64) -> Duration {
        timed(runs, || (self.frame)(&mut self.world))
    }

    fn checksum(&mut self) -> u64 {
        if let Some(slice) = self.world.get_resource::<Slice>() {
            return checksum(slice.states.iter().map(|state| &state.0));
        }
        checksum(self.world.query::<&State>().iter(&self.world).map(|state| &state.0))
    }
}
