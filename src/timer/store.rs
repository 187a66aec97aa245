//! The timers themselves, by slot.

use std::mem;
use std::ops::Range;

use super::chunks::{Chunks, List, Role};
use super::tables::Tables;
use super::{Entry, grow};
use crate::mail::Envelope;
use crate::util::Faults;
use crate::util::prefetch;
use crate::{Clock, TimerId};

/// What every timer has. The rest is in the [`Tables`].
#[derive(Clone)]
pub(super) struct Record<M> {
    pub(super) envelope: Envelope<M>,
    pub(super) due: u64,
    /// The [`TimerId`] taken apart, so that `sequence` fits in what would be its padding.
    count: u64,
    origin: u32,
    /// The order of intake, which breaks ties.
    pub(super) sequence: u32,
}

impl<M> Record<M> {
    #[inline]
    pub(super) fn new(id: TimerId, due: u64, sequence: u32, envelope: Envelope<M>) -> Self {
        Self { envelope, due, count: id.count, origin: id.origin, sequence }
    }

    #[inline]
    pub(super) fn id(&self) -> TimerId {
        TimerId { origin: self.origin, count: self.count }
    }

    #[inline]
    pub(super) fn entry(&self, slot: u32) -> Entry {
        Entry::new(self.due, self.sequence, slot)
    }
}

pub(super) type Slots<M> = Chunks<Record<M>>;

/// The caller claims and frees slots through `chunks`. The store keeps its tables in step.
pub(super) struct Store<M> {
    records: Vec<Option<Record<M>>>,
    pub(super) chunks: Slots<M>,
    pub(super) tables: Tables,
    len: usize,
}

impl<M: Clone> Store<M> {
    /// Becomes a copy of `source`. The messages that it held are dropped one by one, under `drops`.
    /// The two must agree on the timers with sequence numbers up to `agreed`.
    pub(super) fn copy_from(&mut self, source: &Self, agreed: u32, drops: &mut Faults) {
        if self.records.len() > source.records.len() {
            drops.discard_all(self.records.drain(source.records.len()..));
        }
        self.records.resize_with(source.records.len(), || None);
        let mut set = |slot: &mut Option<Record<M>>, new: Option<&Record<M>>| match (slot, new) {
            (slot, new) if !mem::needs_drop::<M>() => *slot = new.cloned(),
            (Some(old), Some(new)) if old.sequence == new.sequence && new.sequence <= agreed => {
                old.due = new.due;
            }
            (slot, new) => {
                let new = new.cloned();
                // An assignment stores the new value even if the old one's `Drop` panics.
                drops.guard(|| *slot = new);
            }
        };
        let chunks = self.records.chunks_exact_mut(Slots::<M>::SLOTS as usize);
        let pairs = chunks.zip(source.records.chunks_exact(Slots::<M>::SLOTS as usize));
        for ((slots, source_slots), versions) in pairs.zip(self.chunks.copy_from(&source.chunks)) {
            match versions {
                (ours, Some(theirs)) => ours.copy_from(slots, (theirs, source_slots), &mut set),
                (ours, None) => {
                    ours.change();
                    slots
                        .iter_mut()
                        .zip(source_slots)
                        .for_each(|(slot, new)| set(slot, new.as_ref()));
                }
            }
        }
        self.tables.clone_from(&source.tables);
        self.len = source.len;
    }
}

impl<M> Store<M> {
    pub(super) fn new() -> Self {
        Self { records: Vec::new(), chunks: Chunks::new(), tables: Tables::default(), len: 0 }
    }

    #[inline]
    pub(super) fn len(&self) -> usize {
        self.len
    }

    /// The timers that there is room for.
    pub(super) fn capacity(&self) -> usize {
        self.records.capacity()
    }

    pub(super) fn reserve(&mut self, slots: usize) {
        self.records.reserve_exact(slots.saturating_sub(self.records.len()));
        self.chunks.reserve(slots);
    }

    /// The bytes of records that there is room for, and the most needed since the last call.
    pub(super) fn take_usage(&mut self) -> (usize, usize) {
        let peak = self.chunks.take_peak() * Slots::<M>::SLOTS as usize;
        (self.records.capacity() * size_of::<Record<M>>(), peak * size_of::<Record<M>>())
    }

    #[inline]
    pub(super) fn get(&self, slot: u32) -> &Record<M> {
        self.records[slot as usize].as_ref().expect("the slot is in use")
    }

    /// Whether the timer that `entry` was made for is still in its slot.
    #[inline]
    pub(super) fn holds(&self, entry: Entry) -> bool {
        let record = self.records[entry.slot() as usize].as_ref();
        record.is_some_and(|record| record.sequence == entry.sequence())
    }

    pub(super) fn iter(&self) -> impl DoubleEndedIterator<Item = (u32, &Record<M>)> {
        (0..self.records.len() as u32)
            .zip(&self.records)
            .filter_map(|(slot, record)| Some((slot, record.as_ref()?)))
    }

    /// The slots of each chunk that is in use, and the number of the first.
    #[inline]
    pub(super) fn by_chunk(&self) -> impl Iterator<Item = (u32, &[Option<Record<M>>])> {
        let firsts = (0..).step_by(Slots::<M>::SLOTS as usize);
        let chunks = firsts.zip(self.records.chunks_exact(Slots::<M>::SLOTS as usize));
        chunks.filter(|&(first, _)| !self.chunks.is_free(first))
    }

    /// The entries of slots that are all in use.
    #[inline]
    pub(super) fn entries(&self, slots: Range<u32>) -> impl Iterator<Item = Entry> {
        let records = &self.records[slots.start as usize..slots.end as usize];
        let pairs = records.iter().zip(slots);
        pairs.map(|(record, slot)| record.as_ref().expect("the slot is in use").entry(slot))
    }

    #[inline]
    pub(super) fn prefetch(&self, first: u32, count: u32) {
        (0..count as usize).for_each(|slot| prefetch(&self.records, first as usize + slot));
    }

    #[inline]
    pub(super) fn prefetch_front(&self, list: &List) {
        self.prefetch(Slots::<M>::front(list).start, Slots::<M>::SLOTS);
    }

    /// Fills a slot that was just claimed. The caller adds it to the tables.
    #[inline(always)]
    pub(super) fn insert(&mut self, slot: u32, record: Record<M>) {
        self.len += 1;
        put(&mut self.records, slot, record);
    }

    /// Adds a chunk to a list that is [full](Chunks::is_full).
    #[inline]
    pub(super) fn extend(&mut self, list: &mut List, clock: Clock, role: Role) {
        self.keep_spare_chunk();
        self.chunks.extend(list, clock, role);
        self.prefetch(self.chunks.next_free(), 2);
    }

    /// See [`Chunks::claim_loose`].
    pub(super) fn claim_loose(&mut self, clock: Clock, role: Role) -> u32 {
        self.keep_spare_chunk();
        self.chunks.claim_loose(clock, role)
    }

    #[inline]
    fn keep_spare_chunk(&mut self) {
        if !self.chunks.has_free() {
            self.add_chunk();
        }
    }

    #[cold]
    fn add_chunk(&mut self) {
        self.chunks.add();
        (0..Slots::<M>::SLOTS).for_each(|_| grow(&mut self.records, None));
    }

    #[inline(always)]
    fn vacate(&mut self, slot: u32) -> Record<M> {
        self.records[slot as usize].take().expect("the slot is in use")
    }

    /// Empties a slot, which the caller must free or fill.
    #[inline(always)]
    pub(super) fn remove(&mut self, slot: u32) -> Record<M> {
        self.len -= 1;
        let record = self.vacate(slot);
        self.tables.remove(slot, record.envelope.header);
        record
    }

    /// Empties and frees loose slots that are in no table. The caller must take them all.
    #[inline(always)]
    pub(super) fn take_loose(&mut self, entries: &[Entry]) -> impl Iterator<Item = Record<M>> {
        self.len -= entries.len();
        let (records, chunks) = (&mut self.records[..], &mut self.chunks);
        entries.iter().map(move |entry| {
            chunks.release(entry.slot());
            records[entry.slot() as usize].take().expect("the slot is in use")
        })
    }

    /// Moves a timer to an empty slot. The caller must free the old one.
    #[inline(always)]
    pub(super) fn relocate(&mut self, from: u32, to: u32) {
        if self.tables.in_use {
            self.tables.relocate(from, to, self.get(from).envelope.header);
        }
        let record = self.vacate(from);
        put(&mut self.records, to, record);
    }

    /// Relocates timers from the front of `slots`, for as long as `claim` finds a slot for their due
    /// time. No chunk is added meanwhile, so it needs fewer checks than a loop of `relocate`.
    #[inline(always)]
    pub(super) fn relocate_while(
        &mut self,
        slots: &mut Range<u32>,
        mut claim: impl FnMut(u64) -> Option<u32>,
    ) {
        let (records, indexed) = (&mut self.records[..], self.tables.in_use);
        for from in slots.clone() {
            let record = records[from as usize].as_ref().expect("the slot is in use");
            let Some(to) = claim(record.due) else { return slots.start = from };
            if indexed {
                self.tables.relocate(from, to, record.envelope.header);
            }
            assert!((to as usize) < records.len());
            let record = records[from as usize].take().expect("the slot is in use");
            put(records, to, record);
        }
        slots.start = slots.end;
    }

    /// Adds a timer to one of the indexes of duplicates, in the order of delivery.
    pub(super) fn insert_duplicate(&mut self, index: usize, slot: u32, group: u64) {
        let record = |slot: u32| self.records[slot as usize].as_ref().expect("the slot is in use");
        let (new, index) = (record(slot), &mut self.tables.duplicates[index]);
        let tree = index.tree(new.envelope.header, self.chunks.location(slot).0, group);
        index.forest.insert(tree, slot, |other| record(other).entry(other) < new.entry(slot));
    }

    #[inline]
    pub(super) fn set_due(&mut self, slot: u32, due: u64) {
        self.records[slot as usize].as_mut().expect("the slot is in use").due = due;
    }

    /// Drops every timer, for a store that is about to be dropped.
    pub(super) fn discard_all(&mut self, faults: &mut Faults) {
        faults.clear(&mut self.records);
    }

    /// Empties a slot and leaves the tables as they are, for a store that is about to be dropped.
    pub(super) fn take_unindexed(&mut self, slot: u32) -> Envelope<M> {
        self.vacate(slot).envelope
    }
}

#[inline(always)]
fn put<M>(records: &mut [Option<Record<M>>], slot: u32, record: Record<M>) {
    // The slot is empty. Dropping its old value would cost a read from memory.
    mem::forget(records[slot as usize].replace(record));
    // Lists fill in order, but there are too many for the hardware prefetcher to track.
    prefetch(records, slot as usize + 2);
}
