//! Measurements that are not a ratio of two medians. Each makes one table.

pub mod amdahl;
pub mod cascade;
pub mod footprint;
pub mod spikes;
pub mod tails;
