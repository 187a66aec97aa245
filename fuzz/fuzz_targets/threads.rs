//! Real producer threads that race drains, cancels, lane growth, sleep and shutdown.
//!
//! The input fixes what each thread does but not how they interleave, so a finding may need several
//! runs to show again.

#![no_main]

use std::collections::HashSet;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use arbitrary::Arbitrary;
use libfuzzer_sys::fuzz_target;
use tickbus::{Bus, Inbox, Producer, SendError, SharedProducer, TimerId};

const INBOX: Inbox = Inbox::fixed(0);
const TICK: Duration = Duration::from_millis(1);
const MAX_STEPS: usize = 48;

#[derive(Arbitrary, Debug)]
struct Program {
    lane_capacity: u8,
    /// Drop the bus when the owner's steps end, whatever the producers are doing.
    shut_down: bool,
    owner: Vec<OwnerStep>,
    threads: [Vec<Step>; 3],
}

#[derive(Arbitrary, Debug)]
enum OwnerStep {
    Drain {
        tick: bool,
    },
    /// A window's worth of drains. A few of these make the lanes shrink.
    Idle,
    Cancel,
    PrepareToSleep,
    Yield,
}

#[derive(Arbitrary, Debug)]
enum Step {
    Send {
        count: u8,
        shared: bool,
    },
    Batch {
        count: u8,
        shared: bool,
    },
    Wait {
        shared: bool,
    },
    /// Sets a timer and gives its id to the owner.
    Schedule {
        ticks: u8,
    },
    /// Sets a timer that is never due, and cancels it through another lane.
    ScheduleAndCancel,
    /// Makes a producer, sends once, and drops it.
    NewProducer,
    Yield,
}

// A thread's streams: its shared lane, its own producer, and the rest, which keeps no order.
const SHARED: usize = 0;
const OWN: usize = 1;
const REST: usize = 2;

/// The thread, the stream, and the count in that stream.
type Name = (usize, usize, usize);

struct Message {
    name: Name,
    _alive: Arc<()>,
}

/// For each stream, how many sends have returned `Ok` and been published.
type Published = [[AtomicUsize; 3]; 3];

struct Worker<'a> {
    thread: usize,
    producer: Producer<Message>,
    shared: SharedProducer<Message>,
    timers: mpsc::Sender<(TimerId, Name)>,
    published: &'a [AtomicUsize; 3],
    alive: &'a Arc<()>,
    /// Timers that are never due, and whose cancel was refused.
    stranded: usize,
}

impl Step {
    fn stream(&self) -> usize {
        match *self {
            Self::Send { shared, .. } | Self::Batch { shared, .. } | Self::Wait { shared } => {
                if shared {
                    SHARED
                } else {
                    OWN
                }
            }
            _ => REST,
        }
    }
}

impl Worker<'_> {
    fn step(&mut self, step: &Step) {
        let stream = step.stream();
        let (thread, alive, first) = (self.thread, self.alive, self.published[stream].load(SeqCst));
        let message = |nth| Message { name: (thread, stream, first + nth), _alive: alive.clone() };
        let sent = match *step {
            Step::Send { count, shared } => accepted(count, |nth| match shared {
                true => self.shared.send(INBOX, message(nth)),
                false => self.producer.send(INBOX, message(nth)),
            }),
            Step::Batch { count, shared } => {
                let mut batch = if shared { self.shared.batch() } else { self.producer.batch() };
                accepted(count, |nth| batch.send(INBOX, message(nth)))
            }
            Step::Wait { shared } => {
                let sent = match shared {
                    true => self.shared.send_timeout(INBOX, message(0), Duration::MAX),
                    false => self.producer.send_timeout(INBOX, message(0), Duration::MAX),
                };
                sent.inspect_err(|error| assert!(error.is_closed())).is_ok().into()
            }
            Step::Schedule { ticks } => accepted(1, |nth| {
                let delay = TICK * u32::from(ticks % 4);
                let timer = self.producer.send_after(delay, INBOX, message(nth))?;
                _ = self.timers.send((timer, (thread, stream, first)));
                Ok(())
            }),
            Step::ScheduleAndCancel => {
                if let Ok(timer) = self.producer.send_after(Duration::MAX, INBOX, message(0)) {
                    self.stranded += usize::from(self.shared.cancel(timer).is_err());
                }
                0
            }
            Step::NewProducer => {
                accepted(1, |nth| self.shared.producer().send(INBOX, message(nth)))
            }
            Step::Yield => {
                thread::yield_now();
                0
            }
        };
        self.published[stream].fetch_add(sent, SeqCst);
    }
}

fn accepted(count: u8, mut send: impl FnMut(usize) -> Result<(), SendError<Message>>) -> usize {
    (0..count.into()).take_while(|&nth| send(nth).is_ok()).count()
}

struct Owner<'a> {
    bus: Bus<Message>,
    published: &'a Published,
    received: [[usize; 3]; 3],
    /// The messages of the `REST` streams that have been delivered or cancelled.
    ended: HashSet<Name>,
}

impl Owner<'_> {
    fn published(&self) -> [[usize; 3]; 3] {
        self.published.each_ref().map(|streams| streams.each_ref().map(|count| count.load(SeqCst)))
    }

    fn assert_received(&self, published: [[usize; 3]; 3]) {
        for (received, published) in self.received.iter().zip(published) {
            let prompt = [SHARED, OWN].iter().all(|&stream| received[stream] >= published[stream]);
            assert!(prompt, "a finished send is still in its lane");
        }
    }

    fn drain(&mut self, dt: Duration) {
        let published = self.published();
        assert_eq!(self.bus.drain(dt).dead, 0);
        while let Some(mail) = self.bus.take_mail(INBOX) {
            match mail.message.name {
                name @ (_, REST, _) => self.end(name),
                (thread, stream, count) => {
                    assert_eq!(count, self.received[thread][stream], "out of turn");
                    self.received[thread][stream] += 1;
                }
            }
        }
        self.assert_received(published);
    }

    fn end(&mut self, name: Name) {
        assert!(self.ended.insert(name), "{name:?} was delivered twice, or after its cancel");
        self.received[name.0][REST] += 1;
    }

    fn step(&mut self, step: &OwnerStep, timers: &mpsc::Receiver<(TimerId, Name)>) {
        match *step {
            OwnerStep::Drain { tick } => self.drain(TICK * u32::from(tick)),
            OwnerStep::Idle => (0..64).for_each(|_| self.drain(Duration::ZERO)),
            OwnerStep::Cancel => {
                let Ok((timer, name)) = timers.try_recv() else { return };
                if self.bus.cancel(timer) {
                    self.end(name);
                }
                assert!(self.ended.contains(&name), "the cancel missed a pending timer");
            }
            OwnerStep::PrepareToSleep => {
                let published = self.published();
                if self.bus.prepare_to_sleep() {
                    self.assert_received(published);
                }
            }
            OwnerStep::Yield => thread::yield_now(),
        }
    }
}

fn run(program: &Program, alive: &Arc<()>) {
    let lane_capacity = 1 + usize::from(program.lane_capacity).pow(2) / 32;
    let mut bus = Bus::builder().lane_capacity(lane_capacity).build();
    bus.add_fixed_inbox(INBOX).unwrap();
    let (published, shared) = (Published::default(), bus.shared_producer());
    let (ids, timers) = mpsc::channel();
    let mut owner =
        Owner { bus, published: &published, received: [[0; 3]; 3], ended: HashSet::new() };
    thread::scope(|scope| {
        let workers = [0, 1, 2].map(|thread| {
            let (producer, shared, timers) = (shared.producer(), shared.clone(), ids.clone());
            let published = &published[thread];
            let mut worker =
                Worker { thread, producer, shared, timers, published, alive, stranded: 0 };
            scope.spawn(move || {
                program.threads[thread].iter().take(MAX_STEPS).for_each(|step| worker.step(step));
                worker.stranded
            })
        });
        program.owner.iter().take(MAX_STEPS).for_each(|step| owner.step(step, &timers));
        if program.shut_down {
            drop(owner);
            return workers.into_iter().for_each(|worker| _ = worker.join().unwrap());
        }
        while !workers.iter().all(|worker| worker.is_finished()) {
            owner.drain(Duration::ZERO);
            thread::sleep(Duration::from_micros(10));
        }
        let stranded: usize = workers.into_iter().map(|worker| worker.join().unwrap()).sum();
        owner.drain(4 * TICK);
        assert_eq!(owner.received, owner.published());
        assert_eq!(owner.bus.pending_timers(), stranded);
    });
}

fuzz_target!(|program: Program| {
    let alive = Arc::new(());
    run(&program, &alive);
    assert_eq!(Arc::strong_count(&alive), 1, "a payload outlived the bus and its producers");
});
