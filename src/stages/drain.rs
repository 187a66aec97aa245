//! The stages after intake, in their order.

use std::mem;
use std::sync::OnceLock;

use super::build_round::Budget;
use super::{
    DrainScratch, Ledger, Run, build_round, due_timers, membership, requests, undelivered,
};
use crate::deliver::{Delivered, Handlers, Room, Round, RoundKind, Shared, Spawner};
use crate::lane::Lanes;
use crate::local::Locals;
use crate::mail::Envelope;
use crate::state::BusState;
use crate::util::span;
use crate::{Address, Clock, ListenerId, Report};

/// Lends each stage the parts that it needs, for one call of the owner's that runs handlers.
pub(crate) struct Drain<'a, M, L> {
    pub(crate) state: &'a mut BusState<M, L>,
    pub(crate) lanes: &'a mut Lanes<M>,
    pub(crate) locals: &'a mut Locals<M>,
    pub(crate) ledger: &'a mut Ledger<M>,
    pub(crate) scratch: &'a mut DrainScratch<M>,
    pub(crate) handlers: &'a mut dyn Handlers<M, L>,
    pub(crate) spawner: &'a Option<Spawner<L>>,
}

impl<M, L> Drain<'_, M, L> {
    /// Counts a frame, adds `nanos` to the time, and delivers in rounds. With `is_exact`, it stops at
    /// each due time on the way.
    #[inline]
    pub(crate) fn run_stages(mut self, nanos: u64, is_exact: bool) -> Report {
        self.state.counters.frame += 1;
        self.ledger.is_draining = true;
        if !self.locals.is_empty() {
            self.locals.begin_drain(self.state, &mut self.ledger.tracer);
            self.locals.flush(&mut self.ledger.faults);
        }
        let limit = self.ledger.limits.budget;
        let budget = &mut Budget { ordinary: limit, urgent: limit };
        if is_exact {
            self.step_exactly(nanos, budget);
        } else {
            self.step(nanos, budget, true);
        }
        self.ledger.is_draining = false;
        self.state.queue.collect_extras();
        if self.scratch.count_drain() {
            self.handlers.shrink();
            self.scratch.shrink(self.state, self.lanes);
            self.locals.shrink();
        }
        self.ledger.count_panics();
        let results = &mut self.ledger.results;
        results.next_report.held_over = self.state.queue.len() as u64;
        results.last_report = mem::take(&mut results.next_report);
        results.last_report
    }

    /// Delivers one message at once, as a round of its own. Returns the listener that handled it,
    /// and whether an inbox took it.
    pub(crate) fn single(mut self, envelope: Envelope<M>) -> (Option<ListenerId>, bool) {
        if let Address::Topic(topic) = envelope.header.to() {
            let BusState { topics, listeners, .. } = self.state;
            topics.prepare_offer(topic, |id| listeners.inbox(id).is_none());
        }
        self.scratch.round.push(envelope);
        let (delivered, inboxed) = self.round(RoundKind::Single, 0);
        if self.ledger.is_tracing() {
            // The message's tag is among them.
            self.state.queue.collect_extras();
        }
        self.ledger.count_panics();
        (delivered.handled_by, inboxed > 0)
    }

    #[inline(never)]
    fn step_exactly(&mut self, nanos: u64, budget: &mut Budget) {
        let (mut run, mut is_new_frame) = (Run::new(self.state.timers.now(), nanos), true);
        while let Some(nanos) = run.next {
            self.step(nanos, budget, mem::take(&mut is_new_frame));
            let BusState { queue, timers, .. } = &*self.state;
            let urgent_waits = || queue.iter_urgent(|hold| timers.is_held(hold)).next().is_some();
            if budget.ordinary == 0 || budget.urgent == 0 && urgent_waits() {
                run.plan_last(timers.now());
            } else {
                run.plan(timers, self.ledger.limits.max_rounds);
            }
        }
    }

    /// Adds `nanos` to the time, and delivers what is waiting or due by then.
    #[inline(always)]
    fn step(&mut self, nanos: u64, budget: &mut Budget, is_new_frame: bool) {
        let BusState { timers, queue, .. } = self.state;
        timers.advance(Clock::BUS, nanos);
        let terms = (budget.ordinary, is_new_frame);
        let fired = due_timers::queue_all(timers, queue, self.ledger, self.scratch, terms);
        if self.state.has_mail() || self.scratch.blocks.len() > 0 {
            self.rounds(fired, budget);
        }
    }

    /// `fired` is how many timers in the queue have just come due.
    fn rounds(&mut self, mut fired: usize, budget: &mut Budget) {
        let frame = self.state.counters.frame;
        for number in 1..=self.ledger.limits.max_rounds {
            let (state, scratch) = (&mut *self.state, &mut *self.scratch);
            // With exact timing, the trace counts on from the rounds of earlier steps.
            let in_frame = self.ledger.results.next_report.rounds + 1;
            self.ledger.set_moment(frame, in_frame as u32);
            if self.ledger.limits.merges_waiting() && state.queue.has_keyed() {
                build_round::merge_waiting(&mut state.queue, self.ledger);
            }
            scratch.mail_usage.note(state.queue.len() + scratch.blocks.len());
            fired += build_round::take(state, self.ledger, scratch, budget);
            let queue = &mut state.queue;
            if scratch.blocks.len() == 0 && scratch.round.is_empty() {
                break;
            }
            if scratch.blocks.len() > 0 && (queue.has_keyed() || !self.handlers.takes_blocks()) {
                scratch.blocks.splice(&mut scratch.round, &mut scratch.spare);
            }
            if queue.has_keyed() {
                build_round::merge_keyed(queue, self.ledger, scratch);
            }
            span!("round", number, messages = scratch.round.len() + scratch.blocks.len());
            let kind = RoundKind::Numbered(number as usize - 1);
            let (delivered, inboxed) = self.round(kind, mem::take(&mut fired));
            let report = &mut self.ledger.results.next_report;
            report.rounds += 1;
            report.delivered += delivered.calls;
            report.unhandled += self.scratch.log.unhandled;
            report.inboxed += inboxed;
            self.state.queue.collect_extras();
            if !self.state.has_mail() {
                break;
            }
        }
        self.ledger.set_moment(frame, 0);
        self.state.queue.reuse(&mut self.scratch.round);
    }

    /// Delivers the mail in the scratch, of which so many are `timers`, and applies all that comes of
    /// it. Also returns how many messages went to inboxes.
    #[inline]
    fn round(&mut self, kind: RoundKind, timers: usize) -> (Delivered, u64) {
        let Self { state, lanes, locals, ledger, scratch, handlers, spawner } = self;
        if let Some(tracer) = &mut ledger.tracer {
            build_round::tag_all(&mut scratch.round, &mut state.queue, tracer);
        }
        scratch.log.reset(room(state, ledger, timers));
        let (outbox, extras) = state.queue.tail_mut();
        let first = outbox.mail.len();
        let shared = &Shared {
            extras,
            topics: &state.topics,
            timers: &state.timers,
            counters: state.counters,
            has_timers: timers > 0,
            trace: ledger.trace_capacity(),
            describe: ledger.tracer.as_ref().map(|tracer| &tracer.describe),
            listener_type: spawner.as_ref().map(|spawner| &spawner.listener_type),
            possible_mutes: OnceLock::new(),
        };
        let DrainScratch { round: mail, blocks, log, .. } = scratch;
        let listeners = &mut state.listeners;
        let delivered =
            handlers.deliver(Round { kind, mail, blocks, shared, listeners, outbox, log });
        state.counters.positions += delivered.positions;
        if let Some(hash_round) = ledger.hash_round {
            hash_round(&mut state.counters, (scratch, state.queue.extras()), lanes, ledger);
        }

        span!("settle");
        let inboxed = undelivered::empty_round(state, locals, ledger, scratch, kind);
        if let Some(spawner) = spawner
            && let Some(spawned) = scratch.log.spawned.take()
        {
            membership::add_spawned(state, *spawned, spawner);
        }
        let sends = first..send_cutoff(first, ledger);
        requests::apply_added(state, lanes, ledger, scratch, sends);
        (delivered, inboxed)
    }
}

/// The place in the tail from which a round's sends are refused even if there is room again. Without
/// it, all of a storm would have to be kept in case a cancel came.
#[inline]
fn send_cutoff<M>(first: usize, ledger: &Ledger<M>) -> usize {
    first.saturating_add(ledger.limits.max_queued).saturating_add(1024)
}

/// What the handlers of a round with this many `timers` may put in the queue's tail.
#[inline]
fn room<M, L>(state: &mut BusState<M, L>, ledger: &Ledger<M>, timers: usize) -> Room {
    let kept = ledger.refused_worth_keeping();
    let first = state.queue.tail_mut().0.mail.len();
    // A cancel can take timers out of the backlog, and so make room after sends were refused.
    let mail = match state.queue.has_backlog() {
        true => send_cutoff(first, ledger),
        false => ledger.limits.max_queued.max(first),
    };
    let mail = mail.saturating_add(kept);
    let requests = ledger.limits.requests(state.listeners.len + timers);
    Room { mail, requests, refused: kept, sees_all: true }
}
