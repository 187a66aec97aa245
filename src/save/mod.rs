//! The state as plain lists, for checksums and files.
//!
//! A file is written in the types of [`v2`]. An older one is read in its own frozen types and
//! upgraded, so there is one place that checks a file and rebuilds a state from it.

#![cfg_attr(not(feature = "serde"), allow(dead_code, reason = "a checksum only lists the state"))]

/// Declares types of a file format, with their serde attributes.
macro_rules! saved {
    ($($item:item)+) => {$(
        #[cfg_attr(
            feature = "serde",
            derive(serde::Serialize, serde::Deserialize),
            serde(rename_all = "snake_case", deny_unknown_fields)
        )]
        $item
    )+};
}

mod checksum;
mod dropped;
mod error;
mod fields;
#[cfg(feature = "serde")]
mod file;
#[cfg(feature = "serde")]
mod forms;
#[cfg(feature = "serde")]
pub mod patch;
#[cfg(feature = "serde")]
mod trace;
#[cfg(feature = "serde")]
mod v1;
pub(crate) mod v2;

pub(crate) use checksum::checksum;
#[cfg(feature = "serde")]
pub use {error::LoadError, file::Checked};
#[cfg(feature = "serde")]
pub(crate) use {fields::Maybe, file::Body};
