//! The topics that keep their last value.

use std::hash::Hash;

use crate::Topic;
use crate::mail::Envelope;
use crate::util::{Faults, Map, clone_in_place, digest_of_set};

pub(crate) struct Kept<M> {
    /// `None` until the topic's first message. The envelopes have no extras.
    values: Map<Topic, Option<Envelope<M>>>,
    /// Known from the first such topic on.
    pub(crate) clone_message: Option<fn(&M) -> M>,
}

clone_in_place!(Kept<M> { clone_message; values });

impl<M> Default for Kept<M> {
    fn default() -> Self {
        Self { values: Map::default(), clone_message: None }
    }
}

impl<M> Kept<M> {
    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    #[inline]
    pub(crate) fn keeps(&self, topic: Topic) -> bool {
        !self.is_empty() && self.values.contains_key(&topic)
    }

    #[inline]
    pub(crate) fn last(&self, topic: Topic) -> Option<&Envelope<M>> {
        if self.is_empty() { None } else { self.values.get(&topic)?.as_ref() }
    }

    /// The place for the topic's value. The topic keeps one from now on.
    pub(crate) fn entry(&mut self, topic: Topic) -> &mut Option<Envelope<M>> {
        self.values.entry(topic).or_default()
    }

    pub(crate) fn remove(&mut self, topic: Topic) -> Option<Envelope<M>> {
        let value = self.values.remove(&topic);
        self.values.shrink_to(4 * self.values.len() + 64);
        value?
    }

    /// Sorted.
    pub(crate) fn topics(&self) -> Vec<Topic> {
        let mut topics: Vec<Topic> = self.values.keys().copied().collect();
        topics.sort_unstable();
        topics
    }

    pub(super) fn digest(&self) -> u64
    where
        M: Hash,
    {
        digest_of_set(self.values.iter().map(|(topic, last)| {
            (topic, last.as_ref().map(|last| (last.header.sender(), &last.message)))
        }))
    }

    /// Drops every value, for a state that is about to be overwritten or dropped.
    pub(crate) fn discard_values(&mut self, faults: &mut Faults) {
        faults.discard_all(self.values.values_mut().map(Option::take));
    }
}
