//! Save files.

mod ids;
mod list;
