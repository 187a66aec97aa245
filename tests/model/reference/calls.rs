//! The owner's and the producers' calls, on the model.

use std::collections::VecDeque;
use std::mem::take;

use tickbus::ListenerId;

use super::super::actor::{Msg, Sent};
use super::super::call::{Answer, Call, FIXED_IDS, Item, Refusal, nanos};
use super::super::letter::{Options, Post, Which};
use super::{InLane, Lane, Model, is_full};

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
        let is_exact = self.setup.exact_timing;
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
            Call::Mail(inbox) => Answer::Mail(
                self.state.inboxes.get(&inbox.id()).cloned().unwrap_or_default().into(),
            ),
            Call::DropMail(inbox, value) => {
                let mail = self.state.inboxes.get_mut(&inbox.id());
                let count = mail.map_or(0, |mail| {
                    let before = mail.len();
                    mail.retain(|arrival| arrival.value != value);
                    before - mail.len()
                });
                Answer::Count(self.count_dropped(count, "dropped from an inbox"))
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
            Call::Subscribers(topic) => Answer::Ids(self.receivers(topic.into())),
            Call::Local(call) => self.locals.answer(call),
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
            Call::CancelOwned(owner) => Answer::Bool(
                !self.take_timers(Which::Owner(owner), "cancelled by owner").is_empty(),
            ),
            Call::TakeTimers(which) => Answer::Stamps(self.take_timers(which, "timers taken")),
            Call::Retime(which, edit) => Answer::Bool(self.retime(which, edit)),
            Call::DropQueued(value) => Answer::Count(self.drop_queued(value)),
            Call::Feed { lane, items, .. } => {
                Answer::Fed(items.into_iter().map(|item| self.feed(lane, item)).collect())
            }
            Call::Advance(clock, by) => Answer::Bool(self.advance(Some(clock), by)),
            Call::Drain(dt) => self.frame(|model| model.drain(nanos(dt), is_exact)),
            Call::DrainLocal(dt) => self.frame(|model| model.drain_local(nanos(dt), is_exact)),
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
            Call::TakeIn => {
                self.note_if(
                    self.lanes.iter().any(|lane| !lane.items.is_empty()),
                    "taken in early",
                );
                self.take_in_lanes();
            }
            Call::KeepLast(topic, keep) => self.keep_last(topic, keep),
            Call::SetBudget(budget) => self.setup.budget = budget,
            Call::Save(slot, via) => _ = self.saved.insert(slot, self.state.copy(via)),
            Call::Restore(slot, via) => {
                self.state = self.saved[&slot].copy(via);
                self.locals.note_restore();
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
            (false, _) => Err(Refusal::WrongKind),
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
            Item::Retime(which, edit) => InLane::Retime(which, edit),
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
            && !self.state.subscriptions.iter().any(|s| s.is_owed)
            && (self.state.kept.is_empty() || !self.locals.is_owed_any())
            && self.lanes.iter().all(|lane| lane.items.is_empty())
            && !self.all_clocks().into_iter().any(is_due)
    }
}

pub(super) fn is_fixed(id: ListenerId) -> bool {
    (0..FIXED_IDS).any(|n| id == ListenerId::fixed(n))
}
