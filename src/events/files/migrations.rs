//! Reading a saved message as the type that wrote it, which may be an older one than today's.

use std::collections::BTreeMap;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::message::{decode, written_length};
use crate::events::{AnyMessage, Message};
use crate::{LoadError, Topic};

type Decode = fn(&str) -> Result<AnyMessage, String>;
type Upgrade<'a> = Box<dyn FnMut(&str) -> Result<AnyMessage, String> + 'a>;

struct Migration<'a> {
    /// The length of a value once the old type has read it and written it again.
    rewritten: fn(&str) -> Result<usize, String>,
    upgrade: Upgrade<'a>,
}

#[derive(Default)]
pub(super) struct Migrations<'a> {
    by_name: BTreeMap<&'a str, Vec<Migration<'a>>>,
    /// From the topics of names that are no longer in use.
    topics: BTreeMap<Topic, Topic>,
}

impl<'a> Migrations<'a> {
    pub(super) fn add<Old: Serialize + DeserializeOwned, New: Message>(
        &mut self,
        name: &'a str,
        is_in_use: bool,
        mut upgrade: impl FnMut(Old) -> New + 'a,
    ) {
        self.by_name.entry(name).or_default().push(Migration {
            rewritten: |value| written_length(&decode::<Old>(value)?),
            upgrade: Box::new(move |value| decode(value).map(|old| upgrade(old).into())),
        });
        if !is_in_use {
            self.topics.entry(Topic::named(name)).or_insert(New::TOPIC);
        }
    }

    pub(super) fn topic(&self, old: Topic) -> Topic {
        self.topics.get(&old).copied().unwrap_or(old)
    }

    /// `current` reads the type that has this name today.
    ///
    /// Serde passes over unknown fields and fills in optional ones, so several types may read one
    /// value. The one that wrote it writes as much again. The texts could differ in a map's order.
    pub(super) fn read(
        &mut self,
        name: &str,
        value: &str,
        current: Option<Decode>,
    ) -> Result<AnyMessage, LoadError> {
        let unfit = |cause| LoadError::BadMessage { name: name.into(), cause };
        let current = current.map(|decode| decode(value));
        let Some(older) = self.by_name.get_mut(name) else {
            let unknown = || LoadError::UnknownMessage { name: name.into() };
            return current.ok_or_else(unknown)?.map_err(unfit);
        };
        let is_exact =
            |new: &AnyMessage| new.payload.encode().is_ok_and(|text| text.len() == value.len());
        let lengths = Vec::from_iter(older.iter().map(|old| (old.rewritten)(value).ok()));
        let exact = lengths.iter().position(|&length| length == Some(value.len()));
        let readable = lengths.iter().position(Option::is_some);
        match (current, exact.or(readable)) {
            (Some(Ok(message)), _) if exact.is_none() || is_exact(&message) => Ok(message),
            (Some(Err(cause)), None) => Err(unfit(cause)),
            (_, index) => (older[index.unwrap_or(0)].upgrade)(value).map_err(unfit),
        }
    }
}
