//! A round on the owner's thread: walk the mail and call. Nothing is sorted or copied.

use std::cmp::Reverse;
use std::hint;

use super::desk::Call;
use super::{Cursor, Round, Target, View, Why};
use crate::mail::Envelope;
use crate::roster::Slot;
use crate::{Address, Listener, ListenerId, Topic};

/// Listeners that take more than this are mostly not in a near cache.
const CACHED_BYTES: usize = 4 << 20;
const PREFETCH: usize = 128;

impl<M, L: Listener<M, C>, C: ?Sized> Round<'_, M, L, C> {
    /// Delivers up to the position `stop`, or to the end.
    #[inline]
    pub(crate) fn walk(&mut self, stop: u64) {
        let crowded = size_of_val(self.slots) > CACHED_BYTES;
        while !self.is_done() && self.cursor.position < stop {
            let mut next = stop;
            if crowded {
                self.prefetch();
                next = stop.min(self.cursor.position + PREFETCH as u64);
            }
            self.walk_to(next);
        }
    }

    /// Delivers a whole round that has blocks. Leftovers refer to it as it will be once spliced.
    pub(super) fn walk_pieces(&mut self) {
        let mut before = 0;
        for mail in self.view.blocks.pieces(self.view.mail) {
            let view = &View { mail, ..*self.view };
            let Self { slots, outbox, desk, cursor, .. } = self;
            let seen = desk.leftovers.len();
            let start = Cursor { position: cursor.position, ..Cursor::default() };
            let mut piece = Round { view, slots, outbox, desk, cursor: start };
            piece.walk(u64::MAX);
            cursor.position = piece.cursor.position;
            desk.leftovers[seen..].iter_mut().for_each(|leftover| leftover.envelope += before);
            before += mail.len();
        }
    }

    /// Reads the slots of the next few receivers. A loop this tight has many
    /// cache misses under way at once, where handlers would wait for them one by one.
    fn prefetch(&self) {
        let mail = self.view.mail[self.cursor.envelope..].iter().take(PREFETCH);
        let slots =
            mail.filter_map(|next| self.slots.get(next.header.receiver()?.index() as usize));
        hint::black_box(slots.filter(|slot| matches!(slot, Slot::Vacant(_))).count());
    }

    fn walk_to(&mut self, stop: u64) {
        while !self.is_done() && self.cursor.position < stop {
            match self.view.mail[self.cursor.envelope].header.to() {
                Address::Topic(topic) => self.publish(topic, stop),
                Address::Listener(id) => {
                    if self.view.traced || self.hurry_direct(stop) == 0 {
                        self.visit(id);
                        self.cursor.envelope += 1;
                    }
                }
            }
        }
    }

    /// The hot loop for direct messages. It leaves anything unusual to [`visit`](Self::visit), and
    /// returns how many it delivered.
    fn hurry_direct(&mut self, stop: u64) -> usize {
        let Self { view, slots, outbox, desk, cursor } = self;
        let (view, slots, outbox, desk) = (&**view, &mut **slots, &mut **outbox, &mut **desk);
        let mail = &view.mail[cursor.envelope..];
        let most = usize::try_from(stop - cursor.position).unwrap_or(usize::MAX);
        let (first, mut position) = (cursor.position, cursor.position);
        for Envelope { header, message } in &mail[..most.min(mail.len())] {
            let Some(me) = header.receiver() else { break };
            let Some((stamp, listener)) = Slot::find_staying(slots, me) else { break };
            if desk.has_mutes() && header.note_index().is_some() {
                break;
            }
            let (from, firing) = header.source(view.notes);
            desk.call(view, outbox, stamp, listener, Call { position, me, message, from, firing });
            position += 1;
        }
        cursor.position = position;
        cursor.envelope += (position - first) as usize;
        (position - first) as usize
    }

    /// Delivers the current envelope to a topic's subscribers, as far as `stop`.
    fn publish(&mut self, topic: Topic, stop: u64) {
        let subscribers = self.view.topics.subscribers(topic);
        let start = self.cursor.envelope_start();
        if subscribers.len() == 0 {
            self.miss();
        }
        while let Some(&subscriber) = subscribers.places.get(self.cursor.place) {
            if self.cursor.position == stop {
                self.cursor.reached = stop - start;
                return;
            }
            if self.view.traced || self.hurry_published(topic, &subscribers.places, stop) == 0 {
                self.cursor.place += 1;
                if let Some(id) = subscriber {
                    self.visit(id);
                }
            }
        }
        let Cursor { position, envelope, .. } = self.cursor;
        self.cursor = Cursor { position, envelope: envelope + 1, place: 0, reached: 0 };
    }

    /// Like [`hurry_direct`](Self::hurry_direct), for the subscribers of one message. Returns how
    /// many places it passed.
    fn hurry_published(&mut self, topic: Topic, places: &[Option<ListenerId>], stop: u64) -> usize {
        let Self { view, slots, outbox, desk, cursor } = self;
        let (view, slots, outbox, desk) = (&**view, &mut **slots, &mut **outbox, &mut **desk);
        let Envelope { header, message } = &view.mail[cursor.envelope];
        let (from, firing) = header.source(view.notes);
        let (mut position, mut passed) = (cursor.position, 0);
        for &subscriber in &places[cursor.place..] {
            if let Some(me) = subscriber {
                let Some((stamp, listener)) = Slot::find_staying(slots, me) else { break };
                if position == stop || desk.muted(me, topic.into(), firing).is_some() {
                    break;
                }
                let call = Call { position, me, message, from, firing };
                desk.call(view, outbox, stamp, listener, call);
                position += 1;
            }
            passed += 1;
        }
        (cursor.position, cursor.place) = (position, cursor.place + passed);
        passed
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
