//! What the frozen producer was doing, and on which queue.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;
use std::task::Waker;
use std::time::Duration;

use parking_lot::Mutex;
use tickbus::{Bus, Context, Dispatch, Listener, ListenerId, SharedProducer};

use crate::freezer::Aim::{Anywhere, OnceItAllocates};
use crate::freezer::{self, aimed};

const TRIALS: usize = 1000;
/// A drain needs well under a millisecond of processor time, and one that is stuck needs for ever.
/// So the bus, where one wait fails the test, can be given far more than it could ever use.
const BUS_ALLOWANCE: Duration = Duration::from_secs(2);
/// The other queues spin through all of theirs hundreds of times.
const OTHER_ALLOWANCE: Duration = Duration::from_millis(10);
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
    (name, allowance): (&str, Duration),
    mut send: impl FnMut(u64) -> u64 + Send,
    mut drain: impl FnMut() -> u64,
) -> usize {
    let sent = AtomicU64::new(0);
    let waits = freezer::count_waits(
        TRIALS,
        allowance,
        || _ = sent.fetch_add(send(sent.load(SeqCst)), SeqCst),
        || assert!(sent.load(SeqCst) <= drain(), "a finished send was left behind"),
    );
    assert_eq!(drain(), sent.load(SeqCst));
    println!("{name:<42} {waits:>4} of {TRIALS} drains waited");
    waits
}

fn bus_never_waits<S: FnMut(u64) -> u64 + Send>(name: &str, sender: fn(SharedProducer<u64>) -> S) {
    let mut bus = Bus::builder().dispatch(Dispatch::Serial).build();
    bus.add_fixed(TO, Sequence::default()).unwrap();
    bus.set_waker(Waker::noop().clone());
    let waits =
        waits((&format!("tickbus, {name}"), BUS_ALLOWANCE), sender(bus.shared_producer()), || {
            bus.drain(Duration::ZERO);
            // Must not wait either, and sends the producer through the code that wakes.
            _ = bus.prepare_to_sleep();
            bus.get(TO).unwrap().0
        });
    assert_eq!(waits, 0);
}

pub fn drains_finish_while_a_producer_is_frozen() {
    freezer::install();
    in_sends();
    in_growth_and_creation();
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

/// The comparison, which also shows that the harness can tell when a drain waits.
fn on_other_queues() {
    let (sender, receiver) = crossbeam_channel::bounded(1 << 16);
    let mut sequence = Sequence::default();
    let channel = waits(
        ("one shared crossbeam channel", OTHER_ALLOWANCE),
        |next| aimed(Anywhere, || sender.try_send(next)).is_ok().into(),
        || {
            receiver.try_iter().for_each(|number| sequence.check(number));
            sequence.0
        },
    );

    let (queue, mut taken) = (Mutex::new(Vec::new()), Vec::new());
    let mut sequence = Sequence::default();
    let mutex = waits(
        ("Mutex<Vec>", OTHER_ALLOWANCE),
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
