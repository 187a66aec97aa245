//! Timers that are always there: repeats, and timers that a key keeps replacing.

use std::time::Duration;

use tickbus::{Bus, Key, Letter, ListenerId};

use super::timers::TimerQueue;
use super::{FRAME, LISTENERS, Payload, Tally, Workload, mix, pick, tally_bus, timed};

/// The drains of one run: about a second.
const FRAMES: u32 = 64;

/// A [`TimerQueue`] whose timers can repeat.
pub trait Repeating: TimerQueue {
    fn repeat(&mut self, period: Duration, to: Self::Address, payload: Payload);
}

impl Repeating for Bus<Payload, Tally> {
    fn repeat(&mut self, period: Duration, to: ListenerId, payload: Payload) {
        self.send_every(period, to, payload);
    }
}

/// Sets 100,000 repeats of 0.1 to 5 s. Returns how often they fire in a run, on average.
pub fn set_repeats<Q: Repeating>(queue: &mut Q, receivers: &[Q::Address]) -> f64 {
    let (mut rng, mut occurrences) = (fastrand::Rng::with_seed(4), 0.0);
    for (serial, to) in pick(receivers, 100_000).into_iter().enumerate() {
        let period = Duration::from_millis(rng.u64(100..5_000));
        queue.repeat(period, to, Payload::new(serial));
        occurrences += (FRAME * FRAMES).div_duration_f64(period);
    }
    occurrences
}

/// The timers of [`set_repeats`]. An item is an occurrence, of which a run has about as many each time.
pub struct Repeats<Q> {
    queue: Q,
    occurrences: f64,
    timeline: u64,
}

impl Repeats<Bus<Payload, Tally>> {
    pub fn on_bus() -> Self {
        let (bus, ids) = tally_bus(LISTENERS);
        Self::new(bus, &ids)
    }
}

impl<Q: Repeating> Repeats<Q> {
    pub fn new(mut queue: Q, receivers: &[Q::Address]) -> Self {
        let occurrences = set_repeats(&mut queue, receivers);
        let mut repeats = Self { queue, occurrences, timeline: 1 };
        // Until the longest has come round, fewer fire than the average.
        repeats.run(5);
        repeats
    }
}

impl<Q: Repeating> Workload for Repeats<Q> {
    fn items(&self) -> usize {
        self.occurrences as usize
    }

    fn run(&mut self, runs: u64) -> Duration {
        timed(runs * u64::from(FRAMES), || self.timeline = mix(self.timeline, self.queue.frame()))
    }

    fn checksum(&mut self) -> u64 {
        mix(self.timeline, self.queue.checksum())
    }
}

/// A [`TimerQueue`] in which each receiver can have one timer that the next replaces.
pub trait Replacing: TimerQueue {
    fn replace(&mut self, delay: Duration, to: Self::Address, payload: Payload);
}

impl Replacing for Bus<Payload, Tally> {
    fn replace(&mut self, delay: Duration, to: ListenerId, payload: Payload) {
        self.post(Letter::new(to, payload).after(delay).keep_latest(Key::named("timeout")));
    }
}

/// Each frame sets the timeouts of 500 random receivers anew, to between 0.1 and 1 s. About one in
/// five fires before it is replaced.
pub struct Timeouts<Q: TimerQueue> {
    queue: Q,
    plan: Vec<(Q::Address, Duration)>,
    timeline: u64,
}

impl Timeouts<Bus<Payload, Tally>> {
    pub fn on_bus() -> Self {
        let (bus, ids) = tally_bus(LISTENERS);
        Self::new(bus, &ids)
    }
}

impl<Q: Replacing> Timeouts<Q> {
    const EACH_FRAME: usize = 500;

    pub fn new(queue: Q, receivers: &[Q::Address]) -> Self {
        let mut rng = fastrand::Rng::with_seed(6);
        let targets = pick(receivers, Self::EACH_FRAME * FRAMES as usize).into_iter();
        let plan = targets.map(|to| (to, Duration::from_millis(rng.u64(100..1_000)))).collect();
        Self { queue, plan, timeline: 1 }
    }
}

impl<Q: Replacing> Workload for Timeouts<Q> {
    fn items(&self) -> usize {
        self.plan.len()
    }

    fn run(&mut self, runs: u64) -> Duration {
        timed(runs, || {
            for frame in self.plan.chunks(Self::EACH_FRAME) {
                for (serial, &(to, delay)) in frame.iter().enumerate() {
                    self.queue.replace(delay, to, Payload::new(serial));
                }
                self.timeline = mix(self.timeline, self.queue.frame());
            }
        })
    }

    fn checksum(&mut self) -> u64 {
        mix(self.timeline, self.queue.checksum())
    }
}
