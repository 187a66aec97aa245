//! A global allocator that counts, for the tests of memory, the fuzzer and the comparison.

#![allow(dead_code, reason = "each program that includes this file needs a part of it")]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicIsize};
use std::sync::{Mutex, MutexGuard, PoisonError};

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// Off outside a [`Watch`], so that timed code that allocates does not pay for a shared counter.
static WATCHING: AtomicBool = AtomicBool::new(false);
static BYTES: AtomicIsize = AtomicIsize::new(0);
static PEAK: AtomicIsize = AtomicIsize::new(0);

thread_local! {
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
}

/// Counts while it lives. There is one at a time: a second waits for the first to end.
pub struct Watch {
    _turn: MutexGuard<'static, ()>,
}

impl Watch {
    pub fn start() -> Self {
        static TURN: Mutex<()> = Mutex::new(());
        let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
        BYTES.store(0, Relaxed);
        WATCHING.store(true, Relaxed);
        Self { _turn }
    }

    /// How much the heap has grown since the start, over all threads, spare capacity included.
    pub fn bytes(&self) -> isize {
        BYTES.load(Relaxed)
    }

    /// What `work` returns, and the most by which the heap grew while it ran, over all threads.
    pub fn peak<T>(&self, work: impl FnOnce() -> T) -> (T, usize) {
        let before = self.bytes();
        PEAK.store(before, Relaxed);
        let result = work();
        (result, (PEAK.load(Relaxed) - before) as usize)
    }

    /// How often `work` allocates or reallocates on this thread.
    pub fn allocations(&self, work: impl FnOnce()) -> usize {
        let before = ALLOCATIONS.get();
        work();
        ALLOCATIONS.get() - before
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        WATCHING.store(false, Relaxed);
    }
}

struct Counting;

fn count(old_size: usize, new_size: usize) {
    if WATCHING.load(Relaxed) {
        let growth = new_size as isize - old_size as isize;
        PEAK.fetch_max(BYTES.fetch_add(growth, Relaxed) + growth, Relaxed);
        ALLOCATIONS.set(ALLOCATIONS.get() + usize::from(new_size > 0));
    }
}

// SAFETY: every call goes to `System` unchanged, and `count` neither allocates nor unwinds.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(0, layout.size());
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        count(0, layout.size());
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        count(layout.size(), new_size);
        unsafe { System.realloc(block, layout, new_size) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        count(layout.size(), 0);
        unsafe { System.dealloc(block, layout) }
    }
}
