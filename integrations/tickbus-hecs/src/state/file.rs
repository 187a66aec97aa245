//! Writing a snapshot, and checking one that is read.

use std::any::{TypeId, type_name};
use std::collections::{BTreeMap, BTreeSet};
use std::mem;

use hecs::{Component, Entity};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};
use tickbus::events::{AnyMessage, Loader, NoListener};
use tickbus::patch::Loaded;

use super::snapshot::Table;
use super::{Components, LoadError, Snapshot};
use crate::Hecs;

const VERSION: u32 = 1;

/// What a serialized [`Snapshot`] is deserialized as. Give it to [`Components::read`].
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
    pub fn read(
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

    /// Reads the components that were saved under `name` as an `Old`, passes them through `upgrade`,
    /// and puts them back in the file under the name of `New`. [`Loader::migrate`] does so for
    /// messages.
    ///
    /// For a type that only has a new name, pass `|same: New| same`. If it keeps its name, what was
    /// saved in today's form is left alone, so call this for every file.
    ///
    /// # Errors
    ///
    /// If a component of that name fits neither type, or an entity would get two of `New`. The file is
    /// then unchanged.
    ///
    /// # Panics
    ///
    /// If `New` is not registered.
    ///
    /// ```
    /// # use {serde::{Deserialize, Serialize}, tickbus_hecs::{Components, Events}};
    /// #[derive(Clone, Serialize, Deserialize)]
    /// struct Hp(u32);
    /// #[derive(Clone, Serialize, Deserialize)]
    /// struct Health { now: u32, max: u32 }
    ///
    /// # let (mut world, mut events) = (hecs::World::new(), Events::new());
    /// # let orc = world.spawn((Hp(7),));
    /// # let text = serde_json::to_string(&Components::new().register::<Hp>("hp").snapshot(&mut world, &events))?;
    /// let mut components = Components::new();
    /// components.register::<Health>("health");
    /// let mut file = serde_json::from_str(&text)?;
    /// components.migrate(&mut file, "hp", |Hp(now)| Health { now, max: 100 })?;
    /// components.read(file, events.loader())?.restore(&mut world, &mut events);
    /// assert_eq!(world.get::<&Health>(orc)?.now, 7);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[track_caller]
    pub fn migrate<Old, New>(
        &self,
        file: &mut SnapshotFile,
        name: &str,
        mut upgrade: impl FnMut(Old) -> New,
    ) -> Result<(), LoadError>
    where
        Old: Serialize + DeserializeOwned,
        New: Component + Serialize,
    {
        let Some((&new_name, _)) = self.by_name.iter().find(|(_, of)| of.id == TypeId::of::<New>())
        else {
            panic!("tickbus-hecs: register `{}` before migrating to it", type_name::<New>())
        };
        let unfit = |cause: String| LoadError::BadComponent { name: name.into(), cause };
        let mut upgraded = Vec::new();
        for (index, table) in file.0.archetypes.iter().enumerate() {
            let Some(text) = table.components.get(name) else { continue };
            // Serde passes over unknown fields and fills in optional ones, so both types may read it.
            // The one that wrote it writes as much again.
            let is_exact = |again: Result<String, _>| again.is_ok_and(|it| it.len() == text.len());
            let today = self.by_name.get(name).and_then(|of| (of.decode)(text).ok());
            let old = match (ron::from_str::<Vec<Old>>(text), today) {
                (Ok(old), None) => old,
                (Ok(old), Some(today))
                    if is_exact(ron::to_string(&old)) && !is_exact(today.encode()) =>
                {
                    old
                }
                (_, Some(_)) => continue,
                (Err(error), None) => return Err(unfit(error.code.to_string())),
            };
            if new_name != name && !old.is_empty() && table.components.contains_key(new_name) {
                return Err(unfit(format!("its entity already has a {new_name:?}")));
            }
            let new = ron::to_string(&Vec::from_iter(old.into_iter().map(&mut upgrade)));
            upgraded.push((index, new.map_err(|error| unfit(error.to_string()))?));
        }
        for (index, text) in upgraded {
            let components = &mut file.0.archetypes[index].components;
            components.remove(name);
            components.insert(new_name.into(), text);
        }
        Ok(())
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

impl Snapshot {
    /// Makes the bus's part keep what start-up has wired since the save, as
    /// [`Bus::load`](tickbus::Bus::load) does. `start` is `events.snapshot()` from the end of start-up.
    ///
    /// # Errors
    ///
    /// As for `Bus::load`. The snapshot is then unchanged.
    ///
    /// ```
    /// # use tickbus_hecs::{Components, Events};
    /// # let (mut world, components) = (hecs::World::new(), Components::new());
    /// # let file = serde_json::to_value(components.snapshot(&mut world, &Events::new()))?;
    /// let mut events = Events::new();
    /// let medals = events.add_inbox();
    /// events.mark_wiring("medals");
    /// let start = events.snapshot();
    ///
    /// let mut save = components.read(serde_json::from_value(file)?, events.loader())?;
    /// let medals = save.rewire(&start)?.inbox(medals);
    /// save.restore(&mut world, &mut events);
    /// assert!(events.contains(medals.id()));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn rewire(
        &mut self,
        start: &tickbus::Snapshot<AnyMessage, NoListener>,
    ) -> Result<Loaded, LoadError> {
        let (bus, loaded) = self.bus.rewire(start).map_err(LoadError::Bus)?;
        self.bus = bus;
        Ok(loaded)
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
