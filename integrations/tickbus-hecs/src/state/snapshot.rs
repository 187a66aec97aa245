//! A copy of a world and its bus, and putting it back.

use std::fmt;

use hecs::{Archetype, ColumnBatch, ColumnBatchType, Entity, World};
use tickbus::events::{AnyMessage, NoListener};

use super::column::Column;
use crate::Events;

/// A world and its bus at one moment, from [`Components::snapshot`](crate::Components::snapshot).
///
/// Serialize it to save it. It is read back as a [`SnapshotFile`](crate::SnapshotFile).
///
/// The default is that of an empty world and bus.
#[derive(Default)]
pub struct Snapshot {
    pub(super) tables: Vec<Table>,
    /// With the tables' entities, these have each index from zero up exactly once.
    pub(super) free: Vec<Entity>,
    pub(super) bus: tickbus::Snapshot<AnyMessage, NoListener>,
}

/// A copy of an archetype.
pub(super) struct Table {
    pub(super) entities: Vec<Entity>,
    pub(super) columns: Vec<(&'static str, Box<dyn Column>)>,
}

impl Snapshot {
    /// Replaces the world, and [rewinds the bus](tickbus::Bus::restore). Handlers stay.
    ///
    /// From there, the same calls give the same results: entities keep their ids, queries their
    /// order, and spawns get the ids that they got before.
    ///
    /// If only the values of components differ, they are overwritten in place, which is much faster
    /// than building the world again.
    pub fn restore(&self, world: &mut World, events: &mut Events) {
        world.flush();
        if self.has_layout_of(world) {
            for (table, archetype) in self.tables.iter().zip(world.archetypes()) {
                table.columns.iter().for_each(|(_, column)| column.write(archetype));
            }
        } else {
            *world = self.world();
        }
        events.restore(&self.bus);
    }

    /// Whether the world has the same archetypes, entities and free ids, all in the same order.
    fn has_layout_of(&self, world: &World) -> bool {
        world.archetypes().len() == self.tables.len()
            && world.freelist().eq(self.free.iter().copied())
            && self.tables.iter().zip(world.archetypes()).all(|(table, other)| table.fits(other))
            && self.tables.iter().flat_map(|table| &table.entities).all(|&it| world.contains(it))
    }

    fn world(&self) -> World {
        // hecs searches its free list for each entity that is spawned under a given id. To keep that
        // list empty, every slot first gets a placeholder.
        let mut world = World::new();
        let slots = self.free.len() + self.len();
        let placeholders: Vec<_> = world.reserve_entities(slots as u32).collect();
        for free in &self.free {
            world.despawn(placeholders[free.id() as usize]).expect("a slot is listed once");
        }
        world.set_freelist(&[]);

        // Replacing a placeholder reorders the entities that have no components, so those go last.
        let (bare, others): (Vec<_>, Vec<_>) =
            self.tables.iter().partition(|table| table.columns.is_empty());
        for table in others.into_iter().chain(bare) {
            world.spawn_column_batch_at(&table.entities, table.batch());
        }
        world.set_freelist(&self.free);
        world
    }

    fn len(&self) -> usize {
        self.tables.iter().map(|table| table.entities.len()).sum()
    }
}

impl Table {
    fn fits(&self, archetype: &Archetype) -> bool {
        self.entities.iter().map(|entity| entity.id()).eq(archetype.ids().iter().copied())
            && self.columns.len() == archetype.component_types().len()
            && self.columns.iter().all(|(_, column)| archetype.has_dynamic(column.component()))
    }

    fn batch(&self) -> ColumnBatch {
        let mut types = ColumnBatchType::new();
        self.columns.iter().for_each(|(_, column)| column.declare(&mut types));
        let batch = types.into_batch(self.entities.len() as u32);
        self.columns.iter().for_each(|(_, column)| column.fill(&batch));
        batch.build().expect("a column has one row for each entity")
    }
}

impl fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Snapshot").field("entities", &self.len()).field("bus", &self.bus).finish()
    }
}
