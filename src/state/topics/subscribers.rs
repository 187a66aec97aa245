//! The subscribers of one topic.

use super::Memo;
use super::offer_order::OfferOrder;
use crate::ListenerId;
use crate::util::clone_in_place;

/// A topic's subscribers, in the order that they subscribed.
#[derive(Default)]
pub(crate) struct Subscribers {
    /// One that leaves makes a hole, until the holes are the greater part.
    pub(crate) places: Vec<Option<ListenerId>>,
    pub(super) len: usize,
    /// Made by the first offer.
    offer_order: Option<Box<OfferOrder>>,
    pub(super) digest: Memo,
}

clone_in_place!(Subscribers { places, len, offer_order, digest });

pub(super) static NOBODY: Subscribers =
    Subscribers { places: Vec::new(), len: 0, offer_order: None, digest: Memo::new() };

impl Subscribers {
    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.len
    }

    /// A subscriber about `rank` from the first, for sampling. `None` if that hits a hole.
    pub(crate) fn near(&self, rank: u64) -> Option<ListenerId> {
        let place = (rank * self.places.len() as u64).checked_div(self.len as u64)?;
        self.places[place as usize]
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = ListenerId> {
        self.places.iter().flatten().copied()
    }

    /// The listeners in the order of an offer. Call [`prepare_offer`](super::Topics::prepare_offer)
    /// first.
    pub(crate) fn by_priority(&self) -> impl Iterator<Item = ListenerId> {
        let places = self.offer_order.iter().flat_map(|order| order.places());
        places.filter_map(|place| self.places[place])
    }

    /// `priority` gives `None` for an inbox.
    pub(super) fn prepare_offer(&mut self, priority: impl Fn(ListenerId) -> Option<i32>) {
        let order = self.offer_order.get_or_insert_default();
        order.complete(self.places.len(), |place| self.places[place].and_then(&priority));
    }

    #[inline]
    pub(super) fn update_offer_order(&mut self, place: usize, priority: Option<i32>) {
        if let Some(order) = &mut self.offer_order {
            order.update(place, priority);
        }
    }

    /// Returns its place.
    #[inline]
    pub(super) fn push(&mut self, id: ListenerId) -> usize {
        let place = self.places.len();
        self.places.push(Some(id));
        (self.len, self.digest) = (self.len + 1, Memo::new());
        place
    }

    /// Returns true if it closed the holes, which gives the others new places.
    #[inline]
    pub(super) fn vacate(&mut self, place: usize) -> bool {
        self.places[place] = None;
        (self.len, self.digest) = (self.len - 1, Memo::new());
        self.update_offer_order(place, None);
        let is_sparse = self.places.len() > 2 * self.len;
        if is_sparse {
            self.places.retain(Option::is_some);
            let room = 4 * self.len + 64;
            self.places.shrink_to(room);
            self.offer_order.take_if(|order| order.capacity() > room);
            self.offer_order.iter_mut().for_each(|order| order.clear());
        }
        is_sparse
    }

    /// For a copy, which sets the length and the digest itself.
    pub(super) fn resize(&mut self, places: usize) {
        self.places.resize(places, None);
        self.offer_order.iter_mut().for_each(|order| order.truncate(places));
    }

    /// For a copy, like [`resize`](Self::resize).
    pub(super) fn set(&mut self, place: usize, subscriber: Option<ListenerId>) {
        self.places[place] = subscriber;
        self.offer_order.iter_mut().for_each(|order| order.mark_stale(place));
    }
}
