//! Dividing what start-up has wired into parts.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use crate::state::{BusState, Part, Slot, WiredTopics, Wiring};
use crate::{Clock, ListenerId, TimerId};

/// The name of the part that comes after the last mark.
pub(super) const UNMARKED: &str = "";

impl Wiring {
    /// Adds all that is in no part yet to the part of this name, which it returns.
    pub(crate) fn mark<M, L>(&mut self, name: Option<&str>, state: &BusState<M, L>) -> &Part {
        let members: BTreeSet<_> = self.parts.iter().flat_map(Part::members).copied().collect();
        let clocks: BTreeSet<Clock> = self.parts.iter().flat_map(|p| &p.clocks).copied().collect();
        let timers: BTreeSet<TimerId> =
            self.parts.iter().flat_map(|part| &part.timers).copied().collect();

        let index = self.parts.iter().position(|part| part.name.as_deref() == name);
        let index = index.unwrap_or_else(|| {
            self.parts.push(Part { name: name.map(Into::into), ..Part::default() });
            self.parts.len() - 1
        });
        let part = &mut self.parts[index];

        let slots = &state.listeners.slots;
        let reused: BTreeMap<usize, usize> =
            self.free_slots.iter().rev().map(|&slot| slot as usize).zip(0..).collect();
        let mut order = Vec::from_iter(0..slots.len());
        order.sort_by_key(|slot| reused.get(slot).copied().unwrap_or(usize::MAX));
        for slot in order {
            let (stamp, list) = match slots[slot] {
                Slot::Vacant(_) => continue,
                Slot::Listener(stamp, _) => (stamp, &mut part.listeners),
                Slot::Inbox(stamp, _) => (stamp, &mut part.inboxes),
            };
            let id = state.listeners.directory.id(slot, stamp);
            list.extend((!members.contains(&id)).then_some(id));
        }
        self.free_slots.clone_from(&state.listeners.free);

        part.clocks.extend(state.timers.clocks().skip(1).filter(|clock| !clocks.contains(clock)));
        let pending = BTreeSet::from_iter(state.timers.list().map(|(of, _)| of.timing.id));
        part.timers.extend(pending.difference(&timers));

        let topics = WiredTopics::of(state);
        if name.is_none() {
            let (before, original) = (&self.topics, &mut self.original_topics);
            let is_new = |(pair, _): &(_, _)| !before.subscriptions.contains_key(*pair);
            original.subscriptions.extend(topics.subscriptions.iter().filter(is_new));
            original.kept.extend(topics.kept.difference(&before.kept));
        }
        self.topics = topics;
        &self.parts[index]
    }

    pub(super) fn part(&self, name: Option<&str>) -> Option<&Part> {
        self.parts.iter().find(|part| part.name.as_deref() == name)
    }
}

impl Part {
    /// Holds the place of a listener that start-up added and removed again. No bus gets as far as this id.
    pub(crate) const NOBODY: ListenerId =
        ListenerId::new(ListenerId::SLOTS - 1, ListenerId::FIXED - 1);

    pub(crate) fn members(&self) -> impl Iterator<Item = &ListenerId> {
        self.listeners.iter().chain(&self.inboxes)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.members().next().is_none() && self.clocks.is_empty() && self.timers.is_empty()
    }

    /// Its name in a report. That has a copy for each item, and a file could hold a name of any length.
    pub(super) fn label(&self) -> &str {
        let name = self.name.as_deref().unwrap_or_default();
        name.char_indices().nth(200).map_or(name, |(end, _)| &name[..end])
    }
}

impl fmt::Display for Part {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.name.as_deref() {
            None => f.write_str("the original wiring"),
            Some(UNMARKED) => f.write_str("the wiring after the last mark"),
            Some(_) => write!(f, "the wiring {:?}", self.label()),
        }
    }
}

impl WiredTopics {
    fn of<M, L>(BusState { topics, kept, .. }: &BusState<M, L>) -> Self {
        let subscriptions = topics.iter().flat_map(|topic| {
            let subscribers = topics.subscribers(topic).iter();
            subscribers.map(move |id| ((id, topic), topics.priority(id, topic)))
        });
        Self { subscriptions: subscriptions.collect(), kept: kept.topics().into_iter().collect() }
    }

    /// The same under other ids.
    pub(super) fn map(&self, new: impl Fn(ListenerId) -> ListenerId) -> Self {
        let subscriptions =
            self.subscriptions.iter().map(|(&(id, topic), &priority)| ((new(id), topic), priority));
        Self { subscriptions: subscriptions.collect(), kept: self.kept.clone() }
    }
}
