//! All the lanes of a bus, as the owner sees them.

use std::mem;
use std::sync::Arc;
use std::task::Waker;
use std::thread;

use super::garbage::Garbage;
use super::history::{CloneItem, History};
use super::hub::Hub;
use super::reader::Reader;
use super::shared::Lane;
use crate::TimerId;
use crate::id::Issuer;
use crate::mail::{Blocks, Outbox};
use crate::util::{Faults, Map};

/// What happened to a timer's id while it was in its lane.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Arrival {
    Valid,
    Cancelled,
    /// It was issued before [`Lanes::avoid_ids_below`], and may be a restored timer's too.
    Void,
}

pub(crate) struct Lanes<M> {
    hub: Arc<Hub<M>>,
    /// The newest lane that the bus knows of, and how many it has seen in all.
    newest: Option<Arc<Lane<M>>>,
    opened: u64,
    readers: Vec<Reader<M>>,
    by_serial: Map<u64, usize>,
    /// Lanes have come or gone since `readers` was put in order.
    changed: bool,
    armed: bool,
    garbage: Garbage<M>,
    pub(crate) history: History<M>,
}

impl<M> Lanes<M> {
    pub(crate) fn new(lane_capacity: usize) -> Self {
        Self {
            hub: Hub::new(lane_capacity),
            newest: None,
            opened: 0,
            readers: Vec::new(),
            by_serial: Map::default(),
            changed: false,
            armed: false,
            garbage: Garbage::new(),
            history: History::default(),
        }
    }

    pub(crate) fn hub(&self) -> &Arc<Hub<M>> {
        &self.hub
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.readers.len()
    }

    /// Starts an intake: the lanes `0..len()` are now in the order to [`pull`](Self::pull) them.
    #[inline]
    pub(crate) fn begin(&mut self) {
        self.disarm();
        self.add_new_lanes();
        self.tidy();
        self.garbage.hand_over(&self.hub.bin);
    }

    /// Moves what one lane holds to `outbox` and `blocks`. Returns false if it was empty.
    #[inline]
    pub(crate) fn pull(
        &mut self,
        lane: usize,
        outbox: &mut Outbox<M>,
        blocks: &mut Blocks<M>,
    ) -> bool {
        let reader = &mut self.readers[lane];
        let any = reader.pull(outbox, blocks);
        self.changed |= reader.finished;
        any
    }

    /// Set for a lane whose contents are taken in again after a rollback.
    #[inline]
    pub(crate) fn redelivery(&self, lane: usize) -> Option<CloneItem<M>> {
        self.readers[lane].lane.redelivery
    }

    /// The rank of the producer that a lane belongs to.
    pub(crate) fn producer(&self, lane: usize) -> u64 {
        self.readers[lane].place.0
    }

    /// Whether a lane has to wait, as something that its producer sent earlier is yet to be redelivered.
    pub(crate) fn would_overtake(&self, lane: usize) -> bool {
        self.redelivery(lane).is_some() && self.history.has_undone_of(self.producer(lane))
    }

    /// Sorts the lanes, and forgets those that are finished.
    #[inline]
    pub(crate) fn tidy(&mut self) {
        if self.changed {
            self.reorder();
        }
    }

    #[cold]
    fn reorder(&mut self) {
        self.changed = false;
        for reader in self.readers.extract_if(.., |reader| reader.finished) {
            self.garbage.add(reader.lane);
        }
        self.readers.sort_unstable_by_key(|reader| reader.place);
        self.by_serial.clear();
        self.by_serial.extend(self.readers.iter().map(|reader| reader.place.1).zip(0..));
    }

    /// Adds newly opened lanes. They go at the end, so this is safe in the middle of an intake.
    #[inline]
    fn add_new_lanes(&mut self) {
        // The count is read once, or threads that keep opening lanes could hold the drain here.
        let opened = self.hub.opened();
        for _ in mem::replace(&mut self.opened, opened)..opened {
            let lane = self.hub.link_after(self.newest.as_deref()).take();
            self.by_serial.insert(lane.place.1, self.readers.len());
            self.readers.push(Reader::new(Arc::clone(&lane)));
            self.newest = Some(lane);
            self.changed = true;
        }
    }

    /// Cancels a timer that is still in a lane, or is to be redelivered. Returns false if it is neither.
    pub(crate) fn withdraw(&mut self, id: TimerId) -> bool {
        let Issuer::Producer { lane, count } = id.issuer() else { return false };
        self.add_new_lanes();
        let serial = lane.checked_sub(self.hub.id_base());
        let index = serial.and_then(|serial| self.by_serial.get(&serial));
        index.is_some_and(|&index| self.readers[index].withdraw(count)) || self.history.withdraw(id)
    }

    /// Checks the id of a timer that was just pulled from `lane`.
    #[inline]
    pub(crate) fn arrive(&mut self, lane: usize, id: TimerId) -> Arrival {
        let reader = &mut self.readers[lane];
        match id.issuer() {
            Issuer::Producer { count, .. } if !reader.arrive(count) => Arrival::Cancelled,
            Issuer::Producer { lane, .. } if lane == self.hub.id_base() + reader.place.1 => {
                Arrival::Valid
            }
            _ => Arrival::Void,
        }
    }

    /// A bound on the lane numbers in all the timer ids issued so far.
    pub(crate) fn id_bound(&self) -> u64 {
        self.hub.id_base() + self.hub.serials()
    }

    /// Makes later timer ids differ from another bus's, given its [`id_bound`](Self::id_bound).
    pub(crate) fn avoid_ids_below(&mut self, bound: u64) {
        if self.hub.id_base() < bound {
            self.hub.set_id_base(bound.max(self.id_bound()));
        }
    }

    pub(crate) fn set_waker(&mut self, waker: Waker) {
        self.hub.set_waker(waker);
    }

    /// Asks the next send to call the waker. Returns false if a lane holds something already.
    ///
    /// The hub is armed before the lanes. A send that checked the hub earlier is seen here, and one
    /// that checks it later finds it armed. A send that skips the hub saw no `WAKE` flag, so it was
    /// published before the flag was set, and is seen here too.
    pub(crate) fn arm(&mut self) -> bool {
        self.hub.arm();
        self.armed = true;
        self.add_new_lanes();
        let empty = self.readers.iter().all(Reader::request_wake);
        if !empty {
            self.disarm();
        }
        empty
    }

    #[inline]
    fn disarm(&mut self) {
        if self.armed {
            self.armed = false;
            self.hub.disarm();
        }
    }

    /// Ends a window of drains, and gives back the memory that it did not need.
    pub(crate) fn end_window(&mut self) {
        let has_garbage = self.garbage.end_window(&self.hub.bin);
        for reader in &mut self.readers {
            if reader.end_window() {
                self.hub.count_shrink();
            }
            if has_garbage {
                reader.ask_to_free();
            }
        }
        self.readers.shrink_to(2 * self.readers.len() + 16);
        self.by_serial.shrink_to(2 * self.readers.len() + 16);
    }
}

impl<M> Drop for Lanes<M> {
    /// Every lane is closed, and every waiter woken, before any message's `Drop` runs.
    fn drop(&mut self) {
        self.hub.close();
        self.add_new_lanes();
        let mut undelivered = Outbox::default();
        let close = |reader: &mut Reader<M>| reader.close(&mut undelivered);
        let _queues: Vec<_> = self.readers.iter_mut().map(close).collect();
        self.hub.bin.close();
        let mut faults = Faults::default();
        faults.clear(&mut undelivered.mail);
        faults.clear(&mut undelivered.requests);
        self.history.forget_through(u64::MAX, &mut faults);
        faults.finish(thread::panicking());
    }
}
