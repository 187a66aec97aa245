//! The model's timers: setting, changing and ending them.

use tickbus::{Address, DeadReason};

use super::post::{Keep, Note, Post};
use super::program::Listed;
use super::reference::{Model, State};
use super::retime::{Shift, Which};

const UNIQUE_WINDOW: u64 = 100;
/// When a timer that stands still is due.
const NEVER: u64 = u64::MAX;

#[derive(Clone, Copy)]
pub struct Timer {
    pub id: u64,
    pub post: Post,
    pub due: u64,
    /// The time that it has left, while it or its owner is paused. Negative if it was overdue.
    frozen: Option<i64>,
    /// How overdue it was when it was resumed, which its due time does not show.
    late: i64,
    is_paused: bool,
    /// Its occurrences that have yet to leave the queue, or to enter it. `None` if there is no end.
    pub times: Option<u32>,
    /// A repeat with a zero period that has fired.
    pub is_every_drain: bool,
}

impl Timer {
    pub fn listed(&self) -> Listed {
        let Post { to, note, key, owner, every, .. } = self.post;
        let (times, key) = (every.and(self.times), key.map(|key| key.1));
        Listed { to, note, due: self.due, times, key, owner }
    }

    pub fn is_cooldown(&self) -> bool {
        self.post.keep() == Some(Keep::Cooldown)
    }
}

impl State {
    fn held(&self, id: u64) -> u32 {
        self.queue.iter().filter(|queued| queued.timer() == Some(id)).count() as u32
    }

    /// How many of a timer's occurrences have yet to enter the queue.
    pub fn to_come(&self, timer: &Timer) -> u64 {
        timer.times.map_or(u64::MAX, |times| (times - self.held(timer.id)).into())
    }

    fn left(&self, timer: &Timer) -> i64 {
        timer.frozen.unwrap_or(timer.due as i64 - self.now as i64 - timer.late)
    }

    /// Makes it the last of the timers, with this much time left.
    fn put(&mut self, mut timer: Timer, left: i64) {
        let owner = timer.post.owner;
        let is_still = timer.is_paused || owner.is_some_and(|o| self.paused_owners.contains(&o));
        let due = self.now.saturating_add_signed(left).max(timer.due.min(self.now));
        timer.late = if is_still { 0 } else { due as i64 - self.now as i64 - left };
        (timer.due, timer.frozen) = if is_still { (NEVER, Some(left)) } else { (due, None) };
        self.timers.retain(|old| old.id != timer.id);
        self.timers.push(timer);
    }

    fn selected(&self, which: Which<u64>) -> Vec<Timer> {
        self.timers.iter().filter(|timer| which.selects(timer.id, &timer.post)).copied().collect()
    }
}

impl Model {
    /// Returns whether the letter became a timer of its own.
    pub fn schedule(&mut self, post: Post, id: u64) -> bool {
        let (now, delay) = (self.state.now, post.after.or(post.every).unwrap());
        let due = now + delay;
        let is_like = |old: &Timer| {
            (old.post.to, old.post.note, old.post.from_inbox)
                == (post.to, post.note, post.from_inbox)
                && old.due.abs_diff(due) <= UNIQUE_WINDOW
        };
        // A timer that stands still has no due time to be near.
        let is_still = post.owner.is_some_and(|owner| self.state.paused_owners.contains(&owner));
        if post.unique.is_some() && !is_still && self.state.timers.iter().any(is_like) {
            self.merge("duplicate");
            return false;
        }
        let rival =
            post.key.and_then(|(_, key)| self.state.selected(Which::Key(post.to, key)).pop());
        if rival.is_some_and(|old| !self.gives_way(old, post, delay)) {
            return false;
        }
        if self.state.timers.len() >= self.setup.max_timers {
            self.bury(post, DeadReason::TooManyTimers);
            return false;
        }
        let times = if post.every.is_some() { post.times } else { Some(1) };
        let (frozen, late, is_paused, is_every_drain) = Default::default();
        let timer = Timer { id, post, due, frozen, late, is_paused, times, is_every_drain };
        self.state.put(timer, delay as i64);
        true
    }

    /// Settles between a timer and a new letter with its key. True if the timer has ended.
    fn gives_way(&mut self, old: Timer, post: Post, delay: u64) -> bool {
        let is_over = old.is_cooldown() && old.due <= self.state.now;
        match (post.keep().unwrap(), old.post.every, post.every) {
            (Keep::First | Keep::Cooldown, ..) if is_over => {
                return self.end(Which::Id(old.id)).len() == 1;
            }
            (Keep::First, ..) => self.merge("timer throttled"),
            (Keep::Cooldown, ..) => self.merge("still cooling down"),
            (Keep::Stack, None, None) if !old.is_cooldown() => {
                self.merge("timer stacked");
                self.shift(old, Some(Shift::Extend(delay)));
            }
            (Keep::Refresh | Keep::Stack, Some(1..), Some(1..)) => self.renew(old, post, delay),
            _ => {
                self.merge("timer replaced");
                return self.end(Which::Id(old.id)).len() == 1;
            }
        }
        false
    }

    /// Refreshes a repeat, or stacks on it.
    fn renew(&mut self, mut timer: Timer, post: Post, delay: u64) {
        self.merge("repeat renewed");
        let state = &mut self.state;
        let left = if state.to_come(&timer) == 0 { delay as i64 } else { state.left(&timer) };
        if post.keep() == Some(Keep::Refresh) {
            (timer.post, timer.times) = (post, Some(state.held(timer.id)));
            let held = state.queue.iter_mut().filter(|queued| queued.timer() == Some(timer.id));
            held.for_each(|queued| queued.post = post);
        }
        timer.times = timer.times.zip(post.times).map(|(old, new)| old + new);
        state.put(timer, left);
    }

    pub fn retime(&mut self, which: Which<u64>, shift: Shift) -> bool {
        if let (Which::Owner(owner), Shift::Pause | Shift::Resume) = (which, shift) {
            return self.pause_owner(owner, shift == Shift::Pause);
        }
        let timers = self.state.selected(which);
        timers.iter().for_each(|&timer| self.shift(timer, Some(shift)));
        !timers.is_empty()
    }

    fn pause_owner(&mut self, owner: Address, pause: bool) -> bool {
        let State { paused_owners, counts, .. } = &mut self.state;
        match (paused_owners.contains(&owner), pause) {
            (false, true) if paused_owners.len() >= self.setup.max_timers => {
                counts.refused += 1;
                self.note("too many paused owners");
                return false;
            }
            (false, true) => paused_owners.push(owner),
            (true, false) => paused_owners.retain(|&paused| paused != owner),
            _ => return true,
        }
        for timer in self.state.selected(Which::Owner(owner)) {
            self.note(if pause { "paused with its owner" } else { "resumed with its owner" });
            self.shift(timer, None);
        }
        true
    }

    /// `None` if only its owner has changed.
    fn shift(&mut self, mut timer: Timer, shift: Option<Shift>) {
        let mut left = self.state.left(&timer);
        if timer.is_every_drain || self.state.to_come(&timer) == 0 {
            self.note("taken back from the queue");
            self.state.queue.retain(|queued| queued.timer() != Some(timer.id));
            timer.is_every_drain = false;
            left = if timer.post.every.is_some() { 0 } else { left };
        }
        match shift {
            Some(Shift::Pause) => timer.is_paused = true,
            Some(Shift::Resume) => timer.is_paused = false,
            Some(Shift::After(delay)) => left = delay as i64,
            Some(Shift::Extend(span)) => left += span as i64,
            None => {}
        }
        self.state.put(timer, left);
    }

    /// Ends timers, with what they have in the queue, and returns their messages.
    pub fn end(&mut self, which: Which<u64>) -> Vec<Note> {
        let State { timers, queue, .. } = &mut self.state;
        queue.retain(|queued| !queued.timer().is_some_and(|id| which.selects(id, &queued.post)));
        let ended = timers.extract_if(.., |timer| which.selects(timer.id, &timer.post));
        ended.map(|timer| timer.post.note).collect()
    }

    /// Before every 256th frame, the pauses of entities that are gone are ended.
    pub fn sweep(&mut self) {
        if self.state.frame % 256 == 255 {
            for owner in self.state.paused_owners.clone() {
                if matches!(owner, Address::Entity(id) if self.state.world.get(id).is_none()) {
                    self.cancel(Which::Owner(owner));
                }
            }
        }
    }

    pub fn cancel(&mut self, which: Which<u64>) -> Vec<Note> {
        if let Which::Owner(owner) = which
            && self.state.paused_owners.extract_if(.., |paused| *paused == owner).count() > 0
        {
            self.note("pause ended by a cancel");
        }
        let ended = self.end(which);
        self.state.counts.cancelled += ended.len() as u64;
        ended
    }
}
