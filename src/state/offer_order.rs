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
}

clone_in_place!(OfferOrder { forest, priorities });

impl OfferOrder {
    /// How many places it covers.
    pub(super) fn len(&self) -> usize {
        self.priorities.len()
    }

    pub(super) fn capacity(&self) -> usize {
        self.priorities.capacity()
    }

    pub(super) fn clear(&mut self) {
        self.priorities.clear();
    }

    /// Covers one more place.
    pub(super) fn push(&mut self, priority: Option<i32>) {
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
