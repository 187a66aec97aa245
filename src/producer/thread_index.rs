//! A small number for each living thread, which a later thread takes over.

use std::cell::Cell;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

use parking_lot::Mutex;

struct Indices {
    next: usize,
    free: BinaryHeap<Reverse<usize>>,
}

static INDICES: Mutex<Indices> = Mutex::new(Indices { next: 0, free: BinaryHeap::new() });

struct FreeOnExit;

impl Drop for FreeOnExit {
    fn drop(&mut self) {
        INDICES.lock().free.extend(INDEX.get().map(Reverse));
    }
}

thread_local! {
    /// Has no destructor, so it can be read from any other thread-local's.
    static INDEX: Cell<Option<usize>> = const { Cell::new(None) };
    static FREE_ON_EXIT: FreeOnExit = const { FreeOnExit };
}

/// This thread's index. While its thread-locals are being destroyed, a new thread may have it too.
#[inline]
pub(super) fn current() -> usize {
    INDEX.get().unwrap_or_else(assign)
}

#[cold]
fn assign() -> usize {
    let mut indices = INDICES.lock();
    let index = indices.free.pop().map_or(indices.next, |Reverse(index)| index);
    indices.next = indices.next.max(index + 1);
    drop(indices);
    INDEX.set(Some(index));
    // If it is too late to register a destructor, the index is merely never reused.
    let _ = FREE_ON_EXIT.try_with(|_| ());
    index
}
