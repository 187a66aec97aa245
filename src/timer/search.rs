//! Finding a timer by its id or by its key.

use super::{Timers, Timing, set_at};
use crate::mail::Header;
use crate::util::{hash_of, mix};
use crate::{Address, Key, TimerId};

/// Most ids are consecutive. Keeping the low bits puts those in neighbouring chains, with no
/// collisions. Mixing in the high bits spreads ids that count in strides.
#[inline]
fn id_hash(id: TimerId, chains: usize) -> u64 {
    id.count.wrapping_add(mix(u64::from(id.origin) << 32, id.count & !(chains as u64 - 1)))
}

impl<M> Timers<M> {
    /// Adds a new timer to the tables.
    #[inline(never)]
    pub(super) fn index(&mut self, slot: u32, header: Header, timing: &Timing) {
        let tables = &mut self.store.tables;
        tables.in_use = true;
        if tables.by_id.is_full() {
            tables.by_id.discard();
        } else {
            tables.by_id.insert(id_hash(timing.id, tables.by_id.width()), slot);
        }
        if let Some(period) = timing.period {
            set_at(&mut tables.periods, slot, period);
        }
        if let Some(key) = timing.key {
            set_at(&mut tables.keys, slot, key);
            if tables.by_key.is_full() {
                self.widen_key_index(self.store.tables.by_key.capacity() + 1);
            }
            self.store.tables.by_key.insert(hash_of((header.address_bits(), key)), slot);
        }
        self.add_duplicate(slot, timing.clock);
    }

    #[inline]
    pub(super) fn find(&mut self, id: TimerId) -> Option<u32> {
        if !self.store.tables.by_id.is_built() {
            self.build_id_index(self.len());
        }
        let index = &self.store.tables.by_id;
        index.chain(id_hash(id, index.width())).find(|&slot| self.store.get(slot).id() == id)
    }

    pub(super) fn reserve_id_index(&mut self, timers: usize, slots: usize) {
        self.store.tables.by_id.cover(slots);
        if self.store.tables.by_id.capacity() < timers {
            self.build_id_index(timers);
        }
    }

    pub(super) fn reserve_key_index(&mut self, timers: usize, slots: usize) {
        self.store.tables.by_key.cover(slots);
        if self.store.tables.by_key.capacity() < timers {
            self.widen_key_index(timers);
        }
    }

    #[cold]
    fn build_id_index(&mut self, room: usize) {
        let mut index = std::mem::take(&mut self.store.tables.by_id);
        index.build(room);
        // Backwards, so that the table by slot grows once.
        for (slot, record) in self.store.iter().rev() {
            index.insert(id_hash(record.id(), index.width()), slot);
        }
        (self.store.tables.by_id, self.store.tables.in_use) = (index, true);
    }

    #[inline]
    pub(super) fn find_key(&self, to: Address, key: Key) -> Option<u32> {
        let tables = &self.store.tables;
        tables.by_key.chain(hash_of((to.bits(), key))).find(|&slot| {
            // Not `&&`, so that the two misses overlap.
            (tables.keys[slot as usize] == key) & (self.store.get(slot).envelope.header.to() == to)
        })
    }

    /// Handlers read this index through `&self`, so it cannot be built lazily like the others.
    #[cold]
    fn widen_key_index(&mut self, room: usize) {
        let mut slots: Vec<u32> = self.store.tables.by_key.slots().collect();
        slots.sort_unstable();
        self.store.tables.by_key.build(room);
        for slot in slots {
            let to = self.store.get(slot).envelope.header.address_bits();
            let tables = &mut self.store.tables;
            tables.by_key.insert(hash_of((to, tables.keys[slot as usize])), slot);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The longest of 1,024 chains that hold as many ids.
    fn longest_chain(id: impl Fn(u32) -> (u32, u64)) -> usize {
        let mut lengths = [0; 1024];
        for (origin, count) in (0..1024).map(id) {
            lengths[id_hash(TimerId { origin, count }, 1024) as usize % 1024] += 1;
        }
        lengths.into_iter().max().unwrap()
    }

    #[test]
    fn ids_that_count_up_never_collide_and_others_seldom() {
        assert_eq!(longest_chain(|n| (0, 4096 + u64::from(n))), 1);
        assert!(longest_chain(|n| (0, 1024 * u64::from(n))) < 10);
        assert!(longest_chain(|n| (n, 0)) < 10);
    }
}
