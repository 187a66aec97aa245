//! The ways in which a game may wrap what it saves. The files under `v1` hold these types,
//! so they cannot change.

use serde::{Deserialize, Serialize};

use crate::game::{Recording, Snapshot};
use crate::values::Values;

#[derive(Serialize, Deserialize)]
#[serde(tag = "kind")]
pub enum Tagged<T> {
    Save { value: T },
}

/// Serde cannot read an untagged variant with named fields from MessagePack's arrays.
#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub enum Untagged<T> {
    Save(Field<T>),
}

#[derive(Serialize, Deserialize)]
pub struct Flattened<T> {
    pub slot: u8,
    #[serde(flatten)]
    pub rest: T,
}

#[derive(Serialize, Deserialize)]
pub struct Field<T> {
    pub value: T,
}

pub type Wrapped = (Tagged<Recording>, Flattened<Snapshot>, Untagged<Values>);
