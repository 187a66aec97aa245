//! The state of a world and its bus together. hecs cannot copy, hash or save a component whose type
//! it has not been told, so all of that starts from [`Components`].

mod column;
mod components;
mod error;
mod file;
mod hasher;
mod snapshot;

pub use components::Components;
pub use error::LoadError;
pub use file::SnapshotFile;
pub use snapshot::Snapshot;
