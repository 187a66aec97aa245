//! Everything that the lanes synchronise with, in one place so that loom can stand in for it.

#[cfg(all(test, tickbus_loom))]
pub(crate) use super::models::stand_ins::*;

#[cfg(not(all(test, tickbus_loom)))]
pub(crate) use {
    crossbeam_channel::{Receiver, Sender, bounded},
    crossbeam_utils::atomic::AtomicCell,
    parking_lot::{Mutex, ReentrantMutex},
    rtrb::{Consumer, Producer, RingBuffer},
    std::sync::OnceLock,
    std::sync::atomic::AtomicU64,
    std::thread::{Thread, current, park_timeout},
};

// A cell that fell back on crossbeam's locks would let a producer hold up the drain.
const _: () = assert!(crossbeam_utils::atomic::AtomicCell::<Option<Box<Thread>>>::is_lock_free());
