//! Which thread frees the memory of lanes and receivers, and when. A binary of its own, as its
//! allocator notes the thread that made each allocation.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::pin::pin;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Barrier, Mutex};
use std::task::{self, Wake};
use std::time::Duration;
use std::{ptr, thread};

use tickbus::{Bus, Context, Dispatch, Listener, ListenerId, Producer};

const TO: ListenerId = ListenerId::fixed(0);
const WORKER: ListenerId = ListenerId::local("worker");
const BURST: u64 = 20_000;
/// What may be left of a burst, which takes megabytes.
const SLACK: usize = 100_000;

/// The counts for the allocations of one thread.
#[derive(Default)]
struct Account {
    bytes: AtomicUsize,
    freed_elsewhere: AtomicUsize,
    reallocations: AtomicUsize,
}

thread_local!(static ACCOUNT: Cell<Option<&'static Account>> = const { Cell::new(None) });

/// Runs `work` with this thread's allocations and frees put down to `account`.
fn on<T>(account: &'static Account, work: impl FnOnce() -> T) -> T {
    ACCOUNT.set(Some(account));
    let result = work();
    ACCOUNT.set(None);
    result
}

struct Accounting;

#[global_allocator]
static ALLOCATOR: Accounting = Accounting;

/// The layout with room for an account at its end, and the offset of that.
fn extended(layout: Layout) -> (Layout, usize) {
    layout.extend(Layout::new::<Option<&Account>>()).unwrap()
}

// SAFETY: each allocation is the system's, and the account lies within it, after the caller's bytes.
unsafe impl GlobalAlloc for Accounting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let (whole, offset) = extended(layout);
        let pointer = unsafe { System.alloc(whole) };
        if !pointer.is_null() {
            unsafe { pointer.add(offset).cast::<Option<&Account>>().write(ACCOUNT.get()) };
            ACCOUNT.get().map(|account| account.bytes.fetch_add(layout.size(), SeqCst));
        }
        pointer
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        let (whole, offset) = extended(layout);
        if let Some(account) = unsafe { pointer.add(offset).cast::<Option<&Account>>().read() } {
            account.bytes.fetch_sub(layout.size(), SeqCst);
            if !ACCOUNT.get().is_some_and(|current| ptr::eq(current, account)) {
                account.freed_elsewhere.fetch_add(1, SeqCst);
            }
        }
        unsafe { System.dealloc(pointer, whole) };
    }

    unsafe fn realloc(&self, old: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        ACCOUNT.get().map(|account| account.reallocations.fetch_add(1, SeqCst));
        let new = unsafe { self.alloc(Layout::from_size_align_unchecked(size, layout.align())) };
        if !new.is_null() {
            unsafe { ptr::copy_nonoverlapping(old, new, size.min(layout.size())) };
            unsafe { self.dealloc(old, layout) };
        }
        new
    }
}

struct Ignore;

impl Listener<u64> for Ignore {
    fn on_message(&mut self, _: &u64, _: &mut Context<'_, u64>) -> bool {
        true
    }
}

struct Game {
    bus: Bus<u64, Ignore>,
    owner: &'static Account,
    worker: &'static Account,
}

impl Game {
    fn new(lane_capacity: usize) -> Self {
        let mut bus =
            Bus::builder().dispatch(Dispatch::Serial).lane_capacity(lane_capacity).build();
        bus.add_fixed(TO, Ignore).unwrap();
        Self { bus, owner: Box::leak(Box::default()), worker: Box::leak(Box::default()) }
    }

    fn producer(&self) -> Producer<u64> {
        on(self.owner, || self.bus.producer())
    }

    fn drain(&mut self) {
        on(self.owner, || {
            self.bus.drain(Duration::ZERO);
            _ = self.bus.prepare_to_sleep();
        });
    }

    /// In each frame, runs `before` here, then `work` on one other thread, and then drains.
    fn play(
        &mut self,
        frames: u64,
        mut before: impl FnMut(&Self),
        mut work: impl FnMut(u64) + Send,
    ) {
        let (turn, worker) = (Barrier::new(2), self.worker);
        thread::scope(|scope| {
            scope.spawn(|| {
                // The standard library allocates a thread's handle on first use.
                drop(thread::current());
                for frame in 0..frames {
                    turn.wait();
                    on(worker, || work(frame));
                    turn.wait();
                }
            });
            for _ in 0..frames {
                before(self);
                turn.wait();
                turn.wait();
                self.drain();
            }
        });
    }

    #[track_caller]
    fn assert_each_freed_its_own(&self) {
        assert_eq!(self.worker.freed_elsewhere.load(SeqCst), 0, "the owner freed the worker's");
        assert_eq!(self.owner.freed_elsewhere.load(SeqCst), 0, "the worker freed the owner's");
        assert_eq!(self.worker.reallocations.load(SeqCst), 0);
    }

    fn workers_bytes(&self) -> usize {
        self.worker.bytes.load(SeqCst)
    }
}

/// Sends `count` messages in each of the ways that make a lane grow.
fn send(producer: &mut Producer<u64>, count: u64) {
    for n in 0..count {
        producer.send(TO, n).unwrap();
        producer.batch().send(TO, n).unwrap();
    }
    let mut batch = producer.batch();
    (0..count).for_each(|n| batch.send(TO, n).unwrap());
    drop(batch);
}

#[test]
fn a_lane_that_grows_and_shrinks_is_freed_by_its_producer() {
    let mut game = Game::new(1 << 20);
    let mut producer = game.producer();
    game.play(600, |_| (), |frame| send(&mut producer, if frame % 300 == 0 { BURST } else { 1 }));
    game.assert_each_freed_its_own();
    assert!(game.workers_bytes() < SLACK);
}

#[test]
fn one_more_send_gives_a_burst_back() {
    let mut game = Game::new(1 << 20);
    let mut producer = game.producer();
    game.play(1, |_| (), |_| send(&mut producer, BURST));
    (0..300).for_each(|_| game.drain());
    assert!(game.workers_bytes() > 10 * SLACK);
    game.play(1, |_| (), |_| producer.send(TO, 0).unwrap());
    game.assert_each_freed_its_own();
    assert!(game.workers_bytes() < SLACK);
}

#[test]
fn the_drain_frees_nothing_of_a_producer_that_waits_for_room() {
    let mut game = Game::new(1);
    let mut producer = game.producer();
    let wait = Duration::from_micros(50);
    let send_twice = |n| {
        producer.send(TO, n).unwrap();
        assert!(producer.send_timeout(TO, n, wait).is_err());
    };
    game.play(100, |_| (), send_twice);
    game.assert_each_freed_its_own();
}

#[test]
fn lanes_that_a_worker_opens_and_drops_do_not_pile_up() {
    let mut game = Game::new(1 << 20);
    let shared = game.bus.shared_producer();
    game.play(600, |_| (), |frame| send(&mut shared.producer(), frame % 50));
    game.assert_each_freed_its_own();
    assert!(game.workers_bytes() < SLACK);
}

#[test]
fn lanes_that_the_owner_opens_and_a_worker_drops_do_not_pile_up() {
    let mut game = Game::new(1 << 20);
    let slot = Mutex::new(None);
    let open = |game: &Game| *slot.lock().unwrap() = Some(game.producer());
    game.play(600, open, |frame| send(&mut slot.lock().unwrap().take().unwrap(), frame % 50));
    game.assert_each_freed_its_own();
    assert!(game.workers_bytes() + game.owner.bytes.load(SeqCst) < SLACK);
}

#[test]
fn a_living_producer_frees_the_burst_of_a_dropped_one() {
    let mut game = Game::new(1 << 20);
    let (mut dropped, mut living) = (Some(game.producer()), game.producer());
    let work = |_| match dropped.take() {
        Some(mut producer) => send(&mut producer, BURST),
        None => living.send(TO, 0).unwrap(),
    };
    game.play(300, |_| (), work);
    game.assert_each_freed_its_own();
    assert!(game.workers_bytes() < SLACK);
}

#[test]
fn with_no_producer_left_the_drain_frees_a_burst_but_not_a_small_lane() {
    for (count, is_freed) in [(BURST, true), (40, false)] {
        let mut game = Game::new(1 << 20);
        let shared = game.bus.shared_producer();
        game.play(1, |_| (), |_| send(&mut shared.producer(), count));
        (0..120).for_each(|_| game.drain());
        game.assert_each_freed_its_own();
        (0..180).for_each(|_| game.drain());
        assert_eq!(game.worker.freed_elsewhere.load(SeqCst) > 0, is_freed);
        assert!(game.workers_bytes() < SLACK);
    }
}

#[test]
fn the_owner_frees_a_receiver_and_the_worker_frees_its_wakers() {
    struct Task(AtomicUsize);

    impl Wake for Task {
        fn wake(self: Arc<Self>) {
            self.0.fetch_add(1, SeqCst);
        }
    }

    for is_removed in [false, true] {
        let mut game = Game::new(1 << 20);
        let mut receiver = on(game.owner, || game.bus.add_receiver(WORKER, BURST as usize).ok());
        assert!(game.owner.bytes.load(SeqCst) > SLACK);
        let mut producer = game.producer();
        let wait = |_| {
            let receiver = receiver.as_mut().unwrap();
            let waker = Arc::new(Task(AtomicUsize::new(0))).into();
            while pin!(receiver.recv_async())
                .poll(&mut task::Context::from_waker(&waker))
                .is_ready()
            {}
            producer.send(WORKER, 0).unwrap();
        };
        game.play(10, |_| (), wait);
        if is_removed {
            assert!(on(game.owner, || game.bus.remove_local(WORKER)));
        }
        game.play(1, |_| (), |_| receiver = None);
        game.assert_each_freed_its_own();
        assert!(game.owner.bytes.load(SeqCst) < SLACK);
    }
}
