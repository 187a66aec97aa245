//! A timer's place in the order of delivery.

use std::cmp::Ordering;

/// A sort key that refers to a slot. It is valid only while the timer stays in that slot.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Entry {
    pub(super) due: u64,
    /// The high half is the order of intake, which breaks ties. The low half is the slot.
    pub(super) rank: u64,
}

impl Entry {
    #[inline]
    pub(super) fn new(due: u64, sequence: u32, slot: u32) -> Self {
        Self { due, rank: u64::from(sequence) << 32 | u64::from(slot) }
    }

    #[inline]
    pub(super) fn sequence(self) -> u32 {
        (self.rank >> 32) as u32
    }

    #[inline]
    pub(super) fn slot(self) -> u32 {
        self.rank as u32
    }

    /// One integer, so that comparing takes no branch.
    #[inline]
    fn order(self) -> u128 {
        u128::from(self.due) << 64 | u128::from(self.rank)
    }
}

impl Ord for Entry {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        self.order().cmp(&other.order())
    }
}

impl PartialOrd for Entry {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }

    #[inline]
    fn lt(&self, other: &Self) -> bool {
        self.order() < other.order()
    }

    #[inline]
    fn le(&self, other: &Self) -> bool {
        self.order() <= other.order()
    }
}
