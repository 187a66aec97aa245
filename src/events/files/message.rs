//! One message in a file.

use serde::de::DeserializeOwned;
use serde::ser::Error;
use serde::{Deserialize, Serialize, Serializer};

use crate::EntityId;
use crate::events::AnyMessage;
use crate::save::Maybe;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct SavedMessage {
    pub(super) name: String,
    pub(super) sender: Maybe<EntityId>,
    /// The message as RON text, so that any format can hold it and pass over it without its type.
    /// Unlike JSON, RON has infinities and maps with any key, and linking its crate changes no type
    /// inference in the game.
    pub(super) value: String,
}

pub(crate) fn encode<T: Serialize>(message: &T) -> Result<String, String> {
    ron::to_string(message).map_err(|error| error.to_string())
}

pub(crate) fn decode<T: DeserializeOwned>(value: &str) -> Result<T, String> {
    ron::from_str(value).map_err(|error| error.code.to_string())
}

/// An error names the message's type if that is not `Clone`, `Serialize` and `Deserialize`.
impl Serialize for AnyMessage {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let name = self.name();
        let value = self.payload.encode().map_err(|cause| {
            Error::custom(format_args!("the message {name:?} cannot be saved: {cause}"))
        })?;
        SavedMessage { name: name.into(), sender: self.sender().into(), value }
            .serialize(serializer)
    }
}
