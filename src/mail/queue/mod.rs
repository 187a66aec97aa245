//! The messages that wait for a round.

mod keys;

use std::collections::VecDeque;
use std::mem;

use super::{Detail, Envelope, Extras, Header, Outbox};
use crate::util::{Faults, clone_in_place};
use crate::{Clock, TimerId};
use keys::KeyIndex;

/// An entry of the queue. `E` is an envelope or a reference to one.
#[derive(Clone)]
pub(crate) enum Waiting<E> {
    Mail(E),
    /// A due timer. Its message stays among the timers, where a cancel can still reach it.
    Timer {
        id: TimerId,
        clock: Clock,
        due: u64,
    },
}

/// First in, first out: `backlog`, then `outbox.mail`.
///
/// Without a budget the backlog stays empty, and a round is made by swapping two vectors.
pub(crate) struct Queue<M> {
    backlog: VecDeque<Waiting<Envelope<M>>>,
    /// The length of the backlog, less its timers that have since ended.
    backlog_live: usize,
    /// Its requests are empty except between a round or a lane's intake and their application.
    outbox: Outbox<M>,
    extras: Vec<Extras>,
    /// How many of the waiting letters have a key.
    keyed: usize,
    index: KeyIndex,
}

clone_in_place!(Queue<M> { backlog, backlog_live, outbox, extras, keyed, index });

impl<M> Default for Queue<M> {
    fn default() -> Self {
        let (backlog, outbox, extras, index) = Default::default();
        Self { backlog, backlog_live: 0, outbox, extras, keyed: 0, index }
    }
}

impl<M> Queue<M> {
    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.backlog_live + self.outbox.mail.len()
    }

    #[inline]
    pub(crate) fn has_backlog(&self) -> bool {
        !self.backlog.is_empty()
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

    #[inline(always)]
    pub(crate) fn push_with(&mut self, mut envelope: Envelope<M>, extras: Extras) {
        self.keyed += usize::from(matches!(extras.detail, Detail::Keyed(..)));
        envelope.header = self.attach(envelope.header, extras);
        self.push(envelope);
    }

    /// Like [`push_with`](Self::push_with) for each of `mail`, none of which has a key.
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
    pub(crate) fn push_held(&mut self, id: TimerId, clock: Clock, due: u64) {
        self.move_to_backlog();
        self.backlog.push_back(Waiting::Timer { id, clock, due });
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

    /// The oldest entry, passing over the timers that are no longer `pending`.
    #[inline]
    pub(crate) fn pop(
        &mut self,
        pending: impl Fn(TimerId) -> bool,
    ) -> Option<Waiting<Envelope<M>>> {
        loop {
            if self.backlog.is_empty() {
                self.move_to_backlog();
            }
            let waiting = self.backlog.pop_front()?;
            self.index.pop(&waiting, &self.extras);
            if waiting.is_live(&pending) {
                self.backlog_live -= 1;
                return Some(waiting);
            }
        }
    }

    /// The entries in order, without the timers that are no longer `pending`.
    pub(crate) fn iter(
        &self,
        pending: impl Fn(TimerId) -> bool,
    ) -> impl Iterator<Item = Waiting<&Envelope<M>>> {
        let live = self.backlog.iter().filter(move |waiting| waiting.is_live(&pending));
        let backlog = live.map(|waiting| match *waiting {
            Waiting::Mail(ref envelope) => Waiting::Mail(envelope),
            Waiting::Timer { id, clock, due } => Waiting::Timer { id, clock, due },
        });
        backlog.chain(self.outbox.mail.iter().map(Waiting::Mail))
    }

    /// Notes that a timer with `occurrences` in the queue has ended. They stay, to be passed over,
    /// until such entries are the greater part.
    #[cold]
    pub(crate) fn forget_held(&mut self, occurrences: usize, pending: impl Fn(TimerId) -> bool) {
        self.backlog_live -= occurrences;
        if self.backlog.len() > 2 * self.backlog_live {
            self.backlog.retain(|waiting| waiting.is_live(&pending));
            self.index.clear();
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
        } else if self.extras.len() > 2 * self.len() {
            self.compact_extras();
        }
    }

    /// Mail is queued in the order of its extras, so each moves down or stays.
    #[inline(never)]
    fn compact_extras(&mut self) {
        let backlog = self.backlog.iter_mut().filter_map(|waiting| match waiting {
            Waiting::Mail(envelope) => Some(envelope),
            Waiting::Timer { .. } => None,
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
        faults.discard_all(self.backlog.drain(..));
        faults.clear(&mut self.outbox.mail);
    }

    pub(crate) fn shrink(&mut self) {
        self.backlog.shrink_to_fit();
        self.outbox.mail.shrink_to_fit();
        self.outbox.requests.shrink_to_fit();
        self.extras.shrink_to_fit();
        self.index = KeyIndex::default();
    }
}

impl<E> Waiting<E> {
    #[inline]
    fn is_live(&self, pending: impl Fn(TimerId) -> bool) -> bool {
        !matches!(*self, Self::Timer { id, .. } if !pending(id))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{ListenerId, Topic};

    /// The senders in the extras left, when only the last `waiting` of ten messages are.
    fn extras_left(waiting: usize) -> Vec<u32> {
        let mut queue = Queue::default();
        for number in 0..10 {
            let extras = Extras::blank(Some(ListenerId::fixed(number)));
            queue.push_with(Envelope::new(Topic::new(0).into(), None, number), extras);
        }
        queue.outbox.mail.drain(..10 - waiting);
        queue.collect_extras();
        for Envelope { header, message } in &queue.outbox.mail {
            assert_eq!(header.read(&queue.extras).from, Some(ListenerId::fixed(*message)));
        }
        queue.extras.iter().filter_map(|extras| extras.from).map(ListenerId::index).collect()
    }

    #[test]
    fn extras_are_forgotten_once_most_are_of_delivered_mail() {
        assert_eq!(extras_left(5).len(), 10);
        assert_eq!(extras_left(4), [6, 7, 8, 9]);
        assert!(extras_left(0).is_empty());
    }

    #[test]
    fn ended_timers_leave_the_backlog_once_they_are_the_greater_part() {
        let mut queue = Queue::<()>::default();
        (0..10).for_each(|count| queue.push_held(TimerId { origin: 0, count }, Clock::BUS, 0));
        let lengths = [1, 2, 3, 4, 5, 6].map(|ended| {
            queue.forget_held(1, |id| id.count >= ended);
            queue.backlog.len()
        });
        assert_eq!(lengths, [10, 10, 10, 10, 10, 4]);
    }
}
