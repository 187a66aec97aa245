//! A growing queue from one thread to another. Neither end ever spins.
//!
//! It is a chain of bounded crossbeam channels. Those spin when receiving from a slot that is being
//! filled, so the caller pops only what it knows was pushed. They also spin when sending to a slot
//! that is being emptied, so the tail adds a new channel instead.

use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Release};

use super::sync::{AtomicU64, OnceLock, Receiver, Sender, bounded};

/// Holds both ends of its channel, because disconnecting one takes a mutex inside crossbeam. This
/// way that happens only when the other thread has let go of the whole segment.
struct Segment<T> {
    sender: Sender<T>,
    receiver: Receiver<T>,
    /// How many items the head has finished receiving.
    released: AtomicU64,
    next: OnceLock<Arc<Segment<T>>>,
}

impl<T> Segment<T> {
    fn new(capacity: usize) -> Arc<Self> {
        let (sender, receiver) = bounded(capacity);
        Arc::new(Self { sender, receiver, released: AtomicU64::new(0), next: OnceLock::new() })
    }
}

pub(super) fn pipe<T>(capacity: usize) -> (Tail<T>, Head<T>) {
    let segment = Segment::new(capacity);
    let head = Head { segment: Arc::clone(&segment), popped: 0 };
    (Tail { segment, first_capacity: capacity, capacity, pushed: 0, limit: capacity as u64 }, head)
}

/// The end that pushes. Its counts are of the current segment.
pub(super) struct Tail<T> {
    segment: Arc<Segment<T>>,
    first_capacity: usize,
    capacity: usize,
    pushed: u64,
    /// Up to this count, slots are known to be free.
    limit: u64,
}

impl<T> Tail<T> {
    #[inline]
    pub(super) fn push(&mut self, item: T) {
        if self.pushed == self.limit {
            self.make_room();
        }
        self.pushed += 1;
        let sent = self.segment.sender.try_send(item).is_ok();
        assert!(sent, "a slot that was released is free");
    }

    #[cold]
    fn make_room(&mut self) {
        // Acquire: the head's receives are complete before their slots are filled again.
        self.limit = self.segment.released.load(Acquire) + self.capacity as u64;
        if self.pushed == self.limit {
            self.chain(self.capacity * 2);
        }
    }

    /// Goes back to a small segment. The head frees the large one as it passes.
    pub(super) fn shrink(&mut self) {
        if self.capacity > self.first_capacity {
            self.chain(self.first_capacity);
        }
    }

    fn chain(&mut self, capacity: usize) {
        let next = Segment::new(capacity);
        let linked = self.segment.next.set(Arc::clone(&next)).is_ok();
        debug_assert!(linked, "only the tail links segments");
        (self.segment, self.capacity) = (next, capacity);
        (self.pushed, self.limit) = (0, capacity as u64);
    }
}

/// The end that pops.
pub(super) struct Head<T> {
    segment: Arc<Segment<T>>,
    popped: u64,
}

impl<T> Head<T> {
    /// Returns the next item. Its push must have happened before this call.
    #[inline]
    pub(super) fn pop(&mut self) -> T {
        loop {
            if let Ok(item) = self.segment.receiver.try_recv() {
                self.popped += 1;
                return item;
            }
            let moved = self.leave_segment();
            assert!(moved, "an item that was counted is in the pipe");
        }
    }

    /// Lets the tail reuse the slots popped so far, and frees the segments that it has left.
    pub(super) fn release(&mut self) {
        // Release: pairs with `make_room`.
        self.segment.released.store(self.popped, Release);
        // The link is read first: once it is set, nothing more is pushed to the segment.
        while self.segment.next.get().is_some() && self.segment.receiver.is_empty() {
            self.leave_segment();
        }
    }

    #[cold]
    fn leave_segment(&mut self) -> bool {
        let Some(next) = self.segment.next.get() else { return false };
        (self.segment, self.popped) = (Arc::clone(next), 0);
        true
    }
}

#[cfg(all(test, not(tickbus_loom)))]
mod tests {
    use super::*;

    #[test]
    fn keeps_order_as_it_grows_and_shrinks() {
        let (mut tail, mut head) = pipe(2);
        (0..20).for_each(|item| tail.push(item));
        assert_eq!(tail.capacity, 16);
        tail.shrink();
        assert_eq!(tail.capacity, 2);
        tail.push(20);
        assert!((0..=20).all(|item| head.pop() == item));
    }

    #[test]
    fn reuses_released_slots_instead_of_growing() {
        let (mut tail, mut head) = pipe(2);
        for item in 0..10 {
            tail.push(item);
            assert_eq!(head.pop(), item);
            head.release();
        }
        assert_eq!(tail.capacity, 2);
    }

    #[test]
    fn release_frees_a_segment_that_the_tail_has_left() {
        let (mut tail, mut head) = pipe(1);
        (0..2).for_each(|item| tail.push(item));
        (0..2).for_each(|item| assert_eq!(head.pop(), item));
        let large = Arc::downgrade(&tail.segment);
        tail.shrink();
        head.release();
        assert!(large.upgrade().is_none());
    }
}
