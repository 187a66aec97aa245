//! Copying the subscriptions, at a cost that follows how many of them differ.
//!
//! A copy has every subscriber in the same place as its source. The order of its lists, and of each
//! listener's links, may be its own: no result depends on those.

use std::collections::hash_map::Entry;
use std::mem;

use super::{Subscription, Topics, list_of};
use crate::{ListenerId, Topic};

impl Clone for Topics {
    fn clone(&self) -> Self {
        let mut copy = Self::default();
        copy.clone_from(self);
        copy
    }

    #[inline]
    fn clone_from(&mut self, source: &Self) {
        if !self.history.is_copy_of(&source.history) {
            self.copy_subscriptions(source);
        }
        if self.owes_any() || source.owes_any() {
            self.owed.clone_from(&source.owed);
        }
    }
}

impl Topics {
    #[inline(never)]
    fn copy_subscriptions(&mut self, source: &Self) {
        let mut history = mem::take(&mut self.history);
        let fork = history.fork(&source.history);
        if let Some(fork) = fork {
            let differences = history.differences(&source.history, fork);
            differences.for_each(|(id, topic)| self.copy_one(source, id, topic));
        } else {
            self.by_topic.clone_from(&source.by_topic);
            self.lists.clone_from(&source.lists);
            self.free_lists.clone_from(&source.free_lists);
            self.subscriptions.clone_from(&source.subscriptions);
            self.first.clone_from(&source.first);
        }
        history.follow(&source.history, fork, source.subscriptions());
        self.history = history;
        (self.digest, self.priorities) = (source.digest.clone(), source.priorities);
        if fork.is_some() {
            self.shrink();
        }
    }

    /// Makes one subscription, and the length of its topic's list, what they are in `source`.
    fn copy_one(&mut self, source: &Self, id: ListenerId, topic: Topic) {
        // Not `remove`: with a second caller it is no longer inlined into `unsubscribe`.
        let old = match self.subscriptions.entry((id, topic)) {
            Entry::Occupied(entry) => Some(entry.remove()),
            Entry::Vacant(_) => None,
        };
        old.into_iter().for_each(|old| self.unlink(id, old));
        let theirs = source.subscribers(topic);
        let index = list_of(&mut self.by_topic, &mut self.lists, &mut self.free_lists, topic);
        let list = &mut self.lists[index];
        list.resize(theirs.places.len());
        (list.len, list.digest) = (theirs.len, theirs.digest.clone());
        // Another may have been copied to its place already.
        if let Some(old) = old.filter(|old| list.places.get(old.place) == Some(&Some(id))) {
            list.set(old.place, None);
        }
        if let Some(&Subscription { place, priority, .. }) = source.subscriptions.get(&(id, topic))
        {
            list.set(place, Some(id));
            let next = self.first.insert(id, topic);
            self.subscriptions
                .insert((id, topic), Subscription { place, priority, previous: None, next });
            self.set_previous(id, next, Some(topic));
        } else if theirs.len == 0 {
            self.by_topic.remove(&topic);
            self.free_lists.push(index);
        }
    }
}
