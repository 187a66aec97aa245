//! What things cost while timers are pending, none of which fires.

use std::hint::black_box;
use std::time::{Duration, Instant};

use tickbus::{Bus, Key, Letter, ListenerId, Snapshot, TimerId};

use super::timers::{FRAMES, Plan, Planned};
use super::{FRAME, LISTENERS, Payload, Tally, Workload, bus_checksum, pick, tally_bus, timed};

/// A drain with nothing to do.
pub struct Idle(Bus<Payload, Tally>);

impl Idle {
    /// With `count` listeners and as many timers.
    pub fn new(count: usize) -> Self {
        // A second of idle drains plays days of bus time, so only decades stay far off.
        const CENTURY: Duration = Duration::from_secs(100 * 365 * 86_400);
        let (mut bus, ids) = tally_bus(count);
        for (serial, id) in ids.into_iter().enumerate() {
            let delay = CENTURY + Duration::from_secs(serial as u64);
            bus.send_after(delay, id, Payload::new(serial));
        }
        Self(bus)
    }
}

impl Workload for Idle {
    fn items(&self) -> usize {
        1
    }

    fn run(&mut self, runs: u64) -> Duration {
        let time = timed(runs, || {
            black_box(black_box(&mut self.0).drain(FRAME));
        });
        assert_eq!(self.0.pending_timers(), self.0.len());
        time
    }

    fn checksum(&mut self) -> u64 {
        bus_checksum(&self.0)
    }
}

/// Something that has to find one timer among those pending.
#[derive(Clone, Copy, PartialEq)]
pub enum Lookup {
    /// A `keep_latest` letter that replaces a pending one.
    KeyedSend,
    /// A `unique` letter that equals a pending one.
    DuplicateCheck,
    /// A cancel by id. The timer is set again outside the measured time.
    Cancel,
}

/// Looks timers up in random order, with a drain after each thousand.
///
/// A run makes as many lookups as there are timers pending, so that it includes its share of any
/// work that comes in one piece, which a median of short samples would leave out.
pub struct Lookups {
    bus: Bus<Payload, Tally>,
    lookup: Lookup,
    timers: Vec<Known>,
    rng: fastrand::Rng,
}

struct Known {
    id: Option<TimerId>,
    to: ListenerId,
    delay: Duration,
    serial: usize,
}

impl Known {
    fn post(&mut self, bus: &mut Bus<Payload, Tally>, lookup: Lookup) {
        let letter = Letter::new(self.to, Payload::new(self.serial)).after(self.delay);
        self.id = bus.post(match lookup {
            Lookup::KeyedSend => letter.keep_latest(Key::new(self.serial as u64)),
            Lookup::DuplicateCheck => letter.unique(),
            Lookup::Cancel => letter,
        });
    }
}

impl Lookups {
    /// With `pending` timers, of which a random `used` are ever looked up.
    pub fn new(lookup: Lookup, pending: usize, used: usize) -> Self {
        let (mut bus, ids) = tally_bus(LISTENERS);
        let mut rng = fastrand::Rng::with_seed(3);
        let set = |(serial, to)| {
            let delay = Duration::from_millis(rng.u64(1_000..3_600_000));
            let mut timer = Known { id: None, to, delay, serial };
            timer.post(&mut bus, lookup);
            timer
        };
        let mut timers: Vec<Known> = pick(&ids, pending).into_iter().enumerate().map(set).collect();
        rng.shuffle(&mut timers);
        timers.truncate(used);
        Self { bus, lookup, timers, rng }
    }

    fn pass(&mut self) -> Duration {
        let Self { bus, lookup, timers, rng } = self;
        rng.shuffle(timers);
        let frame = |timers: &mut [Known]| {
            let start = Instant::now();
            for timer in timers.iter_mut() {
                match (*lookup, timer.id) {
                    (Lookup::Cancel, Some(id)) => assert!(bus.cancel(id)),
                    _ => timer.post(bus, *lookup),
                }
            }
            let report = bus.drain(Duration::ZERO);
            let time = start.elapsed();
            assert_eq!(report.merged + report.cancelled, timers.len() as u64);
            if *lookup == Lookup::Cancel {
                timers.iter_mut().for_each(|timer| timer.post(bus, *lookup));
            }
            time
        };
        timers.chunks_mut(1_000).map(frame).sum()
    }
}

impl Workload for Lookups {
    fn items(&self) -> usize {
        self.bus.pending_timers()
    }

    fn run(&mut self, runs: u64) -> Duration {
        let pending = self.bus.pending_timers();
        let time = (0..runs * (pending / self.timers.len()) as u64).map(|_| self.pass()).sum();
        assert_eq!(self.bus.pending_timers(), pending);
        time
    }

    fn checksum(&mut self) -> u64 {
        bus_checksum(&self.bus)
    }
}

/// Plays on from a snapshot, outside the measured time, then saves over an older one and rolls back.
///
/// A copy skips the timers that it holds already, so its cost depends on how many have changed.
pub struct Rollback {
    bus: Bus<Payload, Tally>,
    plan: Vec<Planned<ListenerId>>,
    frames: u32,
    start: Snapshot<Payload, Tally>,
    latest: Snapshot<Payload, Tally>,
}

impl Rollback {
    pub const LISTENERS: usize = 1_000;
    pub const PLAN: Plan = Plan::all_fire(10_000);

    /// Eight frames pass, as in rollback netcode.
    pub fn recent() -> Self {
        Self::new(8)
    }

    /// Every timer fires and is set again.
    pub fn distant() -> Self {
        Self::new(FRAMES)
    }

    fn new(frames: u32) -> Self {
        let (bus, ids) = tally_bus(Self::LISTENERS);
        let (start, latest) = (Snapshot::default(), Snapshot::default());
        let mut rollback = Self { bus, plan: Self::PLAN.draw(&ids), frames, start, latest };
        rollback.top_up();
        rollback.bus.snapshot_into(&mut rollback.start);
        rollback
    }

    /// Sets as many timers as have fired.
    fn top_up(&mut self) {
        for (serial, timer) in self.plan.iter().enumerate().skip(self.bus.pending_timers()) {
            self.bus.send_after(timer.delay, timer.to, Payload::new(serial));
        }
    }

    fn once(&mut self) -> Duration {
        self.bus.drain(FRAME * self.frames);
        self.top_up();
        timed(1, || {
            self.bus.snapshot_into(black_box(&mut self.latest));
            self.bus.restore(black_box(&self.start));
        })
    }
}

impl Workload for Rollback {
    fn items(&self) -> usize {
        1
    }

    fn run(&mut self, runs: u64) -> Duration {
        (0..runs).map(|_| self.once()).sum()
    }

    fn checksum(&mut self) -> u64 {
        let payloads: u64 = self.bus.timers().iter().map(|timer| timer.message.sum()).sum();
        bus_checksum(&self.bus) ^ payloads
    }
}
