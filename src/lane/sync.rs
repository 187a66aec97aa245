//! Everything that the lanes synchronise with, in one place so that loom can stand in for it.

#[cfg(all(test, tickbus_loom))]
pub(crate) use super::models::stand_ins::*;

#[cfg(not(all(test, tickbus_loom)))]
pub(crate) use {
    crossbeam_channel::{Receiver, Sender, bounded},
    crossbeam_utils::atomic::AtomicCell,
    parking_lot::{Mutex, ReentrantMutex},
    std::sync::OnceLock,
    std::sync::atomic::AtomicU64,
    std::thread::{Thread, current, park_timeout},
};

#[cfg(all(test, not(tickbus_loom)))]
mod tests {
    use super::*;

    /// Not a constant assertion: under Miri or a sanitizer crossbeam always takes its locks, and the
    /// crate must still build there.
    #[test]
    fn a_cell_of_one_box_takes_no_lock() {
        assert!(AtomicCell::<Option<Box<Thread>>>::is_lock_free());
    }
}
