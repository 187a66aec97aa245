//! The steps of a recording.

use super::limits::{load_budget, save_budget};
use super::{Addressed, Amount, Convert, Keyed, SavedChange, SavedSelect, SavedSnapshot, Schedule};
use crate::command::{Command, Step, Steps};
use crate::mail::{Envelope, Options, Post, Request};
use crate::save::dropped::Place;
use crate::save::error::{LoadError, ensure};
use crate::save::fields::{List, Maybe, Number};
use crate::time::NEVER;
use crate::{Address, Clock, Inbox, Key, Letter, ListenerId, TimerId, Topic};

saved! {
    /// See [`Step`]. `fixed` is the number of a fixed id.
    pub(crate) enum SavedStep<M, L> {
        Drain { nanos: Number },
        RunFor { nanos: Number },
        RunDrains { count: Number },
        Send(Addressed<M>),
        Post { letter: Addressed<M>, key: Maybe<Keyed>, urgent: bool, life: Maybe<Amount>, timer: Maybe<Box<Schedule>> },
        /// A timer that was cancelled while it was in its lane.
        Withdrawn(Addressed<M>),
        Cancel(TimerId),
        CancelKey { to: Address, key: Key },
        CancelOwned(Address),
        /// A `send_now`, or to a topic an `offer`.
        Single { to: Address, message: M },
        Add { fixed: Maybe<Number<u32>>, listener: Box<L> },
        AddInbox { fixed: Maybe<Number<u32>> },
        Remove(ListenerId),
        Subscribe { id: ListenerId, topic: Topic, priority: Maybe<Number<i32>> },
        SubscribeInbox { inbox: Inbox, topic: Topic },
        Unsubscribe { id: ListenerId, topic: Topic },
        TakeMail(Inbox),
        TakeDeadLetters,
        TakeRemoved,
        AddClock,
        Advance { clock: Clock, units: Number },
        SetBudget { messages: Maybe<Number> },
        Restore(Box<SavedSnapshot<M, L>>),
        Mark(Number),
        Rewind(Number),
        Retime { timers: SavedSelect, change: SavedChange },
        TakeTimers(SavedSelect),
        KeepLast { topic: Topic, keep: bool },
        /// The letters with these indices, which ascend.
        DropQueued(List<Number>),
        DropMail { inbox: Inbox, indices: List<Number> },
        /// The delivery hash after the step before.
        Hash(Number),
    }
}

impl<'a, M, L> SavedStep<&'a M, &'a L> {
    pub(super) fn list(steps: &'a Steps<M, L>) -> List<Self> {
        let number =
            |id: Option<ListenerId>| Maybe::of_number(id.and_then(ListenerId::fixed_number));
        let (steps, mut mail) = steps.iter();
        let mut list = Vec::new();
        for step in steps {
            let saved = match *step {
                Step::Sends(count) => {
                    list.extend((0..count).map(|_| Self::Send(Addressed::of(mail.take()))));
                    continue;
                }
                Step::After(id, delay) => Self::post(mail.take(), &Options::after(delay), Some(id)),
                Step::Single => {
                    let Envelope { header, message } = mail.take();
                    Self::Single { to: header.to(), message }
                }
                Step::Post(ref post) => {
                    Self::post(&post.letter.envelope, &post.letter.options, post.id)
                }
                Step::Withdrawn => Self::Withdrawn(Addressed::of(mail.take())),
                Step::Cancel(id) => Self::Cancel(id),
                Step::CancelKey(to, key) => Self::CancelKey { to, key },
                Step::CancelOwned(owner) => Self::CancelOwned(owner),
                Step::Subscribe(id, topic, priority) => {
                    Self::Subscribe { id, topic, priority: Maybe::of_number(priority) }
                }
                Step::Unsubscribe(id, topic) => Self::Unsubscribe { id, topic },
                Step::Add(id, ref listener) => {
                    Self::Add { fixed: number(id), listener: Box::new(listener) }
                }
                Step::AddInbox(id) => Self::AddInbox { fixed: number(id) },
                Step::Remove(id) => Self::Remove(id),
                Step::SubscribeInbox(inbox, topic) => Self::SubscribeInbox { inbox, topic },
                Step::TakeMail(inbox) => Self::TakeMail(inbox),
                Step::TakeDeadLetters => Self::TakeDeadLetters,
                Step::TakeRemoved => Self::TakeRemoved,
                Step::AddClock => Self::AddClock,
                Step::Advance(clock, units) => Self::Advance { clock, units: Number(units) },
                Step::Budget(budget) => Self::SetBudget { messages: save_budget(budget) },
                Step::Drain(nanos) => Self::Drain { nanos: Number(nanos) },
                Step::RunFor(nanos) => Self::RunFor { nanos: Number(nanos) },
                Step::RunDrains(count) => Self::RunDrains { count: Number(count) },
                Step::Restore(ref snapshot) => Self::Restore(Box::new(SavedSnapshot::of(snapshot))),
                Step::Mark(mark) => Self::Mark(Number(mark)),
                Step::Rewind(mark) => Self::Rewind(Number(mark)),
                Step::Hash(hash) => Self::Hash(Number(hash)),
                Step::Retime(ref retime) => Self::Retime {
                    timers: SavedSelect::of(retime.0),
                    change: SavedChange::of(retime.1),
                },
                Step::TakeTimers(ref timers) => Self::TakeTimers(SavedSelect::of(**timers)),
                Step::KeepLast(topic, keep) => Self::KeepLast { topic, keep },
                Step::DropQueued(ref chosen) => Self::DropQueued(save_indices(chosen)),
                Step::DropMail(inbox, ref chosen) => {
                    Self::DropMail { inbox, indices: save_indices(chosen) }
                }
            };
            list.push(saved);
        }
        List(list)
    }

    fn post(envelope: &'a Envelope<M>, options: &Options<M>, id: Option<TimerId>) -> Self {
        Self::Post {
            letter: Addressed::of(envelope),
            key: options.keep.map(|keep| Keyed::of(options.key, keep)).into(),
            urgent: options.is_urgent,
            life: (options.life != NEVER)
                .then(|| Amount::of(options.life_clock, options.life))
                .into(),
            timer: id.map(|id| Box::new(Schedule::of(id, options))).into(),
        }
    }
}

impl<M, L> SavedStep<M, L> {
    pub(super) fn convert<C: Convert<M>, K>(
        self,
        with: &mut C,
        new: &mut impl FnMut(L) -> K,
    ) -> Result<Option<SavedStep<C::Message, K>>, C::Error> {
        use SavedStep::*;
        Ok(Some(match self {
            Send(letter) => return Ok(letter.convert(Place::Recording, with)?.map(Send)),
            Post { letter, key, urgent, life, mut timer } => {
                if let Maybe::Some(timer) = &mut timer {
                    timer.owner = timer.owner.map(|owner| with.address(owner));
                }
                return Ok(letter.convert(Place::Recording, with)?.map(|letter| Post {
                    letter,
                    key,
                    urgent,
                    life,
                    timer,
                }));
            }
            Withdrawn(letter) => return Ok(letter.convert(Place::Recording, with)?.map(Withdrawn)),
            Single { to, message } => {
                let to = with.address(to);
                let message = with.message(message, Place::Recording, to)?;
                return Ok(message.map(|message| Single { to, message }));
            }
            Restore(snapshot) => Restore(Box::new(snapshot.convert(with, new)?)),
            CancelKey { to, key } => CancelKey { to: with.address(to), key },
            CancelOwned(owner) => CancelOwned(with.address(owner)),
            Retime { timers, change } => Retime { timers: timers.convert(with), change },
            TakeTimers(timers) => TakeTimers(timers.convert(with)),
            KeepLast { topic, keep } => KeepLast { topic: with.topic(topic), keep },
            DropQueued(indices) => DropQueued(indices),
            DropMail { inbox, indices } => DropMail { inbox, indices },
            Drain { nanos } => Drain { nanos },
            RunFor { nanos } => RunFor { nanos },
            RunDrains { count } => RunDrains { count },
            Cancel(id) => Cancel(id),
            Add { fixed, listener } => Add { fixed, listener: Box::new(new(*listener)) },
            AddInbox { fixed } => AddInbox { fixed },
            Remove(id) => Remove(id),
            Subscribe { id, topic, priority } => {
                Subscribe { id, topic: with.topic(topic), priority }
            }
            SubscribeInbox { inbox, topic } => SubscribeInbox { inbox, topic: with.topic(topic) },
            Unsubscribe { id, topic } => Unsubscribe { id, topic: with.topic(topic) },
            TakeMail(inbox) => TakeMail(inbox),
            TakeDeadLetters => TakeDeadLetters,
            TakeRemoved => TakeRemoved,
            AddClock => AddClock,
            Advance { clock, units } => Advance { clock, units },
            SetBudget { messages } => SetBudget { messages },
            Mark(mark) => Mark(mark),
            Rewind(mark) => Rewind(mark),
            Hash(hash) => Hash(hash),
        }))
    }

    pub(super) fn load(self, steps: &mut Steps<M, L>) -> Result<(), LoadError>
    where
        M: Clone,
    {
        let id = |fixed: Maybe<Number<u32>>| fixed.number().map(ListenerId::fixed);
        let step = match self {
            Self::Send(letter) => steps.pack(Command::Send(letter.load())),
            Self::Post { letter, key, urgent, life, timer } => {
                let mut post = load_post(letter, key.get(), timer.get())?;
                let options = &mut post.letter.options;
                options.is_urgent = urgent;
                (options.life_clock, options.life) =
                    life.get().map_or((Clock::BUS, NEVER), Amount::load);
                steps.pack(Command::Request(Request::Post(post)))
            }
            Self::Withdrawn(letter) => {
                steps.pack(Command::Request(Request::Withdrawn(load_post(letter, None, None)?)))
            }
            Self::Single { to, message } => {
                ensure!(!matches!(to, Address::Entity(_)), "no call sends to {to:?} at once");
                steps.pack(Command::Single(Envelope::new(to, None, message)))
            }
            Self::Cancel(id) => Step::Cancel(id),
            Self::CancelKey { to, key } => Step::CancelKey(to, key),
            Self::CancelOwned(owner) => Step::CancelOwned(owner),
            Self::Subscribe { id, topic, priority } => {
                Step::Subscribe(id, topic, priority.number())
            }
            Self::Unsubscribe { id, topic } => Step::Unsubscribe(id, topic),
            Self::Add { fixed, listener } => Step::Add(id(fixed), listener),
            Self::AddInbox { fixed } => Step::AddInbox(id(fixed)),
            Self::Remove(id) => Step::Remove(id),
            Self::SubscribeInbox { inbox, topic } => Step::SubscribeInbox(inbox, topic),
            Self::TakeMail(inbox) => Step::TakeMail(inbox),
            Self::TakeDeadLetters => Step::TakeDeadLetters,
            Self::TakeRemoved => Step::TakeRemoved,
            Self::AddClock => Step::AddClock,
            Self::Advance { clock, units } => Step::Advance(clock, units.0),
            Self::SetBudget { messages } => Step::Budget(load_budget(messages)?),
            Self::Drain { nanos } => Step::Drain(nanos.0),
            Self::RunFor { nanos } => Step::RunFor(nanos.0),
            Self::RunDrains { count } => Step::RunDrains(count.0),
            Self::Restore(snapshot) => Step::Restore(Box::new(snapshot.load()?)),
            Self::Mark(mark) => Step::Mark(mark.0),
            Self::Rewind(mark) => Step::Rewind(mark.0),
            Self::Hash(hash) => Step::Hash(hash.0),
            Self::Retime { timers, change } => {
                Step::Retime(Box::new((timers.load(), change.load()?)))
            }
            Self::TakeTimers(timers) => Step::TakeTimers(Box::new(timers.load())),
            Self::KeepLast { topic, keep } => Step::KeepLast(topic, keep),
            Self::DropQueued(indices) => Step::DropQueued(load_indices(indices)?),
            Self::DropMail { inbox, indices } => Step::DropMail(inbox, load_indices(indices)?),
        };
        steps.push(step);
        Ok(())
    }
}

fn load_post<M: Clone>(
    letter: Addressed<M>,
    key: Option<Keyed>,
    timer: Option<Box<Schedule>>,
) -> Result<Post<M>, LoadError> {
    let id = timer.as_ref().map(|timer| timer.id);
    let mut options = timer.map_or(Ok(Options::NONE), |timer| timer.load())?;
    if let Some((key, keep)) = key.map(Keyed::load) {
        (options.key, options.keep) = (key, Some(keep));
    }
    Ok(Post { letter: Letter { envelope: letter.load(), options }, id })
}

fn save_indices(indices: &[usize]) -> List<Number> {
    indices.iter().map(|&index| Number(index as u64)).collect()
}

/// An index that is too large for this machine names no mail here.
fn load_indices(List(indices): List<Number>) -> Result<Box<[usize]>, LoadError> {
    ensure!(indices.is_sorted_by(|a, b| a.0 < b.0), "the indices of dropped mail do not ascend");
    Ok(indices.into_iter().map_while(|index| index.0.try_into().ok()).collect())
}
