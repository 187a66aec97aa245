//! What a bus is, between drains. Nothing here delivers, records or traces.

mod digest;
mod directory;
mod inboxes;
mod kept;
mod limits;
mod listeners;
mod overwrite;
mod snapshot;
mod topics;
mod unread;
#[cfg_attr(not(feature = "serde"), allow(dead_code, reason = "only a load needs it"))]
mod wiring;

use std::sync::Arc;

use crate::id::Issuer;
use crate::mail::Queue;
use crate::timer::Timers;
use crate::util::clone_in_place;
use crate::{DeadLetter, ListenerId, Report, TimerId, Topic};

pub(crate) use directory::Directory;
pub(crate) use inboxes::Inboxes;
pub use inboxes::Mail;
pub(crate) use kept::Kept;
pub(crate) use limits::Limits;
pub(crate) use listeners::{Listeners, Slot, Stamp};
pub(crate) use overwrite::{discard_state, overwrite};
pub use snapshot::Snapshot;
pub(crate) use snapshot::{Origin, StateId, new_identity};
pub(crate) use topics::Topics;
pub(crate) use unread::{Arrival, Unread};
#[cfg(feature = "serde")]
pub(crate) use wiring::WiredTopics;
pub(crate) use wiring::{Part, Wiring};

/// All that decides what a bus does next.
pub(crate) struct BusState<M, L> {
    pub(crate) queue: Queue<M>,
    pub(crate) timers: Timers<M>,
    pub(crate) topics: Topics,
    pub(crate) kept: Kept<M>,
    pub(crate) inboxes: Inboxes<M>,
    pub(crate) listeners: Listeners<L>,
    pub(crate) counters: Counters,
}

clone_in_place!(BusState<M, L> { queue, timers, topics, kept, inboxes, listeners, counters });

impl<M, L> Default for BusState<M, L> {
    fn default() -> Self {
        let (queue, topics, kept, inboxes, listeners, counters) = Default::default();
        Self { queue, timers: Timers::new([0]), topics, kept, inboxes, listeners, counters }
    }
}

impl<M, L> BusState<M, L> {
    /// Subscribes a listener or an inbox, which is then owed the topic's last value, if it has one.
    pub(crate) fn subscribe(
        &mut self,
        id: ListenerId,
        topic: Topic,
        priority: Option<i32>,
    ) -> bool {
        let is_new = self.topics.subscribe(id, topic, priority);
        if is_new && self.kept.last(topic).is_some() {
            self.topics.owe(id, topic);
        }
        is_new
    }

    /// Whether a round would have anything to deliver, timers aside.
    #[inline]
    pub(crate) fn has_mail(&self) -> bool {
        self.queue.len() > 0 || self.topics.owes_any()
    }
}

impl<M: Clone, L> BusState<M, L> {
    /// A copy with each listener converted, and without the removed ones.
    pub(crate) fn map<T>(&self, convert: impl FnMut(ListenerId, &L) -> T) -> BusState<M, T> {
        BusState {
            queue: self.queue.clone(),
            timers: self.timers.clone(),
            topics: self.topics.clone(),
            kept: self.kept.clone(),
            inboxes: self.inboxes.clone(),
            listeners: self.listeners.map(convert),
            counters: self.counters,
        }
    }
}

#[derive(Clone, Copy, Default, Hash)]
pub(crate) struct Counters {
    pub(crate) frame: u64,
    /// The positions of all rounds so far, which number the handlers' timers.
    pub(crate) positions: u64,
    /// How many timer ids the owner has been given.
    pub(crate) owner_timers: u64,
    /// Every spawned listener's id has a number below this.
    pub(crate) spawn_numbers: u64,
    /// The delivery hash, or 0 if none is kept.
    pub(crate) delivery_hash: u64,
}

impl Counters {
    #[inline]
    pub(crate) fn next_owner_timer(&mut self) -> TimerId {
        self.owner_timers += 1;
        TimerId::new(Issuer::Owner { count: self.owner_timers - 1 })
    }
}

/// What the owner has yet to look at. A snapshot holds it too, but it affects no delivery.
pub(crate) struct Results<M> {
    pub(crate) dead_letters: Vec<DeadLetter<M>>,
    /// The counts since the last drain ended.
    pub(crate) next_report: Report,
    pub(crate) last_report: Report,
    /// `None` until start-up marks a part.
    pub(crate) wiring: Option<Arc<Wiring>>,
}

clone_in_place!(Results<M> { dead_letters, next_report, last_report, wiring });

impl<M> Default for Results<M> {
    fn default() -> Self {
        let (dead_letters, next_report, last_report, wiring) = Default::default();
        Self { dead_letters, next_report, last_report, wiring }
    }
}
