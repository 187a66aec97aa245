//! Growing a `Vec` without `realloc`.

/// Makes room for one more item, in a new allocation if need be.
///
/// A small allocation may be a chunk that another thread allocated and this one freed, as `spawn`
/// leaves a few. glibc's `realloc` would lock that thread's arena, and keep the buffer there.
#[inline]
pub(crate) fn reserve_by_moving<T>(items: &mut Vec<T>) {
    if items.len() == items.capacity() {
        move_to_larger(items);
    }
}

#[cold]
fn move_to_larger<T>(items: &mut Vec<T>) {
    let mut larger = Vec::with_capacity((2 * items.len()).max(4));
    larger.append(items);
    *items = larger;
}
