//! The [stand-ins](super::stand_ins) for crossbeam's channel and rtrb's ring.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use loom::cell::UnsafeCell;
use loom::sync::atomic::AtomicUsize;
use parking_lot::Mutex as Unseen;
use rtrb::PushError;

/// A bounded channel that orders nothing, and fails wherever crossbeam's could spin.
///
/// Crossbeam spins when one end reaches a slot that the other is still using. Here each use of a
/// slot is an access to a loom cell, so loom objects unless the lane's own atomics put the two in
/// order.
pub(crate) struct Channel<T> {
    sent: AtomicUsize,
    inner: Unseen<Slots<T>>,
}

struct Slots<T> {
    cells: Vec<UnsafeCell<()>>,
    items: VecDeque<T>,
    received: usize,
}

pub(crate) type Sender<T> = Arc<Channel<T>>;
pub(crate) type Receiver<T> = Arc<Channel<T>>;

pub(crate) fn bounded<T>(capacity: usize) -> (Sender<T>, Receiver<T>) {
    let cells = (0..capacity).map(|_| UnsafeCell::new(())).collect();
    let inner = Unseen::new(Slots { cells, items: VecDeque::new(), received: 0 });
    let channel = Arc::new(Channel { sent: AtomicUsize::new(0), inner });
    (Arc::clone(&channel), channel)
}

impl<T> Channel<T> {
    pub(crate) fn try_send(&self, item: T) -> Result<(), T> {
        let sent = self.sent.fetch_add(1, Relaxed);
        let mut slots = self.inner.lock();
        if slots.items.len() == slots.cells.len() {
            return Err(item);
        }
        slots.cells[sent % slots.cells.len()].with_mut(|_| ());
        slots.items.push_back(item);
        Ok(())
    }

    pub(crate) fn try_recv(&self) -> Result<T, ()> {
        let mut slots = self.inner.lock();
        // Even a look at an empty slot spins, if a send has claimed it.
        slots.cells[slots.received % slots.cells.len()].with_mut(|_| ());
        let item = slots.items.pop_front().ok_or(())?;
        slots.received += 1;
        Ok(item)
    }
}

/// A ring that orders nothing, so an item is sure to be found only if the crate's own atomics say so.
pub(crate) struct RingBuffer<T> {
    pushed: AtomicUsize,
    /// Only `pop` counts here. Lanes read in chunks, and never ask whether a ring is full.
    popped: AtomicUsize,
    capacity: usize,
    /// How many items have been read, and the rest.
    inner: Unseen<(usize, VecDeque<T>)>,
}

pub(crate) type Producer<T> = Arc<RingBuffer<T>>;
pub(crate) type Consumer<T> = Arc<RingBuffer<T>>;

impl<T> RingBuffer<T> {
    pub(crate) fn new(capacity: usize) -> (Producer<T>, Consumer<T>) {
        let inner = Unseen::new((0, VecDeque::new()));
        let (pushed, popped) = (AtomicUsize::new(0), AtomicUsize::new(0));
        let ring = Arc::new(Self { pushed, popped, capacity, inner });
        (Arc::clone(&ring), ring)
    }

    pub(crate) fn is_abandoned(self: &Arc<Self>) -> bool {
        Arc::strong_count(self) == 1
    }

    pub(crate) fn buffer(&self) -> &Self {
        self
    }

    pub(crate) fn capacity(&self) -> usize {
        self.capacity
    }

    /// Like rtrb's, it may miss a recent `pop`.
    pub(crate) fn is_full(&self) -> bool {
        let popped = self.popped.load(Relaxed);
        let (read, items) = &*self.inner.lock();
        read + items.len() - popped == self.capacity
    }

    pub(crate) fn push(&self, item: T) -> Result<(), PushError<T>> {
        match &mut self.inner.lock().1 {
            items if items.len() == self.capacity => return Err(PushError::Full(item)),
            items => items.push_back(item),
        }
        self.pushed.fetch_add(1, Relaxed);
        Ok(())
    }

    pub(crate) fn pop(&self) -> Result<T, ()> {
        let pushed = self.pushed.load(Relaxed);
        let item = match &mut *self.inner.lock() {
            (read, _) if *read == pushed => return Err(()),
            (read, items) => {
                *read += 1;
                items.pop_front().unwrap()
            }
        };
        self.popped.fetch_add(1, Relaxed);
        Ok(item)
    }

    pub(crate) fn read_chunk(&self, count: usize) -> Result<Vec<T>, ()> {
        let pushed = self.pushed.load(Relaxed);
        let (read, items) = &mut *self.inner.lock();
        *read += count;
        if *read <= pushed { Ok(items.drain(..count).collect()) } else { Err(()) }
    }
}
