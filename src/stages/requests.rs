//! Applying sends and requests, whoever made them, within the limits.

use std::mem;
use std::ops::Range;

use super::ledger::Opened;
use super::schedule::{self, Scheduler};
use super::{DrainScratch, Ledger, membership};
use crate::lane::Lanes;
use crate::mail::{
    Deadline, Envelope, Extras, Item, Keep, Marks, Options, Outbox, Post, Queue, Request,
};
use crate::retime::{Select, Selection};
use crate::state::BusState;
use crate::time::NEVER;
use crate::trace::Actor;
use crate::{DeadReason, Fate, Key, Letter, TimerId};

/// Queues an immediate message, if there is room.
#[inline(always)]
pub(crate) fn enqueue<M>(queue: &mut Queue<M>, ledger: &mut Ledger<M>, envelope: Envelope<M>) {
    if queue.len() < ledger.limits.max_queued && !ledger.is_tracing() {
        queue.push(envelope);
    } else {
        enqueue_checked(queue, ledger, envelope);
    }
}

/// [`enqueue`] without its shortcut.
#[inline(never)]
fn enqueue_checked<M>(queue: &mut Queue<M>, ledger: &mut Ledger<M>, envelope: Envelope<M>) {
    match accept(queue, ledger, envelope, None) {
        Some((envelope, Extras { tag: None, .. })) => queue.push(envelope),
        Some((envelope, extras)) => queue.push_with(envelope, extras),
        None => {}
    }
}

/// Traces a message as sent, or makes it a dead letter if the queue is full.
#[inline(always)]
fn accept<M>(
    queue: &Queue<M>,
    ledger: &mut Ledger<M>,
    envelope: Envelope<M>,
    key: Option<Key>,
) -> Option<(Envelope<M>, Extras)> {
    let extras = ledger.first_extras(&envelope, key);
    if queue.len() >= ledger.limits.max_queued {
        ledger.dead_letter(Opened::new(envelope, extras), DeadReason::QueueFull);
        return None;
    }
    if let Some(tracer) = &mut ledger.tracer {
        let about = (extras.tag, extras.from, envelope.header.to());
        tracer.record_inline(about, (&envelope.message, None), Fate::Sent, &mut ledger.faults);
    }
    Some((envelope, extras))
}

/// Like [`enqueue`], with the letter's life and urgency, and with `keep` as the rule of its key.
#[inline(never)]
fn enqueue_letter<M, L>(
    state: &mut BusState<M, L>,
    ledger: &mut Ledger<M>,
    envelope: Envelope<M>,
    (options, keep): (&Options<M>, Option<Keep>),
) {
    let Options { key, life, life_clock: clock, is_urgent, .. } = *options;
    let deadline = match state.timers.now_on(clock) {
        _ if life == NEVER => None,
        Some(now) => {
            let frame = state.counters.frame + u64::from(!ledger.is_draining);
            Some(Deadline { clock, at: now.saturating_add(life), frame })
        }
        None => {
            let opened = ledger.open_new(envelope, options.used_key());
            return ledger.dead_letter(opened, DeadReason::NoClock);
        }
    };
    let Some((envelope, extras)) = accept(&state.queue, ledger, envelope, options.used_key())
    else {
        return;
    };
    if let (Some(tag), Some(tracer), None) = (extras.tag, &mut ledger.tracer, keep)
        && let Some(key) = options.used_key()
    {
        tracer.note_cooldown_key(tag.id, key);
    }
    let detail = Marks::new(keep.map(|keep| (key, keep)), deadline).detail();
    state.queue.push_letter(envelope, Extras { detail, ..extras }, is_urgent);
}

/// Makes a timer of a letter, or queues it.
#[inline(always)]
pub(crate) fn post<M, L>(
    state: &mut BusState<M, L>,
    ledger: &mut Ledger<M>,
    letter: Letter<M>,
    id: Option<TimerId>,
) {
    match (id, letter.options.only_delay()) {
        (Some(id), Some(delay))
            if state.timers.len() < ledger.limits.max_timers && !ledger.is_tracing() =>
        {
            schedule::start_plain(&mut state.timers, id, delay, letter.envelope);
        }
        _ => post_checked(state, ledger, letter, id),
    }
}

/// [`post`] without its shortcut.
#[inline(never)]
pub(crate) fn post_checked<M, L>(
    state: &mut BusState<M, L>,
    ledger: &mut Ledger<M>,
    letter: Letter<M>,
    id: Option<TimerId>,
) {
    let (envelope, options) = (letter.envelope, &letter.options);
    match (id, options.owner()) {
        (Some(_), Some(owner)) if !state.listeners.may_own(owner) => {
            let opened = ledger.open_new(envelope, options.used_key());
            ledger.discard_by(opened, Fate::Cancelled, Some(Actor::Removed(owner)));
        }
        (Some(id), _) if options.is_cooldown() => {
            if let Some(envelope) =
                Scheduler::new(state, ledger).start_cooldown(id, envelope, options)
            {
                enqueue_letter(state, ledger, envelope, (options, None));
            }
        }
        (Some(id), _) => Scheduler::new(state, ledger).start(id, envelope, options),
        (None, _) => enqueue_letter(state, ledger, envelope, (options, options.keep)),
    }
}

/// False if the request changed nothing.
#[inline]
pub(crate) fn apply<M, L>(
    state: &mut BusState<M, L>,
    lanes: &mut Lanes<M>,
    ledger: &mut Ledger<M>,
    request: Request<M>,
) -> bool {
    let BusState { timers, topics, listeners, .. } = state;
    match request {
        Request::Post(Post { letter, id }) => post(state, ledger, letter, id),
        Request::Withdrawn(Post { letter, id }) => {
            let by = ledger.tracer.as_mut().map(|tracer| tracer.take_withdrawn(id));
            let opened = ledger.open_new(letter.envelope, letter.options.used_key());
            ledger.discard_by(opened, Fate::Cancelled, by);
        }
        Request::Cancel(id) => return Scheduler::new(state, ledger).cancel(lanes, id),
        Request::CancelKey(to, key) => {
            let ended = timers.end_key(to, key);
            return Scheduler::new(state, ledger).discard(ended, Some(key), Fate::Cancelled);
        }
        Request::CancelOwned(owner) => return Scheduler::new(state, ledger).cancel_owned(owner),
        Request::Retime(Select(Selection::Owner(owner)), _) if !listeners.may_own(owner) => {
            return false;
        }
        Request::Retime(timers, change) => {
            return Scheduler::new(state, ledger).retime(timers, change);
        }
        Request::Subscribe(id, topic, priority) => {
            return listeners.get(id).is_some() && state.subscribe(id, topic, priority);
        }
        Request::Unsubscribe(id, topic) => return topics.unsubscribe(id, topic),
        Request::Remove(id) => {
            let removed = membership::remove(state, ledger, id).map(|listener| (id, listener));
            state.listeners.removed.extend(removed);
        }
        // `membership::add_spawned` has dealt with it.
        Request::Spawn(_) => {}
        Request::Refused(envelope) => {
            let opened = ledger.open_new(envelope, None);
            ledger.results.next_report.refused += 1;
            ledger.dead_letter(opened, DeadReason::TooManyRequests);
        }
        Request::Unanswerable(envelope) => {
            let opened = ledger.open_new(envelope, None);
            ledger.dead_letter(opened, DeadReason::NoSender);
        }
    }
    true
}

/// Applies what was added to the queue's tail: its mail from `first` on, and its requests. Mail
/// from `cutoff` on is refused.
#[inline]
pub(crate) fn apply_added<M, L>(
    state: &mut BusState<M, L>,
    lanes: &mut Lanes<M>,
    ledger: &mut Ledger<M>,
    scratch: &mut DrainScratch<M>,
    Range { start: first, end: cutoff }: Range<usize>,
) {
    let queued = state.queue.len();
    let (outbox, _) = state.queue.tail_mut();
    scratch.mail_usage.note(queued + outbox.requests.len());
    let mail_can_stay = queued < ledger.limits.max_queued && !ledger.is_tracing();
    if mail_can_stay && outbox.requests.is_empty() {
        return;
    }
    let is_mail = |(_, request): &(_, Request<M>)| matches!(request, Request::Post(Post { id, letter }) if id.is_none() || letter.options.is_cooldown());
    if mail_can_stay && !outbox.requests.iter().any(is_mail) {
        let mut requests = mem::take(&mut outbox.requests);
        requests.drain(..).for_each(|(_, request)| _ = apply(state, lanes, ledger, request));
        state.queue.tail_mut().0.requests = requests;
        return;
    }
    // Plain mail is copied out only as far as it does not fit.
    let first = match outbox.requests.is_empty() && !ledger.is_tracing() {
        true => first.max(outbox.mail.len().saturating_sub(queued - ledger.limits.max_queued)),
        false => first,
    };
    let mut added = take_added(&mut state.queue, scratch, first);
    let actor = ledger.tracer.as_ref().map_or(Actor::Owner, |tracer| tracer.actor);
    for (before, item) in added.drain_in_order(first) {
        if let Some(tracer) = &mut ledger.tracer {
            tracer.find_cause(before);
        }
        match item {
            Item::Mail(envelope) if before.0 >= cutoff => {
                let opened = ledger.open_new(envelope, None);
                ledger.dead_letter(opened, DeadReason::QueueFull);
            }
            Item::Mail(envelope) => enqueue(&mut state.queue, ledger, envelope),
            Item::Request(request) => _ = apply(state, lanes, ledger, request),
        }
    }
    if let Some(tracer) = &mut ledger.tracer {
        tracer.end_round(actor);
    }
    return_buffers(&mut state.queue, scratch, added);
}

/// Takes back out of the queue what was added to its tail, to look at it item by item.
pub(crate) fn take_added<M>(
    queue: &mut Queue<M>,
    scratch: &mut DrainScratch<M>,
    first: usize,
) -> Outbox<M> {
    let (outbox, _) = queue.tail_mut();
    scratch.mail_usage.note(outbox.len());
    scratch.spare.extend(outbox.mail.drain(first..));
    Outbox { mail: mem::take(&mut scratch.spare), requests: mem::take(&mut outbox.requests) }
}

/// Keeps the buffers from [`take_added`], once they are empty.
pub(crate) fn return_buffers<M>(
    queue: &mut Queue<M>,
    scratch: &mut DrainScratch<M>,
    added: Outbox<M>,
) {
    (scratch.spare, queue.tail_mut().0.requests) = (added.mail, added.requests);
}
