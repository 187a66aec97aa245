//! What the frozen producer was doing, and on which queue.

use std::hint::black_box;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;
use std::task::Waker;
use std::thread;
use std::time::Duration;

use parking_lot::Mutex;
use tickbus::{Bus, Context, Dispatch, Listener, ListenerId, Producer, SharedProducer};

use crate::freezer::Aim::{Anywhere, OnceItAllocates};
use crate::freezer::{self, Rules, aimed};

const TRIALS: usize = 1000;
/// A drain needs a few milliseconds of processor time, and one that is stuck needs for ever.
/// So the bus, where one wait fails the test, can be given far more than it could ever use.
const SERIAL: Rules = Rules { allowance: Duration::from_secs(2), may_yield: false };
const PARALLEL: Rules = Rules { may_yield: true, ..SERIAL };
/// The other queues spin through all of theirs hundreds of times.
const OTHER: Rules = Rules { allowance: Duration::from_millis(10), may_yield: false };
const LANE_CAPACITY: usize = 8192;
/// Too large for glibc's per-thread cache, so allocating this much takes the arena's lock.
const UNCACHED: usize = 4096;
const TO: ListenerId = ListenerId::fixed(0);

/// Expects 0, 1, 2 and so on.
#[derive(Default)]
struct Sequence(u64);

impl Sequence {
    fn check(&mut self, number: u64) {
        assert_eq!(number, self.0, "a message was lost, doubled or reordered");
        self.0 += 1;
    }
}

impl Listener<u64> for Sequence {
    fn on_message(&mut self, &number: &u64, _: &mut Context<'_, u64>) -> bool {
        self.check(number);
        true
    }
}

/// `send` sends from the number that it is given, and returns how many it sent. Each call of `drain`
/// returns how many have arrived in all, which must cover every call of `send` that has returned.
fn waits(
    (name, rules): (&str, Rules),
    mut send: impl FnMut(u64) -> u64 + Send,
    mut drain: impl FnMut() -> u64,
) -> usize {
    let sent = AtomicU64::new(0);
    let waits = freezer::count_waits(
        TRIALS,
        rules,
        || _ = sent.fetch_add(send(sent.load(SeqCst)), SeqCst),
        || assert!(sent.load(SeqCst) <= drain(), "a finished send was left behind"),
    );
    assert_eq!(drain(), sent.load(SeqCst));
    println!("{name:<44} {waits:>4} of {TRIALS} drains waited");
    waits
}

/// Counts the bus's drains.
static DRAINS: AtomicU64 = AtomicU64::new(0);

/// Tries a serial bus with small lanes, and a parallel one. Each has new threads, whose caches hold
/// no memory from the arenas of earlier producers.
fn bus_never_waits<S: FnMut(u64) -> u64 + Send>(name: &str, sender: fn(SharedProducer<u64>) -> S) {
    let serial = Bus::builder().dispatch(Dispatch::Serial).lane_capacity(LANE_CAPACITY);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
    let parallel = Bus::builder().dispatch(Dispatch::Parallel).pool(pool);
    for (mode, rules, builder) in [("serial", SERIAL, serial), ("parallel", PARALLEL, parallel)] {
        let name = format!("{name}, {mode}");
        let run = || count_bus_waits((&name, rules), builder.build(), sender);
        assert_eq!(thread::scope(|scope| scope.spawn(run).join().unwrap()), 0);
    }
}

fn count_bus_waits<S: FnMut(u64) -> u64 + Send>(
    case: (&str, Rules),
    mut bus: Bus<u64, Sequence>,
    sender: fn(SharedProducer<u64>) -> S,
) -> usize {
    bus.add_fixed(TO, Sequence::default()).unwrap();
    // A round is shared out only if it has several receivers.
    let others = [(); 4].map(|()| bus.add(Sequence::default()));
    bus.set_waker(Waker::noop().clone());
    let mut frame = 0;
    waits(case, sender(bus.shared_producer()), || {
        others.iter().for_each(|&other| bus.send(other, frame));
        frame += 1;
        bus.drain(Duration::ZERO);
        // Must not wait either, and sends the producer through the code that wakes.
        _ = bus.prepare_to_sleep();
        // Waits if the producer was stopped as it freed this thread's memory.
        black_box(Vec::<u8>::with_capacity(UNCACHED));
        DRAINS.fetch_add(1, SeqCst);
        bus.get(TO).unwrap().0
    })
}

pub fn drains_finish_while_a_producer_is_frozen() {
    freezer::install();
    in_sends();
    in_growth_and_creation();
    in_the_allocator();
    on_other_queues();
}

fn in_sends() {
    bus_never_waits("send", |shared| {
        let mut producer = shared.producer();
        move |next| aimed(Anywhere, || producer.send(TO, next)).is_ok().into()
    });
    bus_never_waits("send_after", |shared| {
        let mut producer = shared.producer();
        move |next| aimed(Anywhere, || producer.send_after(Duration::ZERO, TO, next)).is_ok().into()
    });
    bus_never_waits("SharedProducer::send", |shared| {
        move |next| aimed(Anywhere, || shared.send(TO, next)).is_ok().into()
    });
    bus_never_waits("Batch", |shared| {
        let mut producer = shared.producer();
        move |next| {
            aimed(Anywhere, || {
                let mut batch = producer.batch();
                (next..next + 3).take_while(|&n| batch.send(TO, n).is_ok()).count() as u64
            })
        }
    });
}

fn in_growth_and_creation() {
    bus_never_waits("a lane growing", |shared| {
        move |next| {
            let mut producer = shared.producer();
            for number in next..next + 40 {
                aimed(OnceItAllocates, || producer.send(TO, number)).unwrap();
            }
            40
        }
    });
    bus_never_waits("a producer being made or dropped", |shared| {
        move |next| {
            let mut producer = aimed(Anywhere, || shared.producer());
            producer.send(TO, next).unwrap();
            aimed(Anywhere, || drop(producer));
            1
        }
    });
}

/// Calls `send` once for each drain, and spends the rest of the time in the allocator.
fn then_allocate(mut send: impl FnMut(u64, u64) -> u64) -> impl FnMut(u64) -> u64 {
    let (mut last, mut frame) = (None, 0);
    move |next| {
        let drains = Some(DRAINS.load(SeqCst));
        if last == drains {
            aimed(Anywhere, || drop(black_box(Vec::<u8>::with_capacity(UNCACHED))));
            return 0;
        }
        (last, frame) = (drains, frame + 1);
        send(next, frame)
    }
}

/// Sends a few messages, or now and then a burst, so that the lane grows and shrinks. The frame
/// decides how they are sent.
fn send_for_frame(producer: &mut Producer<u64>, next: u64, frame: u64) -> u64 {
    let count = if frame % 330 < 3 { LANE_CAPACITY as u64 } else { frame % 50 };
    let numbers = next..next + count;
    let sent = match frame % 3 {
        0 => numbers.take_while(|&n| producer.send(TO, n).is_ok()).count(),
        1 => numbers.take_while(|&n| producer.batch().send(TO, n).is_ok()).count(),
        _ => {
            let mut batch = producer.batch();
            numbers.take_while(|&n| batch.send(TO, n).is_ok()).count()
        }
    };
    sent as u64
}

fn in_the_allocator() {
    bus_never_waits("malloc, after bursts", |shared| {
        let mut producer = shared.producer();
        then_allocate(move |next, frame| send_for_frame(&mut producer, next, frame))
    });
    bus_never_waits("malloc, after dropping a producer", |shared| {
        then_allocate(move |next, frame| send_for_frame(&mut shared.producer(), next, frame))
    });
}

/// The comparison, which also shows that the harness can tell when a drain waits.
fn on_other_queues() {
    let (sender, receiver) = crossbeam_channel::bounded(1 << 16);
    let mut sequence = Sequence::default();
    let channel = waits(
        ("one shared crossbeam channel", OTHER),
        |next| aimed(Anywhere, || sender.try_send(next)).is_ok().into(),
        || {
            receiver.try_iter().for_each(|number| sequence.check(number));
            sequence.0
        },
    );

    let (queue, mut taken) = (Mutex::new(Vec::new()), Vec::new());
    let mut sequence = Sequence::default();
    let mutex = waits(
        ("Mutex<Vec>", OTHER),
        |next| {
            aimed(Anywhere, || queue.lock().push(next));
            1
        },
        || {
            std::mem::swap(&mut *queue.lock(), &mut taken);
            taken.drain(..).for_each(|number| sequence.check(number));
            sequence.0
        },
    );
    assert!(channel > 0 && mutex > 0, "the harness misses a drain that waits");
}
