//! Inboxes.

use crate::save::Step;
use crate::{AddError, Bus, Inbox, Mail, Topic};

/// # Inboxes
impl<M: Send + Sync + 'static, L> Bus<M, L> {
    /// Adds an address without a handler. Drains put its mail aside for
    /// [`take_mail`](Self::take_mail).
    pub fn add_inbox(&mut self) -> Inbox {
        self.router.add_inbox(None)
    }

    /// Adds an inbox under a [fixed](Inbox::fixed) id.
    ///
    /// # Errors
    ///
    /// If the id is taken, or is not a fixed one.
    pub fn add_fixed_inbox(&mut self, inbox: Inbox) -> Result<(), AddError<()>> {
        self.check_fixed(inbox.id(), ())?;
        self.router.add_inbox(Some(inbox.id()));
        Ok(())
    }

    /// Removes an inbox, and returns whether it was there. Mail in it becomes dead letters.
    pub fn remove_inbox(&mut self, inbox: Inbox) -> bool {
        let present = self.router.listeners.inbox(inbox.id()).is_some();
        if present {
            self.router.record(|_| Step::Remove(inbox.id()));
            self.router.remove(inbox.id());
        }
        present
    }

    /// Gives an inbox a clone of each message to a topic.
    ///
    /// Returns `false`, and changes nothing, if it is subscribed already or is not on the bus.
    pub fn subscribe_inbox(&mut self, inbox: Inbox, topic: Topic) -> bool
    where
        M: Clone,
    {
        if self.router.listeners.inbox(inbox.id()).is_none() {
            return false;
        }
        self.router.record(|_| Step::SubscribeInbox(inbox, topic));
        self.router.state.inboxes.clone_message = Some(M::clone);
        self.router.state.topics.subscribe(inbox.id(), topic, None)
    }

    /// Takes the oldest message from an inbox.
    ///
    /// Mail stays until it is taken, up to [`max_mail`](crate::Builder::max_mail). It is taken one
    /// at a time so that the body of a `while let` can use the bus.
    #[inline]
    pub fn take_mail(&mut self, inbox: Inbox) -> Option<Mail<M>> {
        let mail = self.router.state.inboxes.pop(self.router.listeners.inbox(inbox.id())?)?;
        self.router.record(|_| Step::TakeMail(inbox));
        Some(mail)
    }
}
