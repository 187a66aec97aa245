//! The tests of `tickbus::events`, through its public API.

mod bubbling;
mod cases;
#[cfg(feature = "serde")]
mod damage;
mod desyncs;
mod entities;
#[cfg(feature = "serde")]
mod files;
mod game;
mod gameplay;
mod handlers;
mod interceptors;
mod letters;
#[cfg(feature = "serde")]
mod loading;
mod memory;
#[cfg(feature = "serde")]
mod migration;
mod mistakes;
mod model;
mod owners;
mod panics;
mod pools;
mod programs;
mod rollback;
#[cfg(feature = "serde")]
mod saves;
mod tracing;
mod types;
