//! Save files. They have a binary of their own, which counts allocations and starts itself again.

mod damage;
mod fixtures;
mod game;
mod gameplay;
mod loading;
mod migration;
mod mods;
mod outcomes;
mod patched;
mod recording_memory;
mod refusals;
mod script;
mod spawned;
mod tools;
mod trace_damage;
mod traced;
mod traces;
mod values;
mod wiring;
