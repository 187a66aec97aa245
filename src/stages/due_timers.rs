//! Queueing the timers that are due.

use super::ledger::Opened;
use super::{DrainScratch, Ledger};
use crate::mail::{Detail, Envelope, Extras, Firing, Queue};
use crate::timer::{DueList, Occurrence, Timers};
use crate::util::span;
use crate::{Clock, DeadReason};

/// Queues the due timers of every clock, with this much `budget` left. Returns how many occurrences
/// it queued.
#[inline]
pub(super) fn queue_all<M>(
    timers: &mut Timers<M>,
    queue: &mut Queue<M>,
    ledger: &mut Ledger<M>,
    scratch: &mut DrainScratch<M>,
    (budget, is_new_frame): (usize, bool),
) -> usize {
    span!("timers");
    let before = queue.len();
    let mut next = Some(Clock::BUS);
    while let Some(clock) = next {
        let due = timers.collect_due(clock, &mut scratch.due, is_new_frame);
        if due > 0 {
            scratch.mail_usage.note(due);
            // An accepted timer has its own allowance, so a flood of mail cannot push it out.
            let ceiling =
                ledger.limits.max_queued + ledger.limits.max_timers - scratch.blocks.len();
            queue_clock(timers, queue, ledger, clock, &mut scratch.due, (budget, ceiling));
        }
        next = timers.next_clock(clock);
    }
    queue.len() - before
}

/// Past `budget` an occurrence is held over, and past `ceiling` it is a dead letter.
#[inline(never)]
fn queue_clock<M>(
    timers: &mut Timers<M>,
    queue: &mut Queue<M>,
    ledger: &mut Ledger<M>,
    clock: Clock,
    list: &mut DueList,
    (budget, ceiling): (usize, usize),
) {
    if !ledger.is_tracing() {
        let room = budget.min(ceiling).saturating_sub(queue.len());
        timers.fire_plain(clock, list, room, (queue, &mut ledger.faults));
    }
    let mut dead_letter_room = ledger.refused_worth_keeping();
    while let Some(next) = timers.next_occurrence(clock, list, ledger.limits.max_catch_up) {
        let ahead = queue.len();
        if !timers.specials.is_empty()
            && take_special(timers, queue, ledger, (clock, next), ceiling)
        {
            continue;
        }
        if (budget..ceiling).contains(&ahead) {
            queue.push_held(timers.hold(next), false);
        } else if ahead >= ceiling && dead_letter_room == 0 && timers.repeats(next) {
            let dropped = timers
                .drop_occurrences(next, list, |id, last| ledger.forget_timer(id, last.message));
            ledger.count_unseen_dead(dropped);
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
    report.skipped = report.skipped.saturating_add(list.finish());
}

/// Deals with the end of a cooldown, or with an occurrence that is too late, is urgent or has to
/// follow one that is held over. False for any other.
#[inline(never)]
fn take_special<M>(
    timers: &mut Timers<M>,
    queue: &mut Queue<M>,
    ledger: &mut Ledger<M>,
    (clock, next): (Clock, Occurrence),
    ceiling: usize,
) -> bool {
    let special = timers.special(next);
    if special.is_cooldown || timers.is_expired(clock, next.due(), special.life) {
        match timers.fire(next, &mut ledger.faults) {
            Some((copy, firing)) if special.is_cooldown => {
                ledger.forget_timer(firing.id, copy.message)
            }
            Some((envelope, firing)) => {
                let extras = extras_of(&envelope, firing, ledger);
                ledger.dead_letter(Opened::new(envelope, extras), DeadReason::Expired);
            }
            None => {}
        }
        return true;
    }
    // A count is spent in order, or an occurrence other than the last would end the repeat.
    let follows = special.times.is_some() && timers.is_waiting(next);
    let is_queued = (special.is_urgent || follows) && queue.len() < ceiling;
    if is_queued {
        queue.push_held(timers.hold(next), special.is_urgent);
    }
    is_queued
}

/// The extras for one occurrence of a timer.
#[inline(always)]
pub(super) fn extras_of<M>(
    envelope: &Envelope<M>,
    firing: Firing,
    ledger: &mut Ledger<M>,
) -> Extras {
    let tag = ledger
        .tracer
        .as_mut()
        .map(|tracer| tracer.timer_tag(firing.id, firing.key, firing.repeats));
    Extras { from: envelope.header.sender(), tag, detail: Detail::Timer(firing) }
}
