//! Asking for memory before it is needed. These are hints: an index may be out of bounds.

use std::slice;

pub(crate) use prefetch_index::prefetch_index as prefetch;

/// The processor's own prefetcher stops at the end of each page. This far ahead, memory has answered
/// by the time that a loop gets there.
const AHEAD_BYTES: usize = 1024;

/// For a loop that goes through `items` in order, and is at `index`.
#[inline(always)]
pub(crate) fn prefetch_ahead<T>(items: &[T], index: usize) {
    // Asking for one line of each larger item was measured to slow the processor's prefetcher.
    if size_of::<T>() <= 64 {
        prefetch(items, index + AHEAD_BYTES.div_ceil(size_of::<T>()));
    }
}

/// Like [`prefetch_ahead`], for large items of `T` that the loop overwrites. `word` is in the current one.
#[inline(always)]
pub(crate) fn prefetch_lines_ahead<T>(word: &u64) {
    for offset in (0..size_of::<T>()).step_by(64) {
        prefetch(slice::from_ref(word), (AHEAD_BYTES + offset) / size_of::<u64>());
    }
}
