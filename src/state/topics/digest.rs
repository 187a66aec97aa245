//! The subscriptions' part of a digest. A topic is hashed again only when its subscribers change.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::Topics;
use crate::util::{digest_of, digest_of_list, digest_of_set};
use crate::{ListenerId, Topic};

/// A hash that is kept until what it covers changes, or 0 for none.
///
/// It is atomic so that `&self` can fill it. Threads that race store the same value.
#[derive(Default)]
pub(super) struct Memo(AtomicU64);

impl Memo {
    pub(super) const fn new() -> Self {
        Self(AtomicU64::new(0))
    }

    fn get_or(&self, compute: impl FnOnce() -> u64) -> u64 {
        let mut hash = self.0.load(Relaxed);
        if hash == 0 {
            hash = compute();
            self.0.store(hash, Relaxed);
        }
        hash
    }
}

impl Clone for Memo {
    #[inline]
    fn clone(&self) -> Self {
        Self(self.0.load(Relaxed).into())
    }
}

/// The sum of a hash of each subscription whose priority is not 0. It is kept up to date, because
/// hashing a list would otherwise look up each subscriber.
#[derive(Clone, Copy, Default, Hash)]
pub(super) struct Priorities(u64);

impl Priorities {
    #[inline]
    pub(super) fn change(&mut self, id: ListenerId, topic: Topic, old: i32, new: i32) {
        if old != new {
            let term = |priority| digest_of_set((priority != 0).then_some((id, topic, priority)));
            self.0 = self.0.wrapping_sub(term(old)).wrapping_add(term(new));
        }
    }
}

impl Topics {
    pub(crate) fn digest(&self) -> u64 {
        let lists = self.by_topic.iter().map(|(topic, &list)| {
            let list = &self.lists[list];
            (topic, list.digest.get_or(|| digest_of_list(list.iter())))
        });
        let lists = self.digest.get_or(|| digest_of_set(lists));
        digest_of((lists, self.priorities, digest_of_set(&self.owed)))
    }
}
