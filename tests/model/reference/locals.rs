//! The model's local listeners and receivers. The rest of the model tells them things, and never asks.

use std::collections::{BTreeMap, VecDeque};
use std::mem::take;

use tickbus::{Address, ListenerId, Topic};

use super::super::call::{Answer, Arrival, LOCAL_IDS, LocalCall, Refusal};
use super::{Reached, Subscription};

#[derive(Default)]
struct Member {
    /// `None` for a listener.
    capacity: Option<usize>,
    mail: VecDeque<Arrival>,
    /// The topics that a receiver joins or leaves with the next drain.
    changes: Vec<(Topic, bool)>,
    /// A receiver that was dropped.
    is_gone: bool,
    dropped: u64,
}

#[derive(Default)]
pub(super) struct Locals {
    members: BTreeMap<ListenerId, Member>,
    subscriptions: Vec<Subscription>,
    pub(super) heard: Vec<(ListenerId, Arrival)>,
    pub(super) reached: Reached,
}

impl Locals {
    pub(super) fn answer(&mut self, call: LocalCall) -> Answer {
        match call {
            LocalCall::AddListener(id) => Answer::Added(self.add(id, None)),
            LocalCall::AddReceiver(id, capacity) => Answer::Added(self.add(id, Some(capacity))),
            LocalCall::Remove(id) => {
                self.remove(id).map_or(Answer::Nothing, |member| Answer::Mail(member.mail.into()))
            }
            LocalCall::DropReceiver(id) => {
                let end = |it: &mut Member| (it.is_gone, it.mail) = (true, VecDeque::new());
                Answer::Bool(self.receiver(id).map(end).is_some())
            }
            LocalCall::Subscribe(id, topic) => Answer::Bool(
                self.ask(id, (topic, true)) || self.contains(id) && self.subscribe(id, topic),
            ),
            LocalCall::Unsubscribe(id, topic) => Answer::Bool(self.unsubscribe(id, topic)),
            LocalCall::Leave(id, topic) => Answer::Bool(self.ask(id, (topic, false))),
            LocalCall::Receive(id, most) => {
                let mut receiver = self.receiver(id);
                let mail = (0..most).map_while(|_| receiver.as_mut()?.mail.pop_front());
                Answer::Mail(mail.collect())
            }
            LocalCall::Look(id) => {
                let dropped = self.members.get(&id).map_or(0, |member| member.dropped);
                Answer::Member(self.contains(id), dropped)
            }
            LocalCall::Subscribers(topic) => {
                let ids = self.subscribers(topic).into_iter();
                Answer::Ids(ids.filter(|&id| self.contains(id)).collect())
            }
        }
    }

    /// `last` makes the mail for a topic's last value.
    pub(super) fn begin_drain(&mut self, last: impl Fn(Topic) -> Option<Arrival>) {
        for id in LOCAL_IDS {
            let changes = self.members.get_mut(&id).map(|member| take(&mut member.changes));
            for (topic, joins) in changes.unwrap_or_default() {
                _ = if joins { self.subscribe(id, topic) } else { self.unsubscribe(id, topic) };
            }
        }
        for (topic, id) in Subscription::take_owed(&mut self.subscriptions) {
            if let Some(arrival) = last(topic) {
                self.reached.insert("last value for a local");
                self.give(id, arrival);
            }
        }
    }

    pub(super) fn hear(&mut self, arrival: Arrival) {
        match arrival.to {
            Address::Listener(id) => self.give(id, arrival),
            Address::Topic(topic) => {
                self.subscribers(topic).into_iter().for_each(|id| self.give(id, arrival));
            }
            _ => {}
        }
    }

    pub(super) fn note_restore(&mut self) {
        self.subscriptions.iter_mut().for_each(|s| s.is_owed = true);
    }

    pub(super) fn is_owed_any(&self) -> bool {
        self.subscriptions.iter().any(|s| s.is_owed)
    }

    fn give(&mut self, id: ListenerId, arrival: Arrival) {
        let Some(member) = self.members.get_mut(&id) else { return };
        self.reached.insert(match member.capacity {
            None => {
                self.heard.push((id, arrival));
                "local listener called"
            }
            Some(capacity) if member.is_gone || member.mail.len() == capacity => {
                member.dropped += 1;
                if member.is_gone { "receiver gone" } else { "receiver full" }
            }
            Some(_) => {
                member.mail.push_back(arrival);
                "mail for a receiver"
            }
        });
    }

    fn contains(&self, id: ListenerId) -> bool {
        self.members.get(&id).is_some_and(|member| !member.is_gone)
    }

    fn receiver(&mut self, id: ListenerId) -> Option<&mut Member> {
        self.members.get_mut(&id).filter(|member| member.capacity.is_some() && !member.is_gone)
    }

    /// False if `id` is no receiver.
    fn ask(&mut self, id: ListenerId, change: (Topic, bool)) -> bool {
        self.receiver(id).map(|receiver| receiver.changes.push(change)).is_some()
    }

    fn add(&mut self, id: ListenerId, capacity: Option<usize>) -> Result<(), Refusal> {
        if !LOCAL_IDS.contains(&id) {
            return Err(Refusal::WrongKind);
        } else if self.contains(id) {
            return Err(Refusal::Taken);
        }
        self.remove(id);
        self.members.insert(id, Member { capacity, ..Member::default() });
        Ok(())
    }

    fn remove(&mut self, id: ListenerId) -> Option<Member> {
        self.subscriptions.retain(|s| s.id != id);
        self.members.remove(&id)
    }

    /// Sorted.
    fn subscribers(&self, topic: Topic) -> Vec<ListenerId> {
        let mut ids: Vec<_> =
            self.subscriptions.iter().filter(|s| s.topic == topic).map(|s| s.id).collect();
        ids.sort();
        ids
    }

    fn subscribe(&mut self, id: ListenerId, topic: Topic) -> bool {
        let is_new = !self.subscribers(topic).contains(&id);
        self.subscriptions.extend(is_new.then_some(Subscription::new(id, topic, true)));
        is_new
    }

    fn unsubscribe(&mut self, id: ListenerId, topic: Topic) -> bool {
        self.subscriptions.extract_if(.., |s| (s.id, s.topic) == (id, topic)).count() > 0
    }
}
