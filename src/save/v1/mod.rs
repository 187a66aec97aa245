//! Version 1 of the file format, which is only read.
//!
//! These types are frozen: no name, type or order may change. They use no public type but the ids.

/// Declares types of the format, with its serde attributes.
macro_rules! frozen {
    ($($item:item)+) => {$(
        #[derive(serde::Deserialize)]
        #[serde(rename_all = "snake_case", deny_unknown_fields)]
        $item
    )+};
}

mod files;
mod state;
mod upgrade;
mod values;

pub(super) use files::{SavedRecording, SavedSnapshot};
use {files::*, state::*, values::*};
