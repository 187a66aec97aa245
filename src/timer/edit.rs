//! Changing a pending timer. It is taken out whole, changed as plain data, and put back.

use super::pace::{Pace, parts};
use super::{Listed, Place, Timers};
use crate::mail::Envelope;
use crate::retime::{Edit, Select, Selection, Speed};
use crate::time::NEVER;
use crate::{Address, Key, TimerId};

impl Listed {
    /// Its pace as seen from `now`, while its owner has had this speed.
    pub(super) fn pace(&self, now: u64, owner: Speed) -> Pace {
        let speed = self.special.speed();
        let rate = speed.rate(owner);
        // What is left of an ordinary timer ends where time does.
        let is_past_the_end = |pace: Pace| pace.is_plain(rate) && pace.due(rate) == NEVER;
        match (self.place, self.timing.period, self.special.pace) {
            // Its due time is that of an occurrence which has come, and says nothing of the next.
            (Place::EveryDrain | Place::Queue, Some(_), _) => Pace { speed, since: now, left: 0 },
            (.., Some(pace)) if !is_past_the_end(pace) => pace.at(now, rate),
            _ => Pace::until(self.timing.due, now),
        }
    }

    /// Makes `edit` at `now`, when the owner's speed goes from the first of `owner` to the second.
    ///
    /// A repeat that goes on leaves its held-over occurrences in the queue. Any other timer takes
    /// them back, which the caller must tell the queue.
    pub(crate) fn retime(&mut self, edit: Option<Edit>, now: u64, owner: (Speed, Speed)) {
        let pace = self.pace(now, owner.0);
        let pace = edit.map_or(pace, |edit| pace.edited(edit, owner.1));
        if self.place != Place::Wheel {
            (self.place, self.held) = (Place::Wheel, 0);
        }
        // The next occurrence stays after those that are held over.
        let earliest = self.timing.due.min(now + u64::from(self.held > 0));
        self.set_pace(pace, owner.1, earliest);
    }

    /// Gives a repeat whose count had run out a next occurrence, `delay` of its own time from `now`.
    pub(crate) fn restart(&mut self, delay: u64, now: u64, owner: Speed) {
        self.place = Place::Wheel;
        self.set_pace(
            Pace { speed: self.special.speed(), since: now, left: parts(delay) },
            owner,
            0,
        );
    }

    /// Moves it from a clock that reads the first of `now` to one that reads the second, with as much
    /// of its own time left. `owner` has its owner's speed on each.
    #[cfg(feature = "serde")]
    pub(crate) fn move_in_time(&mut self, now: (u64, u64), owner: (Speed, Speed)) {
        let pace = self.pace(now.0, owner.0);
        (self.place, self.held) = (Place::Wheel, 0);
        self.set_pace(Pace { since: now.1, left: pace.left.max(0), ..pace }, owner.1, 0);
    }

    /// If it is due at `earliest` and not when `pace` says, it keeps that, or a repeat would drift.
    fn set_pace(&mut self, pace: Pace, owner: Speed, earliest: u64) {
        let rate = pace.speed.rate(owner);
        let due = pace.due(rate);
        self.timing.due = due.max(earliest);
        self.special.pace = Some(pace).filter(|pace| !pace.is_plain(rate) || due < earliest);
    }
}

impl<M> Timers<M> {
    pub(crate) fn get(&mut self, id: TimerId) -> Option<Listed> {
        self.find(id).map(|slot| self.describe(slot))
    }

    pub(crate) fn get_by_key(&self, to: Address, key: Key) -> Option<Listed> {
        self.find_key(to, key).map(|slot| self.describe(slot))
    }

    /// The pending ones, in the order of intake.
    pub(crate) fn selected(&mut self, Select(selection): Select) -> Vec<TimerId> {
        let slot = match selection {
            Selection::Id(id) => self.find(id),
            Selection::Key(to, key) => self.find_key(to, key),
            Selection::Owner(owner) => {
                let mut ids = self.owners.timers_of(owner);
                ids.sort_by_cached_key(|&id| {
                    self.find(id).map(|slot| self.store.get(slot).sequence)
                });
                return ids;
            }
        };
        Vec::from_iter(slot.map(|slot| self.store.get(slot).id()))
    }

    /// Makes the timer with the id of `new` what that says, and the latest to be taken in. Returns
    /// its envelope.
    pub(crate) fn replace(
        &mut self,
        new: Listed,
        swap: impl FnOnce(&mut Envelope<M>),
    ) -> &Envelope<M> {
        let id = new.timing.id;
        let held = self.held.get(&id).copied().filter(|_| new.held > 0);
        let mut envelope = self.end(id).expect("the caller found it").envelope;
        swap(&mut envelope);
        self.insert_listed(new, envelope);
        // What it has in the queue stays valid.
        self.held.extend(held.map(|held| (id, held)));
        let slot = self.find(id).expect("it was just put back");
        &self.store.get(slot).envelope
    }
}
