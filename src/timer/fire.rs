//! Turning due timers into occurrences, in order.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::sort::Sorter;
use super::{Entry, Held, Timers};
use crate::mail::{Envelope, Firing, Header};
use crate::util::Faults;
use crate::{Clock, TimerId};

/// The most slots worth reading ahead: more would push each other out of the cache.
const PREFETCH: usize = 2048;

/// The occurrences that one clock has due.
#[derive(Default)]
pub(crate) struct DueList {
    /// The first occurrence of each timer, sorted.
    first: Vec<Entry>,
    taken: usize,
    sorter: Sorter,
    /// The next occurrence of each repeat that is catching up, and how many it has left. They are
    /// merged in as they are needed: listed in full, they could be a thousand times the timers.
    later: BinaryHeap<Reverse<(Entry, u64)>>,
    /// Occurrences that were too many to catch up on.
    pub(crate) skipped: u64,
}

/// One occurrence, for [`Timers::fire`] or [`Timers::hold`].
#[derive(Clone, Copy)]
pub(crate) struct Occurrence {
    clock: Clock,
    entry: Entry,
}

impl<M> Timers<M> {
    /// Fills `list` with what is due on `clock`, and says how many timers that is.
    #[inline]
    pub(crate) fn collect_due(&mut self, clock: Clock, list: &mut DueList) -> usize {
        let dial = &mut self.dials[clock.index()];
        list.first.clear();
        list.taken = 0;
        list.first.append(&mut dial.every_drain);
        dial.wheel.advance(dial.now, &mut list.first);
        if !list.first.is_empty() {
            list.first.retain(|entry| self.slab.keep_if_live(entry.slot()));
            self.slab.prefetch(list.first.iter().take(PREFETCH).map(|entry| entry.slot()));
            list.sorter.sort(&mut list.first);
        }
        list.first.len()
    }

    /// Fires up to `most` occurrences, for as long as they are of one-shot timers without a key:
    /// the same as [`next_occurrence`](Self::next_occurrence) and [`fire`](Self::fire), in half the time.
    #[inline]
    pub(crate) fn fire_plain(
        &mut self,
        clock: Clock,
        list: &mut DueList,
        most: usize,
        mut emit: impl FnMut(Envelope<M>, Firing),
    ) {
        if !list.later.is_empty() {
            return;
        }
        for entry in list.first[list.taken..].iter().take(most) {
            let (slot, due) = (entry.slot(), entry.due);
            if self.slab.get(slot).header.has(Header::REPEATS | Header::KEYED) {
                break;
            }
            let firing = Firing { id: self.slab.id(slot), clock, due, key: None, repeats: false };
            emit(self.slab.take(slot), firing);
            self.twins.remove(slot);
            self.slab.release(slot);
            list.taken += 1;
        }
    }

    #[inline(always)]
    pub(crate) fn next_occurrence(
        &mut self,
        clock: Clock,
        list: &mut DueList,
        max_catch_up: u32,
    ) -> Option<Occurrence> {
        let first = list.first.get(list.taken).copied();
        let (entry, left) = match list.later.peek() {
            Some(&Reverse((later, left))) if first.is_none_or(|first| later < first) => {
                list.later.pop();
                (later, left)
            }
            _ => {
                let entry = first?;
                list.taken += 1;
                if !self.slab.get(entry.slot()).header.has(Header::REPEATS) {
                    return Some(Occurrence { clock, entry });
                }
                let due = self.rearm(clock, entry);
                let delivered = due.min(max_catch_up.into());
                list.skipped = list.skipped.saturating_add(due - delivered);
                (entry, delivered)
            }
        };
        if left > 1 {
            let next = entry.at(entry.due + self.periods[entry.slot() as usize]);
            list.later.push(Reverse((next, left - 1)));
        }
        Some(Occurrence { clock, entry })
    }

    /// Puts a repeat back for its first occurrence after now, and says how many are due.
    #[inline(never)]
    fn rearm(&mut self, clock: Clock, entry: Entry) -> u64 {
        let (slot, dial) = (entry.slot(), &mut self.dials[clock.index()]);
        let period = self.periods[slot as usize];
        let Some(missed) = (dial.now - entry.due).checked_div(period) else {
            dial.every_drain.push(entry);
            return 1;
        };
        let due = (entry.due + missed * period).saturating_add(period);
        dial.wheel.insert(entry.at(due));
        let header = self.slab.get(slot).header;
        if let Some(key) = self.key(slot, header)
            && let Some(keyed) = self.by_key.get_mut(&(header.to(), key))
        {
            keyed.due = due;
        }
        self.twins.remove(slot);
        self.twins.add(slot, header, clock, due);
        missed + 1
    }

    /// The mail of an occurrence, which ends a one-shot timer. `None` if `Clone` panics.
    #[inline(always)]
    pub(crate) fn fire(
        &mut self,
        occurrence: Occurrence,
        faults: &mut Faults,
    ) -> Option<(Envelope<M>, Firing)> {
        self.fire_slot(occurrence.entry.slot(), occurrence.clock, occurrence.entry.due, faults)
    }

    #[inline(always)]
    fn fire_slot(
        &mut self,
        slot: u32,
        clock: Clock,
        due: u64,
        faults: &mut Faults,
    ) -> Option<(Envelope<M>, Firing)> {
        let &Envelope { header, ref message } = self.slab.get(slot);
        let (id, key) = (self.slab.id(slot), self.key(slot, header));
        let firing = Firing { id, clock, due, key, repeats: header.has(Header::REPEATS) };
        if firing.repeats {
            let clone = self.clone_message.expect("a repeat brings its clone function");
            return faults.guard(|| (Envelope { header, message: clone(message) }, firing));
        }
        let envelope = self.unstore(slot);
        self.slab.release(slot);
        Some((envelope, firing))
    }

    /// Keeps an occurrence's timer pending until [`fire_held`](Self::fire_held). Returns its id and
    /// due time.
    pub(crate) fn hold(&mut self, Occurrence { clock, entry }: Occurrence) -> (TimerId, u64) {
        let id = self.slab.id(entry.slot());
        let repeats = self.slab.get(entry.slot()).header.has(Header::REPEATS);
        let left = (!repeats).then_some((clock, entry));
        self.held.entry(id).or_insert(Held { occurrences: 0, left }).occurrences += 1;
        (id, entry.due)
    }

    /// False if the timer has ended since its occurrences were held.
    pub(crate) fn is_held(&self, id: TimerId) -> bool {
        self.held.contains_key(&id)
    }

    /// Like [`fire`](Self::fire), for the oldest occurrence of a timer that [`is_held`](Self::is_held).
    pub(crate) fn fire_held(
        &mut self,
        id: TimerId,
        (clock, due): (Clock, u64),
        faults: &mut Faults,
    ) -> Option<(Envelope<M>, Firing)> {
        let held = self.held.get_mut(&id)?;
        held.occurrences -= 1;
        if held.occurrences == 0 {
            self.held.remove(&id);
        }
        let slot = self.slab.find(id)?;
        self.fire_slot(slot, clock, due, faults)
    }
}
