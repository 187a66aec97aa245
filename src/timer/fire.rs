//! Turning due timers into occurrences, in order.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::sort::Sorter;
use super::{Entry, Record, Role, Store, Timers};
use crate::mail::{Detail, Envelope, Extras, Firing, Header, Queue};
use crate::util::Faults;
use crate::{Address, Clock, EntityId, TimerId};

/// The occurrences that one clock has due.
#[derive(Default)]
pub(crate) struct DueList {
    /// The first occurrence of each timer, sorted.
    first: Vec<Entry>,
    taken: usize,
    sorter: Sorter,
    /// The next occurrence of each repeat that is catching up, and how many it has left. They are
    /// made one at a time, because there could be a thousand for each timer.
    later: BinaryHeap<Reverse<(Entry, u64)>>,
    /// Occurrences that were too many to catch up on.
    pub(crate) skipped: u64,
}

impl DueList {
    /// Forgets the later occurrences of the repeats met so far, and returns how many they are.
    pub(crate) fn drop_later(&mut self) -> u64 {
        self.later.drain().map(|Reverse((_, left))| left).sum()
    }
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
        let state = &mut self.clocks[clock.index()];
        list.first.clear();
        list.taken = 0;
        state.wheel.advance(state.now, &mut self.store, &mut list.sorter, &mut list.first);
        list.first.len()
    }

    /// Fires up to `most` occurrences into `queue`, for as long as they are of one-shot timers without
    /// a key, and no timer has an owner.
    ///
    /// It is the same as [`next_occurrence`](Self::next_occurrence) and [`fire`](Self::fire), in two
    /// tight loops.
    #[inline(never)]
    pub(crate) fn fire_plain(
        &mut self,
        clock: Clock,
        list: &mut DueList,
        most: usize,
        queue: &mut Queue<M>,
    ) {
        if !self.owners.is_empty() {
            return;
        }
        let due = &list.first[list.taken..];
        let due = self.store.unlist_plain(&due[..most.min(due.len())]);
        list.taken += due.len();
        let describe = |store: &&mut Store<M>, extras: &mut Vec<Extras>| {
            extras.extend(due.iter().map(|entry| {
                let record = store.get(entry.slot());
                let firing = Firing {
                    id: record.id(),
                    to: record.envelope.header.address_bits(),
                    clock,
                    due: entry.due,
                    key: None,
                    repeats: false,
                    is_owned: false,
                    owner: EntityId(0),
                };
                Extras {
                    detail: Detail::Timer(firing),
                    ..Extras::blank(record.envelope.header.sender())
                }
            }));
        };
        queue.extend_with(&mut self.store, describe, |store| {
            store.take_loose(due).map(|record| record.envelope)
        });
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
                if !self.store.get(entry.slot()).envelope.header.has(Header::REPEATS) {
                    return Some(Occurrence { clock, entry });
                }
                let (slot, due_count) = self.rearm(clock, entry);
                let delivered = due_count.min(max_catch_up.into());
                list.skipped = list.skipped.saturating_add(due_count - delivered);
                (Entry::new(entry.due, entry.sequence(), slot), delivered)
            }
        };
        if left > 1 {
            let due = entry.due + self.store.tables.periods[entry.slot() as usize];
            list.later.push(Reverse((Entry::new(due, entry.sequence(), entry.slot()), left - 1)));
        }
        Some(Occurrence { clock, entry })
    }

    /// Moves a repeat on to its first occurrence after now. Returns its new slot, and how many
    /// occurrences are due.
    #[inline(never)]
    fn rearm(&mut self, clock: Clock, entry: Entry) -> (u32, u64) {
        let (slot, state, store) = (entry.slot(), &mut self.clocks[clock.index()], &mut self.store);
        state.was_used = true;
        let period = store.tables.periods[slot as usize];
        let missed = (state.now - entry.due).checked_div(period).unwrap_or(0);
        let due = (entry.due + missed * period).saturating_add(period);
        let new = match (period, store.chunks.location(slot)) {
            (_, (_, Role::EveryDrain)) => return (slot, 1),
            (0, _) => state.wheel.claim_every_drain(due, entry.sequence(), store),
            _ => state.wheel.claim(due, entry.sequence(), store),
        };
        store.set_due(slot, due);
        store.relocate(slot, new);
        store.chunks.release(slot);
        store.tables.remove_duplicate(new);
        self.add_duplicate(new, clock);
        (new, missed + 1)
    }

    pub(crate) fn repeats(&self, occurrence: Occurrence) -> bool {
        self.store.get(occurrence.entry.slot()).envelope.header.has(Header::REPEATS)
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
        let record @ &Record { envelope: Envelope { header, ref message }, .. } =
            self.store.get(slot);
        let (id, key) = (record.id(), self.store.tables.key(slot, header));
        let owner = match self.owners.of(id) {
            Some(Address::Entity(owner)) => Some(owner),
            _ => None,
        };
        let firing = Firing {
            is_owned: owner.is_some(),
            owner: owner.unwrap_or(EntityId(0)),
            id,
            to: header.address_bits(),
            clock,
            due,
            key,
            repeats: header.has(Header::REPEATS),
        };
        if firing.repeats {
            let clone = self.clone_message.expect("a repeat brings its clone function");
            return faults.guard(|| (Envelope { header, message: clone(message) }, firing));
        }
        self.owners.remove(id);
        let envelope = self.store.remove(slot).envelope;
        self.store.chunks.release(slot);
        Some((envelope, firing))
    }

    /// Keeps an occurrence's timer pending until [`fire_held`](Self::fire_held). Returns its id and
    /// due time.
    pub(crate) fn hold(&mut self, Occurrence { entry, .. }: Occurrence) -> (TimerId, u64) {
        let id = self.store.get(entry.slot()).id();
        *self.held.entry(id).or_default() += 1;
        (id, entry.due)
    }

    /// Returns false if the timer has ended since its occurrences were held.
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
        *held -= 1;
        if *held == 0 {
            self.held.remove(&id);
        }
        let slot = self.find(id)?;
        self.fire_slot(slot, clock, due, faults)
    }
}
