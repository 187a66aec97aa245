//! The lanes and producers under loom, which runs each test in many orders of its atomics, and
//! with the stale values that weak memory allows. `scripts/loom.sh` runs them.

mod closing;
mod queues;
mod sending;
pub(super) mod stand_ins;
mod waking;

use std::time::Duration;

use loom::thread::{self, JoinHandle};

use super::Lanes;
use crate::mail::{Blocks, Outbox};
use crate::{ListenerId, Producer};

const TO: ListenerId = ListenerId::fixed(0);
const ROOMY: usize = 100;
const FOREVER: Duration = Duration::MAX;

/// Explores up to three preemptions in a run, unless `LOOM_MAX_PREEMPTIONS` says otherwise.
pub(crate) fn model(test: fn()) {
    explore(3, test);
}

/// Like [`model`], with two preemptions: for a test that would take minutes with three.
fn large_model(test: fn()) {
    explore(2, test);
}

fn explore(preemptions: usize, test: fn()) {
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound.get_or_insert(preemptions);
    builder.check(test);
}

fn open<M>(lane_capacity: usize) -> (Lanes<M>, Producer<M>) {
    let mut lanes = Lanes::new(lane_capacity);
    let producer = Producer::new(lanes.hub());
    lanes.begin();
    (lanes, producer)
}

/// A lane that has grown and been drained. The next `end_window` asks it to shrink.
fn open_with_shrink_due<M: Default>() -> (Lanes<M>, Producer<M>) {
    let (mut lanes, mut producer) = open(ROOMY);
    (0..2).for_each(|_| assert!(producer.send(TO, M::default()).is_ok()));
    drain(&mut lanes);
    (0..2).for_each(|_| lanes.end_window());
    (lanes, producer)
}

/// The intake of one drain.
fn take_in<M>(lanes: &mut Lanes<M>) -> Outbox<M> {
    let mut outbox = Outbox::default();
    lanes.begin();
    for lane in 0..lanes.len() {
        lanes.pull(lane, &mut outbox, &mut Blocks::default());
    }
    lanes.tidy();
    outbox
}

pub(crate) fn drain<M>(lanes: &mut Lanes<M>) -> Vec<M> {
    take_in(lanes).mail.into_iter().map(|envelope| envelope.message).collect()
}

/// Drains once while `threads` run, and once after them.
fn drain_during<M, T>(
    lanes: &mut Lanes<M>,
    threads: impl IntoIterator<Item = JoinHandle<T>>,
) -> Vec<M> {
    let mut seen = drain(lanes);
    let _kept: Vec<T> = threads.into_iter().map(|thread| thread.join().unwrap()).collect();
    seen.extend(drain(lanes));
    seen
}

/// Sends from a new thread, which hands the producer back.
fn send_all(mut producer: Producer<u32>, messages: &'static [u32]) -> JoinHandle<Producer<u32>> {
    thread::spawn(move || {
        messages.iter().for_each(|&message| producer.send(TO, message).unwrap());
        producer
    })
}
