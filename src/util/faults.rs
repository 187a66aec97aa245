//! Running the user's code so that a panic in it leaves the bus whole.

use std::any::Any;
use std::mem;
use std::panic::{self, AssertUnwindSafe};

pub(crate) type Panic = Box<dyn Any + Send>;

/// Counts the panics caught, and keeps the first to resume when it is safe.
#[derive(Default)]
pub(crate) struct Faults {
    count: u64,
    first: Option<Panic>,
}

impl Faults {
    /// Runs `f`; `None` if it panicked.
    #[inline]
    pub(crate) fn guard<T>(&mut self, f: impl FnOnce() -> T) -> Option<T> {
        panic::catch_unwind(AssertUnwindSafe(f)).map_err(|panic| self.add(panic)).ok()
    }

    #[inline]
    pub(crate) fn discard<T>(&mut self, value: T) {
        self.guard(|| drop(value));
    }

    /// Drops the items one by one. Left to a collection, a second panic would abort.
    #[inline]
    pub(crate) fn discard_all<T>(&mut self, mut items: impl Iterator<Item = T>) {
        while self.guard(|| items.by_ref().for_each(drop)).is_none() {}
    }

    #[inline]
    pub(crate) fn clear<T>(&mut self, items: &mut Vec<T>) {
        if mem::needs_drop::<T>() {
            self.discard_all(items.drain(..));
        }
        items.clear();
    }

    #[cold]
    pub(crate) fn add(&mut self, panic: Panic) {
        self.count += 1;
        if self.first.is_none() {
            self.first = Some(panic);
        } else {
            drop_panic(panic);
        }
    }

    /// Adds `count` panics, of which this is the first.
    #[cold]
    pub(crate) fn add_many(&mut self, count: u64, first: Panic) {
        self.count += count - 1;
        self.add(first);
    }

    pub(crate) fn append(&mut self, later: Self) {
        if let Some(first) = later.first {
            self.add_many(later.count, first);
        }
    }

    /// Takes over the first panic of `other`, to resume it, but counts none.
    #[inline]
    pub(crate) fn adopt_uncounted(&mut self, other: &mut Self) {
        if let Some(panic) = other.first.take() {
            self.add(panic);
            self.count -= 1;
        }
    }

    /// Counts panics that were caught, and will be resumed, elsewhere.
    pub(crate) fn add_count(&mut self, count: u64) {
        self.count += count;
    }

    #[inline]
    pub(crate) fn take_count(&mut self) -> u64 {
        mem::take(&mut self.count)
    }

    /// Resumes the first panic, or with `swallow` forgets it.
    #[inline]
    pub(crate) fn finish(&mut self, swallow: bool) {
        match self.first.take() {
            Some(panic) if swallow => drop_panic(panic),
            Some(panic) => panic::resume_unwind(panic),
            None => {}
        }
    }
}

/// A panic's payload is the user's value too, and its `Drop` can panic in turn.
pub(crate) fn drop_panic(panic: Panic) {
    if let Err(nested) = panic::catch_unwind(AssertUnwindSafe(|| drop(panic))) {
        mem::forget(nested);
    }
}
