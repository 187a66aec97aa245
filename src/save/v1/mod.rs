//! Version 1 of the file format, which is also what a checksum hashes.
//!
//! These types are frozen: no name, type or order may change. They use no public type but the ids.

/// Declares types of the format, with its serde attributes.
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

#[cfg(feature = "serde")]
mod files;
#[cfg(feature = "serde")]
mod results;
mod state;
mod values;

#[cfg(feature = "serde")]
pub(super) use {files::*, results::*};
pub(super) use {state::*, values::*};
