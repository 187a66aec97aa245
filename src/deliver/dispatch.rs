//! Choosing the threads for a round.

use std::time::{Duration, Instant};

use super::auto::{Cost, CostHistory, Plan};
use super::pool::Pool;
use super::roll_call::CORES;
use super::workers::{PATIENCE, Recruiter};
use crate::util::HAS_CLOCK;

pub(crate) use super::workers::Workers;

/// Whether a drain uses more than the owner's thread. The result is the same either way.
///
/// On `wasm32-unknown-unknown` each is `Serial`, and the [`Pool`] is not used.
///
/// ```
/// # use {std::time::Duration, tickbus::*};
/// let squares = |dispatch| {
///     let mut bus = Bus::builder().dispatch(dispatch).build();
///     let results = bus.add_inbox();
///     for n in 1..=4 {
///         let worker = bus.add(from_fn(move |n: &u32, cx| {
///             cx.send(results, n * n);
///             true
///         }));
///         bus.send(worker, n);
///     }
///     bus.drain(Duration::ZERO);
///     std::iter::from_fn(|| Some(bus.take_mail(results)?.message)).collect::<Vec<_>>()
/// };
/// assert_eq!(squares(Dispatch::Serial), [1, 4, 9, 16]);
/// assert_eq!(squares(Dispatch::Parallel), [1, 4, 9, 16]);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Dispatch {
    /// Times the handlers, and goes parallel in the rounds where that pays.
    #[default]
    Auto,
    /// Only the owner's thread. No other is started.
    Serial,
    /// Shares out every round that has several receivers, however small, unless the pool is busy.
    Parallel,
}

/// A round whose calls can be made a stretch at a time on this thread, or shared out.
pub(crate) trait Steps {
    /// How much slower than usual a delivery must be before sharing pays.
    const OVERHEAD_NANOS: u64;

    /// The position of the next call.
    fn position(&self) -> u64;

    /// The position after the last call. It may have to look at all the mail that is left.
    fn end(&self) -> u64;

    fn is_done(&self) -> bool;

    /// Delivers on this thread up to the position `stop`, or to the end.
    fn walk(&mut self, stop: u64);

    /// Delivers the rest, which runs to `end`. Returns the time that all the threads spent on it.
    fn share(&mut self, end: u64, workers: &Workers<'_>) -> Duration;
}

pub(crate) struct Dispatcher {
    dispatch: Dispatch,
    recruiter: Recruiter,
    /// One for each round of a drain. The last serves all later rounds.
    histories: [CostHistory; 4],
}

impl Dispatcher {
    pub(crate) fn new(dispatch: Dispatch, pool: Pool) -> Self {
        // Both finding helpers and judging whether they pay take a clock.
        let alone = !HAS_CLOCK || (dispatch == Dispatch::Auto && *CORES == 1);
        let dispatch = if alone { Dispatch::Serial } else { dispatch };
        Self { dispatch, recruiter: Recruiter::new(pool), histories: Default::default() }
    }

    pub(crate) fn always_shares(&self) -> bool {
        self.dispatch == Dispatch::Parallel
    }

    /// Whether the first round can be delivered in pieces, which is only ever done on one thread.
    pub(crate) fn takes_blocks(&self) -> bool {
        match self.dispatch {
            Dispatch::Serial => true,
            Dispatch::Auto => self.histories[0].is_light(),
            Dispatch::Parallel => false,
        }
    }

    /// Times a first round that `walk` delivers in pieces. It returns the number of positions.
    pub(crate) fn deliver_pieces(&mut self, walk: impl FnOnce() -> u64) {
        let _seat = self.recruiter.seat();
        let is_timed = self.dispatch == Dispatch::Auto;
        let began = if HAS_CLOCK && is_timed { Some(Instant::now()) } else { None };
        let deliveries = walk();
        if HAS_CLOCK && let Some(began) = began {
            self.histories[0].measured_serial(Cost { time: began.elapsed(), deliveries });
        }
    }

    /// Delivers the `number`th round of a drain, counting from zero.
    #[inline]
    pub(crate) fn deliver(&mut self, round: &mut impl Steps, number: usize) {
        let _seat = self.recruiter.seat();
        if !HAS_CLOCK {
            // This keeps the code of parallel rounds out of the program.
            return round.walk(u64::MAX);
        }
        match self.dispatch {
            Dispatch::Serial => round.walk(u64::MAX),
            Dispatch::Parallel => _ = self.deliver_in_parallel(round, round.end(), None),
            Dispatch::Auto => self.choose(round, number.min(self.histories.len() - 1)),
        }
    }

    #[inline]
    fn choose(&mut self, round: &mut impl Steps, history: usize) {
        match self.histories[history].plan() {
            Plan::SkipTiming(stop) => round.walk(stop),
            Plan::Trust(cost) => {
                let end = round.end();
                if cost.pays_for(end) {
                    let cost = self.deliver_in_parallel(round, end, Some(cost));
                    self.histories[history].measured_parallel(cost, false);
                }
            }
            Plan::Probe => {}
        }
        if !round.is_done() {
            self.probe(round, history);
        }
    }

    /// Delivers in timed serial stretches, until two in a row say that the rest is worth a pool. One
    /// alone may only mean that the thread was preempted.
    fn probe<S: Steps>(&mut self, round: &mut S, history: usize) {
        let (began, first) = (Instant::now(), round.position());
        let mut end: Option<u64> = None;
        let (mut total, mut last) = (Cost::default(), Cost::default());
        loop {
            round.walk(round.position() + last.next_stretch());
            let so_far = Cost { time: began.elapsed(), deliveries: round.position() - first };
            if round.is_done() {
                return self.histories[history].measured_serial(so_far);
            }
            let stretch = so_far.since(total).less_each(S::OVERHEAD_NANOS);
            if last.is_promising() && stretch.is_promising() {
                let end = *end.get_or_insert_with(|| round.end());
                if stretch.pays_for(end - round.position()) {
                    let cost = self.deliver_in_parallel(round, end, Some(stretch));
                    return self.histories[history].measured_parallel(cost, true);
                }
            }
            (total, last) = (so_far, stretch);
        }
    }

    /// Delivers alone until a helper answers, and shares out the rest. `Auto` gives the cost that it
    /// expects, which bounds how long an answer is worth waiting for.
    fn deliver_in_parallel(
        &mut self,
        round: &mut impl Steps,
        end: u64,
        expected: Option<Cost>,
    ) -> Cost {
        let first = round.position();
        let mut total = Cost { time: Duration::ZERO, deliveries: end - first };
        if total.deliveries <= 1 {
            round.walk(u64::MAX);
            return total;
        }
        let workers = match expected {
            Some(cost) => self.recruiter.workers(*CORES - 1, cost.time_for(end - first), false),
            None => self.recruiter.workers(usize::MAX, PATIENCE, true),
        };
        let wait = expected.map_or(PATIENCE, Cost::wait_for_helper);
        let stretch = expected.map_or(1, Cost::next_stretch);
        while !round.is_done() {
            let at = round.position();
            if workers.is_ready(wait) {
                total.time += round.share(end, &workers);
                break;
            }
            let began = expected.map(|_| Instant::now());
            round.walk(at + stretch.max((at - first) / 16));
            total.time += began.map_or(Duration::ZERO, |began| began.elapsed());
        }
        total
    }
}
