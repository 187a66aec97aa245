//! The floor: bare `Vec`s, with no ids, limits, timers or threads.

use std::hint::black_box;
use std::mem;
use std::time::Duration;

use super::{Tallies, indices};
use crate::workloads::owner::{Chains, FanOut};
use crate::workloads::pending::Rollback;
use crate::workloads::{LISTENERS, Payload, Tally, Workload, checksum, pick, timed};

/// A `Vec` that is pushed to and then walked.
pub struct Queue<const WORDS: usize = 3> {
    tallies: Tallies,
    targets: Vec<u32>,
    round: Vec<(u32, Payload<WORDS>)>,
}

impl<const WORDS: usize> Queue<WORDS> {
    pub fn new(messages: usize) -> Self {
        Self {
            tallies: Tallies::new(),
            targets: pick(&indices(LISTENERS), messages),
            round: Vec::new(),
        }
    }

    fn send(&mut self) {
        for (serial, &to) in self.targets.iter().enumerate() {
            self.round.push((to, Payload::new(serial)));
        }
    }
}

impl<const WORDS: usize> Workload for Queue<WORDS> {
    fn items(&self) -> usize {
        self.targets.len()
    }

    fn run(&mut self, runs: u64) -> Duration {
        timed(runs, || {
            self.send();
            for (to, payload) in &self.round {
                self.tallies.deliver(*to, payload);
            }
            self.round.clear();
        })
    }

    fn checksum(&mut self) -> u64 {
        self.tallies.checksum()
    }
}

/// [`Queue`] that also keeps each frame's mail in a `Vec`, which is new for each run of so many frames.
pub struct Logged(pub Queue, pub u64);

impl Workload for Logged {
    fn items(&self) -> usize {
        self.0.items() * self.1 as usize
    }

    fn run(&mut self, runs: u64) -> Duration {
        let record = |_| {
            let mut log = Vec::new();
            let time = timed(self.1, || {
                self.0.send();
                log.extend_from_slice(&self.0.round);
                self.0.tallies.deliver_all(self.0.round.drain(..));
            });
            black_box(log);
            time
        };
        (0..runs).map(record).sum()
    }

    fn checksum(&mut self) -> u64 {
        self.0.checksum()
    }
}

/// [`Inboxes`](crate::workloads::inboxes::Inboxes) with a `Vec` for each, pushed to directly.
pub struct Mailboxes {
    targets: Vec<u32>,
    readers: Vec<(Vec<Payload>, Tally)>,
}

impl Mailboxes {
    pub fn new(inboxes: usize, messages: usize) -> Self {
        let readers = vec![Default::default(); inboxes];
        Self { targets: pick(&indices(inboxes), messages), readers }
    }
}

impl Workload for Mailboxes {
    fn items(&self) -> usize {
        self.targets.len()
    }

    fn run(&mut self, runs: u64) -> Duration {
        timed(runs, || {
            for (serial, &to) in self.targets.iter().enumerate() {
                self.readers[to as usize].0.push(Payload::new(serial));
            }
            for (mail, tally) in &mut self.readers {
                mail.drain(..).for_each(|payload| tally.handle(&payload));
            }
        })
    }

    fn checksum(&mut self) -> u64 {
        checksum(self.readers.iter().map(|(_, tally)| tally))
    }
}

/// [`Chains`] with two `Vec`s that swap.
pub struct Relays {
    queue: Queue,
    successors: Vec<u32>,
    next_round: Vec<(u32, Payload)>,
}

impl Relays {
    pub fn new() -> Self {
        Self {
            queue: Queue::new(Chains::COUNT),
            successors: (0..LISTENERS).map(|index| Chains::successor(index) as u32).collect(),
            next_round: Vec::new(),
        }
    }

    fn round(&mut self) {
        for (to, payload) in self.queue.round.drain(..) {
            self.queue.tallies.deliver(to, &payload);
            if let Some(payload) = Chains::pass_on(&payload) {
                self.next_round.push((self.successors[to as usize], payload));
            }
        }
        mem::swap(&mut self.queue.round, &mut self.next_round);
    }
}

impl Workload for Relays {
    fn items(&self) -> usize {
        Chains::COUNT * Chains::LINKS
    }

    fn run(&mut self, runs: u64) -> Duration {
        timed(runs, || {
            self.queue.send();
            while !self.queue.round.is_empty() {
                self.round();
            }
        })
    }

    fn checksum(&mut self) -> u64 {
        self.queue.checksum()
    }
}

/// [`FanOut`] with a `Vec` of subscribers.
pub struct Subscribers {
    tallies: Tallies,
    subscribers: Vec<u32>,
}

impl Subscribers {
    pub fn new() -> Self {
        Self { tallies: Tallies::new(), subscribers: indices(LISTENERS) }
    }
}

impl Workload for Subscribers {
    fn items(&self) -> usize {
        FanOut::MESSAGES * LISTENERS
    }

    fn run(&mut self, runs: u64) -> Duration {
        timed(runs, || {
            for serial in 0..FanOut::MESSAGES {
                let payload: Payload = black_box(Payload::new(serial));
                for &to in &self.subscribers {
                    self.tallies.deliver(to, &payload);
                }
            }
        })
    }

    fn checksum(&mut self) -> u64 {
        self.tallies.checksum()
    }
}

/// [`Rollback`] with `copy_from_slice`. Each payload has a `T` beside it.
pub struct Copies<T> {
    live: (Vec<Tally>, Vec<Entry<T>>),
    saved: (Vec<Tally>, Vec<Entry<T>>),
}

#[derive(Clone, Copy)]
struct Entry<T>(T, Payload);

impl<T: Copy> Copies<T> {
    /// `label` makes the `T` from a timer's due time and address.
    pub fn new(label: fn(Duration, u32) -> T) -> Self {
        let plan = Rollback::PLAN.draw(&indices(Rollback::LISTENERS));
        let timers = plan.iter().enumerate();
        let timers =
            timers.map(|(serial, timer)| Entry(label(timer.delay, timer.to), Payload::new(serial)));
        let live = (vec![Tally::default(); Rollback::LISTENERS], timers.collect());
        Self { saved: Clone::clone(&live), live }
    }
}

impl<T: Copy> Workload for Copies<T> {
    fn items(&self) -> usize {
        1
    }

    fn run(&mut self, runs: u64) -> Duration {
        timed(runs, || {
            self.saved.0.copy_from_slice(&self.live.0);
            self.saved.1.copy_from_slice(&self.live.1);
            self.live.0[0].count += 1;
            let saved = black_box(&self.saved);
            self.live.0.copy_from_slice(&saved.0);
            self.live.1.copy_from_slice(&saved.1);
        })
    }

    fn checksum(&mut self) -> u64 {
        let payloads: u64 = self.live.1.iter().map(|entry| entry.1.sum()).sum();
        checksum(&self.live.0) ^ payloads
    }
}
