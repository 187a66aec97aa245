//! The passing of time, and the occurrences that it brings.

use tickbus::{Clock, DeadReason};

use super::queue::{Budget, Firing};
use super::retime::WHOLE;
use super::{Model, NEVER, Queued, is_full, later};

impl Model {
    /// False if there is no such clock.
    pub(super) fn advance(&mut self, clock: Option<Clock>, by: u64) -> bool {
        let Some(before) = self.now_on(clock) else { return false };
        let now = later(before, by);
        match self.state.clocks.iter_mut().find(|entry| Some(entry.0) == clock) {
            Some(entry) => entry.1 = now,
            None => self.state.now = now,
        }
        for timer in self.state.timers.iter_mut().filter(|timer| timer.clock == clock) {
            timer.left -= i128::from(now - before) * timer.rate();
        }
        true
    }

    /// The due times that `next_due` considers, earliest first.
    pub(super) fn dues(&self, clock: Option<Clock>) -> impl Iterator<Item = u64> {
        let waiting = self.state.timers.iter().filter(|timer| !timer.fired && timer.due != NEVER);
        waiting.filter(move |timer| timer.clock == clock).map(|timer| timer.due)
    }

    /// Bus time and then each clock, with its reading.
    pub(super) fn all_clocks(&self) -> Vec<(Option<Clock>, u64)> {
        let others = self.state.clocks.iter().map(|&(clock, now)| (Some(clock), now));
        [(None, self.state.now)].into_iter().chain(others).collect()
    }

    pub(super) fn queue_due_timers(&mut self, budget: Budget, is_new_frame: bool) {
        let room = self.setup.max_queued.zip(self.setup.max_timers).map(|(a, b)| a + b);
        for (clock, now) in self.all_clocks() {
            for mut queued in self.fire(clock, now, is_new_frame) {
                if queued.post.options.cooldown {
                    self.note("cooldown ran out");
                } else if self.is_expired(&queued) {
                    self.note("timer expired");
                    self.bury(&queued.post, DeadReason::Expired);
                } else if is_full(self.state.queue.len(), room) {
                    self.note("no room for a due timer");
                    self.bury(&queued.post, DeadReason::QueueFull);
                } else {
                    if self.is_sure_of_the_first_round(&queued, budget) {
                        self.spend(&mut queued);
                    }
                    self.state.queue.push(queued);
                    continue;
                }
                self.spend(&mut queued);
            }
        }
        self.sort_timers();
    }

    /// This decides only which occurrence ends a repeat whose final one finds no room.
    fn is_sure_of_the_first_round(&self, queued: &Queued, budget: Budget) -> bool {
        let is_first = || queued.firing.is_some_and(|firing| self.held(firing.id) == 0);
        self.state.queue.len() < budget.ordinary && !queued.is_urgent && is_first()
    }

    /// Parts an occurrence from its timer, which ends if it has no more.
    pub(super) fn spend(&mut self, queued: &mut Queued) {
        let Some(firing @ Firing { is_last: None, .. }) = &mut queued.firing else { return };
        let index = self.index_of(firing.id).expect("its timer is pending");
        let timer = &mut self.state.timers[index];
        timer.times = timer.times.map(|times| times - 1);
        let (is_one_shot, ran_out) = (timer.period.is_none(), timer.times == Some(0));
        firing.is_last = Some(is_one_shot || ran_out);
        self.note_if(ran_out, "count ran out");
        if is_one_shot || ran_out {
            self.state.timers.remove(index);
        }
    }

    /// Everything that is due on one clock, in order.
    fn fire(&mut self, clock: Option<Clock>, now: u64, is_new_frame: bool) -> Vec<Queued> {
        let mut firings = Vec::new();
        for index in 0..self.state.timers.len() {
            let timer = &self.state.timers[index];
            let is_due = !timer.fired || timer.period == Some(0) && is_new_frame;
            if timer.clock != clock || timer.due > now || !is_due {
                continue;
            }
            for due in self.occurrences(index, now) {
                let timer = &self.state.timers[index];
                let firing = Some(Firing { id: timer.id, clock, due, is_last: None });
                let queued = Queued { firing, ..Queued::plain(timer.post.clone()) };
                firings.push(((due, timer.intake), queued));
            }
        }
        firings.sort_by_key(|firing| firing.0);
        firings.into_iter().map(|firing| firing.1).collect()
    }

    /// Moves a due timer on, and returns the due times to deliver.
    fn occurrences(&mut self, index: usize, now: u64) -> Vec<u64> {
        let mut timer = self.state.timers[index].clone();
        let to_come = timer.times.map(|times| u64::from(times) - self.held(timer.id) as u64);
        let to_come = to_come.unwrap_or(u64::MAX);
        let period = i128::from(timer.period.unwrap_or(0)) * WHOLE;
        let count = (-timer.left).checked_div(period).map_or(1, |missed| missed as u64 + 1);
        let count = count.min(to_come);
        let kept = count.min(self.setup.max_catch_up.into());
        let due = |k| timer.due_with(timer.left + i128::from(k) * period, now).max(timer.due);
        let dues = match period {
            0 => vec![timer.due; kept as usize],
            _ => (0..kept).map(due).collect(),
        };

        let skipped = &mut self.state.counts.skipped;
        *skipped = skipped.saturating_add(count - kept);
        timer.times = timer.times.map(|times| times - (count - kept) as u32);
        timer.fired = period == 0 || timer.times.is_some() && count == to_come;
        if !timer.fired {
            timer.set_left(timer.left + i128::from(count) * period, now);
        }
        self.note_if(timer.times.is_some() && count > kept, "counted occurrences skipped");
        self.note_if(timer.rate() != WHOLE && kept > 1, "caught up at another speed");
        self.state.timers[index] = timer;
        dues
    }
}
