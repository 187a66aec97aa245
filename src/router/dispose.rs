//! Emptying a round that has been delivered: inbox mail, dead letters, and the trace of its calls.

use std::time::Duration;

use super::{Opened, Router};
use crate::mail::{Envelope, Firing, Header};
use crate::round::{Desk, Leftover, Outcome, Why};
use crate::{Address, DeadReason, Fate, Inbox, ListenerId, Mail, Time, Topic};

impl<M, L> Router<M, L> {
    /// Returns how many messages it put in inboxes.
    #[inline]
    pub(crate) fn dispose(&mut self, round: &mut Vec<Envelope<M>>, desk: &mut Desk) -> u64 {
        if !desk.panics.is_empty() {
            desk.panics.drain(..).for_each(|(_, panic)| self.faults.add(panic));
        }
        if self.tracer.is_some() {
            self.trace_calls(round, desk);
        }
        if !desk.leftovers.is_empty() {
            self.splice_into(round);
            return self.dispose_leftovers(round, &desk.leftovers);
        }
        if self.blocks.len() > 0 {
            self.blocks.discard(round, &mut self.faults);
        }
        self.faults.clear(round);
        0
    }

    fn trace_calls(&mut self, round: &[Envelope<M>], desk: &Desk) {
        self.mail_usage.note(desk.marks.len());
        for mark in &desk.marks {
            let Envelope { header, message } = &round[mark.target.envelope];
            let (note, by) = (header.read(&self.state.queue.notes), mark.target.listener);
            self.trace(header.to(), &note, message, || match mark.outcome {
                Outcome::Handled => Fate::Delivered { by },
                Outcome::Unhandled => Fate::Unhandled { by },
                Outcome::Panicked => Fate::Panicked { by },
            });
            if let (Some(tracer), Some(tag)) = (&mut self.tracer, note.tag) {
                tracer.add_cause(mark.start, tag.id);
            }
        }
    }

    fn dispose_leftovers(&mut self, round: &mut Vec<Envelope<M>>, leftovers: &[Leftover]) -> u64 {
        self.mail_usage.note(leftovers.len());
        let (mut mail, mut next, mut inboxed) = (round.drain(..), 0, 0);
        for group in leftovers.chunk_by(|a, b| a.envelope == b.envelope) {
            self.faults.discard_all(mail.by_ref().take(group[0].envelope - next));
            next = group[0].envelope + 1;
            let envelope = mail.next().expect("a leftover is of this round");
            inboxed += match envelope.header.to() {
                Address::Listener(_) => self.dispose_direct(envelope, group[0].why),
                Address::Topic(topic) => self.dispose_published(envelope, topic, group),
            };
        }
        self.faults.discard_all(mail);
        inboxed
    }

    #[inline]
    fn dispose_direct(&mut self, envelope: Envelope<M>, why: Why) -> u64 {
        let (header, firing) = (envelope.header, self.firing(envelope.header));
        let opened = self.open(envelope);
        let repeat = firing.filter(|firing| firing.repeats).map(|firing| firing.id);
        match (why, repeat) {
            (Why::Inbox(id, inbox), _) => return self.store(opened, firing, id, inbox),
            (Why::Cancelled, None) => self.discard(opened, Fate::Cancelled),
            (Why::Replaced, None) => self.discard(opened, Fate::Merged),
            // A repeat is counted once, by the request that ends it.
            (Why::Cancelled | Why::Replaced, Some(_)) => self.faults.discard(opened.message),
            (Why::Nobody | Why::Missed, None) => self.lose(opened, header, DeadReason::NoListener),
            (Why::Nobody | Why::Missed, Some(id)) => match self.state.timers.end(id) {
                Some(ended) => {
                    let original = self.close_timer(ended);
                    self.faults.discard(original.message);
                    self.lose(opened, header, DeadReason::NoListener);
                }
                None => self.faults.discard(opened.message),
            },
        }
        0
    }

    fn dispose_published(
        &mut self,
        envelope: Envelope<M>,
        topic: Topic,
        group: &[Leftover],
    ) -> u64 {
        let (header, firing) = (envelope.header, self.firing(envelope.header));
        let opened = self.open(envelope);
        let missed = group.iter().filter(|leftover| leftover.why == Why::Missed).count();
        if group[0].why == Why::Nobody || missed == self.state.topics.subscribers(topic).len() {
            self.lose(opened, header, DeadReason::NoSubscribers);
            return 0;
        }
        let mut inboxed = 0;
        for leftover in group {
            if let Why::Inbox(id, inbox) = leftover.why {
                let clone = self.state.inboxes.clone_message.expect("set when an inbox subscribes");
                if let Some(message) = self.faults.guard(|| clone(&opened.message)) {
                    inboxed += self.store(Opened { message, ..opened }, firing, id, inbox);
                }
            }
        }
        self.faults.discard(opened.message);
        inboxed
    }

    #[inline]
    fn firing(&self, header: Header) -> Option<Firing> {
        self.state.queue.notes[header.extras_index()?].firing().copied()
    }

    /// Ends a message that found nobody.
    fn lose(&mut self, opened: Opened<M>, header: Header, reason: DeadReason) {
        if header.has(Header::HARMLESS) {
            self.discard(opened, Fate::Dead(reason));
        } else {
            self.bury(opened, reason);
        }
    }

    /// Returns 1 if the inbox had room.
    #[inline]
    fn store(
        &mut self,
        opened: Opened<M>,
        firing: Option<Firing>,
        id: ListenerId,
        inbox: u32,
    ) -> u64 {
        if self.state.inboxes.mail(inbox).len() >= self.limits.max_mail {
            self.bury(Opened { to: id.into(), ..opened }, DeadReason::InboxFull);
            return 0;
        }
        if self.tracer.is_some() {
            self.trace_opened(&opened, Fate::Inboxed { inbox: Inbox(id) });
        }
        let due = match firing {
            Some(firing) => Time::join(firing.clock, firing.due),
            None => Time::Bus(Duration::from_nanos(self.state.timers.now())),
        };
        let Opened { to, from, message, .. } = opened;
        self.state.inboxes.push(inbox, Mail { to, from, due, frame: self.state.frame, message });
        1
    }
}
