//! The state as plain lists, for checksums and files.

mod checksum;
#[cfg(feature = "serde")]
mod file;
mod image;
mod v1;

pub(crate) use checksum::checksum;
#[cfg(feature = "serde")]
pub use file::{Checked, LoadError};
