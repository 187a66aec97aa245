//! A name for the contents of a chunk, so that a copy can skip what it holds already. From one frame
//! to the next, most timers do not change.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::chunks::MAX_SLOTS;

const UNNAMED: u64 = 0;
/// The low part of a name is how many slots were filled when it was given.
const FILLS: u64 = 2 * MAX_SLOTS as u64;

/// For a chunk that is filled from its start. Filling one more slot needs no call of
/// [`change`](Self::change), which keeps that out of the hot loops: the slot itself shows it.
///
/// Atomic only so that a copy can name its source. Relaxed: if two race, both names are true.
#[derive(Default)]
pub(super) struct Version(AtomicU64);

impl Version {
    #[inline]
    pub(super) fn change(&mut self) {
        *self.0.get_mut() = UNNAMED;
    }

    #[inline]
    fn name<T>(&self, slots: &[Option<T>]) -> Option<u64> {
        let name = self.0.load(Relaxed);
        let has_grown = || slots.get((name % FILLS) as usize).is_some_and(Option::is_some);
        (name != UNNAMED && !has_grown()).then_some(name)
    }

    /// Makes `slots` a copy of those of `source`, and takes its name.
    #[inline]
    pub(super) fn follow<T: Clone>(
        &mut self,
        slots: &mut [Option<T>],
        (source, source_slots): (&Self, &[Option<T>]),
    ) {
        let name = source.name(source_slots);
        if name.is_some_and(|name| name == *self.0.get_mut() && self.name(slots).is_some()) {
            return;
        }
        let mut filled = 0;
        for (slot, item) in slots.iter_mut().zip(source_slots.iter().map_while(Option::as_ref)) {
            *slot = Some(item.clone());
            filled += 1;
        }
        slots[filled..].iter_mut().map_while(Option::take).for_each(drop);
        *self.0.get_mut() = name.unwrap_or_else(|| {
            let name = new_number() * FILLS + filled as u64;
            source.0.store(name, Relaxed);
            name
        });
    }
}

/// Unique across all buses and snapshots.
#[inline]
fn new_number() -> u64 {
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
