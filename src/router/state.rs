//! What a snapshot holds besides the listeners, and the limits that it does not.

use crate::id::Issuer;
use crate::mail::Queue;
use crate::roster::{Inboxes, Topics};
use crate::timer::Timers;
use crate::util::clone_in_place;
use crate::{DeadLetter, Report, TimerId};

pub(crate) struct State<M> {
    pub(crate) queue: Queue<M>,
    pub(crate) timers: Timers<M>,
    pub(crate) topics: Topics,
    pub(crate) inboxes: Inboxes<M>,
    pub(crate) dead_letters: Vec<DeadLetter<M>>,
    pub(crate) frame: u64,
    /// The positions of all rounds so far, which number the handlers' timers.
    pub(crate) calls: u64,
    /// How many timer ids the owner has been given.
    pub(crate) owner_timers: u64,
    /// The next report, so far.
    pub(crate) tally: Report,
    pub(crate) last_report: Report,
}

clone_in_place!(State<M> {
    queue, timers, topics, inboxes, dead_letters, frame, calls, owner_timers, tally, last_report
});

impl<M> Default for State<M> {
    fn default() -> Self {
        Self {
            queue: Queue::default(),
            timers: Timers::new([0]),
            topics: Topics::default(),
            inboxes: Inboxes::default(),
            dead_letters: Vec::new(),
            frame: 0,
            calls: 0,
            owner_timers: 0,
            tally: Report::default(),
            last_report: Report::default(),
        }
    }
}

impl<M> State<M> {
    #[inline]
    pub(crate) fn next_owner_timer(&mut self) -> TimerId {
        let count = self.owner_timers;
        self.owner_timers += 1;
        TimerId::new(Issuer::Owner { count })
    }
}

/// The settings that affect a drain's result.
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
}
