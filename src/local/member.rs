//! One local listener or receiver, and what becomes of its mail.

use std::collections::VecDeque;

use super::Chute;
use super::channel::BusEnd;
use super::moving::StartUp;
use super::unconfirmed::{Stamp, Unconfirmed};
use crate::util::Faults;
use crate::{DeadReason, Fate, Inbox, ListenerId, Mail};

type Handler<M> = Box<dyn FnMut(Mail<&M>) + Send>;

pub(super) enum Kind<M> {
    Listener(Handler<M>),
    Receiver(BusEnd<M>),
    /// A receiver that was dropped. Its mail is still counted.
    Gone,
    /// The confirmed mail of an inbox that takes no other.
    Inbox {
        mail: VecDeque<Mail<M>>,
        /// The first frame in which the inbox was seen to be removed.
        removed_in: Option<u64>,
        /// The restored state is from before it was added, so its id may go to another.
        is_void: bool,
        /// How it is found after a load.
        at_start: Option<StartUp>,
    },
}

pub(super) struct Member<M> {
    pub(super) kind: Kind<M>,
    pub(super) missed: u64,
    /// Set if it takes only confirmed mail.
    pub(super) unconfirmed: Option<Box<Unconfirmed<M>>>,
}

impl<M> Member<M> {
    pub(super) fn new(kind: Kind<M>) -> Self {
        Self { kind, missed: 0, unconfirmed: None }
    }

    /// A receiver gets a clone. `None` if making that panics.
    #[inline]
    pub(super) fn show(
        &mut self,
        id: ListenerId,
        mail: &Mail<&M>,
        clone_message: Option<fn(&M) -> M>,
        faults: &mut Faults,
    ) -> Option<Fate> {
        let inboxed = Fate::Inboxed { inbox: Inbox(id) };
        match (&mut self.kind, &mut self.unconfirmed) {
            (Kind::Receiver(end), None) if end.takes_mail() => {
                Chute { end, clone_message, faults }.show(mail).then_some(inboxed)
            }
            (_, None) => Some(self.call_or_drop(id, mail, faults)),
            (_, Some(waiting)) if waiting.is_full() => Some(self.count_drop(DeadReason::InboxFull)),
            (_, Some(waiting)) => {
                waiting.push(mail.with(faults.guard(|| (waiting.clone_message)(mail.message))?));
                Some(inboxed)
            }
        }
    }

    /// For a listener, or for a receiver that cannot take the mail.
    pub(super) fn call_or_drop(
        &mut self,
        by: ListenerId,
        mail: &Mail<&M>,
        faults: &mut Faults,
    ) -> Fate {
        match &mut self.kind {
            Kind::Listener(handler) => match faults.guard(|| handler(mail.clone())) {
                Some(()) => Fate::Delivered { by },
                None => Fate::Panicked { by },
            },
            Kind::Receiver(end) if end.is_abandoned() => self.count_drop(DeadReason::NoListener),
            Kind::Gone => self.count_drop(DeadReason::NoListener),
            Kind::Receiver(_) | Kind::Inbox { .. } => self.count_drop(DeadReason::InboxFull),
        }
    }

    pub(super) fn count_drop(&mut self, reason: DeadReason) -> Fate {
        self.missed += 1;
        if let Kind::Receiver(end) = &mut self.kind {
            end.set_missed(self.missed);
        }
        Fate::Dead(reason)
    }

    /// Passes on the mail that has waited for the frames up to `frame`.
    pub(super) fn confirm(&mut self, id: ListenerId, frame: u64, faults: &mut Faults) {
        while let Some(waiting) = &mut self.unconfirmed
            && let Some(mail) = waiting.pop_through(frame)
        {
            match &mut self.kind {
                Kind::Receiver(end) if end.takes_mail() => end.push(mail, faults),
                Kind::Inbox { mail: inbox, .. } if inbox.len() < waiting.capacity() => {
                    inbox.push_back(mail);
                }
                _ => {
                    self.call_or_drop(id, &mail.with(&mail.message), faults);
                    faults.discard(mail);
                }
            }
        }
    }

    /// Drops its messages one at a time, as any of them may panic.
    pub(super) fn discard_mail(&mut self, faults: &mut Faults) {
        self.unconfirmed.iter_mut().for_each(|waiting| _ = waiting.undo(Stamp::default(), faults));
        if let Kind::Inbox { mail, .. } = &mut self.kind {
            faults.discard_all(mail.drain(..));
        }
    }
}
