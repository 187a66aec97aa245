//! Finding a timer by its id, by its key, or as the duplicate of a letter.

use std::hash::{BuildHasher, BuildHasherDefault, Hash};

use super::{Timers, Timing, set_at};
use crate::mail::Header;
use crate::util::{WordHasher, mix};
use crate::{Address, Clock, Key, TimerId};

#[inline]
fn hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<WordHasher>::default().hash_one(value)
}

/// Most ids are consecutive. Keeping the low bits puts those in neighbouring chains, with no
/// collisions. Mixing in the high bits spreads ids that count in strides.
#[inline]
fn id_hash(id: TimerId, chains: usize) -> u64 {
    id.count.wrapping_add(mix(u64::from(id.origin) << 32, id.count & !(chains as u64 - 1)))
}

/// The cell is added last, so that neighbouring ones share a cache line.
#[inline]
fn duplicate_hash(header: Header, clock: Clock, cell: u64) -> u64 {
    hash((header.to(), header.sender(), clock)).wrapping_add(cell)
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
                self.widen_key_index();
            }
            self.store.tables.by_key.insert(hash((header.to(), key)), slot);
        }
        self.add_duplicate(slot, header, timing.clock, timing.due);
    }

    #[inline]
    pub(super) fn find(&mut self, id: TimerId) -> Option<u32> {
        if !self.store.tables.by_id.is_built() {
            self.build_id_index();
        }
        let index = &self.store.tables.by_id;
        index.chain(id_hash(id, index.width())).find(|&slot| self.store.get(slot).id() == id)
    }

    #[cold]
    fn build_id_index(&mut self) {
        let mut index = std::mem::take(&mut self.store.tables.by_id);
        index.build(self.len());
        // Backwards, so that the table by slot grows once.
        for (slot, record) in self.store.iter().rev() {
            index.insert(id_hash(record.id(), index.width()), slot);
        }
        (self.store.tables.by_id, self.store.tables.in_use) = (index, true);
    }

    #[inline]
    pub(super) fn find_key(&self, to: Address, key: Key) -> Option<u32> {
        let tables = &self.store.tables;
        tables.by_key.chain(hash((to, key))).find(|&slot| {
            // Not `&&`, so that the two misses overlap.
            (tables.keys[slot as usize] == key) & (self.store.get(slot).envelope.header.to() == to)
        })
    }

    /// Handlers read this index through `&self`, so it cannot be built lazily like the others.
    #[cold]
    fn widen_key_index(&mut self) {
        let mut slots: Vec<u32> = self.store.tables.by_key.slots().collect();
        slots.sort_unstable();
        self.store.tables.by_key.build(slots.len() + 1);
        for slot in slots {
            let to = self.store.get(slot).envelope.header.to();
            let tables = &mut self.store.tables;
            tables.by_key.insert(hash((to, tables.keys[slot as usize])), slot);
        }
    }

    #[inline]
    pub(super) fn add_duplicate(&mut self, slot: u32, header: Header, clock: Clock, due: u64) {
        let duplicates = &mut self.store.tables.duplicates;
        if duplicates.is_full() {
            duplicates.discard();
        } else {
            duplicates.insert(
                duplicate_hash(header, clock, due >> self.clocks[clock.index()].cell_bits),
                slot,
            );
        }
    }

    /// Whether a timer with the sender and address of `header` is due within `window` of `due`,
    /// with a message that is `equal`.
    ///
    /// Time is cut into cells at least twice the widest window asked for, so it reads two chains.
    pub(crate) fn has_duplicate(
        &mut self,
        header: Header,
        (clock, due): (Clock, u64),
        window: u64,
        mut equal: impl FnMut(&M) -> bool,
    ) -> bool {
        let wanted = (u64::BITS + 1 - window.leading_zeros()).min(u64::BITS - 1);
        let bits = self.clocks[clock.index()].cell_bits.max(wanted);
        if bits != self.clocks[clock.index()].cell_bits || !self.store.tables.duplicates.is_built()
        {
            self.clocks[clock.index()].cell_bits = bits;
            self.build_duplicate_index();
        }
        let store = &self.store;
        let mut search = |cell: u64| {
            store.tables.duplicates.chain(duplicate_hash(header, clock, cell)).any(|slot| {
                let other = store.get(slot);
                let route = (other.envelope.header.to(), other.envelope.header.sender());
                (other.due.abs_diff(due) <= window) & (route == (header.to(), header.sender()))
                    && store.chunks.location(slot).0 == clock
                    && equal(&other.envelope.message)
            })
        };
        // A duplicate is most likely in the letter's own cell.
        let ends = [due.saturating_sub(window), due.saturating_add(window)];
        let mut others =
            ends.into_iter().map(|end| end >> bits).filter(|&cell| cell != due >> bits);
        search(due >> bits) || others.any(search)
    }

    #[cold]
    fn build_duplicate_index(&mut self) {
        self.store.tables.in_use = true;
        self.store.tables.duplicates.build(self.store.len());
        for slot in self.slots() {
            let (record, (clock, _)) = (self.store.get(slot), self.store.chunks.location(slot));
            self.add_duplicate(slot, record.envelope.header, clock, record.due);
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
