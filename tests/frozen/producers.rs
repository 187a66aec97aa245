//! What the frozen producer was doing, and on which queue.

use std::hint::black_box;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use parking_lot::Mutex;
use tickbus::{Producer, SharedProducer};

use crate::freezer::Aim::{Anywhere, OnceItAllocates};
use crate::freezer::{Rules, aimed};
use crate::game::{DRAINS, LANE_CAPACITY, Sequence, TO, UNCACHED, never_waits, waits};

/// The other queues spin through all of their allowance hundreds of times.
const OTHER: Rules = Rules { allowance: Duration::from_millis(10), may_yield: false };

fn bus_never_waits<S: FnMut(u64) -> u64 + Send>(name: &str, sender: fn(SharedProducer<u64>) -> S) {
    never_waits(name, |case, mut game| {
        waits(case, sender(game.bus.shared_producer()), || game.drain())
    });
}

pub fn drains_finish_while_a_producer_is_frozen() {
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
