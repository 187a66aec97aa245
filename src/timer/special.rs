//! What only a few timers have: a count, a pace, urgency, a life, or no delivery.

use super::Timers;
use super::pace::Pace;
use crate::mail::{ENDLESS, Options};
use crate::retime::Speed;
use crate::time::NEVER;
use crate::util::{Map, clone_in_place, digest_of, digest_of_set, reserve_warm};
use crate::{Address, TimerId};

#[derive(Clone, Copy, Default, PartialEq, Hash)]
pub(crate) struct Special {
    /// The occurrences still to be delivered, with those that are held over.
    pub(crate) times: Option<u32>,
    pub(crate) pace: Option<Pace>,
    /// How late an occurrence may be.
    pub(crate) life: Option<u64>,
    pub(crate) is_urgent: bool,
    /// Its message went ahead, and it ends without a delivery.
    pub(crate) is_cooldown: bool,
}

impl Special {
    #[inline]
    pub(crate) fn of<M>(options: &Options<M>) -> Self {
        let is_cooldown = options.is_cooldown();
        // Such a repeat has no due times to be late for.
        let every_drain = options.repeats && options.period == 0;
        Self {
            times: options.repeats.then_some(options.times).filter(|&times| times != ENDLESS),
            pace: None,
            life: Some(options.life).filter(|&life| life != NEVER && !is_cooldown && !every_drain),
            is_urgent: options.is_urgent && !is_cooldown,
            is_cooldown,
        }
    }

    pub(crate) fn speed(&self) -> Speed {
        self.pace.map_or(Speed::NORMAL, |pace| pace.speed)
    }

    /// Whether it is a repeat with no occurrence to come but the `held` ones.
    pub(crate) fn is_spent(&self, held: usize) -> bool {
        self.times.is_some_and(|times| times as usize == held)
    }
}

/// Kept by id and not by slot, so that moving an ordinary timer never looks here.
#[derive(Default)]
pub(crate) struct Specials {
    timers: Map<TimerId, Special>,
    /// The owners whose speed is not normal.
    speeds: Map<Address, Speed>,
}

clone_in_place!(Specials { ; timers, speeds });

impl Specials {
    /// Whether no timer is special.
    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.timers.is_empty()
    }

    #[inline]
    pub(crate) fn of(&self, id: TimerId) -> Special {
        if self.is_empty() { Special::default() } else { self.find(id) }
    }

    #[inline(never)]
    fn find(&self, id: TimerId) -> Special {
        self.timers.get(&id).copied().unwrap_or_default()
    }

    pub(crate) fn set(&mut self, id: TimerId, special: Special) {
        if special == Special::default() {
            self.timers.remove(&id);
        } else {
            self.timers.insert(id, special);
        }
    }

    #[inline]
    pub(super) fn remove(&mut self, id: TimerId) {
        if !self.is_empty() {
            self.set(id, Special::default());
        }
    }

    /// Counts occurrences of a repeat as over. True if they were its last.
    #[inline(never)]
    pub(super) fn spend(&mut self, id: TimerId, occurrences: u64) -> bool {
        let times = self.timers.get_mut(&id).and_then(|special| special.times.as_mut());
        times.is_some_and(|times| {
            *times -= occurrences as u32;
            *times == 0
        })
    }

    pub(crate) fn speed_of(&self, owner: Option<Address>) -> Speed {
        owner.and_then(|owner| self.speeds.get(&owner).copied()).unwrap_or(Speed::NORMAL)
    }

    pub(crate) fn set_speed(&mut self, owner: Address, speed: Speed) {
        if speed == Speed::NORMAL {
            self.speeds.remove(&owner);
        } else {
            self.speeds.insert(owner, speed);
        }
    }

    /// In no order.
    #[inline]
    pub(crate) fn speeds(&self) -> impl ExactSizeIterator<Item = (Address, Speed)> {
        self.speeds.iter().map(|(&owner, &speed)| (owner, speed))
    }

    pub(super) fn digest(&self) -> u64 {
        digest_of((digest_of_set(self.timers.iter()), digest_of_set(self.speeds.iter())))
    }

    pub(super) fn reserve(&mut self, timers: usize) {
        reserve_warm(&mut self.timers, timers, |count| {
            (TimerId { origin: 0, count }, Special::default())
        });
    }

    /// Gives back the room of timers and owners that have mostly gone.
    pub(super) fn shrink(&mut self) {
        self.timers.shrink_to(4 * self.timers.len() + 1024);
        self.speeds.shrink_to(4 * self.speeds.len() + 1024);
    }
}

impl<M> Timers<M> {
    /// See [`Speed::rate`].
    pub(super) fn rate(&self, id: TimerId, speed: Speed) -> u64 {
        speed.rate(self.specials.speed_of(self.owners.of(id)))
    }

    /// Whether ending `owner` would change anything.
    pub(crate) fn knows_owner(&self, owner: Address) -> bool {
        self.owners.has_timers(owner) || self.specials.speeds.contains_key(&owner)
    }
}
