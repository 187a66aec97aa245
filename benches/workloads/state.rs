//! What it costs to hash a large state, and to copy one that has many subscriptions.

use std::hint::black_box;
use std::time::Duration;

use tickbus::{Bus, ListenerId, Snapshot, Topic};

use super::timers::Plan;
use super::{FRAME, LISTENERS, Payload, Tally, Workload, bus_checksum, tally_bus, timed};

type Tallies = Bus<Payload, Tally>;

fn with_timers(count: usize) -> (Tallies, Vec<ListenerId>) {
    let (mut bus, ids) = tally_bus(LISTENERS);
    for (serial, timer) in Plan::all_fire(count).draw(&ids).into_iter().enumerate() {
        bus.send_after(timer.delay, timer.to, Payload::new(serial));
    }
    bus.drain(FRAME);
    (bus, ids)
}

/// Hashes a bus with 10,000 listeners and 100,000 timers. Neither hash keeps anything of a timer.
pub struct Hashing(Tallies, fn(&Tallies) -> u64);

impl Hashing {
    pub fn new(hash: fn(&Tallies) -> u64) -> Self {
        Self(with_timers(100_000).0, hash)
    }
}

impl Workload for Hashing {
    fn items(&self) -> usize {
        1
    }

    fn run(&mut self, runs: u64) -> Duration {
        timed(runs, || _ = black_box((self.1)(black_box(&self.0))))
    }

    fn checksum(&mut self) -> u64 {
        self.0.checksum()
    }
}

/// One snapshot of 10,000 listeners and 10,000 timers, into a ring of eight.
pub struct Subscribed {
    bus: Tallies,
    ids: Vec<ListenerId>,
    ring: [Snapshot<Payload, Tally>; 8],
    changes: usize,
    frame: usize,
}

impl Subscribed {
    /// Each listener subscribes to `each` of 100 topics. Between two snapshots, and outside the
    /// measured time, `changes` of the subscriptions end and begin again.
    pub fn new(each: usize, changes: usize) -> Self {
        let (mut bus, ids) = with_timers(10_000);
        for (serial, &id) in ids.iter().enumerate() {
            (serial..serial + each).for_each(|number| _ = bus.subscribe(id, topic(number)));
        }
        let ring = [(); 8].map(|()| bus.snapshot());
        Self { bus, ids, ring, changes, frame: 0 }
    }

    fn once(&mut self) -> Duration {
        self.frame += 1;
        for serial in (self.frame * self.changes..).take(self.changes) {
            let (id, topic) = (self.ids[serial % LISTENERS], topic(serial % LISTENERS));
            assert!(self.bus.unsubscribe(id, topic) && self.bus.subscribe(id, topic));
        }
        timed(1, || self.bus.snapshot_into(black_box(&mut self.ring[self.frame % 8])))
    }
}

fn topic(number: usize) -> Topic {
    Topic::new(number as u64 % 100)
}

impl Workload for Subscribed {
    fn items(&self) -> usize {
        1
    }

    fn run(&mut self, runs: u64) -> Duration {
        (0..runs).map(|_| self.once()).sum()
    }

    fn checksum(&mut self) -> u64 {
        bus_checksum(&self.bus)
    }
}
