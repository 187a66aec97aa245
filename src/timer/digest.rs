//! The timers' part of a digest.
//!
//! They are read in the order of their slots, which differs from one store to another. So the digest
//! is a sum, and each timer's term has its rank in the order of intake. Its sequence number would
//! not do, as a load or a compaction numbers the timers anew.

use std::hash::{Hash, Hasher};
use std::mem;
use std::sync::{Mutex, PoisonError};

use super::{Record, Role, Timers};
use crate::mail::Header;
use crate::util::{Digester, Ranks, digest_of, digest_of_list, digest_of_set};

/// The buffers of a digest. A copy of the timers keeps its own.
#[derive(Default)]
pub(super) struct Scratch(Mutex<Ranks>);

impl Scratch {
    /// They are taken out for use, so that no lock is held while the game's `Hash` runs.
    fn replace(&self, ranks: Ranks) -> Ranks {
        mem::replace(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner), ranks)
    }
}

impl Clone for Scratch {
    fn clone(&self) -> Self {
        Self::default()
    }

    #[inline]
    fn clone_from(&mut self, _: &Self) {}
}

impl<M: Hash> Timers<M> {
    /// Covers the clocks and the owners' speeds too. The queue says which timers are held over.
    pub(crate) fn digest(&self) -> u64 {
        let mut ranks = self.scratch.replace(Ranks::default());
        ranks.reset(self.store.capacity());
        for (slot, record) in self.store.iter() {
            ranks.push(record.sequence, self.digest_timer(slot, record));
        }
        let timers = digest_of_set(ranks.ranked().map(|(rank, timer)| timer ^ u64::from(rank)));
        self.scratch.replace(ranks);
        let clocks = digest_of_list(self.clocks.iter().map(|clock| clock.now));
        digest_of((clocks, timers, self.owners.digest(), self.specials.digest()))
    }

    #[inline]
    fn digest_timer(&self, slot: u32, record: &Record<M>) -> u64 {
        let (id, header) = (record.id(), record.envelope.header);
        let (clock, role) = self.store.chunks.location(slot);
        let mut hasher = Digester::default();
        let origin_and_clock = u64::from(id.origin) << 32 | u64::from(clock.0);
        (id.count, origin_and_clock, record.due, header.bits()).hash(&mut hasher);
        if header.has(Header::REPEATS | Header::KEYED) {
            let tables = &self.store.tables;
            (tables.period(slot, header), role == Role::EveryDrain).hash(&mut hasher);
            tables.key(slot, header).hash(&mut hasher);
        }
        record.envelope.message.hash(&mut hasher);
        hasher.finish()
    }
}
