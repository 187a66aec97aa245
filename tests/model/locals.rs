//! Makes a program's calls about local listeners and receivers on a real bus.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use tickbus::local::{Receiver, RecvError};
use tickbus::{Bus, ListenerId};

use super::actor::{Actor, Msg};
use super::call::{Answer, Arrival, LOCAL_IDS, LocalCall};
use super::glue::{arrival, refusal};

#[derive(Default)]
pub struct Locals {
    receivers: BTreeMap<ListenerId, Receiver<Msg>>,
    heard: Arc<Mutex<Vec<(ListenerId, Arrival)>>>,
}

impl Locals {
    /// What the listeners have heard, by listener and then in that listener's order.
    pub fn take_heard(&self) -> Vec<(ListenerId, Arrival)> {
        let mut heard = std::mem::take(&mut *self.heard.lock().unwrap());
        heard.sort_by_key(|&(id, _)| id);
        heard
    }

    pub fn answer(&mut self, bus: &mut Bus<Msg, Actor>, call: LocalCall) -> Answer {
        match call {
            LocalCall::AddListener(id) => {
                let heard = Arc::clone(&self.heard);
                let added = bus.add_local(id, move |mail| {
                    heard.lock().unwrap().push((id, arrival(&mail)));
                });
                Answer::Added(added.map_err(refusal))
            }
            LocalCall::AddReceiver(id, capacity) => {
                let added = bus.add_receiver(id, capacity).map_err(refusal);
                Answer::Added(added.map(|receiver| _ = self.receivers.insert(id, receiver)))
            }
            LocalCall::Remove(id) => {
                if !bus.remove_local(id) {
                    return Answer::Nothing;
                }
                let mail = self.receive(id, usize::MAX);
                if let Some(mut receiver) = self.receivers.remove(&id) {
                    assert_eq!(receiver.try_recv().err(), Some(RecvError::Closed));
                }
                mail
            }
            LocalCall::DropReceiver(id) => Answer::Bool(self.receivers.remove(&id).is_some()),
            LocalCall::Subscribe(id, topic) => Answer::Bool(match self.receivers.get_mut(&id) {
                Some(receiver) => receiver.subscribe(topic).is_ok(),
                None => bus.subscribe(id, topic),
            }),
            LocalCall::Unsubscribe(id, topic) => Answer::Bool(bus.unsubscribe(id, topic)),
            LocalCall::Leave(id, topic) => {
                let receiver = self.receivers.get_mut(&id);
                Answer::Bool(receiver.is_some_and(|receiver| receiver.unsubscribe(topic).is_ok()))
            }
            LocalCall::Receive(id, most) => self.receive(id, most),
            LocalCall::Look(id) => {
                let dropped = bus.missed_mail(id);
                assert!(self.receivers.get(&id).is_none_or(|it| it.missed() == dropped));
                Answer::Member(bus.contains(id), dropped)
            }
            LocalCall::Subscribers(topic) => {
                let mut ids: Vec<_> =
                    bus.subscribers(topic).skip_while(|id| !LOCAL_IDS.contains(id)).collect();
                ids.sort();
                Answer::Ids(ids)
            }
        }
    }

    fn receive(&mut self, id: ListenerId, most: usize) -> Answer {
        let mut receiver = self.receivers.get_mut(&id);
        let mail = (0..most).map_while(|_| receiver.as_mut()?.try_recv().ok());
        Answer::Mail(mail.map(|mail| arrival(&mail)).collect())
    }
}
