//! Turning due timers into occurrences, in order.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::sort::Sorter;
use super::{Entry, Held, Record, Special, Store, Timers};
use crate::mail::{Detail, Envelope, Extras, Firing, Header, Hold, Queue};
use crate::util::{Faults, Map, prefetch};
use crate::{Address, Clock, EntityId, Key, TimerId};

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
    pub(super) skipped: u64,
    /// Those of each repeat with a pace, whose due times are counted back from its next.
    pub(super) skipped_by_pace: Map<TimerId, u64>,
}

/// One occurrence, for [`Timers::fire`] or [`Timers::hold`].
#[derive(Clone, Copy)]
pub(crate) struct Occurrence {
    clock: Clock,
    entry: Entry,
}

impl Occurrence {
    pub(crate) fn due(self) -> u64 {
        self.entry.due
    }
}

impl DueList {
    /// Call once all its occurrences are taken. Returns how many were skipped.
    pub(crate) fn finish(&mut self) -> u64 {
        if self.skipped > 0 {
            self.skipped_by_pace.clear();
        }
        std::mem::take(&mut self.skipped)
    }
}

impl<M> Timers<M> {
    /// Fills `list` with what is due on `clock`, and says how many timers that is.
    ///
    /// Repeats with a zero period that have fired before are due only if `is_new_frame`.
    #[inline]
    pub(crate) fn collect_due(
        &mut self,
        clock: Clock,
        list: &mut DueList,
        is_new_frame: bool,
    ) -> usize {
        let state = &mut self.clocks[clock.index()];
        list.first.clear();
        list.taken = 0;
        state.wheel.advance(
            (state.now, is_new_frame),
            &mut self.store,
            &mut list.sorter,
            &mut list.first,
        );
        list.first.len()
    }

    /// Fires up to `most` occurrences into `queue`, up to a repeat that has to catch up, and unless
    /// some timer has an owner or is special.
    ///
    /// It is the same as [`next_occurrence`](Self::next_occurrence) and [`fire`](Self::fire), in tight
    /// loops.
    #[inline]
    pub(crate) fn fire_plain(
        &mut self,
        clock: Clock,
        list: &mut DueList,
        most: usize,
        (queue, faults): (&mut Queue<M>, &mut Faults),
    ) {
        if !self.owners.is_empty() || !self.specials.is_empty() {
            return;
        }
        let due = &list.first[list.taken..];
        let due = &due[..most.min(due.len())];
        list.taken += match self.store.tables.in_use {
            true => self.fire_with_tables(clock, due, queue, faults),
            false => self.fire_without_tables(clock, due, queue),
        };
    }

    /// Returns how many it fired.
    #[inline(never)]
    fn fire_with_tables(
        &mut self,
        clock: Clock,
        due: &[Entry],
        queue: &mut Queue<M>,
        faults: &mut Faults,
    ) -> usize {
        let now = self.clocks[clock.index()].now;
        for (fired, &entry) in due.iter().enumerate() {
            if let Some(later) = due.get(fired + 6) {
                self.store.prefetch(later.slot(), 1);
                prefetch(&self.store.tables.periods, later.slot() as usize);
            }
            let slot = entry.slot();
            let record @ &Record { envelope: Envelope { header, ref message }, .. } =
                self.store.get(slot);
            let (id, key) = (record.id(), self.store.tables.key(slot, header));
            let extras =
                || plain_extras(id, header, (clock, entry.due), (key, header.has(Header::REPEATS)));
            match self.store.tables.period(slot, header) {
                None => {
                    queue.push_built(extras, || self.store.remove(slot).envelope);
                    self.store.chunks.release(slot);
                }
                Some(period) if now - entry.due < period => {
                    let clone = self.clone_message.expect("a repeat brings its clone function");
                    if let Some(message) = faults.guard(|| clone(message)) {
                        queue.push_built(extras, || Envelope { header, message });
                    }
                    self.move_on(clock, entry, entry.due.saturating_add(period));
                }
                Some(_) => return fired,
            }
        }
        due.len()
    }

    /// For timers that neither repeat nor have a key, and are in no index.
    #[inline(never)]
    fn fire_without_tables(&mut self, clock: Clock, due: &[Entry], queue: &mut Queue<M>) -> usize {
        let describe = |store: &&mut Store<M>, extras: &mut Vec<Extras>| {
            extras.extend(due.iter().map(|entry| {
                let record = store.get(entry.slot());
                plain_extras(record.id(), record.envelope.header, (clock, entry.due), (None, false))
            }));
        };
        queue.extend_with(&mut self.store, describe, |store| {
            store.take_loose(due).map(|record| record.envelope)
        });
        due.len()
    }

    #[inline(always)]
    pub(crate) fn next_occurrence(
        &mut self,
        clock: Clock,
        list: &mut DueList,
        max_catch_up: u32,
    ) -> Option<Occurrence> {
        let (entry, left) = loop {
            let first = list.first.get(list.taken).copied();
            if let Some(&Reverse((later, left))) = list.later.peek()
                && first.is_none_or(|first| later < first)
            {
                list.later.pop();
                break (later, left);
            }
            let entry = first?;
            list.taken += 1;
            if !self.store.get(entry.slot()).envelope.header.has(Header::REPEATS) {
                return Some(Occurrence { clock, entry });
            }
            // None is left of a repeat with a zero period whose last occurrences are held over.
            if let (slot, count @ 1..) = self.rearm(clock, entry, list, max_catch_up.into()) {
                break (Entry::new(entry.due, entry.sequence(), slot), count);
            }
        };
        if left > 1 {
            let due = self.due_after(entry, left - 1, list);
            list.later.push(Reverse((Entry::new(due, entry.sequence(), entry.slot()), left - 1)));
        }
        Some(Occurrence { clock, entry })
    }

    pub(crate) fn special(&self, occurrence: Occurrence) -> Special {
        self.specials.of(self.store.get(occurrence.entry.slot()).id())
    }

    /// Whether an occurrence is later than `life` allows.
    pub(crate) fn is_expired(&self, clock: Clock, due: u64, life: Option<u64>) -> bool {
        life.is_some_and(|life| self.clocks[clock.index()].now - due > life)
    }

    /// Forgets an occurrence of a repeat, and the later ones of all the repeats met so far. Returns how
    /// many they are, and gives `ended` the timers that have no more.
    pub(crate) fn drop_occurrences(
        &mut self,
        first: Occurrence,
        list: &mut DueList,
        mut ended: impl FnMut(TimerId, Envelope<M>),
    ) -> u64 {
        let later = list.later.drain().map(|Reverse(later)| later);
        let drop = |(entry, count): (Entry, u64)| {
            let id = self.store.get(entry.slot()).id();
            if self.specials.spend(id, count) {
                ended(id, self.take_loose(entry.slot(), id));
            }
            count
        };
        [(first.entry, 1)].into_iter().chain(later).map(drop).sum()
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
        // The last occurrence of a repeat is like a one-shot timer.
        let repeats = header.has(Header::REPEATS)
            && (self.specials.is_empty() || !self.specials.spend(id, 1));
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
            repeats,
        };
        if firing.repeats {
            let clone = self.clone_message.expect("a repeat brings its clone function");
            return faults.guard(|| (Envelope { header, message: clone(message) }, firing));
        }
        Some((self.take_loose(slot, id), firing))
    }

    /// Ends a timer that is due, and so in a loose slot.
    #[inline(always)]
    fn take_loose(&mut self, slot: u32, id: TimerId) -> Envelope<M> {
        self.owners.remove(id);
        self.specials.remove(id);
        let envelope = self.store.remove(slot).envelope;
        self.store.chunks.release(slot);
        envelope
    }

    /// Keeps an occurrence's timer pending until [`fire_held`](Self::fire_held).
    pub(crate) fn hold(&mut self, Occurrence { clock, entry }: Occurrence) -> Hold {
        let id = self.store.get(entry.slot()).id();
        let held = self.held.entry(id).or_insert_with(|| {
            self.last_ticket = self.last_ticket.wrapping_add(1);
            Held { count: 0, ticket: self.last_ticket }
        });
        held.count += 1;
        Hold { id, clock, due: entry.due, ticket: held.ticket }
    }

    /// Returns false if the timer has ended or moved since this was held.
    pub(crate) fn is_held(&self, hold: &Hold) -> bool {
        self.held.get(&hold.id).is_some_and(|held| held.ticket == hold.ticket)
    }

    /// Whether an earlier occurrence of its timer is held over.
    pub(crate) fn is_waiting(&self, occurrence: Occurrence) -> bool {
        self.held.contains_key(&self.store.get(occurrence.entry.slot()).id())
    }

    pub(super) fn held_count(&self, id: TimerId) -> usize {
        self.held.get(&id).map_or(0, |held| held.count)
    }

    /// Like [`fire`](Self::fire), for the oldest occurrence of a timer that [`is_held`](Self::is_held).
    pub(crate) fn fire_held(
        &mut self,
        Hold { id, clock, due, .. }: Hold,
        faults: &mut Faults,
    ) -> Option<(Envelope<M>, Firing)> {
        let held = self.held.get_mut(&id)?;
        held.count -= 1;
        if held.count == 0 {
            self.held.remove(&id);
        }
        let slot = self.find(id)?;
        self.fire_slot(slot, clock, due, faults)
    }
}

/// The extras of an occurrence of a timer that has no owner and no count.
#[inline(always)]
fn plain_extras(
    id: TimerId,
    header: Header,
    (clock, due): (Clock, u64),
    (key, repeats): (Option<Key>, bool),
) -> Extras {
    let to = header.address_bits();
    let firing = Firing { id, to, clock, due, key, repeats, is_owned: false, owner: EntityId(0) };
    Extras { detail: Detail::Timer(firing), ..Extras::blank(header.sender()) }
}
