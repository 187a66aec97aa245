//! Moving a repeat on from the occurrences that are due.

use super::{DueList, Entry, Pace, Role, Special, Timers, parts};
use crate::Clock;

impl<M> Timers<M> {
    /// Moves a repeat on to its first occurrence after now. Returns its new slot, and how many of the
    /// occurrences that are due are to be delivered, which is `most` at most.
    #[inline(never)]
    pub(super) fn rearm(
        &mut self,
        clock: Clock,
        entry: Entry,
        list: &mut DueList,
        most: u64,
    ) -> (u32, u64) {
        let period = self.store.tables.periods[entry.slot() as usize];
        let missed = (self.clocks[clock.index()].now - entry.due).checked_div(period).unwrap_or(0);
        let (mut count, mut next) =
            (missed + 1, Some((entry.due + missed * period).saturating_add(period)));
        if !self.specials.is_empty() {
            self.rearm_special(clock, entry.slot(), (&mut count, &mut next), list, most);
        }
        list.skipped = list.skipped.saturating_add(count.saturating_sub(most));
        (next.map_or(entry.slot(), |due| self.move_on(clock, entry, due)), count.min(most))
    }

    /// Corrects the `count` that is due and the `next` due time, for a pace and for an end. A repeat
    /// with no next stays in its loose slot until its last occurrence takes it out.
    #[inline(never)]
    fn rearm_special(
        &mut self,
        clock: Clock,
        slot: u32,
        (count, next): (&mut u64, &mut Option<u64>),
        list: &mut DueList,
        most: u64,
    ) {
        let (id, period) = (self.store.get(slot).id(), self.store.tables.periods[slot as usize]);
        let mut special @ Special { times, pace, .. } = self.specials.of(id);
        let to_come = times.map_or(u64::MAX, |times| u64::from(times) - self.held_count(id) as u64);
        if let Some(pace) = pace.filter(|_| period > 0) {
            let rate = self.rate(id, pace.speed);
            let mut pace = pace.at(self.clocks[clock.index()].now, rate);
            let missed = -pace.left / parts(period);
            *count = u64::try_from(missed + 1).unwrap_or(u64::MAX).min(to_come);
            pace.left += i128::from(*count) * parts(period);
            (special.pace, *next) = (Some(pace), Some(pace.due(rate)));
            if *count > most {
                list.skipped_by_pace.insert(id, *count - most);
            }
        }
        if times.is_some() && *count >= to_come {
            (*count, *next) = (to_come, None);
        }
        special.times = times.map(|times| times - count.saturating_sub(most) as u32);
        self.specials.set(id, special);
    }

    /// Returns the new slot of the repeat that `entry` refers to.
    #[inline(always)]
    pub(super) fn move_on(&mut self, clock: Clock, entry: Entry, due: u64) -> u32 {
        let state = &mut self.clocks[clock.index()];
        state.was_used = true;
        let (slot, wheel, store) = (entry.slot(), &mut state.wheel, &mut self.store);
        let new = match (store.tables.periods[slot as usize], store.chunks.location(slot)) {
            (_, (_, Role::EveryDrain)) => return slot,
            (0, _) => wheel.claim_every_drain(due, entry.sequence(), store),
            _ => wheel.claim(due, entry.sequence(), store),
        };
        store.relocate(slot, new);
        store.set_due(new, due);
        store.chunks.release(slot);
        store.tables.remove_duplicate(new);
        self.add_duplicate(new, clock);
        new
    }

    /// When the occurrence after `entry` was due, if it is the first of `left` more to deliver.
    #[inline(never)]
    pub(super) fn due_after(&self, entry: Entry, left: u64, list: &DueList) -> u64 {
        let period = self.store.tables.periods[entry.slot() as usize];
        let id = self.store.get(entry.slot()).id();
        let Some(next) = self.specials.of(id).pace else { return entry.due + period };
        let back = left + list.skipped_by_pace.get(&id).copied().unwrap_or(0);
        let pace = Pace { left: next.left - i128::from(back) * parts(period), ..next };
        pace.due(self.rate(id, pace.speed)).max(entry.due)
    }
}
