//! Emptying a round after its handlers have run: what they did not get goes to an inbox, or ends.
//! This is also where local listeners and receivers hear it, and where topics keep their last value.

mod runs;
mod tracing;

use std::mem;
use std::time::Duration;
use std::vec::Drain;

use super::ledger::Opened;
use super::schedule::Scheduler;
use super::{DrainScratch, Ledger};
use crate::deliver::{Reason, RoundKind, Undelivered};
use crate::local::Locals;
use crate::mail::{Detail, Envelope, Extras, Firing, Header};
use crate::state::{Arrival, BusState};
use crate::trace::Actor;
use crate::{Address, DeadReason, Fate, Inbox, ListenerId, Mail, Time, Topic};

/// Returns how many messages it put in inboxes.
#[inline]
pub(super) fn empty_round<M, L>(
    state: &mut BusState<M, L>,
    locals: &mut Locals<M>,
    ledger: &mut Ledger<M>,
    scratch: &mut DrainScratch<M>,
    kind: RoundKind,
) -> u64 {
    let log = &mut scratch.log;
    if let Some((_, panic)) = log.first_panic.take() {
        ledger.faults.add_many(log.panics, panic.into_inner());
    }
    ledger.results.next_report.refused += log.overflow.refused;
    if log.overflow.dropped > 0 {
        ledger.count_unseen_dead(log.overflow.dropped);
    }
    if let Some(capacity) = ledger.trace_capacity() {
        // Describing a message can panic, so every `Dispatch` must describe the same ones.
        log.keep_latest_calls(capacity);
        tracing::trace_round(&state.queue, ledger, scratch);
    }
    let DrainScratch { round, blocks, log, spare, mail_usage, .. } = scratch;
    // An offer is for the one listener that takes it.
    let watches_topics = (!state.kept.is_empty() || locals.has_subscriptions())
        && matches!(kind, RoundKind::Numbered(_));
    if log.undelivered.is_empty() && !watches_topics {
        if blocks.len() > 0 {
            blocks.discard(round, &mut ledger.faults);
        }
        if mem::needs_drop::<M>() && log.nothing_to_drop {
            // This empties it without a look at each message.
            mem::forget(round.drain(..));
        }
        ledger.faults.clear(round);
        return 0;
    }
    mail_usage.note(log.undelivered.len());
    blocks.splice(round, spare);
    let inboxed = Disposal { state, locals, ledger, watches_topics }.all(round, &log.undelivered);
    locals.flush(&mut ledger.faults);
    inboxed
}

/// The parts that undelivered mail can change.
struct Disposal<'a, M, L> {
    state: &'a mut BusState<M, L>,
    locals: &'a mut Locals<M>,
    ledger: &'a mut Ledger<M>,
    /// Whether a topic's message may be wanted even after its subscribers have had it.
    watches_topics: bool,
}

/// A number that a method returns is how many messages it put in inboxes.
impl<M, L> Disposal<'_, M, L> {
    /// Empties the round: drops what was delivered, and passes on the rest.
    fn all(&mut self, round: &mut Vec<Envelope<M>>, undelivered: &[Undelivered]) -> u64 {
        let (mut mail, mut next, mut inboxed) = (round.drain(..), 0, 0);
        for &Undelivered { envelope: index, reason } in undelivered {
            self.delivered(&mut mail, index - next);
            let before = mail.len();
            match reason {
                Reason::NobodyForRun(count) => self.missed_run(&mut mail, count as usize),
                Reason::InboxRun(count) => inboxed += self.inbox_run(&mut mail, count as usize),
                _ => inboxed += self.next(&mut mail, reason),
            }
            next = index + before - mail.len();
        }
        let rest = mail.len();
        self.delivered(&mut mail, rest);
        inboxed
    }

    #[inline(always)]
    fn next(&mut self, mail: &mut Drain<'_, Envelope<M>>, reason: Reason) -> u64 {
        let envelope = mail.next().expect("the log is of this round");
        let (header, extras) = (envelope.header, envelope.header.read(self.state.queue.extras()));
        self.one(Opened::new(envelope, extras), header, &extras, reason)
    }

    /// Disposes of the next `count` messages, which their handlers got.
    #[inline]
    fn delivered(&mut self, mail: &mut Drain<'_, Envelope<M>>, count: usize) {
        if !self.watches_topics {
            return self.ledger.faults.discard_all(mail.take(count));
        }
        let rest = mail.len() - count;
        while let [first, ..] = &mail.as_slice()[..mail.len() - rest] {
            let Some(topic) = first.header.topic() else {
                self.ledger.faults.discard(mail.next());
                continue;
            };
            let shown = self.show_run(&mail.as_slice()[..mail.len() - rest], topic);
            if shown > 0 {
                self.ledger.faults.discard_all(mail.take(shown));
                continue;
            }
            let envelope = mail.next().expect("it was just seen");
            let extras = envelope.header.read(self.state.queue.extras());
            let opened = Opened::new(envelope, extras);
            self.show_to_locals(&opened, extras.firing(), topic);
            self.keep_or_drop(opened, topic);
        }
    }

    /// Puts one message in its inboxes, or ends it for `reason`.
    #[inline(always)]
    fn one(
        &mut self,
        mut opened: Opened<M>,
        header: Header,
        extras: &Extras,
        reason: Reason,
    ) -> u64 {
        let firing = extras.firing();
        let repeats = firing.is_some_and(|firing| firing.repeats);
        let ledger = &mut *self.ledger;
        match (reason, opened.to) {
            (Reason::Inbox(inbox), Address::Listener(id)) => {
                if let Detail::LastValue(topic) = extras.detail {
                    opened.to = topic.into();
                }
                return self.put_in_inbox(opened, firing, (id, inbox));
            }
            (Reason::Nobody, Address::Listener(id)) if id.is_local() => {
                let mail = mail_of(self.state, (opened.to, opened.from), firing, opened.message);
                self.locals.give(id, mail, (opened.tag, &mut ledger.tracer));
            }
            (
                Reason::Nobody | Reason::Subscribers { .. } | Reason::Dead(DeadReason::NoHandler),
                Address::Topic(topic),
            ) => return self.published(opened, header, firing, (topic, reason)),
            // A repeat is counted once, by the request that ends it.
            (Reason::Cancelled | Reason::Replaced, _) if repeats => {
                ledger.faults.discard(opened.message)
            }
            (Reason::Cancelled, _) => ledger.discard_muted(opened, Fate::Cancelled),
            (Reason::Replaced, _) => ledger.discard_muted(opened, Fate::Merged),
            (Reason::Stopped, _) => {
                // The trace has the interceptor's call.
                ledger.count(Fate::Cancelled);
                ledger.faults.discard(opened.message);
            }
            (Reason::Dead(DeadReason::NoHandler), _) => {
                found_nobody(ledger, opened, header, DeadReason::NoHandler)
            }
            (Reason::Dead(reason), _) => ledger.dead_letter(opened, reason),
            _ => self.end_with_receiver_or_owner(opened, header, firing, reason),
        }
        0
    }

    /// A topic's message that not every subscriber's handler got, or that has no subscriber.
    fn published(
        &mut self,
        opened: Opened<M>,
        header: Header,
        firing: Option<&Firing>,
        (topic, reason): (Topic, Reason),
    ) -> u64 {
        if self.watches_topics {
            self.show_to_locals(&opened, firing, topic);
        }
        let inboxed = match reason {
            Reason::Subscribers { missed, inboxes }
                if (missed as usize) < self.state.topics.subscribers(topic).len() =>
            {
                self.copy_to_inboxes(&opened, firing, (topic, inboxes))
            }
            _ if self.keeps(topic) => 0,
            _ => {
                let why =
                    if let Reason::Dead(why) = reason { why } else { DeadReason::NoSubscribers };
                found_nobody(self.ledger, opened, header, why);
                return 0;
            }
        };
        self.keep_or_drop(opened, topic);
        inboxed
    }

    fn show_to_locals(&mut self, opened: &Opened<M>, firing: Option<&Firing>, topic: Topic) {
        if self.locals.has_subscriptions() {
            let mail = mail_of(self.state, (opened.to, opened.from), firing, &opened.message);
            self.locals.publish(topic, &mail, (opened.tag, &mut self.ledger.tracer));
        }
    }

    fn keeps(&self, topic: Topic) -> bool {
        self.watches_topics && self.state.kept.keeps(topic)
    }

    fn keep_or_drop(&mut self, opened: Opened<M>, topic: Topic) {
        if !self.keeps(topic) {
            return self.ledger.faults.discard(opened.message);
        }
        self.ledger.trace_opened(&opened, Fate::Kept);
        let last = Envelope::new(opened.to, opened.from, opened.message);
        self.ledger.faults.discard(self.state.kept.entry(topic).replace(last));
    }

    /// A repeat ends here, and only the first of its occurrences in the round is counted.
    fn end_with_receiver_or_owner(
        &mut self,
        opened: Opened<M>,
        header: Header,
        firing: Option<&Firing>,
        reason: Reason,
    ) {
        let Self { state, ledger, .. } = self;
        if let Some(&Firing { id, key, repeats: true, .. }) = firing {
            let Some(ended) = state.timers.end(id) else {
                return ledger.faults.discard(opened.message);
            };
            let original = Scheduler::new(state, ledger).open_ended(ended, key);
            ledger.faults.discard(original.message);
        }
        match (reason, opened.to) {
            (Reason::OwnerGone, _) => {
                let owner = firing.and_then(Firing::owner).expect("it was found to be gone");
                ledger.discard_by(opened, Fate::Cancelled, Some(Actor::Removed(owner.into())));
            }
            (_, Address::Entity(_)) => found_nobody(ledger, opened, header, DeadReason::NoEntity),
            _ => found_nobody(ledger, opened, header, DeadReason::NoListener),
        }
    }

    /// Gives a clone to each of the topic's subscribers that is an inbox, as `left` of them are.
    fn copy_to_inboxes(
        &mut self,
        opened: &Opened<M>,
        firing: Option<&Firing>,
        (topic, mut left): (Topic, u32),
    ) -> u64 {
        let (mut inboxed, mut place) = (0, 0);
        while left > 0 {
            let places = &self.state.topics.subscribers(topic).places[place..];
            let is_inbox = |(passed, &id): (usize, &Option<ListenerId>)| {
                Some((passed, id?, self.state.listeners.inbox(id?)?))
            };
            let (passed, id, inbox) =
                places.iter().enumerate().find_map(is_inbox).expect("it was counted");
            (left, place) = (left - 1, place + passed + 1);
            let clone = self.state.inboxes.clone_message.expect("set when an inbox subscribes");
            if let Some(message) = self.ledger.faults.guard(|| clone(&opened.message)) {
                inboxed += self.put_in_inbox(Opened { message, ..*opened }, firing, (id, inbox));
            }
        }
        inboxed
    }

    #[inline]
    fn put_in_inbox(
        &mut self,
        opened: Opened<M>,
        firing: Option<&Firing>,
        (id, inbox): (ListenerId, u32),
    ) -> u64 {
        if self.state.inboxes.mail(inbox).len() >= self.ledger.limits.max_mail {
            self.ledger.dead_letter(Opened { to: id.into(), ..opened }, DeadReason::InboxFull);
            return 0;
        }
        self.ledger.trace_opened(&opened, Fate::Inboxed { inbox: Inbox(id) });
        let mail = mail_of(self.state, (opened.to, opened.from), firing, opened.message);
        self.state.inboxes.push(inbox, mail);
        1
    }
}

#[inline]
fn mail_of<M, L, T>(
    state: &BusState<M, L>,
    (to, from): (Address, Option<ListenerId>),
    firing: Option<&Firing>,
    message: T,
) -> Mail<T> {
    let Arrival { due, frame } = arrival_of(state, firing);
    Mail { to, from, due, frame, message }
}

#[inline]
fn arrival_of<M, L>(state: &BusState<M, L>, firing: Option<&Firing>) -> Arrival {
    let due = match firing {
        Some(firing) => Time::join(firing.clock, firing.due),
        None => Time::Bus(Duration::from_nanos(state.timers.now())),
    };
    Arrival { due, frame: state.counters.frame }
}

fn found_nobody<M>(ledger: &mut Ledger<M>, opened: Opened<M>, header: Header, reason: DeadReason) {
    if header.has(Header::HARMLESS) {
        ledger.discard(opened, Fate::Dead(reason));
    } else {
        ledger.dead_letter(opened, reason);
    }
}
