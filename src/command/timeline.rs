//! What crosses a rollback: input that is taken in again, and mail that waits to be confirmed.
//!
//! None of it is state. What it does to the state goes through [`Core::execute`] like any other
//! call, so a replay needs none of it.

use std::collections::VecDeque;
use std::mem;

use rayon::iter::Either;

use super::{Command, Core, Reply};
use crate::id::Issuer;
use crate::lane::{CloneItem, Intake};
use crate::local::{Restore, Stamp};
use crate::mail::{Item, Post, Request};
use crate::stages::{intake, requests};
use crate::state::Origin;
use crate::util::Faults;
use crate::{Inbox, ListenerId, Mail};

pub(crate) struct Timeline {
    /// Whether anything crosses a rollback. Until then a drain keeps none of this up to date.
    pub(super) is_followed: bool,
    max_rollback: u64,
    confirmed: u64,
    /// The latest frame that has been simulated, which a rollback does not lower.
    newest: u64,
    /// The owner's next `take_in`, if the frame is still that one.
    next_intake: Intake,
    /// The first call that a restore has undone, until the next call.
    undone: Option<Stamp>,
    /// A restore has failed and left the bus empty. That is a new game, unless another restore comes first.
    is_emptied: bool,
}

impl Timeline {
    pub(crate) fn new(max_rollback: u64) -> Self {
        let (is_followed, confirmed, newest, next_intake, undone, is_emptied) = Default::default();
        Self { is_followed, max_rollback, confirmed, newest, next_intake, undone, is_emptied }
    }
}

impl<M, L> Core<M, L> {
    pub(super) fn next_intake(&self) -> Intake {
        let (next, frame) = (self.timeline.next_intake, self.state.counters.frame);
        if next.frame == frame { next } else { Intake { frame, nth: 0 } }
    }

    /// The owner's `take_in`.
    pub(crate) fn take_in_now(&mut self) {
        let intake = self.next_intake();
        self.redeliver(intake);
        self.take_in(false);
        self.timeline.next_intake = intake.next();
    }

    /// Takes in again what the undone intakes up to `last` had taken in.
    pub(super) fn redeliver(&mut self, last: Intake) {
        self.settle_timeline();
        let mut renamed = intake::Renamed::default();
        for mut item in self.lanes.history.repeat(last, &mut self.ledger.faults) {
            if let Item::Request(request) = &mut item {
                // An owner's id was given in place of a void one, and the counter has been rewound.
                // A pending one is from another bus's snapshot.
                if let Request::Post(Post { id: Some(id), .. }) = request
                    && (matches!(id.issuer(), Issuer::Owner { .. })
                        || self.state.timers.contains(*id))
                {
                    let new = self.state.counters.next_owner_timer();
                    renamed.insert(mem::replace(id, new), new);
                }
                intake::follow_rename(request, &renamed);
            }
            self.execute_item(item);
        }
    }

    /// Whether a later intake has something to take in again.
    pub(super) fn will_redeliver(&self) -> bool {
        !self.timeline.is_emptied && self.lanes.history.has_undone()
    }

    /// Like [`execute_added`](Self::execute_added), for what a redelivering lane has brought.
    #[cold]
    pub(super) fn keep_and_execute(
        &mut self,
        (lane, first): (usize, usize),
        is_drain: bool,
        clone: CloneItem<M>,
    ) {
        let frame = self.state.counters.frame;
        // If this starts the following, nothing will note the end of the drain.
        self.follow_timeline(frame + u64::from(is_drain && !self.timeline.is_followed));
        let intake = if is_drain { Intake::of_drain(frame) } else { self.next_intake() };
        self.lanes.history.note_producer(self.lanes.producer(lane), intake);
        let mut added = requests::take_added(&mut self.state.queue, &mut self.scratch, first);
        for (_, item) in added.drain_in_order(first) {
            self.lanes.history.add(intake, &item, clone, &mut self.ledger.faults);
            self.execute_item(item);
        }
        requests::return_buffers(&mut self.state.queue, &mut self.scratch, added);
    }

    /// Notes that `frame` has been simulated.
    fn follow_timeline(&mut self, frame: u64) {
        let timeline = &mut self.timeline;
        (timeline.is_followed, timeline.newest) = (true, timeline.newest.max(frame));
        let old = timeline.newest.saturating_sub(timeline.max_rollback);
        timeline.confirmed = timeline.confirmed.max(old);
    }

    /// False if `id` is neither an inbox nor local.
    pub(crate) fn take_only_confirmed(&mut self, id: ListenerId) -> bool
    where
        M: Clone,
    {
        let is_there = self.state.listeners.inbox(id).is_some() || self.locals.contains(id);
        if is_there {
            self.settle_timeline();
            self.follow_timeline(self.state.counters.frame);
            self.locals.take_only_confirmed(id, self.ledger.limits.max_mail);
            self.locals.note_start_up_id(id, self.ledger.results.wiring.as_deref());
        }
        is_there
    }

    /// Call before a drain or a single delivery, if the timeline is followed.
    pub(super) fn begin_call(&mut self, is_drain: bool) {
        self.settle_timeline();
        let counters = self.state.counters;
        let positions = if is_drain { u64::MAX } else { counters.positions };
        self.locals
            .begin_call(Stamp { frame: counters.frame, positions }, self.timeline.undone.take());
    }

    /// Call after it. The inboxes that wait are emptied, so the state never depends on which frames
    /// are confirmed.
    pub(super) fn end_call(&mut self) {
        let mut nth = 0..;
        while let Some(id) = nth.next().and_then(|nth| self.locals.confirming(nth)) {
            while let Reply::Mail(Some(mail)) = self.execute(Command::TakeMail(Inbox(id)), None) {
                self.locals.keep_unconfirmed(Inbox(id), mail);
            }
        }
        self.follow_timeline(self.state.counters.frame);
        self.confirm_through(self.timeline.confirmed);
    }

    /// An inbox's mail in the state, or if it has none there, what has been confirmed.
    pub(crate) fn mail(&self, inbox: Inbox) -> impl ExactSizeIterator<Item = Mail<&M>> {
        let unread = self.state.listeners.inbox(inbox.id()).map(|at| self.state.inboxes.mail(at));
        if let Some(unread) = unread.filter(|unread| !unread.is_empty()) {
            return Either::Left(unread.iter());
        }
        let confirmed = self.locals.confirmed_mail(inbox).map(VecDeque::iter).unwrap_or_default();
        Either::Right(confirmed.map(|mail| mail.with(&mail.message)))
    }

    /// Drops the mail with these indices, from the state if the inbox has any there.
    pub(crate) fn drop_mail(&mut self, inbox: Inbox, chosen: Box<[usize]>) {
        let index = self.state.listeners.inbox(inbox.id());
        match index.is_some_and(|index| !self.state.inboxes.mail(index).is_empty()) {
            true => _ = self.execute(Command::DropMail(inbox, chosen), None),
            false => self.locals.drop_confirmed(inbox, &chosen),
        }
    }

    pub(crate) fn confirm(&mut self, frame: u64) {
        self.settle_timeline();
        self.confirm_through(frame);
        self.ledger.faults.finish(self.catch_panics);
    }

    fn confirm_through(&mut self, frame: u64) {
        let Self { timeline, lanes, locals, state, ledger, .. } = self;
        let now = state.counters.frame;
        timeline.confirmed = timeline.confirmed.max(frame.min(now));
        lanes.history.forget_through(timeline.confirmed, &mut ledger.faults);
        locals.confirm(timeline.confirmed);
        locals.forget_inboxes((&state.listeners, now + 1), |missed| missed <= timeline.confirmed);
        locals.flush(&mut ledger.faults);
    }

    pub(crate) fn confirmed_frame(&self) -> u64 {
        let Timeline { confirmed, newest, max_rollback, is_emptied, .. } = self.timeline;
        let old = newest.max(self.state.counters.frame).saturating_sub(max_rollback);
        if is_emptied { 0 } else { confirmed.max(old) }
    }

    /// Follows a restore. `origin` is `None` if a panic has left the bus empty.
    pub(super) fn rewind_timeline(&mut self, origin: Option<&Origin>, drops: &mut Faults) {
        let Self { timeline, state, locals, ledger, .. } = self;
        // The game may try again, and then it has lost nothing.
        timeline.is_emptied = timeline.is_followed && origin.is_none();
        if timeline.is_emptied {
            return;
        }
        let (intakes, is_load) = origin.map_or((0, false), |it| (it.intakes, it.is_load));
        if timeline.is_followed {
            locals.follow_inboxes(ledger.results.wiring.as_deref(), is_load);
        }
        let (frame, positions) = (state.counters.frame, state.counters.positions);
        if is_load
            || !timeline.is_followed
            || !(timeline.confirmed..=timeline.newest).contains(&frame)
        {
            self.start_new_game(drops);
        } else {
            timeline.undone = Some(Stamp { frame, positions });
            locals.note_restore(Restore::Rollback);
            locals.note_void_inboxes(&state.listeners);
        }
        self.timeline.next_intake = Intake { frame, nth: intakes };
        self.lanes.history.rewind(self.timeline.next_intake);
    }

    /// The game goes on with the bus that a failed restore has left, if there was one.
    fn settle_timeline(&mut self) {
        if self.timeline.is_emptied {
            let mut faults = mem::take(&mut self.ledger.faults);
            self.rewind_timeline(Some(&Origin { is_load: true, ..Origin::default() }), &mut faults);
            self.ledger.faults = faults;
        }
    }

    /// Makes the present state the start of a new game, with nothing to take in again or to confirm.
    pub(super) fn start_timeline(&mut self) {
        let mut faults = mem::take(&mut self.ledger.faults);
        self.start_new_game(&mut faults);
        self.ledger.faults = faults;
    }

    fn start_new_game(&mut self, drops: &mut Faults) {
        let Self { timeline, lanes, locals, state, .. } = self;
        let frame = state.counters.frame;
        // Without a follower, the frames since the confirmed one may still be simulated again.
        let floor = if timeline.is_followed { frame } else { timeline.confirmed.min(frame) };
        (timeline.confirmed, timeline.newest) = (floor, frame);
        locals.note_restore(Restore::NewGame);
        if timeline.is_followed {
            lanes.history.forget_through(u64::MAX, drops);
            locals.note_void_inboxes(&state.listeners);
            locals.begin_call(Stamp::default(), Some(Stamp::default()));
            locals.forget_inboxes((&state.listeners, frame), |_| true);
            locals.flush(drops);
        }
    }
}
