//! Everything that the lanes synchronise with, in one place so that loom can stand in for it.

pub(crate) use std::sync::Arc;
pub(super) use std::sync::OnceLock;
pub(super) use std::sync::atomic::AtomicU64;
pub(super) use std::thread::{Thread, current, park_timeout};

pub(super) use crossbeam_channel::{Receiver, Sender, bounded};
pub(super) use parking_lot::Mutex;
