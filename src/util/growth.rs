//! Growing the arrays that have an item for each slot, by a sixteenth at a time. Doubling would
//! leave up to a timer's size unused for each timer.

#[inline]
pub(crate) fn grow<T>(items: &mut Vec<T>, item: T) {
    if items.len() == items.capacity() {
        reserve_past(items, items.len());
    }
    items.push(item);
}

/// Sets a slot of a table that is only as long as the slots that use it.
#[inline]
pub(crate) fn set_at<T: Copy>(table: &mut Vec<T>, slot: u32, value: T) {
    match table.get_mut(slot as usize) {
        Some(old) => *old = value,
        None => fill_past(table, slot as usize, value),
    }
}

/// Lengthens such a table, so that [`set_at`] need not for any of so many `slots`.
pub(crate) fn cover<T: Copy>(table: &mut Vec<T>, slots: usize, filler: T) {
    table.reserve_exact(slots.saturating_sub(table.len()));
    table.resize(slots.max(table.len()), filler);
}

#[cold]
fn fill_past<T: Copy>(table: &mut Vec<T>, index: usize, value: T) {
    if index >= table.capacity() {
        reserve_past(table, index);
    }
    table.resize(table.capacity().min(index + 64), value);
}

#[cold]
fn reserve_past<T>(items: &mut Vec<T>, index: usize) {
    items.reserve_exact(index + index / 16 + 32 - items.len());
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_array_grows_by_a_sixteenth_and_only_when_full() {
        let mut items: Vec<u8> = Vec::with_capacity(800);
        (0..800).for_each(|_| grow(&mut items, 0));
        assert_eq!(items.capacity(), 800);
        grow(&mut items, 0);
        assert_eq!(items.capacity(), 882);
        set_at(&mut items, 881, 7);
        assert_eq!((items.capacity(), items[881]), (882, 7));
        set_at(&mut items, 1600, 8);
        assert_eq!((items.capacity(), items[1600]), (1732, 8));
    }
}
