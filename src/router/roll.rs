//! Adding and removing listeners and inboxes.

use super::{Opened, Router};
use crate::roster::Slot;
use crate::save::Step;
use crate::{DeadReason, Inbox, ListenerId, Mail};

impl<M, L> Router<M, L> {
    /// Adds a listener under an automatic id, or under a `fixed` one that is not taken.
    pub(crate) fn add(&mut self, fixed: Option<ListenerId>, listener: L) -> ListenerId {
        self.record(|copy| Step::Add(fixed, (copy.listener)(&listener)));
        self.listeners.add(fixed, |stamp| Slot::Listener(stamp, listener))
    }

    /// Like [`add`](Self::add), for an inbox.
    pub(crate) fn add_inbox(&mut self, fixed: Option<ListenerId>) -> Inbox {
        self.record(|_| Step::AddInbox(fixed));
        let inbox = self.state.inboxes.add();
        Inbox(self.listeners.add(fixed, |stamp| Slot::Inbox(stamp, inbox)))
    }

    /// Removes a listener, which it returns, or an inbox.
    pub(crate) fn remove(&mut self, id: ListenerId) -> Option<L> {
        let slot = self.listeners.remove(id)?;
        self.state.topics.unsubscribe_all(id);
        match slot {
            Slot::Listener(_, listener) => return Some(listener),
            Slot::Inbox(_, inbox) => {
                for Mail { from, message, .. } in self.state.inboxes.remove(inbox) {
                    let opened = Opened { to: id.into(), from, tag: None, message };
                    self.bury(opened, DeadReason::NoListener);
                }
            }
            Slot::Vacant(_) => unreachable!("the slot was found by its occupant"),
        }
        None
    }

    /// Drops the removed listeners that the owner has had a drain's time to take.
    #[inline]
    pub(crate) fn forget_removed(&mut self) {
        let seen = std::mem::take(&mut self.listeners.removed_seen);
        if seen > 0 {
            self.faults.discard_all(self.listeners.removed.drain(..seen));
        }
    }
}
