//! Version numbers for chunks, so that a copy can skip the chunks that it already has. Most timers
//! do not change from one frame to the next.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::MAX_SLOTS;

const UNSTAMPED: u64 = 0;
/// A stamp modulo this is the number of slots that were filled when it was assigned.
const FILLS: u64 = 2 * MAX_SLOTS as u64;

/// The version of a chunk that has no gaps. Appending needs no call of [`change`](Self::change),
/// because the stamp holds the length. That keeps the call out of the hot loops.
///
/// It is atomic so that a copy can stamp its source. If two copies race, either stamp is valid.
#[derive(Default)]
pub(super) struct Version(AtomicU64);

impl Version {
    #[inline]
    pub(super) fn change(&mut self) {
        *self.0.get_mut() = UNSTAMPED;
    }

    #[inline]
    fn stamp<T>(&self, slots: &[Option<T>]) -> Option<u64> {
        let stamp = self.0.load(Relaxed);
        let has_grown = || slots.get((stamp % FILLS) as usize).is_some_and(Option::is_some);
        (stamp != UNSTAMPED && !has_grown()).then_some(stamp)
    }

    /// Whether `slots` is known to equal those of `source`.
    #[inline]
    fn is_copy<T>(
        &self,
        slots: &[Option<T>],
        (source, source_slots): (&Self, &[Option<T>]),
    ) -> bool {
        let stamp = self.0.load(Relaxed);
        let first_empty = (stamp % FILLS) as usize;
        let has_grown = |slots: &[Option<T>]| slots.get(first_empty).is_some_and(Option::is_some);
        let is_same = stamp != UNSTAMPED && stamp == source.0.load(Relaxed);
        is_same && !has_grown(slots) && !has_grown(source_slots)
    }

    /// Makes `slots` a copy of those of `source` by calls of `set`, and takes its stamp.
    #[inline]
    pub(super) fn copy_from<T>(
        &mut self,
        slots: &mut [Option<T>],
        (source, source_slots): (&Self, &[Option<T>]),
        mut set: impl FnMut(&mut Option<T>, Option<&T>),
    ) {
        if self.is_copy(slots, (source, source_slots)) {
            return;
        }
        // In case a `Clone` panics.
        self.change();
        let stamp = source.stamp(source_slots);
        let mut filled = 0;
        for (slot, item) in slots.iter_mut().zip(source_slots.iter().map_while(Option::as_ref)) {
            set(slot, Some(item));
            filled += 1;
        }
        if slots.get(filled).is_some_and(Option::is_some) {
            empty(&mut slots[filled..], set);
        }
        *self.0.get_mut() = stamp.unwrap_or_else(|| {
            let stamp = new_number() * FILLS + filled as u64;
            source.0.store(stamp, Relaxed);
            stamp
        });
    }
}

/// Out of line, so that the loop before it keeps no counters for this one.
#[inline(never)]
fn empty<T>(slots: &mut [Option<T>], mut set: impl FnMut(&mut Option<T>, Option<&T>)) {
    slots.iter_mut().take_while(|slot| slot.is_some()).for_each(|slot| set(slot, None));
}

/// Returns a number that is unique across all buses and snapshots.
#[inline]
pub(super) fn new_number() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Relaxed)
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;
    use std::thread;

    #[test]
    fn no_two_threads_are_given_the_same_number() {
        let many = || Vec::from_iter((0..100_000).map(|_| super::new_number()));
        let numbers = [(); 3].map(|()| thread::spawn(many).join().unwrap()).concat();
        assert_eq!(HashSet::<&u64>::from_iter(&numbers).len(), numbers.len());
    }
}
