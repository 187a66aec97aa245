//! The local listeners and receivers of a bus, as the owner sees them.

use std::sync::Arc;
use std::time::Duration;
use std::{mem, thread};

use super::channel::{BusEnd, channel};
use super::member::{Kind, Member};
use super::{Chute, Receiver};
use crate::lane::Hub;
use crate::mail::Tag;
use crate::state::{BusState, Kept, Topics};
use crate::trace::Tracer;
use crate::util::{Faults, Map};
use crate::{AddError, Address, DeadReason, Fate, Inbox, ListenerId, Mail, Topic};

/// A message's tag, and the trace if one is under way.
type Tracing<'a, M> = (Option<Tag>, &'a mut Option<Box<Tracer<M>>>);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Restore {
    /// It changes nothing that is confirmed.
    Rollback,
    NewGame,
}

pub(crate) struct Locals<M> {
    pub(super) members: Map<ListenerId, Member<M>>,
    /// Those that take only confirmed mail, in the order that they asked.
    pub(super) confirming: Vec<ListenerId>,
    /// The ends of receivers that were removed and still live. A drain frees each after its receiver.
    removed: Vec<BusEnd<M>>,
    pub(super) topics: Topics,
    /// Known from a receiver's first subscription on.
    clone_message: Option<fn(&M) -> M>,
    /// Since the last drain. Every last value may then have changed.
    restore: Option<Restore>,
    /// Apart from the bus's, whose count is in the report.
    pub(super) faults: Faults,
}

impl<M> Default for Locals<M> {
    fn default() -> Self {
        let (members, confirming, removed, topics, faults) = Default::default();
        Self { members, confirming, removed, topics, clone_message: None, restore: None, faults }
    }
}

/// # Membership
impl<M> Locals<M> {
    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.members.is_empty() && self.removed.is_empty()
    }

    pub(crate) fn contains(&self, id: ListenerId) -> bool {
        self.members.get(&id).is_some_and(|member| match &member.kind {
            Kind::Listener(_) => true,
            Kind::Receiver(end) => !end.is_abandoned(),
            Kind::Gone | Kind::Inbox { .. } => false,
        })
    }

    pub(crate) fn add_listener<F>(&mut self, id: ListenerId, handler: F) -> Result<(), AddError<F>>
    where
        F: FnMut(Mail<&M>) + Send + 'static,
    {
        let handler = self.make_room(id, handler)?;
        self.members.insert(id, Member::new(Kind::Listener(Box::new(handler))));
        Ok(())
    }

    pub(crate) fn add_receiver(
        &mut self,
        id: ListenerId,
        capacity: usize,
        hub: &Arc<Hub<M>>,
    ) -> Result<Receiver<M>, AddError<()>> {
        self.make_room(id, ())?;
        let (ours, theirs) = channel(capacity);
        self.members.insert(id, Member::new(Kind::Receiver(ours)));
        Ok(Receiver::new(id, theirs, hub))
    }

    /// Forgets a dropped receiver with this id. Hands `newcomer` back as an error if it cannot have it.
    fn make_room<T>(&mut self, id: ListenerId, newcomer: T) -> Result<T, AddError<T>> {
        if !id.is_local() {
            return Err(AddError::NotLocal(newcomer));
        }
        if self.contains(id) {
            return Err(AddError::Taken(newcomer));
        }
        self.remove(id);
        Ok(newcomer)
    }

    pub(crate) fn remove(&mut self, id: ListenerId) -> bool {
        self.topics.unsubscribe_all(id);
        let Some(mut member) = self.members.remove(&id) else { return false };
        if member.unconfirmed.is_some() {
            self.confirming.retain(|&other| other != id);
            member.discard_mail(&mut self.faults);
        }
        if let Kind::Receiver(mut end) = member.kind
            && !end.is_abandoned()
        {
            end.close();
            self.removed.push(end);
        }
        true
    }

    pub(crate) fn missed(&self, id: ListenerId) -> u64 {
        self.members.get(&id).map_or(0, |member| member.missed)
    }

    /// For a listener. A receiver subscribes by itself, as that needs `Clone`.
    pub(crate) fn subscribe(&mut self, id: ListenerId, topic: Topic) -> bool {
        let is_listener =
            matches!(self.members.get(&id), Some(Member { kind: Kind::Listener(_), .. }));
        is_listener && subscribe(&mut self.topics, id, topic)
    }

    pub(crate) fn unsubscribe(&mut self, id: ListenerId, topic: Topic) -> bool {
        self.topics.unsubscribe(id, topic)
    }

    #[inline]
    pub(crate) fn has_subscriptions(&self) -> bool {
        self.topics.subscriptions() > 0
    }

    pub(crate) fn subscribers(&self, topic: Topic) -> impl Iterator<Item = ListenerId> {
        self.topics.subscribers(topic).iter().filter(|&id| self.contains(id))
    }

    pub(crate) fn note_restore(&mut self, restore: Restore) {
        self.restore = self.restore.max(Some(restore)).filter(|_| self.has_subscriptions());
    }

    /// Whether the next drain may have last values to give out.
    pub(crate) fn is_owed_any(&self, kept: &Kept<M>) -> bool {
        !kept.is_empty()
            && self.has_subscriptions()
            && (self.restore.is_some() || self.topics.owes_any())
    }

    /// Gives back the room of members that have mostly gone.
    pub(crate) fn shrink(&mut self) {
        self.members.shrink_to(4 * self.members.len());
        self.removed.shrink_to(4 * self.removed.len());
        self.topics.shrink();
    }
}

fn subscribe(topics: &mut Topics, id: ListenerId, topic: Topic) -> bool {
    topics.subscribe(id, topic, None) && topics.owe(id, topic)
}

/// # Delivery
impl<M> Locals<M> {
    /// Takes in what the receivers have done, and gives new subscribers the last values.
    pub(crate) fn begin_drain<L>(
        &mut self,
        state: &BusState<M, L>,
        tracer: &mut Option<Box<Tracer<M>>>,
    ) {
        self.look_at_receivers();
        let Self { members, topics, clone_message, faults, .. } = self;
        if let Some(restore) = self.restore.take() {
            let all = topics
                .iter()
                .flat_map(|topic| topics.subscribers(topic).iter().map(move |id| (id, topic)))
                .filter(|(id, _)| restore == Restore::NewGame || members[id].unconfirmed.is_none());
            Vec::from_iter(all).into_iter().for_each(|(id, topic)| _ = topics.owe(id, topic));
        }
        for (id, topic) in topics.take_owed() {
            if let Some(waiting) = &mut subscriber(members, id).unconfirmed {
                waiting.note_last_value(topic);
            }
            let Some(last) = state.kept.last(topic) else { continue };
            let (due, frame) =
                (Duration::from_nanos(state.timers.now()).into(), state.counters.frame);
            let mail = Mail {
                to: topic.into(),
                from: last.header.sender(),
                due,
                frame,
                message: &last.message,
            };
            let fate = subscriber(members, id).show(id, &mail, *clone_message, faults);
            trace((None, tracer), &mail, fate, faults);
        }
    }

    fn look_at_receivers(&mut self) {
        self.faults.discard_all(self.removed.extract_if(.., |end| end.is_abandoned()));
        for (&id, Member { kind, .. }) in &mut self.members {
            let Kind::Receiver(end) = kind else { continue };
            // Asked first, so that none of its changes is missed.
            let is_gone = end.is_abandoned();
            for (topic, clone) in end.changes() {
                self.clone_message = clone.or(self.clone_message);
                match clone {
                    Some(_) => subscribe(&mut self.topics, id, topic),
                    None => self.topics.unsubscribe(id, topic),
                };
            }
            if is_gone {
                self.faults.discard(mem::replace(kind, Kind::Gone));
            }
        }
    }

    /// Passes on mail that was sent to a local id.
    #[inline]
    pub(crate) fn give(&mut self, id: ListenerId, mail: Mail<M>, tracing: Tracing<'_, M>) {
        let (faults, borrowed) = (&mut self.faults, mail.with(&mail.message));
        let fate = match self.members.get_mut(&id) {
            Some(Member { kind: Kind::Receiver(end), unconfirmed: None, .. })
                if end.takes_mail() =>
            {
                trace(tracing, &borrowed, Some(Fate::Inboxed { inbox: Inbox(id) }), faults);
                return end.push(mail, faults);
            }
            Some(Member { unconfirmed: Some(waiting), .. }) if !waiting.is_full() => {
                trace(tracing, &borrowed, Some(Fate::Inboxed { inbox: Inbox(id) }), faults);
                return waiting.push(mail);
            }
            Some(member) if member.unconfirmed.is_some() => {
                member.count_drop(DeadReason::InboxFull)
            }
            Some(member) => member.call_or_drop(id, &borrowed, faults),
            None => Fate::Dead(DeadReason::NoListener),
        };
        trace(tracing, &borrowed, Some(fate), faults);
        faults.discard(mail);
    }

    /// Shows a topic's message to its local subscribers.
    #[inline]
    pub(crate) fn publish(&mut self, topic: Topic, mail: &Mail<&M>, (tag, tracer): Tracing<'_, M>) {
        let Self { members, topics, clone_message, faults, .. } = self;
        for id in topics.subscribers(topic).iter() {
            let fate = subscriber(members, id).show(id, mail, *clone_message, faults);
            trace((tag, tracer), mail, fate, faults);
        }
    }

    /// The way to the receiver that alone hears mail for `to`, if there is one.
    pub(crate) fn sole_receiver(&mut self, to: Address) -> Option<Chute<'_, M>> {
        let id = match to {
            Address::Listener(id) => id,
            Address::Topic(topic) => {
                let subscribers = self.topics.subscribers(topic);
                subscribers.iter().next().filter(|_| subscribers.len() == 1)?
            }
            Address::Entity(_) => return None,
        };
        let Member { kind: Kind::Receiver(end), unconfirmed: None, .. } =
            self.members.get_mut(&id)?
        else {
            return None;
        };
        Some(Chute { end, clone_message: self.clone_message, faults: &mut self.faults })
    }

    /// Lets the receivers have their mail, and hands any panic to the bus to resume.
    #[inline]
    pub(crate) fn flush(&mut self, bus_faults: &mut Faults) {
        for member in self.members.values_mut() {
            if let Kind::Receiver(end) = &mut member.kind {
                end.flush(&mut self.faults);
            }
        }
        bus_faults.adopt_uncounted(&mut self.faults);
    }
}

fn subscriber<M>(members: &mut Map<ListenerId, Member<M>>, id: ListenerId) -> &mut Member<M> {
    members.get_mut(&id).expect("a subscription ends with its member")
}

#[inline]
fn trace<M>(
    (tag, tracer): Tracing<'_, M>,
    mail: &Mail<&M>,
    fate: Option<Fate>,
    faults: &mut Faults,
) {
    if let (Some(tracer), Some(fate)) = (tracer, fate) {
        tracer.record((tag, mail.from, mail.to), (mail.message, None), fate, faults);
    }
}

impl<M> Drop for Locals<M> {
    /// Receivers are told first, as a listener's `Drop` may join the thread of one.
    fn drop(&mut self) {
        for member in self.members.values_mut() {
            if let Kind::Receiver(end) = &mut member.kind {
                end.close();
            }
        }
        self.members.values_mut().for_each(|member| member.discard_mail(&mut self.faults));
        self.faults.clear(&mut self.removed);
        self.faults.discard_all(self.members.drain());
        self.faults.finish(thread::panicking());
    }
}
