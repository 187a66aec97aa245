//! Comparing two peers.

mod duel;
mod runs;
mod snapshots;
