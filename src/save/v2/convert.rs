//! Changing the messages and addresses of a file before it is rebuilt.

use std::collections::{BTreeMap, BTreeSet};

use super::{KeptTopic, SavedTopic};
use crate::save::dropped::Place;
use crate::save::fields::{List, Maybe};
use crate::{Address, ListenerId, Topic};

/// Turns the messages of type `M` in a file into those of the bus that will load it.
///
/// Give one to the `convert` of a `SavedSnapshot` or a `SavedRecording`, then call its `load`.
pub(crate) trait Convert<M> {
    type Message;
    type Error;

    /// `None` drops the message, with its timer or its step. `address` is the inbox that holds it, or
    /// else where it is going.
    fn message(
        &mut self,
        message: M,
        place: Place,
        address: Address,
    ) -> Result<Option<Self::Message>, Self::Error>;

    /// Called for the addresses of letters, but not for the ids of listeners in other roles.
    fn address(&mut self, address: Address) -> Address {
        address
    }

    /// A topic in any role.
    fn topic(&mut self, topic: Topic) -> Topic {
        match self.address(topic.into()) {
            Address::Topic(new) => new,
            _ => topic,
        }
    }
}

/// Renames the topics of a state. Two that get one name become one.
pub(super) fn rename_topics<M, N>(
    with: &mut impl Convert<M>,
    topics: &mut List<SavedTopic>,
    kept: &mut List<KeptTopic<N>>,
    owed: &mut List<(ListenerId, Topic)>,
) {
    let mut all = topics.0.iter().map(|of| of.topic).chain(kept.0.iter().map(|of| of.topic));
    if all.all(|topic| with.topic(topic) == topic) {
        return;
    }
    let (mut merged, mut seen) = (BTreeMap::<Topic, Vec<_>>::new(), BTreeSet::new());
    for SavedTopic { topic, subscribers } in topics.0.drain(..) {
        let topic = with.topic(topic);
        let new = subscribers.0.into_iter().filter(|&(id, _)| seen.insert((id, topic)));
        merged.entry(topic).or_default().extend(new);
    }
    let merged = merged.into_iter();
    *topics = merged.map(|(topic, all)| SavedTopic { topic, subscribers: List(all) }).collect();

    let mut values = BTreeMap::new();
    for KeptTopic { topic: old, last } in kept.0.drain(..) {
        let topic = with.topic(old);
        let value = values.entry(topic).or_insert(Maybe::None);
        // What was sent under the new name is the newer.
        if matches!(last, Maybe::Some(_)) && (topic == old || matches!(value, Maybe::None)) {
            *value = last;
        }
    }
    *kept = values.into_iter().map(|(topic, last)| KeptTopic { topic, last }).collect();

    let renamed = owed.0.iter().map(|&(id, topic)| (id, with.topic(topic)));
    *owed = BTreeSet::from_iter(renamed).into_iter().collect();
}
