//! The model: the documented rules, carried out with one queue, one list of timers and linear scans.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;

use tickbus::{Address, DeadReason, Report, Topic};

use super::post::{Keep, Kind, NEWS, Note, Post, TOPICS};
use super::program::{Call, MAX_HEARD, Setup, View};
use super::retime::Which;
use super::rounds::Called;
use super::rule::{Request, Rule};
use super::timers::Timer;
use super::world::World;

/// The names of the rare situations that a program got into.
pub type Reached = BTreeSet<String>;

#[derive(Clone, Copy)]
pub struct Queued {
    pub post: Post,
    /// The id and due time of its timer.
    pub firing: Option<(u64, u64)>,
    /// Whether its timer goes on after it. Settled when it leaves the queue, at the latest.
    pub repeats: bool,
    pub is_urgent: bool,
    pub is_last_value: bool,
    /// The time at which an immediate letter was taken in, and the first drain that could deliver it.
    pub since: (u64, u64),
}

/// What a rollback rewinds.
#[derive(Clone)]
pub struct State {
    pub world: World<u64>,
    pub now: u64,
    pub frame: u64,
    pub queue: Vec<Queued>,
    /// In the order that they were set or changed.
    pub timers: Vec<Timer>,
    pub paused_owners: Vec<Address>,
    /// The topics that keep their last value.
    pub kept: BTreeMap<Topic, Option<Note>>,
    pub is_subscribed: bool,
    /// The inbox has yet to get the last of the news.
    pub is_owed: bool,
    pub last_id: u64,
    pub mail: Vec<(Address, Note)>,
    dead: Vec<(Address, Note, DeadReason)>,
    pub counts: Report,
}

pub struct Model {
    pub setup: Setup,
    pub state: State,
    saved: Option<State>,
    pub budget: Option<usize>,
    pub is_draining: bool,
    /// So the next drain repeats the last values to the HUD.
    pub was_restored: bool,
    /// The HUD's mail since the last call.
    pub heard: Vec<(Address, Note)>,
    /// In the order that they were added.
    pub rules: Vec<Rule>,
    pub bubbling: Vec<Kind>,
    /// Those of the last drain.
    pub calls: Vec<Called>,
    pub reached: Reached,
}

impl Model {
    pub fn new(setup: Setup) -> Self {
        let (now, frame, queue, timers, last_id, mail, dead, counts) = Default::default();
        let (paused_owners, kept, is_owed) = Default::default();
        let (world, is_subscribed) = (World::new(setup.slots), true);
        let state = State {
            world,
            now,
            frame,
            queue,
            timers,
            paused_owners,
            kept,
            is_subscribed,
            is_owed,
            last_id,
            mail,
            dead,
            counts,
        };
        let (saved, budget, rules, bubbling, calls, reached) = Default::default();
        let (is_draining, was_restored, heard) = Default::default();
        Self {
            setup,
            state,
            saved,
            budget,
            is_draining,
            was_restored,
            heard,
            rules,
            bubbling,
            calls,
            reached,
        }
    }

    pub fn apply(&mut self, call: &Call) -> View {
        let (mut view, id) = (View::default(), self.state.world.keeper.timer);
        match *call {
            Call::Add(rule) => self.rules.push(rule),
            Call::Off(number) => {
                view.answer = self.rules.extract_if(.., |rule| rule.number == number).count() > 0;
            }
            Call::Bubble(kind) => self.bubbling.push(kind),
            Call::Edit(edit) => _ = self.state.world.edit(edit),
            Call::Ask(Request::Post(post)) => {
                self.state.world.keeper.timer = self.post(post).or(id)
            }
            Call::Ask(Request::Cancel(())) => {
                view.answer = id.is_some_and(|id| !self.cancel(Which::Id(id)).is_empty());
            }
            Call::Ask(Request::CancelKey(to, key)) => {
                view.answer = !self.cancel(Which::Key(to, key)).is_empty();
            }
            Call::Ask(Request::CancelOwned(owner)) => {
                view.answer = !self.cancel(Which::Owner(owner)).is_empty();
            }
            Call::Ask(Request::Retime(which, shift)) => {
                view.answer = which.with(id).is_some_and(|which| self.retime(which, shift));
            }
            Call::Ask(Request::Reply(_)) => unreachable!("only a handler replies"),
            Call::Burst(ref posts) | Call::TakeIn(ref posts) => {
                posts.iter().for_each(|&post| _ = self.post(post))
            }
            Call::TakeTimers(which) => {
                view.taken = which.with(id).map_or(vec![], |which| self.cancel(which))
            }
            Call::Drop(kind) => {
                let State { queue, mail, counts, .. } = &mut self.state;
                let queued =
                    queue.extract_if(.., |q| q.firing.is_none() && q.post.note.kind == kind);
                let stored = mail.extract_if(.., |mail| mail.1.kind == kind);
                counts.cancelled += (queued.count() + stored.count()) as u64;
            }
            Call::KeepLast(topic, true) => _ = self.state.kept.entry(topic).or_default(),
            Call::KeepLast(topic, false) => _ = self.state.kept.remove(&topic),
            Call::Subscribe(wanted) => {
                view.answer = mem::replace(&mut self.state.is_subscribed, wanted) != wanted;
                if view.answer {
                    self.state.is_owed = wanted && self.last(NEWS).is_some();
                }
            }
            Call::SetBudget(budget) => self.budget = budget,
            Call::Drain { millis, ref from_producer } => {
                self.sweep();
                from_producer.iter().for_each(|&post| _ = self.post(post));
                view.report = self.drain(millis);
            }
            Call::Collect => {
                (view.mail, view.dead) =
                    (mem::take(&mut self.state.mail), mem::take(&mut self.state.dead));
            }
            Call::Save => self.saved = Some(self.state.clone()),
            Call::Restore => {
                if let Some(saved) = &self.saved {
                    (self.state, self.was_restored) = (saved.clone(), true);
                    self.note("rollback");
                }
            }
            Call::Reload => self.was_restored = true,
        }
        view.timers = self.state.timers.iter().map(Timer::listed).collect();
        view.timers.sort_by_key(|timer| timer.due);
        let mut letters = Vec::from_iter(self.state.queue.iter().filter(|q| q.firing.is_none()));
        letters.sort_by_key(|queued| !queued.is_urgent);
        view.queued = letters.iter().map(|queued| (queued.post.to, queued.post.note)).collect();
        view.last = TOPICS.map(|topic| self.last(topic));
        view.heard = Some(self.heard.drain(..).take(MAX_HEARD).collect());
        View { units: self.state.world.view(), ..view }
    }

    pub fn last(&self, topic: Topic) -> Option<Note> {
        *self.state.kept.get(&topic)?
    }

    pub fn note(&mut self, situation: &str) {
        self.reached.insert(situation.into());
    }

    fn post(&mut self, post: Post) -> Option<u64> {
        self.state.last_id += 1;
        self.take_in(post, self.state.last_id);
        post.is_delayed().then_some(self.state.last_id)
    }

    pub fn take_in(&mut self, post: Post, id: u64) {
        if !post.is_delayed() {
            self.enqueue(post);
        } else if self.schedule(post, id) && post.keep() == Some(Keep::Cooldown) {
            self.enqueue(Post { key: None, ..post });
        }
    }

    fn enqueue(&mut self, post: Post) {
        if self.state.queue.len() >= self.setup.max_queued {
            return self.bury(post, DeadReason::QueueFull);
        }
        let since = (self.state.now, self.state.frame + u64::from(!self.is_draining));
        self.state.queue.push(Queued { since, ..Queued::new(post, None) });
    }

    pub fn merge(&mut self, situation: &str) {
        self.note(situation);
        self.state.counts.merged += 1;
    }

    pub fn bury(&mut self, post: Post, reason: DeadReason) {
        self.note(&format!("{reason:?}"));
        self.state.counts.dead += 1;
        let missed = matches!(reason, DeadReason::NoEntity | DeadReason::NoHandler);
        if !(missed && post.harmless) && self.state.dead.len() < self.setup.max_dead_letters {
            self.state.dead.push((post.to, post.note, reason));
        }
    }
}

impl Queued {
    pub fn new(post: Post, firing: Option<(u64, u64)>) -> Self {
        Self {
            post,
            firing,
            repeats: false,
            is_urgent: post.urgent,
            is_last_value: false,
            since: (0, 0),
        }
    }

    pub fn timer(&self) -> Option<u64> {
        self.firing.map(|(id, _)| id)
    }
}
