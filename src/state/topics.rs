//! Subscriptions. Every change takes constant time, averaged, however large the topic.

use crate::util::{Map, clone_in_place};
use crate::{ListenerId, Topic};

/// A topic's subscribers, in the order that they subscribed.
#[derive(Default)]
pub(crate) struct Subscribers {
    /// One that leaves makes a hole, until the holes are the greater part.
    pub(crate) places: Vec<Option<ListenerId>>,
    len: usize,
}

clone_in_place!(Subscribers { places, len });

static NOBODY: Subscribers = Subscribers { places: Vec::new(), len: 0 };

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
}

clone_in_place!(Topics { by_topic, lists, free_lists, subscriptions, first });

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

    /// False if it was subscribed already. A priority is set either way.
    pub(crate) fn subscribe(
        &mut self,
        id: ListenerId,
        topic: Topic,
        priority: Option<i32>,
    ) -> bool {
        if let Some(subscription) = self.subscriptions.get_mut(&(id, topic)) {
            subscription.priority = priority.unwrap_or(subscription.priority);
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
        if list.places.len() > 2 * list.len {
            list.places.retain(Option::is_some);
            list.places.shrink_to(4 * list.len + 64);
            for (place, id) in list.iter().enumerate() {
                self.subscriptions.entry((id, topic)).and_modify(|entry| entry.place = place);
            }
        }
        if list.len == 0 {
            self.by_topic.remove(&topic);
            self.free_lists.push(index);
        }
    }

    /// Gives back the room of subscriptions that have mostly ended.
    pub(crate) fn shrink(&mut self) {
        let room = 4 * self.subscriptions.len() + 1024;
        self.subscriptions.shrink_to(room);
        self.first.shrink_to(room);
        self.by_topic.shrink_to(room);
    }
}
