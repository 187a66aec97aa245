//! Collecting the mail of a parallel iterator, without holding what is sure to be refused.

use rayon::prelude::*;

use super::Ledger;
use crate::mail::{Envelope, Queue};
use crate::util::Faults;

/// Adds `mail` to the queue's tail, as far as it may be queued or kept as dead letters.
pub(crate) fn collect<M: Send>(
    queue: &mut Queue<M>,
    ledger: &mut Ledger<M>,
    mail: impl ParallelIterator<Item = Envelope<M>>,
) {
    let free = ledger.limits.max_queued.saturating_sub(queue.len());
    let room = free.saturating_add(ledger.refused_worth_keeping());
    let end = &mut queue.tail_mut().0.mail;
    if mail.opt_len().is_some_and(|len| len <= room) {
        return end.par_extend(mail);
    }
    let all =
        mail.fold(|| Front::new(room), Front::with).reduce(|| Front::new(room), Front::followed_by);
    end.reserve(room - all.room);
    all.pieces.into_iter().chain([all.last]).for_each(|mut piece| end.append(&mut piece));
    ledger.count_unseen_dead(all.dropped);
    ledger.faults.append(all.faults);
}

/// The first messages of a stretch of the iterator, and an account of the rest.
struct Front<M> {
    pieces: Vec<Vec<Envelope<M>>>,
    /// Comes after the `pieces`.
    last: Vec<Envelope<M>>,
    /// How many more it can keep.
    room: usize,
    dropped: u64,
    faults: Faults,
}

impl<M> Front<M> {
    fn new(room: usize) -> Self {
        Self { pieces: Vec::new(), last: Vec::new(), room, dropped: 0, faults: Faults::default() }
    }

    #[inline]
    fn with(mut self, envelope: Envelope<M>) -> Self {
        if self.room > 0 {
            self.room -= 1;
            self.last.push(envelope);
        } else {
            self.dropped += 1;
            self.faults.discard(envelope);
        }
        self
    }

    fn followed_by(mut self, later: Self) -> Self {
        for mut piece in later.pieces.into_iter().chain([later.last]) {
            let fits = piece.len().min(self.room);
            self.room -= fits;
            self.dropped += (piece.len() - fits) as u64;
            self.faults.discard_all(piece.drain(fits..));
            if fits > 0 {
                self.pieces.push(std::mem::replace(&mut self.last, piece));
            }
        }
        self.dropped += later.dropped;
        self.faults.append(later.faults);
        self
    }
}
