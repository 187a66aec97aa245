#![doc = include_str!("../README.md")]
#![deny(unsafe_code)]

mod despawn;
mod engine;
#[allow(unsafe_code)]
mod part;
#[cfg(feature = "serde")]
mod state;

pub use despawn::Despawn;
pub use engine::Hecs;
#[cfg(feature = "serde")]
pub use state::{Components, LoadError, Snapshot, SnapshotFile};

/// The bus for a hecs world. Its methods are those of [`tickbus::events::Events`].
pub type Events = tickbus::events::Events<Hecs>;

/// What a handler sends with. Its methods are those of [`tickbus::events::Context`].
pub type Context<'a> = tickbus::events::Context<'a, Hecs>;
