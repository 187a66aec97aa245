//! A round on the owner's thread: walk the mail and call. Nothing is sorted or copied.

use super::{Cursor, Reason, Target, Undelivered, View, Walk};
use crate::mail::{Blocks, Envelope};
use crate::util::prefetch_ahead;
use crate::{Address, Listener, ListenerId, Topic};

impl<M, L: Listener<M, C>, C: ?Sized> Walk<'_, M, L, C> {
    /// Delivers up to the position `stop`, or to the end.
    pub(super) fn walk_to(&mut self, stop: u64) {
        while self.cursor.envelope < self.view.mail.len() && self.cursor.position < stop {
            match self.view.mail[self.cursor.envelope].header.to() {
                Address::Topic(topic) => self.publish(topic, stop),
                Address::Entity(_) => self.miss_run(stop),
                Address::Listener(id) if id.is_local() => self.miss_run(stop),
                Address::Listener(id) => {
                    let Self { view, slots, outbox, log, cursor, .. } = self;
                    let mail = cursor.up_to(stop, &view.mail[cursor.envelope..]);
                    let delivered =
                        view.fast_path_direct(log, outbox, slots, mail, cursor.position);
                    cursor.position += delivered as u64;
                    cursor.envelope += delivered;
                    if delivered == 0 {
                        self.visit(id);
                        self.cursor.envelope += 1;
                    }
                }
            }
        }
    }

    /// Delivers a whole round that has blocks. The log refers to it as it will be once spliced.
    pub(super) fn walk_pieces(&mut self, blocks: &Blocks<M>) {
        let mut before = 0;
        for mail in blocks.pieces(self.view.mail) {
            let view = &View { mail, first_envelope: before, ..*self.view };
            let Self { slots, outbox, log, cursor, partitioner, .. } = self;
            let start = Cursor { position: cursor.position, ..Cursor::default() };
            let mut piece = Walk { view, slots, outbox, log, cursor: start, partitioner };
            piece.walk_to(u64::MAX);
            cursor.position = piece.cursor.position;
            before += mail.len();
        }
    }

    /// Delivers the current envelope to a topic's subscribers, as far as `stop`.
    fn publish(&mut self, topic: Topic, stop: u64) {
        let subscribers = self.view.shared.topics.subscribers(topic);
        let start = self.cursor.envelope_start();
        if subscribers.len() == 0 {
            return self.miss_run(stop);
        }
        while let Some(&subscriber) = subscribers.places.get(self.cursor.place) {
            if self.cursor.position == stop {
                self.cursor.reached = stop - start;
                return;
            }
            let Self { view, slots, outbox, log, cursor, .. } = self;
            let places = cursor.up_to(stop, &subscribers.places[cursor.place..]);
            let envelope = &view.mail[cursor.envelope];
            let (advanced, holes) =
                view.fast_path_published(log, outbox, slots, envelope, places, cursor.position);
            cursor.place += advanced;
            cursor.position += (advanced - holes) as u64;
            if advanced == 0 {
                self.cursor.place += 1;
                if let Some(id) = subscriber {
                    self.visit(id);
                }
            }
        }
        let Cursor { position, envelope, .. } = self.cursor;
        self.cursor = Cursor { position, envelope: envelope + 1, place: 0, reached: 0 };
    }

    /// Passes the round's one message down the listeners of `topic`, until one handles it.
    pub(super) fn offer(&mut self, topic: Topic) -> Option<ListenerId> {
        let mut listeners = self.view.shared.topics.subscribers(topic).by_priority().peekable();
        if listeners.peek().is_none() {
            self.miss_run(u64::MAX);
        }
        listeners.find(|&id| self.visit(id))
    }

    /// Delivers the current envelope to `listener`, at the next position. True if it was handled.
    pub(super) fn visit(&mut self, listener: ListenerId) -> bool {
        let Self { view, slots, outbox, log, cursor, .. } = self;
        let target = Target { position: cursor.position, envelope: cursor.envelope, listener };
        cursor.position += 1;
        let slot = view.directory.slot(listener).and_then(|slot| slots.get_mut(slot as usize));
        let handled = view.visit(outbox, log, slot, target, false);
        if let Some(capacity) = view.shared.trace {
            log.forget_old_calls(capacity);
        }
        handled
    }

    /// Passes the current envelope, which no listener gets, and those that follow it to its address.
    fn miss_run(&mut self, stop: u64) {
        let Self { view, log, cursor, .. } = self;
        let mail = cursor.up_to(stop, &view.mail[cursor.envelope..]);
        let first = mail[0].header;
        let is_in_run = |&(index, envelope): &(usize, &Envelope<M>)| {
            prefetch_ahead(mail, index);
            envelope.header.has_address_of(first)
        };
        let run = mail.iter().enumerate().take(u32::MAX as usize).take_while(is_in_run).count();
        let (envelope, reason) =
            (view.first_envelope + cursor.envelope, Reason::NobodyForRun(run as u32));
        log.undelivered.push(Undelivered { envelope, reason });
        log.passed += run as u64;
        cursor.position += run as u64;
        cursor.envelope += run;
    }
}
