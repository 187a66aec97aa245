//! The work that is measured, as tickbus does it.
//!
//! The criterion benchmarks (`benches/bus`) time these workloads alone. The comparison
//! (`benches/peers`) times them against other crates that follow the same seeded plans.

pub mod damage;
pub mod heavy;
pub mod inboxes;
pub mod lasting;
pub mod mixed;
pub mod netcode;
pub mod owner;
pub mod pending;
pub mod receiving;
pub mod state;
pub mod threads;
pub mod timers;

use std::time::{Duration, Instant};

use tickbus::{Bus, Context, Listener, ListenerId};

/// The time step of every drain.
pub const FRAME: Duration = Duration::from_millis(16);

/// How many listeners a workload has, unless it says otherwise.
pub const LISTENERS: usize = 10_000;

/// Work that can be done again and again, on state that stays warm.
pub trait Workload {
    /// How many messages, timers or drains one run stands for.
    fn items(&self) -> usize;

    /// Does the work `runs` times, and returns how long the part that counts took.
    fn run(&mut self, runs: u64) -> Duration;

    /// Sums up the state. Two ways of doing the same work agree on it after as many runs.
    fn checksum(&mut self) -> u64;
}

/// Times `runs` calls of `work` with one pair of clock readings.
pub fn timed(runs: u64, mut work: impl FnMut()) -> Duration {
    let start = Instant::now();
    for _ in 0..runs {
        work();
    }
    start.elapsed()
}

/// A message of 24 bytes, unless `WORDS` says otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Hash)]
pub struct Payload<const WORDS: usize = 3>(pub [u64; WORDS]);

impl<const WORDS: usize> Payload<WORDS> {
    #[inline]
    pub fn new(serial: usize) -> Self {
        Self(std::array::from_fn(|word| (serial + word) as u64))
    }

    /// Reads every word, so that no part of a copy can be optimised away.
    #[inline]
    pub fn sum(&self) -> u64 {
        self.0.iter().fold(0, |sum, &word| sum.wrapping_add(word))
    }
}

/// The trivial listener. It ignores order, because racing threads do not fix one.
#[derive(Clone, Copy, Default, Hash)]
pub struct Tally {
    pub count: u64,
    pub sum: u64,
}

impl Tally {
    #[inline]
    pub fn handle<const WORDS: usize>(&mut self, payload: &Payload<WORDS>) {
        self.count += 1;
        self.sum = self.sum.wrapping_add(payload.sum());
    }
}

impl<const WORDS: usize> Listener<Payload<WORDS>> for Tally {
    #[inline]
    fn on_message(
        &mut self,
        payload: &Payload<WORDS>,
        _: &mut Context<'_, Payload<WORDS>>,
    ) -> bool {
        self.handle(payload);
        true
    }
}

/// Folds `value` into `hash`, so that order matters.
#[inline]
pub fn mix(hash: u64, value: u64) -> u64 {
    let product = (hash ^ value).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    product ^ (product >> 29)
}

/// The checksum of some tallies, given in the order that their listeners were added.
pub fn checksum<'a>(tallies: impl IntoIterator<Item = &'a Tally>) -> u64 {
    let fold = |hash, tally: &Tally| mix(mix(hash, tally.count), tally.sum);
    tallies.into_iter().fold(1, fold)
}

/// The checksum of a bus of tallies.
pub fn bus_checksum<M: Send + Sync + 'static>(bus: &Bus<M, Tally>) -> u64 {
    checksum(bus.iter().map(|(_, tally)| tally))
}

/// A bus with the default settings, and the ids of its `listeners` tallies.
pub fn tally_bus<const WORDS: usize>(
    listeners: usize,
) -> (Bus<Payload<WORDS>, Tally>, Vec<ListenerId>) {
    let mut bus = Bus::new();
    let ids = (0..listeners).map(|_| bus.add(Tally::default())).collect();
    (bus, ids)
}

/// Draws `count` random receivers. Lists of one length give the same positions, whatever they hold.
pub fn pick<T: Copy>(receivers: &[T], count: usize) -> Vec<T> {
    let mut rng = fastrand::Rng::with_seed(1);
    let draw = |_| receivers[rng.usize(..receivers.len())];
    (0..count).map(draw).collect()
}
