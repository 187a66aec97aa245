//! A small number for each living thread, which a later thread takes over.

use std::cell::Cell;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

use parking_lot::Mutex;

#[derive(Clone, Copy)]
pub(super) struct Ticket {
    /// While a thread's thread-locals are being destroyed, a new thread may have its index too.
    pub(super) index: usize,
    /// Tells the holders of one index apart. A later thread's is higher, and none is 0.
    pub(super) tenure: u64,
}

struct Indices {
    tenures: u64,
    next: usize,
    free: BinaryHeap<Reverse<usize>>,
}

static INDICES: Mutex<Indices> =
    Mutex::new(Indices { tenures: 0, next: 0, free: BinaryHeap::new() });

struct FreeOnExit;

impl Drop for FreeOnExit {
    fn drop(&mut self) {
        INDICES.lock().free.extend(TICKET.get().map(|ticket| Reverse(ticket.index)));
    }
}

thread_local! {
    /// Has no destructor, so it can be read from any other thread-local's.
    static TICKET: Cell<Option<Ticket>> = const { Cell::new(None) };
    static FREE_ON_EXIT: FreeOnExit = const { FreeOnExit };
}

#[inline]
pub(super) fn current() -> Ticket {
    TICKET.get().unwrap_or_else(assign)
}

#[cold]
fn assign() -> Ticket {
    let mut indices = INDICES.lock();
    let index = indices.free.pop().map_or(indices.next, |Reverse(index)| index);
    indices.next = indices.next.max(index + 1);
    indices.tenures += 1;
    let ticket = Ticket { index, tenure: indices.tenures };
    drop(indices);
    TICKET.set(Some(ticket));
    // If it is too late to register a destructor, the index is merely never reused.
    let _ = FREE_ON_EXIT.try_with(|_| ());
    ticket
}
