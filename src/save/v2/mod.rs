//! Version 2 of the file format: the one that is written, and whose [`Image`] a checksum hashes.
//!
//! Each file here has the saved types of one subject, with `of` to list the live state, `convert`
//! to change the message type, and `load` to check and rebuild. `M` and `L` are references when
//! saving. Loading allocates for the items that a file holds, never for a number that it claims.
//!
//! To save a new field, add it to its type here, and give it a value in `v1/upgrade.rs`. Use the
//! types of [`fields`](super::fields) in place of `Option`, `Vec` and the integers. Inside the
//! `Image`, keep the released checksums: wrap a new field in `Added`, and put a new variant last.
//! Then write the test files again, as `tests/files/fixtures.rs` says.

mod convert;
mod image;
mod kept;
mod letters;
mod queue;
mod slots;
mod special;
mod timers;

pub(crate) use convert::Convert;
pub(super) use {image::*, kept::*, letters::*, queue::*, slots::*, special::*, timers::*};

#[cfg(feature = "serde")]
mod limits;
#[cfg(feature = "serde")]
mod post;
#[cfg(feature = "serde")]
mod recording;
#[cfg(feature = "serde")]
pub(super) mod report;
#[cfg(feature = "serde")]
mod retime;
#[cfg(feature = "serde")]
mod snapshot;
#[cfg(feature = "serde")]
mod step;
#[cfg(feature = "serde")]
mod wiring;

#[cfg(feature = "serde")]
pub(super) use {limits::*, post::*, report::SavedReport, retime::*, step::*, wiring::*};
#[cfg(feature = "serde")]
pub(crate) use {recording::SavedRecording, snapshot::SavedSnapshot};
