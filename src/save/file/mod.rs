//! Save files: a map with one entry, whose key names the kind of file and its version.
//!
//! The key comes first in every serde format, however a tool sorts the fields. So the version is
//! known before anything is read that depends on it.

mod error;
mod ids;
mod limits;
mod list;
mod rebuild;
mod recording;
mod snapshot;
mod step;

use std::fmt;
use std::marker::PhantomData;

use serde::de::{Error, IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::v1::{SavedRecording, SavedSnapshot};
use crate::{Recording, Snapshot};
pub use error::LoadError;

/// The version that is written. Every earlier one must stay readable.
const VERSION: u64 = 1;
const SNAPSHOT: &str = "snapshot";
const RECORDING: &str = "recording";

/// A [`Snapshot`] or a [`Recording`] from a file, or why it was refused.
///
/// Both can be deserialized directly, and the cause of a refusal is then the message of the serde
/// format's error. Deserialize this instead to match on the cause, or if the format drops such
/// messages, as postcard does. Bytes that do not parse are still the format's error.
///
/// ```
/// use tickbus::{Checked, LoadError, Snapshot};
///
/// let file = r#"{"tickbus snapshot v7": {"holograms": []}}"#;
/// let checked: Checked<Snapshot<u32>> = serde_json::from_str(file)?;
/// assert!(matches!(checked.into_result(), Err(LoadError::Newer { version: 7, .. })));
/// # Ok::<(), serde_json::Error>(())
/// ```
#[derive(Debug)]
#[must_use = "the file may have been refused"]
pub struct Checked<T>(Result<T, LoadError>);

impl<T> Checked<T> {
    /// What the file held.
    ///
    /// # Errors
    ///
    /// If the file is of another kind, is from a newer release, or contradicts itself.
    ///
    /// ```
    /// use tickbus::{Bus, Checked, Snapshot};
    ///
    /// let file = postcard::to_allocvec(&Bus::<u32>::new().snapshot())?;
    /// let snapshot = postcard::from_bytes::<Checked<Snapshot<u32>>>(&file)?.into_result()?;
    /// assert_eq!(snapshot.frame(), 0);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn into_result(self) -> Result<T, LoadError> {
        self.0
    }
}

/// Implements the serde traits for one kind of file.
macro_rules! save_file {
    ($public:ident, $saved:ident, $kind:ident) => {
        impl<M: Serialize, L: Serialize> Serialize for $public<M, L> {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                let label = format!("tickbus {} v{VERSION}", $kind);
                serializer.collect_map([(label, $saved::of(self))])
            }
        }

        impl<'de, M, L> Deserialize<'de> for $public<M, L>
        where
            M: Deserialize<'de> + Clone,
            L: Deserialize<'de>,
        {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                let saved = Opener::read(deserializer, $kind, false)?;
                saved.and_then($saved::load).map_err(Error::custom)
            }
        }

        impl<'de, M, L> Deserialize<'de> for Checked<$public<M, L>>
        where
            M: Deserialize<'de> + Clone,
            L: Deserialize<'de>,
        {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                Ok(Self(Opener::read(deserializer, $kind, true)?.and_then($saved::load)))
            }
        }
    };
}

save_file!(Snapshot, SavedSnapshot, SNAPSHOT);
save_file!(Recording, SavedRecording, RECORDING);

/// Reads a file's label and then, if this release knows it, the body.
struct Opener<Body> {
    kind: &'static str,
    /// A refusal is to be returned as a value, so the format must get to the end of the file.
    checked: bool,
    is_text: bool,
    body: PhantomData<Body>,
}

impl<'de, Body: Deserialize<'de>> Opener<Body> {
    fn read<D: Deserializer<'de>>(
        deserializer: D,
        kind: &'static str,
        checked: bool,
    ) -> Result<Result<Body, LoadError>, D::Error> {
        let is_text = deserializer.is_human_readable();
        deserializer.deserialize_map(Self { kind, checked, is_text, body: PhantomData })
    }

    fn check(&self, label: &str) -> Result<(), LoadError> {
        let parts = label.strip_prefix("tickbus ").and_then(|rest| rest.split_once(" v"));
        let version = parts.filter(|&(kind, _)| kind == self.kind);
        match version.and_then(|(_, version)| version.parse().ok()) {
            Some(VERSION) => Ok(()),
            Some(version) if version > VERSION => {
                Err(LoadError::Newer { version, supported: VERSION })
            }
            _ => Err(self.wrong_kind(label)),
        }
    }

    fn wrong_kind(&self, label: &str) -> LoadError {
        LoadError::WrongKind { expected: self.kind, found: label.chars().take(40).collect() }
    }
}

impl<'de, Body: Deserialize<'de>> Visitor<'de> for Opener<Body> {
    type Value = Result<Body, LoadError>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a tickbus {}", self.kind)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let Some(label) = map.next_key::<String>()? else { return Ok(Err(self.wrong_kind(""))) };
        if let Err(refusal) = self.check(&label) {
            let mut skip = || {
                map.next_value::<IgnoredAny>()?;
                while map.next_entry::<IgnoredAny, IgnoredAny>()?.is_some() {}
                Ok::<(), A::Error>(())
            };
            // If skipping fails, a binary format ignores the rest. A text format would report the
            // rest as an error and hide the refusal.
            let returned = self.checked && (skip().is_ok() || !self.is_text);
            return if returned { Ok(Err(refusal)) } else { Err(Error::custom(refusal)) };
        }
        let body = map.next_value()?;
        match map.next_key::<IgnoredAny>()? {
            None => Ok(Ok(body)),
            Some(_) => Err(Error::custom(format_args!("more follows the tickbus {}", self.kind))),
        }
    }
}
