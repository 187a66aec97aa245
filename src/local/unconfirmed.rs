//! Mail that waits until its frame can no longer be rolled back.

use std::collections::VecDeque;

use crate::util::Faults;
use crate::{Mail, Topic};

/// Names a call of the owner's that delivers. They are ordered as they happen, and a snapshot has
/// the stamp of the next.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Stamp {
    /// The frames before it. So it belongs to the next one.
    pub(crate) frame: u64,
    /// The positions of all rounds before it, or the maximum for a drain.
    pub(crate) positions: u64,
}

pub(super) struct Unconfirmed<M> {
    mail: VecDeque<(Stamp, Mail<M>)>,
    /// When each subscription asked for its topic's last value. A rollback undoes the answer and
    /// not the subscription, so it has to ask again.
    last_values: Vec<(Stamp, Topic)>,
    capacity: usize,
    pub(super) clone_message: fn(&M) -> M,
    /// The call that is delivering now.
    pub(super) now: Stamp,
}

impl<M> Unconfirmed<M> {
    pub(super) fn new(capacity: usize, clone_message: fn(&M) -> M) -> Self {
        let (mail, last_values, now) = Default::default();
        Self { mail, last_values, capacity, clone_message, now }
    }

    pub(super) fn is_full(&self) -> bool {
        self.mail.len() >= self.capacity
    }

    pub(super) fn capacity(&self) -> usize {
        self.capacity
    }

    pub(super) fn push(&mut self, mail: Mail<M>) {
        self.mail.push_back((self.now, mail));
    }

    pub(super) fn note_last_value(&mut self, topic: Topic) {
        self.last_values.push((self.now, topic));
    }

    /// Takes the oldest mail, if it is of a frame up to `frame`.
    pub(super) fn pop_through(&mut self, frame: u64) -> Option<Mail<M>> {
        if self.mail.front().is_some_and(|(stamp, _)| stamp.frame < frame) {
            return self.mail.pop_front().map(|(_, mail)| mail);
        }
        self.last_values.retain(|(stamp, _)| stamp.frame >= frame);
        shrink(&mut self.mail);
        None
    }

    /// Drops the mail of the calls from `first` on. Returns the topics whose last values were among it.
    pub(super) fn undo(&mut self, first: Stamp, faults: &mut Faults) -> Vec<Topic> {
        let kept = self.mail.partition_point(|(stamp, _)| *stamp < first);
        faults.discard_all(self.mail.drain(kept..));
        let undone = self.last_values.extract_if(.., |(stamp, _)| *stamp >= first);
        undone.map(|(_, topic)| topic).collect()
    }
}

/// Gives back the room of a burst.
pub(super) fn shrink<T>(mail: &mut VecDeque<T>) {
    if mail.capacity() > 8 * mail.len() + 4096 {
        mail.shrink_to(2 * mail.len() + 1024);
    }
}
