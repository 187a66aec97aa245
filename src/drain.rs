//! A drain from start to end: the stages in their order.

use std::cmp::Reverse;
use std::mem;

use crate::mail::Envelope;
use crate::round::{Cursor, Desk, Dispatcher, Round, View};
use crate::router::{Router, Source, Survivors};
use crate::save::Step;
use crate::time::later;
use crate::timer::DueList;
use crate::util::{PeakUsage, span};
use crate::{Clock, Listener, ListenerId, Report, Topic};

/// The buffers that drains reuse. Between drains they are empty, and no part of the bus's state.
struct Buffers<M> {
    mail: Vec<Envelope<M>>,
    desk: Desk,
    due: DueList,
    survivors: Survivors,
    offered_to: Vec<(Reverse<i32>, usize, ListenerId)>,
}

impl<M> Default for Buffers<M> {
    fn default() -> Self {
        Self {
            mail: Vec::new(),
            desk: Desk::default(),
            due: DueList::default(),
            survivors: Survivors::default(),
            offered_to: Vec::new(),
        }
    }
}

/// What drains need besides the router.
pub(crate) struct Workshop<M> {
    buffers: Buffers<M>,
    dispatcher: Dispatcher<M>,
    catch_panics: bool,
    /// Not the frame count, which a restore rewinds.
    drains: u32,
}

impl<M> Workshop<M> {
    pub(crate) fn new(dispatcher: Dispatcher<M>, catch_panics: bool) -> Self {
        Self { buffers: Buffers::default(), dispatcher, catch_panics, drains: 0 }
    }
}

/// One call of the owner's that runs handlers.
pub(crate) struct Drain<'a, M, L, C: ?Sized> {
    pub(crate) router: &'a mut Router<M, L>,
    pub(crate) shop: &'a mut Workshop<M>,
    pub(crate) world: &'a C,
}

/// What one round did.
struct Counts {
    delivered: u64,
    unhandled: u64,
    inboxed: u64,
}

impl<M: Send + Sync, L: Listener<M, C>, C: ?Sized + Sync> Drain<'_, M, L, C> {
    #[inline]
    pub(crate) fn run(mut self, nanos: u64, take_in: bool) -> Report {
        self.router.forget_removed();
        let report = self.frame(nanos, take_in);
        self.finish(report)
    }

    /// Drains at each due time in the next `nanos`, and at their end.
    pub(crate) fn run_for(mut self, nanos: u64) -> Report {
        self.router.forget_removed();
        let end = later(self.router.state.timers.now(), nanos);
        let mut total = self.frame(0, true);
        let mut stalls = 0;
        loop {
            let timers = &self.router.state.timers;
            let now = timers.now();
            let mut next = timers.next_due(Clock::BUS, 0);
            // Timers with no delay can set each other off for ever without time passing.
            if next.is_some_and(|due| due <= now) && stalls == self.router.limits.max_rounds {
                next = timers.next_due(Clock::BUS, now + 1);
            }
            let step = match next {
                Some(due) if due <= now => 0,
                _ if now == end => return self.finish(total),
                _ => next.map_or(end, |due| due.min(end)) - now,
            };
            stalls = if step == 0 { stalls + 1 } else { 0 };
            total = total.then(self.frame(step, true));
        }
    }

    /// Delivers one message at once, as a round of its own. True if it was handled or inboxed.
    pub(crate) fn send_now(mut self, id: ListenerId, message: M) -> bool {
        self.router.record(|copy| Step::SendNow(id, (copy.message)(&message)));
        self.shop.buffers.mail.push(Envelope::new(id.into(), None, message));
        let (handled, counts) = self.round(false, |round, _| round.visit(id));
        self.finish_between_drains();
        handled || counts.inboxed > 0
    }

    pub(crate) fn offer(mut self, topic: Topic, message: M) -> Option<ListenerId> {
        self.router.record(|copy| Step::Offer(topic, (copy.message)(&message)));
        self.shop.buffers.mail.push(Envelope::new(topic.into(), None, message));
        let mut order = mem::take(&mut self.shop.buffers.offered_to);
        let (taker, _) = self.round(false, |round, _| round.offer(topic, &mut order));
        self.shop.buffers.offered_to = order;
        self.finish_between_drains();
        taker
    }

    /// Moves the count of panics into the state, where a snapshot holds it and a restore rewinds it.
    fn finish_between_drains(self) {
        self.router.state.tally.panicked += self.router.faults.take_count();
        self.router.faults.finish(self.shop.catch_panics);
    }

    #[inline]
    fn finish(self, report: Report) -> Report {
        let listeners = &mut self.router.listeners;
        listeners.removed_seen = listeners.removed.len();
        self.router.faults.finish(self.shop.catch_panics);
        report
    }

    fn frame(&mut self, nanos: u64, take_in: bool) -> Report {
        let router = &mut *self.router;
        span!("drain", frame = router.state.frame + 1);
        router.state.frame += 1;
        router.trace_moment(0);
        if take_in {
            router.take_in();
        }
        router.record(|_| Step::Drain(nanos));
        router.state.timers.advance(Clock::BUS, nanos);
        let has_timers = router.queue_due(&mut self.shop.buffers.due);
        if router.state.queue.len() + router.blocks.len() > 0 {
            self.rounds(has_timers);
        }
        self.tidy();
        let state = &mut self.router.state;
        state.tally.panicked += self.router.faults.take_count();
        state.tally.held_over = state.queue.len() as u64;
        state.last_report = mem::take(&mut state.tally);
        state.last_report
    }

    fn rounds(&mut self, mut has_timers: bool) {
        let mut allowance = self.router.limits.budget;
        for number in 1..=self.router.limits.max_rounds {
            let (router, buffers) = (&mut *self.router, &mut self.shop.buffers);
            router.trace_moment(number);
            has_timers |= router.admit(&mut buffers.mail, allowance);
            if router.blocks.len() == 0 && buffers.mail.is_empty() {
                break;
            }
            if router.blocks.len() > 0
                && (router.state.queue.keyed > 0 || !self.shop.dispatcher.takes_blocks())
            {
                router.splice_into(&mut buffers.mail);
            }
            allowance -= buffers.mail.len();
            if router.state.queue.keyed > 0 {
                router.merge_keyed(&mut buffers.mail, &mut buffers.survivors);
            }
            span!("round", number, messages = buffers.mail.len() + router.blocks.len());
            let ((), counts) = self.round(mem::take(&mut has_timers), |round, dispatcher| {
                dispatcher.deliver(round, number as usize - 1);
            });
            let state = &mut self.router.state;
            state.tally.rounds += 1;
            state.tally.delivered += counts.delivered;
            state.tally.unhandled += counts.unhandled;
            state.tally.inboxed += counts.inboxed;
            if state.queue.len() == 0 {
                break;
            }
        }
        self.router.trace_moment(0);
        // The next frame's sends go to the larger buffer, which is also the one in the cache.
        let (spent, queued) =
            (&mut self.shop.buffers.mail, &mut self.router.state.queue.outbox.mail);
        if queued.is_empty() && queued.capacity() < spent.capacity() {
            mem::swap(spent, queued);
        }
    }

    /// Has `deliver` call handlers for the mail in the buffer, then applies all that came of it.
    #[inline]
    fn round<R>(
        &mut self,
        has_timers: bool,
        deliver: impl FnOnce(&mut Round<'_, M, L, C>, &mut Dispatcher<M>) -> R,
    ) -> (R, Counts) {
        let (router, Buffers { mail, desk, .. }) = (&mut *self.router, &mut self.shop.buffers);
        let traced = router.tracer.is_some();
        if traced {
            router.tag_all(mail);
        }
        let state = &mut router.state;
        let view = View {
            mail,
            blocks: &router.blocks,
            notes: &state.queue.notes,
            topics: &state.topics,
            directory: &router.listeners.directory,
            timers: &state.timers,
            world: self.world,
            frame: state.frame,
            first_call: state.calls,
            has_timers,
            traced,
        };
        let (slots, outbox) = (&mut router.listeners.slots[..], &mut state.queue.outbox);
        let first = outbox.mail.len();
        let mut round = Round { view: &view, slots, outbox, desk, cursor: Cursor::default() };
        let result = deliver(&mut round, &mut self.shop.dispatcher);
        let positions = round.cursor.position;
        state.calls += positions;

        span!("settle");
        let counts = Counts {
            delivered: positions - desk.leftovers.len() as u64,
            unhandled: desk.unhandled,
            inboxed: router.dispose(mail, desk),
        };
        desk.clear();
        router.settle(first, Source::Handlers);
        (result, counts)
    }

    #[inline]
    fn tidy(&mut self) {
        self.router.state.queue.collect_notes();
        self.shop.drains = self.shop.drains.wrapping_add(1);
        if self.shop.drains.is_multiple_of(PeakUsage::WINDOW) {
            self.shop.dispatcher.end_window();
            if self.router.end_window() {
                self.shop.buffers = Buffers::default();
            }
        }
    }
}

#[cfg(all(test, not(tickbus_loom)))]
mod tests {
    use std::time::Duration;

    use crate::mail::BLOCK;
    use crate::{Bus, Dispatch, Key, Letter};

    /// Whether a drain copied a batch's blocks into the queue, whose buffer would have had to grow.
    fn copies_blocks(dispatch: Dispatch) -> bool {
        let mut bus: Bus<u8> = Bus::builder().dispatch(dispatch).build();
        let (id, mut producer) = (bus.add(()), bus.producer());
        let mut batch = producer.batch();
        (0..4 * BLOCK).for_each(|_| batch.send(id, 0).unwrap());
        drop(batch);
        assert_eq!(bus.drain(Duration::ZERO).delivered, 4 * BLOCK as u64);
        bus.router.state.queue.outbox.mail.capacity() >= BLOCK
    }

    #[test]
    fn cancelled_timers_leave_the_backlog_once_they_are_the_greater_part() {
        let mut bus: Bus<u8> = Bus::builder().budget(1).build();
        let id = bus.add(());
        let timers = [0; 11].map(|message| bus.send_after(Duration::ZERO, id, message));
        bus.drain(Duration::ZERO);
        let lengths = [1, 2, 3, 4, 5, 6].map(|timer| {
            assert!(bus.cancel(timers[timer]));
            bus.router.state.queue.backlog.len()
        });
        assert_eq!(lengths, [10, 10, 10, 10, 10, 4]);
    }

    #[test]
    fn rounds_stop_looking_for_keys_once_the_keyed_letters_are_gone() {
        let mut bus: Bus<u8> = Bus::new();
        let id = bus.add(());
        bus.post(Letter::new(id, 0).keep_first(Key::new(0)));
        bus.drain(Duration::ZERO);
        assert_eq!(bus.router.state.queue.keyed, 0);
    }

    #[test]
    fn only_a_round_that_may_be_shared_out_copies_its_blocks() {
        assert!(!copies_blocks(Dispatch::Serial));
        assert!(copies_blocks(Dispatch::Parallel));
    }
}
