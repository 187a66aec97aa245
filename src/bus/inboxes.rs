//! Inboxes.

use super::execute;
use super::queue::indices_where;
use crate::command::Command;
use crate::{AddError, Bus, Inbox, Mail, Topic};

/// # Inboxes
impl<M: Send + Sync + 'static, L> Bus<M, L> {
    /// Adds an address without a handler. Drains put its mail aside for
    /// [`take_mail`](Self::take_mail).
    ///
    /// Use one where a handler will not do: for code that needs `&mut` to an ECS or to the bus, is
    /// not `Send`, or must own the message.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// let mut bus = Bus::<Vec<u8>>::new();
    /// let uploads = bus.add_inbox();
    /// let pixels = vec![0; 4096];
    /// let start = pixels.as_ptr();
    /// bus.send(uploads, pixels);
    /// bus.drain(Duration::ZERO);
    /// assert_eq!(bus.take_mail(uploads).unwrap().message.as_ptr(), start); // moved, not copied
    /// ```
    pub fn add_inbox(&mut self) -> Inbox {
        Inbox(
            execute!(self, Command::AddInbox(None) => AddedInbox).expect("an automatic id is free"),
        )
    }

    /// Adds an inbox under a [fixed](Inbox::fixed) id.
    ///
    /// ```
    /// # use tickbus::*;
    /// # let mut bus = Bus::<()>::new();
    /// const RENDERER: Inbox = Inbox::fixed(1);
    /// assert_eq!(bus.add_fixed_inbox(RENDERER), Ok(()));
    /// assert_eq!(bus.add_fixed_inbox(RENDERER), Err(AddError::Taken(())));
    /// ```
    ///
    /// # Errors
    ///
    /// If the id is taken, or is not a fixed one.
    pub fn add_fixed_inbox(&mut self, inbox: Inbox) -> Result<(), AddError<()>> {
        execute!(self, Command::AddInbox(Some(inbox.id())) => AddedInbox).map(drop)
    }

    /// Removes an inbox, and returns whether it was there. Mail in it becomes dead letters.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// # let mut bus = Bus::<_>::new();
    /// # let inbox = bus.add_inbox();
    /// bus.send(inbox, "unread");
    /// bus.drain(Duration::ZERO);
    /// assert!(bus.remove_inbox(inbox));
    /// assert_eq!(bus.take_dead_letters()[0].message, "unread");
    /// ```
    pub fn remove_inbox(&mut self, inbox: Inbox) -> bool {
        let present = self.core.state().listeners.inbox(inbox.id()).is_some();
        if present {
            self.core.execute(Command::Remove(inbox.id()), None);
        }
        present
    }

    /// Gives an inbox a clone of each message to a topic.
    ///
    /// Returns `false`, and changes nothing, if it is subscribed already or is not on the bus.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// # let mut bus = Bus::<_>::new();
    /// # let inbox = bus.add_inbox();
    /// const DEATHS: Topic = Topic::named("deaths");
    /// bus.subscribe_inbox(inbox, DEATHS);
    /// bus.send(DEATHS, "an orc");
    /// bus.drain(Duration::ZERO);
    /// let mail = bus.take_mail(inbox).unwrap();
    /// assert_eq!((mail.to, mail.message), (DEATHS.into(), "an orc"));
    /// ```
    pub fn subscribe_inbox(&mut self, inbox: Inbox, topic: Topic) -> bool
    where
        M: Clone,
    {
        execute!(self, Command::SubscribeInbox(inbox, topic, M::clone) => Bool)
    }

    /// Takes the oldest message from an inbox.
    ///
    /// Mail stays until it is taken, up to [`max_mail`](crate::Builder::max_mail). It is taken one
    /// at a time so that the body of a `while let` can use the bus.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// # let mut bus = Bus::<_>::new();
    /// # let inbox = bus.add_inbox();
    /// bus.send(inbox, 30);
    /// bus.send(inbox, 12);
    /// bus.drain(Duration::ZERO);
    /// let mut score = 0;
    /// while let Some(mail) = bus.take_mail(inbox) {
    ///     score += mail.message;
    /// }
    /// assert_eq!(score, 42);
    /// ```
    #[inline]
    pub fn take_mail(&mut self, inbox: Inbox) -> Option<Mail<M>> {
        self.core.take_mail(inbox)
    }

    /// The mail in an inbox, oldest first, without taking it.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// # let mut bus = Bus::<_>::new();
    /// # let inbox = bus.add_inbox();
    /// bus.send(inbox, "unread");
    /// bus.drain(Duration::ZERO);
    /// assert_eq!(bus.mail(inbox).len(), 1);
    /// ```
    pub fn mail(&self, inbox: Inbox) -> impl ExactSizeIterator<Item = Mail<&M>> {
        self.core.mail(inbox)
    }

    /// Drops the mail in an inbox that passes a test, and returns how much. It counts as
    /// [`cancelled`](crate::Report::cancelled), unless it had [waited](Self::only_confirmed) for its frame.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// # let mut bus = Bus::<_>::new();
    /// # let inbox = bus.add_inbox();
    /// (0..10).for_each(|n| bus.send(inbox, n));
    /// bus.drain(Duration::ZERO);
    /// assert_eq!(bus.drop_mail(inbox, |mail| *mail.message < 7), 7);
    /// assert_eq!(bus.take_mail(inbox).unwrap().message, 7);
    /// ```
    pub fn drop_mail(&mut self, inbox: Inbox, test: impl FnMut(Mail<&M>) -> bool) -> usize {
        let chosen = indices_where(self.mail(inbox), test);
        let count = chosen.len();
        self.core.drop_mail(inbox, chosen);
        count
    }

    /// The inboxes that have mail, sorted.
    ///
    /// It visits only those, and once each that has been emptied since the last call, so idle
    /// inboxes cost nothing. It changes nothing that a checksum or a recording holds.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// let mut bus = Bus::<&str>::new();
    /// let units: Vec<Inbox> = (0..1000).map(|_| bus.add_inbox()).collect();
    /// bus.send(units[700], "retreat");
    /// bus.send(units[3], "attack");
    /// bus.drain(Duration::ZERO);
    ///
    /// let mut orders = Vec::new();
    /// for unit in bus.inboxes_with_mail() {
    ///     while let Some(mail) = bus.take_mail(unit) {
    ///         orders.push((unit, mail.message));
    ///     }
    /// }
    /// assert_eq!(orders, [(units[3], "attack"), (units[700], "retreat")]);
    /// assert!(bus.inboxes_with_mail().is_empty());
    /// ```
    #[must_use]
    pub fn inboxes_with_mail(&mut self) -> Vec<Inbox> {
        self.core.inboxes_with_mail()
    }
}
