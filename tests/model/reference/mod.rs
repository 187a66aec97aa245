//! The model: the documented rules, carried out with a FIFO queue, a sorted list and linear scans.
//!
//! Ids are opaque, so the model borrows each new one from the bus and only checks that it is fresh.

mod calls;
mod drains;
mod firing;
mod locals;
mod queue;
mod requests;
mod retime;
mod rounds;
mod timers;
mod topics;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::Duration;

use tickbus::{Address, Clock, DeadReason, Key, ListenerId, Report, TimerId, Topic};

use super::actor::{Actor, Boom, Delivery, Sent, Stamp};
use super::call::{Arrival, Call, Dead, Outcome, Setup, TOPICS, Via, View, join};
use super::letter::{Edit, Post, Which};
use locals::Locals;
use queue::Queued;
use retime::Speed;
use timers::Timer;
use topics::Subscription;

/// Where every clock stops.
const END_OF_TIME: u64 = u64::MAX - 1;
/// A due time that never comes.
const NEVER: u64 = u64::MAX;

enum InLane {
    Letter(Post, Option<TimerId>),
    CancelledLetter,
    Cancel(TimerId),
    Retime(Which, Edit),
}

struct Lane {
    items: Vec<InLane>,
    open: bool,
}

/// What a snapshot holds.
#[derive(Clone, Default)]
struct State {
    now: u64,
    frame: u64,
    /// In the order of their creation.
    clocks: Vec<(Clock, u64)>,
    listeners: BTreeMap<ListenerId, Actor>,
    inboxes: BTreeMap<ListenerId, VecDeque<Arrival>>,
    /// In the order that they were made.
    subscriptions: Vec<Subscription>,
    kept: BTreeMap<Topic, Option<Post>>,
    queue: Vec<Queued>,
    /// Sorted by clock, due time and intake.
    timers: Vec<Timer>,
    intakes: u64,
    /// The owners whose speed is not normal.
    speeds: BTreeMap<Address, Speed>,
    dead: Vec<Dead>,
    /// Each with whether a drain has ended since.
    removed: Vec<(ListenerId, Actor, bool)>,
    counts: Report,
    last_report: Report,
    used_ids: BTreeSet<ListenerId>,
    used_timer_ids: BTreeSet<TimerId>,
}

impl State {
    /// A closure is asked about live listeners only, so that way leaves out the removed ones.
    fn copy(&self, via: Via) -> Self {
        let removed = if matches!(via, Via::Closure) { Vec::new() } else { self.removed.clone() };
        Self { removed, ..self.clone() }
    }

    fn last(&self, topic: Topic) -> Option<&Post> {
        self.kept.get(&topic)?.as_ref()
    }

    fn arrival(&self, Queued { post, firing, .. }: &Queued) -> Arrival {
        Arrival {
            stamp: post.message.stamp,
            value: post.message.value,
            to: post.to,
            from: post.options.from,
            due: firing.map_or(join(None, self.now), |firing| join(firing.clock, firing.due)),
            frame: self.frame,
        }
    }
}

/// The names of the rare situations that a program got into.
pub type Reached = BTreeSet<&'static str>;

pub struct Model {
    setup: Setup,
    state: State,
    locals: Locals,
    is_draining: bool,
    lanes: Vec<Lane>,
    open_lanes: Option<usize>,
    lane_timer_ids: BTreeSet<TimerId>,
    saved: BTreeMap<usize, State>,
    /// The timer ids that the bus issued in the current call.
    issued: BTreeMap<Stamp, TimerId>,
    /// Likewise, the ids of spawned listeners.
    spawned: BTreeMap<Stamp, ListenerId>,
    sent: Vec<Sent>,
    deliveries: Vec<Delivery>,
    first_panic: Option<Boom>,
    pub reached: Reached,
}

impl Model {
    pub fn new(setup: Setup) -> Self {
        Self {
            setup,
            state: State::default(),
            locals: Locals::default(),
            is_draining: false,
            lanes: Vec::new(),
            open_lanes: None,
            lane_timer_ids: BTreeSet::new(),
            saved: BTreeMap::new(),
            issued: BTreeMap::new(),
            spawned: BTreeMap::new(),
            sent: Vec::new(),
            deliveries: Vec::new(),
            first_panic: None,
            reached: Reached::new(),
        }
    }

    /// Makes the call. Nothing but new ids is read from `actual`, the bus's outcome.
    pub fn apply(&mut self, call: &Call, actual: &Outcome) -> Outcome {
        let by_handlers = actual.deliveries.iter().flat_map(|delivery| &delivery.sent);
        let sends = actual.sent.iter().chain(by_handlers);
        self.issued = sends.filter_map(|sent| Some((sent.stamp, sent.timer?))).collect();
        self.spawned = actual.deliveries.iter().flat_map(|call| call.spawned.clone()).collect();

        self.open_lanes = None;
        let answer = self.call(call, &actual.answer);
        self.deliveries.sort_by_key(|delivery| delivery.heading.me);
        self.locals.heard.sort_by_key(|&(id, _)| id);
        self.reached.append(&mut self.locals.reached);
        Outcome {
            answer,
            sent: std::mem::take(&mut self.sent),
            deliveries: std::mem::take(&mut self.deliveries),
            heard: std::mem::take(&mut self.locals.heard),
            view: self.view(),
        }
    }

    fn view(&self) -> View {
        let reading = |&(clock, now)| (clock, (now, self.dues(Some(clock)).next()));
        View {
            now: Duration::from_nanos(self.state.now),
            frame: self.state.frame,
            next_due: self.dues(None).next().map(Duration::from_nanos),
            clocks: self.state.clocks.iter().map(reading).collect(),
            timers: self.state.timers.iter().map(Timer::listed).collect(),
            queued: self.letters().map(|post| (post.to, post.message.stamp)).collect(),
            last: TOPICS.map(|topic| self.state.last(topic).map(|post| post.message.stamp)),
            listeners: self.state.listeners.clone(),
            lanes: self.open_lanes,
            report: self.state.last_report,
        }
    }

    fn note(&mut self, situation: &'static str) {
        self.reached.insert(situation);
    }

    fn note_if(&mut self, is_so: bool, situation: &'static str) {
        self.reached.extend(is_so.then_some(situation));
    }

    fn now_on(&self, clock: Option<Clock>) -> Option<u64> {
        let Some(clock) = clock else { return Some(self.state.now) };
        self.state.clocks.iter().find(|entry| entry.0 == clock).map(|entry| entry.1)
    }

    fn contains(&self, id: ListenerId) -> bool {
        self.state.listeners.contains_key(&id) || self.state.inboxes.contains_key(&id)
    }

    /// The id of a delayed letter. Should the bus have issued none, the outcomes will differ.
    fn timer_id(&self, post: &Post) -> Option<TimerId> {
        post.options.start().and(self.issued.get(&post.message.stamp).copied())
    }

    fn assert_fresh(&self, id: TimerId) {
        let used = self.state.used_timer_ids.contains(&id) || self.lane_timer_ids.contains(&id);
        assert!(!used, "{id:?} was issued twice");
    }

    /// Accepts a letter from the owner or a handler.
    fn post(&mut self, post: Post) {
        let id = self.timer_id(&post);
        if let Some(id) = id {
            self.assert_fresh(id);
            self.state.used_timer_ids.insert(id);
        }
        self.take_in(post, id);
    }

    fn take_in(&mut self, post: Post, id: Option<TimerId>) {
        match id {
            Some(id) => self.schedule(post, id),
            None => self.enqueue(post),
        }
    }

    fn bury(&mut self, post: &Post, reason: DeadReason) {
        let missed = matches!(reason, DeadReason::NoListener | DeadReason::NoSubscribers);
        if missed && post.options.harmless {
            self.note("harmless miss");
            self.state.counts.dead += 1;
        } else {
            let (stamp, to, from) = (post.message.stamp, post.to, post.options.from);
            self.keep_dead(Dead { stamp, to, from, reason });
        }
    }

    fn keep_dead(&mut self, dead: Dead) {
        self.note(match dead.reason {
            DeadReason::NoListener => "no listener",
            DeadReason::NoSubscribers => "no subscribers",
            DeadReason::NoSender => "no sender",
            DeadReason::QueueFull => "queue full",
            DeadReason::TooManyTimers => "too many timers",
            DeadReason::TooManyRequests => "letter refused",
            DeadReason::InboxFull => "inbox full",
            DeadReason::NoClock => "no clock",
            DeadReason::Expired => "expired",
            _ => "mixed clocks",
        });
        self.state.counts.dead += 1;
        if self.state.dead.len() < self.setup.max_dead_letters {
            self.state.dead.push(dead);
        }
    }

    fn remove_listener(&mut self, id: ListenerId) -> Option<Actor> {
        let actor = self.state.listeners.remove(&id)?;
        self.forget(id);
        Some(actor)
    }

    fn remove_inbox(&mut self, id: ListenerId) -> bool {
        let Some(mail) = self.state.inboxes.remove(&id) else { return false };
        self.forget(id);
        for Arrival { stamp, from, .. } in mail {
            self.note("inbox removed with mail");
            self.keep_dead(Dead { stamp, to: id.into(), from, reason: DeadReason::NoListener });
        }
        true
    }

    /// Ends the subscriptions and the timers of what has been removed.
    fn forget(&mut self, id: ListenerId) {
        self.state.subscriptions.retain(|s| s.id != id);
        self.take_timers(Which::Owner(id.into()), "ended with its owner");
    }
}

fn key_of(post: &Post) -> Option<Key> {
    post.options.key.map(|(_, key)| key)
}

fn is_full(len: usize, limit: Option<usize>) -> bool {
    limit.is_some_and(|limit| len >= limit)
}

fn later(now: u64, by: u64) -> u64 {
    now.saturating_add(by).min(END_OF_TIME)
}
