//! Pending timers, on every clock.
//!
//! A timer's message stays in one slot of the [`slab`] from start to end. Only a 16-byte entry moves
//! through the [`wheel`] of its clock. Cancelling drops the message at once and leaves the entry,
//! which is discarded when it comes due or when the dead ones outnumber the live.

mod chunks;
mod fire;
mod listing;
mod page;
mod slab;
mod sort;
mod twins;
mod wheel;

use crate::mail::{Envelope, Header};
use crate::time::{NEVER, later};
use crate::util::{Map, clone_in_place};
use crate::{Address, Clock, Key, Time, TimerId};
use chunks::Entry;
use slab::Slab;
use twins::Twins;
use wheel::Wheel;

pub(crate) use fire::DueList;
pub use listing::PendingTimer;
pub(crate) use listing::{Listed, Place};

/// The end of a chain of slots or chunks.
const NONE: u32 = u32::MAX;
/// 16.8 ms, about a frame. The tick affects speed only: due times are compared exactly.
const BUS_TICK_BITS: u32 = 24;
/// Dead entries that may outnumber the live ones, so that a few timers are not swept at each cancel.
const SWEEP_SLACK: usize = 1024;

/// Pushes, growing by an eighth. Doubling would leave up to a timer's size unused for each timer.
#[inline]
fn grow<T>(items: &mut Vec<T>, item: T) {
    if items.len() == items.capacity() {
        reserve_eighth(items);
    }
    items.push(item);
}

#[cold]
fn reserve_eighth<T>(items: &mut Vec<T>) {
    items.reserve_exact(items.len() / 8 + 16);
}

/// Sets a slot of a table that is only as long as the slots that use it.
fn set_at<T: Copy>(table: &mut Vec<T>, slot: u32, value: T) {
    while table.len() <= slot as usize {
        grow(table, value);
    }
    table[slot as usize] = value;
}

/// A timer, apart from its message.
#[derive(Clone, Copy)]
pub(crate) struct Timing {
    pub(crate) id: TimerId,
    pub(crate) clock: Clock,
    pub(crate) due: u64,
    pub(crate) period: Option<u64>,
    pub(crate) key: Option<Key>,
}

/// What is left of a timer that was ended early.
pub(crate) struct Ended<M> {
    pub(crate) id: TimerId,
    pub(crate) envelope: Envelope<M>,
    /// How many of its occurrences were held over.
    pub(crate) held: usize,
}

/// A clock and its timers.
struct Dial {
    now: u64,
    wheel: Wheel,
    /// Repeats with a zero period, after their first occurrence.
    every_drain: Vec<Entry>,
}

clone_in_place!(Dial { now, wheel, every_drain });

impl Dial {
    fn new(clock: Clock, now: u64) -> Self {
        let tick_bits = if clock == Clock::BUS { BUS_TICK_BITS } else { 0 };
        Self { now, wheel: Wheel::new(tick_bits, now), every_drain: Vec::new() }
    }
}

#[derive(Clone, Copy)]
struct Keyed {
    slot: u32,
    clock: Clock,
    due: u64,
}

/// A timer with occurrences that are due but wait in the queue.
#[derive(Clone, Copy)]
struct Held {
    occurrences: usize,
    /// Where a one-shot timer was in its wheel, which it has left.
    left: Option<(Clock, Entry)>,
}

pub(crate) struct Timers<M> {
    slab: Slab<M>,
    /// By clock.
    dials: Vec<Dial>,
    /// By slot, for timers marked `REPEATS`.
    periods: Vec<u64>,
    /// By slot, for timers marked `KEYED`.
    keys: Vec<Key>,
    by_key: Map<(Address, Key), Keyed>,
    twins: Twins,
    held: Map<TimerId, Held>,
    next_sequence: u32,
    /// Known from the first repeat on.
    pub(crate) clone_message: Option<fn(&M) -> M>,
}

clone_in_place!(Timers<M> {
    slab, dials, periods, keys, by_key, twins, held, next_sequence, clone_message
});

impl<M> Timers<M> {
    /// No timers, on clocks with these readings. The first is the bus's time.
    pub(crate) fn new(readings: impl IntoIterator<Item = u64>) -> Self {
        Self {
            slab: Slab::new(),
            dials: (0..).zip(readings).map(|(clock, now)| Dial::new(Clock(clock), now)).collect(),
            periods: Vec::new(),
            keys: Vec::new(),
            by_key: Map::default(),
            twins: Twins::default(),
            held: Map::default(),
            next_sequence: 0,
            clone_message: None,
        }
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.slab.live()
    }

    /// The timers that take memory, cancelled ones included.
    #[inline]
    pub(crate) fn occupied(&self) -> usize {
        self.slab.occupied()
    }

    pub(crate) fn contains(&mut self, id: TimerId) -> bool {
        self.slab.find(id).is_some()
    }

    pub(crate) fn add_clock(&mut self) -> Clock {
        let clock = Clock(u32::try_from(self.dials.len()).expect("fewer than 2^32 clocks"));
        self.dials.push(Dial::new(clock, 0));
        clock
    }

    #[inline]
    pub(crate) fn clocks(&self) -> impl Iterator<Item = Clock> + use<M> {
        (0..self.dials.len() as u32).map(Clock)
    }

    #[inline]
    pub(crate) fn now(&self) -> u64 {
        self.dials[Clock::BUS.index()].now
    }

    #[inline]
    pub(crate) fn now_on(&self, clock: Clock) -> Option<u64> {
        self.dials.get(clock.index()).map(|dial| dial.now)
    }

    /// False if there is no such clock.
    #[inline]
    pub(crate) fn advance(&mut self, clock: Clock, units: u64) -> bool {
        self.dials.get_mut(clock.index()).map(|dial| dial.now = later(dial.now, units)).is_some()
    }

    /// Adds a timer. Its clock must exist, and its id and key must be free.
    #[inline(always)]
    pub(crate) fn insert(&mut self, timing: Timing, envelope: Envelope<M>) {
        let entry = self.store(timing, envelope);
        self.dials[timing.clock.index()].wheel.insert(entry);
    }

    #[inline(always)]
    fn store(&mut self, timing: Timing, mut envelope: Envelope<M>) -> Entry {
        if self.next_sequence == u32::MAX {
            self.compact();
        }
        let Timing { id, clock, due, period, key } = timing;
        let flags = period.map_or(0, |_| Header::REPEATS) | key.map_or(0, |_| Header::KEYED);
        let header = envelope.header.with_sender(envelope.header.sender()).with(flags);
        envelope.header = header;
        let slot = self.slab.insert(id, envelope);
        if let Some(period) = period {
            set_at(&mut self.periods, slot, period);
        }
        if let Some(key) = key {
            set_at(&mut self.keys, slot, key);
            self.by_key.insert((header.to(), key), Keyed { slot, clock, due });
        }
        self.twins.add(slot, header, clock, due);
        self.next_sequence += 1;
        Entry::new(due, self.next_sequence, slot)
    }

    #[inline]
    fn period(&self, slot: u32, header: Header) -> Option<u64> {
        header.has(Header::REPEATS).then(|| self.periods[slot as usize])
    }

    #[inline]
    fn key(&self, slot: u32, header: Header) -> Option<Key> {
        header.has(Header::KEYED).then(|| self.keys[slot as usize])
    }

    /// Empties a live slot, and takes it out of every index.
    #[inline(always)]
    fn unstore(&mut self, slot: u32) -> Envelope<M> {
        let envelope = self.slab.take(slot);
        if let Some(key) = self.key(slot, envelope.header) {
            self.free_key(envelope.header, key);
        }
        self.twins.remove(slot);
        envelope
    }

    #[inline(never)]
    fn free_key(&mut self, header: Header, key: Key) {
        self.by_key.remove(&(header.to(), key));
    }

    #[inline(always)]
    pub(crate) fn end(&mut self, id: TimerId) -> Option<Ended<M>> {
        self.slab.find(id).map(|slot| self.end_slot(slot))
    }

    pub(crate) fn end_key(&mut self, to: Address, key: Key) -> Option<Ended<M>> {
        let slot = self.by_key.get(&(to, key))?.slot;
        Some(self.end_slot(slot))
    }

    #[inline(always)]
    fn end_slot(&mut self, slot: u32) -> Ended<M> {
        let id = self.slab.id(slot);
        let envelope = self.unstore(slot);
        let held = if self.held.is_empty() { None } else { self.held.remove(&id) };
        if held.is_some_and(|held| held.left.is_some()) {
            self.slab.release(slot);
        }
        if self.slab.occupied() > 2 * self.slab.live() + SWEEP_SLACK {
            self.sweep();
        }
        Ended { id, envelope, held: held.map_or(0, |held| held.occurrences) }
    }

    /// Takes the entries of cancelled timers out of the wheels.
    #[cold]
    fn sweep(&mut self) {
        let mut keep = |entry: Entry| self.slab.keep_if_live(entry.slot());
        for dial in &mut self.dials {
            dial.wheel.retain(&mut keep);
            dial.every_drain.retain(|&entry| keep(entry));
        }
    }

    pub(crate) fn key_due(&self, to: Address, key: Key) -> Option<Time> {
        self.by_key.get(&(to, key)).map(|keyed| Time::join(keyed.clock, keyed.due))
    }

    /// The earliest due time on `clock` that is `from` or later.
    pub(crate) fn next_due(&self, clock: Clock, from: u64) -> Option<u64> {
        let wheel = &self.dials.get(clock.index())?.wheel;
        let due = wheel.earliest(|entry| entry.due >= from && self.slab.is_live(entry.slot()));
        due.filter(|&due| due != NEVER)
    }

    /// Whether a drain now would find a timer due, on any clock.
    pub(crate) fn any_due(&self) -> bool {
        let is_due = |(clock, dial): (Clock, &Dial)| {
            self.next_due(clock, 0).is_some_and(|due| due <= dial.now)
        };
        self.clocks().zip(&self.dials).any(is_due)
    }

    /// Whether a timer with the sender and address of `header` is due within `window` of `due`,
    /// with a message that is `equal`.
    pub(crate) fn has_twin(
        &mut self,
        header: Header,
        (clock, due): (Clock, u64),
        window: u64,
        mut equal: impl FnMut(&M) -> bool,
    ) -> bool {
        if self.twins.prepare(clock, window, self.len()) {
            for (clock, entry, _) in self.entries() {
                self.twins.add(entry.slot(), self.slab.get(entry.slot()).header, clock, entry.due);
            }
        }
        self.twins.any(header, (clock, due), window, |slot, is_near| {
            let other = self.slab.get(slot);
            let same_route =
                (other.header.to(), other.header.sender()) == (header.to(), header.sender());
            (is_near & same_route) && equal(&other.message)
        })
    }
}

#[cfg(test)]
mod tests;
