//! The mixed frame by hand: two `Vec`s that swap, an `rtrb` ring, a `BTreeMap` for the timers that
//! may be cancelled, and a `BinaryHeap` for the repeats.

use std::mem;
use std::time::Duration;

use rtrb::{Consumer, Producer, RingBuffer};

use super::Tallies;
use super::timers::{RepeatHeap, Store, Timer, Tree};
use crate::workloads::mixed::{Post, reaction, subscribers};
use crate::workloads::owner::Chains;
use crate::workloads::{FRAME, LISTENERS, Payload, Tally};

#[derive(Clone, Copy)]
enum To {
    One(u32),
    Subscribers,
}

type Mail = (To, Payload);

pub struct ByHand {
    tallies: Tallies,
    successors: Vec<u32>,
    subscribers: Vec<u32>,
    queue: Vec<Mail>,
    round: Vec<Mail>,
    ring: (Producer<Mail>, Consumer<Mail>),
    hud: Vec<Payload>,
    timers: Tree,
    repeats: RepeatHeap,
    now: u64,
    issued: u64,
}

impl ByHand {
    pub fn new() -> Self {
        Self {
            tallies: Tallies::new(),
            successors: (0..LISTENERS).map(|index| Chains::successor(index) as u32).collect(),
            subscribers: subscribers().map(|index| index as u32).collect(),
            queue: Vec::new(),
            round: Vec::new(),
            ring: RingBuffer::new(1024),
            hud: Vec::new(),
            timers: Tree::new(),
            repeats: RepeatHeap::default(),
            now: 0,
            issued: 0,
        }
    }

    /// Returns the number of handler calls.
    fn deliver_round(&mut self) -> u64 {
        mem::swap(&mut self.queue, &mut self.round);
        let mut calls = 0;
        let mut call = |to: u32, payload: &Payload| {
            self.tallies.deliver(to, payload);
            if let Some(payload) = reaction(payload) {
                self.queue.push((To::One(self.successors[to as usize]), payload));
            }
            calls += 1;
        };
        for (to, payload) in self.round.drain(..) {
            match to {
                To::One(to) => call(to, &payload),
                To::Subscribers => self.subscribers.iter().for_each(|&to| call(to, &payload)),
            }
        }
        calls
    }
}

impl Post for ByHand {
    type Timer = (u64, u64);

    fn send(&mut self, to: usize, payload: Payload) {
        self.queue.push((To::One(to as u32), payload));
    }

    fn send_from_outside(&mut self, to: usize, payload: Payload) {
        assert!(self.ring.0.push((To::One(to as u32), payload)).is_ok());
    }

    fn send_after(&mut self, delay: Duration, to: usize, payload: Payload) -> Self::Timer {
        self.issued += 1;
        let timer = (self.now + delay.as_nanos() as u64, self.issued);
        self.timers.insert(timer, (to as u32, payload));
        timer
    }

    fn send_every(&mut self, period: Duration, to: usize, payload: Payload) {
        let due = self.now + period.as_nanos() as u64;
        self.repeats.insert(period, Timer { due, number: 0, to: to as u32, payload });
    }

    fn cancel(&mut self, timer: Self::Timer) {
        assert!(self.timers.remove(&timer).is_some());
    }

    fn broadcast(&mut self, payload: Payload) {
        self.queue.push((To::Subscribers, payload));
    }

    fn send_to_hud(&mut self, payload: Payload) {
        self.hud.push(payload);
    }

    fn drain(&mut self, hud: &mut Tally) -> u64 {
        self.now += FRAME.as_nanos() as u64;
        let waiting = self.ring.1.slots();
        self.queue.extend(self.ring.1.read_chunk(waiting).unwrap());
        let mut queue = |to, payload: &Payload| self.queue.push((To::One(to), *payload));
        self.timers.expire(self.now, &mut queue);
        self.repeats.expire(self.now, &mut queue);
        let mut calls = 0;
        while !self.queue.is_empty() {
            calls += self.deliver_round();
        }
        self.hud.drain(..).for_each(|payload| hud.handle(&payload));
        calls
    }

    fn checksum(&self) -> u64 {
        self.tallies.checksum()
    }
}
