//! The owner's and the producers' calls, on the model.

use std::collections::VecDeque;
use std::mem::take;

use tickbus::{ListenerId, Report};

use super::super::actor::{Msg, Options, Post, Sent};
use super::super::call::{Answer, Call, FIXED_IDS, Item, Refusal, nanos};
use super::{END_OF_TIME, InLane, Lane, Model, is_full, later};

impl Model {
    pub(super) fn call(&mut self, call: &Call, actual: &Answer) -> Answer {
        let answer = match (call.clone(), actual) {
            (Call::Add(actor), &Answer::Listener(Some(id))) => {
                self.adopt(id);
                self.state.listeners.insert(id, actor);
                actual.clone()
            }
            (Call::AddInbox, &Answer::Inbox(inbox)) => {
                self.adopt(inbox.id());
                self.state.inboxes.insert(inbox.id(), VecDeque::new());
                actual.clone()
            }
            (Call::AddClock, &Answer::Clock(clock)) => {
                assert_eq!(self.now_on(Some(clock)), None, "{clock:?} was issued twice");
                self.state.clocks.push((clock, 0));
                actual.clone()
            }
            (call, _) => self.answer(call),
        };
        match self.first_panic.take() {
            Some(boom) if !self.setup.catch_panics => Answer::Panic(boom),
            _ => answer,
        }
    }

    fn answer(&mut self, call: Call) -> Answer {
        match call {
            Call::AddFixed(id, actor) => Answer::Added(self.vacancy(id).map(|()| {
                self.state.listeners.insert(id, actor);
            })),
            Call::AddFixedInbox(inbox) => Answer::Added(self.vacancy(inbox.id()).map(|()| {
                self.state.inboxes.insert(inbox.id(), VecDeque::new());
            })),
            Call::Remove(id) => Answer::Actor(self.remove_listener(id)),
            Call::RemoveInbox(inbox) => Answer::Bool(self.remove_inbox(inbox.id())),
            Call::Contains(id) => Answer::Bool(self.contains(id)),
            Call::TakeMail(inbox, most) => {
                let mut mail = self.state.inboxes.get_mut(&inbox.id());
                Answer::Mail((0..most).map_while(|_| mail.as_mut()?.pop_front()).collect())
            }
            Call::InboxesWithMail => {
                let filled = self.state.inboxes.iter().filter(|(_, mail)| !mail.is_empty());
                Answer::Ids(filled.map(|(&id, _)| id).collect())
            }
            Call::Subscribe(id, topic, priority) => Answer::Bool(
                self.state.listeners.contains_key(&id) && self.subscribe(id, topic, priority),
            ),
            Call::SubscribeInbox(inbox, topic) => {
                let id = inbox.id();
                Answer::Bool(
                    self.state.inboxes.contains_key(&id) && self.subscribe(id, topic, None),
                )
            }
            Call::Unsubscribe(id, topic) => Answer::Bool(self.unsubscribe(id, topic)),
            Call::SendNow(id, message) => {
                self.log_now(&message);
                Answer::Bool(self.send_now(id, message))
            }
            Call::Offer(topic, message) => {
                self.log_now(&message);
                Answer::Listener(self.offer(topic, message))
            }
            Call::Cancel(id) => Answer::Bool(self.cancel(id)),
            Call::CancelKey(to, key) => Answer::Bool(self.cancel_key(to, key)),
            Call::KeyDue(to, key) => Answer::Time(self.key_due(to, key)),
            Call::CancelWhere(value) => {
                let timers = self.state.timers.clone();
                let matching = timers.iter().filter(|timer| timer.post.message.value == value);
                let count = matching.filter(|timer| self.cancel(timer.id)).count();
                Answer::Cancelled(timers.iter().map(|timer| timer.id).collect(), count)
            }
            Call::Feed { lane, items, .. } => {
                Answer::Fed(items.into_iter().map(|item| self.feed(lane, item)).collect())
            }
            Call::Advance(clock, by) => {
                let entry = self.state.clocks.iter_mut().find(|entry| entry.0 == clock);
                Answer::Bool(entry.map(|entry| entry.1 = later(entry.1, by)).is_some())
            }
            Call::Drain(dt) => self.frame(|model| model.drain(nanos(dt))),
            Call::DrainLocal(dt) => self.frame(|model| model.drain_local(nanos(dt))),
            Call::RunFor(span) => self.frame(|model| model.run_for(nanos(span))),
            Call::PrepareToSleep => Answer::Bool(self.is_idle()),
            Call::TakeDeadLetters => Answer::Dead(take(&mut self.state.dead)),
            Call::TakeRemoved => Answer::Removed(
                self.state.removed.drain(..).map(|(id, actor, _)| (id, actor)).collect(),
            ),
            call => {
                self.obey(call);
                Answer::Nothing
            }
        }
    }

    fn obey(&mut self, call: Call) {
        match call {
            Call::Post(posts) => posts.into_iter().for_each(|post| self.send(post)),
            Call::ParSend(sends) => {
                for (to, message) in sends {
                    self.send(Post { to, options: Options::default(), message });
                }
            }
            Call::OpenLane(_) => self.lanes.push(Lane { items: Vec::new(), open: true }),
            Call::CloseLane(lane) => self.lanes[lane].open = false,
            Call::SetBudget(budget) => self.setup.budget = budget,
            Call::Save(slot, via) => _ = self.saved.insert(slot, self.state.copy(via)),
            Call::Restore(slot, via) => {
                self.state = self.saved[&slot].copy(via);
                if self.state.queue.iter().any(|queued| queued.firing.is_some()) {
                    self.note("held-over timer restored");
                }
            }
            Call::Record(_) => {}
            Call::Replay => self.note("replay"),
            call => unreachable!("{call:?} has an answer"),
        }
    }

    pub(super) fn adopt(&mut self, id: ListenerId) {
        assert!(!is_fixed(id) && self.state.used_ids.insert(id), "{id:?} is not fresh");
    }

    fn vacancy(&self, id: ListenerId) -> Result<(), Refusal> {
        match (is_fixed(id), self.contains(id)) {
            (false, _) => Err(Refusal::NotFixed),
            (true, true) => Err(Refusal::Taken),
            (true, false) => Ok(()),
        }
    }

    fn log(&mut self, post: &Post) {
        self.sent.push(post.accepted(self.timer_id(post)));
    }

    fn log_now(&mut self, message: &Msg) {
        self.sent.push(Sent { stamp: message.stamp, options: Options::default(), timer: None });
    }

    fn send(&mut self, post: Post) {
        self.log(&post);
        self.post(post);
    }

    fn feed(&mut self, lane: usize, item: Item) -> bool {
        if is_full(self.lanes[lane].items.len(), self.setup.lane_capacity) {
            self.note("lane full");
            return false;
        }
        let item = match item {
            Item::Cancel(id) => InLane::Cancel(id),
            Item::Post(post) => {
                self.log(&post);
                let id = self.timer_id(&post);
                if let Some(id) = id {
                    self.assert_fresh(id);
                    self.lane_timer_ids.insert(id);
                }
                InLane::Letter(post, id)
            }
        };
        self.lanes[lane].items.push(item);
        true
    }

    fn is_idle(&self) -> bool {
        let is_due = |(clock, now)| self.dues(clock).any(|due| due <= now);
        self.state.queue.is_empty()
            && self.lanes.iter().all(|lane| lane.items.is_empty())
            && !self.all_clocks().into_iter().any(is_due)
    }

    /// What goes before and after one drain, or all the drains of a `run_for`.
    fn frame(&mut self, drains: impl FnOnce(&mut Self) -> Report) -> Answer {
        self.state.removed.retain(|&(_, _, shown)| !shown);
        let report = drains(self);
        self.state.removed.iter_mut().for_each(|(_, _, shown)| *shown = true);
        Answer::Report(report)
    }

    fn drain(&mut self, dt: u64) -> Report {
        for lane in 0..self.lanes.len() {
            for item in take(&mut self.lanes[lane].items) {
                match item {
                    InLane::Letter(post, id) => self.take_in(post, id),
                    InLane::CancelledLetter => self.state.counts.cancelled += 1,
                    InLane::Cancel(id) => _ = self.cancel(id),
                }
            }
        }
        self.open_lanes = Some(self.lanes.iter().filter(|lane| lane.open).count());
        self.drain_local(dt)
    }

    fn drain_local(&mut self, dt: u64) -> Report {
        self.state.now = later(self.state.now, dt);
        self.state.frame += 1;
        self.queue_due_timers();
        self.run_rounds();

        let mut report = take(&mut self.state.counts);
        report.held_over = self.state.queue.len() as u64;
        self.state.last_report = report;
        if self.state.now == END_OF_TIME {
            self.note("end of time");
        }
        if report.skipped > 0 {
            self.note("occurrences skipped");
        }
        if report.delivered >= 1000 {
            self.note("large drain");
        }
        report
    }

    fn run_for(&mut self, span: u64) -> Report {
        let end = later(self.state.now, span);
        let mut total = self.drain(0);
        loop {
            let now = self.state.now;
            for _ in 0..self.setup.max_rounds {
                if self.dues(None).any(|due| due <= now) {
                    total = sum(total, self.drain(0));
                }
            }
            if now == end {
                return total;
            }
            let next = self.dues(None).find(|&due| due > now);
            total = sum(total, self.drain(next.map_or(end, |due| due.min(end)) - now));
        }
    }
}

/// Adds up every count but `held_over`, which is the later report's.
fn sum(earlier: Report, mut later: Report) -> Report {
    macro_rules! add {
        ($($count:ident),*) => { $(later.$count = later.$count.saturating_add(earlier.$count);)* };
    }
    add!(delivered, unhandled, inboxed, dead, cancelled, merged, panicked, skipped, rounds);
    add!(refused);
    later
}

pub(super) fn is_fixed(id: ListenerId) -> bool {
    (0..FIXED_IDS).any(|n| id == ListenerId::fixed(n))
}
