//! The settings that affect a drain's result. A recording holds them; a snapshot does not.

#[derive(Clone, Copy, Debug)]
pub(crate) struct Limits {
    pub(crate) max_rounds: u32,
    pub(crate) max_catch_up: u32,
    pub(crate) max_queued: usize,
    pub(crate) max_timers: usize,
    /// `None` for the default, which follows the other limits: see [`requests`](Self::requests).
    pub(crate) max_requests: Option<usize>,
    pub(crate) max_mail: usize,
    pub(crate) max_dead_letters: usize,
    /// `usize::MAX` for none.
    pub(crate) budget: usize,
    pub(crate) merge_waiting: bool,
    pub(crate) exact_timing: bool,
}

impl Limits {
    /// The most that `max_queued` and `max_timers` can be, so that 32 bits index a round or the timers.
    pub(crate) const CEILING: usize = 1 << 30;

    pub(crate) const DEFAULT: Self = Self {
        max_rounds: 16,
        max_catch_up: 1000,
        max_queued: 1 << 22,
        max_timers: 1 << 22,
        max_requests: None,
        max_mail: 1 << 22,
        max_dead_letters: 1024,
        budget: usize::MAX,
        merge_waiting: false,
        exact_timing: false,
    };

    /// How many requests a round may make, on a bus with this many listeners and due timers. By
    /// default each of those can cancel a timer and set another, however short the queue.
    #[inline]
    pub(crate) fn requests(&self, actors: usize) -> usize {
        self.max_requests.unwrap_or(self.max_queued.max(2 * actors).max(4096))
    }

    /// Without a budget, a round takes all that waits, and merges it anyway.
    #[inline]
    pub(crate) fn merges_waiting(&self) -> bool {
        self.merge_waiting && self.budget != usize::MAX
    }

    /// Whether none is above that of `allowed`. A budget only holds work back, so it may be.
    pub(crate) fn are_within(&self, allowed: &Self) -> bool {
        // A recording in format v1 has no limit on requests, and is not refused for that.
        let requests_fit =
            self.max_requests == Some(usize::MAX) || self.requests(0) <= allowed.requests(0);
        self.max_rounds <= allowed.max_rounds
            && self.max_catch_up <= allowed.max_catch_up
            && self.max_queued <= allowed.max_queued
            && self.max_timers <= allowed.max_timers
            && requests_fit
            // It lifts the limit on catching up.
            && self.exact_timing <= allowed.exact_timing
            && self.max_mail <= allowed.max_mail
            && self.max_dead_letters <= allowed.max_dead_letters
    }
}
