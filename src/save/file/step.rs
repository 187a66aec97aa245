//! One step of a recording in a file.

use super::error::{LoadError, ensure};
use super::limits::{load_budget, save_budget};
use crate::command::Command;
use crate::mail::{Envelope, Options, Post, Request, Start};
use crate::save::v1::{Addressed, Amount, First, Keyed, SavedSnapshot, SavedStep, Schedule};
use crate::{Address, Clock, Letter, ListenerId, TimerId};

impl<'a, M, L> SavedStep<&'a M, &'a L> {
    pub(super) fn of(step: &'a Command<M, L>) -> Self {
        let number = |fixed: Option<ListenerId>| fixed.and_then(ListenerId::fixed_number);
        match *step {
            Command::Drain(nanos) => Self::Drain { nanos },
            Command::Send(ref envelope) => Self::Send(Addressed::of(envelope)),
            Command::Request(ref request) => Self::of_request(request),
            Command::Single(Envelope { header, ref message }) => match header.to() {
                Address::Listener(to) => Self::SendNow { to, message },
                Address::Topic(topic) => Self::Offer { topic, message },
            },
            Command::Add(fixed, ref listener) => Self::Add { fixed: number(fixed), listener },
            Command::AddInbox(fixed) => Self::AddInbox { fixed: number(fixed) },
            Command::Remove(id) => Self::Remove(id),
            Command::SubscribeInbox(inbox, topic, _) => Self::SubscribeInbox { inbox, topic },
            Command::TakeMail(inbox) => Self::TakeMail(inbox),
            Command::TakeDeadLetters => Self::TakeDeadLetters,
            Command::TakeRemoved => Self::TakeRemoved,
            Command::AddClock => Self::AddClock,
            Command::Advance(clock, units) => Self::Advance { clock, units },
            Command::Budget(budget) => Self::SetBudget { messages: save_budget(budget) },
            Command::Restore(ref snapshot) => Self::Restore(Box::new(SavedSnapshot::of(snapshot))),
        }
    }

    fn of_request(request: &'a Request<M>) -> Self {
        match *request {
            Request::Post(Post { letter: Letter { ref envelope, ref options }, id }) => {
                Self::Post {
                    letter: Addressed::of(envelope),
                    key: options.keep.map(|keep| Keyed::new(options.key, keep)),
                    timer: id.map(|id| Schedule::of(id, options)),
                }
            }
            Request::Withdrawn(ref post) => Self::Withdrawn(Addressed::of(&post.letter.envelope)),
            Request::Cancel(id) => Self::Cancel(id),
            Request::CancelKey(to, key) => Self::CancelKey { to: to.into(), key },
            Request::Subscribe(id, topic, priority) => Self::Subscribe { id, topic, priority },
            Request::Unsubscribe(id, topic) => Self::Unsubscribe { id, topic },
            Request::Remove(_) | Request::Unanswerable(_) | Request::Refused(_) => {
                unreachable!("only handlers make these requests, and theirs are not recorded")
            }
        }
    }
}

impl<M: Clone, L> SavedStep<M, L> {
    pub(super) fn load(self) -> Result<Command<M, L>, LoadError> {
        let request = Command::Request;
        Ok(match self {
            Self::Drain { nanos } => Command::Drain(nanos),
            Self::Send(letter) => Command::Send(letter.into_envelope()),
            Self::Post { letter, key, timer } => request(Request::Post(post(letter, key, timer)?)),
            Self::Withdrawn(letter) => request(Request::Withdrawn(post(letter, None, None)?)),
            Self::Cancel(id) => request(Request::Cancel(id)),
            Self::CancelKey { to, key } => request(Request::CancelKey(to.into(), key)),
            Self::SendNow { to, message } => {
                Command::Single(Envelope::new(to.into(), None, message))
            }
            Self::Offer { topic, message } => {
                Command::Single(Envelope::new(topic.into(), None, message))
            }
            Self::Add { fixed, listener } => Command::Add(fixed.map(ListenerId::fixed), listener),
            Self::AddInbox { fixed } => Command::AddInbox(fixed.map(ListenerId::fixed)),
            Self::Remove(id) => Command::Remove(id),
            Self::Subscribe { id, topic, priority } => {
                request(Request::Subscribe(id, topic, priority))
            }
            Self::SubscribeInbox { inbox, topic } => {
                Command::SubscribeInbox(inbox, topic, M::clone)
            }
            Self::Unsubscribe { id, topic } => request(Request::Unsubscribe(id, topic)),
            Self::TakeMail(inbox) => Command::TakeMail(inbox),
            Self::TakeDeadLetters => Command::TakeDeadLetters,
            Self::TakeRemoved => Command::TakeRemoved,
            Self::AddClock => Command::AddClock,
            Self::Advance { clock, units } => Command::Advance(clock, units),
            Self::SetBudget { messages } => Command::Budget(load_budget(messages)?),
            Self::Restore(snapshot) => Command::Restore(Box::new(snapshot.load()?)),
        })
    }
}

fn post<M: Clone>(
    letter: Addressed<M>,
    key: Option<Keyed>,
    timer: Option<Schedule>,
) -> Result<Post<M>, LoadError> {
    let id = timer.as_ref().map(|timer| timer.id);
    let mut options = timer.map_or(Ok(Options::NONE), Schedule::load)?;
    if let Some((key, keep)) = key.map(Keyed::split) {
        (options.key, options.keep) = (key, Some(keep));
    }
    Ok(Post { letter: Letter { envelope: letter.into_envelope(), options }, id })
}

impl Schedule {
    fn of<M>(id: TimerId, options: &Options<M>) -> Self {
        let when = Amount::new(options.start_clock, options.when);
        let first = match options.start {
            Start::Unset => None,
            Start::After => Some(First::After(when)),
            Start::At => Some(First::At(when)),
        };
        let every = options.repeat.map(|_| Amount::new(options.period_clock, options.period));
        let window = options.window_clock.map(|clock| Amount::new(clock, options.window));
        Self { id, first, every, window, duplicate: options.equal.is_some() }
    }

    fn load<M: Clone>(self) -> Result<Options<M>, LoadError> {
        let mut options = Options::NONE;
        (options.start, (options.start_clock, options.when)) = match self.first {
            None => (Start::Unset, (Clock::BUS, 0)),
            Some(First::After(delay)) => (Start::After, delay.split()),
            Some(First::At(due)) => (Start::At, due.split()),
        };
        if let Some(period) = self.every {
            (options.period_clock, options.period) = period.split();
            options.repeat = Some(M::clone);
        }
        if let Some((clock, window)) = self.window.map(Amount::split) {
            (options.window_clock, options.window) = (Some(clock), window);
        }
        options.equal = self.duplicate.then_some(|_, _| true);
        ensure!(options.is_delayed(), "{:?} is posted with no due time or period", self.id);
        Ok(options)
    }
}

impl Amount {
    fn new(clock: Clock, units: u64) -> Self {
        Self { clock: clock.added(), units }
    }

    fn split(self) -> (Clock, u64) {
        (self.clock.unwrap_or(Clock::BUS), self.units)
    }
}
