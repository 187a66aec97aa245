//! What start-up wired.

use std::collections::BTreeSet;

use super::Convert;
use crate::save::error::{LoadError, ensure};
use crate::save::fields::{List, Maybe, Number};
use crate::state::{Part, WiredTopics, Wiring};
use crate::timer::Timers;
use crate::{Clock, ListenerId, TimerId, Topic};

saved! {
    pub(crate) struct SavedWiring {
        parts: List<SavedPart>,
        topics: SavedWiredTopics,
        original_topics: SavedWiredTopics,
    }

    struct SavedPart {
        /// `None` for the original part.
        name: Maybe<String>,
        listeners: List<ListenerId>,
        inboxes: List<ListenerId>,
        clocks: List<Clock>,
        timers: List<TimerId>,
    }

    struct SavedWiredTopics {
        /// With their priorities.
        subscriptions: List<(ListenerId, Topic, Number<i32>)>,
        kept: List<Topic>,
    }
}

impl SavedWiring {
    pub(super) fn of(wiring: &Wiring) -> Self {
        let save = |Part { name, listeners, inboxes, clocks, timers }| SavedPart {
            name: name.into(),
            listeners: List(listeners),
            inboxes: List(inboxes),
            clocks: List(clocks),
            timers: List(timers),
        };
        Self {
            parts: wiring.parts.iter().cloned().map(save).collect(),
            topics: SavedWiredTopics::of(&wiring.topics),
            original_topics: SavedWiredTopics::of(&wiring.original_topics),
        }
    }

    pub(super) fn convert<M>(mut self, with: &mut impl Convert<M>) -> Self {
        for SavedWiredTopics { subscriptions, kept } in
            [&mut self.topics, &mut self.original_topics]
        {
            let subscribed = subscriptions.0.iter_mut().map(|(_, topic, _)| topic);
            subscribed.chain(&mut kept.0).for_each(|topic| *topic = with.topic(*topic));
        }
        self
    }

    pub(super) fn load<M>(self, timers: &Timers<M>) -> Result<Wiring, LoadError> {
        let parts = self.parts.map(|SavedPart { name, listeners, inboxes, clocks, timers }| Part {
            name: name.get(),
            listeners: listeners.0,
            inboxes: inboxes.0,
            clocks: clocks.0,
            timers: timers.0,
        });
        let (mut names, mut members) = (BTreeSet::new(), BTreeSet::new());
        for part in &parts.0 {
            ensure!(names.insert(&part.name), "{part} is listed twice");
            for &id in part.members().filter(|&&id| id != Part::NOBODY) {
                ensure!(members.insert(id), "{id:?} is wired twice");
            }
            for &clock in &part.clocks {
                ensure!(timers.now_on(clock).is_some(), "{part} has unknown {clock:?}");
            }
        }
        let (topics, original_topics) = (self.topics.load(), self.original_topics.load());
        Ok(Wiring { parts: parts.0, topics, original_topics, ..Wiring::default() })
    }
}

impl SavedWiredTopics {
    fn of(WiredTopics { subscriptions, kept }: &WiredTopics) -> Self {
        let save = |(&(id, topic), &priority)| (id, topic, Number(priority));
        Self {
            subscriptions: subscriptions.iter().map(save).collect(),
            kept: kept.iter().copied().collect(),
        }
    }

    fn load(self) -> WiredTopics {
        let load = |(id, topic, Number(priority))| ((id, topic), priority);
        WiredTopics {
            subscriptions: self.subscriptions.0.into_iter().map(load).collect(),
            kept: self.kept.0.into_iter().collect(),
        }
    }
}
