//! A round on the owner's thread: walk the mail and call. Nothing is sorted or copied.

use std::cmp::Reverse;

use super::desk::Call;
use super::{Cursor, Round, Target, Why};
use crate::roster::Slot;
use crate::{Address, Listener, ListenerId, Topic};

impl<M, L: Listener<M, C>, C: ?Sized> Round<'_, M, L, C> {
    /// Delivers up to the position `stop`, or to the end.
    #[inline]
    pub(crate) fn walk(&mut self, stop: u64) {
        while !self.is_done() && self.cursor.position < stop {
            if !self.view.traced {
                self.walk_plain(stop);
            }
            if !self.is_done() && self.cursor.position < stop {
                self.step(stop);
            }
        }
    }

    /// The hot loop: direct messages without a note, to listeners that are there.
    fn walk_plain(&mut self, stop: u64) {
        let Self { view, slots, outbox, desk, cursor } = self;
        let (view, slots, outbox, desk) = (&**view, &mut **slots, &mut **outbox, &mut **desk);
        let first = cursor.envelope;
        let most = usize::try_from(stop - cursor.position).unwrap_or(usize::MAX);
        let mut done = 0;
        for envelope in view.mail[first..].iter().take(most) {
            let Some(id) = envelope.header.plain() else { break };
            let Some(Slot::Listener(stamp, listener)) = slots.get_mut(id.index() as usize) else {
                break;
            };
            if !stamp.is_exactly(id) {
                break;
            }
            let position = cursor.position + done as u64;
            let target = Target { position, envelope: first + done, listener: id };
            let (message, from) = (&envelope.message, envelope.header.sender());
            desk.call(view, outbox, stamp, listener, Call { target, message, from, firing: None });
            done += 1;
        }
        cursor.envelope += done;
        cursor.position += done as u64;
    }

    /// Delivers the next envelope, whatever it is.
    #[inline]
    fn step(&mut self, stop: u64) {
        let finished = match self.view.mail[self.cursor.envelope].header.to() {
            Address::Listener(id) => {
                self.visit(id);
                true
            }
            Address::Topic(topic) => self.publish(topic, stop),
        };
        if finished {
            let Cursor { position, envelope, .. } = self.cursor;
            self.cursor = Cursor { position, envelope: envelope + 1, place: 0, reached: 0 };
        }
    }

    /// False if it reached `stop` with subscribers left.
    fn publish(&mut self, topic: Topic, stop: u64) -> bool {
        let subscribers = self.view.topics.subscribers(topic);
        if subscribers.len() == 0 {
            self.miss();
        }
        for (place, subscriber) in subscribers.places.iter().enumerate().skip(self.cursor.place) {
            let Some(id) = *subscriber else { continue };
            if self.cursor.position == stop {
                self.cursor.place = place;
                return false;
            }
            self.visit(id);
            self.cursor.reached += 1;
        }
        true
    }

    /// Passes the round's one message down the listeners of `topic`, until one handles it.
    pub(crate) fn offer(
        &mut self,
        topic: Topic,
        order: &mut Vec<(Reverse<i32>, usize, ListenerId)>,
    ) -> Option<ListenerId> {
        let topics = self.view.topics;
        order.clear();
        for (place, id) in topics.subscribers(topic).iter().enumerate() {
            let slot = self.view.directory.slot(id).map(|slot| &self.slots[slot as usize]);
            if let Some(Slot::Listener(..)) = slot {
                order.push((Reverse(topics.priority(id, topic)), place, id));
            }
        }
        if order.is_empty() {
            self.miss();
        }
        order.sort_unstable();
        order.iter().map(|&(.., id)| id).find(|&id| self.visit(id))
    }

    /// Delivers the current envelope to `listener`, at the next position. True if it was handled.
    #[inline]
    pub(crate) fn visit(&mut self, listener: ListenerId) -> bool {
        let Self { view, slots, outbox, desk, cursor } = self;
        let target = Target { position: cursor.position, envelope: cursor.envelope, listener };
        cursor.position += 1;
        let slot = view.directory.slot(listener).and_then(|slot| slots.get_mut(slot as usize));
        desk.visit(view, outbox, slot, target, view.traced)
    }

    fn miss(&mut self) {
        self.desk.leave(self.cursor.position, self.cursor.envelope, Why::Nobody);
        self.cursor.position += 1;
    }
}
