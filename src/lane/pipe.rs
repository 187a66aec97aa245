//! A growing queue from one thread to another. Neither end ever spins.
//!
//! It is a chain of bounded crossbeam channels. Those spin when receiving from a slot that is being
//! filled, so the caller pops only what it knows was pushed. They also spin when sending to a slot
//! that is being emptied, so the tail adds a new channel instead.

use std::mem;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::sync::{AtomicU64, Handoff, Receiver, Sender, bounded};

/// Holds both ends of its channel, because disconnecting one takes a mutex inside crossbeam. This
/// way that happens only when the other thread has let go of the whole segment.
pub(super) struct Segment<T> {
    pub(super) capacity: usize,
    sender: Sender<T>,
    receiver: Receiver<T>,
    /// How many items the head has finished receiving.
    released: AtomicU64,
    next: Handoff<Arc<Segment<T>>>,
}

impl<T> Segment<T> {
    fn new(capacity: usize) -> Arc<Self> {
        let (sender, receiver) = bounded(capacity);
        Arc::new(Self {
            capacity,
            sender,
            receiver,
            released: AtomicU64::new(0),
            next: Handoff::new(),
        })
    }
}

pub(super) fn pipe<T>(capacity: usize) -> (Tail<T>, Head<T>) {
    let first = Segment::new(capacity);
    let head =
        Head { first: Arc::clone(&first), segment: Arc::clone(&first), popped: 0, moved: false };
    (Tail { segment: first, pushed: 0, limit: capacity as u64 }, head)
}

/// The end that pushes. Its counts are of the current segment.
///
/// The methods that add a segment return it. The caller keeps it until both ends have left it, so
/// that the head does not free it.
pub(super) struct Tail<T> {
    segment: Arc<Segment<T>>,
    pushed: u64,
    /// Up to this count, slots are known to be free.
    limit: u64,
}

impl<T> Tail<T> {
    /// Whether [`make_room`](Self::make_room) must be called before the next push.
    #[inline]
    pub(super) fn is_full(&self) -> bool {
        self.pushed == self.limit
    }

    #[inline]
    pub(super) fn push(&mut self, item: T) {
        self.pushed += 1;
        let sent = self.segment.sender.try_send(item).is_ok();
        assert!(sent, "a slot that was released is free");
    }

    pub(super) fn make_room(&mut self) -> Option<Arc<Segment<T>>> {
        // Acquire: the head's receives are complete before their slots are filled again.
        self.limit = self.segment.released.load(Acquire) + self.segment.capacity as u64;
        self.is_full().then(|| self.chain(self.segment.capacity * 2))
    }

    /// Moves to a smaller segment. The head follows when it pops the next item.
    pub(super) fn shrink_to(&mut self, capacity: usize) -> Option<Arc<Segment<T>>> {
        (self.segment.capacity > capacity).then(|| self.chain(capacity))
    }

    /// Moves both ends back to the first segment. The head must have popped every item.
    pub(super) fn rewind(&mut self, head: &mut Head<T>) {
        head.rewind();
        self.enter(Arc::clone(&head.first));
    }

    fn chain(&mut self, capacity: usize) -> Arc<Segment<T>> {
        let next = Segment::new(capacity);
        self.segment.next.put(Arc::clone(&next));
        self.enter(Arc::clone(&next));
        next
    }

    fn enter(&mut self, segment: Arc<Segment<T>>) {
        (self.pushed, self.limit) = (0, segment.capacity as u64);
        self.segment = segment;
    }
}

/// The end that pops.
pub(super) struct Head<T> {
    /// It lasts as long as the head, so that the tail does not free it.
    first: Arc<Segment<T>>,
    segment: Arc<Segment<T>>,
    popped: u64,
    /// It has left a segment since the last `release`.
    moved: bool,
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
            self.leave_segment();
        }
    }

    /// Lets the tail reuse the slots popped so far. Returns true if a segment has been left.
    pub(super) fn release(&mut self) -> bool {
        // Release: pairs with `make_room`.
        self.segment.released.store(self.popped, Release);
        mem::take(&mut self.moved)
    }

    /// Goes back to the first segment. Every item must have been popped.
    pub(super) fn rewind(&mut self) {
        (self.segment, self.popped) = (Arc::clone(&self.first), 0);
        // Relaxed: only the tail reads it, and it is the caller or is gone.
        self.first.released.store(0, Relaxed);
    }

    #[cold]
    fn leave_segment(&mut self) {
        (self.segment, self.popped, self.moved) = (self.segment.next.take(), 0, true);
    }
}

#[cfg(all(test, not(tickbus_loom)))]
mod tests {
    use super::*;

    fn push(tail: &mut Tail<u32>, item: u32) -> Option<Arc<Segment<u32>>> {
        let added = if tail.is_full() { tail.make_room() } else { None };
        tail.push(item);
        added
    }

    #[test]
    fn keeps_order_as_it_grows_and_shrinks() {
        let (mut tail, mut head) = pipe(2);
        let added: Vec<_> = (0..20).filter_map(|item| push(&mut tail, item)).collect();
        assert!(added.iter().map(|segment| segment.capacity).eq([4, 8, 16]));
        assert_eq!(tail.shrink_to(2).unwrap().capacity, 2);
        tail.push(20);
        assert!((0..=20).all(|item| head.pop() == item));
        assert!(added.iter().all(|segment| Arc::strong_count(segment) == 1));
    }

    #[test]
    fn reuses_released_slots_instead_of_growing() {
        let (mut tail, mut head) = pipe(2);
        for item in 0..10 {
            assert!(push(&mut tail, item).is_none());
            assert_eq!(head.pop(), item);
            assert!(!head.release());
        }
    }

    #[test]
    fn a_rewound_pipe_leaves_its_segment_and_grows_again() {
        let (mut tail, mut head) = pipe(1);
        for _ in 0..2 {
            tail.push(0);
            assert_eq!(head.pop(), 0);
            head.release();
            let added: Vec<_> = (1..3).filter_map(|item| push(&mut tail, item)).collect();
            assert!((1..3).all(|item| head.pop() == item) && head.release());
            tail.rewind(&mut head);
            assert!(matches!(&added[..], [segment] if Arc::strong_count(segment) == 1));
        }
    }
}
