//! The timers' part of a digest.
//!
//! They are read in the order of their slots, which differs from one store to another. So the digest
//! is a sum, and each timer's term has its rank in the order of intake. Its sequence number would
//! not do, as a load or a compaction numbers the timers anew.

use std::hash::{Hash, Hasher};
use std::mem;
use std::sync::{Mutex, PoisonError};

use super::{Record, Role, Timers};
use crate::Clock;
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

impl<M: Hash> Timers<M> {
    /// Covers the clocks and the owners' speeds too. The queue says which timers are held over.
    pub(crate) fn digest(&self) -> u64 {
        let mut ranks = self.scratch.replace(Ranks::default());
        ranks.reset(self.store.capacity());
        for (first, slots) in self.store.by_chunk() {
            let only_clock = self.store.chunks.only_clock(first);
            for (slot, record) in (first..).zip(slots) {
                let Some(record) = record else { continue };
                let clock = only_clock.unwrap_or_else(|| self.store.chunks.location(slot).0);
                ranks.push(record.sequence, self.digest_timer(slot, clock, record));
            }
        }
        let timers = digest_of_set(ranks.ranked().map(|(rank, timer)| timer ^ u64::from(rank)));
        self.scratch.replace(ranks);
        let clocks = digest_of_list(self.clocks.iter().map(|clock| clock.now));
        digest_of((clocks, timers, self.owners.digest(), self.specials.digest()))
    }

    #[inline(always)]
    fn digest_timer(&self, slot: u32, clock: Clock, record: &Record<M>) -> u64 {
        let (id, header) = (record.id(), record.envelope.header);
        let mut hasher = Digester::default();
        let (to, sender_and_flags) = header.bits();
        hasher.write_pair(id.count, record.due);
        hasher.write_pair(to, sender_and_flags);
        hasher.write_u64(u64::from(id.origin) << 32 | u64::from(clock.0));
        if header.has(Header::REPEATS | Header::KEYED) {
            hasher.write_u64(self.digest_period_and_key(slot, header));
        }
        record.envelope.message.hash(&mut hasher);
        hasher.finish()
    }

    #[inline(never)]
    fn digest_period_and_key(&self, slot: u32, header: Header) -> u64 {
        let (tables, (_, role)) = (&self.store.tables, self.store.chunks.location(slot));
        digest_of((tables.period(slot, header), role == Role::EveryDrain, tables.key(slot, header)))
    }
}
