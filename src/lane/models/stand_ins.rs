//! What lanes and receivers synchronise with under loom. None of these orders more than the real thing does.
//!
//! Values sit behind real locks, which loom does not see, so they add no happens-before. No two
//! threads ever contend for one, which would stop loom.

use std::ops::{Deref, DerefMut};
use std::panic::Location;
use std::sync::atomic::Ordering::{self, AcqRel, Acquire, Relaxed, Release};
use std::sync::{Arc, LazyLock};
use std::time::Duration;
use std::{env, mem};

use loom::cell::UnsafeCell;
use loom::sync::atomic::AtomicBool;
use loom::sync::{MutexGuard, Notify};
use parking_lot::Mutex as Unseen;

pub(crate) use super::queues::{Consumer, Producer, Receiver, RingBuffer, Sender, bounded};
pub(crate) use loom::thread::yield_now;

/// Loom's atomic, except that `TICKBUS_WEAKEN=src/lane/hub.rs:90:Release` takes that half away from
/// the ordering on that line.
pub(crate) struct AtomicU64 {
    value: loom::sync::atomic::AtomicU64,
    /// Loom reorders a write only with the last access before it. A send peeks at its lane's state
    /// just before it publishes, which would hide the drain's read. Writing here at every access
    /// makes them all conflict, and being `Relaxed` it orders nothing.
    conflict: AtomicBool,
}

#[track_caller]
fn weakened(order: Ordering) -> Ordering {
    static WEAKEN: LazyLock<Option<String>> = LazyLock::new(|| env::var("TICKBUS_WEAKEN").ok());
    let Some(target) = WEAKEN.as_deref().filter(|_| order != Relaxed) else { return order };
    let here = Location::caller();
    match (target.strip_prefix(&format!("{}:{}:", here.file(), here.line())), order) {
        (Some("Acquire"), Acquire) | (Some("Release"), Release) => Relaxed,
        (Some("Acquire"), AcqRel) => Release,
        (Some("Release"), AcqRel) => Acquire,
        _ => order,
    }
}

macro_rules! forward {
    ($($name:ident($($value:ident)?) -> $output:ty;)*) => {$(
        #[track_caller]
        pub(crate) fn $name(&self, $($value: u64,)? order: Ordering) -> $output {
            self.conflict.swap(true, Relaxed);
            self.value.$name($($value,)? weakened(order))
        }
    )*};
}

impl AtomicU64 {
    pub(crate) fn new(value: u64) -> Self {
        Self { value: value.into(), conflict: AtomicBool::new(false) }
    }

    forward! {
        load() -> u64;
        store(value) -> ();
        swap(value) -> u64;
        fetch_add(value) -> u64;
        fetch_and(value) -> u64;
        fetch_or(value) -> u64;
    }
}

/// Orders nothing, and fails unless the lane's own atomics put the `put` before the `take`.
pub(crate) struct Handoff<T>(Unseen<(UnsafeCell<()>, Option<T>)>);

impl<T> Handoff<T> {
    pub(crate) fn new() -> Self {
        Self(Unseen::new((UnsafeCell::new(()), None)))
    }

    pub(crate) fn put(&self, value: T) {
        self.replace(Some(value));
    }

    pub(crate) fn take(&self) -> T {
        self.replace(None).expect("the put came first")
    }

    fn replace(&self, new: Option<T>) -> Option<T> {
        let (cell, value) = &mut *self.0.lock();
        cell.with_mut(|_| ());
        mem::replace(value, new)
    }
}

/// Like parking_lot's `try_lock`, which begins with a load that may be stale.
pub(crate) struct TryLock<T>(AtomicBool, Unseen<T>);

pub(crate) struct TryGuard<'a, T>(&'a AtomicBool, Option<parking_lot::MutexGuard<'a, T>>);

impl<T> TryLock<T> {
    pub(crate) fn new(value: T) -> Self {
        Self(AtomicBool::new(false), Unseen::new(value))
    }

    pub(crate) fn try_lock(&self) -> Option<TryGuard<'_, T>> {
        let won =
            !self.0.load(Relaxed) && self.0.compare_exchange(false, true, Acquire, Relaxed).is_ok();
        won.then(|| TryGuard(&self.0, Some(self.1.lock())))
    }
}

impl<T> Deref for TryGuard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.1.as_ref().unwrap()
    }
}

impl<T> DerefMut for TryGuard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        self.1.as_mut().unwrap()
    }
}

impl<T> Drop for TryGuard<'_, T> {
    fn drop(&mut self) {
        self.1 = None;
        self.0.swap(false, Release);
    }
}

/// Like std's, whose `get` acquires what `set` released.
pub(crate) struct OnceLock<T> {
    is_set: AtomicBool,
    initializing: Mutex<()>,
    value: std::sync::OnceLock<T>,
}

impl<T> OnceLock<T> {
    pub(crate) fn new() -> Self {
        let value = std::sync::OnceLock::new();
        Self { is_set: AtomicBool::new(false), initializing: Mutex::new(()), value }
    }

    pub(crate) fn get(&self) -> Option<&T> {
        if self.is_set.load(Acquire) { self.value.get() } else { None }
    }

    pub(crate) fn set(&self, value: T) -> Result<(), T> {
        self.value.set(value)?;
        self.is_set.store(true, Release);
        Ok(())
    }

    pub(crate) fn get_or_init(&self, init: impl FnOnce() -> T) -> &T {
        self.get().unwrap_or_else(|| {
            let _turn = self.initializing.lock();
            if self.value.get().is_none() {
                assert!(self.set(init()).is_ok());
            }
            self.value.get().unwrap()
        })
    }

    pub(crate) fn take(&mut self) -> Option<T> {
        self.value.take()
    }
}

pub(crate) struct Mutex<T>(loom::sync::Mutex<T>);

/// No model sends from inside a send.
pub(crate) type ReentrantMutex<T> = Mutex<T>;

impl<T> Mutex<T> {
    pub(crate) fn new(value: T) -> Self {
        Self(loom::sync::Mutex::new(value))
    }

    pub(crate) fn lock(&self) -> MutexGuard<'_, T> {
        self.0.lock().unwrap()
    }

    pub(crate) fn try_lock(&self) -> Option<MutexGuard<'_, T>> {
        self.0.try_lock().ok()
    }
}

/// Loom's own `unpark` orders the other thread at once, even if it never parks. This one does so
/// only when it does.
#[derive(Clone, Default)]
pub(crate) struct Thread(Arc<Notify>);

loom::thread_local!(static CURRENT: Thread = Thread::default());

impl Thread {
    pub(crate) fn unpark(&self) {
        self.0.notify();
    }
}

pub(crate) fn current() -> Thread {
    CURRENT.with(Thread::clone)
}

pub(crate) fn thread_id() -> u64 {
    static NEXT: std::sync::atomic::AtomicU64 = std::sync::atomic::AtomicU64::new(1);
    loom::thread_local!(static ID: u64 = NEXT.fetch_add(1, Relaxed));
    ID.with(|id| *id)
}

/// Never times out, so a missed wake-up is a deadlock, which loom reports.
pub(crate) fn park_timeout(_: Duration) {
    current().0.wait();
}
