//! Takes snapshots and recordings through save files.

use std::cell::RefCell;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use tickbus::Checked;

use super::actor::Msg;

thread_local! {
    /// Scripts are large and are not under test, so a file has only each message's index in this.
    static MESSAGES: RefCell<Vec<Msg>> = const { RefCell::new(Vec::new()) };
}

impl Serialize for Msg {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        MESSAGES.with_borrow_mut(|messages| {
            messages.push(self.clone());
            (messages.len() - 1).serialize(serializer)
        })
    }
}

impl<'de> Deserialize<'de> for Msg {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let index = usize::deserialize(deserializer)?;
        Ok(MESSAGES.with_borrow(|messages| messages[index].clone()))
    }
}

/// Writes `value` to a file and reads it back.
pub fn reload<T: Serialize>(value: T) -> Result<T, String>
where
    Checked<T>: DeserializeOwned,
{
    let file = postcard::to_allocvec(&value).expect("a file can be written");
    let checked: Checked<T> = postcard::from_bytes(&file).expect("a file can be parsed");
    MESSAGES.take();
    checked.into_result().map_err(|error| error.to_string())
}
