//! The messages that wait for a round.

use std::collections::VecDeque;
use std::mem;

use super::{Envelope, Extras, Header, Outbox};
use crate::util::clone_in_place;
use crate::{Clock, TimerId};

/// An entry of the backlog.
#[derive(Clone)]
pub(crate) enum Waiting<M> {
    Mail(Envelope<M>),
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
    pub(crate) backlog: VecDeque<Waiting<M>>,
    /// The length of the backlog, less its timers that have since ended.
    pub(crate) backlog_live: usize,
    /// Its requests are empty except while a round or a lane is being settled.
    pub(crate) outbox: Outbox<M>,
    pub(crate) notes: Vec<Extras>,
    /// How many of the waiting letters have a key.
    pub(crate) keyed: usize,
}

clone_in_place!(Queue<M> { backlog, backlog_live, outbox, notes, keyed });

impl<M> Default for Queue<M> {
    fn default() -> Self {
        Self {
            backlog: VecDeque::new(),
            backlog_live: 0,
            outbox: Outbox::default(),
            notes: Vec::new(),
            keyed: 0,
        }
    }
}

impl<M> Queue<M> {
    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.backlog_live + self.outbox.mail.len()
    }

    /// Files `note`, and returns `header` pointing to it.
    #[inline(always)]
    pub(crate) fn annotate(&mut self, header: Header, note: Extras) -> Header {
        self.notes.push(note);
        header.with_extras(self.notes.len() - 1)
    }

    /// Moves the newer mail to the backlog, so that something can follow it there.
    pub(crate) fn spill(&mut self) {
        self.backlog_live += self.outbox.mail.len();
        self.backlog.extend(self.outbox.mail.drain(..).map(Waiting::Mail));
    }

    /// Forgets the notes of delivered mail, once they are the greater part.
    #[inline]
    pub(crate) fn collect_notes(&mut self) {
        if self.len() == 0 {
            self.notes.clear();
        } else if self.notes.len() > 2 * self.len() {
            self.compact_notes();
        }
    }

    /// Mail is queued in the order of its notes, so each note moves down or stays.
    fn compact_notes(&mut self) {
        let mut notes = mem::take(&mut self.notes);
        let backlog = self.backlog.iter_mut().filter_map(|waiting| match waiting {
            Waiting::Mail(envelope) => Some(envelope),
            Waiting::Timer { .. } => None,
        });
        let mut kept = 0;
        for Envelope { header, .. } in backlog.chain(&mut self.outbox.mail) {
            if let Some(index) = header.extras_index() {
                debug_assert!(kept <= index);
                notes[kept] = notes[index];
                *header = header.with_extras(kept);
                kept += 1;
            }
        }
        notes.truncate(kept);
        self.notes = notes;
    }

    pub(crate) fn shrink(&mut self) {
        self.backlog.shrink_to_fit();
        self.outbox.mail.shrink_to_fit();
        self.outbox.requests.shrink_to_fit();
        self.notes.shrink_to_fit();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{ListenerId, Topic};

    /// The senders of the notes left, when all but the last `waiting` of ten noted messages are gone.
    fn notes_left(waiting: usize) -> Vec<u32> {
        let mut queue = Queue::default();
        for number in 0..10 {
            let note = Extras::blank(Some(ListenerId::fixed(number)));
            let header = queue.annotate(Header::new(Topic::new(0).into(), None), note);
            queue.outbox.mail.push(Envelope { header, message: number });
        }
        queue.outbox.mail.drain(..10 - waiting);
        queue.collect_notes();
        for Envelope { header, message } in &queue.outbox.mail {
            assert_eq!(header.read(&queue.notes).from, Some(ListenerId::fixed(*message)));
        }
        queue.notes.iter().filter_map(|note| note.from).map(ListenerId::index).collect()
    }

    #[test]
    fn notes_are_forgotten_once_most_are_of_delivered_mail() {
        assert_eq!(notes_left(5).len(), 10);
        assert_eq!(notes_left(4), [6, 7, 8, 9]);
        assert!(notes_left(0).is_empty());
    }
}
