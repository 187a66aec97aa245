//! A round on the owner's thread: walk the mail and call. Nothing is sorted or copied.

use super::{Cursor, Reason, Target, Undelivered, View, Walk};
use crate::mail::{Blocks, Envelope, Header};
use crate::state::Slot;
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
                    let is_traced = self.view.shared.trace.is_some();
                    if is_traced || !(self.direct_run(id, stop) || self.inbox_run(stop)) {
                        self.visit(id);
                        self.cursor.envelope += 1;
                    }
                }
            }
        }
    }

    /// Delivers the plain envelopes from the current one on, which is for `id`. False if there is none.
    #[inline]
    fn direct_run(&mut self, id: ListenerId, stop: u64) -> bool {
        let Self { view, slots, outbox, log, cursor, .. } = self;
        let mail = cursor.up_to(stop, &view.mail[cursor.envelope..]);
        let deliver = match id.is_indirect() {
            false => View::fast_path_direct::<L, false>,
            true => View::fast_path_direct::<L, true>,
        };
        let delivered = deliver(view, log, outbox, slots, view.directory, mail, cursor.position);
        cursor.position += delivered as u64;
        cursor.envelope += delivered;
        delivered > 0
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
            let places = self.cursor.up_to(stop, &subscribers.places[self.cursor.place..]);
            if self.view.shared.trace.is_some() || !self.subscriber_run(places) {
                self.cursor.place += 1;
                if let Some(id) = subscriber {
                    self.visit(id);
                }
            }
        }
        let Cursor { position, envelope, .. } = self.cursor;
        self.cursor = Cursor { position, envelope: envelope + 1, place: 0, reached: 0 };
    }

    /// Delivers the current envelope to the first of `places`, while nothing is unusual. False if
    /// it passed none.
    #[inline]
    fn subscriber_run(&mut self, places: &[Option<ListenerId>]) -> bool {
        let Self { view, slots, outbox, log, cursor, .. } = self;
        let (envelope, first) = (&view.mail[cursor.envelope], cursor.position);
        let deliver = match places[0].is_some_and(ListenerId::is_indirect) {
            false => View::fast_path_published::<L, false>,
            true => View::fast_path_published::<L, true>,
        };
        let (advanced, holes) = deliver(view, log, outbox, slots, envelope, places, first);
        cursor.place += advanced;
        cursor.position += (advanced - holes) as u64;
        advanced > 0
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
        let first = self.view.mail[self.cursor.envelope].header;
        self.pass_run(stop, |header, _| header.has_address_of(first), Reason::NobodyForRun);
    }

    /// Passes the envelopes from the current one on that are for inboxes. False if there is none.
    fn inbox_run(&mut self, stop: u64) -> bool {
        let directory = self.view.directory;
        let is_for_inbox = |header: Header, slots: &[Slot<L>]| {
            header.receiver().is_some_and(|id| Slot::find_inbox(slots, directory, id).is_some())
        };
        self.pass_run(stop, is_for_inbox, Reason::InboxRun)
    }

    #[inline]
    fn pass_run(
        &mut self,
        stop: u64,
        is_in_run: impl Fn(Header, &[Slot<L>]) -> bool,
        reason: fn(u32) -> Reason,
    ) -> bool {
        let Self { view, slots, log, cursor, .. } = self;
        let mail = cursor.up_to(stop, &view.mail[cursor.envelope..]);
        let goes_on = |&(index, envelope): &(usize, &Envelope<M>)| {
            prefetch_ahead(mail, index);
            is_in_run(envelope.header, slots)
        };
        let run = mail.iter().enumerate().take(u32::MAX as usize).take_while(goes_on).count();
        if run > 0 {
            let envelope = view.first_envelope + cursor.envelope;
            log.undelivered.push(Undelivered { envelope, reason: reason(run as u32) });
        }
        log.passed += run as u64;
        cursor.position += run as u64;
        cursor.envelope += run;
        run > 0
    }
}
