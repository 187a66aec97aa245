#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod game;
mod rollback;
mod session;

pub use game::Game;
pub use rollback::Rollback;
pub use session::Session;

/// The version of GGRS that this crate uses.
pub use ggrs;
