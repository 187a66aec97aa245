//! Looking at the letters that wait, and taking some out.

use std::mem;

use super::{Queue, Waiting};
use crate::mail::{Envelope, Extras};

impl<M> Queue<M> {
    /// The letters, without the held-over timers. The urgent ones are first.
    pub(crate) fn letters(&self) -> impl Iterator<Item = (&Envelope<M>, Extras)> {
        let entries = self.iter_urgent(|_| false).chain(self.iter(|_| false));
        entries.filter_map(|waiting| match waiting {
            Waiting::Mail(letter) => Some(letter),
            Waiting::Timer(_) => None,
        })
    }

    /// Gives `removed` each of the [`letters`](Self::letters) that `is_chosen`, which is asked once
    /// for each, in order.
    pub(crate) fn remove_letters(
        &mut self,
        mut is_chosen: impl FnMut() -> bool,
        mut removed: impl FnMut(Envelope<M>, Extras),
    ) {
        let mut remove = |envelope, extras: Extras| {
            self.keyed -= usize::from(extras.marks().key.is_some());
            removed(envelope, extras);
        };
        let entries = self.urgent.len() + self.backlog.len();
        for waiting in mem::take(&mut self.urgent) {
            match waiting {
                Waiting::Mail((envelope, extras)) if is_chosen() => remove(envelope, extras),
                kept => self.urgent.push_back(kept),
            }
        }
        let mut remove = |envelope: Envelope<M>| {
            let extras = envelope.header.read(&self.extras);
            remove(envelope, extras);
        };
        for waiting in mem::take(&mut self.backlog) {
            match waiting {
                Waiting::Mail(envelope) if is_chosen() => remove(envelope),
                kept => self.backlog.push_back(kept),
            }
        }
        self.outbox.mail.extract_if(.., |_| is_chosen()).for_each(remove);
        self.backlog_live -= entries - self.urgent.len() - self.backlog.len();
        self.index.clear();
        self.urgent_index.clear();
    }
}
