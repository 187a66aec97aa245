//! Full blocks of batches, which can be delivered where they lie.

use std::mem;
use std::ops::DerefMut;
use std::sync::Arc;

use super::{Envelope, Outbox, Request};
use crate::util::{Faults, TryLock};

/// Messages in a block: enough to make the channel's cost vanish, few enough to stay in cache.
pub(crate) const BLOCK: usize = 1024;

/// A handle to the buffer for part of a batch. The producer keeps one while the bus has another, and
/// fills the buffer again once the bus has dropped its own.
pub(crate) struct Block<M>(Arc<TryLock<Outbox<M>>>);

impl<M> Block<M> {
    pub(crate) fn new() -> Self {
        Self(Arc::default())
    }

    #[inline]
    pub(crate) fn share(&self) -> Self {
        Self(Arc::clone(&self.0))
    }

    #[inline]
    pub(crate) fn is_unique(&mut self) -> bool {
        Arc::get_mut(&mut self.0).is_some()
    }

    #[inline]
    pub(crate) fn contents(&self) -> impl DerefMut<Target = Outbox<M>> {
        self.0.try_lock().expect("one end uses a block at a time")
    }

    /// Roughly how much memory it holds.
    pub(crate) fn bytes(&self) -> usize {
        let contents = self.contents();
        size_of::<Outbox<M>>()
            + contents.mail.capacity() * size_of::<Envelope<M>>()
            + contents.requests.capacity() * size_of::<(usize, Request<M>)>()
    }
}

/// The mail of a full block, taken out so that a round can read it without a lock.
struct Kept<M> {
    /// How much of the queue's mail comes before it.
    at: usize,
    mail: Vec<Envelope<M>>,
    block: Block<M>,
}

impl<M> Drop for Kept<M> {
    /// Returns the buffer to its block, for the producer to reuse or free.
    fn drop(&mut self) {
        self.mail.clear();
        mem::swap(&mut self.block.contents().mail, &mut self.mail);
    }
}

/// Mail that belongs among the queue's, kept beside it because copying it in would cost as much as
/// delivering it. It lasts from an intake to the end of the first round, and whatever needs the
/// queue in one piece calls [`splice`](Self::splice) first.
pub(crate) struct Blocks<M> {
    /// Whether this intake may keep blocks aside.
    pub(crate) open: bool,
    kept: Vec<Kept<M>>,
}

impl<M> Default for Blocks<M> {
    fn default() -> Self {
        Self { open: false, kept: Vec::new() }
    }
}

impl<M> Blocks<M> {
    /// The number of messages.
    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.kept.len() * BLOCK
    }

    /// Empties `block`, to follow what is in `outbox`. No block is kept after a request.
    pub(crate) fn accept(&mut self, block: Block<M>, outbox: &mut Outbox<M>) {
        let mut contents = block.contents();
        if self.open && contents.lengths() == (BLOCK, 0) && outbox.requests.is_empty() {
            let mail = mem::take(&mut contents.mail);
            drop(contents);
            self.kept.push(Kept { at: outbox.mail.len(), mail, block });
        } else {
            outbox.append(&mut contents);
        }
    }

    /// The whole sequence: the blocks, and the parts of `mail` around them.
    pub(crate) fn pieces<'a>(
        &'a self,
        mail: &'a [Envelope<M>],
    ) -> impl Iterator<Item = &'a [Envelope<M>]> {
        let mut done = 0;
        let tail = &mail[self.kept.last().map_or(0, |kept| kept.at)..];
        let pairs = self.kept.iter().flat_map(move |kept| {
            [&mail[mem::replace(&mut done, kept.at)..kept.at], &kept.mail[..]]
        });
        pairs.chain([tail])
    }

    /// Moves the blocks to their places in `mail`. `scratch` is empty before and after.
    pub(crate) fn splice(&mut self, mail: &mut Vec<Envelope<M>>, scratch: &mut Vec<Envelope<M>>) {
        let Some(&Kept { at: mut done, .. }) = self.kept.first() else { return };
        scratch.extend(mail.drain(done..));
        let mut later = scratch.drain(..);
        for mut kept in self.kept.drain(..) {
            mail.extend(later.by_ref().take(kept.at - mem::replace(&mut done, kept.at)));
            mail.append(&mut kept.mail);
        }
        mail.extend(later);
    }

    /// Drops the blocks and `mail`, in the order of the sequence.
    pub(crate) fn discard(&mut self, mail: &mut Vec<Envelope<M>>, faults: &mut Faults) {
        let (mut mail, mut done) = (mail.drain(..), 0);
        for mut kept in self.kept.drain(..) {
            faults.discard_all(mail.by_ref().take(kept.at - mem::replace(&mut done, kept.at)));
            faults.clear(&mut kept.mail);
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
            let block = Block::new();
            block.contents().mail.extend(sequence.by_ref().take(BLOCK));
            blocks.accept(block, &mut outbox);
        }
        assert_eq!(blocks.len(), 3 * BLOCK);
        blocks.discard(&mut outbox.mail, &mut Faults::default());
        assert!(dropped.try_iter().eq(0..3 * (BLOCK + 2)));
    }
}
