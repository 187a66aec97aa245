//! The arithmetic of a timer whose time does not run with its clock's.

use crate::retime::{Edit, Move, Speed};
use crate::time::NEVER;

/// The timer's own time that was `left` until its next occurrence when its clock read `since`.
///
/// It is counted in parts of a unit, of which [`Speed::ONE`] make one. Only a due time is ever rounded,
/// and nothing is computed from that, so there is no drift.
#[derive(Clone, Copy, PartialEq, Hash)]
pub(crate) struct Pace {
    /// The timer's own, apart from its owner's.
    pub(crate) speed: Speed,
    pub(crate) since: u64,
    /// Negative for a timer that was overdue.
    pub(crate) left: i128,
}

/// `units` of the timer's own time, in parts.
pub(crate) fn parts(units: u64) -> i128 {
    i128::from(units) * i128::from(Speed::ONE)
}

impl Pace {
    /// That of a timer at normal speed.
    pub(crate) fn until(due: u64, now: u64) -> Self {
        Self { speed: Speed::NORMAL, since: now, left: parts(due) - parts(now) }
    }

    /// The same timer as seen from `now`, having run at `rate` until then.
    pub(super) fn at(self, now: u64, rate: u64) -> Self {
        let left = self.left - i128::from(now - self.since) * i128::from(rate);
        Self { since: now, left: left.max(-parts(u64::MAX)), ..self }
    }

    /// The first reading of the clock at which nothing is left.
    pub(crate) fn due(self, rate: u64) -> u64 {
        let Some(units) = (-self.left).checked_div_euclid(rate.into()) else { return NEVER };
        (i128::from(self.since) - units).clamp(0, NEVER.into()) as u64
    }

    /// What is left in whole units, rounded up.
    pub(super) fn units_left(self) -> u64 {
        (self.left.max(0) as u128).div_ceil(Speed::ONE.into()) as u64
    }

    /// Whether a due time says all that this does, for a timer that runs at `rate`.
    pub(crate) fn is_plain(self, rate: u64) -> bool {
        self.speed == Speed::NORMAL && rate == Speed::ONE && self.left % parts(1) == 0
    }

    /// The same timer, due then. One that stands still gets what would be left at normal speed.
    pub(crate) fn reaching(self, due: u64, owner: Speed) -> Self {
        let rate = Some(self.speed.rate(owner)).filter(|&rate| rate > 0).unwrap_or(Speed::ONE);
        let left = (i128::from(due) - i128::from(self.since)) * i128::from(rate);
        Self { left: left.clamp(-parts(u64::MAX), parts(u64::MAX)), ..self }
    }

    /// After `edit` is made at the time `since`.
    pub(super) fn edited(self, edit: Edit, owner: Speed) -> Self {
        let Edit::Move(how, _, units) = edit else {
            return Self { speed: self.speed.with(edit), ..self };
        };
        let left = match how {
            Move::After => parts(units),
            Move::At => self.reaching(units, owner).left,
            Move::Extend => self.left + parts(units),
            Move::Shorten => self.left - parts(units),
        };
        Self { left: left.clamp(self.left.min(0), parts(u64::MAX)), ..self }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_due_time_is_rounded_up_on_both_sides_of_now() {
        let due = |left, rate| Pace { speed: Speed::NORMAL, since: 100, left }.due(rate);
        assert_eq!(
            [due(9, 3), due(10, 3), due(0, 3), due(-9, 3), due(-10, 3)],
            [103, 104, 100, 97, 97]
        );
        assert_eq!([due(-parts(200), 1), due(parts(u64::MAX), 1), due(-1, 0)], [0, NEVER, NEVER]);
    }
}
