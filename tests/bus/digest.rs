//! What is the digest's own. `checksum.rs` and the random programs show that it tells the same states
//! apart as the checksum.

use std::collections::HashSet;
use std::hash::{Hash, Hasher};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;
use std::time::Duration;

use tickbus::{Bus, Key, Letter, Topic};

use crate::model::hashes;

const NEWS: Topic = Topic::new(1);
const HOUR: Duration = Duration::from_secs(3600);

/// Four timers that tie and differ only in the order of their intake. `gap` more are set and
/// cancelled before the timer in each place that `gaps` lists.
fn taken_in(order: [usize; 4], gaps: [usize; 2], gap: u32) -> Bus<u32> {
    let mut bus = Bus::new();
    let mut producers = [(); 4].map(|()| bus.producer());
    for (place, index) in order.into_iter().enumerate() {
        for _ in 0..gap * gaps.iter().filter(|&&at| at == place).count() as u32 {
            let timer = bus.send_after(HOUR, NEWS, 0);
            bus.cancel(timer);
        }
        producers[index].send_after(HOUR, NEWS, 0).unwrap();
        bus.drain(Duration::ZERO);
    }
    bus
}

#[test]
fn the_digest_sees_every_order_of_intake_and_not_the_timers_that_came_between() {
    let orders = (0..256).map(|bits: usize| [0, 2, 4, 6].map(|shift| bits >> shift & 3));
    let orders = Vec::from_iter(orders.filter(|&order| HashSet::from(order).len() == 4));
    let digests = orders.iter().map(|&order| taken_in(order, [1, 3], 3).digest());
    assert_eq!(HashSet::<u64>::from_iter(digests).len(), 24);

    let [close, spread] = [[0, 0], [1, 3]].map(|gaps| taken_in([2, 0, 3, 1], gaps, 5_000));
    assert_eq!(hashes::checksum(&close), hashes::checksum(&spread));
    assert_eq!(close.digest(), spread.digest());
}

#[test]
fn the_digest_is_the_same_after_the_timers_move_to_a_smaller_store() {
    let run = |burst_first: bool| {
        let mut bus = Bus::<u32>::new();
        let mut producer = bus.producer();
        let mut set = |bus: &mut Bus<u32>| {
            (0..50).for_each(|number| _ = producer.send_after(HOUR, NEWS, number).unwrap());
            bus.drain(Duration::ZERO);
        };
        set(&mut bus);
        for frame in 0..300 {
            if frame == if burst_first { 0 } else { 299 } {
                (0..40_000).for_each(|number| _ = bus.send_after(Duration::ZERO, NEWS, number));
            }
            bus.drain(Duration::ZERO);
        }
        set(&mut bus);
        (bus.checksum(), bus.digest())
    };
    assert_eq!(run(true), run(false));
}

/// Its `Hash` panics at 0.
#[derive(Clone)]
struct Shared(Arc<AtomicU32>);

impl Hash for Shared {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        hasher.write_u32(self.0.load(Relaxed).checked_sub(1).expect("it is hashable"));
    }
}

#[test]
fn the_digest_follows_a_message_that_changes_in_place_and_survives_its_panic() {
    let (mut bus, value) = (Bus::<Shared>::new(), Arc::new(AtomicU32::new(1)));
    bus.send_after(HOUR, NEWS, Shared(value.clone()));
    let (saved, first) = (bus.snapshot(), bus.digest());
    value.store(2, Relaxed);
    assert_ne!(bus.digest(), first);
    value.store(0, Relaxed);
    assert!(catch_unwind(AssertUnwindSafe(|| bus.digest())).is_err());
    value.store(1, Relaxed);
    assert_eq!((bus.digest(), saved.digest()), (first, first));
}

fn busy() -> Bus<u32> {
    let mut bus = Bus::new();
    let (turns, inbox) = (bus.add_clock(), bus.add_inbox());
    let listener = bus.add(());
    bus.subscribe_with_priority(listener, NEWS, -3);
    bus.post(Letter::new(NEWS, 1).every(turns.units(2)).keep_first(Key::named("turn")));
    (0..500).for_each(|number| _ = bus.send_after(HOUR * (number + 1), inbox, number));
    bus.drain(HOUR);
    bus.send(listener, 3);
    bus
}

#[test]
fn threads_can_hash_and_copy_one_snapshot_at_once() {
    let (saved, expected) = (busy().snapshot(), busy().digest());
    thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| assert_eq!([saved.digest(), saved.clone().digest()], [expected; 2]));
        }
    });
}

#[test]
fn the_digest_is_the_same_number_on_every_machine() {
    assert_eq!(busy().digest(), 11_612_637_944_564_407_022);
}
