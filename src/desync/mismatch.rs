//! Where two lists first differ.

pub(super) struct Mismatch<'a, T> {
    /// Both are `None` if the lists are alike. If one list only has an item more, the other's is.
    pub(super) pair: [Option<&'a T>; 2],
    /// Whether each list ends where they part.
    pub(super) has_ended: [bool; 2],
    /// Each list has the other's item further on.
    pub(super) is_reordered: bool,
}

pub(super) fn mismatch<'a, T>(
    lists: [&'a [T]; 2],
    are_alike: impl Fn(&T, &T) -> bool,
) -> Mismatch<'a, T> {
    let same = lists[0].iter().zip(lists[1]).take_while(|(a, b)| are_alike(a, b)).count();
    let rest = lists.map(|list| &list[same..]);
    let mut pair = rest.map(<[T]>::first);
    let comes_later = [0, 1].map(|side| {
        pair[side].is_some_and(|own| rest[1 - side].iter().any(|other| are_alike(own, other)))
    });
    // Among equal items, one that was changed also comes later, but leaves the count the same.
    for side in 0..2 {
        if comes_later[side] && !comes_later[1 - side] && rest[side].len() < rest[1 - side].len() {
            pair[side] = None;
        }
    }
    Mismatch { pair, has_ended: rest.map(<[T]>::is_empty), is_reordered: comes_later == [true; 2] }
}
