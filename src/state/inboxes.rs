//! Mail that waits for the owner to take it.

use std::mem;

use super::{Arrival, Slot, Unread};
use crate::mail::Envelope;
use crate::util::{Faults, PeakUsage};
use crate::{Address, Inbox, ListenerId, Time};

/// A message taken from an [`Inbox`], or heard by something [local](crate::local).
///
/// ```
/// # use {std::time::Duration, tickbus::*};
/// # let mut bus = Bus::<_>::new();
/// # let inbox = bus.add_inbox();
/// bus.send_after(Duration::from_secs(1), inbox, "ring");
/// bus.drain(Duration::from_secs(5));
/// let Mail { message, due, frame, .. } = bus.take_mail(inbox).unwrap();
/// assert_eq!((message, due, frame), ("ring", Duration::from_secs(1).into(), 1));
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Mail<M> {
    /// The inbox itself, or the topic that the message came through.
    pub to: Address,
    /// The listener that sent it.
    pub from: Option<ListenerId>,
    /// When its timer was due. For an immediate message, the bus's time when it arrived.
    pub due: Time,
    /// The [`frame`](crate::Bus::frame) in which it arrived.
    pub frame: u64,
    /// The message.
    pub message: M,
}

impl<M> Mail<M> {
    /// The same mail around another message.
    #[inline]
    pub(crate) fn with<N>(&self, message: N) -> Mail<N> {
        Mail { to: self.to, from: self.from, due: self.due, frame: self.frame, message }
    }
}

/// The least that a `VecDeque` allocates, and so not worth giving back.
const SMALL: usize = 4;

struct Mailbox<M> {
    mail: Unread<M>,
    usage: PeakUsage,
    /// Up to this length, [`Inboxes::note`] has nothing to do. So a push makes one comparison.
    noted: usize,
    id: Inbox,
    /// Whether it is in [`Inboxes::filled`].
    listed: bool,
}

impl<M> Default for Mailbox<M> {
    fn default() -> Self {
        let (mail, usage) = Default::default();
        Self { mail, usage, noted: 0, id: Inbox::fixed(0), listed: false }
    }
}

pub(crate) struct Inboxes<M> {
    mailboxes: Vec<Mailbox<M>>,
    free: Vec<u32>,
    /// The mailboxes that have held more than `SMALL`, so that shrinking never visits an idle one.
    large: Vec<u32>,
    /// Every mailbox that has mail, and those emptied since the owner last asked. None is here twice.
    filled: Vec<u32>,
    /// Known from the first subscription on.
    pub(crate) clone_message: Option<fn(&M) -> M>,
}

impl<M> Default for Inboxes<M> {
    fn default() -> Self {
        let (mailboxes, free, large, filled) = Default::default();
        Self { mailboxes, free, large, filled, clone_message: None }
    }
}

impl<M> Inboxes<M> {
    pub(crate) fn add(&mut self, id: Inbox) -> u32 {
        let inbox = self.free.pop().unwrap_or_else(|| {
            self.mailboxes.push(Mailbox::default());
            self.mailboxes.len() as u32 - 1
        });
        self.mailboxes[inbox as usize].id = id;
        inbox
    }

    /// Returns the mail that was never taken.
    pub(crate) fn remove(&mut self, inbox: u32) -> Unread<M> {
        self.free.push(inbox);
        mem::take(&mut self.mailboxes[inbox as usize].mail)
    }

    #[inline]
    pub(crate) fn mail(&self, inbox: u32) -> &Unread<M> {
        &self.mailboxes[inbox as usize].mail
    }

    #[inline]
    pub(crate) fn push(&mut self, inbox: u32, mail: Mail<M>) {
        self.mailboxes[inbox as usize].mail.push(mail);
        self.note_growth(inbox);
    }

    /// Adds envelopes that have no extras.
    #[inline(always)]
    pub(crate) fn extend(
        &mut self,
        inbox: u32,
        arrival: Arrival,
        mail: impl Iterator<Item = Envelope<M>>,
    ) {
        self.mailboxes[inbox as usize].mail.extend(arrival, mail);
        self.note_growth(inbox);
    }

    #[inline]
    pub(crate) fn pop(&mut self, inbox: u32) -> Option<Mail<M>> {
        self.mailboxes[inbox as usize].mail.pop()
    }

    /// Gives `removed` each mail that `is_chosen`, which is asked once for each, in order.
    pub(crate) fn remove_mail(
        &mut self,
        inbox: u32,
        is_chosen: impl FnMut() -> bool,
        removed: impl FnMut(Mail<M>),
    ) {
        self.mailboxes[inbox as usize].mail.remove(is_chosen, removed);
    }

    /// The inboxes that have mail, sorted.
    pub(crate) fn with_mail(&mut self) -> Vec<Inbox> {
        self.filled.retain(|&inbox| {
            let mailbox = &mut self.mailboxes[inbox as usize];
            if mailbox.mail.is_empty() {
                (mailbox.listed, mailbox.noted) = (false, 0);
            }
            mailbox.listed
        });
        let id = |&inbox: &u32| self.mailboxes[inbox as usize].id;
        let mut ids: Vec<Inbox> = self.filled.iter().map(id).collect();
        ids.sort_unstable();
        ids
    }

    #[inline(always)]
    fn note_growth(&mut self, inbox: u32) {
        let mailbox = &self.mailboxes[inbox as usize];
        if mailbox.mail.len() > mailbox.noted {
            self.note(inbox);
        }
    }

    /// Enters a mailbox in the lists that its length calls for.
    #[inline]
    fn note(&mut self, inbox: u32) {
        let mailbox = &mut self.mailboxes[inbox as usize];
        if mailbox.mail.len() > SMALL && mailbox.usage.high() <= SMALL {
            self.large.push(inbox);
        }
        if !mailbox.listed && !mailbox.mail.is_empty() {
            mailbox.listed = true;
            self.filled.push(inbox);
        }
        mailbox.noted = mailbox.mail.len();
        mailbox.usage.note(mailbox.noted);
    }

    /// Drops all mail, and keeps the buffers.
    pub(crate) fn discard_mail(&mut self, faults: &mut Faults) {
        self.mailboxes.iter_mut().for_each(|mailbox| mailbox.mail.discard(faults));
    }

    /// Ends a window of drains, and gives back the memory that it did not need.
    pub(crate) fn end_window(&mut self) {
        self.large.retain(|&inbox| {
            let mailbox = &mut self.mailboxes[inbox as usize];
            mailbox.usage.note(mailbox.mail.len());
            mailbox.noted = 0;
            if mailbox.usage.should_shrink(SMALL) {
                mailbox.mail.shrink_to(mailbox.usage.high());
            }
            mailbox.usage.high() > SMALL
        });
    }

    /// Gives back the room of inboxes that have mostly gone, and renumbers the rest in `slots`.
    pub(crate) fn compact<L>(&mut self, slots: &mut [Slot<L>]) {
        let live = self.mailboxes.len() - self.free.len();
        // Every slot is read, so the saving has to be in proportion to them too.
        if self.mailboxes.capacity() <= 8 * live + slots.len() / 16 + 1024 {
            return;
        }
        let mut old = mem::replace(&mut self.mailboxes, Vec::with_capacity(live));
        (self.free, self.large, self.filled) = Default::default();
        for slot in slots {
            let Slot::Inbox(_, inbox) = slot else { continue };
            let mailbox = mem::take(&mut old[*inbox as usize]);
            *inbox = self.mailboxes.len() as u32;
            self.large.extend((mailbox.usage.high() > SMALL).then_some(*inbox));
            self.filled.extend(mailbox.listed.then_some(*inbox));
            self.mailboxes.push(mailbox);
        }
    }
}

impl<M: Clone> Clone for Inboxes<M> {
    fn clone(&self) -> Self {
        let mut copy = Self::default();
        copy.clone_from(self);
        copy
    }

    /// The peaks stay with the buffers that they describe.
    fn clone_from(&mut self, source: &Self) {
        self.large.retain(|&inbox| (inbox as usize) < source.mailboxes.len());
        self.filled.clear();
        self.mailboxes.resize_with(source.mailboxes.len(), Mailbox::default);
        for (inbox, mailbox) in (0..).zip(&source.mailboxes) {
            let copy = &mut self.mailboxes[inbox as usize];
            copy.mail.clone_from(&mailbox.mail);
            (copy.id, copy.listed) = (mailbox.id, false);
            self.note(inbox);
        }
        self.free.clone_from(&source.free);
        self.clone_message = source.clone_message;
    }
}
