//! A small index for each living thread. It is reused after the thread exits.

use std::cell::Cell;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

use parking_lot::Mutex;

#[derive(Clone, Copy)]
pub(super) struct ThreadIndex {
    /// While a thread's thread-locals are being destroyed, a new thread may have its index too.
    pub(super) index: usize,
    /// Tells apart the threads that have had one index. It starts at 1 and rises with each thread.
    pub(super) epoch: u64,
}

struct Indices {
    epochs: u64,
    next: usize,
    free: BinaryHeap<Reverse<usize>>,
}

static INDICES: Mutex<Indices> =
    Mutex::new(Indices { epochs: 0, next: 0, free: BinaryHeap::new() });

struct FreeOnExit;

impl Drop for FreeOnExit {
    fn drop(&mut self) {
        INDICES.lock().free.extend(INDEX.get().map(|thread| Reverse(thread.index)));
    }
}

thread_local! {
    /// Has no destructor, so it can be read from any other thread-local's.
    static INDEX: Cell<Option<ThreadIndex>> = const { Cell::new(None) };
    static FREE_ON_EXIT: FreeOnExit = const { FreeOnExit };
}

#[inline]
pub(super) fn current() -> ThreadIndex {
    INDEX.get().unwrap_or_else(assign)
}

#[cold]
fn assign() -> ThreadIndex {
    let mut indices = INDICES.lock();
    let index = indices.free.pop().map_or(indices.next, |Reverse(index)| index);
    indices.next = indices.next.max(index + 1);
    indices.epochs += 1;
    let thread = ThreadIndex { index, epoch: indices.epochs };
    drop(indices);
    INDEX.set(Some(thread));
    // If it is too late to register a destructor, the index is merely never reused.
    let _ = FREE_ON_EXIT.try_with(|_| ());
    thread
}
