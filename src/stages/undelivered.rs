//! Emptying a round after its handlers have run: what they did not get goes to an inbox, or ends.

use std::time::Duration;

use super::ledger::Opened;
use super::schedule::Scheduler;
use super::{DrainScratch, Ledger};
use crate::deliver::{Outcome, Reason, Undelivered};
use crate::mail::{Envelope, Extras, Firing, Header};
use crate::state::BusState;
use crate::{Address, DeadReason, Fate, Inbox, ListenerId, Mail, Time, Topic};

/// Returns how many messages it put in inboxes.
#[inline]
pub(super) fn empty_round<M, L>(
    state: &mut BusState<M, L>,
    ledger: &mut Ledger<M>,
    scratch: &mut DrainScratch<M>,
) -> u64 {
    if !scratch.log.panics.is_empty() {
        scratch.log.panics.drain(..).for_each(|(_, panic)| ledger.faults.add(panic));
    }
    if ledger.is_tracing() {
        trace_calls(state.queue.extras(), ledger, scratch);
    }
    let DrainScratch { round, blocks, log, spare, mail_usage, .. } = scratch;
    if log.undelivered.is_empty() {
        if blocks.len() > 0 {
            blocks.discard(round, &mut ledger.faults);
        }
        ledger.faults.clear(round);
        return 0;
    }
    mail_usage.note(log.undelivered.len());
    blocks.splice(round, spare);
    Disposal { state, ledger }.all(round, &log.undelivered)
}

fn trace_calls<M>(extras: &[Extras], ledger: &mut Ledger<M>, scratch: &mut DrainScratch<M>) {
    scratch.mail_usage.note(scratch.log.calls.len());
    for call in &scratch.log.calls {
        let envelope = &scratch.round[call.target.envelope];
        let (extras, by) = (envelope.header.read(extras), call.target.listener);
        let fate = match call.outcome {
            Outcome::Handled => Fate::Delivered { by },
            Outcome::Unhandled => Fate::Unhandled { by },
            Outcome::Panicked => Fate::Panicked { by },
        };
        ledger.trace(envelope, &extras, fate);
        if let (Some(tracer), Some(tag)) = (&mut ledger.tracer, extras.tag) {
            tracer.add_cause(call.start, tag.id);
        }
    }
}

/// The parts that undelivered mail can change.
struct Disposal<'a, M, L> {
    state: &'a mut BusState<M, L>,
    ledger: &'a mut Ledger<M>,
}

/// Each method returns how many messages it put in inboxes.
impl<M, L> Disposal<'_, M, L> {
    fn all(&mut self, round: &mut Vec<Envelope<M>>, undelivered: &[Undelivered]) -> u64 {
        let (mut mail, mut next, mut inboxed) = (round.drain(..), 0, 0);
        for group in undelivered.chunk_by(|a, b| a.envelope == b.envelope) {
            self.ledger.faults.discard_all(mail.by_ref().take(group[0].envelope - next));
            next = group[0].envelope + 1;
            let envelope = mail.next().expect("the log is of this round");
            let (header, extras) =
                (envelope.header, envelope.header.read(self.state.queue.extras()));
            let (opened, firing) = (Opened::new(envelope, extras), extras.firing());
            inboxed += match header.to() {
                Address::Listener(_) => self.direct(opened, header, firing, group[0].reason),
                Address::Topic(topic) => self.published(opened, header, firing, (topic, group)),
            };
        }
        self.ledger.faults.discard_all(mail);
        inboxed
    }

    #[inline]
    fn direct(
        &mut self,
        opened: Opened<M>,
        header: Header,
        firing: Option<&Firing>,
        reason: Reason,
    ) -> u64 {
        let Self { state, ledger } = self;
        match (reason, firing.filter(|firing| firing.repeats)) {
            (Reason::Inbox(id, inbox), _) => return self.put_in_inbox(opened, firing, (id, inbox)),
            (Reason::Cancelled, None) => ledger.discard(opened, Fate::Cancelled),
            (Reason::Replaced, None) => ledger.discard(opened, Fate::Merged),
            // A repeat is counted once, by the request that ends it.
            (Reason::Cancelled | Reason::Replaced, Some(_)) => {
                ledger.faults.discard(opened.message)
            }
            (Reason::Nobody | Reason::Missed, None) => {
                found_nobody(ledger, opened, header, DeadReason::NoListener);
            }
            (Reason::Nobody | Reason::Missed, Some(repeat)) => match state.timers.end(repeat.id) {
                Some(ended) => {
                    let original = Scheduler::new(state, ledger).open_ended(ended);
                    ledger.faults.discard(original.message);
                    found_nobody(ledger, opened, header, DeadReason::NoListener);
                }
                None => ledger.faults.discard(opened.message),
            },
        }
        0
    }

    fn published(
        &mut self,
        opened: Opened<M>,
        header: Header,
        firing: Option<&Firing>,
        (topic, group): (Topic, &[Undelivered]),
    ) -> u64 {
        let missed = group.iter().filter(|entry| entry.reason == Reason::Missed).count();
        if group[0].reason == Reason::Nobody || missed == self.state.topics.subscribers(topic).len()
        {
            found_nobody(self.ledger, opened, header, DeadReason::NoSubscribers);
            return 0;
        }
        let mut inboxed = 0;
        for entry in group {
            if let Reason::Inbox(id, inbox) = entry.reason {
                let clone = self.state.inboxes.clone_message.expect("set when an inbox subscribes");
                if let Some(message) = self.ledger.faults.guard(|| clone(&opened.message)) {
                    inboxed += self.put_in_inbox(Opened { message, ..opened }, firing, (id, inbox));
                }
            }
        }
        self.ledger.faults.discard(opened.message);
        inboxed
    }

    #[inline]
    fn put_in_inbox(
        &mut self,
        opened: Opened<M>,
        firing: Option<&Firing>,
        (id, inbox): (ListenerId, u32),
    ) -> u64 {
        let BusState { inboxes, timers, counters, .. } = self.state;
        if inboxes.mail(inbox).len() >= self.ledger.limits.max_mail {
            self.ledger.dead_letter(Opened { to: id.into(), ..opened }, DeadReason::InboxFull);
            return 0;
        }
        self.ledger.trace_opened(&opened, Fate::Inboxed { inbox: Inbox(id) });
        let due = match firing {
            Some(firing) => Time::join(firing.clock, firing.due),
            None => Time::Bus(Duration::from_nanos(timers.now())),
        };
        let Opened { to, from, message, .. } = opened;
        inboxes.push(inbox, Mail { to, from, due, frame: counters.frame, message });
        1
    }
}

fn found_nobody<M>(ledger: &mut Ledger<M>, opened: Opened<M>, header: Header, reason: DeadReason) {
    if header.has(Header::HARMLESS) {
        ledger.discard(opened, Fate::Dead(reason));
    } else {
        ledger.dead_letter(opened, reason);
    }
}
