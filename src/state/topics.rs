//! Subscriptions. A change takes constant time on average, or logarithmic in a topic with offers.

use std::mem;

use super::offer_order::OfferOrder;
use crate::util::{Map, Set, clone_in_place, digest_of, digest_of_list, digest_of_set};
use crate::{ListenerId, Topic};

/// A topic's subscribers, in the order that they subscribed.
#[derive(Default)]
pub(crate) struct Subscribers {
    /// One that leaves makes a hole, until the holes are the greater part.
    pub(crate) places: Vec<Option<ListenerId>>,
    len: usize,
    /// Made by the first offer.
    offer_order: Option<Box<OfferOrder>>,
}

clone_in_place!(Subscribers { places, len, offer_order });

static NOBODY: Subscribers = Subscribers { places: Vec::new(), len: 0, offer_order: None };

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

    /// The listeners in the order of an offer. Call [`Topics::prepare_offer`] first.
    pub(crate) fn by_priority(&self) -> impl Iterator<Item = ListenerId> {
        let places = self.offer_order.iter().flat_map(|order| order.places());
        places.filter_map(|place| self.places[place])
    }

    fn update_offer_order(&mut self, place: usize, priority: Option<i32>) {
        if let Some(order) = &mut self.offer_order {
            order.update(place, priority);
        }
    }
}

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
}

clone_in_place!(Topics { by_topic, lists, free_lists, subscriptions, first; owed });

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
        let Subscribers { places, offer_order, .. } = &mut self.lists[list];
        let order = offer_order.get_or_insert_default();
        for subscriber in &places[order.len()..] {
            let listener = subscriber.filter(|&id| is_listener(id));
            order.push(listener.map(|id| self.subscriptions[&(id, topic)].priority));
        }
    }

    /// False if it was subscribed already. A priority is set either way.
    pub(crate) fn subscribe(
        &mut self,
        id: ListenerId,
        topic: Topic,
        priority: Option<i32>,
    ) -> bool {
        if let Some(subscription) = self.subscriptions.get_mut(&(id, topic)) {
            if let Some(new) = priority {
                subscription.priority = new;
                self.lists[self.by_topic[&topic]].update_offer_order(subscription.place, priority);
            }
            return false;
        }
        let list = *self.by_topic.entry(topic).or_insert_with(|| {
            self.free_lists.pop().unwrap_or_else(|| {
                self.lists.push(Subscribers::default());
                self.lists.len() - 1
            })
        });
        let list = &mut self.lists[list];
        let (place, priority) = (list.places.len(), priority.unwrap_or(0));
        list.places.push(Some(id));
        list.len += 1;
        let next = self.first.insert(id, topic);
        if let Some(next) = next {
            self.subscription(id, next).previous = Some(topic);
        }
        self.subscriptions
            .insert((id, topic), Subscription { place, priority, previous: None, next });
        true
    }

    /// False if it was not subscribed.
    pub(crate) fn unsubscribe(&mut self, id: ListenerId, topic: Topic) -> bool {
        let Some(Subscription { place, previous, next, .. }) =
            self.subscriptions.remove(&(id, topic))
        else {
            return false;
        };
        match (previous, next) {
            (Some(previous), _) => self.subscription(id, previous).next = next,
            (None, Some(next)) => _ = self.first.insert(id, next),
            (None, None) => _ = self.first.remove(&id),
        }
        if let Some(next) = next {
            self.subscription(id, next).previous = previous;
        }
        if self.owes_any() {
            self.owed.remove(&(id, topic));
        }
        self.vacate(topic, place);
        true
    }

    pub(crate) fn unsubscribe_all(&mut self, id: ListenerId) {
        while let Some(&topic) = self.first.get(&id) {
            self.unsubscribe(id, topic);
        }
    }

    fn subscription(&mut self, id: ListenerId, topic: Topic) -> &mut Subscription {
        self.subscriptions.get_mut(&(id, topic)).expect("the link is to a subscription")
    }

    fn vacate(&mut self, topic: Topic, place: usize) {
        let index = self.by_topic[&topic];
        let list = &mut self.lists[index];
        list.places[place] = None;
        list.len -= 1;
        list.update_offer_order(place, None);
        if list.places.len() > 2 * list.len {
            list.places.retain(Option::is_some);
            let room = 4 * list.len + 64;
            list.places.shrink_to(room);
            list.offer_order.take_if(|order| order.capacity() > room);
            list.offer_order.iter_mut().for_each(|order| order.clear());
            for (place, id) in list.iter().enumerate() {
                self.subscriptions.entry((id, topic)).and_modify(|entry| entry.place = place);
            }
        }
        if list.len == 0 {
            self.by_topic.remove(&topic);
            self.free_lists.push(index);
        }
    }

    pub(super) fn digest(&self) -> u64 {
        let lists = self.iter().map(|topic| {
            let ranked = self.subscribers(topic).iter().map(|id| (id, self.priority(id, topic)));
            (topic, digest_of_list(ranked))
        });
        digest_of((digest_of_set(lists), digest_of_set(self.owed.iter())))
    }

    /// Gives back the room of subscriptions and topics that have mostly ended.
    pub(crate) fn shrink(&mut self) {
        let room = 4 * self.subscriptions.len() + 1024;
        self.subscriptions.shrink_to(room);
        self.first.shrink_to(room);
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
