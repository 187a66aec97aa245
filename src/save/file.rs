//! Save files: a map with one entry, whose key names the kind of file and its version.
//!
//! The key comes first in every serde format, however a tool sorts the fields. So the version is
//! known before anything is read that depends on it.

use std::fmt;
use std::marker::PhantomData;

use serde::de::{Error, IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::error::LoadError;
use super::v1;
use super::v2::{SavedRecording, SavedSnapshot};
use crate::{Recording, Snapshot};

/// The version that is written. Every earlier one must stay readable.
pub(super) const VERSION: u64 = 2;

/// A [`Snapshot`], a [`Recording`] or a [`Trace`](crate::Trace) from a file, or why it was refused.
///
/// Each can be deserialized directly, and the cause of a refusal is then the message of the serde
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
pub struct Checked<T>(pub(super) Result<T, LoadError>);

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

/// The body of one kind of file, in the newest version.
pub(crate) trait Body<'de>: Deserialize<'de> {
    const KIND: &'static str;
    type V1: Deserialize<'de> + Into<Self>;

    /// Reads a file of any version, without checking or rebuilding what it holds.
    ///
    /// With `checked`, a refusal is returned as a value wherever the format allows it.
    fn read<D: Deserializer<'de>>(
        deserializer: D,
        checked: bool,
    ) -> Result<Result<Self, LoadError>, D::Error> {
        let is_readable = deserializer.is_human_readable();
        deserializer.deserialize_map(Opener { checked, is_readable, body: PhantomData })
    }
}

/// Implements the serde traits for one kind of file.
macro_rules! save_file {
    ($public:ident, $saved:ident, $kind:literal) => {
        impl<'de, M: Deserialize<'de>, L: Deserialize<'de>> Body<'de> for $saved<M, L> {
            const KIND: &'static str = $kind;
            type V1 = v1::$saved<M, L>;
        }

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
                $saved::read(deserializer, false)?.and_then($saved::load).map_err(Error::custom)
            }
        }

        impl<'de, M, L> Deserialize<'de> for Checked<$public<M, L>>
        where
            M: Deserialize<'de> + Clone,
            L: Deserialize<'de>,
        {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                Ok(Self($saved::read(deserializer, true)?.and_then($saved::load)))
            }
        }
    };
}

save_file!(Snapshot, SavedSnapshot, "snapshot");
save_file!(Recording, SavedRecording, "recording");

/// Finds a file's label and then, if this release knows it, reads the body.
struct Opener<B> {
    checked: bool,
    is_readable: bool,
    body: PhantomData<B>,
}

impl<'de, B: Body<'de>> Opener<B> {
    /// `None` if `label` is not that of this kind of file.
    fn version(label: &str) -> Option<u64> {
        let (kind, version) = label.strip_prefix("tickbus ")?.split_once(" v")?;
        version.parse().ok().filter(|&version| kind == B::KIND && version > 0)
    }

    fn wrong_kind(label: &str) -> LoadError {
        LoadError::WrongKind { expected: B::KIND, found: label.chars().take(40).collect() }
    }

    /// Passes over the keys before the label. A file that is flattened into one of the game's
    /// types can have those.
    fn find_label<A: MapAccess<'de>>(&self, map: &mut A) -> Result<Found, A::Error> {
        let mut first = None;
        while let Some(label) = map.next_key::<String>()? {
            if let Some(version) = Self::version(&label) {
                return Ok(Found::Version(version));
            }
            let first = first.get_or_insert(label);
            if map.next_value::<IgnoredAny>().is_err() {
                return Ok(Found::Other { refusal: Self::wrong_kind(first), at_end: false });
            }
        }
        Ok(Found::Other { refusal: Self::wrong_kind(&first.unwrap_or_default()), at_end: true })
    }

    /// If the file could not be read to its end, a binary format ignores the rest. A readable one
    /// would report the rest as an error and hide the refusal.
    fn refuse<E: Error>(
        &self,
        refusal: LoadError,
        at_end: bool,
    ) -> Result<Result<B, LoadError>, E> {
        let is_returned = self.checked && (at_end || !self.is_readable);
        if is_returned { Ok(Err(refusal)) } else { Err(E::custom(refusal)) }
    }
}

enum Found {
    Version(u64),
    Other { refusal: LoadError, at_end: bool },
}

impl<'de, B: Body<'de>> Visitor<'de> for Opener<B> {
    type Value = Result<B, LoadError>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a tickbus {}", B::KIND)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let body = match self.find_label(&mut map)? {
            Found::Version(1) => map.next_value::<B::V1>()?.into(),
            Found::Version(VERSION) => map.next_value()?,
            Found::Version(version) => {
                let at_end = self.checked && skip_rest(&mut map).is_ok();
                return self.refuse(LoadError::Newer { version, supported: VERSION }, at_end);
            }
            Found::Other { refusal, at_end } => return self.refuse(refusal, at_end),
        };
        while let Some(label) = map.next_key::<String>()? {
            if Self::version(&label).is_some() {
                return Err(Error::custom(format_args!("more than one tickbus {}", B::KIND)));
            }
            map.next_value::<IgnoredAny>()?;
        }
        Ok(Ok(body))
    }
}

/// Skips the value of the key just read, and all the entries after it.
fn skip_rest<'de, A: MapAccess<'de>>(map: &mut A) -> Result<(), A::Error> {
    map.next_value::<IgnoredAny>()?;
    while map.next_entry::<IgnoredAny, IgnoredAny>()?.is_some() {}
    Ok(())
}
