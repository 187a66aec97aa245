//! The model's drains, and the steps that they take through time.

use std::mem::take;

use tickbus::Report;

use super::super::call::Answer;
use super::queue::Budget;
use super::{END_OF_TIME, InLane, Model, Queued, later};

impl Model {
    /// What goes before and after one drain, or all the drains of a `run_for`.
    pub(super) fn frame(&mut self, drains: impl FnOnce(&mut Self) -> Report) -> Answer {
        self.state.removed.retain(|&(_, _, shown)| !shown);
        let report = drains(self);
        self.state.removed.iter_mut().for_each(|(_, _, shown)| *shown = true);
        Answer::Report(report)
    }

    pub(super) fn take_in_lanes(&mut self) {
        for lane in 0..self.lanes.len() {
            for item in take(&mut self.lanes[lane].items) {
                match item {
                    InLane::Letter(post, id) => self.take_in(post, id),
                    InLane::CancelledLetter => self.state.counts.cancelled += 1,
                    InLane::Cancel(id) => _ = self.cancel(id),
                    InLane::Retime(which, edit) => {
                        let applied = self.retime(which, edit);
                        self.note_if(applied, "retimed by a producer");
                    }
                }
            }
        }
    }

    pub(super) fn drain(&mut self, dt: u64, is_exact: bool) -> Report {
        self.take_in_lanes();
        self.open_lanes = Some(self.lanes.iter().filter(|lane| lane.open).count());
        self.drain_local(dt, is_exact)
    }

    pub(super) fn drain_local(&mut self, dt: u64, is_exact: bool) -> Report {
        self.state.frame += 1;
        let state = &self.state;
        self.locals
            .begin_drain(|topic| Some(state.arrival(&Queued::plain(state.last(topic)?.clone()))));

        let limit = self.setup.budget.unwrap_or(usize::MAX);
        let mut budget = Budget { ordinary: limit, urgent: limit };
        self.is_draining = true;
        if is_exact {
            self.step_exactly(dt, &mut budget);
        } else {
            self.step(dt, &mut budget, true);
        }
        self.is_draining = false;

        let mut report = take(&mut self.state.counts);
        report.held_over = self.state.queue.len() as u64;
        self.state.last_report = report;
        self.note_if(self.state.now == END_OF_TIME, "end of time");
        self.note_if(report.skipped > 0, "occurrences skipped");
        self.note_if(report.delivered >= 1000, "large drain");
        report
    }

    fn step(&mut self, dt: u64, budget: &mut Budget, is_new_frame: bool) {
        self.advance(None, dt);
        self.queue_due_timers(*budget, is_new_frame);
        self.run_rounds(budget);
    }

    fn step_exactly(&mut self, dt: u64, budget: &mut Budget) {
        let (end, mut is_new_frame) = (later(self.state.now, dt), true);
        self.visit_due_times(end, |model, dt| {
            model.note_if(dt > 0 && model.state.now + dt < end, "stopped at a due time");
            model.step(dt, budget, take(&mut is_new_frame));
            let urgent_waits = model.state.queue.iter().any(|queued| queued.is_urgent);
            budget.ordinary > 0 && !(budget.urgent == 0 && urgent_waits)
        });
        if self.state.now < end {
            self.note("budget ended exact timing");
            self.step(end - self.state.now, budget, false);
        }
    }

    pub(super) fn run_for(&mut self, span: u64) -> Report {
        let mut total = Report::default();
        self.visit_due_times(later(self.state.now, span), |model, dt| {
            total = sum(total, model.drain(dt, false));
            true
        });
        total
    }

    /// Takes a step of no time, one to each due time, and one to `end`, while `step` says to go on.
    fn visit_due_times(&mut self, end: u64, mut step: impl FnMut(&mut Self, u64) -> bool) {
        let mut dt = 0;
        while step(self, dt) {
            let now = self.state.now;
            for _ in 0..self.setup.max_rounds {
                if self.dues(None).any(|due| due <= now) && !step(self, 0) {
                    return;
                }
            }
            if now == end {
                return;
            }
            dt = self.dues(None).find(|&due| due > now).map_or(end, |due| due.min(end)) - now;
        }
    }
}

/// Adds up every count but `held_over`, which is the later report's.
fn sum(earlier: Report, mut later: Report) -> Report {
    macro_rules! add {
        ($($count:ident),*) => { $(later.$count = later.$count.saturating_add(earlier.$count);)* };
    }
    add!(delivered, unhandled, inboxed, dead, cancelled, merged, panicked, skipped, rounds);
    add!(refused);
    later
}
