//! The members that take only confirmed mail. An inbox that does is a member too, for that mail.

use std::collections::VecDeque;

use super::Locals;
use super::member::{Kind, Member};
use super::unconfirmed::{Stamp, Unconfirmed, shrink};
use crate::state::Listeners;
use crate::util::Set;
use crate::{DeadReason, Inbox, ListenerId, Mail};

impl<M> Locals<M> {
    /// `id` must be a member, or an inbox of the state.
    pub(crate) fn take_only_confirmed(&mut self, id: ListenerId, capacity: usize)
    where
        M: Clone,
    {
        if self.is_void(id) {
            self.remove(id);
        }
        let (mail, removed_in, is_void, at_start) = Default::default();
        let inbox = || Member::new(Kind::Inbox { mail, removed_in, is_void, at_start });
        let member = self.members.entry(id).or_insert_with(inbox);
        if member.unconfirmed.is_none() {
            member.unconfirmed = Some(Box::new(Unconfirmed::new(capacity, M::clone)));
            self.confirming.push(id);
        }
    }

    /// Begins a call that delivers. Any mail from this call or a later one is from before a rollback.
    ///
    /// That is dropped only now, so that a look at an old snapshot and a return cost nothing.
    pub(crate) fn begin_call(&mut self, now: Stamp, undone: Option<Stamp>) {
        if undone.is_some() {
            self.remove_confirming(Self::is_void);
        }
        for &id in &self.confirming {
            let Some(waiting) = self.members.get_mut(&id).and_then(|it| it.unconfirmed.as_mut())
            else {
                continue;
            };
            waiting.now = now;
            for topic in undone.map_or(Vec::new(), |first| waiting.undo(first, &mut self.faults)) {
                _ = self.topics.has(id, topic) && self.topics.owe(id, topic);
            }
        }
    }

    /// The `nth` that takes only confirmed mail.
    pub(crate) fn confirming(&self, nth: usize) -> Option<ListenerId> {
        self.confirming.get(nth).copied()
    }

    /// Keeps mail that was taken from such an inbox.
    pub(crate) fn keep_unconfirmed(&mut self, inbox: Inbox, mail: Mail<M>) {
        let member = self.members.get_mut(&inbox.id()).expect("it takes only confirmed mail");
        match &mut member.unconfirmed {
            Some(waiting) if !waiting.is_full() => waiting.push(mail),
            _ => {
                member.count_drop(DeadReason::InboxFull);
                self.faults.discard(mail);
            }
        }
    }

    /// Passes on the mail of the frames up to `frame`.
    pub(crate) fn confirm(&mut self, frame: u64) {
        for &id in &self.confirming {
            if let Some(member) = self.members.get_mut(&id) {
                member.confirm(id, frame, &mut self.faults);
            }
        }
    }

    /// Notes which inboxes were added after a restored state. The next call forgets them.
    pub(crate) fn note_void_inboxes<L>(&mut self, listeners: &Listeners<L>) {
        for &id in &self.confirming {
            if let Some(Member { kind: Kind::Inbox { is_void, .. }, .. }) =
                self.members.get_mut(&id)
            {
                *is_void = !listeners.has_issued(id);
            }
        }
    }

    fn is_void(&self, id: ListenerId) -> bool {
        matches!(
            self.members.get(&id),
            Some(Member { kind: Kind::Inbox { is_void: true, .. }, .. })
        )
    }

    /// Forgets the inboxes that `has_ended` for good, given the first frame in which each was missed.
    /// A fixed id is a name, so it keeps the setting, though not the mail, for whoever has it next.
    pub(crate) fn forget_inboxes<L>(
        &mut self,
        (listeners, frame): (&Listeners<L>, u64),
        has_ended: impl Fn(u64) -> bool,
    ) {
        let mut ended = Set::default();
        for &id in &self.confirming {
            let Some(member) = self.members.get_mut(&id) else { continue };
            let Kind::Inbox { removed_in, .. } = &mut member.kind else { continue };
            *removed_in = listeners.inbox(id).is_none().then(|| removed_in.unwrap_or(frame));
            if removed_in.is_some_and(&has_ended) {
                member.discard_mail(&mut self.faults);
                ended.extend((!id.is_fixed()).then_some(id));
            }
        }
        if !ended.is_empty() {
            self.remove_confirming(|_, id| ended.contains(&id));
        }
    }

    /// Removes the inboxes that pass `test`, in one pass however many they are.
    pub(super) fn remove_confirming(&mut self, test: impl Fn(&Self, ListenerId) -> bool) {
        let mut confirming = std::mem::take(&mut self.confirming);
        confirming.retain(|&id| !(test(self, id) && self.remove(id)));
        self.confirming = confirming;
    }

    /// An inbox's mail, if it takes only what is confirmed.
    pub(crate) fn confirmed_mail(&self, inbox: Inbox) -> Option<&VecDeque<Mail<M>>> {
        match &self.members.get(&inbox.id())?.kind {
            Kind::Inbox { mail, .. } => Some(mail),
            _ => None,
        }
    }

    #[inline]
    pub(crate) fn take_confirmed(&mut self, inbox: Inbox) -> Option<Mail<M>> {
        if self.confirming.is_empty() { None } else { self.pop_confirmed(inbox) }
    }

    #[inline(never)]
    fn pop_confirmed(&mut self, inbox: Inbox) -> Option<Mail<M>> {
        let Kind::Inbox { mail, .. } = &mut self.members.get_mut(&inbox.id())?.kind else {
            return None;
        };
        shrink(mail);
        mail.pop_front()
    }

    /// Drops the confirmed mail with these indices, which ascend.
    pub(crate) fn drop_confirmed(&mut self, inbox: Inbox, chosen: &[usize]) {
        if let Some(Member { kind: Kind::Inbox { mail, .. }, .. }) =
            self.members.get_mut(&inbox.id())
        {
            let (mut all, mut indices) = (Vec::from(std::mem::take(mail)), 0..);
            let is_chosen =
                |_: &mut _| indices.next().is_some_and(|at| chosen.binary_search(&at).is_ok());
            self.faults.discard_all(all.extract_if(.., is_chosen));
            *mail = all.into();
        }
    }

    pub(crate) fn inboxes_with_confirmed_mail(&self) -> impl Iterator<Item = Inbox> {
        let inboxes = self.confirming.iter().copied().map(Inbox);
        inboxes.filter(|&inbox| self.confirmed_mail(inbox).is_some_and(|mail| !mail.is_empty()))
    }
}
