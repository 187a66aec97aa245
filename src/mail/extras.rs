//! What only some envelopes need to say.

use super::Keep;
use crate::{Clock, EntityId, Key, ListenerId, MessageId, TimerId};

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
            Detail::None | Detail::Keyed(..) => None,
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Detail {
    None,
    /// An immediate letter with a key.
    Keyed(Key, Keep),
    Timer(Firing),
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
