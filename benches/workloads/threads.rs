//! Frames in which other threads send.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Barrier};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};
use std::{panic, process};

use tickbus::{Bus, ListenerId};

use super::{FRAME, LISTENERS, Payload, Tally, Workload, bus_checksum, pick, tally_bus, timed};

/// Who sends how much in one run, and when it is drained.
#[derive(Clone, Copy)]
pub struct Load {
    pub producers: usize,
    /// Messages from each producer.
    pub each: usize,
    /// Whether the owner drains while they send, rather than once they are done.
    pub concurrent: bool,
}

impl Load {
    /// `producers` threads send `each` messages apiece, and then the owner drains.
    pub const fn then_drain(producers: usize, each: usize) -> Self {
        Self { producers, each, concurrent: false }
    }

    /// `producers` threads share out `total` messages, and the owner drains meanwhile.
    pub const fn while_draining(producers: usize, total: usize) -> Self {
        Self { producers, each: total / producers, concurrent: true }
    }

    pub fn total(self) -> usize {
        self.producers * self.each
    }
}

/// The owner's end of a transport.
pub trait Sink {
    /// Hands what has arrived to its listeners, and returns how many messages that was.
    fn drain(&mut self) -> usize;

    fn checksum(&self) -> u64;
}

impl Sink for Bus<Payload, Tally> {
    fn drain(&mut self) -> usize {
        Bus::drain(self, FRAME).delivered as usize
    }

    fn checksum(&self) -> u64 {
        bus_checksum(self)
    }
}

/// Threads send to random listeners through some transport, and the owner drains it.
pub struct Threads {
    crew: Crew,
    sink: Box<dyn Sink>,
    load: Load,
}

impl Threads {
    /// Each thread has a `Producer`, and sends one message at a time.
    pub fn single(load: Load) -> Self {
        let (bus, ids) = tally_bus(LISTENERS);
        Self::single_on(bus, &ids, load)
    }

    /// Like [`Self::single`], on a bus that may have other things to do.
    pub fn single_on(bus: Bus<Payload, Tally>, ids: &[ListenerId], load: Load) -> Self {
        let crew = Crew::new(load, ids, || {
            let mut producer = bus.producer();
            move |targets: &[ListenerId]| {
                for (serial, &to) in targets.iter().enumerate() {
                    producer.send(to, Payload::new(serial)).unwrap();
                }
            }
        });
        Self::new(load, crew, bus)
    }

    /// Each thread has a `Producer`, and sends through a `Batch`.
    pub fn batched(load: Load) -> Self {
        let (bus, ids) = tally_bus(LISTENERS);
        let crew = Crew::new(load, &ids, || {
            let mut producer = bus.producer();
            move |targets: &[ListenerId]| {
                let mut batch = producer.batch();
                for (serial, &to) in targets.iter().enumerate() {
                    batch.send(to, Payload::new(serial)).unwrap();
                }
            }
        });
        Self::new(load, crew, bus)
    }

    /// The threads share one `SharedProducer`, one message at a time.
    pub fn shared(load: Load) -> Self {
        let (bus, ids) = tally_bus(LISTENERS);
        let shared = bus.shared_producer();
        let crew = Crew::new(load, &ids, || {
            let producer = shared.clone();
            move |targets: &[ListenerId]| {
                for (serial, &to) in targets.iter().enumerate() {
                    producer.send(to, Payload::new(serial)).unwrap();
                }
            }
        });
        Self::new(load, crew, bus)
    }

    pub fn new(load: Load, crew: Crew, sink: impl Sink + 'static) -> Self {
        let sink = Box::new(sink);
        Self { crew, sink, load }
    }

    /// Times one drain while the threads send. What it misses is left for the next.
    pub fn drain_under_load(&mut self) -> Duration {
        self.crew.start();
        let start = Instant::now();
        self.sink.drain();
        let time = start.elapsed();
        self.crew.wait();
        time
    }

    fn frame(&mut self) {
        let mut delivered = 0;
        self.crew.start();
        if self.load.concurrent {
            while delivered < self.load.total() {
                match self.sink.drain() {
                    0 => thread::yield_now(),
                    count => delivered += count,
                }
            }
            self.crew.wait();
        } else {
            self.crew.wait();
            delivered = self.sink.drain();
        }
        assert_eq!(delivered, self.load.total());
    }
}

impl Workload for Threads {
    fn items(&self) -> usize {
        self.load.total()
    }

    fn run(&mut self, runs: u64) -> Duration {
        timed(runs, || self.frame())
    }

    fn checksum(&mut self) -> u64 {
        self.sink.drain();
        self.sink.checksum()
    }
}

/// Sending threads that live from run to run, so that spawning them is not measured.
pub struct Crew {
    gate: Arc<Gate>,
    threads: Vec<JoinHandle<()>>,
}

struct Gate {
    barrier: Barrier,
    dismissed: AtomicBool,
}

impl Crew {
    /// Starts a thread for each producer. In every run it calls its sender on its own targets.
    pub fn new<T, S>(load: Load, receivers: &[T], mut new_sender: impl FnMut() -> S) -> Self
    where
        T: Copy + Send + 'static,
        S: FnMut(&[T]) + Send + 'static,
    {
        let gate = Arc::new(Gate {
            barrier: Barrier::new(load.producers + 1),
            dismissed: AtomicBool::new(false),
        });
        let mut cores = core_affinity::get_core_ids().unwrap_or_default().into_iter().rev().cycle();
        let spawn = |targets: &[T]| {
            let core = cores.next();
            let (gate, targets, mut send) = (gate.clone(), targets.to_vec(), new_sender());
            thread::spawn(move || {
                // Threads that one barrier wakes are apt to queue on one core, and never meet.
                core.map(core_affinity::set_for_current);
                gate.serve(|| send(&targets));
            })
        };
        let targets = pick(receivers, load.total());
        let threads = targets.chunks(load.each).map(spawn).collect();
        Self { gate, threads }
    }

    fn start(&self) {
        self.gate.barrier.wait();
    }

    fn wait(&self) {
        self.gate.barrier.wait();
    }
}

impl Gate {
    fn serve(&self, mut job: impl FnMut()) {
        loop {
            self.barrier.wait();
            // The barrier orders this after the store.
            if self.dismissed.load(Ordering::Relaxed) {
                return;
            }
            // The owner would wait for ever for the rest of this thread's messages.
            if panic::catch_unwind(panic::AssertUnwindSafe(&mut job)).is_err() {
                process::exit(101);
            }
            self.barrier.wait();
        }
    }
}

impl Drop for Crew {
    fn drop(&mut self) {
        // In the middle of a run the threads are not at the start, and cannot be dismissed.
        if thread::panicking() {
            return;
        }
        self.gate.dismissed.store(true, Ordering::Relaxed);
        self.start();
        for thread in self.threads.drain(..) {
            thread.join().unwrap();
        }
    }
}
