//! What only some envelopes need to say.

use super::Keep;
use crate::{Clock, EntityId, Key, ListenerId, MessageId, TimerId, Topic};

#[derive(Clone, Copy)]
pub(crate) struct Extras {
    pub(crate) from: Option<ListenerId>,
    pub(crate) tag: Option<Tag>,
    pub(crate) detail: Detail,
}

impl Extras {
    #[inline]
    pub(crate) fn blank(from: Option<ListenerId>) -> Self {
        Self { from, tag: None, detail: Detail::None }
    }

    #[inline]
    pub(crate) fn firing(&self) -> Option<&Firing> {
        match &self.detail {
            Detail::Timer(firing) => Some(firing),
            _ => None,
        }
    }

    /// The key of its letter, immediate or delayed.
    #[inline]
    pub(crate) fn key(&self) -> Option<Key> {
        self.firing().map_or(self.marks().key.map(|(key, _)| key), |firing| firing.key)
    }

    #[inline]
    pub(crate) fn marks(&self) -> Marks {
        match self.detail {
            Detail::Marked(marks) => marks,
            _ => Marks::default(),
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Detail {
    None,
    Marked(Marks),
    Timer(Firing),
    /// The last value of this topic, addressed to one new subscriber.
    LastValue(Topic),
}

/// What an immediate letter says of its time in the queue.
#[derive(Clone, Copy, Default)]
pub(crate) struct Marks {
    /// Only `First` or `Latest`.
    pub(crate) key: Option<(Key, Keep)>,
    pub(crate) deadline: Option<Deadline>,
}

impl Marks {
    /// An immediate letter has nothing to refresh or stack on, so those replace.
    pub(crate) fn new(key: Option<(Key, Keep)>, deadline: Option<Deadline>) -> Self {
        let narrow = |keep| if keep == Keep::First { Keep::First } else { Keep::Latest };
        Self { key: key.map(|(key, keep)| (key, narrow(keep))), deadline }
    }

    pub(crate) fn detail(self) -> Detail {
        if self.key.is_some() || self.deadline.is_some() {
            Detail::Marked(self)
        } else {
            Detail::None
        }
    }
}

/// A letter expires once both its clock and the frame are past these.
#[derive(Clone, Copy)]
pub(crate) struct Deadline {
    pub(crate) clock: Clock,
    pub(crate) at: u64,
    /// The first frame that could deliver it.
    pub(crate) frame: u64,
}

/// One occurrence of a timer.
#[derive(Clone, Copy)]
pub(crate) struct Firing {
    pub(crate) id: TimerId,
    /// The [bits](crate::Address::bits) of its address.
    pub(crate) to: u64,
    pub(crate) clock: Clock,
    pub(crate) due: u64,
    pub(crate) key: Option<Key>,
    pub(crate) repeats: bool,
    /// Only an entity, as a listener's timers are cancelled when it goes. Two fields, to save 8 bytes.
    pub(crate) is_owned: bool,
    pub(crate) owner: EntityId,
}

impl Firing {
    #[inline]
    pub(crate) fn owner(&self) -> Option<EntityId> {
        self.is_owned.then_some(self.owner)
    }
}

/// How the trace knows a message.
#[derive(Clone, Copy)]
pub(crate) struct Tag {
    pub(crate) id: MessageId,
    pub(crate) cause: Option<MessageId>,
}
