//! Subscriptions. A change takes constant time on average, or logarithmic in a topic with offers.

mod copy;
mod digest;
mod history;
mod offer_order;
mod subscribers;

use std::collections::hash_map::Entry;
use std::mem;

use crate::util::{Map, Set};
use crate::{ListenerId, Topic};
use digest::{Memo, Priorities};
use history::History;
use subscribers::{NOBODY, Subscribers};

/// A listener's subscriptions form a linked list through the table, so that removing it finds them
/// with no allocation for each listener.
#[derive(Clone, Copy)]
struct Subscription {
    place: usize,
    priority: i32,
    previous: Option<Topic>,
    next: Option<Topic>,
}

#[derive(Default)]
pub(crate) struct Topics {
    /// Indexes `lists`, for the topics that have a subscriber.
    by_topic: Map<Topic, usize>,
    lists: Vec<Subscribers>,
    free_lists: Vec<usize>,
    subscriptions: Map<(ListenerId, Topic), Subscription>,
    first: Map<ListenerId, Topic>,
    /// The subscriptions that have yet to be given their topic's last value.
    owed: Set<(ListenerId, Topic)>,
    history: History,
    /// Of all the lists.
    digest: Memo,
    priorities: Priorities,
}

impl Topics {
    #[inline]
    pub(crate) fn subscribers(&self, topic: Topic) -> &Subscribers {
        self.by_topic.get(&topic).map_or(&NOBODY, |&list| &self.lists[list])
    }

    /// The topics that have a subscriber, in no order.
    pub(crate) fn iter(&self) -> impl Iterator<Item = Topic> {
        self.by_topic.keys().copied()
    }

    /// How many there are, over all topics.
    pub(crate) fn subscriptions(&self) -> usize {
        self.subscriptions.len()
    }

    pub(crate) fn has(&self, id: ListenerId, topic: Topic) -> bool {
        self.subscriptions.contains_key(&(id, topic))
    }

    /// The priority of a subscriber.
    pub(crate) fn priority(&self, id: ListenerId, topic: Topic) -> i32 {
        self.subscriptions[&(id, topic)].priority
    }

    /// Notes that a subscriber is to get the topic's last value. False if that was noted already.
    pub(crate) fn owe(&mut self, id: ListenerId, topic: Topic) -> bool {
        self.owed.insert((id, topic))
    }

    #[inline]
    pub(crate) fn owes_any(&self) -> bool {
        !self.owed.is_empty()
    }

    /// By topic, and then in the order of subscription.
    pub(crate) fn owed(&self) -> Vec<(ListenerId, Topic)> {
        let mut owed: Vec<_> = self.owed.iter().copied().collect();
        owed.sort_unstable_by_key(|&(id, topic)| (topic, self.subscriptions[&(id, topic)].place));
        owed
    }

    pub(crate) fn take_owed(&mut self) -> Vec<(ListenerId, Topic)> {
        let owed = self.owed();
        self.owed = Set::default();
        owed
    }

    /// Adds the subscribers that are new since the last offer to the order of offers.
    pub(crate) fn prepare_offer(&mut self, topic: Topic, is_listener: impl Fn(ListenerId) -> bool) {
        let Some(&list) = self.by_topic.get(&topic) else { return };
        let priority = |id| is_listener(id).then(|| self.subscriptions[&(id, topic)].priority);
        self.lists[list].prepare_offer(priority);
    }

    /// False if it was subscribed already. A priority is set either way.
    pub(crate) fn subscribe(
        &mut self,
        id: ListenerId,
        topic: Topic,
        priority: Option<i32>,
    ) -> bool {
        let Entry::Vacant(entry) = self.subscriptions.entry((id, topic)) else {
            priority.into_iter().for_each(|new| self.set_priority(id, topic, new));
            return false;
        };
        let list = list_of(&mut self.by_topic, &mut self.lists, &mut self.free_lists, topic);
        let (place, priority) = (self.lists[list].push(id), priority.unwrap_or(0));
        let next = self.first.insert(id, topic);
        entry.insert(Subscription { place, priority, previous: None, next });
        self.set_previous(id, next, Some(topic));
        self.priorities.change(id, topic, 0, priority);
        self.note_change(id, topic);
        true
    }

    fn set_priority(&mut self, id: ListenerId, topic: Topic, new: i32) {
        let subscription = self.subscription(id, topic);
        let (place, old) = (subscription.place, mem::replace(&mut subscription.priority, new));
        if old != new {
            self.lists[self.by_topic[&topic]].update_offer_order(place, Some(new));
            self.priorities.change(id, topic, old, new);
            self.note_change(id, topic);
        }
    }

    /// False if it was not subscribed.
    pub(crate) fn unsubscribe(&mut self, id: ListenerId, topic: Topic) -> bool {
        let Some(ended @ Subscription { place, priority, .. }) =
            self.subscriptions.remove(&(id, topic))
        else {
            return false;
        };
        self.unlink(id, ended);
        if self.owes_any() {
            self.owed.remove(&(id, topic));
        }
        self.priorities.change(id, topic, priority, 0);
        self.note_change(id, topic);
        self.vacate(topic, place);
        true
    }

    pub(crate) fn unsubscribe_all(&mut self, id: ListenerId) {
        while let Some(&topic) = self.first.get(&id) {
            self.unsubscribe(id, topic);
        }
    }

    #[inline(always)]
    fn note_change(&mut self, id: ListenerId, topic: Topic) {
        self.digest = Memo::new();
        self.history.note(id, topic, self.subscriptions.len());
    }

    /// Takes a subscription that has ended out of its listener's list.
    #[inline(always)]
    fn unlink(&mut self, id: ListenerId, Subscription { previous, next, .. }: Subscription) {
        match (previous, next) {
            (Some(previous), _) => self.subscription(id, previous).next = next,
            (None, Some(next)) => *self.first.get_mut(&id).expect("it was the first") = next,
            (None, None) => _ = self.first.remove(&id),
        }
        self.set_previous(id, next, previous);
    }

    #[inline(always)]
    fn set_previous(&mut self, id: ListenerId, of: Option<Topic>, previous: Option<Topic>) {
        if let Some(topic) = of {
            self.subscription(id, topic).previous = previous;
        }
    }

    #[inline(always)]
    fn subscription(&mut self, id: ListenerId, topic: Topic) -> &mut Subscription {
        self.subscriptions.get_mut(&(id, topic)).expect("the link is to a subscription")
    }

    fn vacate(&mut self, topic: Topic, place: usize) {
        let index = self.by_topic[&topic];
        let list = &mut self.lists[index];
        if list.vacate(place) {
            for (place, id) in list.iter().enumerate() {
                self.subscriptions.get_mut(&(id, topic)).expect("it subscribes").place = place;
            }
            self.history.note_all(list.iter(), topic, self.subscriptions.len());
        }
        if list.len == 0 {
            self.by_topic.remove(&topic);
            self.free_lists.push(index);
        }
    }

    /// Gives back the room of subscriptions and topics that have mostly ended.
    pub(crate) fn shrink(&mut self) {
        let room = 4 * self.subscriptions.len() + 1024;
        self.subscriptions.shrink_to(room);
        self.first.shrink_to(room);
        self.history.shrink(self.subscriptions.len());
        let room = 4 * self.by_topic.len() + 1024;
        self.by_topic.shrink_to(room);
        if self.lists.capacity() > 2 * room {
            let mut old = mem::replace(&mut self.lists, Vec::with_capacity(self.by_topic.len()));
            for list in self.by_topic.values_mut() {
                self.lists.push(mem::take(&mut old[*list]));
                *list = self.lists.len() - 1;
            }
            self.free_lists = Vec::new();
        }
    }
}

/// The index of the topic's list. It is given an empty one if it has none.
#[inline(always)]
fn list_of(
    by_topic: &mut Map<Topic, usize>,
    lists: &mut Vec<Subscribers>,
    free_lists: &mut Vec<usize>,
    topic: Topic,
) -> usize {
    if let Some(&list) = by_topic.get(&topic) {
        return list;
    }
    let list = free_lists.pop().unwrap_or_else(|| {
        lists.push(Subscribers::default());
        lists.len() - 1
    });
    by_topic.insert(topic, list);
    list
}

#[cfg(test)]
mod tests;
