//! Changes of the model's timers. Each has an exact amount of its own time left, which every
//! advance of its clock counts down.

use tickbus::{Address, TimerId};

use super::super::call::{LOCAL_IDS, split};
use super::super::letter::{Edit, Move, Which};
use super::{Model, NEVER, Timer, is_full};

/// The parts in a unit of a timer's own time: twelfths of twelfths.
pub(super) const WHOLE: i128 = 144;

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Speed {
    twelfths: u8,
    is_paused: bool,
}

impl Speed {
    pub(super) const NORMAL: Self = Self { twelfths: 12, is_paused: false };

    fn with(self, edit: Edit) -> Self {
        match edit {
            Edit::Paused(is_paused) => Self { is_paused, ..self },
            Edit::Speed(twelfths) => Self { twelfths, ..self },
            Edit::Move(..) => self,
        }
    }

    fn factor(self) -> i128 {
        if self.is_paused { 0 } else { self.twelfths.into() }
    }
}

impl Timer {
    /// The parts that pass in a unit of its clock.
    pub(super) fn rate(&self) -> i128 {
        self.speed.factor() * self.owner_speed.factor()
    }

    /// The first reading at which nothing remains of `left`.
    pub(super) fn due_with(&self, left: i128, now: u64) -> u64 {
        match self.rate() {
            0 => NEVER,
            rate => {
                let due = i128::from(now) + (left + rate - 1).div_euclid(rate);
                due.clamp(0, NEVER.into()) as u64
            }
        }
    }

    /// What would be left if it were due at this reading.
    pub(super) fn left_until(&self, due: u64, now: u64) -> i128 {
        (i128::from(due) - i128::from(now)) * if self.rate() == 0 { WHOLE } else { self.rate() }
    }

    pub(super) fn set_left(&mut self, left: i128, now: u64) {
        self.left = left.min(i128::from(u64::MAX) * WHOLE);
        // An ordinary timer is only a due time, which stops at the largest there is.
        if self.speed == Speed::NORMAL && self.rate() == WHOLE && self.left % WHOLE == 0 {
            self.left = self.left.min(self.left_until(NEVER, now));
        }
        self.due = self.due_with(self.left, now);
    }

    /// Of a repeat with no next due time, nothing is left.
    pub(super) fn time_left(&self) -> i128 {
        if self.fired && self.period.is_some() { 0 } else { self.left }
    }
}

impl Model {
    pub(super) fn retime(&mut self, which: Which, edit: Edit) -> bool {
        if let (Which::Owner(owner), Edit::Paused(_) | Edit::Speed(_)) = (which, edit) {
            return self.may_own(owner)
                && self.set_speed(owner, self.speed_of(Some(owner)).with(edit));
        }
        self.selected(which).into_iter().filter(|&id| self.edit(id, edit)).count() > 0
    }

    /// In the order of intake.
    pub(super) fn selected(&self, which: Which) -> Vec<TimerId> {
        let mut timers: Vec<_> = self.state.timers.iter().collect();
        timers.retain(|timer| match which {
            Which::Id(id) => timer.id == id,
            Which::Key(to, key) => timer.has_key(to, key),
            Which::Owner(owner) => timer.post.options.owner == Some(owner),
        });
        timers.sort_by_key(|timer| timer.intake);
        timers.into_iter().map(|timer| timer.id).collect()
    }

    pub(super) fn may_own(&self, owner: Address) -> bool {
        !matches!(owner, Address::Listener(id) if !self.contains(id) && !LOCAL_IDS.contains(&id))
    }

    pub(super) fn speed_of(&self, owner: Option<Address>) -> Speed {
        owner.and_then(|owner| self.state.speeds.get(&owner).copied()).unwrap_or(Speed::NORMAL)
    }

    fn set_speed(&mut self, owner: Address, speed: Speed) -> bool {
        let (before, speeds) = (self.speed_of(Some(owner)), &mut self.state.speeds);
        if before == speed {
            return true;
        }
        if before == Speed::NORMAL && is_full(speeds.len(), self.setup.max_timers) {
            self.note("too many speeds");
            self.state.counts.refused += 1;
            return false;
        }
        speeds.insert(owner, speed);
        speeds.retain(|_, speed| *speed != Speed::NORMAL);
        for id in self.selected(Which::Owner(owner)) {
            self.note("owner's speed changed");
            self.change(id, |timer, _| timer.owner_speed = speed);
        }
        true
    }

    /// False if the timer is on another clock.
    pub(super) fn edit(&mut self, id: TimerId, edit: Edit) -> bool {
        let Edit::Move(how, time) = edit else {
            self.note(if matches!(edit, Edit::Speed(_)) {
                "speed changed"
            } else {
                "pause changed"
            });
            self.change(id, |timer, _| timer.speed = timer.speed.with(edit));
            return true;
        };
        let (clock, units) = split(time);
        if self.timer(id).clock != clock {
            self.note("move on another clock");
            return false;
        }
        self.note("moved");
        self.change(id, |timer, now| {
            let span = i128::from(units) * WHOLE;
            let left = match how {
                Move::After => span,
                Move::At => timer.left_until(units, now),
                Move::Extend => timer.left + span,
                Move::Shorten => timer.left - span,
            };
            timer.left = left.max(timer.left.min(0));
        });
        true
    }

    /// What every change has in common. `make` also gets the reading of the timer's clock.
    pub(super) fn change(&mut self, id: TimerId, make: impl FnOnce(&mut Timer, u64)) {
        let mut timer = self.state.timers.remove(self.index_of(id).expect("it is pending"));
        let now = self.now_on(timer.clock).expect("its clock exists");
        timer.left = timer.time_left();
        if std::mem::take(&mut timer.fired) {
            self.note_if(self.held(id) > 0, "change took a timer out of the queue");
            self.state.queue.retain(|queued| !queued.is_from(id));
        }
        let is_held = self.held(id) > 0;
        self.note_if(is_held, "change left a repeat in the queue");
        let earliest = timer.due.min(now + u64::from(is_held));
        make(&mut timer, now);
        timer.set_left(timer.left, now);
        self.note_if(timer.due < earliest, "change kept out of the past");
        timer.due = timer.due.max(earliest);
        self.insert(timer);
    }
}
