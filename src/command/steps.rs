//! Commands as a recording stores them.
//!
//! A [`Command`] is as large as a listener or a letter, whichever command it is. A [`Step`] is four
//! words whatever those types are, and a message is stored once, beside the steps.

use std::ops::Range;
use std::slice;

use super::Command;
use crate::mail::{Envelope, Options, Post, Request};
use crate::retime::{Change, Select};
use crate::util::Segments;
use crate::{Address, Clock, Inbox, Key, Letter, ListenerId, Snapshot, TimerId, Topic};

/// A variant with no comment is the command or the request of the same name.
#[derive(Clone)]
pub(crate) enum Step<M, L> {
    /// This many sends in a row. Each takes the next mail.
    Sends(u64),
    /// A post with only a delay. It takes the next mail.
    After(TimerId, u64),
    /// Takes the next mail.
    Single,
    /// Takes the next mail.
    Withdrawn,
    /// The letter's `equal` is set only if it was a duplicate.
    Post(Box<Post<M>>),
    Cancel(TimerId),
    CancelKey(Address, Key),
    CancelOwned(Address),
    Retime(Box<(Select, Change)>),
    TakeTimers(Box<Select>),
    KeepLast(Topic, bool),
    DropQueued(Box<[usize]>),
    DropMail(Inbox, Box<[usize]>),
    Subscribe(ListenerId, Topic, Option<i32>),
    Unsubscribe(ListenerId, Topic),
    Add(Option<ListenerId>, Box<L>),
    AddInbox(Option<ListenerId>),
    Remove(ListenerId),
    SubscribeInbox(Inbox, Topic),
    TakeMail(Inbox),
    TakeDeadLetters,
    TakeRemoved,
    AddClock,
    Advance(Clock, u64),
    Budget(usize),
    Drain(u64),
    RunFor(u64),
    /// This many drains of the last `RunFor` in a row. A replay works out their lengths again.
    RunDrains(u64),
    /// A restore of a state that a replay cannot reach by itself.
    Restore(Box<Snapshot<M, L>>),
    /// Numbers the present state, for a later `Rewind`.
    Mark(u64),
    /// A restore of the state at a `Mark`.
    Rewind(u64),
    /// The delivery hash after the step before, which delivers.
    Hash(u64),
}

#[derive(Clone)]
pub(crate) struct Steps<M, L> {
    steps: Vec<Step<M, L>>,
    mail: Segments<Envelope<M>>,
}

impl<M, L> Default for Steps<M, L> {
    fn default() -> Self {
        Self { steps: Vec::new(), mail: Segments::default() }
    }
}

impl<M, L> Steps<M, L> {
    /// Stores the command's mail, if it has any. The step that it returns must be pushed next.
    #[inline(always)]
    pub(crate) fn pack(&mut self, command: Command<M, L>) -> Step<M, L> {
        match command {
            Command::Send(envelope) => self.with_mail(Step::Sends(1), envelope),
            Command::Single(envelope) => self.with_mail(Step::Single, envelope),
            Command::Request(request) => self.pack_request(request),
            Command::Add(fixed, listener) => Step::Add(fixed, Box::new(listener)),
            Command::AddInbox(fixed) => Step::AddInbox(fixed),
            Command::Remove(id) => Step::Remove(id),
            Command::SubscribeInbox(inbox, topic, _) => Step::SubscribeInbox(inbox, topic),
            Command::KeepLast(topic, clone) => Step::KeepLast(topic, clone.is_some()),
            Command::TakeTimers(select) => Step::TakeTimers(Box::new(select)),
            Command::DropQueued(chosen) => Step::DropQueued(chosen),
            Command::DropMail(inbox, chosen) => Step::DropMail(inbox, chosen),
            Command::TakeMail(inbox) => Step::TakeMail(inbox),
            Command::TakeDeadLetters => Step::TakeDeadLetters,
            Command::TakeRemoved => Step::TakeRemoved,
            Command::AddClock => Step::AddClock,
            Command::Advance(clock, units) => Step::Advance(clock, units),
            Command::Budget(messages) => Step::Budget(messages),
            Command::Drain(nanos) => Step::Drain(nanos),
            Command::RunFor(nanos) => Step::RunFor(nanos),
            Command::RunDrain(_) => Step::RunDrains(1),
        }
    }

    fn pack_request(&mut self, request: Request<M>) -> Step<M, L> {
        match request {
            Request::Post(post) => match post.id.zip(post.letter.options.only_delay()) {
                Some((id, delay)) => self.with_mail(Step::After(id, delay), post.letter.envelope),
                None => Step::Post(Box::new(post)),
            },
            Request::Withdrawn(post) => self.with_mail(Step::Withdrawn, post.letter.envelope),
            Request::Cancel(id) => Step::Cancel(id),
            Request::CancelKey(to, key) => Step::CancelKey(to, key),
            Request::CancelOwned(owner) => Step::CancelOwned(owner),
            Request::Retime(select, change) => Step::Retime(Box::new((select, change))),
            Request::Subscribe(id, topic, priority) => Step::Subscribe(id, topic, priority),
            Request::Unsubscribe(id, topic) => Step::Unsubscribe(id, topic),
            Request::Remove(_)
            | Request::Spawn(_)
            | Request::Unanswerable(_)
            | Request::Refused(_) => {
                unreachable!("only handlers make these requests, and theirs are not recorded")
            }
        }
    }

    #[inline]
    fn with_mail(&mut self, step: Step<M, L>, envelope: Envelope<M>) -> Step<M, L> {
        self.mail.push_with(|| envelope);
        step
    }

    /// If a `Clone` panics, the sends before it stay.
    #[inline]
    pub(super) fn push_sends(&mut self, mail: &[Envelope<M>])
    where
        M: Clone,
    {
        for envelope in mail {
            self.mail.push_with(|| envelope.clone());
            match self.steps.last_mut() {
                Some(Step::Sends(count)) => *count += 1,
                _ => self.steps.push(Step::Sends(1)),
            }
        }
    }

    pub(crate) fn push(&mut self, step: Step<M, L>) {
        // Only the last hash of a run is kept, so that its size does not depend on its drains.
        if let ([.., Step::RunDrains(_), Step::Hash(_)], Step::RunDrains(_)) = (&*self.steps, &step)
        {
            self.steps.pop();
        }
        match (self.steps.last_mut(), step) {
            (Some(Step::Sends(count)), Step::Sends(more))
            | (Some(Step::RunDrains(count)), Step::RunDrains(more)) => {
                *count = count.saturating_add(more);
            }
            (_, step) => self.steps.push(step),
        }
    }

    pub(crate) fn iter(&self) -> (slice::Iter<'_, Step<M, L>>, MailCursor<'_, M>) {
        self.part(0..self.steps.len(), 0)
    }

    /// Like [`iter`](Self::iter), for some steps with this much `mail` before them.
    pub(super) fn part(
        &self,
        steps: Range<usize>,
        mail: usize,
    ) -> (slice::Iter<'_, Step<M, L>>, MailCursor<'_, M>) {
        (self.steps[steps].iter(), MailCursor { mail: &self.mail, next: mail })
    }

    /// Drops the marks that are not `used`, and gives back spare memory.
    pub(super) fn trim(&mut self, used: impl Fn(u64) -> bool) {
        self.steps.retain(|step| !matches!(*step, Step::Mark(mark) if !used(mark)));
        self.steps.shrink_to_fit();
        self.mail.shrink_to_fit();
    }
}

/// The mail of the steps that are still to come.
pub(crate) struct MailCursor<'a, M> {
    mail: &'a Segments<Envelope<M>>,
    next: usize,
}

impl<'a, M> MailCursor<'a, M> {
    pub(crate) fn take(&mut self) -> &'a Envelope<M> {
        self.next += 1;
        self.mail.get(self.next - 1).expect("a step is stored with its mail")
    }
}

impl<M, L> Step<M, L> {
    /// The id of the timer that it sets.
    pub(crate) fn posted_id(&self) -> Option<TimerId> {
        match self {
            Self::After(id, _) => Some(*id),
            Self::Post(post) => post.id,
            _ => None,
        }
    }

    /// How much mail it takes.
    pub(super) fn mail(&self) -> usize {
        match *self {
            Self::Sends(count) => count as usize,
            Self::After(..) | Self::Single | Self::Withdrawn => 1,
            _ => 0,
        }
    }

    /// The command of a step that is a single one and runs no handler.
    pub(super) fn unpack<T>(
        &self,
        mail: &mut MailCursor<'_, M>,
        load: impl FnOnce(Option<ListenerId>, &L) -> T,
    ) -> Command<M, T>
    where
        M: Clone,
    {
        let mut post =
            |options, id| Post { letter: Letter { envelope: mail.take().clone(), options }, id };
        let request = Command::Request;
        match *self {
            Self::After(id, delay) => request(Request::Post(post(Options::after(delay), Some(id)))),
            Self::Withdrawn => request(Request::Withdrawn(post(Options::NONE, None))),
            Self::Post(ref post) => request(Request::Post(Post::clone(post))),
            Self::Cancel(id) => request(Request::Cancel(id)),
            Self::CancelKey(to, key) => request(Request::CancelKey(to, key)),
            Self::CancelOwned(owner) => request(Request::CancelOwned(owner)),
            Self::Retime(ref retime) => request(Request::Retime(retime.0, retime.1)),
            Self::TakeTimers(ref select) => Command::TakeTimers(**select),
            Self::KeepLast(topic, keep) => Command::KeepLast(topic, keep.then_some(M::clone)),
            Self::DropQueued(ref chosen) => Command::DropQueued(chosen.clone()),
            Self::DropMail(inbox, ref chosen) => Command::DropMail(inbox, chosen.clone()),
            Self::Subscribe(id, topic, priority) => {
                request(Request::Subscribe(id, topic, priority))
            }
            Self::Unsubscribe(id, topic) => request(Request::Unsubscribe(id, topic)),
            Self::Add(fixed, ref listener) => Command::Add(fixed, load(fixed, listener)),
            Self::AddInbox(fixed) => Command::AddInbox(fixed),
            Self::Remove(id) => Command::Remove(id),
            Self::SubscribeInbox(inbox, topic) => Command::SubscribeInbox(inbox, topic, M::clone),
            Self::TakeMail(inbox) => Command::TakeMail(inbox),
            Self::TakeDeadLetters => Command::TakeDeadLetters,
            Self::TakeRemoved => Command::TakeRemoved,
            Self::AddClock => Command::AddClock,
            Self::Advance(clock, units) => Command::Advance(clock, units),
            Self::Budget(messages) => Command::Budget(messages),
            Self::Sends(_)
            | Self::Single
            | Self::Drain(_)
            | Self::RunFor(_)
            | Self::RunDrains(_)
            | Self::Restore(_)
            | Self::Hash(_)
            | Self::Mark(_)
            | Self::Rewind(_) => unreachable!("the player has its own code for this step"),
        }
    }
}

const _: () = assert!(size_of::<Step<[u8; 256], [u8; 256]>>() <= 32);
