//! The buses that drain while another thread is frozen.

use std::hint::black_box;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;
use std::task::Waker;
use std::thread;
use std::time::Duration;

use tickbus::{Bus, Context, Dispatch, Listener, ListenerId};

use crate::freezer::{self, Rules};

pub const TRIALS: usize = 1000;
/// A drain needs a few milliseconds of processor time, and one that is stuck needs for ever.
/// So the bus, where one wait fails the test, can be given far more than it could ever use.
const SERIAL: Rules = Rules { allowance: Duration::from_secs(2), may_yield: false };
const PARALLEL: Rules = Rules { may_yield: true, ..SERIAL };
pub const LANE_CAPACITY: usize = 8192;
/// Too large for glibc's per-thread cache, so allocating this much takes the arena's lock.
pub const UNCACHED: usize = 4096;
pub const TO: ListenerId = ListenerId::fixed(0);

/// Expects 0, 1, 2 and so on.
#[derive(Default)]
pub struct Sequence(pub u64);

impl Sequence {
    pub fn check(&mut self, number: u64) {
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

/// The name of a row, and what counts as waiting in it.
pub type Case<'a> = (&'a str, Rules);

/// Prints a row, and returns how many of its drains waited.
pub fn count_waits((name, rules): Case, work: impl FnMut() + Send, drain: impl FnMut()) -> usize {
    let waits = freezer::count_waits(TRIALS, rules, work, drain);
    println!("{name:<44} {waits:>4} of {TRIALS} drains waited");
    waits
}

/// `send` sends from the number that it is given, and returns how many it sent. Each call of `drain`
/// returns how many have arrived in all, which must cover every call of `send` that has returned.
pub fn waits(
    case: Case,
    mut send: impl FnMut(u64) -> u64 + Send,
    mut drain: impl FnMut() -> u64,
) -> usize {
    let sent = AtomicU64::new(0);
    let waits = count_waits(
        case,
        || _ = sent.fetch_add(send(sent.load(SeqCst)), SeqCst),
        || assert!(sent.load(SeqCst) <= drain(), "a finished send was left behind"),
    );
    assert_eq!(drain(), sent.load(SeqCst));
    waits
}

/// Counts the bus's drains.
pub static DRAINS: AtomicU64 = AtomicU64::new(0);

pub struct Game {
    pub bus: Bus<u64, Sequence>,
    /// A round is shared out only if it has several listeners.
    others: [ListenerId; 4],
}

impl Game {
    fn new(mut bus: Bus<u64, Sequence>) -> Self {
        bus.add_fixed(TO, Sequence::default()).unwrap();
        bus.set_waker(Waker::noop().clone());
        Self { others: [(); 4].map(|()| bus.add(Sequence::default())), bus }
    }

    /// Returns how many messages have reached [`TO`] in all.
    pub fn drain(&mut self) -> u64 {
        let Self { bus, others } = self;
        others.iter().for_each(|&other| bus.send(other, bus.frame()));
        bus.drain(Duration::ZERO);
        // Must not wait either, and sends a producer through the code that wakes.
        _ = bus.prepare_to_sleep();
        // Waits if the other thread was stopped as it freed this thread's memory.
        black_box(Vec::<u8>::with_capacity(UNCACHED));
        DRAINS.fetch_add(1, SeqCst);
        bus.get(TO).unwrap().0
    }
}

/// Tries a serial bus with small lanes, and a parallel one. Each has new threads, whose caches hold
/// no memory from the arenas of earlier ones. `play` returns how many drains waited.
pub fn never_waits(name: &str, play: impl Fn(Case, Game) -> usize + Sync) {
    let serial = Bus::builder().dispatch(Dispatch::Serial).lane_capacity(LANE_CAPACITY);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
    let parallel = Bus::builder().dispatch(Dispatch::Parallel).pool(pool);
    for (mode, rules, builder) in [("serial", SERIAL, serial), ("parallel", PARALLEL, parallel)] {
        let name = format!("{name}, {mode}");
        let run = || play((&name, rules), Game::new(builder.build()));
        assert_eq!(thread::scope(|scope| scope.spawn(run).join().unwrap()), 0);
    }
}
