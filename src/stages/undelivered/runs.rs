//! Messages that follow each other to inboxes or to one address, and their fast paths.
//!
//! Such a path stops at the first envelope with extras: a timer, a marked letter, or any under a trace.

use std::vec::Drain;

use super::{Disposal, Opened, arrival_of, found_nobody, mail_of};
use crate::deliver::Reason;
use crate::mail::{Envelope, Extras};
use crate::state::BusState;
use crate::util::prefetch_ahead;
use crate::{Address, DeadReason, Mail, Topic};

/// An inbox's buffer is fetched this many messages before its turn.
const LOOKAHEAD: usize = 16;
/// Mail for one inbox is counted and then moved, this much at a time so that it stays in the cache.
const STRETCH: usize = 256;

impl<M, L> Disposal<'_, M, L> {
    /// Disposes of the next `count` messages, which are for inboxes. Returns how many those took.
    #[inline(never)]
    pub(super) fn inbox_run(&mut self, mail: &mut Drain<'_, Envelope<M>>, count: usize) -> u64 {
        let arrival = arrival_of(self.state, None);
        let (rest, mut inboxed) = (mail.len() - count, 0);
        while let next @ [first, ..] = &mail.as_slice()[..mail.len() - rest] {
            let BusState { listeners, inboxes, .. } = self.state;
            let inbox_of = |envelope: &Envelope<M>| listeners.inbox(envelope.header.receiver()?);
            prefetch_ahead(next, 0);
            if let Some(later) = next.get(LOOKAHEAD).and_then(inbox_of) {
                inboxes.mail(later).prefetch();
            }
            let inbox = inbox_of(first).expect("only the owner removes one");
            let room = self.ledger.limits.max_mail.saturating_sub(inboxes.mail(inbox).len());
            let is_plain = |Envelope { header, .. }: &&Envelope<M>| {
                header.has_address_of(first.header) && header.extras_index().is_none()
            };
            let plain = next.iter().take(room.min(STRETCH)).take_while(is_plain).count();
            if plain == 0 {
                inboxed += self.next(mail, Reason::Inbox(inbox));
                continue;
            }
            inboxes.extend(
                inbox,
                arrival,
                (0..plain).map(|_| mail.next().expect("it was just seen")),
            );
            inboxed += plain as u64;
        }
        inboxed
    }

    /// Disposes of the next `count` messages, which have one address and no listener or inbox there.
    #[inline(never)]
    pub(super) fn missed_run(&mut self, mail: &mut Drain<'_, Envelope<M>>, mut count: usize) {
        let to = mail.as_slice()[0].header.to();
        while count > 0 {
            count -= match to {
                Address::Topic(topic) => {
                    let shown = self.show_run(&mail.as_slice()[..count], topic);
                    self.bury_unheard(mail, shown);
                    shown
                }
                _ => self.give_run(mail, count, to),
            };
            if count > 0 {
                self.next(mail, Reason::Nobody);
                count -= 1;
            }
        }
    }

    /// Moves up to `most` messages to the receiver at `to`, if there is one. Returns how many.
    fn give_run(&mut self, mail: &mut Drain<'_, Envelope<M>>, most: usize, to: Address) -> usize {
        let Some(mut receiver) = self.locals.sole_receiver(to) else { return 0 };
        let label = mail_of(self.state, (to, None), None, ());
        for given in 0..most {
            prefetch_ahead(mail.as_slice(), 0);
            if mail.as_slice()[0].header.extras_index().is_some() || !receiver.takes_mail() {
                return given;
            }
            let Envelope { header, message } = mail.next().expect("it was just seen");
            receiver.give(Mail { from: header.sender(), ..label.with(message) });
        }
        most
    }

    /// Clones the first messages of `mail` for a receiver, if they are for `topic` and nothing else
    /// watches it. Returns how many.
    pub(super) fn show_run(&mut self, mail: &[Envelope<M>], topic: Topic) -> usize {
        if !self.watches_topics || self.keeps(topic) {
            return 0;
        }
        let Some(mut receiver) = self.locals.sole_receiver(topic.into()) else { return 0 };
        let label = mail_of(self.state, (topic.into(), None), None, ());
        for (shown, Envelope { header, message }) in mail.iter().enumerate() {
            prefetch_ahead(mail, shown);
            let is_plain = header.topic() == Some(topic) && header.extras_index().is_none();
            if !is_plain || !receiver.takes_mail() {
                return shown;
            }
            receiver.show(&Mail { from: header.sender(), ..label.with(message) });
        }
        mail.len()
    }

    /// Ends the next `count` messages, which have no extras and of whose topic the simulation knows
    /// no subscriber.
    fn bury_unheard(&mut self, mail: &mut Drain<'_, Envelope<M>>, count: usize) {
        let mut mail = mail.take(count);
        while self.ledger.refused_worth_keeping() > 0
            && let Some(envelope) = mail.next()
        {
            let header = envelope.header;
            let opened = Opened::new(envelope, Extras::blank(header.sender()));
            found_nobody(self.ledger, opened, header, DeadReason::NoSubscribers);
        }
        if mail.len() > 0 {
            self.ledger.count_unseen_dead(mail.len() as u64);
            self.ledger.faults.discard_all(mail);
        }
    }
}
