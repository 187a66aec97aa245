//! One message in a file.

use ron::Options;
use ron::extensions::Extensions;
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

/// A newtype is written as its content. Otherwise serde could not read one back from inside an
/// untagged or internally tagged enum, or a flattened field.
fn dialect() -> Options {
    Options::default().with_default_extension(Extensions::UNWRAP_NEWTYPES)
}

/// It reads the text back, because a save that fails now is better than one that will not load.
pub(crate) fn encode<T: Serialize + DeserializeOwned>(message: &T) -> Result<String, String> {
    let value = dialect().to_string(message).map_err(|error| error.to_string())?;
    decode::<T>(&value).map_err(|cause| format!("it could not be loaded again: {cause}"))?;
    Ok(value)
}

pub(super) fn written_length(message: &impl Serialize) -> Result<usize, String> {
    dialect().to_string(message).map(|text| text.len()).map_err(|error| error.to_string())
}

pub(crate) fn decode<T: DeserializeOwned>(value: &str) -> Result<T, String> {
    dialect().from_str(value).map_err(|error| error.code.to_string())
}

/// An error names the message's type if that is not `Clone`, `Serialize` and `Deserialize`, or if
/// what it writes cannot be read back. Postcard drops the text of any such error, so write the
/// snapshot in another format to see it.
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
