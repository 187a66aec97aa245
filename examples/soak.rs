//! Sends a great many messages from several threads, and checks that each arrives once and in order,
//! and that memory stays flat.
//!
//! `cargo run --release --example soak -- 1000000000`

use std::alloc::{GlobalAlloc, Layout, System};
use std::ops::Range;
use std::process::ExitCode;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, mpsc};
use std::task::{Wake, Waker};
use std::thread;
use std::time::{Duration, Instant};

use tickbus::{Bus, Context, Letter, Listener, ListenerId, Producer, SharedProducer};

const LANE_CAPACITY: usize = 16_384;
/// Room for every lane to be full at once. It does not depend on the number of messages.
const HEAP_CEILING: usize = 64 << 20;
/// How much more than at the start the heap may hold once the bus has been quiet.
const HEAP_SLACK: usize = 1 << 20;
/// Nothing waits this long unless a wake-up was missed.
const PATIENCE: Duration = Duration::from_secs(60);

type Sender = fn(&SharedProducer<u64>, ListenerId, Range<u64>);

/// Each sends a run of numbers to a listener of its own.
const SENDERS: [Sender; 4] = [one_by_one, in_batches, as_timers, from_passing_threads];

fn one_by_one(shared: &SharedProducer<u64>, to: ListenerId, numbers: Range<u64>) {
    let mut producer = shared.producer();
    numbers.for_each(|number| producer.send_timeout(to, number, PATIENCE).unwrap());
}

fn in_batches(shared: &SharedProducer<u64>, to: ListenerId, mut numbers: Range<u64>) {
    let mut producer = shared.producer();
    while let Some(refused) = fill(&mut producer, to, &mut numbers) {
        producer.send_timeout(to, refused, PATIENCE).unwrap();
    }
}

/// Sends until the lane is full, and returns the number that did not fit.
fn fill(producer: &mut Producer<u64>, to: ListenerId, numbers: &mut Range<u64>) -> Option<u64> {
    let mut batch = producer.batch();
    numbers.find(|&number| batch.send(to, number).is_err())
}

fn as_timers(shared: &SharedProducer<u64>, to: ListenerId, numbers: Range<u64>) {
    let mut producer = shared.producer();
    for number in numbers {
        let letter = Letter::new(to, number).after(Duration::from_millis(2));
        producer.post_timeout(letter, PATIENCE).unwrap();
    }
}

/// No other thread uses the shared lanes, so each of these inherits the lane of the one before.
fn from_passing_threads(shared: &SharedProducer<u64>, to: ListenerId, numbers: Range<u64>) {
    for first in numbers.clone().step_by(50_000) {
        let run = first..numbers.end.min(first + 50_000);
        let send = || run.for_each(|number| shared.send_timeout(to, number, PATIENCE).unwrap());
        thread::scope(|scope| scope.spawn(send).join().unwrap());
    }
}

struct Sequence {
    next: u64,
}

impl Listener<u64> for Sequence {
    fn on_message(&mut self, &number: &u64, cx: &mut Context<'_, u64>) -> bool {
        assert_eq!(number, self.next, "{:?} got a message out of turn", cx.me());
        self.next += 1;
        true
    }
}

struct Bell(mpsc::SyncSender<()>);

impl Wake for Bell {
    fn wake(self: Arc<Self>) {
        _ = self.0.try_send(());
    }
}

fn main() -> ExitCode {
    let argument = std::env::args().nth(1).unwrap_or_else(|| "10_000_000".into());
    let Ok(total) = argument.replace('_', "").parse() else {
        eprintln!("soak: `{argument}` is not a number of messages");
        return ExitCode::from(2);
    };
    let mut bus = Bus::builder().lane_capacity(LANE_CAPACITY).build();
    let (start, heap_at_start) = (Instant::now(), HEAP.live.load(Relaxed));
    soak(&mut bus, total);
    let elapsed = start.elapsed();

    (0..500).for_each(|_| assert_eq!(bus.drain(Duration::from_millis(1)).delivered, 0));
    let kept = HEAP.live.load(Relaxed).saturating_sub(heap_at_start);
    assert!(kept < HEAP_SLACK, "the quiet bus still holds {kept} bytes");
    assert_eq!(bus.iter().map(|(_, sequence)| sequence.next).sum::<u64>(), total);
    println!(
        "ok: {total} messages, once each and in order, in {elapsed:.1?}; {} KiB kept",
        kept >> 10
    );
    ExitCode::SUCCESS
}

fn soak(bus: &mut Bus<u64, Sequence>, total: u64) {
    let (ring, bell) = mpsc::sync_channel(1);
    bus.set_waker(Waker::from(Arc::new(Bell(ring))));
    let threads: Vec<_> = (0..)
        .zip(SENDERS)
        .map(|(nth, send)| {
            let (to, shared) = (bus.add(Sequence { next: 0 }), bus.shared_producer());
            let count =
                total / SENDERS.len() as u64 + u64::from(nth < total % SENDERS.len() as u64);
            thread::spawn(move || send(&shared, to, 0..count))
        })
        .collect();

    let (mut delivered, mut reported) = (0, 0);
    while delivered < total {
        if bus.pending_timers() == 0 && bus.prepare_to_sleep() {
            bell.recv_timeout(PATIENCE).expect("a message or a wake-up was lost");
        }
        let report = bus.drain(Duration::from_millis(1));
        assert_eq!(report.dead, 0);
        delivered += report.delivered;
        if delivered - reported > total / 20 {
            reported = delivered;
            let peak = HEAP.peak.swap(0, Relaxed).max(HEAP.live.load(Relaxed));
            println!("{delivered:>13} delivered, heap at most {:>6} KiB", peak >> 10);
            assert!(peak < HEAP_CEILING, "memory is growing");
        }
    }
    threads.into_iter().for_each(|thread| thread.join().unwrap());
}

/// The system's allocator, with a count of the bytes in use on all threads.
struct Heap {
    live: AtomicUsize,
    peak: AtomicUsize,
}

#[global_allocator]
static HEAP: Heap = Heap { live: AtomicUsize::new(0), peak: AtomicUsize::new(0) };

// SAFETY: both calls go to the system's allocator unchanged.
unsafe impl GlobalAlloc for Heap {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        self.peak.fetch_max(self.live.fetch_add(layout.size(), Relaxed) + layout.size(), Relaxed);
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        self.live.fetch_sub(layout.size(), Relaxed);
        unsafe { System.dealloc(pointer, layout) }
    }
}
