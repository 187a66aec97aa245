//! Other ways to keep timers.

use std::cmp::{Ordering, Reverse};
use std::collections::binary_heap::PeekMut;
use std::collections::{BTreeMap, BinaryHeap};
use std::rc::Rc;
use std::time::Duration;

use hierarchical_hash_wheel_timer::wheels::{cancellable, quad_wheel};

use super::{Tallies, indices};
use crate::workloads::lasting::{Repeating, Repeats, Replacing, Timeouts};
use crate::workloads::timers::{Plan, TimerQueue, Timers};
use crate::workloads::{FRAME, LISTENERS, Payload};

/// A timer as the queues below keep it. Times are in nanoseconds.
#[derive(Debug)]
pub struct Timer {
    pub(super) due: u64,
    /// Tells timers apart, and keeps ties in the order of scheduling.
    pub(super) number: u64,
    pub(super) to: u32,
    pub(super) payload: Payload,
}

/// A container of timers.
pub trait Store: Default {
    fn insert(&mut self, delay: Duration, timer: Timer);

    /// Cancels the timer with this due time and number. False if it is not there, or if this
    /// container cannot cancel.
    fn remove(&mut self, _due: u64, _number: u64) -> bool {
        false
    }

    /// Hands over what came due in the [`FRAME`] that ends at `now`.
    fn expire(&mut self, now: u64, deliver: impl FnMut(u32, &Payload));
}

/// A [`Store`] with the clock and the listeners that a game would keep beside it.
pub struct ByHand<S> {
    store: S,
    tallies: Tallies,
    now: u64,
    issued: u64,
    /// For each listener, the last timer that replaced another.
    latest: Vec<Option<(u64, u64)>>,
}

impl<S: Store> ByHand<S> {
    fn new() -> Self {
        let latest = vec![None; LISTENERS];
        Self { store: S::default(), tallies: Tallies::new(), now: 0, issued: 0, latest }
    }
}

pub fn by_hand<S: Store>(plan: Plan) -> Timers<ByHand<S>> {
    Timers::new(ByHand::new(), plan, &indices(LISTENERS))
}

pub fn timeouts<S: Store>() -> Timeouts<ByHand<S>> {
    Timeouts::new(ByHand::new(), &indices(LISTENERS))
}

pub fn repeats() -> Repeats<ByHand<RepeatHeap>> {
    Repeats::new(ByHand::new(), &indices(LISTENERS))
}

impl<S: Store> Replacing for ByHand<S> {
    fn replace(&mut self, delay: Duration, to: u32, payload: Payload) {
        let new = self.schedule(delay, to, payload);
        if let Some((due, number)) = self.latest[to as usize].replace(new)
            && due > self.now
        {
            self.cancel((due, number));
        }
    }
}

impl Repeating for ByHand<RepeatHeap> {
    fn repeat(&mut self, period: Duration, to: u32, payload: Payload) {
        self.schedule(period, to, payload);
    }
}

impl<S: Store> TimerQueue for ByHand<S> {
    type Address = u32;
    type Id = (u64, u64);

    fn schedule(&mut self, delay: Duration, to: u32, payload: Payload) -> Self::Id {
        self.issued += 1;
        let (due, number) = (self.now + delay.as_nanos() as u64, self.issued);
        self.store.insert(delay, Timer { due, number, to, payload });
        (due, number)
    }

    fn cancel(&mut self, (due, number): Self::Id) {
        assert!(self.store.remove(due, number));
    }

    fn frame(&mut self) -> u64 {
        let mut delivered = 0;
        self.now += FRAME.as_nanos() as u64;
        self.store.expire(self.now, |to, payload| {
            self.tallies.deliver(to, payload);
            delivered += 1;
        });
        delivered
    }

    fn checksum(&self) -> u64 {
        self.tallies.checksum()
    }
}

pub type HashWheel = quad_wheel::QuadWheelWithOverflow<(u32, Payload)>;

impl Store for HashWheel {
    fn insert(&mut self, delay: Duration, timer: Timer) {
        self.insert_with_delay((timer.to, timer.payload), delay).unwrap();
    }

    fn expire(&mut self, _: u64, mut deliver: impl FnMut(u32, &Payload)) {
        // Its tick is 1 ms. Nearly every tick has timers, so `skip` would save nothing.
        for _ in 0..FRAME.as_millis() {
            self.tick().iter().for_each(|(to, payload)| deliver(*to, payload));
        }
    }
}

pub type CancellableHashWheel = cancellable::QuadWheelWithOverflow<Timer>;

impl cancellable::CancellableTimerEntry for Timer {
    type Id = u64;

    fn id(&self) -> &u64 {
        &self.number
    }
}

impl Store for CancellableHashWheel {
    fn insert(&mut self, delay: Duration, timer: Timer) {
        self.insert_ref_with_delay(Rc::new(timer), delay).unwrap();
    }

    fn remove(&mut self, _: u64, number: u64) -> bool {
        self.cancel(&number).is_ok()
    }

    fn expire(&mut self, _: u64, mut deliver: impl FnMut(u32, &Payload)) {
        for _ in 0..FRAME.as_millis() {
            self.tick().iter().for_each(|timer| deliver(timer.to, &timer.payload));
        }
    }
}

pub type Tree = BTreeMap<(u64, u64), (u32, Payload)>;

impl Store for Tree {
    fn insert(&mut self, _: Duration, timer: Timer) {
        BTreeMap::insert(self, (timer.due, timer.number), (timer.to, timer.payload));
    }

    fn remove(&mut self, due: u64, number: u64) -> bool {
        BTreeMap::remove(self, &(due, number)).is_some()
    }

    fn expire(&mut self, now: u64, mut deliver: impl FnMut(u32, &Payload)) {
        while let Some(first) = self.first_entry()
            && first.key().0 <= now
        {
            let (to, payload) = first.remove();
            deliver(to, &payload);
        }
    }
}

pub type Heap = BinaryHeap<Timer>;

impl Store for Heap {
    fn insert(&mut self, _: Duration, timer: Timer) {
        self.push(timer);
    }

    fn expire(&mut self, now: u64, mut deliver: impl FnMut(u32, &Payload)) {
        while let Some(first) = self.peek_mut()
            && first.due <= now
        {
            let timer = PeekMut::pop(first);
            deliver(timer.to, &timer.payload);
        }
    }
}

/// Every timer repeats, with its delay as its period. The heap holds only due times and indices, and
/// its top is changed in place through `peek_mut`.
#[derive(Default)]
pub struct RepeatHeap {
    heap: BinaryHeap<Reverse<(u64, usize)>>,
    repeats: Vec<(u64, u32, Payload)>,
}

impl Store for RepeatHeap {
    fn insert(&mut self, period: Duration, timer: Timer) {
        self.heap.push(Reverse((timer.due, self.repeats.len())));
        self.repeats.push((period.as_nanos() as u64, timer.to, timer.payload));
    }

    fn expire(&mut self, now: u64, mut deliver: impl FnMut(u32, &Payload)) {
        while let Some(mut first) = self.heap.peek_mut()
            && let Reverse((due, index)) = *first
            && due <= now
        {
            let (period, to, payload) = &self.repeats[index];
            deliver(*to, payload);
            *first = Reverse((due + period, index));
        }
    }
}

/// The earliest is the greatest, as a `BinaryHeap` pops the greatest.
impl Ord for Timer {
    fn cmp(&self, other: &Self) -> Ordering {
        (other.due, other.number).cmp(&(self.due, self.number))
    }
}

impl PartialOrd for Timer {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Timer {
    fn eq(&self, other: &Self) -> bool {
        self.number == other.number
    }
}

impl Eq for Timer {}
