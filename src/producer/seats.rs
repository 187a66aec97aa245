//! The lanes of a shared producer: one seat for each thread index.
//!
//! Only producers take these locks, and nearly always just the seat's own thread.

use std::cell::Cell;
use std::sync::OnceLock;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use crossbeam_utils::CachePadded;
use parking_lot::ReentrantMutex;

use super::thread_index;
use crate::lane::{Arc, Hub, Writer};

struct Seat<M> {
    /// Empty while the writer is leased. Reentrant, because a waker or a message's `Drop` can send
    /// in the middle of a send.
    writer: ReentrantMutex<Cell<Option<Box<Writer<M>>>>>,
    /// For a send that finds the writer leased.
    overflow: LazySeat<M>,
}

type LazySeat<M> = OnceLock<Box<CachePadded<Seat<M>>>>;

pub(super) struct Seats<M> {
    pub(super) hub: Arc<Hub<M>>,
    /// This producer's place among the bus's producers.
    rank: u64,
    /// Row `r` has `2^r` seats, so that the table grows without moving any.
    rows: [OnceLock<Box<[LazySeat<M>]>>; 32],
    /// The hub's count of requests to shrink, as last acted on. Relaxed: it is only a hint.
    shrinks: AtomicU64,
}

impl<M> Seats<M> {
    pub(super) fn new(hub: &Arc<Hub<M>>) -> Self {
        Self {
            hub: Arc::clone(hub),
            rank: hub.next_serial(),
            rows: [const { OnceLock::new() }; 32],
            shrinks: AtomicU64::new(hub.shrinks()),
        }
    }

    /// Runs one send on this thread's lane.
    ///
    /// The lock is held throughout, so an exiting thread and the heir to its index take turns on
    /// one lane, and the messages of each stay in order.
    #[inline]
    pub(super) fn with<R>(&self, send: impl FnOnce(&mut Writer<M>) -> R) -> R {
        let mut seat = self.own_seat();
        loop {
            let cell = seat.writer.lock();
            if let Some(writer) = cell.take() {
                return send(Loan { cell: &cell, writer: Some(writer) }.writer());
            }
            seat = self.open(&seat.overflow);
        }
    }

    /// Takes this thread's lane for longer than one send.
    pub(super) fn lease(&self) -> Lease<'_, M> {
        let mut seat = self.own_seat();
        loop {
            if let Some(writer) = seat.writer.lock().take() {
                return Lease { seat, writer: Some(writer) };
            }
            seat = self.open(&seat.overflow);
        }
    }

    #[inline]
    fn own_seat(&self) -> &Seat<M> {
        if self.shrinks.load(Relaxed) != self.hub.shrinks() {
            self.shrink_idle_lanes();
        }
        let number = thread_index::current() + 1;
        let width: usize = 1 << number.ilog2();
        let row = self.rows[number.ilog2() as usize]
            .get_or_init(|| (0..width).map(|_| OnceLock::new()).collect());
        self.open(&row[number - width])
    }

    #[inline]
    fn open<'a>(&self, seat: &'a LazySeat<M>) -> &'a Seat<M> {
        seat.get_or_init(|| {
            let writer = Box::new(Writer::open(&self.hub, Some(self.rank)));
            let writer = ReentrantMutex::new(Cell::new(Some(writer)));
            Box::new(CachePadded::new(Seat { writer, overflow: OnceLock::new() }))
        })
    }

    /// A lane shrinks at its next send, and the thread that filled it may never send again.
    #[cold]
    fn shrink_idle_lanes(&self) {
        self.shrinks.store(self.hub.shrinks(), Relaxed);
        for mut next in self.rows.iter().filter_map(OnceLock::get).flatten() {
            while let Some(seat) = next.get() {
                if let Some(cell) = seat.writer.try_lock()
                    && let Some(mut writer) = cell.take()
                {
                    writer.shrink_if_asked();
                    cell.set(Some(writer));
                }
                next = &seat.overflow;
            }
        }
    }
}

/// A writer out of its locked seat. It goes back even if the send panics.
struct Loan<'a, M> {
    cell: &'a Cell<Option<Box<Writer<M>>>>,
    writer: Option<Box<Writer<M>>>,
}

impl<M> Loan<'_, M> {
    #[inline]
    fn writer(&mut self) -> &mut Writer<M> {
        self.writer.as_mut().expect("held until dropped")
    }
}

impl<M> Drop for Loan<'_, M> {
    #[inline]
    fn drop(&mut self) {
        self.cell.set(self.writer.take());
    }
}

/// A writer out of its seat, which is left unlocked.
pub(super) struct Lease<'a, M> {
    seat: &'a Seat<M>,
    writer: Option<Box<Writer<M>>>,
}

impl<M> Lease<'_, M> {
    #[inline]
    pub(super) fn writer(&mut self) -> &mut Writer<M> {
        self.writer.as_mut().expect("held until dropped")
    }
}

impl<M> Drop for Lease<'_, M> {
    fn drop(&mut self) {
        self.seat.writer.lock().set(self.writer.take());
    }
}
