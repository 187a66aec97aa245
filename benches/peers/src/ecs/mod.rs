//! Messages of several types to entities, through `tickbus::events` and through the others.

mod bare;
mod bevy;
mod evenio;
mod netcode;
mod ours;
mod plan;
mod rows;
mod worlds;

pub use netcode::OnHecs;
pub use rows::table;
