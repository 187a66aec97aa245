//! What start-up put on the bus. A save holds it, so that a later start-up can tell what a patch has
//! added from what the game has ended.

use std::collections::{BTreeMap, BTreeSet};

use crate::{Clock, ListenerId, TimerId, Topic};

#[derive(Clone, Default)]
pub(crate) struct Wiring {
    /// No two have one name.
    pub(crate) parts: Vec<Part>,
    /// As they were at the last mark.
    pub(crate) topics: WiredTopics,
    /// What the original part added to `topics`.
    pub(crate) original_topics: WiredTopics,
    /// The free slots at the last mark, which give the order of what is added next.
    pub(crate) free_slots: Vec<u32>,
    /// From start-up's ids to those that a load has given in their place. No file holds it.
    pub(crate) moved_inboxes: BTreeMap<ListenerId, ListenerId>,
}

/// What was added between two marks. Each list is in the order of creation, and keeps the ids of what
/// has ended since.
#[derive(Clone, Default)]
pub(crate) struct Part {
    /// `None` for the original part.
    pub(crate) name: Option<String>,
    pub(crate) listeners: Vec<ListenerId>,
    pub(crate) inboxes: Vec<ListenerId>,
    pub(crate) clocks: Vec<Clock>,
    pub(crate) timers: Vec<TimerId>,
}

#[derive(Clone, Default)]
pub(crate) struct WiredTopics {
    /// With their priorities.
    pub(crate) subscriptions: BTreeMap<(ListenerId, Topic), i32>,
    /// Those that keep their last value.
    pub(crate) kept: BTreeSet<Topic>,
}
