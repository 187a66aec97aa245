//! The settings that affect a drain's result. A recording holds them; a snapshot does not.

#[derive(Clone, Copy, Debug)]
pub(crate) struct Limits {
    pub(crate) max_rounds: u32,
    pub(crate) max_catch_up: u32,
    pub(crate) max_queued: usize,
    pub(crate) max_timers: usize,
    pub(crate) max_mail: usize,
    pub(crate) max_dead_letters: usize,
    /// `usize::MAX` for none.
    pub(crate) budget: usize,
}

impl Limits {
    /// The most that `max_queued` and `max_timers` can be, so that 32 bits index a round or the timers.
    pub(crate) const CEILING: usize = 1 << 30;

    pub(crate) const DEFAULT: Self = Self {
        max_rounds: 16,
        max_catch_up: 1000,
        max_queued: 1 << 22,
        max_timers: 1 << 22,
        max_mail: 1 << 22,
        max_dead_letters: 1024,
        budget: usize::MAX,
    };

    /// Whether none is above that of `allowed`. A budget only holds work back, so it may be.
    pub(crate) fn are_within(&self, allowed: &Self) -> bool {
        self.max_rounds <= allowed.max_rounds
            && self.max_catch_up <= allowed.max_catch_up
            && self.max_queued <= allowed.max_queued
            && self.max_timers <= allowed.max_timers
            && self.max_mail <= allowed.max_mail
            && self.max_dead_letters <= allowed.max_dead_letters
    }
}
