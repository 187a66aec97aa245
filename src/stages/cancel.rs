//! Ending timers early.

use super::ledger::Opened;
use super::schedule::Scheduler;
use crate::lane::Lanes;
use crate::mail::Extras;
use crate::retime::{Select, Selection, Speed};
use crate::timer::Ended;
use crate::{Address, Fate, Key, TimerId};

/// A `key` that a method takes is the timer's own, for the trace.
impl<M> Scheduler<'_, M> {
    /// Cancels a timer that is pending or still in its lane. False if it is neither.
    #[inline]
    pub(crate) fn cancel(&mut self, lanes: &mut Lanes<M>, id: TimerId) -> bool {
        if self.ledger.is_tracing() {
            return self.cancel_traced(lanes, id);
        }
        let ended = self.timers.end(id);
        self.discard_untraced(ended, Fate::Cancelled) || lanes.withdraw(id)
    }

    #[cold]
    fn cancel_traced(&mut self, lanes: &mut Lanes<M>, id: TimerId) -> bool {
        let (key, ended) = (self.traced_key(id), self.timers.end(id));
        if self.discard(ended, key, Fate::Cancelled) {
            return true;
        }
        let is_withdrawn = lanes.withdraw(id);
        if is_withdrawn && let Some(tracer) = &mut self.ledger.tracer {
            tracer.note_withdrawn(id);
        }
        is_withdrawn
    }

    /// The key of a pending timer, if there is a trace to show it.
    #[inline]
    fn traced_key(&mut self, id: TimerId) -> Option<Key> {
        self.ledger.is_tracing().then(|| self.timers.get(id))??.timing.key
    }

    /// Also forgets the owner's speed. False if it has no timers.
    pub(super) fn cancel_owned(&mut self, owner: Address) -> bool {
        let timers = self.timers.owners.timers_of(owner);
        for &id in &timers {
            let (key, ended) = (self.traced_key(id), self.timers.end(id));
            self.discard(ended, key, Fate::Cancelled);
        }
        self.timers.specials.set_speed(owner, Speed::NORMAL);
        !timers.is_empty()
    }

    /// Cancels pending timers, and returns their messages in the order of intake.
    pub(crate) fn take(&mut self, select: Select) -> Vec<M> {
        let mut messages = Vec::new();
        for id in self.timers.selected(select) {
            let (key, ended) = (self.traced_key(id), self.timers.end(id));
            let opened = self.open_ended(ended.expect("it was just found"), key);
            self.ledger.count(Fate::Cancelled);
            self.ledger.trace_opened(&opened, Fate::Cancelled);
            messages.push(opened.message);
        }
        if let Selection::Owner(owner) = select.0 {
            self.timers.specials.set_speed(owner, Speed::NORMAL);
        }
        messages
    }

    /// Counts and drops a timer that was ended early. False if there was none.
    #[inline(always)]
    pub(super) fn discard(
        &mut self,
        ended: Option<Ended<M>>,
        key: Option<Key>,
        fate: Fate,
    ) -> bool {
        let Some(tracer) = &self.ledger.tracer else { return self.discard_untraced(ended, fate) };
        let (by, Some(ended)) = (tracer.actor, ended) else { return false };
        let opened = self.open_ended(ended, key);
        self.ledger.discard_by(opened, fate, Some(by));
        true
    }

    #[inline(always)]
    fn discard_untraced(&mut self, ended: Option<Ended<M>>, fate: Fate) -> bool {
        let Some(ended) = ended else { return false };
        if ended.held == 0 {
            self.ledger.count(fate);
            self.ledger.faults.discard(ended.envelope.message);
        } else {
            let opened = self.open_ended(ended, None);
            self.ledger.discard(opened, fate);
        }
        true
    }

    /// Takes a timer that has ended out of the queue and the trace, and returns its message.
    #[inline(never)]
    pub(super) fn open_ended(
        &mut self,
        Ended { id, envelope, held }: Ended<M>,
        key: Option<Key>,
    ) -> Opened<M> {
        if held > 0 {
            self.queue.forget_held(held, |hold| self.timers.is_held(hold));
        }
        let tag = self.ledger.tracer.as_mut().map(|tracer| tracer.timer_tag(id, key, false));
        let extras = Extras { tag, ..Extras::blank(envelope.header.sender()) };
        Opened::new(envelope, extras)
    }
}
