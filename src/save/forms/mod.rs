//! The serde forms of the public types, which a game may keep in files of its own.
//!
//! Such a file has no version, so every form that a release wrote must stay readable. The public
//! enums that derive their forms can gain variants, but only at the end.

mod fields;
mod ids;
mod letters;
mod report;
mod time;
