//! One local listener or receiver, and what becomes of its mail.

use super::Chute;
use super::channel::BusEnd;
use crate::util::Faults;
use crate::{DeadReason, Fate, Inbox, ListenerId, Mail};

type Handler<M> = Box<dyn FnMut(Mail<&M>) + Send>;

pub(super) enum Kind<M> {
    Listener(Handler<M>),
    Receiver(BusEnd<M>),
    /// A receiver that was dropped. Its mail is still counted.
    Gone,
}

pub(super) struct Member<M> {
    pub(super) kind: Kind<M>,
    pub(super) dropped: u64,
}

impl<M> Member<M> {
    /// A receiver gets a clone. `None` if making that panics.
    #[inline]
    pub(super) fn show(
        &mut self,
        id: ListenerId,
        mail: &Mail<&M>,
        clone_message: Option<fn(&M) -> M>,
        faults: &mut Faults,
    ) -> Option<Fate> {
        match &mut self.kind {
            Kind::Receiver(end) if end.takes_mail() => {
                let is_shown = Chute { end, clone_message, faults }.show(mail);
                is_shown.then_some(Fate::Inboxed { inbox: Inbox(id) })
            }
            _ => Some(self.call_or_drop(id, mail, faults)),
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
            Kind::Receiver(end) if !end.is_abandoned() => {
                self.dropped += 1;
                end.set_dropped(self.dropped);
                Fate::Dead(DeadReason::InboxFull)
            }
            Kind::Receiver(_) | Kind::Gone => {
                self.dropped += 1;
                Fate::Dead(DeadReason::NoListener)
            }
        }
    }
}
