//! Timers from scheduling to delivery.

use std::time::Duration;

use tickbus::{Bus, ListenerId, TimerId};

use super::{
    FRAME, LISTENERS, Payload, Tally, Workload, bus_checksum, mix, pick, tally_bus, timed,
};

/// The drains of one run: a minute.
pub const FRAMES: u32 = 3_750;

/// How many timers a run sets, and how many of every ten it then cancels.
#[derive(Clone, Copy)]
pub struct Plan {
    pub timers: usize,
    pub cancelled_in_ten: u8,
    /// Whether the cancels come in random order, rather than that of setting.
    pub shuffled: bool,
}

/// One timer of a [`Plan`].
pub struct Planned<T> {
    pub to: T,
    /// Whole milliseconds, so that a queue with a tick of 1 ms fires it in the same frame.
    pub delay: Duration,
    pub cancelled: bool,
}

impl Plan {
    pub const fn all_fire(timers: usize) -> Self {
        Self { timers, cancelled_in_ten: 0, shuffled: false }
    }

    pub const fn most_cancelled(timers: usize, shuffled: bool) -> Self {
        Self { timers, cancelled_in_ten: 9, shuffled }
    }

    /// Puts the timers that are to be cancelled in the order of their cancels.
    pub fn order_cancels<T>(self, timers: &mut [T]) {
        if self.shuffled {
            fastrand::Rng::with_seed(9).shuffle(timers);
        }
    }

    pub fn draw<T: Copy>(self, receivers: &[T]) -> Vec<Planned<T>> {
        let mut rng = fastrand::Rng::with_seed(2);
        let minute = (FRAME * FRAMES).as_millis() as u64;
        let plan = |to| Planned {
            to,
            delay: Duration::from_millis(rng.u64(1..=minute)),
            cancelled: rng.u8(..10) < self.cancelled_in_ten,
        };
        pick(receivers, self.timers).into_iter().map(plan).collect()
    }
}

/// Something that keeps timers and delivers them to tallies.
pub trait TimerQueue {
    type Address: Copy;
    type Id;

    fn schedule(&mut self, delay: Duration, to: Self::Address, payload: Payload) -> Self::Id;

    fn cancel(&mut self, id: Self::Id);

    /// Lets a [`FRAME`] pass, and returns how many timers it delivered.
    fn frame(&mut self) -> u64;

    fn checksum(&self) -> u64;
}

impl TimerQueue for Bus<Payload, Tally> {
    type Address = ListenerId;
    type Id = TimerId;

    fn schedule(&mut self, delay: Duration, to: ListenerId, payload: Payload) -> TimerId {
        self.send_after(delay, to, payload)
    }

    fn cancel(&mut self, id: TimerId) {
        assert!(Bus::cancel(self, id));
    }

    fn frame(&mut self) -> u64 {
        self.drain(FRAME).delivered
    }

    fn checksum(&self) -> u64 {
        bus_checksum(self)
    }
}

/// Sets the timers of a plan, cancels those that it says, and plays the minute to its end.
pub struct Timers<Q: TimerQueue> {
    queue: Q,
    plan: Plan,
    timers: Vec<Planned<Q::Address>>,
    to_cancel: Vec<Q::Id>,
    /// A hash of each frame's count, so that a timer in the wrong frame shows in the checksum.
    timeline: u64,
}

impl Timers<Bus<Payload, Tally>> {
    pub fn on_bus(plan: Plan) -> Self {
        let (bus, ids) = tally_bus(LISTENERS);
        Self::new(bus, plan, &ids)
    }
}

impl<Q: TimerQueue> Timers<Q> {
    pub fn new(queue: Q, plan: Plan, receivers: &[Q::Address]) -> Self {
        Self { queue, plan, timers: plan.draw(receivers), to_cancel: Vec::new(), timeline: 1 }
    }

    fn minute(&mut self) {
        for (serial, timer) in self.timers.iter().enumerate() {
            let id = self.queue.schedule(timer.delay, timer.to, Payload::new(serial));
            if timer.cancelled {
                self.to_cancel.push(id);
            }
        }
        self.plan.order_cancels(&mut self.to_cancel);
        let mut ended = self.to_cancel.len() as u64;
        for id in self.to_cancel.drain(..) {
            self.queue.cancel(id);
        }
        for _ in 0..FRAMES {
            let delivered = self.queue.frame();
            self.timeline = mix(self.timeline, delivered);
            ended += delivered;
        }
        assert_eq!(ended, self.timers.len() as u64);
    }
}

impl<Q: TimerQueue> Workload for Timers<Q> {
    fn items(&self) -> usize {
        self.timers.len()
    }

    fn run(&mut self, runs: u64) -> Duration {
        timed(runs, || self.minute())
    }

    fn checksum(&mut self) -> u64 {
        mix(self.timeline, self.queue.checksum())
    }
}
