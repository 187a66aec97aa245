//! Changing timers that are pending: by a request, or by a letter that refreshes or stacks.

use std::mem;

use super::schedule::Scheduler;
use crate::mail::{ENDLESS, Envelope, Extras, Keep, Options, Start};
use crate::retime::{Change, Edit, Move, Select, Selection, Speed};
use crate::timer::{Listed, Place, Special};
use crate::{Address, Clock, Fate, Time};

impl<M> Scheduler<'_, M> {
    /// False if it applied to no timer, and to no owner's speed.
    #[inline(never)]
    pub(super) fn retime(&mut self, select: Select, Change(edit): Change) -> bool {
        match (select.0, edit) {
            (Selection::Id(id), _) => {
                self.timers.get(id).is_some_and(|timer| self.edit(timer, edit))
            }
            (Selection::Key(to, key), _) => {
                self.timers.get_by_key(to, key).is_some_and(|timer| self.edit(timer, edit))
            }
            (Selection::Owner(_), Edit::Move(..)) => {
                let ids = self.timers.selected(select).into_iter();
                ids.fold(false, |any, id| self.retime(id.into(), Change(edit)) | any)
            }
            (Selection::Owner(owner), _) => self.set_owner_speed(owner, edit),
        }
    }

    fn edit(&mut self, old: Listed, edit: Edit) -> bool {
        if matches!(edit, Edit::Move(_, clock, _) if clock != old.timing.clock) {
            return false;
        }
        let (mut new, owner) = (old, self.timers.specials.speed_of(old.owner));
        new.retime(Some(edit), self.now(old.timing.clock), (owner, owner));
        self.replace(&old, new, |_| ());
        true
    }

    fn set_owner_speed(&mut self, owner: Address, edit: Edit) -> bool {
        let before = self.timers.specials.speed_of(Some(owner));
        let after = before.with(edit);
        if before == after {
            return true;
        }
        if before == Speed::NORMAL
            && self.timers.specials.speeds().len() >= self.ledger.limits.max_timers
        {
            self.ledger.results.next_report.refused += 1;
            return false;
        }
        for id in self.timers.selected(Select::owned_by(owner)) {
            let old = self.timers.get(id).expect("it was just found");
            let mut new = old;
            new.retime(None, self.now(old.timing.clock), (before, after));
            self.replace(&old, new, |_| ());
        }
        self.timers.specials.set_speed(owner, after);
        true
    }

    /// Whether a timer with the letter's key is enough like it to be refreshed or stacked on.
    #[inline(never)]
    pub(super) fn can_join(&self, to: Address, options: &Options<M>, clock: Clock) -> bool {
        let old = self.timers.get_by_key(to, options.key).filter(|old| old.timing.clock == clock);
        old.is_some_and(|old| match (old.timing.period, options.repeats) {
            (Some(period), true) => period > 0 && options.period > 0,
            (None, false) => {
                let is_cooldown = old.special.is_cooldown || options.is_cooldown();
                options.keep == Some(Keep::Stack) && options.start == Start::After && !is_cooldown
            }
            _ => false,
        })
    }

    /// Merges a letter that [`can_join`](Self::can_join), and that would have been `due` then.
    #[inline(never)]
    pub(super) fn join(
        &mut self,
        mut envelope: Envelope<M>,
        options: &Options<M>,
        extras: Extras,
        due: u64,
    ) {
        let old = self.timers.get_by_key(envelope.header.to(), options.key).expect("it can join");
        self.ledger.count(Fate::Merged);
        self.ledger.trace(&envelope, &extras, Fate::Merged);
        if !options.repeats {
            self.edit(old, Edit::Move(Move::Extend, old.timing.clock, options.when));
        } else {
            let is_refresh = options.keep == Some(Keep::Refresh);
            self.replace(&old, self.renewed(&old, options, due), |pending| {
                if is_refresh {
                    mem::swap(pending, &mut envelope);
                }
            });
        }
        self.ledger.faults.discard(envelope);
    }

    /// A repeat after a letter with these options has joined it. What is held over stays so.
    fn renewed(&self, old: &Listed, options: &Options<M>, due: u64) -> Listed {
        let (mut new, now) = (*old, self.now(old.timing.clock));
        let mut times_before = old.special.times;
        if options.keep == Some(Keep::Refresh) {
            (new.timing.period, new.owner) = (Some(options.period), options.owner());
            new.special = Special { pace: old.special.pace, ..Special::of(options) };
            times_before = u32::try_from(old.held).ok();
        }
        let times = times_before.map(|before| before.saturating_add(options.times));
        new.special.times = times.filter(|&times| times != ENDLESS);
        let [before, after] =
            [old.owner, new.owner].map(|owner| self.timers.specials.speed_of(owner));
        if old.place == Place::Queue {
            // Its count had run out, so it has no next occurrence to keep.
            new.restart(due.saturating_sub(now).max(1), now, after);
        } else {
            new.retime(None, now, (before, after));
        }
        new
    }

    fn replace(&mut self, old: &Listed, new: Listed, swap: impl FnOnce(&mut Envelope<M>)) {
        let (timer, due) = (new.timing.id, Time::join(new.timing.clock, new.timing.due));
        let envelope = self.timers.replace(new, swap);
        if let Some(tracer) = &mut self.ledger.tracer {
            let tag = Some(tracer.timer_tag(timer, new.timing.key, true));
            let extras = Extras { tag, ..Extras::blank(envelope.header.sender()) };
            self.ledger.trace(envelope, &extras, Fate::Retimed { timer, due });
        }
        if new.held < old.held {
            self.queue.forget_held(old.held, |hold| self.timers.is_held(hold));
        }
    }
}
