//! The model's drain: letting time pass, queueing what is due, and cutting the queue into rounds.

use std::mem;

use tickbus::{DeadReason, Report};

use super::post::{INBOX, NEWS, Post, TOPICS};
use super::reference::{Model, Queued, State};

/// How many more messages the drain may deliver.
struct Budget {
    urgent: usize,
    ordinary: usize,
}

impl Model {
    pub fn drain(&mut self, millis: u64) -> Report {
        self.calls.clear();
        (self.state.frame, self.is_draining) = (self.state.frame + 1, true);
        if mem::take(&mut self.was_restored) {
            let last = TOPICS.map(|topic| Some((topic.into(), self.last(topic)?)));
            self.heard.extend(last.into_iter().flatten());
        }
        let limit = self.budget.unwrap_or(usize::MAX);
        let budget = &mut Budget { urgent: limit, ordinary: limit };
        let (end, mut stalls) = (self.state.now + millis, 0);
        if !self.setup.exact_timing {
            self.state.now = end;
        }
        self.step(budget, true);
        while self.setup.exact_timing
            && let Some(next) = self.next_stop(end, stalls, budget)
        {
            self.note("exact step");
            stalls = if next == self.state.now { stalls + 1 } else { 0 };
            self.state.now = next;
            self.step(budget, false);
        }
        self.is_draining = false;
        self.state.counts.held_over = self.state.queue.len() as u64;
        if self.state.queue.iter().any(|queued| queued.firing.and(queued.post.owner).is_some()) {
            self.note("owned timer held over");
        }
        mem::take(&mut self.state.counts)
    }

    /// `stalls` is how many steps in a row have added no time.
    fn next_stop(&self, end: u64, stalls: u32, budget: &Budget) -> Option<u64> {
        let (state, now) = (&self.state, self.state.now);
        let waiting = state.timers.iter().filter(|t| !t.is_every_drain && state.to_come(t) > 0);
        let is_spent =
            budget.ordinary == 0 || budget.urgent == 0 && state.queue.iter().any(|q| q.is_urgent);
        let dues = waiting.map(|timer| timer.due.max(now)).filter(|_| !is_spent);
        let stops = dues.filter(|&due| due <= end && (due > now || stalls < self.setup.max_rounds));
        stops.min().or((now < end).then_some(end))
    }

    fn step(&mut self, budget: &mut Budget, is_new_frame: bool) {
        for (queued, is_cooldown) in self.fire(is_new_frame) {
            let is_full = self.state.queue.len() >= self.setup.max_queued + self.setup.max_timers;
            if is_cooldown {
                self.spend(queued);
            } else if self.is_expired(&queued) {
                self.spend(queued);
                self.bury(queued.post, DeadReason::Expired);
            } else if is_full {
                self.spend(queued);
                self.bury(queued.post, DeadReason::QueueFull);
            } else {
                let repeats = self.repeats_at_once(&queued, budget);
                self.state.queue.push(Queued { repeats, ..queued });
            }
        }
        for _ in 0..self.setup.max_rounds {
            let mut mail = Vec::new();
            if let (true, Some(note)) = (mem::take(&mut self.state.is_owed), self.last(NEWS)) {
                self.note("last value for the inbox");
                mail.push(Queued {
                    is_last_value: true,
                    ..Queued::new(Post::plain(INBOX.into(), note), None)
                });
            }
            self.take(true, &mut budget.urgent, &mut mail);
            self.take(false, &mut budget.ordinary, &mut mail);
            if !mail.is_empty() {
                self.round(mail);
            }
        }
    }

    /// Whether an occurrence is sure of the first round, with more to come. It then stays a repeat's,
    /// even if the rest find the queue full and end the timer.
    fn repeats_at_once(&self, new: &Queued, budget: &Budget) -> bool {
        let State { queue, timers, .. } = &self.state;
        let follows = queue.iter().any(|old| old.timer() == new.timer() && !old.repeats);
        let has_more =
            timers.iter().any(|t| Some(t.id) == new.timer() && self.state.to_come(t) > 1);
        has_more && !follows && !new.is_urgent && queue.len() < budget.ordinary
    }

    fn take(&mut self, urgent: bool, budget: &mut usize, mail: &mut Vec<Queued>) {
        while *budget > 0
            && let Some(index) = self.state.queue.iter().position(|q| q.is_urgent == urgent)
        {
            let queued = self.state.queue.remove(index);
            let repeats = self.spend(queued) || queued.repeats;
            if self.is_expired(&queued) {
                self.note("expired in the queue");
                self.bury(queued.post, DeadReason::Expired);
            } else {
                *budget -= 1;
                mail.push(Queued { repeats, ..queued });
            }
        }
    }

    fn is_expired(&self, &Queued { post, firing, since, .. }: &Queued) -> bool {
        let is_past = |start| post.expires_after.is_some_and(|span| self.state.now > start + span);
        match firing {
            Some((_, due)) => post.every != Some(0) && is_past(due),
            None => self.state.frame > since.1 && is_past(since.0),
        }
    }

    /// Counts an occurrence as over. Returns whether its timer goes on.
    fn spend(&mut self, queued: Queued) -> bool {
        let timers = &mut self.state.timers;
        let Some(timer) = timers.iter_mut().find(|t| Some(t.id) == queued.timer()) else {
            return false;
        };
        timer.times = timer.times.map(|times| times - 1);
        let goes_on = timer.times != Some(0);
        timers.retain(|timer| timer.times != Some(0));
        goes_on
    }

    /// Everything that is due, in order, and whether it is the end of a cooldown.
    fn fire(&mut self, is_new_frame: bool) -> Vec<(Queued, bool)> {
        let (state, mut mail) = (&mut self.state, Vec::new());
        for index in 0..state.timers.len() {
            let to_come = state.to_come(&state.timers[index]);
            let timer = &mut state.timers[index];
            if timer.due > state.now || (timer.is_every_drain && !is_new_frame) {
                continue;
            }
            let (first, period) = (timer.due, timer.post.every.unwrap_or(0));
            let count = to_come.min((state.now - first).checked_div(period).unwrap_or(0) + 1);
            let kept = count.min(self.setup.max_catch_up.into());
            let nth = |n| Queued::new(timer.post, Some((timer.id, first + n * period)));
            mail.extend((0..kept).map(|n| (nth(n), timer.is_cooldown())));
            state.counts.skipped += count - kept;
            timer.times = timer.times.map(|times| times - (count - kept) as u32);
            if count < to_come {
                timer.due += count * period;
                timer.is_every_drain = period == 0;
            }
        }
        mail.sort_by_key(|(queued, _)| queued.firing.map(|(_, due)| due));
        mail
    }
}
