//! Sends and requests that the bus has yet to look at.

use std::iter;

use super::Envelope;
use crate::retime::{Change, Select};
use crate::util::clone_in_place;
use crate::{Address, Key, Letter, ListenerId, TimerId, Topic};

/// Anything that a handler or a producer asks for, other than a plain send.
#[derive(Clone)]
pub(crate) enum Request<M> {
    Post(Post<M>),
    /// A timer that was cancelled while it was in its lane.
    Withdrawn(Post<M>),
    Cancel(TimerId),
    CancelKey(Address, Key),
    CancelOwned(Address),
    Retime(Select, Change),
    Subscribe(ListenerId, Topic, Option<i32>),
    Unsubscribe(ListenerId, Topic),
    Remove(ListenerId),
    /// The listener itself is in the round's log.
    Spawn(ListenerId),
    /// A reply to a message that had no sender.
    Unanswerable(Envelope<M>),
    /// A letter or reply past the limit on a round's requests.
    Refused(Envelope<M>),
}

/// A posted letter. It has an id if and only if it is delayed.
#[derive(Clone)]
pub(crate) struct Post<M> {
    pub(crate) letter: Letter<M>,
    pub(crate) id: Option<TimerId>,
}

impl<M> Post<M> {
    /// Plain mail, if no option of the letter needs the bus's attention.
    #[inline]
    pub(crate) fn into_item(self) -> Item<M> {
        if self.id.is_none() && self.letter.options.is_unmarked() {
            Item::Mail(self.letter.envelope)
        } else {
            Item::Request(Request::Post(self))
        }
    }
}

#[derive(Clone)]
pub(crate) enum Item<M> {
    Mail(Envelope<M>),
    Request(Request<M>),
}

/// One sequence of sends and requests, stored apart so that the sends can become a round as they
/// are, without being copied or looked at.
pub(crate) struct Outbox<M> {
    pub(crate) mail: Vec<Envelope<M>>,
    /// Each with the length that `mail` had when it was made.
    pub(crate) requests: Vec<(usize, Request<M>)>,
}

clone_in_place!(Outbox<M> { mail, requests });

impl<M> Default for Outbox<M> {
    fn default() -> Self {
        Self { mail: Vec::new(), requests: Vec::new() }
    }
}

impl<M> Outbox<M> {
    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.mail.len() + self.requests.len()
    }

    #[inline]
    pub(crate) fn lengths(&self) -> (usize, usize) {
        (self.mail.len(), self.requests.len())
    }

    /// Whether one more message fits without an allocation.
    #[inline]
    pub(crate) fn has_spare_room(&self) -> bool {
        self.mail.len() != self.mail.capacity()
    }

    #[inline]
    pub(crate) fn request(&mut self, request: Request<M>) {
        self.requests.push((self.mail.len(), request));
    }

    /// Empties it in the order that it was filled, if `first` mail was taken off its front before.
    /// Each item comes with how much mail and how many requests preceded it.
    pub(crate) fn drain_in_order(
        &mut self,
        first: usize,
    ) -> impl Iterator<Item = ((usize, usize), Item<M>)> {
        let (mut mail, mut requests) = (self.mail.drain(..), self.requests.drain(..).peekable());
        let mut done = (first, 0);
        iter::from_fn(move || {
            let before = done;
            if let Some((_, request)) = requests.next_if(|&(at, _)| at == done.0) {
                done.1 += 1;
                return Some((before, Item::Request(request)));
            }
            done.0 += 1;
            mail.next().map(|envelope| (before, Item::Mail(envelope)))
        })
    }

    /// Moves all of `other` to the end of this one.
    pub(crate) fn append(&mut self, other: &mut Self) {
        let offset = self.mail.len();
        self.mail.append(&mut other.mail);
        self.requests.extend(other.requests.drain(..).map(|(at, request)| (offset + at, request)));
    }
}
