//! Comparing two snapshots, one part of the state after another.

use std::fmt::Debug;
use std::hash::Hash;

use super::Difference;
use super::items::{Item, Lister};
use super::mismatch::{Mismatch, mismatch};
use crate::Snapshot;
use crate::trace::Names;

/// Names the first difference between two snapshots, or gives `None` if their checksums are equal.
///
/// It looks at the frame, the clocks, the listeners, inboxes and their mail, subscriptions, last
/// values, timers, the queue, and last at the counters and the delivery hash, which mostly follow from
/// the rest. Messages and listeners are compared by `Hash`, as in a checksum, and shown by `Debug`.
/// An event whose type has no `Hash` is compared by its text.
///
/// A snapshot holds no names, so pass those of a bus.
///
/// ```
/// # use {std::time::Duration, tickbus::*};
/// let mut bus = Bus::<u32>::new();
/// let (orc, start) = (bus.add(()), bus.snapshot());
/// let snapshots = [20, 21].map(|damage| {
///     bus.restore(&start);
///     bus.send_after(Duration::from_secs(3), orc, damage);
///     bus.snapshot()
/// });
/// let difference = desync::compare_snapshots(snapshots.each_ref(), bus.names()).unwrap();
/// assert_eq!(difference.to_string(), "\
/// frame 0: the timers differ
///   first: TimerId(owner #0), due at 3s, from outside to listener 0v1: 20
///   second: TimerId(owner #0), due at 3s, from outside to listener 0v1: 21");
/// ```
#[must_use]
pub fn compare_snapshots<M, L>(snapshots: [&Snapshot<M, L>; 2], names: &Names) -> Option<Difference>
where
    M: Hash + Debug + 'static,
    L: Hash + Debug,
{
    let frame = snapshots[0].frame().min(snapshots[1].frame());
    let listers = snapshots.map(|snapshot| Lister { state: &snapshot.state, names });
    let parts = [
        ("the clocks differ", Lister::clocks as fn(&_) -> _),
        ("the listeners or inboxes differ", Lister::listeners),
        ("the mail in an inbox differs", Lister::mail),
        ("the subscriptions differ", Lister::subscriptions),
        ("the last values differ", Lister::last_values),
        ("the speeds of owners differ", Lister::speeds),
        ("the timers differ", Lister::timers),
        ("the queues differ", Lister::queue),
        ("the counters differ", Lister::counters),
    ];
    parts
        .into_iter()
        .find_map(|(headline, list)| compare(frame, headline, listers.each_ref().map(list)))
}

fn compare(frame: u64, headline: &str, lists: [Vec<Item<'_>>; 2]) -> Option<Difference> {
    let Mismatch { pair, is_reordered, .. } = mismatch([&lists[0], &lists[1]], Item::is_like);
    let about = pair[0].or(pair[1])?.about;
    let sides = pair.map(|item| {
        item.map(|item| (item.words.clone(), item.value.map(|(_, value)| format!("{value:?}"))))
    });
    let looks_equal = sides[0] == sides[1];
    let mut found = Difference::of_state(frame, headline, about, sides);
    if looks_equal {
        found.note("They differ in something that `Hash` reads and `Debug` does not show.");
    } else if is_reordered {
        found.note("Each has the other's too, later in the order.");
    }
    Some(found)
}
