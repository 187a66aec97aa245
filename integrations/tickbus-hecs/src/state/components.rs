//! The list of a game's component types, and reading a world through it.

use std::collections::BTreeMap;
use std::mem;

use hecs::{Archetype, Component, Entity, World};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::column::ComponentType;
use super::hasher::Hasher;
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
/// let snapshot = components.read(serde_json::from_str(&text)?, events.loader())?;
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
        let mut snapshot = Snapshot::default();
        self.snapshot_into(world, events, &mut snapshot);
        snapshot
    }

    /// Like [`snapshot`](Self::snapshot), into the buffers of an old one. Once those are large enough
    /// it allocates nothing, and it passes over the timers and subscriptions that it holds already.
    ///
    /// # Panics
    ///
    /// As `snapshot` does. The world in `snapshot` is then an empty one.
    ///
    /// ```
    /// # use tickbus_hecs::{Components, Events, Snapshot};
    /// # let (mut world, mut events, components) = (hecs::World::new(), Events::new(), Components::new());
    /// let mut history: [Snapshot; 8] = Default::default();
    /// for frame in 0..20 {
    ///     components.snapshot_into(&mut world, &events, &mut history[frame % 8]);
    ///     world.spawn(());
    /// }
    /// history[17 % 8].restore(&mut world, &mut events);
    /// assert_eq!(world.len(), 17);
    /// ```
    #[track_caller]
    pub fn snapshot_into(&self, world: &mut World, events: &Events, snapshot: &mut Snapshot) {
        world.flush();
        // Taken out, so that a panic does not leave half of each world.
        let (mut tables, mut free) =
            (mem::take(&mut snapshot.tables), mem::take(&mut snapshot.free));
        let mut query = world.query::<Entity>();
        let (mut entities, mut count) = (query.iter(), 0);
        // The empty ones too, since the order of the archetypes is that of every later query.
        for archetype in world.archetypes() {
            if !self.knows_all(world, archetype) {
                // It is empty. With only some of its types, it would take another archetype's place.
                continue;
            }
            if count == tables.len() {
                tables.push(Table { entities: Vec::new(), columns: Vec::new() });
            }
            let table = &mut tables[count];
            table.entities.clear();
            table.entities.extend(rows(archetype, &mut entities));
            self.copy_columns(archetype, table);
            count += 1;
        }
        tables.truncate(count);
        free.clear();
        free.extend(world.freelist());
        events.snapshot_into(&mut snapshot.bus);
        (snapshot.tables, snapshot.free) = (tables, free);
    }

    fn copy_columns(&self, archetype: &Archetype, Table { columns, .. }: &mut Table) {
        let types = self.types_in(archetype).map(|(name, of)| (name, of.id));
        if types.eq(columns.iter().map(|(name, column)| (*name, column.component()))) {
            columns.iter_mut().for_each(|(_, column)| column.read(archetype));
        } else {
            *columns =
                self.types_in(archetype).map(|(name, of)| (name, (of.copy)(archetype))).collect();
        }
    }

    /// A hash of the world and the bus's [`digest`](tickbus::Bus::digest), for finding a desync. It
    /// allocates only when that does.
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
        let mut hasher = Hasher::new(events.digest());
        // A query is faster, but allocates when the world has new archetypes.
        let mut entities = world.iter().map(|entity| entity.entity());
        hasher.write_entities(world.freelist());
        for archetype in world.archetypes() {
            if archetype.is_empty() || !self.knows_all(world, archetype) {
                continue;
            }
            hasher.write_entities(rows(archetype, &mut entities));
            for (name, of) in self.types_in(archetype) {
                if let Err(error) =
                    hasher.write(name).and_then(|()| (of.hash)(archetype, &mut hasher))
                {
                    panic!("tickbus-hecs: the component {name:?} cannot be hashed: {error}");
                }
            }
        }
        hasher.finish()
    }

    /// The archetype's types, in the order of their names, which is the same in every build.
    fn types_in(
        &self,
        archetype: &Archetype,
    ) -> impl Iterator<Item = (&'static str, &ComponentType)> {
        let all = self.by_name.iter().map(|(&name, of)| (name, of));
        all.filter(|(_, of)| archetype.has_dynamic(of.id))
    }

    /// Whether all its types are registered. They must be, unless it is empty.
    #[track_caller]
    fn knows_all(&self, world: &World, archetype: &Archetype) -> bool {
        let is_known = self.types_in(archetype).count() == archetype.component_types().len();
        if !is_known && let Some(&first) = archetype.ids().first() {
            let mut entities = world.iter().map(|entity| entity.entity());
            let entity = entities.find(|entity| entity.id() == first).expect("it is alive");
            // hecs does not tell a type's name, so the others have to identify it.
            panic!(
                "tickbus-hecs: the entity {entity:?} has a component that is not registered with \
                 `Components::register`; its registered components are {:?}",
                self.types_in(archetype).map(|(name, _)| name).collect::<Vec<_>>(),
            );
        }
        is_known
    }
}

/// Takes the archetype's own from all the world's `entities`. It has only their indices, and not
/// their generations.
fn rows(
    archetype: &Archetype,
    entities: &mut impl Iterator<Item = Entity>,
) -> impl ExactSizeIterator<Item = Entity> {
    archetype.ids().iter().map(|&id| {
        let entity = entities.next().filter(|entity| entity.id() == id);
        entity.expect("a world lists its entities in the order of its archetypes")
    })
}
