//! Starting and ending timers.

use super::Ledger;
use super::ledger::Opened;
use crate::lane::Lanes;
use crate::mail::{Envelope, Extras, Keep, Queue};
use crate::state::Limits;
use crate::timer::{Ended, Place, Timers, Timing};
use crate::util::Faults;
use crate::{Clock, DeadReason, Fate, Letter, Time, TimerId};

/// Makes a timer of a delayed letter, unless it is merged or refused.
#[inline(always)]
pub(super) fn start<M>(
    timers: &mut Timers<M>,
    queue: &mut Queue<M>,
    ledger: &mut Ledger<M>,
    limits: &Limits,
    (id, letter): (TimerId, Letter<M>),
) {
    match letter.options.only_delay() {
        Some(delay) if timers.len() < limits.max_timers && !ledger.is_tracing() => {
            start_plain(timers, id, delay, letter.envelope);
        }
        _ => start_checked(timers, queue, ledger, limits, (id, letter)),
    }
}

/// The fast path: a delay on the bus's time, with no other option, no trace, and room to spare.
#[inline(always)]
pub(crate) fn start_plain<M>(
    timers: &mut Timers<M>,
    id: TimerId,
    delay: u64,
    envelope: Envelope<M>,
) {
    let due = timers.now().saturating_add(delay);
    let timing = Timing { id, clock: Clock::BUS, due, period: None, key: None };
    timers.insert(timing, Place::Wheel, envelope);
}

#[inline(never)]
fn start_checked<M>(
    timers: &mut Timers<M>,
    queue: &mut Queue<M>,
    ledger: &mut Ledger<M>,
    limits: &Limits,
    (id, letter): (TimerId, Letter<M>),
) {
    let extras = ledger.first_extras(&letter.envelope);
    let (clock, due) = match make_room(timers, queue, ledger, limits, &letter) {
        Ok(when) => when,
        Err(Fate::Dead(reason)) => {
            return ledger.dead_letter(Opened::new(letter.envelope, extras), reason);
        }
        Err(fate) => return ledger.discard(Opened::new(letter.envelope, extras), fate),
    };
    let Letter { envelope, options } = letter;
    if let (Some(tracer), Some(tag)) = (&mut ledger.tracer, extras.tag) {
        tracer.remember_timer(id, tag);
        ledger.trace(
            &envelope,
            &extras,
            Fate::Scheduled { timer: id, due: Time::join(clock, due) },
        );
    }
    if options.repeat.is_some() {
        timers.clone_message = options.repeat;
    }
    let period = options.repeat.map(|_| options.period);
    let key = options.keep.map(|_| options.key);
    timers.insert(Timing { id, clock, due, period, key }, Place::Wheel, envelope);
}

/// Ends the timer that `letter` replaces, if any. Returns the letter's clock and due time, or its
/// fate if it cannot become a timer.
#[inline]
fn make_room<M>(
    timers: &mut Timers<M>,
    queue: &mut Queue<M>,
    ledger: &mut Ledger<M>,
    limits: &Limits,
    letter: &Letter<M>,
) -> Result<(Clock, u64), Fate> {
    let when = when(timers, letter).map_err(Fate::Dead)?;
    let options = &letter.options;
    if options.equal.is_some() && is_duplicate(timers, &mut ledger.faults, letter) {
        return Err(Fate::Merged);
    }
    match options.keep {
        Some(Keep::First) if timers.key_due(letter.to(), options.key).is_some() => {
            return Err(Fate::Merged);
        }
        Some(Keep::Latest) => {
            let old = timers.end_key(letter.to(), options.key);
            discard(timers, queue, ledger, old, Fate::Merged);
        }
        Some(Keep::First) | None => {}
    }
    if timers.len() >= limits.max_timers {
        return Err(Fate::Dead(DeadReason::TooManyTimers));
    }
    Ok(when)
}

#[inline]
fn when<M>(timers: &Timers<M>, letter: &Letter<M>) -> Result<(Clock, u64), DeadReason> {
    let clock = letter.options.clock().ok_or(DeadReason::MixedClocks)?;
    let now = timers.now_on(clock).ok_or(DeadReason::NoClock)?;
    Ok((clock, letter.options.due(now)))
}

/// Whether a delayed letter is unique, and a pending timer is like it.
#[inline]
pub(crate) fn is_duplicate<M>(
    timers: &mut Timers<M>,
    faults: &mut Faults,
    letter: &Letter<M>,
) -> bool {
    let Letter { envelope, options } = letter;
    let (Some(equal), Ok(when)) = (options.equal, when(timers, letter)) else { return false };
    let equal = |other: &M| faults.guard(|| equal(other, &envelope.message)) == Some(true);
    timers.has_duplicate(envelope.header, when, options.window_on(when.0), equal)
}

/// Cancels a timer that is pending or still in its lane. False if it is neither.
#[inline]
pub(crate) fn cancel<M>(
    timers: &mut Timers<M>,
    queue: &mut Queue<M>,
    lanes: &mut Lanes<M>,
    ledger: &mut Ledger<M>,
    id: TimerId,
) -> bool {
    let ended = timers.end(id);
    discard(timers, queue, ledger, ended, Fate::Cancelled) || lanes.withdraw(id)
}

/// Counts and drops a timer that was ended early. False if there was none.
#[inline(always)]
pub(super) fn discard<M>(
    timers: &Timers<M>,
    queue: &mut Queue<M>,
    ledger: &mut Ledger<M>,
    ended: Option<Ended<M>>,
    fate: Fate,
) -> bool {
    let Some(ended) = ended else { return false };
    if ended.held == 0 && !ledger.is_tracing() {
        ledger.count(fate);
        ledger.faults.discard(ended.envelope.message);
    } else {
        let opened = open_ended(timers, queue, ledger, ended);
        ledger.discard(opened, fate);
    }
    true
}

/// Takes a timer that has ended out of the queue and the trace, and returns its message.
#[inline(never)]
pub(super) fn open_ended<M>(
    timers: &Timers<M>,
    queue: &mut Queue<M>,
    ledger: &mut Ledger<M>,
    Ended { id, envelope, held }: Ended<M>,
) -> Opened<M> {
    if held > 0 {
        queue.forget_held(held, |id| timers.is_held(id));
    }
    let tag = ledger.tracer.as_mut().map(|tracer| tracer.timer_tag(id, false));
    let extras = Extras { tag, ..Extras::blank(envelope.header.sender()) };
    Opened::new(envelope, extras)
}
