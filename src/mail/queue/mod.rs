//! The messages that wait for a round.

mod keys;
mod removal;

use std::collections::VecDeque;
use std::{iter, mem};

use super::{Detail, Envelope, Extras, Header, Outbox};
use crate::util::{Faults, clone_in_place};
use crate::{Clock, TimerId};
use keys::{KeyIndex, key_of, key_of_urgent};

/// An entry of the queue. `E` is an envelope or a reference to one.
#[derive(Clone)]
pub(crate) enum Waiting<E> {
    Mail(E),
    /// A due timer. Its message stays among the timers, where a cancel can still reach it.
    Timer(Hold),
}

/// One occurrence of a timer, in the queue.
#[derive(Clone, Copy)]
pub(crate) struct Hold {
    pub(crate) id: TimerId,
    pub(crate) clock: Clock,
    pub(crate) due: u64,
    /// Tells it from what the same timer left in the queue before it was moved.
    pub(crate) ticket: u32,
}

/// First in, first out: `backlog`, then `outbox.mail`. Urgent letters wait apart.
///
/// Without a budget the backlog stays empty, and a round is made by swapping two vectors.
pub(crate) struct Queue<M> {
    backlog: VecDeque<Waiting<Envelope<M>>>,
    /// These have their extras beside them, so that `extras` stays in the order of the backlog.
    urgent: VecDeque<Waiting<(Envelope<M>, Extras)>>,
    /// The lengths of `backlog` and `urgent`, less their timers that have since ended.
    backlog_live: usize,
    /// Its requests are empty except between a round or a lane's intake and their application.
    outbox: Outbox<M>,
    extras: Vec<Extras>,
    /// How many of the waiting letters have a key.
    keyed: usize,
    index: KeyIndex,
    urgent_index: KeyIndex,
    /// False if no waiting letter has a deadline.
    may_expire: bool,
}

clone_in_place!(Queue<M> { backlog_live, outbox, extras, keyed, index, urgent_index, may_expire; backlog, urgent });

impl<M> Default for Queue<M> {
    fn default() -> Self {
        let (backlog, urgent, outbox, extras, index, urgent_index) = Default::default();
        Self {
            backlog,
            urgent,
            backlog_live: 0,
            outbox,
            extras,
            keyed: 0,
            index,
            urgent_index,
            may_expire: false,
        }
    }
}

impl<M> Queue<M> {
    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.backlog_live + self.outbox.mail.len()
    }

    #[inline]
    pub(crate) fn has_backlog(&self) -> bool {
        !self.backlog.is_empty() || !self.urgent.is_empty()
    }

    /// Whether a letter may be urgent, or have a deadline.
    #[inline]
    pub(crate) fn has_special(&self) -> bool {
        self.may_expire || !self.urgent.is_empty()
    }

    #[inline]
    pub(crate) fn may_expire(&self) -> bool {
        self.may_expire
    }

    /// The extras of the waiting mail, and of the round that was taken from it.
    #[inline]
    pub(crate) fn extras(&self) -> &[Extras] {
        &self.extras
    }

    /// The end of the queue, for lanes and handlers to add to without checks, and the extras.
    #[inline]
    pub(crate) fn tail_mut(&mut self) -> (&mut Outbox<M>, &[Extras]) {
        (&mut self.outbox, &self.extras)
    }

    #[inline]
    pub(crate) fn push(&mut self, envelope: Envelope<M>) {
        self.outbox.mail.push(envelope);
    }

    /// For extras with no marks.
    #[inline(always)]
    pub(crate) fn push_with(&mut self, mut envelope: Envelope<M>, extras: Extras) {
        envelope.header = self.attach(envelope.header, extras);
        self.push(envelope);
    }

    /// Like [`push_with`](Self::push_with). Each part is built where no call can need its address, so
    /// that it does not go through the stack.
    #[inline(always)]
    pub(crate) fn push_built(
        &mut self,
        extras: impl FnOnce() -> Extras,
        envelope: impl FnOnce() -> Envelope<M>,
    ) {
        let index = self.extras.len();
        self.extras.extend(iter::once_with(extras));
        self.outbox.mail.extend(iter::once_with(|| {
            let envelope = envelope();
            Envelope { header: envelope.header.with_extras(index), ..envelope }
        }));
    }

    pub(crate) fn push_letter(&mut self, envelope: Envelope<M>, extras: Extras, is_urgent: bool) {
        self.keyed += usize::from(extras.marks().key.is_some());
        self.may_expire |= extras.marks().deadline.is_some();
        match extras {
            _ if is_urgent => {
                self.urgent.push_back(Waiting::Mail((envelope, extras)));
                self.backlog_live += 1;
            }
            Extras { detail: Detail::None, tag: None, .. } => self.push(envelope),
            _ => self.push_with(envelope, extras),
        }
    }

    /// Like [`push_with`](Self::push_with) for each of `mail`.
    #[inline(always)]
    pub(crate) fn extend_with<S, I: Iterator<Item = Envelope<M>>>(
        &mut self,
        source: S,
        extras: impl FnOnce(&S, &mut Vec<Extras>),
        mail: impl FnOnce(S) -> I,
    ) {
        let first = self.extras.len();
        extras(&source, &mut self.extras);
        self.outbox.mail.extend(mail(source).enumerate().map(|(index, envelope)| Envelope {
            header: envelope.header.with_extras(first + index),
            ..envelope
        }));
    }

    /// Queues a due timer that is held over.
    pub(crate) fn push_held(&mut self, hold: Hold, is_urgent: bool) {
        if is_urgent {
            self.urgent.push_back(Waiting::Timer(hold));
        } else {
            self.move_to_backlog();
            self.backlog.push_back(Waiting::Timer(hold));
        }
        self.backlog_live += 1;
    }

    /// Stores `extras`, and returns `header` pointing to them.
    #[inline(always)]
    pub(crate) fn attach(&mut self, header: Header, extras: Extras) -> Header {
        self.extras.push(extras);
        header.with_extras(self.extras.len() - 1)
    }

    fn move_to_backlog(&mut self) {
        self.backlog_live += self.outbox.mail.len();
        self.backlog.extend(self.outbox.mail.drain(..).map(Waiting::Mail));
    }

    /// Moves everything to the empty `round`, if it is only mail and no more than `most`.
    #[inline]
    pub(crate) fn take_all(&mut self, round: &mut Vec<Envelope<M>>, most: usize) -> bool {
        let fits = self.backlog.is_empty() && self.outbox.mail.len() <= most;
        if fits {
            mem::swap(round, &mut self.outbox.mail);
        }
        fits
    }

    /// Like [`take_all`](Self::take_all), to the end of a `round` that need not be empty. It refuses
    /// if a letter may have expired.
    pub(crate) fn append_all(&mut self, round: &mut Vec<Envelope<M>>, most: usize) -> bool {
        let fits = self.backlog.is_empty() && self.outbox.mail.len() <= most && !self.may_expire;
        if fits {
            round.append(&mut self.outbox.mail);
        }
        fits
    }

    /// Like [`pop`](Self::pop), for the urgent entries.
    pub(crate) fn pop_urgent(
        &mut self,
        pending: impl Fn(&Hold) -> bool,
    ) -> Option<Waiting<Envelope<M>>> {
        let waiting = iter::from_fn(|| self.urgent.pop_front())
            .inspect(|waiting| self.urgent_index.pop(|| key_of_urgent(waiting)))
            .find(|waiting| waiting.is_live(&pending))?;
        self.backlog_live -= 1;
        Some(match waiting {
            Waiting::Mail((Envelope { header, message }, extras)) => {
                Waiting::Mail(Envelope { header: self.attach(header, extras), message })
            }
            Waiting::Timer(hold) => Waiting::Timer(hold),
        })
    }

    /// The oldest entry that is not urgent, passing over the timers that are no longer `pending`.
    #[inline]
    pub(crate) fn pop(&mut self, pending: impl Fn(&Hold) -> bool) -> Option<Waiting<Envelope<M>>> {
        loop {
            if self.backlog.is_empty() {
                self.move_to_backlog();
            }
            let waiting = self.backlog.pop_front()?;
            self.index.pop(|| key_of(&waiting, &self.extras));
            if waiting.is_live(&pending) {
                self.backlog_live -= 1;
                return Some(waiting);
            }
        }
    }

    /// The entries that are not urgent, in order, without the timers that are no longer `pending`.
    pub(crate) fn iter(
        &self,
        pending: impl Fn(&Hold) -> bool,
    ) -> impl Iterator<Item = Waiting<(&Envelope<M>, Extras)>> {
        let mail = |envelope| Waiting::Mail(self.with_extras(envelope));
        let live = self.backlog.iter().filter(move |waiting| waiting.is_live(&pending));
        let backlog = live.map(move |waiting| match waiting {
            Waiting::Mail(envelope) => mail(envelope),
            Waiting::Timer(hold) => Waiting::Timer(*hold),
        });
        backlog.chain(self.outbox.mail.iter().map(mail))
    }

    /// Like [`iter`](Self::iter), for the urgent entries.
    pub(crate) fn iter_urgent(
        &self,
        pending: impl Fn(&Hold) -> bool,
    ) -> impl Iterator<Item = Waiting<(&Envelope<M>, Extras)>> {
        let live = self.urgent.iter().filter(move |waiting| waiting.is_live(&pending));
        live.map(|waiting| match waiting {
            Waiting::Mail((envelope, extras)) => Waiting::Mail((envelope, *extras)),
            Waiting::Timer(hold) => Waiting::Timer(*hold),
        })
    }

    fn with_extras<'a>(&self, envelope: &'a Envelope<M>) -> (&'a Envelope<M>, Extras) {
        (envelope, envelope.header.read(&self.extras))
    }

    /// Notes that a timer with `occurrences` in the queue has ended. They stay, to be passed over,
    /// until such entries are the greater part.
    #[cold]
    pub(crate) fn forget_held(&mut self, occurrences: usize, pending: impl Fn(&Hold) -> bool) {
        self.backlog_live -= occurrences;
        if self.backlog.len() + self.urgent.len() > 2 * self.backlog_live {
            self.urgent.retain(|waiting| waiting.is_live(&pending));
            self.backlog.retain(|waiting| waiting.is_live(&pending));
            self.index.clear();
            self.urgent_index.clear();
        }
    }

    /// Whether a letter with a key is waiting, or is in a round that has yet to be merged.
    #[inline]
    pub(crate) fn has_keyed(&self) -> bool {
        self.keyed > 0
    }

    pub(crate) fn forget_keyed(&mut self, letters: usize) {
        self.keyed -= letters;
    }

    pub(crate) fn forget_tags(&mut self) {
        self.extras.iter_mut().for_each(|extras| extras.tag = None);
        for waiting in &mut self.urgent {
            if let Waiting::Mail((_, extras)) = waiting {
                extras.tag = None;
            }
        }
    }

    /// Takes the empty buffer of a delivered round if it is the larger. It is also in the cache.
    #[inline]
    pub(crate) fn reuse(&mut self, spent: &mut Vec<Envelope<M>>) {
        if self.outbox.mail.is_empty() && self.outbox.mail.capacity() < spent.capacity() {
            mem::swap(spent, &mut self.outbox.mail);
        }
    }

    /// Forgets the extras of delivered mail, once they are the greater part.
    #[inline]
    pub(crate) fn collect_extras(&mut self) {
        if self.len() == 0 {
            self.extras.clear();
            self.may_expire = false;
        } else if self.extras.len() > 2 * self.len() {
            self.compact_extras();
        }
    }

    /// Mail is queued in the order of its extras, so each moves down or stays.
    #[inline(never)]
    fn compact_extras(&mut self) {
        let backlog = self.backlog.iter_mut().filter_map(|waiting| match waiting {
            Waiting::Mail(envelope) => Some(envelope),
            Waiting::Timer(_) => None,
        });
        let mut kept = 0;
        for Envelope { header, .. } in backlog.chain(&mut self.outbox.mail) {
            if let Some(index) = header.extras_index() {
                debug_assert!(kept <= index);
                self.extras[kept] = self.extras[index];
                *header = header.with_extras(kept);
                kept += 1;
            }
        }
        self.extras.truncate(kept);
    }

    /// Drops every message, for a queue that is about to be overwritten or dropped.
    pub(crate) fn discard_mail(&mut self, faults: &mut Faults) {
        faults.discard_all(self.urgent.drain(..));
        faults.discard_all(self.backlog.drain(..));
        faults.clear(&mut self.outbox.mail);
    }

    pub(crate) fn shrink(&mut self) {
        self.backlog.shrink_to_fit();
        self.urgent.shrink_to_fit();
        self.outbox.mail.shrink_to_fit();
        self.outbox.requests.shrink_to_fit();
        self.extras.shrink_to_fit();
        (self.index, self.urgent_index) = Default::default();
    }
}

impl<E> Waiting<E> {
    #[inline]
    fn is_live(&self, pending: impl Fn(&Hold) -> bool) -> bool {
        !matches!(self, Self::Timer(hold) if !pending(hold))
    }
}

#[cfg(test)]
mod tests;
