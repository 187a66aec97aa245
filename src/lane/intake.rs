//! All the lanes of a bus, as the owner sees them.

use std::sync::Arc;
use std::task::Waker;
use std::thread;

use super::hub::{Hub, Link};
use super::reader::Reader;
use crate::TimerId;
use crate::id::Issuer;
use crate::mail::{Blocks, Outbox};
use crate::util::{Faults, Map};

/// What became of a timer's id while it was in its lane.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Arrival {
    Valid,
    Cancelled,
    /// It was issued before [`Lanes::avoid_ids_below`], and may be a restored timer's too.
    Void,
}

pub(crate) struct Lanes<M> {
    hub: Arc<Hub<M>>,
    /// The last link whose lane has been adopted.
    link: Arc<Link<M>>,
    readers: Vec<Reader<M>>,
    by_serial: Map<u64, usize>,
    /// Lanes have come or gone since `readers` was put in order.
    changed: bool,
    armed: bool,
}

impl<M> Lanes<M> {
    pub(crate) fn new(lane_capacity: usize) -> Self {
        let (hub, link) = Hub::new(lane_capacity);
        Self {
            hub,
            link,
            readers: Vec::new(),
            by_serial: Map::default(),
            changed: false,
            armed: false,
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
        self.adopt();
        self.tidy();
    }

    /// Moves what one lane holds to `outbox` and `blocks`. False if there was nothing.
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

    /// Sorts the lanes, and forgets those that are finished.
    #[inline]
    pub(crate) fn tidy(&mut self) {
        if self.changed {
            self.changed = false;
            self.readers.retain(|reader| !reader.finished);
            self.readers.sort_unstable_by_key(|reader| reader.place);
            self.by_serial.clear();
            self.by_serial.extend(self.readers.iter().map(|reader| reader.place.1).zip(0..));
        }
    }

    /// New lanes join at the end, so this is safe in the middle of an intake.
    #[inline]
    fn adopt(&mut self) {
        // There are no more lanes than serial numbers. Without a bound, threads that keep opening
        // lanes could hold the drain here.
        for _ in 0..self.hub.serials() {
            let Some(reader) = Link::follow(&mut self.link) else { break };
            self.by_serial.insert(reader.place.1, self.readers.len());
            self.readers.push(*reader);
            self.changed = true;
        }
    }

    /// Cancels a timer that is still in a lane. False if it is in none.
    pub(crate) fn withdraw(&mut self, id: TimerId) -> bool {
        let Issuer::Producer { lane, count } = id.issuer() else { return false };
        self.adopt();
        let serial = lane.checked_sub(self.hub.id_base());
        let index = serial.and_then(|serial| self.by_serial.get(&serial));
        index.is_some_and(|&index| self.readers[index].withdraw(count))
    }

    /// Checks in a timer that was just pulled from `lane`.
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

    /// Keeps later timer ids clear of those of another bus, whose [`id_bound`](Self::id_bound) this is.
    pub(crate) fn avoid_ids_below(&mut self, bound: u64) {
        if self.hub.id_base() < bound {
            self.hub.set_id_base(bound.max(self.id_bound()));
        }
    }

    pub(crate) fn set_waker(&mut self, waker: Waker) {
        self.hub.set_waker(waker);
    }

    /// Asks the next send to call the waker. False if a lane holds something already.
    ///
    /// The hub is armed first. A send that comes before that in the hub's order is seen here, with
    /// its lane; one that comes after finds the hub armed; and one that does not look at the hub,
    /// having seen no alert, published before `alert` did.
    pub(crate) fn arm(&mut self) -> bool {
        self.hub.arm();
        self.armed = true;
        self.adopt();
        let empty = self.readers.iter().all(Reader::alert);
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
        for reader in &mut self.readers {
            if reader.end_window() {
                self.hub.count_shrink();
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
        self.adopt();
        let mut undelivered = Outbox::default();
        self.readers.iter_mut().for_each(|reader| reader.close(&mut undelivered));
        let mut faults = Faults::default();
        faults.clear(&mut undelivered.mail);
        faults.clear(&mut undelivered.requests);
        faults.finish(thread::panicking());
    }
}
