//! The list of a game's component types, and reading a world through it.

use std::collections::BTreeMap;

use hecs::{Archetype, Component, Entity, World};
use serde::Serialize;
use serde::de::DeserializeOwned;
use twox_hash::XxHash64;

use super::column::ComponentType;
use super::snapshot::{Snapshot, Table};
use crate::Events;

/// A game's component types, each under a name. With them a world and its bus can be rolled back,
/// checksummed and saved together. It needs the feature `serde`.
///
/// Like handlers, this is start-up wiring: each crate registers its own types.
///
/// ```
/// # use {std::time::Duration, tickbus::events::message};
/// use serde::{Deserialize, Serialize};
/// use tickbus_hecs::{Components, Events};
///
/// #[derive(Clone, Serialize, Deserialize)]
/// struct Health(f32);
/// #[derive(Clone, Hash, Serialize, Deserialize)]
/// struct Halve;
/// message!(Halve = "halve");
///
/// let (mut world, mut events, mut components) = (hecs::World::new(), Events::new(), Components::new());
/// components.register::<Health>("health");
/// events.each::<&mut Health>().on(|_: &Halve, health, _| health.0 /= 2.0);
/// events.send(world.spawn((Health(10.0),)), Halve);
///
/// let before = components.checksum(&world, &events);
/// let text = serde_json::to_string(&components.snapshot(&mut world, &events))?;
/// events.drain(Duration::ZERO, &mut world);
/// assert_ne!(components.checksum(&world, &events), before);
///
/// let snapshot = components.load(serde_json::from_str(&text)?, events.loader())?;
/// snapshot.restore(&mut world, &mut events);
/// assert_eq!(components.checksum(&world, &events), before);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Components {
    pub(super) by_name: BTreeMap<&'static str, ComponentType>,
}

impl Components {
    /// An empty list.
    #[must_use]
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a type. `name` stands for it in files and checksums. Doing so again changes nothing.
    ///
    /// # Panics
    ///
    /// If another type has that name, or this type has another.
    #[track_caller]
    pub fn register<T>(&mut self, name: &'static str) -> &mut Self
    where
        T: Component + Clone + Serialize + DeserializeOwned,
    {
        let new = ComponentType::of::<T>();
        for (&old_name, old) in &self.by_name {
            assert!(
                (old_name == name) == (old.id == new.id),
                "tickbus-hecs: cannot register `{}` as {name:?}, since `{}` is registered as {old_name:?}",
                new.type_name,
                old.type_name,
            );
        }
        self.by_name.insert(name, new);
        self
    }

    /// Copies the world and the bus. It first [flushes](World::flush) the world.
    ///
    /// # Panics
    ///
    /// If an entity has a component that is not registered, or a message is not `Clone`.
    #[must_use]
    #[track_caller]
    pub fn snapshot(&self, world: &mut World, events: &Events) -> Snapshot {
        world.flush();
        let mut tables = Vec::new();
        // The empty ones too, since the order of the archetypes is that of every later query.
        for (archetype, entities) in archetypes(world) {
            let types = self.types_in(archetype, &entities);
            if types.len() < archetype.component_types().len() {
                // It is empty. With only some of its types, it would take another archetype's place.
                continue;
            }
            let columns = types.iter().map(|&(name, of)| (name, (of.copy)(archetype))).collect();
            tables.push(Table { entities, columns });
        }
        Snapshot { tables, free: world.freelist().collect(), bus: events.snapshot() }
    }

    /// A hash of the world and the [bus](tickbus::Bus::checksum), for finding a desync.
    ///
    /// It covers the entities, the order in which queries visit them, the ids that spawns will get,
    /// and each component as it serializes. So floats work, and a `HashMap` does not.
    ///
    /// # Panics
    ///
    /// If an entity has a component that is not registered, is borrowed mutably or fails to
    /// serialize, or a message is not `Hash`.
    #[must_use]
    #[track_caller]
    pub fn checksum(&self, world: &World, events: &Events) -> u64 {
        let mut bytes = Vec::new();
        write_entities(&mut bytes, &world.freelist().collect::<Vec<_>>());
        for (archetype, entities) in archetypes(world).filter(|(_, all)| !all.is_empty()) {
            write_entities(&mut bytes, &entities);
            for (name, of) in self.types_in(archetype, &entities) {
                bytes.extend(name.as_bytes());
                bytes = (of.write_bytes)(archetype, bytes).unwrap_or_else(|error| {
                    panic!("tickbus-hecs: the component {name:?} cannot be hashed: {error}")
                });
            }
        }
        XxHash64::oneshot(events.checksum(), &bytes)
    }

    /// The archetype's types, in the order of their names, which is the same in every build.
    #[track_caller]
    fn types_in(
        &self,
        archetype: &Archetype,
        entities: &[Entity],
    ) -> Vec<(&'static str, &ComponentType)> {
        let all = self.by_name.iter().map(|(&name, of)| (name, of));
        let types: Vec<_> = all.filter(|(_, of)| archetype.has_dynamic(of.id)).collect();
        if let Some(entity) = entities.first() {
            // hecs does not tell a type's name, so the others have to identify it.
            assert!(
                types.len() == archetype.component_types().len(),
                "tickbus-hecs: the entity {entity:?} has a component that is not registered with \
                 `Components::register`; its registered components are {:?}",
                types.iter().map(|(name, _)| name).collect::<Vec<_>>(),
            );
        }
        types
    }
}

/// Each archetype, with its entities in the order of its rows.
fn archetypes(world: &World) -> impl Iterator<Item = (&Archetype, Vec<Entity>)> {
    // An archetype has only the indices. The world's iterator has the generations, in the same order.
    let mut entities = world.iter().map(|entity| entity.entity());
    world.archetypes().map(move |archetype| {
        let rows: Vec<_> = entities.by_ref().take(archetype.ids().len()).collect();
        assert!(rows.iter().map(|entity| entity.id()).eq(archetype.ids().iter().copied()));
        (archetype, rows)
    })
}

fn write_entities(bytes: &mut Vec<u8>, entities: &[Entity]) {
    bytes.extend((entities.len() as u64).to_le_bytes());
    bytes.extend(entities.iter().flat_map(|entity| entity.to_bits().get().to_le_bytes()));
}
