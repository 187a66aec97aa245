//! Queueing the timers that are due.

use std::mem;

use super::ledger::Opened;
use super::{DrainScratch, Ledger};
use crate::mail::{Detail, Envelope, Extras, Firing, Queue};
use crate::state::Limits;
use crate::timer::{DueList, Timers};
use crate::util::span;
use crate::{Clock, DeadReason};

/// Queues the due timers of every clock. Returns how many occurrences it queued.
#[inline]
pub(super) fn queue_all<M>(
    timers: &mut Timers<M>,
    queue: &mut Queue<M>,
    ledger: &mut Ledger<M>,
    scratch: &mut DrainScratch<M>,
) -> usize {
    span!("timers");
    let before = queue.len();
    let mut next = Some(Clock::BUS);
    while let Some(clock) = next {
        let due = timers.collect_due(clock, &mut scratch.due);
        if due > 0 {
            scratch.mail_usage.note(due);
            // An accepted timer has its own allowance, so a flood of mail cannot push it out.
            let ceiling =
                ledger.limits.max_queued + ledger.limits.max_timers - scratch.blocks.len();
            queue_clock(timers, queue, ledger, clock, &mut scratch.due, ceiling);
        }
        next = timers.next_clock(clock);
    }
    queue.len() - before
}

/// Past the budget an occurrence is held over, and past `ceiling` it is a dead letter.
fn queue_clock<M>(
    timers: &mut Timers<M>,
    queue: &mut Queue<M>,
    ledger: &mut Ledger<M>,
    clock: Clock,
    list: &mut DueList,
    ceiling: usize,
) {
    let Limits { budget, max_catch_up, .. } = ledger.limits;
    if !ledger.is_tracing() {
        let room = budget.min(ceiling).saturating_sub(queue.len());
        timers.fire_plain(clock, list, room, queue);
    }
    let mut dead_letter_room = ledger.refused_worth_keeping();
    while let Some(next) = timers.next_occurrence(clock, list, max_catch_up) {
        let ahead = queue.len();
        if (budget..ceiling).contains(&ahead) {
            let (id, due) = timers.hold(next);
            queue.push_held(id, clock, due);
        } else if ahead >= ceiling && dead_letter_room == 0 && timers.repeats(next) {
            ledger.count_unseen_dead(1 + list.drop_later());
        } else if let Some((envelope, firing)) = timers.fire(next, &mut ledger.faults) {
            let extras = extras_of(&envelope, firing, ledger);
            if ahead < ceiling {
                queue.push_with(envelope, extras);
            } else {
                dead_letter_room = dead_letter_room.saturating_sub(1);
                ledger.dead_letter(Opened::new(envelope, extras), DeadReason::QueueFull);
            }
        }
    }
    let report = &mut ledger.results.next_report;
    report.skipped = report.skipped.saturating_add(mem::take(&mut list.skipped));
}

/// The extras for one occurrence of a timer.
#[inline(always)]
pub(super) fn extras_of<M>(
    envelope: &Envelope<M>,
    firing: Firing,
    ledger: &mut Ledger<M>,
) -> Extras {
    let tag = ledger.tracer.as_mut().map(|tracer| tracer.timer_tag(firing.id, firing.repeats));
    Extras { from: envelope.header.sender(), tag, detail: Detail::Timer(firing) }
}
