//! The lanes of a shared producer: one seat for each thread index.
//!
//! Only producers take these locks, and nearly always just the seat's own thread.

use std::array;
use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use crossbeam_utils::CachePadded;

use super::thread_index;
use crate::lane::sync::{AtomicU64, OnceLock, ReentrantMutex};
use crate::lane::{Hub, Writer};

struct Seat<M> {
    /// Reentrant, because a waker or a message's `Drop` can send in the middle of a send.
    tenancy: ReentrantMutex<Tenancy<M>>,
    /// For a send that finds the writer leased.
    overflow: LazySeat<M>,
}

/// Who may use a seat. A thread that changed lanes would lose its order, so nothing that an exiting
/// thread does may move the heir to its index from one seat to another.
struct Tenancy<M> {
    /// Empty while the writer is in use.
    writer: Cell<Option<Box<Writer<M>>>>,
    /// The tenure of the latest thread to come here.
    tenant: Cell<u64>,
    /// The tenant first found the writer leased to an earlier thread, and stays with the overflow.
    shunned: Cell<bool>,
}

impl<M> Tenancy<M> {
    /// The writer, for one send.
    #[inline]
    fn borrow(&self, tenure: u64) -> Option<Box<Writer<M>>> {
        let writer = self.writer.take();
        if tenure > self.tenant.get() {
            self.tenant.set(tenure);
            self.shunned.set(writer.is_none());
        } else if self.shunned.get() && tenure == self.tenant.get() {
            self.writer.set(writer);
            return None;
        }
        writer
    }

    /// The writer, to keep while the seat is unlocked: not for a thread whose heir has come.
    fn lease(&self, tenure: u64) -> Option<Box<Writer<M>>> {
        if tenure < self.tenant.get() { None } else { self.borrow(tenure) }
    }
}

type LazySeat<M> = OnceLock<Box<CachePadded<Seat<M>>>>;

pub(super) struct Seats<M> {
    pub(super) hub: Arc<Hub<M>>,
    /// This producer's place among the bus's producers.
    rank: u64,
    /// Row `r` has `2^r` seats, so that the table grows without moving any.
    rows: [OnceLock<Box<[LazySeat<M>]>>; 32],
    /// The hub's count of requests to shrink, as last acted on. Relaxed: it guards no data.
    shrinks: AtomicU64,
}

impl<M> Seats<M> {
    pub(super) fn new(hub: &Arc<Hub<M>>) -> Self {
        Self {
            hub: Arc::clone(hub),
            rank: hub.next_serial(),
            rows: array::from_fn(|_| OnceLock::new()),
            shrinks: AtomicU64::new(hub.shrinks()),
        }
    }

    /// Runs one send on this thread's lane.
    ///
    /// The lock is held throughout, so an exiting thread and the heir to its index take turns on
    /// one lane, and the messages of each stay in order.
    #[inline]
    pub(super) fn with<R>(&self, send: impl FnOnce(&mut Writer<M>) -> R) -> R {
        let ticket = thread_index::current();
        let mut seat = self.seat(ticket.index);
        loop {
            let tenancy = seat.tenancy.lock();
            if let Some(writer) = tenancy.borrow(ticket.tenure) {
                return send(Loan { cell: &tenancy.writer, writer: Some(writer) }.writer());
            }
            seat = self.open(&seat.overflow);
        }
    }

    /// Takes this thread's lane for longer than one send.
    pub(super) fn lease(&self) -> Lease<'_, M> {
        let ticket = thread_index::current();
        let mut seat = self.seat(ticket.index);
        loop {
            if let Some(writer) = seat.tenancy.lock().lease(ticket.tenure) {
                return Lease { seat, writer: Some(writer) };
            }
            seat = self.open(&seat.overflow);
        }
    }

    #[inline]
    fn seat(&self, index: usize) -> &Seat<M> {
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
    fn open<'a>(&self, seat: &'a LazySeat<M>) -> &'a Seat<M> {
        seat.get_or_init(|| {
            let writer = Box::new(Writer::open(&self.hub, Some(self.rank)));
            let tenancy = ReentrantMutex::new(Tenancy {
                writer: Cell::new(Some(writer)),
                tenant: Cell::new(0),
                shunned: Cell::new(false),
            });
            Box::new(CachePadded::new(Seat { tenancy, overflow: OnceLock::new() }))
        })
    }

    /// A lane shrinks at its next send, and the thread that filled it may never send again.
    #[cold]
    fn shrink_idle_lanes(&self) {
        self.shrinks.store(self.hub.shrinks(), Relaxed);
        for mut next in self.rows.iter().filter_map(OnceLock::get).flatten() {
            while let Some(seat) = next.get() {
                if let Some(tenancy) = seat.tenancy.try_lock()
                    && let Some(mut writer) = tenancy.writer.take()
                {
                    writer.shrink_if_asked();
                    tenancy.writer.set(Some(writer));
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
        self.seat.tenancy.lock().writer.set(self.writer.take());
    }
}
