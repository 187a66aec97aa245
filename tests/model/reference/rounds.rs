//! The model's rounds: one message at a time, first to last.

use std::collections::BTreeMap;
use std::time::Duration;

use tickbus::{Address, Clock, DeadReason, Key, ListenerId, Time, TimerId, Topic};

use super::super::actor::{Actor, Boom, Desk, Ending, Heading, Msg, Request, Stamp};
use super::super::call::{Arrival, Dead, LOCAL_IDS};
use super::super::letter::{Keep, Options, Post};
use super::queue::Budget;
use super::{Model, Queued, is_full, key_of};

/// What handlers have asked for so far in a round.
#[derive(Default)]
pub(super) struct Round {
    requests: Vec<(Heading, Request)>,
    /// The same requests, by the listener that made them.
    asked: BTreeMap<ListenerId, Vec<Request>>,
    /// Each message, and whether it reached a listener or was muted.
    walked: Vec<(Queued, bool)>,
}

impl Round {
    fn has_asked(&self, id: ListenerId, test: impl Fn(&Request) -> bool) -> bool {
        self.asked.get(&id).is_some_and(|requests| requests.iter().any(test))
    }
}

struct ModelDesk<'a> {
    model: &'a Model,
    queued: &'a Queued,
    heading: Heading,
    requests: Vec<Request>,
}

impl Desk for ModelDesk<'_> {
    fn heading(&self) -> Heading {
        self.heading
    }

    fn ask(&mut self, request: Request) -> Option<TimerId> {
        let id = match &request {
            Request::Post(post) => self.model.timer_id(post),
            _ => None,
        };
        self.requests.push(request);
        id
    }

    /// Should the bus not have spawned it, the outcomes will differ.
    fn spawn(&mut self, stamp: Stamp, actor: Actor) -> ListenerId {
        let id = self.model.spawned.get(&stamp).copied().unwrap_or(ListenerId::fixed(u32::MAX));
        self.requests.push(Request::Spawn(id, actor));
        id
    }

    fn key_due(&self, to: Address, key: Key) -> Option<Time> {
        self.model.key_due(to, key)
    }

    fn read_clock(&self, clock: Clock) -> (Option<u64>, Option<u64>) {
        let firing = self.queued.firing.filter(|firing| firing.clock == Some(clock));
        (self.model.now_on(Some(clock)), firing.map(|firing| firing.due))
    }
}

impl Model {
    /// Delivers what is queued, within `max_rounds` and the budget.
    pub(super) fn run_rounds(&mut self, budget: &mut Budget) {
        for _ in 0..self.setup.max_rounds {
            let messages = self.take_round(budget);
            if messages.is_empty() {
                break;
            }
            let mut round = Round::default();
            for queued in self.merge_keys(messages) {
                self.deliver(queued, &mut round);
            }
            self.state.counts.inboxed += self.finish(round);
            self.state.counts.rounds += 1;
        }
    }

    pub(super) fn receivers(&self, to: Address) -> Vec<ListenerId> {
        match to {
            Address::Listener(id) => vec![id],
            Address::Topic(topic) => self.subscribers(topic).into_iter().map(|s| s.0).collect(),
            _ => unreachable!("a kind of address that the model does not know"),
        }
    }

    fn deliver(&mut self, queued: Queued, round: &mut Round) {
        let mut reached = false;
        for id in self.receivers(queued.address()) {
            if !self.state.listeners.contains_key(&id) {
                continue;
            }
            if round.has_asked(id, |r| matches!(r, Request::Remove(who) if *who == id)) {
                self.note("muted by removal");
                continue;
            }
            if round.has_asked(
                id,
                |r| matches!(r, Request::Unsubscribe(t) if queued.address() == (*t).into()),
            ) {
                self.note("muted by unsubscribing");
                continue;
            }
            reached = true;
            if !self.mute_timer(id, &queued, round) {
                let ending = self.call_handler(id, &queued, round);
                self.state.counts.delivered += 1;
                self.state.counts.unhandled += u64::from(ending == Ending::Declined);
            }
        }
        round.walked.push((queued, reached));
    }

    /// Whether this is the mail of a timer that its listener has ended earlier in the round.
    fn mute_timer(&mut self, id: ListenerId, queued: &Queued, round: &Round) -> bool {
        let me = Address::from(id);
        if queued.firing.is_none() || queued.post.to != me {
            return false;
        }
        let is_its_key = |to, key| to == me && key_of(&queued.post) == Some(key);
        let by_id =
            round.has_asked(id, |r| matches!(*r, Request::Cancel(timer) if queued.is_from(timer)));
        let by_key = round
            .has_asked(id, |r| matches!(*r, Request::CancelKey(to, key) if is_its_key(to, key)));
        let by_refresh = round.has_asked(id, |r| {
            matches!(r, Request::Post(Post { to, options, .. })
                if replaced_key(options).is_some_and(|key| is_its_key(*to, key)))
        });

        let one_shot = u64::from(!queued.repeats());
        if by_id || by_key {
            self.note(if by_id { "muted by id" } else { "muted by key" });
            self.state.counts.cancelled += one_shot;
        } else if by_refresh {
            self.note("muted by refresh");
            self.state.counts.merged += one_shot;
        }
        by_id || by_key || by_refresh
    }

    fn call_handler(&mut self, me: ListenerId, queued: &Queued, round: &mut Round) -> Ending {
        let on_bus_time = queued.firing.filter(|firing| firing.clock.is_none());
        let heading = Heading {
            me,
            to: queued.post.to,
            from: queued.post.options.from,
            now: Duration::from_nanos(self.state.now),
            due: Duration::from_nanos(on_bus_time.map_or(self.state.now, |firing| firing.due)),
            frame: self.state.frame,
        };
        let mut actor = self.state.listeners[&me].clone();
        let mut desk = ModelDesk { model: self, queued, heading, requests: Vec::new() };
        let delivery = actor.handle(&queued.post.message, &mut desk);
        for request in desk.requests {
            round.asked.entry(me).or_default().push(request.clone());
            round.requests.push((heading, request));
        }
        self.state.listeners.insert(me, actor);

        let ending = delivery.ending;
        delivery.spawned.iter().for_each(|&(_, id)| self.adopt(id));
        if self.spawned.values().any(|&id| id == me) {
            self.note("called in the drain that spawned it");
        }
        if ending == Ending::Panicked {
            self.note("panic");
            self.state.counts.panicked += 1;
            self.first_panic.get_or_insert(Boom(me, delivery.stamp));
        }
        self.deliveries.push(delivery);
        ending
    }

    /// Ends a round, and returns how much mail went into inboxes.
    fn finish(&mut self, round: Round) -> u64 {
        let mut stored = 0;
        let timers = round.walked.iter().filter(|(queued, _)| queued.firing.is_some()).count();
        for (queued, mut reached) in round.walked {
            for id in self.receivers(queued.address()) {
                if self.state.inboxes.contains_key(&id) {
                    reached = true;
                    stored += u64::from(self.store(id, &queued));
                }
            }
            if !self.pass_on(&queued) && !reached {
                self.miss(&queued);
            }
        }
        self.settle(round.requests, timers);
        stored
    }

    /// Shows mail to what is local, and to a topic that keeps it. True if it then is no dead letter.
    fn pass_on(&mut self, queued: &Queued) -> bool {
        if queued.only_for.is_some() {
            return false;
        }
        self.locals.hear(self.state.arrival(queued));
        match queued.post.to {
            Address::Topic(topic) => {
                let kept = self.state.kept.get_mut(&topic);
                kept.map(|last| *last = Some(queued.post.clone())).is_some()
            }
            to => LOCAL_IDS.map(Address::from).contains(&to),
        }
    }

    fn store(&mut self, inbox: ListenerId, queued: &Queued) -> bool {
        let arrival @ Arrival { stamp, from, .. } = self.state.arrival(queued);
        let mail = self.state.inboxes.get_mut(&inbox).expect("the caller checked");
        if is_full(mail.len(), self.setup.max_mail) {
            self.keep_dead(Dead { stamp, to: inbox.into(), from, reason: DeadReason::InboxFull });
            return false;
        }
        mail.push_back(arrival);
        true
    }

    fn miss(&mut self, queued: &Queued) {
        if matches!(queued.post.to, Address::Topic(_)) {
            return self.bury(&queued.post, DeadReason::NoSubscribers);
        }
        if let Some(firing) = queued.firing.filter(|_| queued.repeats())
            && !self.end(firing.id)
        {
            return self.note("repeat outlived its listener");
        }
        self.bury(&queued.post, DeadReason::NoListener);
    }

    pub(super) fn send_now(&mut self, id: ListenerId, message: Msg) -> bool {
        let queued = overtaking(id.into(), message);
        let mut round = Round::default();
        let is_listener = self.state.listeners.contains_key(&id);
        let handled = is_listener && self.call_handler(id, &queued, &mut round) == Ending::Handled;
        round.walked.push((queued, is_listener));
        self.finish(round) > 0 || handled
    }

    pub(super) fn offer(&mut self, topic: Topic, message: Msg) -> Option<ListenerId> {
        let queued = overtaking(topic.into(), message);
        let mut listeners = self.subscribers(topic);
        listeners.retain(|(id, _)| self.state.listeners.contains_key(id));
        listeners.sort_by_key(|&(_, priority)| std::cmp::Reverse(priority));
        if listeners.is_empty() {
            self.miss(&queued);
        }
        let mut round = Round::default();
        let mut ids = listeners.into_iter().map(|(id, _)| id);
        let taker = ids.find(|&id| self.call_handler(id, &queued, &mut round) == Ending::Handled);
        self.finish(round);
        taker
    }
}

/// The key whose timer a letter replaces, as far as the letter alone tells.
fn replaced_key(options: &Options) -> Option<Key> {
    match options.start().and(options.key)? {
        (Keep::Latest, key) => Some(key),
        (Keep::Refresh | Keep::Stack, key) if options.every.is_none() => Some(key),
        _ => None,
    }
}

fn overtaking(to: Address, message: Msg) -> Queued {
    Queued::plain(Post { to, options: Options::default(), message })
}
