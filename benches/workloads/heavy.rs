//! Frames whose handlers take time, under a chosen [`Dispatch`].

use std::time::Duration;

use tickbus::{Bus, Context, Dispatch, Listener, ListenerId};

use super::{LISTENERS, Payload, Workload, mix, owner, pick, timed};

/// Steps of [`churn`] in about a microsecond: each takes five cycles, and waits for the last.
pub const MICROSECOND: u32 = 600;

/// Computes without touching memory. The result depends on the order of the messages.
#[inline]
pub fn churn(state: u64, payload: &Payload, steps: u32) -> u64 {
    (0..steps).fold(mix(state, payload.sum()), |state, _| mix(state, 0))
}

/// The owner sends to random listeners that compute, then drains.
pub struct Heavy {
    bus: Bus<Payload, Worker>,
    targets: Vec<ListenerId>,
}

impl Heavy {
    /// 10,000 messages of about 1 µs.
    pub fn many(dispatch: Dispatch) -> Self {
        Self::new(dispatch, LISTENERS, 10_000, MICROSECOND)
    }

    /// 400 messages of about 25 µs, to four listeners.
    pub fn few(dispatch: Dispatch) -> Self {
        Self::new(dispatch, 4, 400, 25 * MICROSECOND)
    }

    /// 100 messages that cost next to nothing, for which no pool is worth waking.
    pub fn trivial(dispatch: Dispatch) -> Self {
        Self::new(dispatch, LISTENERS, 100, 0)
    }

    fn new(dispatch: Dispatch, listeners: usize, messages: usize, steps: u32) -> Self {
        let mut bus = Bus::builder().dispatch(dispatch).build();
        let add = |_| bus.add(Worker { state: 1, steps });
        let ids: Vec<_> = (0..listeners).map(add).collect();
        let targets = pick(&ids, messages);
        Self { bus, targets }
    }
}

impl Workload for Heavy {
    fn items(&self) -> usize {
        self.targets.len()
    }

    fn run(&mut self, runs: u64) -> Duration {
        timed(runs, || owner::frame(&mut self.bus, &self.targets, 1))
    }

    fn checksum(&mut self) -> u64 {
        self.bus.iter().map(|(_, worker)| worker.state).fold(1, mix)
    }
}

struct Worker {
    state: u64,
    steps: u32,
}

impl Listener<Payload> for Worker {
    fn on_message(&mut self, payload: &Payload, _: &mut Context<'_, Payload>) -> bool {
        self.state = churn(self.state, payload, self.steps);
        true
    }
}
