//! All that lanes and receivers synchronise with, in one place so that loom can stand in for it.

#[cfg(all(test, tickbus_loom))]
pub(crate) use super::models::stand_ins::*;
#[cfg(not(all(test, tickbus_loom)))]
pub(crate) use real::*;

#[cfg(not(all(test, tickbus_loom)))]
mod real {
    use std::sync::atomic::Ordering::Relaxed;

    pub(crate) use {
        crate::util::TryLock,
        crossbeam_channel::{Receiver, Sender, bounded},
        parking_lot::{Mutex, ReentrantMutex},
        rtrb::{Consumer, Producer, RingBuffer},
        std::sync::OnceLock,
        std::sync::atomic::AtomicU64,
        std::thread::{Thread, current, park_timeout, yield_now},
    };

    /// Passes a value from one thread to another. The caller orders each `put` before its `take`.
    pub(crate) struct Handoff<T>(TryLock<Option<T>>);

    impl<T> Handoff<T> {
        pub(crate) fn new() -> Self {
            Self(TryLock::new(None))
        }

        pub(crate) fn put(&self, value: T) {
            *self.0.try_lock().expect("nobody takes before the put") = Some(value);
        }

        pub(crate) fn take(&self) -> T {
            self.0.try_lock().and_then(|mut value| value.take()).expect("the put came first")
        }
    }

    /// A number for this thread, which is never 0 and never reused. Unlike `thread::current`, it
    /// does not allocate, and works in any thread-local's destructor.
    pub(crate) fn thread_id() -> u64 {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        thread_local!(static ID: u64 = NEXT.fetch_add(1, Relaxed));
        ID.with(|id| *id)
    }
}
