//! The lanes of a shared producer: one lane for each thread index.
//!
//! Only producers take these locks, and nearly always just the lane's own thread.

use std::array;
use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use crossbeam_utils::CachePadded;

use super::thread_index;
use crate::lane::sync::{AtomicU64, OnceLock, ReentrantMutex};
use crate::lane::{CloneItem, Hub, Writer};

struct ThreadLane<M> {
    /// Reentrant, because a waker or a message's `Drop` can send in the middle of a send.
    access: ReentrantMutex<LaneAccess<M>>,
    /// The lane for a send that finds the writer in use.
    overflow: LazyLane<M>,
}

/// Decides who may use a lane. An exiting thread can share its index with a newer one. It must never
/// make the newer thread change lanes, which would reorder that thread's messages.
struct LaneAccess<M> {
    /// Empty while the writer is in use.
    writer: Cell<Option<Box<Writer<M>>>>,
    /// The epoch of the newest thread that has used this lane.
    latest_epoch: Cell<u64>,
    /// An older thread had the writer when the newest first sent, so that one keeps to the overflow.
    uses_overflow: Cell<bool>,
}

impl<M> LaneAccess<M> {
    /// Takes the writer for one send.
    #[inline]
    fn take(&self, epoch: u64) -> Option<Box<Writer<M>>> {
        let writer = self.writer.take();
        if epoch > self.latest_epoch.get() {
            self.latest_epoch.set(epoch);
            self.uses_overflow.set(writer.is_none());
        } else if self.uses_overflow.get() && epoch == self.latest_epoch.get() {
            self.writer.set(writer);
            return None;
        }
        writer
    }

    /// Takes the writer for longer. Returns `None` if a newer thread now has this index.
    fn check_out(&self, epoch: u64) -> Option<Box<Writer<M>>> {
        if epoch < self.latest_epoch.get() { None } else { self.take(epoch) }
    }
}

type LazyLane<M> = OnceLock<Box<CachePadded<ThreadLane<M>>>>;

pub(super) struct ThreadLanes<M> {
    pub(super) hub: Arc<Hub<M>>,
    /// This producer's place among the bus's producers.
    rank: u64,
    pub(super) redelivery: Option<CloneItem<M>>,
    /// Row `r` has `2^r` lanes, so that the table grows without moving any.
    rows: [OnceLock<Box<[LazyLane<M>]>>; 32],
    /// The hub's count of requests to shrink, as last acted on. Relaxed: it guards no data.
    shrinks: AtomicU64,
}

impl<M> ThreadLanes<M> {
    pub(super) fn new(hub: &Arc<Hub<M>>) -> Self {
        Self::with_rank(hub, hub.next_serial(), None)
    }

    /// Lanes that follow these in each intake, and are redelivered.
    pub(super) fn redelivering(&self, clone: CloneItem<M>) -> Self {
        Self::with_rank(&self.hub, self.rank, Some(clone))
    }

    fn with_rank(hub: &Arc<Hub<M>>, rank: u64, redelivery: Option<CloneItem<M>>) -> Self {
        Self {
            hub: Arc::clone(hub),
            rank,
            redelivery,
            rows: array::from_fn(|_| OnceLock::new()),
            shrinks: AtomicU64::new(hub.shrinks()),
        }
    }

    /// Runs one send on this thread's lane.
    ///
    /// The lock is held throughout, so an exiting thread and a newer one with its index take turns
    /// on one lane, and the messages of each stay in order.
    #[inline]
    pub(super) fn with<R>(&self, send: impl FnOnce(&mut Writer<M>) -> R) -> R {
        let thread = thread_index::current();
        let mut lane = self.lane(thread.index);
        loop {
            let access = lane.access.lock();
            if let Some(writer) = access.take(thread.epoch) {
                return send(SendGuard { cell: &access.writer, writer: Some(writer) }.writer());
            }
            lane = self.open(&lane.overflow);
        }
    }

    /// Takes this thread's lane for longer than one send.
    pub(super) fn check_out(&self) -> WriterGuard<'_, M> {
        let thread = thread_index::current();
        let mut lane = self.lane(thread.index);
        loop {
            if let Some(writer) = lane.access.lock().check_out(thread.epoch) {
                return WriterGuard { lane, writer: Some(writer) };
            }
            lane = self.open(&lane.overflow);
        }
    }

    #[inline]
    fn lane(&self, index: usize) -> &ThreadLane<M> {
        if self.shrinks.load(Relaxed) != self.hub.shrinks() {
            self.shrink_idle_lanes();
        }
        let number = index + 1;
        let width: usize = 1 << number.ilog2();
        let row = self.rows[number.ilog2() as usize]
            .get_or_init(|| (0..width).map(|_| OnceLock::new()).collect());
        self.open(&row[number - width])
    }

    #[inline]
    fn open<'a>(&self, lane: &'a LazyLane<M>) -> &'a ThreadLane<M> {
        lane.get_or_init(|| {
            let writer = Box::new(Writer::open(&self.hub, Some(self.rank), self.redelivery));
            let access = ReentrantMutex::new(LaneAccess {
                writer: Cell::new(Some(writer)),
                latest_epoch: Cell::new(0),
                uses_overflow: Cell::new(false),
            });
            Box::new(CachePadded::new(ThreadLane { access, overflow: OnceLock::new() }))
        })
    }

    /// A lane shrinks at its next send, and the thread that filled it may never send again.
    #[cold]
    fn shrink_idle_lanes(&self) {
        self.shrinks.store(self.hub.shrinks(), Relaxed);
        for mut next in self.rows.iter().filter_map(OnceLock::get).flatten() {
            while let Some(lane) = next.get() {
                if let Some(access) = lane.access.try_lock()
                    && let Some(mut writer) = access.writer.take()
                {
                    writer.free_if_asked();
                    access.writer.set(Some(writer));
                }
                next = &lane.overflow;
            }
        }
    }
}

/// A writer taken for one send, with its lane locked. It is put back even if the send panics.
struct SendGuard<'a, M> {
    cell: &'a Cell<Option<Box<Writer<M>>>>,
    writer: Option<Box<Writer<M>>>,
}

impl<M> SendGuard<'_, M> {
    #[inline]
    fn writer(&mut self) -> &mut Writer<M> {
        self.writer.as_mut().expect("held until dropped")
    }
}

impl<M> Drop for SendGuard<'_, M> {
    #[inline]
    fn drop(&mut self) {
        self.cell.set(self.writer.take());
    }
}

/// A writer taken for a batch or a wait, with its lane unlocked. It is put back on drop.
pub(super) struct WriterGuard<'a, M> {
    lane: &'a ThreadLane<M>,
    writer: Option<Box<Writer<M>>>,
}

impl<M> WriterGuard<'_, M> {
    #[inline]
    pub(super) fn writer(&mut self) -> &mut Writer<M> {
        self.writer.as_mut().expect("held until dropped")
    }
}

impl<M> Drop for WriterGuard<'_, M> {
    fn drop(&mut self) {
        self.lane.access.lock().writer.set(self.writer.take());
    }
}
