//! The forms of [`crate::Mail`] and [`crate::DeadLetter`].
//!
//! Postcard and bincode store no count of fields, so these structs can never gain one. An enum can
//! gain a variant, so new fields travel in [`To`]. To add a field to either public type:
//!
//! 1. Put it in the last variant of `To`, or in a new last variant if that one has been released.
//! 2. In `To::new`, choose that variant unless the field has the value that old files imply.
//! 3. In `To::split`, give the older variants that value.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::save::fields::Number;
use crate::{Address, DeadReason, ListenerId, Time, Topic};

#[derive(Serialize, Deserialize)]
struct Mail<M> {
    to: To,
    from: Option<ListenerId>,
    due: Time,
    frame: Number,
    message: M,
}

#[derive(Serialize, Deserialize)]
struct DeadLetter<M> {
    to: To,
    from: Option<ListenerId>,
    message: M,
    reason: DeadReason,
}

saved! {
    /// The receiver, and the fields that the first release lacked.
    #[serde(rename = "Address")]
    enum To {
        Listener(ListenerId),
        Topic(Topic),
        Extended { to: Address },
    }
}

impl To {
    fn new(to: Address) -> Self {
        match to {
            Address::Listener(id) => Self::Listener(id),
            Address::Topic(topic) => Self::Topic(topic),
            Address::Entity(_) => Self::Extended { to },
        }
    }

    fn split(self) -> Address {
        match self {
            Self::Listener(id) => id.into(),
            Self::Topic(topic) => topic.into(),
            Self::Extended { to } => to,
        }
    }
}

impl<M: Serialize> Serialize for crate::Mail<M> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { to, from, due, frame, ref message } = *self;
        Mail { to: To::new(to), from, due, frame: Number(frame), message }.serialize(serializer)
    }
}

impl<'de, M: Deserialize<'de>> Deserialize<'de> for crate::Mail<M> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Mail { to, from, due, frame, message } = Mail::deserialize(deserializer)?;
        Ok(Self { to: to.split(), from, due, frame: frame.0, message })
    }
}

impl<M: Serialize> Serialize for crate::DeadLetter<M> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { to, from, ref message, reason, .. } = *self;
        DeadLetter { to: To::new(to), from, message, reason }.serialize(serializer)
    }
}

impl<'de, M: Deserialize<'de>> Deserialize<'de> for crate::DeadLetter<M> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let DeadLetter { to, from, message, reason } = DeadLetter::deserialize(deserializer)?;
        Ok(Self::new(to.split(), from, message, reason))
    }
}
