//! Snapshots, recordings and replay. The stages below know only that a journal takes steps.

mod checksum;
#[cfg(feature = "serde")]
mod file;
mod image;
mod recording;
mod replay;
mod snapshot;

pub(crate) use checksum::checksum;
#[cfg(feature = "serde")]
pub use file::{Checked, LoadError};
pub use recording::Recording;
pub(crate) use recording::{Copier, Journal, Step};
pub use replay::Replay;
pub use snapshot::Snapshot;
pub(crate) use snapshot::{Origin, overwrite};
