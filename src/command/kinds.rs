//! The kinds of command.

use crate::mail::{Envelope, Request};
use crate::state::BusState;
use crate::{Clock, Inbox, ListenerId, Topic};

/// One change from outside the handlers. A restore is none, because it copies in place.
#[derive(Clone)]
pub(crate) enum Command<M, L> {
    Send(Envelope<M>),
    /// Never one that only a handler makes, such as `Remove`.
    Request(Request<M>),
    /// With the fixed id, if it is to have one.
    Add(Option<ListenerId>, L),
    AddInbox(Option<ListenerId>),
    /// A listener or an inbox.
    Remove(ListenerId),
    SubscribeInbox(Inbox, Topic, fn(&M) -> M),
    TakeMail(Inbox),
    TakeDeadLetters,
    TakeRemoved,
    AddClock,
    Advance(Clock, u64),
    Budget(usize),
    /// A `send_now`, or to a topic an `offer`.
    Single(Envelope<M>),
    /// The nanoseconds to add. The lanes have been taken in by then.
    Drain(u64),
    /// The start of a `run_for` of this many nanoseconds.
    RunFor(u64),
    /// A `Drain` within a `run_for`, whose length follows from the state.
    RunDrain(u64),
}

impl<M, L> Command<M, L> {
    /// False for a command that is sure to be refused, and so is not worth recording.
    #[inline(always)]
    pub(super) fn applies_to(&self, BusState { listeners, inboxes, .. }: &BusState<M, L>) -> bool {
        match *self {
            Self::Add(fixed, _) | Self::AddInbox(fixed) => listeners.check_free(fixed, ()).is_ok(),
            Self::SubscribeInbox(inbox, ..) => listeners.inbox(inbox.id()).is_some(),
            Self::TakeMail(inbox) => {
                listeners.inbox(inbox.id()).is_some_and(|index| !inboxes.mail(index).is_empty())
            }
            _ => true,
        }
    }
}
