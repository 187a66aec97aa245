//! Checks that two states have equal digests exactly when they have equal checksums.

use std::cell::RefCell;
use std::collections::HashMap;
use std::hash::Hash;

use tickbus::Bus;

/// So that a long run of the fuzzer keeps its memory.
const MOST: usize = 100_000;

thread_local! {
    /// The digest of each checksum and the checksum of each digest, over all programs so far.
    static SEEN: RefCell<[HashMap<u64, u64>; 2]> = RefCell::default();
}

/// Returns the bus's checksum, after it has gone through [`note`].
pub fn checksum<M: Hash + Send + Sync + 'static, L: Hash>(bus: &Bus<M, L>) -> u64 {
    note(bus.checksum(), bus.digest())
}

/// Compares the two hashes of a state with those of every state before. Returns the checksum.
pub fn note(checksum: u64, digest: u64) -> u64 {
    SEEN.with_borrow_mut(|[digests, checksums]| {
        if digests.len() == MOST {
            (*digests, *checksums) = Default::default();
        }
        assert_eq!(*digests.entry(checksum).or_insert(digest), digest, "a state has two digests");
        let first = *checksums.entry(digest).or_insert(checksum);
        assert_eq!(first, checksum, "two states have one digest");
    });
    checksum
}
