//! Making a round of the queue: cutting it at the budget, and merging letters by their keys.

use super::ledger::Opened;
use super::{DrainScratch, Ledger, due_timers};
use crate::mail::{Deadline, Detail, Envelope, Extras, Header, Hold, Keep, Queue, Waiting};
use crate::state::BusState;
use crate::trace::Tracer;
use crate::{DeadReason, Fate};

/// How many more messages a drain may deliver.
pub(super) struct Budget {
    pub(super) ordinary: usize,
    pub(super) urgent: usize,
}

/// Fills the empty round: with last values, urgent mail, and then the rest. Returns how many of its
/// messages are held-over timers.
#[inline]
pub(super) fn take<M, L>(
    state: &mut BusState<M, L>,
    ledger: &mut Ledger<M>,
    scratch: &mut DrainScratch<M>,
    budget: &mut Budget,
) -> usize {
    let is_plain = !state.queue.has_special() && !state.topics.owes_any();
    if is_plain && state.queue.take_all(&mut scratch.round, budget.ordinary) {
        budget.ordinary -= scratch.round.len();
        return 0;
    }
    take_one_by_one(state, ledger, scratch, budget)
}

#[inline(never)]
fn take_one_by_one<M, L>(
    state: &mut BusState<M, L>,
    ledger: &mut Ledger<M>,
    DrainScratch { round, blocks, spare, .. }: &mut DrainScratch<M>,
    budget: &mut Budget,
) -> usize {
    blocks.splice(&mut state.queue.tail_mut().0.mail, spare);
    let mut builder = RoundBuilder { state, ledger, round, timers: 0 };
    if builder.state.topics.owes_any() {
        builder.add_last_values();
    }
    while budget.urgent > 0
        && let Some(waiting) =
            builder.state.queue.pop_urgent(|hold| builder.state.timers.is_held(hold))
    {
        budget.urgent -= usize::from(builder.add(waiting));
    }
    let before = builder.round.len();
    if builder.state.queue.append_all(builder.round, budget.ordinary) {
        budget.ordinary -= builder.round.len() - before;
    }
    while budget.ordinary > 0
        && let Some(waiting) = builder.state.queue.pop(|hold| builder.state.timers.is_held(hold))
    {
        budget.ordinary -= usize::from(builder.add(waiting));
    }
    builder.timers
}

struct RoundBuilder<'a, M, L> {
    state: &'a mut BusState<M, L>,
    ledger: &'a mut Ledger<M>,
    round: &'a mut Vec<Envelope<M>>,
    timers: usize,
}

impl<M, L> RoundBuilder<'_, M, L> {
    /// They go first, so that no newer value is followed by an older one.
    #[cold]
    fn add_last_values(&mut self) {
        let BusState { queue, topics, kept, .. } = self.state;
        for (id, topic) in topics.take_owed() {
            let Some((last, clone)) = kept.last(topic).zip(kept.clone_message) else { continue };
            let Some(message) = self.ledger.faults.guard(|| clone(&last.message)) else { continue };
            let extras =
                Extras { detail: Detail::LastValue(topic), ..Extras::blank(last.header.sender()) };
            let header = Header::new(id.into(), None).with(Header::HARMLESS);
            self.round.push(Envelope { header: queue.attach(header, extras), message });
        }
    }

    /// False if it did not become part of the round.
    #[inline(always)]
    fn add(&mut self, waiting: Waiting<Envelope<M>>) -> bool {
        let envelope = match waiting {
            Waiting::Mail(envelope) if self.state.queue.may_expire() => {
                self.unless_expired(envelope)
            }
            Waiting::Mail(envelope) => Some(envelope),
            Waiting::Timer(hold) => self.fire(hold),
        };
        envelope.map(|envelope| self.round.push(envelope)).is_some()
    }

    #[inline(never)]
    fn unless_expired(&mut self, envelope: Envelope<M>) -> Option<Envelope<M>> {
        let BusState { queue, timers, counters, .. } = self.state;
        let extras = envelope.header.read(queue.extras());
        let has_passed = |Deadline { clock, at, frame }| {
            counters.frame > frame && timers.now_on(clock).is_some_and(|now| now > at)
        };
        if !extras.marks().deadline.is_some_and(has_passed) {
            return Some(envelope);
        }
        queue.forget_keyed(extras.marks().key.is_some().into());
        let opened = self.ledger.open_queued(envelope, extras);
        self.ledger.dead_letter(opened, DeadReason::Expired);
        None
    }

    fn fire(&mut self, hold: Hold) -> Option<Envelope<M>> {
        let BusState { queue, timers, .. } = self.state;
        let is_expired = timers.is_expired(hold.clock, hold.due, timers.specials.of(hold.id).life);
        let (mut envelope, firing) = timers.fire_held(hold, &mut self.ledger.faults)?;
        let extras = due_timers::extras_of(&envelope, firing, self.ledger);
        if is_expired {
            self.ledger.dead_letter(Opened::new(envelope, extras), DeadReason::Expired);
            return None;
        }
        envelope.header = queue.attach(envelope.header, extras);
        self.timers += 1;
        Some(envelope)
    }
}

/// Leaves one of all the waiting letters for each address and key.
pub(super) fn merge_waiting<M>(queue: &mut Queue<M>, ledger: &mut Ledger<M>) {
    queue.merge_waiting(|envelope, extras| {
        let opened = ledger.open_queued(envelope, extras);
        ledger.discard(opened, Fate::Merged)
    });
}

/// Leaves one of the round's immediate letters for each address and key.
pub(super) fn merge_keyed<M>(
    queue: &mut Queue<M>,
    ledger: &mut Ledger<M>,
    DrainScratch { round, survivors, .. }: &mut DrainScratch<M>,
) {
    let extras = queue.extras();
    let key_of = |envelope: &Envelope<M>| {
        let (key, keep) = extras[envelope.header.extras_index()?].marks().key?;
        Some(((envelope.header.to(), key), keep))
    };
    survivors.clear();
    let mut keyed = 0;
    for (index, envelope) in round.iter().enumerate() {
        let Some((key, keep)) = key_of(envelope) else { continue };
        keyed += 1;
        let survivor = survivors.entry(key).or_insert(index);
        if keep == Keep::Latest {
            *survivor = index;
        }
    }
    let mut indices = 0..;
    let is_merged = |envelope: &mut Envelope<M>| {
        let index = indices.next();
        key_of(envelope).is_some_and(|(key, _)| survivors.get(&key).copied() != index)
    };
    for envelope in round.extract_if(.., is_merged) {
        let extras = envelope.header.read(extras);
        let opened = ledger.open_queued(envelope, extras);
        ledger.discard(opened, Fate::Merged);
    }
    queue.forget_keyed(keyed);
}

/// Gives a tag to the round's mail that was queued before the trace began, and notes its keys.
pub(super) fn tag_all<M>(round: &mut [Envelope<M>], queue: &mut Queue<M>, tracer: &mut Tracer<M>) {
    for Envelope { header, .. } in round {
        let extras = header.read(queue.extras());
        let tag = extras.tag.unwrap_or_else(|| tracer.new_tag(None));
        if extras.tag.is_none() {
            *header = queue.attach(*header, Extras { tag: Some(tag), ..extras });
        }
        if let Some(key) = tracer.take_key(&extras) {
            tracer.note_round_key(tag.id, key);
        }
    }
}
