//! bevy_ecs, with a listener as an entity. The schedule runs on one thread, which is the fastest
//! way to run one system.

use std::time::Duration;

use bevy_ecs::prelude::*;
use bevy_ecs::schedule::SingleThreadedExecutor;

use crate::workloads::damage::Fighter;
use crate::workloads::owner::{Chains, FanOut};
use crate::workloads::{LISTENERS, Payload, Tally, Workload, checksum, pick, timed};

#[derive(Component, Default)]
struct State(Tally);

#[derive(Component)]
struct Fighting(Fighter);

#[derive(Component)]
struct Next(Entity);

#[derive(Message)]
struct Mail<const WORDS: usize>(Entity, Payload<WORDS>);

#[derive(Message, Event)]
struct Broadcast(Payload);

#[derive(EntityEvent)]
struct Hit {
    entity: Entity,
    payload: Payload,
}

pub fn one_thread_schedule() -> Schedule {
    let mut schedule = Schedule::default();
    schedule.set_executor(SingleThreadedExecutor::new());
    schedule
}

/// A world of listeners, and what happens to it in a frame.
pub struct Bevy {
    world: World,
    entities: Vec<Entity>,
    items: usize,
    frame: Box<dyn FnMut(&mut World)>,
    checksum: fn(&World, &[Entity]) -> u64,
}

/// The world of a [`Bevy`] that is still being set up.
struct Scene {
    world: World,
    entities: Vec<Entity>,
}

impl Scene {
    fn new() -> Self {
        let mut world = World::new();
        let spawn = |_| world.spawn(State::default()).id();
        let entities = (0..LISTENERS).map(spawn).collect();
        Self { world, entities }
    }

    fn each_frame(mut self, items: usize, frame: impl FnMut(&mut World) + 'static) -> Bevy {
        self.world.flush();
        let checksum = |world: &World, entities: &[Entity]| {
            let states = entities.iter().flat_map(|&entity| world.get::<State>(entity));
            checksum(states.map(|state| &state.0))
        };
        Bevy { world: self.world, entities: self.entities, items, frame: Box::new(frame), checksum }
    }

    /// A frame writes messages, runs the system that reads them, and swaps their buffers.
    fn writing<M: Message, Marker>(
        mut self,
        items: usize,
        write: impl Fn(&mut Messages<M>) + 'static,
        read: impl IntoSystem<(), (), Marker>,
    ) -> Bevy {
        self.world.init_resource::<Messages<M>>();
        let mut schedule = one_thread_schedule();
        schedule.add_systems(IntoSystem::into_system(read));
        self.each_frame(items, move |world| {
            write(&mut world.resource_mut::<Messages<M>>());
            schedule.run(world);
            world.resource_mut::<Messages<M>>().update();
        })
    }

    /// A frame triggers `events` events at random entities. Each leads to `calls` observer calls.
    fn triggering(self, events: usize, calls: usize) -> Bevy {
        let targets = pick(&self.entities, events);
        self.each_frame(events * calls, move |world| {
            for (serial, &entity) in targets.iter().enumerate() {
                let payload = Payload::new(serial);
                world.trigger(Hit { entity, payload });
            }
            world.flush();
        })
    }
}

/// `Messages`, written one at a time and read by a system with `Query::get_mut`.
pub fn messages<const WORDS: usize>(count: usize) -> Bevy {
    let scene = Scene::new();
    let write = write_to::<WORDS>(pick(&scene.entities, count));
    scene.writing(count, write, read_mail::<WORDS>)
}

fn write_to<const WORDS: usize>(targets: Vec<Entity>) -> impl Fn(&mut Messages<Mail<WORDS>>) {
    move |messages| {
        for (serial, &to) in targets.iter().enumerate() {
            messages.write(Mail(to, Payload::new(serial)));
        }
    }
}

/// [`messages`] to entities that are fighters.
pub fn hits(count: usize) -> Bevy {
    let mut world = World::new();
    let entities = (0..LISTENERS).map(|_| world.spawn(Fighting(Fighter::FRESH)).id()).collect();
    let scene = Scene { world, entities };
    let write = write_to::<3>(pick(&scene.entities, count));
    let read = |mut reader: MessageReader<Mail<3>>, mut fighters: Query<&mut Fighting>| {
        for Mail(to, hit) in reader.read() {
            if let Ok(mut fighter) = fighters.get_mut(*to) {
                fighter.0.take(hit);
            }
        }
    };
    let checksum = |world: &World, entities: &[Entity]| {
        let fighters = entities.iter().flat_map(|&entity| world.get::<Fighting>(entity));
        Fighter::checksum(fighters.map(|fighter| &fighter.0))
    };
    Bevy { checksum, ..scene.writing(count, write, read) }
}

/// [`messages`] with `write_batch`, for a sender that has all its messages in one iterator.
pub fn message_batch(count: usize) -> Bevy {
    let scene = Scene::new();
    let targets = pick(&scene.entities, count);
    let write = move |messages: &mut Messages<Mail<3>>| {
        let mail = |(serial, &to)| Mail(to, Payload::new(serial));
        messages.write_batch(targets.iter().enumerate().map(mail));
    };
    scene.writing(count, write, read_mail::<3>)
}

fn read_mail<const WORDS: usize>(
    mut reader: MessageReader<Mail<WORDS>>,
    mut states: Query<&mut State>,
) {
    for Mail(to, payload) in reader.read() {
        if let Ok(mut state) = states.get_mut(*to) {
            state.0.handle(payload);
        }
    }
}

/// One global observer, triggered on the world directly, with no command queue between.
pub fn observer(count: usize) -> Bevy {
    let mut scene = Scene::new();
    scene.world.add_observer(on_hit);
    scene.triggering(count, 1)
}

/// An observer on each entity: like boxed listeners, each could run different code.
pub fn entity_observers(count: usize) -> Bevy {
    let mut scene = Scene::new();
    for &entity in &scene.entities {
        scene.world.entity_mut(entity).observe(on_hit);
    }
    scene.triggering(count, 1)
}

fn on_hit(hit: On<Hit>, mut states: Query<&mut State>) {
    if let Ok(mut state) = states.get_mut(hit.entity) {
        state.0.handle(&hit.payload);
    }
}

/// [`Chains`] with one observer that triggers the next link through `Commands`.
pub fn observer_chains() -> Bevy {
    let mut scene = Scene::new();
    for (index, &entity) in scene.entities.iter().enumerate() {
        let next = Next(scene.entities[Chains::successor(index)]);
        scene.world.entity_mut(entity).insert(next);
    }
    scene.world.add_observer(relay);
    scene.triggering(Chains::COUNT, Chains::LINKS)
}

fn relay(hit: On<Hit>, mut relays: Query<(&mut State, &Next)>, mut commands: Commands) {
    if let Ok((mut state, &Next(entity))) = relays.get_mut(hit.entity) {
        state.0.handle(&hit.payload);
        if let Some(payload) = Chains::pass_on(&hit.payload) {
            commands.trigger(Hit { entity, payload });
        }
    }
}

/// [`FanOut`] with a system that walks its whole query for each message.
pub fn message_fan_out() -> Bevy {
    let write = |messages: &mut Messages<Broadcast>| {
        messages.write_batch((0..FanOut::MESSAGES).map(|serial| Broadcast(Payload::new(serial))));
    };
    let read = |mut reader: MessageReader<Broadcast>, mut states: Query<&mut State>| {
        for Broadcast(payload) in reader.read() {
            states.iter_mut().for_each(|mut state| state.0.handle(payload));
        }
    };
    Scene::new().writing(FanOut::MESSAGES * LISTENERS, write, read)
}

/// [`FanOut`] with an observer for each subscriber.
pub fn observer_fan_out() -> Bevy {
    let mut scene = Scene::new();
    for &entity in &scene.entities {
        scene.world.add_observer(move |event: On<Broadcast>, mut states: Query<&mut State>| {
            if let Ok(mut state) = states.get_mut(entity) {
                state.0.handle(&event.0);
            }
        });
    }
    scene.each_frame(FanOut::MESSAGES * LISTENERS, |world| {
        for serial in 0..FanOut::MESSAGES {
            world.trigger(Broadcast(Payload::new(serial)));
        }
    })
}

impl Workload for Bevy {
    fn items(&self) -> usize {
        self.items
    }

    fn run(&mut self, runs: u64) -> Duration {
        timed(runs, || (self.frame)(&mut self.world))
    }

    fn checksum(&mut self) -> u64 {
        (self.checksum)(&self.world, &self.entities)
    }
}
