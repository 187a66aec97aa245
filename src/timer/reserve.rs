//! Doing ahead of time the growing and indexing that cannot be spread over frames.

use super::Timers;
use super::level::RING;
use super::store::Slots;
use crate::Clock;
use crate::mail::Options;
use crate::util::cover;

/// The levels that the bus's time uses for delays of up to six days.
const LEVELS: usize = 4;

impl<M> Timers<M> {
    /// Makes room for `count` timers, and builds what those with these `options` are looked up in.
    pub(crate) fn reserve<T>(&mut self, count: usize, options: &Options<T>) {
        let count = count.max(self.len());
        // Each bucket's last chunk is partly empty, and so are those of the timers that are due.
        let partial_chunks = count.min(LEVELS * RING as usize) + count / 1024;
        let slots = count.saturating_add(partial_chunks * Slots::<M>::SLOTS as usize);
        self.is_reserved = true;
        self.store.reserve(slots);
        self.reserve_id_index(count, slots);
        if options.repeats {
            cover(&mut self.store.tables.periods, slots, 0);
        }
        if let Some(key) = options.used_key() {
            cover(&mut self.store.tables.keys, slots, key);
            self.reserve_key_index(count, slots);
        }
        if options.equal.is_some() {
            let clock = options.clock().unwrap_or(Clock::BUS);
            let search = (clock, options.window_on(clock), options.hash.is_some());
            self.reserve_duplicate_index(search, count, slots);
        }
        if options.owner().is_some() {
            self.owners.reserve(count);
        }
        if options.may_be_special() {
            self.specials.reserve(count);
        }
    }
}
