//! The features that a program uses, and the limits of its bus.

use std::time::Duration;

use super::super::call::Setup;
use super::super::dice::Dice;
use super::Generator;

#[derive(Clone, Copy)]
pub(super) enum Feature {
    Topics,
    Inboxes,
    Lanes,
    Repeats,
    Keys,
    Unique,
    Clocks,
    Removal,
    Panics,
    Budgets,
    Snapshots,
    Crowds,
    Spawns,
    /// From here on they are rarer, so that some programs are plain.
    Retimes = 16,
    Speeds,
    /// Speeds above normal.
    Haste,
    Owners,
    Counts,
    /// `refresh` and `stack`.
    Buffs,
    Cooldowns,
    /// Letters like earlier ones.
    Again,
    Urgent,
    Expiry,
    LastValues,
    Locals,
    Housekeeping,
}

impl Feature {
    /// One bit for each.
    pub(super) fn choose(dice: &mut Dice<'_>) -> u64 {
        let [a, b, c, d] = [(); 4].map(|()| dice.below(1 << 16) as u64);
        a | b | dice.pick(&[0, c, c | d, c | d]) << 16
    }
}

impl Generator<'_> {
    pub(super) fn setup(&mut self, long_storm: Option<usize>) -> Setup {
        let budget = self.has(Feature::Budgets).then(|| self.budget()).flatten();
        let retimes = self.has(Feature::Retimes) || self.has(Feature::Buffs);
        let has_locals = self.has(Feature::Locals);
        let dice = &mut self.dice;
        // Some states need several tight limits at once.
        let is_tight = dice.one_in(6);
        let sizes: &[usize] = if is_tight { &[1, 2, 3] } else { &[0, 1, 2, 4, 9, 70] };
        let lane_capacity = (is_tight || dice.one_in(6)).then(|| dice.pick(sizes).max(1));
        let max_requests =
            dice.one_in(if self.is_stormy { 2 } else { 6 }).then(|| dice.pick(sizes));
        let sizes = if self.is_stormy && !is_tight { &[4, 9, 70] } else { sizes };
        let is_sure = is_tight || self.is_stormy;
        let mut limit = || (is_sure || dice.one_in(6)).then(|| dice.pick(sizes));
        Setup {
            lane_capacity,
            max_requests,
            max_queued: limit(),
            max_timers: limit(),
            max_mail: limit(),
            max_dead_letters: limit().unwrap_or(1024),
            budget,
            merge_waiting: dice.one_in(2),
            long_storm,
            retimes,
            has_locals,
            exact_timing: self.is_exact,
            uses_files: dice.one_in(4),
            max_rounds: dice.pick(&[16, 1, 2, 3]),
            max_catch_up: dice.pick(&[3, 1, 2, 8]),
            catch_panics: dice.one_in(2),
            trace: dice.one_in(3).then(|| dice.pick(&[200, 5])),
        }
    }

    pub(super) fn has(&self, feature: Feature) -> bool {
        self.features >> feature as u32 & 1 == 1
    }

    /// `weight` if the program uses the feature.
    pub(super) fn weight(&self, feature: Feature, weight: usize) -> usize {
        if self.has(feature) { weight } else { 0 }
    }

    /// Shortens a drain that would take too many steps, or more of a timer's own time than is counted.
    pub(super) fn bounded(&self, dt: Duration) -> Duration {
        match (self.is_exact && self.has(Feature::Repeats), self.has(Feature::Haste)) {
            (true, _) => dt.min(Duration::from_nanos(20 * self.unit)),
            (_, true) => dt.min(Duration::from_nanos(1 << 50)),
            _ => dt,
        }
    }
}
