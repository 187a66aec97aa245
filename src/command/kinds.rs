//! The kinds of command.

use crate::mail::{Envelope, Request};
use crate::retime::Select;
use crate::state::BusState;
use crate::{Clock, Inbox, ListenerId, Topic};

/// One change from outside the handlers. A restore is none, because it copies in place.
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
    /// With the function that clones the value, or `None` to keep it no longer.
    KeepLast(Topic, Option<fn(&M) -> M>),
    TakeTimers(Select),
    /// The letters with these indices, which ascend. A test could not be saved.
    DropQueued(Box<[usize]>),
    DropMail(Inbox, Box<[usize]>),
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
    /// A clone, but for the listener of an `Add`, which `copy` gets with its fixed id.
    #[inline(always)]
    pub(super) fn copy_with<S>(
        &self,
        copy: impl FnOnce(Option<ListenerId>, &L) -> S,
    ) -> Command<M, S>
    where
        M: Clone,
    {
        match *self {
            Self::Send(ref envelope) => Command::Send(envelope.clone()),
            Self::Request(ref request) => Command::Request(request.clone()),
            Self::Add(fixed, ref listener) => Command::Add(fixed, copy(fixed, listener)),
            Self::AddInbox(fixed) => Command::AddInbox(fixed),
            Self::Remove(id) => Command::Remove(id),
            Self::SubscribeInbox(inbox, topic, clone) => {
                Command::SubscribeInbox(inbox, topic, clone)
            }
            Self::KeepLast(topic, clone) => Command::KeepLast(topic, clone),
            Self::TakeTimers(select) => Command::TakeTimers(select),
            Self::DropQueued(ref chosen) => Command::DropQueued(chosen.clone()),
            Self::DropMail(inbox, ref chosen) => Command::DropMail(inbox, chosen.clone()),
            Self::TakeMail(inbox) => Command::TakeMail(inbox),
            Self::TakeDeadLetters => Command::TakeDeadLetters,
            Self::TakeRemoved => Command::TakeRemoved,
            Self::AddClock => Command::AddClock,
            Self::Advance(clock, units) => Command::Advance(clock, units),
            Self::Budget(messages) => Command::Budget(messages),
            Self::Single(ref envelope) => Command::Single(envelope.clone()),
            Self::Drain(nanos) => Command::Drain(nanos),
            Self::RunFor(nanos) => Command::RunFor(nanos),
            Self::RunDrain(nanos) => Command::RunDrain(nanos),
        }
    }

    /// False for a command that is sure to be refused, and so is not worth recording.
    #[inline(always)]
    pub(super) fn applies_to(&self, BusState { listeners, inboxes, .. }: &BusState<M, L>) -> bool {
        match *self {
            Self::Add(fixed, _) | Self::AddInbox(fixed) => listeners.check_free(fixed, ()).is_ok(),
            Self::SubscribeInbox(inbox, ..) => listeners.inbox(inbox.id()).is_some(),
            Self::TakeMail(inbox) => {
                listeners.inbox(inbox.id()).is_some_and(|index| !inboxes.mail(index).is_empty())
            }
            Self::DropQueued(ref chosen) | Self::DropMail(_, ref chosen) => !chosen.is_empty(),
            _ => true,
        }
    }
}
