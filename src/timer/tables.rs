//! Side tables and indexes by slot, for data that only some timers or games need.

use super::chains::Chains;
use super::duplicates::DuplicateIndex;
use super::set_at;
use crate::Key;
use crate::mail::Header;
use crate::util::{Forest, clone_in_place};

/// The indexes by id and of duplicates are built by the first search, and discarded when they are
/// outgrown. So each grows once for a whole burst, and a game that never searches does not pay.
#[derive(Default)]
pub(super) struct Tables {
    /// False until a table is first used. Until then, moving or ending a timer costs one test here.
    pub(super) in_use: bool,
    /// For timers marked `REPEATS`.
    pub(super) periods: Vec<u64>,
    /// For timers marked `KEYED`.
    pub(super) keys: Vec<Key>,
    pub(super) by_id: Chains,
    /// By address and key.
    pub(super) by_key: Chains,
    /// One for each kind of search that has been made.
    pub(super) duplicates: Vec<DuplicateIndex>,
}

clone_in_place!(Tables { in_use, periods, keys, by_id, by_key, duplicates });

impl Tables {
    #[inline]
    pub(super) fn period(&self, slot: u32, header: Header) -> Option<u64> {
        header.has(Header::REPEATS).then(|| self.periods[slot as usize])
    }

    #[inline]
    pub(super) fn key(&self, slot: u32, header: Header) -> Option<Key> {
        header.has(Header::KEYED).then(|| self.keys[slot as usize])
    }

    #[inline(always)]
    pub(super) fn remove(&mut self, slot: u32, header: Header) {
        if self.in_use {
            self.unlink(slot, header);
        }
    }

    #[inline(never)]
    fn unlink(&mut self, slot: u32, header: Header) {
        self.indexes(header, |index| index.remove(slot));
        self.remove_duplicate(slot);
    }

    #[inline(always)]
    pub(super) fn remove_duplicate(&mut self, slot: u32) {
        if !self.duplicates.is_empty() {
            self.visit_duplicates(move |forest| forest.remove(slot));
        }
    }

    /// Out of line, so that its loop costs its callers no registers.
    #[inline(never)]
    fn visit_duplicates(&mut self, visit: impl Fn(&mut Forest)) {
        let built = self.duplicates.iter_mut().filter(|index| index.is_built());
        built.for_each(|index| visit(&mut index.forest));
    }

    #[inline(never)]
    pub(super) fn relocate(&mut self, from: u32, to: u32, header: Header) {
        if let Some(period) = self.period(from, header) {
            set_at(&mut self.periods, to, period);
        }
        if let Some(key) = self.key(from, header) {
            set_at(&mut self.keys, to, key);
        }
        self.indexes(header, |index| index.relocate(from, to));
        if !self.duplicates.is_empty() {
            self.visit_duplicates(move |forest| forest.relocate(from, to));
        }
    }

    /// Visits those of the indexes by id and by key that have a timer with this header.
    #[inline(always)]
    fn indexes(&mut self, header: Header, visit: impl Fn(&mut Chains)) {
        if self.by_id.is_built() {
            visit(&mut self.by_id);
        }
        if header.has(Header::KEYED) {
            visit(&mut self.by_key);
        }
    }
}
