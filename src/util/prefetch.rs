//! Asking for memory before it is needed. These are hints: an index may be out of bounds.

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
