//! Saves a message's script. Serde's own `rc` feature would need a second build of serde.

use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::model::actor::Act;

pub fn serialize<S: Serializer>(script: &[Act], serializer: S) -> Result<S::Ok, S::Error> {
    script.serialize(serializer)
}

pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Arc<[Act]>, D::Error> {
    Vec::deserialize(deserializer).map(Arc::from)
}
