//! The order in which a topic's listeners are offered a message.

use std::cmp::Reverse;

use crate::util::{Forest, Toward, clone_in_place};

/// Places among a topic's subscribers: the highest priority first, and then the lowest place. It is
/// kept from one offer to the next, so that an offer costs only the calls that it makes.
#[derive(Default)]
pub(super) struct OfferOrder {
    /// One tree, of the places that have a priority.
    forest: Forest,
    /// By place, up to the last that an offer has seen. `None` for a hole or an inbox.
    priorities: Vec<Option<i32>>,
    /// Places that a copy has changed. They count as holes until the next offer looks at them.
    stale: Vec<u32>,
}

clone_in_place!(OfferOrder { forest, priorities, stale });

impl OfferOrder {
    /// How many places it covers.
    fn len(&self) -> usize {
        self.priorities.len()
    }

    pub(super) fn capacity(&self) -> usize {
        self.priorities.capacity()
    }

    pub(super) fn clear(&mut self) {
        self.priorities.clear();
        self.stale.clear();
    }

    /// Covers no more than `len` places.
    pub(super) fn truncate(&mut self, len: usize) {
        (len..self.len()).for_each(|place| self.update(place, None));
        self.priorities.truncate(len);
    }

    /// Call when a place gets another subscriber, which may be an inbox.
    pub(super) fn mark_stale(&mut self, place: usize) {
        if self.stale.len() >= self.len() {
            self.clear();
        } else if place < self.len() {
            self.update(place, None);
            self.stale.reserve(self.len() - self.stale.len());
            self.stale.push(place as u32);
        }
    }

    /// Covers the first `len` places, as `priority` gives those that are new or stale.
    #[inline]
    pub(super) fn complete(&mut self, len: usize, priority: impl Fn(usize) -> Option<i32>) {
        while let Some(place) = self.stale.pop().map(|place| place as usize) {
            if let Some(hole @ None) = self.priorities.get_mut(place) {
                *hole = priority(place);
                self.insert(place);
            }
        }
        (self.len()..len).for_each(|place| self.push(priority(place)));
    }

    /// Covers one more place.
    fn push(&mut self, priority: Option<i32>) {
        if self.priorities.is_empty() {
            self.forest.reset(1);
        }
        self.priorities.push(priority);
        self.insert(self.len() - 1);
    }

    /// Changes the priority of a listener's place, or with `None` makes it a hole. Other places are
    /// left as they are.
    pub(super) fn update(&mut self, place: usize, priority: Option<i32>) {
        if let Some(old @ Some(_)) = self.priorities.get_mut(place) {
            *old = priority;
            self.forest.remove(place as u32);
            self.insert(place);
        }
    }

    fn insert(&mut self, place: usize) {
        let key = |place: usize| (Reverse(self.priorities[place]), place);
        if self.priorities[place].is_some() {
            self.forest.insert(0, place as u32, |other| key(other as usize) < key(place));
        }
    }

    pub(super) fn places(&self) -> impl Iterator<Item = usize> {
        let walk = (self.len() > 0).then(|| self.forest.walk(0, Toward::Higher, |_| false));
        walk.into_iter().flatten().map(|place| place as usize)
    }
}
