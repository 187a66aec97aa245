//! A [`Trace`] in a file. Version 2 is the first to have one.

mod event;
mod rewinds;

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::error::{LoadError, ensure};
use super::fields::{List, Maybe, Number};
use super::file::{Body, Checked, VERSION};
use crate::names::{Named, Names, Table};
use crate::{Address, Key, Topic, Trace};
use event::{SavedEvent, load_id, save_id};
use rewinds::SavedRewinds;

saved! {
    struct SavedTrace {
        capacity: Number,
        forgotten: Number,
        horizon: Maybe<Number>,
        names: List<SavedName<SavedNamed>>,
        types: List<SavedName<Topic>>,
        rewinds: SavedRewinds,
        events: List<SavedEvent>,
    }

    struct SavedName<T> {
        of: T,
        name: String,
    }

    enum SavedNamed {
        Address(Address),
        Key(Key),
    }
}

impl SavedTrace {
    fn of(trace: &Trace) -> Self {
        let Table { registered, types } = trace.names.to_table();
        let save = |named| match named {
            Named::Address(address) => SavedNamed::Address(address),
            Named::Key(key) => SavedNamed::Key(key),
        };
        Self {
            capacity: Number(trace.capacity as u64),
            forgotten: Number(trace.forgotten),
            horizon: trace.horizon.map(save_id).into(),
            names: save_names(registered, save),
            types: save_names(types, |topic| topic),
            rewinds: SavedRewinds::of(&trace.rewinds),
            events: trace.events().map(SavedEvent::of).collect(),
        }
    }

    fn load(self) -> Result<Trace, LoadError> {
        let (count, Number(capacity)) = (self.events.0.len(), self.capacity);
        ensure!(count as u64 <= capacity, "the trace has {count} events, and room for {capacity}");
        let load = |named| match named {
            SavedNamed::Address(address) => Named::Address(address),
            SavedNamed::Key(key) => Named::Key(key),
        };
        let names = Names::from_table(Table {
            registered: load_names(self.names, load)?,
            types: load_names(self.types, |topic| topic)?,
        });
        let events = self.events.0.into_iter().map(|event| event.load(&names));
        Ok(Trace {
            events: events.collect::<Result<_, _>>()?,
            // A loaded trace never grows, so a 32-bit machine loses nothing by this.
            capacity: usize::try_from(capacity).unwrap_or(usize::MAX),
            forgotten: self.forgotten.0,
            horizon: self.horizon.get().map(load_id).transpose()?,
            names,
            rewinds: self.rewinds.load()?,
        })
    }
}

fn save_names<K, T>(names: BTreeMap<K, Arc<str>>, save: fn(K) -> T) -> List<SavedName<T>> {
    names.into_iter().map(|(of, name)| SavedName { of: save(of), name: name.to_string() }).collect()
}

fn load_names<T, K: Copy + Ord + Into<Named>>(
    saved: List<SavedName<T>>,
    load: fn(T) -> K,
) -> Result<BTreeMap<K, Arc<str>>, LoadError> {
    let mut names = BTreeMap::new();
    for SavedName { of, name } in saved.0 {
        let of = load(of);
        ensure!(names.insert(of, name.into()).is_none(), "{} is named twice", of.into());
    }
    Ok(names)
}

/// What a file labelled as a trace of version 1 holds, as no release wrote one.
enum NoTrace {}

impl<'de> Deserialize<'de> for NoTrace {
    fn deserialize<D: Deserializer<'de>>(_: D) -> Result<Self, D::Error> {
        Err(Error::custom("version 1 of the tickbus format has no traces"))
    }
}

impl From<NoTrace> for SavedTrace {
    fn from(never: NoTrace) -> Self {
        match never {}
    }
}

impl Body<'_> for SavedTrace {
    const KIND: &'static str = "trace";
    type V1 = NoTrace;
}

impl Serialize for Trace {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let label = format!("tickbus {} v{VERSION}", SavedTrace::KIND);
        serializer.collect_map([(label, SavedTrace::of(self))])
    }
}

impl<'de> Deserialize<'de> for Trace {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        SavedTrace::read(deserializer, false)?.and_then(SavedTrace::load).map_err(Error::custom)
    }
}

impl<'de> Deserialize<'de> for Checked<Trace> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self(SavedTrace::read(deserializer, true)?.and_then(SavedTrace::load)))
    }
}
