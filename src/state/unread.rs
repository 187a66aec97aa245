//! The mail of one inbox, in about half the bytes that a list of [`Mail`] would take.

use std::collections::VecDeque;
use std::time::Duration;

use crate::mail::Envelope;
use crate::util::{Faults, clone_in_place, prefetch};
use crate::{Mail, Time};

/// What a [`Mail`] has and an envelope has not. All the immediate mail of a drain has the same.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Arrival {
    pub(crate) due: Time,
    pub(crate) frame: u64,
}

/// Oldest first. No envelope has extras.
pub(crate) struct Unread<M> {
    envelopes: VecDeque<Envelope<M>>,
    /// One for each of the first envelopes. The rest share `latest`.
    earlier: VecDeque<Arrival>,
    latest: Arrival,
}

clone_in_place!(Unread<M> { envelopes, latest; earlier });

impl<M> Default for Unread<M> {
    fn default() -> Self {
        let latest = Arrival { due: Duration::ZERO.into(), frame: 0 };
        Self { envelopes: VecDeque::new(), earlier: VecDeque::new(), latest }
    }
}

impl<M> Unread<M> {
    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.envelopes.len()
    }

    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.envelopes.is_empty()
    }

    pub(crate) fn iter(&self) -> impl ExactSizeIterator<Item = Mail<&M>> {
        self.envelopes.iter().enumerate().map(|(index, &Envelope { header, ref message })| {
            open(Envelope { header, message }, *self.earlier.get(index).unwrap_or(&self.latest))
        })
    }

    #[inline]
    pub(super) fn push(&mut self, Mail { to, from, due, frame, message }: Mail<M>) {
        self.extend(Arrival { due, frame }, [Envelope::new(to, from, message)]);
    }

    #[inline(always)]
    pub(super) fn extend(&mut self, arrival: Arrival, mail: impl IntoIterator<Item = Envelope<M>>) {
        if self.earlier.len() < self.len() && arrival != self.latest {
            self.earlier.resize(self.len(), self.latest);
        }
        self.latest = arrival;
        self.envelopes.extend(mail);
    }

    #[inline]
    pub(crate) fn pop(&mut self) -> Option<Mail<M>> {
        if self.is_empty() {
            // The next mail then starts at the front of the buffer, and not ever further round it.
            self.envelopes.clear();
        }
        // Mail is mostly taken to the last.
        prefetch(self.envelopes.as_slices().0, 8);
        let envelope = self.envelopes.pop_front()?;
        Some(open(envelope, self.earlier.pop_front().unwrap_or(self.latest)))
    }

    /// Asks for the memory that the next mail is likely to go in.
    #[inline]
    pub(crate) fn prefetch(&self) {
        let (envelopes, _) = self.envelopes.as_slices();
        prefetch(envelopes, envelopes.len() + 1);
    }

    /// Gives `removed` each mail that `is_chosen`, which is asked once for each, in order.
    pub(super) fn remove(
        &mut self,
        mut is_chosen: impl FnMut() -> bool,
        mut removed: impl FnMut(Mail<M>),
    ) {
        for _ in 0..self.len() {
            let mail = self.pop().expect("it is below the length");
            if is_chosen() { removed(mail) } else { self.push(mail) }
        }
    }

    pub(super) fn discard(&mut self, faults: &mut Faults) {
        self.earlier.clear();
        faults.discard_all(self.envelopes.drain(..));
    }

    pub(super) fn shrink_to(&mut self, len: usize) {
        self.envelopes.shrink_to(len);
        self.earlier.shrink_to(len);
    }
}

#[inline(always)]
fn open<M>(Envelope { header, message }: Envelope<M>, Arrival { due, frame }: Arrival) -> Mail<M> {
    Mail { to: header.to(), from: header.sender(), due, frame, message }
}
