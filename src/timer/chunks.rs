//! The storage of a wheel's buckets: chains of small arrays in one arena.
//!
//! With a `Vec` for each bucket, every bucket would allocate as the wheel turned to it, keep up to
//! twice what it held, and need a copy of its own in a snapshot.

use std::hint;

use super::{NONE, grow};
use crate::util::clone_in_place;

/// A timer's place in a wheel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Entry {
    pub(crate) due: u64,
    /// The order of intake, which breaks ties, above the timer's slot.
    rank: u64,
}

impl Entry {
    #[inline]
    pub(super) const fn new(due: u64, sequence: u32, slot: u32) -> Self {
        Self { due, rank: (sequence as u64) << 32 | slot as u64 }
    }

    #[inline]
    pub(super) fn sequence(self) -> u32 {
        (self.rank >> 32) as u32
    }

    #[inline]
    pub(super) fn slot(self) -> u32 {
        self.rank as u32
    }

    #[inline]
    pub(super) fn at(self, due: u64) -> Self {
        Self { due, ..self }
    }

    /// One integer, so that comparing takes no branch.
    #[inline]
    fn order(self) -> u128 {
        u128::from(self.due) << 64 | u128::from(self.rank)
    }
}

impl Ord for Entry {
    #[inline]
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        self.order().cmp(&other.order())
    }
}

impl PartialOrd for Entry {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }

    #[inline]
    fn lt(&self, other: &Self) -> bool {
        self.order() < other.order()
    }
}

pub(super) const CHUNK: usize = 16;

/// Entries in the order pushed. Every chunk but the last is full.
#[derive(Clone, Copy)]
pub(super) struct Bucket {
    head: u32,
    tail: u32,
    len: u32,
    /// An entry with the earliest due time ever pushed. It may since have been cancelled or moved down a level.
    pub(super) first: Entry,
}

impl Bucket {
    pub(super) const EMPTY: Self =
        Self { head: NONE, tail: NONE, len: 0, first: Entry::new(u64::MAX, NONE, NONE) };

    #[inline]
    pub(super) fn len(&self) -> usize {
        self.len as usize
    }

    /// Whether it needs another chunk to take an entry, as an empty one does.
    #[inline]
    pub(super) fn is_full(&self) -> bool {
        self.len().is_multiple_of(CHUNK)
    }
}

pub(super) struct Chunks {
    entries: Vec<[Entry; CHUNK]>,
    /// For each chunk, the next in its bucket or in the free list.
    next: Vec<u32>,
    free: u32,
}

clone_in_place!(Chunks { entries, next, free });

impl Chunks {
    pub(super) const fn new() -> Self {
        Self { entries: Vec::new(), next: Vec::new(), free: NONE }
    }

    /// A bucket that [is full](Bucket::is_full) must be [extended](Self::extend) first.
    #[inline(always)]
    pub(super) fn push(&mut self, bucket: &mut Bucket, entry: Entry) {
        self.entries[bucket.tail as usize][bucket.len() % CHUNK] = entry;
        bucket.len += 1;
        bucket.first =
            hint::select_unpredictable(entry.due <= bucket.first.due, entry, bucket.first);
    }

    pub(super) fn extend(&mut self, bucket: &mut Bucket) {
        let mut chunk = self.free;
        if chunk == NONE {
            chunk = self.next.len() as u32;
            grow(&mut self.entries, [Bucket::EMPTY.first; CHUNK]);
            grow(&mut self.next, NONE);
        } else {
            self.free = self.next[chunk as usize];
        }
        if bucket.len == 0 {
            bucket.head = chunk;
        } else {
            self.next[bucket.tail as usize] = chunk;
        }
        bucket.tail = chunk;
    }

    /// Frees the oldest chunk of a bucket that is not empty. Its entries are copied out, so that the
    /// caller can push while it reads them.
    #[inline]
    pub(super) fn pop(&mut self, bucket: &mut Bucket) -> impl Iterator<Item = Entry> + use<> {
        let (chunk, len) = (bucket.head, bucket.len().min(CHUNK));
        bucket.head = std::mem::replace(&mut self.next[chunk as usize], self.free);
        bucket.len -= len as u32;
        self.free = chunk;
        let entries = self.entries[chunk as usize];
        (0..len).map(move |at| entries[at])
    }

    pub(super) fn iter(&self, bucket: &Bucket) -> impl Iterator<Item = Entry> {
        std::iter::successors(Some(bucket.head), |&chunk| self.next.get(chunk as usize).copied())
            .take(bucket.len().div_ceil(CHUNK))
            .flat_map(|chunk| self.entries[chunk as usize])
            .take(bucket.len())
    }
}
