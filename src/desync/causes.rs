//! Following a stream of events, to know what led to each message that can still be delivered.

use std::collections::{BTreeMap, VecDeque};
use std::iter;
use std::mem;
use std::rc::Rc;
use std::sync::Arc;

use crate::util::Map;
use crate::{Address, Fate, MessageId, TimerId, TraceEvent};

/// A timer that sets itself again makes a chain as long as the game. One that reaches this length
/// keeps its first link and its latest half.
const MAX_LINKS: usize = 64;

/// The event that sent or scheduled a message.
pub(super) struct Link {
    pub(super) event: TraceEvent,
    /// How many links are left out between this one and `cause`.
    pub(super) skipped: u64,
    cause: Option<Rc<Link>>,
    length: usize,
}

impl Link {
    fn new(event: TraceEvent, skipped: u64, cause: Option<Rc<Self>>) -> Rc<Self> {
        let length = cause.as_ref().map_or(1, |cause| cause.length + 1);
        Rc::new(Self { event, skipped, cause, length })
    }

    /// This link, and then ever older ones.
    pub(super) fn chain(&self) -> impl Iterator<Item = &Self> {
        iter::successors(Some(self), |link| link.cause.as_deref())
    }

    fn shortened(&self) -> Rc<Self> {
        let links = Vec::from_iter(self.chain());
        let (latest, older) = links.split_at(MAX_LINKS / 2);
        let (first, middle) = older.split_last().expect("the chain is full");
        let mut skipped: u64 = middle.iter().map(|link| link.skipped + 1).sum();
        latest.iter().rfold(Self::new(first.event.clone(), 0, None), |cause, link| {
            Self::new(link.event.clone(), link.skipped + mem::take(&mut skipped), Some(cause))
        })
    }
}

/// What a queued message is known by once a restore has taken its id.
type Likeness = (Option<Address>, Address, Arc<str>);

fn likeness(event: &TraceEvent) -> Likeness {
    (event.sender(), event.to, Arc::clone(&event.text))
}

#[derive(Default)]
pub(super) struct Causes {
    messages: Map<MessageId, Rc<Link>>,
    timers: Map<TimerId, Rc<Link>>,
    /// The timers of messages that have a new id and no event yet.
    pub(super) late_timers: Map<MessageId, TimerId>,
    /// What was sent and has had no event since.
    queued: BTreeMap<MessageId, Rc<Link>>,
    /// The same from before a restore, oldest first.
    restored: BTreeMap<Likeness, VecDeque<Rc<Link>>>,
    /// The size at which to [`sweep`](Self::sweep) again.
    sweep_at: usize,
}

impl Causes {
    /// Returns the link of the event's message, if its send was seen.
    pub(super) fn follow(&mut self, event: &TraceEvent) -> Option<Rc<Link>> {
        let id = event.message;
        if let Fate::Sent | Fate::Scheduled { .. } = event.fate {
            let cause = event.cause.and_then(|cause| self.messages.get_mut(&cause)).map(|cause| {
                if cause.length >= MAX_LINKS {
                    *cause = cause.shortened();
                }
                Rc::clone(cause)
            });
            let link = Link::new(event.clone(), 0, cause);
            match event.fate {
                Fate::Scheduled { timer, .. } => self.timers.insert(timer, Rc::clone(&link)),
                _ => self.queued.insert(id, Rc::clone(&link)),
            };
            self.messages.insert(id, link);
        } else if self.queued.remove(&id).is_none() && !self.messages.contains_key(&id) {
            let link = match self.late_timers.remove(&id) {
                Some(timer) => self.timers.get(&timer).cloned(),
                None => self.restored.get_mut(&likeness(event)).and_then(VecDeque::pop_front),
            };
            self.messages.insert(id, link?);
        }
        self.messages.get(&id).cloned()
    }

    /// After a restore, every message has a new id.
    pub(super) fn note_restore(&mut self) {
        self.messages = Map::default();
        for link in mem::take(&mut self.queued).into_values() {
            self.restored.entry(likeness(&link.event)).or_default().push_back(link);
        }
    }

    /// Call between drains. Once enough has piled up, it forgets the messages that have ended.
    pub(super) fn sweep(&mut self, has_queued: bool, mut is_pending: impl FnMut(TimerId) -> bool) {
        if !has_queued {
            self.queued.clear();
            self.restored.clear();
        }
        if self.len() < self.sweep_at {
            return;
        }
        self.timers.retain(|&timer, _| is_pending(timer));
        self.late_timers.retain(|_, timer| self.timers.contains_key(timer));
        self.messages.retain(|id, link| match link.event.fate {
            Fate::Scheduled { timer, .. } => self.timers.contains_key(&timer),
            _ => self.queued.contains_key(id),
        });
        self.sweep_at = 2 * self.len() + 1024;
    }

    fn len(&self) -> usize {
        self.messages.len() + self.timers.len() + self.late_timers.len()
    }
}
