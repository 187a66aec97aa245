//! Save files of [`Events`](super::Events). They are written like those of any bus, and read in two
//! steps, since only an `Events` knows which type has which name.

mod loader;
mod message;
mod migrations;

use std::fmt;

use serde::{Deserialize, Deserializer};

use super::NoListener;
use crate::LoadError;
use crate::save::Body;
use crate::save::v2::{SavedRecording, SavedSnapshot};
use message::SavedMessage;

pub use loader::Loader;
pub(super) use message::{decode, encode};

macro_rules! file {
    ($(#[$doc:meta])* $file:ident($saved:ident)) => {
        $(#[$doc])*
        pub struct $file(Result<$saved<SavedMessage, NoListener>, LoadError>);

        impl<'de> Deserialize<'de> for $file {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                $saved::read(deserializer, true).map(Self)
            }
        }

        impl fmt::Debug for $file {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($file)).finish_non_exhaustive()
            }
        }
    };
}

file! {
    /// What a serialized [`Snapshot`](crate::Snapshot) of events is deserialized as. Give it to
    /// [`Loader::snapshot`].
    SnapshotFile(SavedSnapshot)
}

file! {
    /// What a serialized [`Recording`](crate::Recording) of events is deserialized as. Give it to
    /// [`Loader::recording`].
    RecordingFile(SavedRecording)
}
