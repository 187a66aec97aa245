//! The record that a thread keeps of its part in a round.
//!
//! It grows with the round's mail and the limits, never with the number of calls.

use super::{Mutes, Overflow, Room, Spawned};
use crate::trace::Outcome;
use crate::util::{Exclusive, Panic, drop_panic};
use crate::{Address, DeadReason, MessageId};

/// A message that some or all of its receivers' handlers did not get, for the owner to deal with
/// after the round.
#[derive(Clone, Copy)]
pub(crate) struct Undelivered {
    pub(crate) envelope: usize,
    pub(crate) reason: Reason,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reason {
    /// There is nobody at the address.
    Nobody,
    /// The same for this many messages in a row, which all have one address.
    NobodyForRun(u32),
    /// It is addressed to the inbox with this index.
    Inbox(u32),
    /// This many messages in a row are each addressed to an inbox.
    InboxRun(u32),
    /// Its receiver has cancelled its timer in this round.
    Cancelled,
    /// Its receiver has replaced its timer in this round.
    Replaced,
    /// It is a timer whose owner is gone.
    OwnerGone,
    /// An interceptor stopped it.
    Stopped,
    /// Its receiver is there, so a repeat goes on.
    Dead(DeadReason),
    /// How many of a topic's subscribers have left in this round, and how many are inboxes.
    Subscribers { missed: u32, inboxes: u32 },
}

impl Reason {
    pub(super) const MISSED_ONE: Self = Self::Subscribers { missed: 1, inboxes: 0 };
    pub(super) const ONE_INBOX: Self = Self::Subscribers { missed: 0, inboxes: 1 };
}

impl Undelivered {
    /// Adds the counts of `other` to this one, if both are of one topic message.
    pub(super) fn absorb(&mut self, other: Self) -> bool {
        match (&mut self.reason, other.reason) {
            (
                Reason::Subscribers { missed, inboxes },
                Reason::Subscribers { missed: more, inboxes: others },
            ) if self.envelope == other.envelope => {
                (*missed, *inboxes) = (*missed + more, *inboxes + others);
                true
            }
            _ => false,
        }
    }
}

/// A call, for the trace.
pub(crate) struct CallRecord {
    pub(crate) position: u64,
    pub(crate) envelope: usize,
    pub(crate) message: Option<MessageId>,
    /// The listener or entity that it was made for.
    pub(crate) me: Option<Address>,
    pub(crate) outcome: Outcome,
    /// For an interceptor, the message as it left it.
    pub(crate) text: Option<String>,
    /// Set unless a listener was called.
    pub(crate) function: Option<&'static str>,
}

/// Ties what a handler put in the outbox to its call.
#[derive(Clone, Copy)]
pub(crate) struct OutputRecord {
    pub(crate) position: u64,
    pub(crate) cause: Option<MessageId>,
    /// The listener or entity whose handler it is.
    pub(crate) me: Option<Address>,
    /// The lengths of the outbox's mail and requests when the call began.
    pub(crate) start: (usize, usize),
}

/// Every list here is in the order of positions.
#[derive(Default)]
pub(crate) struct RoundLog {
    pub(crate) room: Room,
    pub(crate) overflow: Overflow,
    pub(crate) mutes: Mutes,
    pub(crate) undelivered: Vec<Undelivered>,
    /// Positions at which no handler was called.
    pub(crate) passed: u64,
    /// Counted only where a position can have several.
    pub(crate) handler_calls: u64,
    pub(crate) unhandled: u64,
    /// Set if no message of the round has anything to free, though its type may say otherwise.
    pub(crate) nothing_to_drop: bool,
    /// Kept under a trace, and by a shard for the merge.
    pub(crate) outputs: Vec<OutputRecord>,
    /// The latest calls, under a trace.
    pub(crate) calls: Vec<CallRecord>,
    /// How many earlier calls the trace would have forgotten anyway, and their newest message.
    pub(crate) forgotten_calls: (u64, Option<MessageId>),
    pub(crate) panics: u64,
    /// The panic to resume, after its rank: the lowest wins.
    pub(crate) first_panic: Option<(u64, Exclusive<Panic>)>,
    /// Made by the first spawn, and taken when the round or the shard ends.
    pub(crate) spawned: Option<Box<Spawned>>,
}

impl RoundLog {
    /// Readies it for a round, or for a shard's part in one.
    #[inline]
    pub(crate) fn reset(&mut self, room: Room) {
        self.undelivered.clear();
        self.outputs.clear();
        self.calls.clear();
        (self.room, self.passed, self.unhandled, self.panics) = (room, 0, 0, 0);
        (self.handler_calls, self.forgotten_calls) = (0, (0, None));
        self.nothing_to_drop = false;
        self.overflow.clear();
        if !self.mutes.is_empty() {
            self.mutes.clear();
        }
    }

    /// Notes a position at which no handler is called.
    #[inline]
    pub(crate) fn pass(&mut self, envelope: usize, reason: Reason) {
        self.passed += 1;
        let entry = Undelivered { envelope, reason };
        if !self.undelivered.last_mut().is_some_and(|last| last.absorb(entry)) {
            self.undelivered.push(entry);
        }
    }

    #[cold]
    pub(crate) fn count_panic(&mut self, rank: u64, panic: Panic) {
        self.panics += 1;
        self.keep_first_panic(rank, panic);
    }

    pub(super) fn keep_first_panic(&mut self, rank: u64, panic: Panic) {
        let later = match &self.first_panic {
            Some((first, _)) if *first <= rank => Some(panic),
            _ => self
                .first_panic
                .replace((rank, Exclusive::new(panic)))
                .map(|old| old.1.into_inner()),
        };
        later.into_iter().for_each(drop_panic);
    }

    /// Forgets the calls that a trace of this capacity would not keep, once they are the greater part.
    #[inline]
    pub(crate) fn forget_old_calls(&mut self, capacity: usize) {
        if self.calls.len() / 2 > capacity {
            self.keep_latest_calls(capacity);
        }
    }

    pub(crate) fn keep_latest_calls(&mut self, most: usize) {
        let (count, newest) = &mut self.forgotten_calls;
        for call in self.calls.drain(..self.calls.len().saturating_sub(most)) {
            (*count, *newest) = (*count + 1, call.message.max(*newest));
        }
    }
}
