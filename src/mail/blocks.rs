//! Full blocks of batches, which can be delivered where they lie.

use std::mem;

use super::{Envelope, Outbox};
use crate::util::Faults;

/// Messages in a block: enough to make the channel's cost vanish, few enough to stay in cache.
pub(crate) const BLOCK: usize = 1024;

/// Mail that belongs among the queue's, kept beside it because copying it in would cost as much as
/// delivering it. It lasts from an intake to the end of the first round, and whatever needs the
/// queue in one piece calls [`splice`](Self::splice) first.
pub(crate) struct Blocks<M> {
    /// Whether this intake may keep blocks aside.
    pub(crate) open: bool,
    /// Each with how much of the queue's mail comes before it.
    kept: Vec<(usize, Vec<Envelope<M>>)>,
    /// Empty buffers, to give producers in exchange.
    spare: Vec<Vec<Envelope<M>>>,
}

impl<M> Default for Blocks<M> {
    fn default() -> Self {
        Self { open: false, kept: Vec::new(), spare: Vec::new() }
    }
}

impl<M> Blocks<M> {
    /// The number of messages.
    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.kept.len() * BLOCK
    }

    /// Empties `block`, to follow what is in `outbox`. No block is kept after a request.
    pub(crate) fn accept(&mut self, block: &mut Outbox<M>, outbox: &mut Outbox<M>) {
        if self.open && block.lengths() == (BLOCK, 0) && outbox.requests.is_empty() {
            let mail = mem::replace(&mut block.mail, self.spare.pop().unwrap_or_default());
            self.kept.push((outbox.mail.len(), mail));
        } else {
            outbox.append(block);
        }
    }

    /// The whole sequence: the blocks, and the parts of `mail` around them.
    pub(crate) fn pieces<'a>(
        &'a self,
        mail: &'a [Envelope<M>],
    ) -> impl Iterator<Item = &'a [Envelope<M>]> {
        let mut done = 0;
        let tail = &mail[self.kept.last().map_or(0, |&(at, _)| at)..];
        let pairs = self
            .kept
            .iter()
            .flat_map(move |(at, block)| [&mail[mem::replace(&mut done, *at)..*at], &block[..]]);
        pairs.chain([tail])
    }

    /// Moves the blocks to their places in `mail`. `scratch` is empty before and after.
    pub(crate) fn splice(&mut self, mail: &mut Vec<Envelope<M>>, scratch: &mut Vec<Envelope<M>>) {
        let Some(&(mut done, _)) = self.kept.first() else { return };
        scratch.extend(mail.drain(done..));
        let mut later = scratch.drain(..);
        for (at, mut block) in self.kept.drain(..) {
            mail.extend(later.by_ref().take(at - mem::replace(&mut done, at)));
            mail.append(&mut block);
            self.spare.push(block);
        }
        mail.extend(later);
    }

    /// Drops the blocks and `mail`, in the order of the sequence.
    pub(crate) fn discard(&mut self, mail: &mut Vec<Envelope<M>>, faults: &mut Faults) {
        let (mut mail, mut done) = (mail.drain(..), 0);
        for (at, mut block) in self.kept.drain(..) {
            faults.discard_all(mail.by_ref().take(at - mem::replace(&mut done, at)));
            faults.clear(&mut block);
            self.spare.push(block);
        }
        faults.discard_all(mail);
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc::{Sender, channel};

    use super::*;
    use crate::Topic;

    struct Noisy(usize, Sender<usize>);

    impl Drop for Noisy {
        fn drop(&mut self) {
            self.1.send(self.0).unwrap();
        }
    }

    #[test]
    fn blocks_and_mail_are_dropped_in_the_order_of_the_sequence() {
        let (log, dropped) = channel();
        let mut sequence =
            (0..).map(|n| Envelope::new(Topic::new(0).into(), None, Noisy(n, log.clone())));
        let (mut blocks, mut outbox) =
            (Blocks { open: true, ..Blocks::default() }, Outbox::default());
        for _ in 0..3 {
            outbox.mail.extend(sequence.by_ref().take(2));
            let mail = sequence.by_ref().take(BLOCK).collect();
            blocks.accept(&mut Outbox { mail, requests: Vec::new() }, &mut outbox);
        }
        assert_eq!(blocks.len(), 3 * BLOCK);
        blocks.discard(&mut outbox.mail, &mut Faults::default());
        assert!(dropped.try_iter().eq(0..3 * (BLOCK + 2)));
    }
}
