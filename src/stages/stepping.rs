//! Letting time pass from one due time to the next, for `run_for` and for exact timing.

use crate::Clock;
use crate::time::later;
use crate::timer::Timers;

/// How far such a run has got. The default is one that is over.
#[derive(Default)]
pub(crate) struct Run {
    end: u64,
    /// How many steps in a row have added no time.
    stalls: u32,
    /// The nanoseconds that its next step adds. `None` once it is over.
    pub(crate) next: Option<u64>,
}

impl Run {
    /// Its first step adds no time.
    pub(crate) fn new(now: u64, nanos: u64) -> Self {
        Self { end: later(now, nanos), stalls: 0, next: Some(0) }
    }

    /// Call after each step.
    pub(crate) fn plan<M>(&mut self, timers: &Timers<M>, max_stalls: u32) {
        let now = timers.now();
        let mut due = timers.next_due(Clock::BUS, 0);
        // Timers with no delay can set each other off for ever without time passing.
        if due.is_some_and(|due| due <= now) && self.stalls == max_stalls {
            due = timers.next_due(Clock::BUS, now + 1);
        }
        self.next = match due {
            Some(due) if due <= now => Some(0),
            _ if now >= self.end => None,
            _ => Some(due.map_or(self.end, |due| due.min(self.end)) - now),
        };
        self.stalls = if self.next == Some(0) { self.stalls + 1 } else { 0 };
    }

    /// Like [`plan`](Self::plan), but goes to the end in one step.
    pub(super) fn plan_last(&mut self, now: u64) {
        self.next = (now < self.end).then(|| self.end - now);
    }
}
