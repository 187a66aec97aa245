//! The measurements behind `Dispatch::Auto`.

use std::time::Duration;

/// Waking a sleeping pool takes about 90 µs, in which the owner works alone.
const WORTH_WAKING: Duration = Duration::from_micros(250);
/// Below this for each delivery, partitioning and moving listeners between caches cost more than
/// sharing the handlers saves.
const WORTH_PARTITIONING: Duration = Duration::from_nanos(80);
/// A shorter probe measures mostly cold caches and interrupts.
const PROBE: Duration = Duration::from_micros(20);
/// A round of so few deliveries is over before a probe can judge it.
const FEW: u64 = 8;
/// The most rounds in a row that go by an old measurement.
const MAX_TRUST: u32 = 15;

/// What reading a message of this size from memory may take: half a nanosecond for each byte past a
/// cache line. Threads that each read a part of the mail take even longer.
pub(super) const fn reading_nanos(bytes: usize) -> u64 {
    bytes.saturating_sub(64) as u64 / 2
}

/// The time that some deliveries took.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Cost {
    pub(super) time: Duration,
    pub(super) deliveries: u64,
}

impl Cost {
    fn of(self, deliveries: u64) -> u128 {
        self.time.as_nanos() * u128::from(deliveries) / u128::from(self.deliveries.max(1))
    }

    pub(super) fn time_for(self, deliveries: u64) -> Duration {
        Duration::from_nanos(self.of(deliveries).try_into().unwrap_or(u64::MAX))
    }

    /// How long to wait for a helper before making one more such delivery alone. The owner cannot
    /// share out the round from inside a slow handler, and quick ones are better made meanwhile.
    pub(super) fn wait_for_helper(self) -> Duration {
        (self.time_for(1) / 2).min(8 * WORTH_WAKING)
    }

    pub(super) fn since(self, earlier: Self) -> Self {
        Self { time: self.time - earlier.time, deliveries: self.deliveries - earlier.deliveries }
    }

    /// Without `nanos` for each delivery.
    pub(super) fn less_each(self, nanos: u64) -> Self {
        let overhead = Duration::from_nanos(self.deliveries.saturating_mul(nanos));
        Self { time: self.time.saturating_sub(overhead), ..self }
    }

    /// How many deliveries to time after these: just enough to confirm them if they are promising,
    /// and otherwise many more, so that a round of trivial handlers reads the clock a few times.
    pub(super) fn next_stretch(self) -> u64 {
        if self.is_promising() {
            (2 * PROBE.as_nanos()).div_ceil(self.of(1)) as u64
        } else {
            (4 * self.deliveries).max(1)
        }
    }

    /// Whether this is a fair measure, and of handlers that may be worth sharing out.
    pub(super) fn is_promising(self) -> bool {
        self.time >= PROBE && self.of(1) >= WORTH_PARTITIONING.as_nanos()
    }

    /// Whether `left` more such deliveries are worth a pool.
    pub(super) fn pays_for(self, left: u64) -> bool {
        left > 1 && self.is_promising() && self.of(left) >= WORTH_WAKING.as_nanos()
    }
}

/// How to begin a round.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Plan {
    /// Time the first deliveries, and go parallel if the rest looks worth it.
    Probe,
    /// Recent rounds were tiny, so go this far before reading a clock, which would show in their cost.
    SkipTiming(u64),
    /// The last round was worth a pool. If this one is too, at that cost, go parallel at once: a
    /// probe would run one of a few heavy handlers alone.
    Trust(Cost),
}

/// What is known of one round of each drain: the first, the second, and so on.
#[derive(Default)]
pub(super) struct CostHistory {
    last: Cost,
    /// Tiny rounds measured in a row.
    calm: u32,
    /// Rounds left to go by `last`.
    trust: u32,
}

impl CostHistory {
    #[inline]
    pub(super) fn plan(&mut self) -> Plan {
        let Some(trust) = self.trust.checked_sub(1) else { return Plan::Probe };
        self.trust = trust;
        if self.calm > 0 {
            Plan::SkipTiming(2 * self.last.deliveries)
        } else {
            Plan::Trust(self.last)
        }
    }

    /// Whether the last round's handlers were too quick to be worth sharing out, however many.
    pub(super) fn is_light(&self) -> bool {
        self.last.deliveries > 0 && self.last.of(1) < WORTH_PARTITIONING.as_nanos()
    }

    pub(super) fn measured_serial(&mut self, cost: Cost) {
        let tiny = cost.time < WORTH_WAKING / 8;
        self.calm = if tiny { self.calm.saturating_add(1) } else { 0 };
        // A probe cannot share out a round this small, so two in a row stand in for its two stretches.
        let few_and_heavy = |cost: Cost| cost.deliveries <= FEW && cost.pays_for(cost.deliveries);
        let confirmed = few_and_heavy(cost) && few_and_heavy(self.last);
        self.last = cost;
        // Slowly, so that a heavy frame that comes every so often keeps being noticed.
        self.trust = if confirmed { 1 } else { (self.calm / 8).min(MAX_TRUST) };
    }

    /// Handlers run slower in parallel, which could keep a round there for ever. So only a probe
    /// renews the trust, unless they are far above the bar.
    pub(super) fn measured_parallel(&mut self, cost: Cost, probed: bool) {
        (self.last, self.calm) = (cost, 0);
        if probed || cost.of(1) >= 16 * WORTH_PARTITIONING.as_nanos() {
            self.trust = MAX_TRUST;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cost(nanos_each: u64, deliveries: u64) -> Cost {
        Cost { time: Duration::from_nanos(nanos_each * deliveries), deliveries }
    }

    #[test]
    fn a_pool_pays_only_for_enough_work_in_handlers_that_are_slow_enough() {
        assert!(cost(1000, 20).pays_for(250));
        assert!(!cost(1000, 20).pays_for(249));
        assert!(!cost(1000, 19).pays_for(1_000_000), "too short a probe");
        assert!(cost(80, 1000).pays_for(1_000_000));
        assert!(!cost(79, 1000).pays_for(1_000_000));
        assert!(cost(1_000_000, 1).pays_for(2));
        assert!(!cost(1_000_000, 1).pays_for(1));
    }

    #[test]
    fn a_large_message_needs_a_slower_handler() {
        assert!(cost(80, 1000).less_each(reading_nanos(64)).is_promising());
        assert!(!cost(175, 1000).less_each(reading_nanos(256)).is_promising());
        assert!(cost(176, 1000).less_each(reading_nanos(256)).is_promising());
        assert_eq!(cost(10, 1000).less_each(reading_nanos(256)), cost(0, 1000));
    }

    fn rounds_until_a_probe(history: &mut CostHistory, expected: &Plan) -> usize {
        std::iter::repeat_with(|| history.plan())
            .take(100)
            .take_while(|plan| plan == expected)
            .count()
    }

    #[test]
    fn tiny_rounds_are_timed_less_and_less_often_until_one_is_not_tiny() {
        let mut history = CostHistory::default();
        let gaps = [(); 200].map(|()| {
            history.measured_serial(cost(5, 100));
            rounds_until_a_probe(&mut history, &Plan::SkipTiming(200))
        });
        assert_eq!((gaps[6], gaps[7], gaps[15], gaps[199]), (0, 1, 2, 15));
        history.measured_serial(cost(5, 6250));
        assert_eq!(history.plan(), Plan::Probe);
    }

    #[test]
    fn a_stretch_grows_until_it_is_promising_and_is_then_confirmed_briefly() {
        assert_eq!(Cost::default().next_stretch(), 1);
        assert_eq!(cost(1000, 19).next_stretch(), 76);
        assert_eq!(cost(1000, 64).next_stretch(), 40);
        assert_eq!(cost(1_000_000, 1).next_stretch(), 1);
        assert_eq!(cost(1000, 85).since(cost(1000, 21)), cost(1000, 64));
    }

    #[test]
    fn slow_rounds_that_a_probe_passed_over_are_not_trusted() {
        let mut history = CostHistory::default();
        for _ in 0..2 {
            history.measured_serial(cost(1_000_000, 9));
            assert_eq!(history.plan(), Plan::Probe);
        }
    }

    #[test]
    fn two_rounds_of_a_few_heavy_handlers_start_the_next_in_parallel() {
        let mut history = CostHistory::default();
        history.measured_serial(cost(1_000_000, 2));
        assert_eq!(history.plan(), Plan::Probe);
        history.measured_serial(cost(1_000_000, 2));
        assert_eq!(history.plan(), Plan::Trust(cost(1_000_000, 2)));
        history.measured_parallel(cost(1280, 1000), false);
        assert_eq!(rounds_until_a_probe(&mut history, &Plan::Trust(cost(1280, 1000))), 15);
    }

    #[test]
    fn handlers_are_light_only_once_measured_under_the_bar() {
        let mut history = CostHistory::default();
        assert!(!history.is_light());
        history.measured_serial(cost(79, 10_000));
        assert!(history.is_light());
        history.measured_serial(cost(80, 10_000));
        assert!(!history.is_light());
    }

    #[test]
    fn a_round_near_the_bar_is_probed_again() {
        let mut history = CostHistory::default();
        history.measured_parallel(cost(1279, 1000), false);
        assert_eq!(history.plan(), Plan::Probe);
        history.measured_parallel(cost(1279, 1000), true);
        assert_eq!(history.plan(), Plan::Trust(cost(1279, 1000)));
    }
}
