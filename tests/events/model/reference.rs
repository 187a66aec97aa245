//! The model: the documented rules, carried out with one queue, one list of timers and linear scans.

use std::collections::BTreeSet;
use std::mem;

use tickbus::{Address, DeadReason, Report};

use super::post::{Keep, Kind, Note, Post};
use super::program::{Call, Listed, Setup, View};
use super::rounds::Called;
use super::rule::{Request, Rule};
use super::world::World;

/// The names of the rare situations that a program got into.
pub type Reached = BTreeSet<String>;

const UNIQUE_WINDOW: u64 = 100;

#[derive(Clone)]
pub struct Timer {
    id: u64,
    post: Post,
    due: u64,
    /// A one-shot that waits in the queue.
    is_queued: bool,
}

#[derive(Clone, Copy)]
pub struct Queued {
    pub post: Post,
    /// The id and due time of its timer.
    pub firing: Option<(u64, u64)>,
}

/// What a rollback rewinds.
#[derive(Clone)]
pub struct State {
    pub world: World<u64>,
    pub now: u64,
    pub frame: u64,
    pub queue: Vec<Queued>,
    /// In the order that they were set.
    timers: Vec<Timer>,
    pub last_id: u64,
    pub mail: Vec<(Address, Note)>,
    dead: Vec<(Address, Note, DeadReason)>,
    pub counts: Report,
}

pub struct Model {
    pub setup: Setup,
    pub state: State,
    saved: Option<State>,
    budget: Option<usize>,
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
        let world = World::new(setup.slots);
        let state = State { world, now, frame, queue, timers, last_id, mail, dead, counts };
        let (saved, budget, rules, bubbling, calls, reached) = Default::default();
        Self { setup, state, saved, budget, rules, bubbling, calls, reached }
    }

    pub fn apply(&mut self, call: &Call) -> View {
        let mut view = View::default();
        match *call {
            Call::Add(rule) => self.rules.push(rule),
            Call::Off(number) => {
                view.answer = self.rules.extract_if(.., |rule| rule.number == number).count() > 0;
            }
            Call::Bubble(kind) => self.bubbling.push(kind),
            Call::Edit(edit) => _ = self.state.world.edit(edit),
            Call::Ask(Request::Post(post)) => {
                let keeper = self.state.world.keeper.timer;
                self.state.world.keeper.timer = self.post(post).or(keeper);
            }
            Call::Ask(Request::Cancel(())) => {
                let id = self.state.world.keeper.timer;
                view.answer = self.cancel(|timer, _| Some(timer) == id);
            }
            Call::Ask(Request::CancelKey(to, key)) => {
                view.answer = self.cancel(|_, post| post.has_key(to, key));
            }
            Call::Ask(Request::CancelOwned(owner)) => {
                view.answer = self.cancel(|_, post| post.owner == Some(owner));
            }
            Call::Ask(Request::Reply(_)) => unreachable!("only a handler replies"),
            Call::Burst(ref posts) => posts.iter().for_each(|&post| _ = self.post(post)),
            Call::SetBudget(budget) => self.budget = budget,
            Call::Drain { millis, ref from_producer } => {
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
                    self.state = saved.clone();
                    self.note("rollback");
                }
            }
            Call::Reload => {}
        }
        let listed = |&Timer { post: Post { to, note, key, owner, .. }, due, .. }| Listed {
            to,
            note,
            due,
            key: key.map(|key| key.1),
            owner,
        };
        view.timers = self.state.timers.iter().map(listed).collect();
        view.timers.sort_by_key(|timer| timer.due);
        View { units: self.state.world.view(), ..view }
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
        match post.after.or(post.every) {
            Some(delay) => {
                self.schedule(Timer { id, post, due: self.state.now + delay, is_queued: false });
            }
            None if self.state.queue.len() >= self.setup.max_queued => {
                self.bury(post, DeadReason::QueueFull);
            }
            None => self.state.queue.push(Queued { post, firing: None }),
        }
    }

    fn schedule(&mut self, new: Timer) {
        let post = new.post;
        let is_like = |old: &Timer| {
            (old.post.to, old.post.note, old.post.from_inbox)
                == (post.to, post.note, post.from_inbox)
                && old.due.abs_diff(new.due) <= UNIQUE_WINDOW
        };
        if post.unique.is_some() && self.state.timers.iter().any(is_like) {
            return self.merge("duplicate");
        }
        if let Some((keep, key)) = post.key
            && self.state.timers.iter().any(|old| old.post.has_key(post.to, key))
        {
            if keep == Keep::First {
                return self.merge("timer throttled");
            }
            self.end(|_, old| old.has_key(post.to, key));
            self.merge("timer refreshed");
        }
        if self.state.timers.len() >= self.setup.max_timers {
            return self.bury(post, DeadReason::TooManyTimers);
        }
        self.state.timers.push(new);
    }

    pub fn merge(&mut self, situation: &str) {
        self.note(situation);
        self.state.counts.merged += 1;
    }

    /// Ends the timers that pass a test, with what they have in the queue, and returns how many.
    pub fn end(&mut self, test: impl Fn(u64, &Post) -> bool) -> u64 {
        let State { timers, queue, .. } = &mut self.state;
        queue.retain(|queued| !queued.firing.is_some_and(|(id, _)| test(id, &queued.post)));
        timers.extract_if(.., |timer| test(timer.id, &timer.post)).count() as u64
    }

    pub fn cancel(&mut self, test: impl Fn(u64, &Post) -> bool) -> bool {
        let ended = self.end(test);
        self.state.counts.cancelled += ended;
        ended > 0
    }

    pub fn bury(&mut self, post: Post, reason: DeadReason) {
        self.note(&format!("{reason:?}"));
        self.state.counts.dead += 1;
        let missed = matches!(reason, DeadReason::NoEntity | DeadReason::NoHandler);
        if !(missed && post.harmless) && self.state.dead.len() < self.setup.max_dead_letters {
            self.state.dead.push((post.to, post.note, reason));
        }
    }

    fn drain(&mut self, millis: u64) -> Report {
        self.calls.clear();
        (self.state.now, self.state.frame) = (self.state.now + millis, self.state.frame + 1);
        for queued in self.fire() {
            if self.state.queue.len() < self.setup.max_queued + self.setup.max_timers {
                self.state.queue.push(queued);
            } else {
                self.bury(queued.post, DeadReason::QueueFull);
                self.forget_one_shot(queued);
            }
        }
        let mut budget = self.budget.unwrap_or(usize::MAX);
        for number in 1..=self.setup.max_rounds {
            let count = self.state.queue.len().min(budget);
            if count > 0 {
                budget -= count;
                let mail: Vec<_> = self.state.queue.drain(..count).collect();
                mail.iter().for_each(|&queued| self.forget_one_shot(queued));
                self.round(number, mail);
            }
        }
        self.state.counts.held_over = self.state.queue.len() as u64;
        if self.state.queue.iter().any(|queued| queued.firing.and(queued.post.owner).is_some()) {
            self.note("owned timer held over");
        }
        mem::take(&mut self.state.counts)
    }

    fn forget_one_shot(&mut self, Queued { post, firing }: Queued) {
        if let (Some((id, _)), None) = (firing, post.every) {
            self.state.timers.retain(|timer| timer.id != id);
        }
    }

    /// Everything that is due, in order.
    fn fire(&mut self) -> Vec<Queued> {
        let State { now, ref mut timers, ref mut counts, .. } = self.state;
        let mut mail = Vec::new();
        for timer in timers.iter_mut().filter(|timer| timer.due <= now && !timer.is_queued) {
            let (first, period) = (timer.due, timer.post.every.unwrap_or(0));
            let count = (now - first).checked_div(period).unwrap_or(0) + 1;
            let kept = count.min(self.setup.max_catch_up.into());
            let nth = |n| Queued { post: timer.post, firing: Some((timer.id, first + n * period)) };
            mail.extend((0..kept).map(nth));
            counts.skipped += count - kept;
            timer.due += count * period;
            timer.is_queued = timer.post.every.is_none();
        }
        mail.sort_by_key(|queued| queued.firing.map(|(_, due)| due));
        mail
    }
}
