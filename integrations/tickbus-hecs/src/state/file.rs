//! Writing a snapshot, and checking one that is read.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;

use hecs::Entity;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};
use tickbus::events::Loader;

use super::snapshot::Table;
use super::{Components, LoadError, Snapshot};
use crate::Hecs;

const VERSION: u32 = 1;

/// What a serialized [`Snapshot`] is deserialized as. Give it to [`Components::load`].
#[derive(Debug, Deserialize)]
#[serde(transparent)]
pub struct SnapshotFile(Saved<tickbus::events::SnapshotFile>);

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Saved<Bus> {
    /// First, so that a newer file is refused before its contents can confuse the reader.
    #[serde(deserialize_with = "known_version")]
    version: u32,
    archetypes: Vec<SavedTable>,
    free: Vec<Entity>,
    bus: Bus,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct SavedTable {
    entities: Vec<Entity>,
    components: BTreeMap<String, String>,
}

fn known_version<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u32, D::Error> {
    match u32::deserialize(deserializer)? {
        VERSION => Ok(VERSION),
        other => Err(de::Error::custom(format_args!(
            "the world's format is version {other}, and this tickbus-hecs reads version {VERSION}"
        ))),
    }
}

/// An error names the component or the message that cannot be saved.
impl Serialize for Snapshot {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let archetypes = self.tables.iter().map(save_table).collect::<Result<_, _>>()?;
        Saved { version: VERSION, archetypes, free: self.free.clone(), bus: &self.bus }
            .serialize(serializer)
    }
}

fn save_table<E: ser::Error>(table: &Table) -> Result<SavedTable, E> {
    let mut components = BTreeMap::new();
    for &(name, ref column) in &table.columns {
        let text = column.encode().map_err(|cause| {
            E::custom(format_args!("the component {name:?} cannot be saved: {cause}"))
        })?;
        components.insert(name.to_owned(), text);
    }
    Ok(SavedTable { entities: table.entities.clone(), components })
}

/// # Loading
impl Components {
    /// Checks a saved snapshot, and rebuilds it. `loader` is [`events.loader()`](crate::Events), which
    /// reads the mail. Entities keep their ids, so it must not map them.
    ///
    /// # Errors
    ///
    /// If the file is inconsistent, or has a component or a message that is of an unknown type or
    /// does not fit its type.
    pub fn load(
        &self,
        file: SnapshotFile,
        loader: Loader<'_, Hecs>,
    ) -> Result<Snapshot, LoadError> {
        let Saved { archetypes, free, bus, .. } = file.0;
        check_slots(archetypes.iter().flat_map(|table| &table.entities).chain(&free))?;
        let tables = archetypes.into_iter().map(|table| self.load_table(table));
        let tables = tables.collect::<Result<_, _>>()?;
        Ok(Snapshot { tables, free, bus: loader.snapshot(bus).map_err(LoadError::Bus)? })
    }

    /// Removes from a file the components that are not registered, such as those of a mod that is no
    /// longer installed, and returns their names. [`Loader::skip_unknown`] does so for messages.
    pub fn remove_unknown(&self, file: &mut SnapshotFile) -> Vec<String> {
        let mut removed = BTreeSet::new();
        for table in &mut file.0.archetypes {
            table.components.retain(|name, _| {
                let known = self.by_name.contains_key(name.as_str());
                removed.extend((!known).then(|| name.clone()));
                known
            });
        }
        removed.into_iter().collect()
    }

    fn load_table(&self, saved: SavedTable) -> Result<Table, LoadError> {
        let SavedTable { entities, components } = saved;
        let mut columns = Vec::new();
        for (name, text) in components {
            let Some((&known, of)) = self.by_name.get_key_value(name.as_str()) else {
                return Err(LoadError::UnknownComponent { name });
            };
            let column =
                (of.decode)(&text).map_err(|cause| LoadError::BadComponent { name, cause })?;
            if column.len() != entities.len() {
                return Err(LoadError::Inconsistent(format!(
                    "{} entities have {} of the component {known:?}",
                    entities.len(),
                    column.len()
                )));
            }
            columns.push((known, column));
        }
        Ok(Table { entities, columns })
    }
}

/// In hecs every slot is in use or free. Checking that also keeps a damaged id from costing gigabytes.
fn check_slots<'a>(entities: impl Iterator<Item = &'a Entity> + Clone) -> Result<(), LoadError> {
    let mut seen = vec![false; entities.clone().count()];
    for entity in entities {
        let fault = match seen.get_mut(entity.id() as usize).map(|seen| mem::replace(seen, true)) {
            Some(false) => continue,
            Some(true) => "shares its slot with another",
            None => "is beyond the last slot",
        };
        return Err(LoadError::Inconsistent(format!("the entity {entity:?} {fault}")));
    }
    Ok(())
}
