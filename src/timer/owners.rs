//! Which timers end with which listener or entity. Every change takes constant time, averaged.

use crate::util::{Map, clone_in_place, digest_of_set, reserve_warm};
use crate::{Address, EntityId, TimerId};

/// An owner's timers form a linked list through the table, so that an owner allocates nothing.
#[derive(Clone, Copy)]
struct Link {
    owner: Address,
    previous: Option<TimerId>,
    next: Option<TimerId>,
}

#[derive(Default)]
pub(crate) struct Owners {
    links: Map<TimerId, Link>,
    first: Map<Address, TimerId>,
}

clone_in_place!(Owners { ; links, first });

impl Owners {
    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.links.is_empty()
    }

    #[inline]
    pub(crate) fn of(&self, timer: TimerId) -> Option<Address> {
        if self.is_empty() { None } else { self.links.get(&timer).map(|link| link.owner) }
    }

    pub(crate) fn has_timers(&self, owner: Address) -> bool {
        self.first.contains_key(&owner)
    }

    /// In the order of their ids, which unlike that of the list is the same after a load.
    pub(crate) fn timers_of(&self, owner: Address) -> Vec<TimerId> {
        let first = self.first.get(&owner).copied();
        let mut timers: Vec<TimerId> =
            std::iter::successors(first, |timer| self.links[timer].next).collect();
        timers.sort_unstable();
        timers
    }

    pub(crate) fn insert(&mut self, timer: TimerId, owner: Address) {
        let next = self.first.insert(owner, timer);
        if let Some(next) = next {
            self.link(next).previous = Some(timer);
        }
        self.links.insert(timer, Link { owner, previous: None, next });
    }

    #[inline]
    pub(super) fn remove(&mut self, timer: TimerId) {
        if !self.is_empty() {
            self.unlink(timer);
        }
    }

    #[inline(never)]
    fn unlink(&mut self, timer: TimerId) {
        let Some(Link { owner, previous, next }) = self.links.remove(&timer) else { return };
        match (previous, next) {
            (Some(previous), _) => self.link(previous).next = next,
            (None, Some(next)) => _ = self.first.insert(owner, next),
            (None, None) => _ = self.first.remove(&owner),
        }
        if let Some(next) = next {
            self.link(next).previous = previous;
        }
    }

    fn link(&mut self, timer: TimerId) -> &mut Link {
        self.links.get_mut(&timer).expect("the link is to an owned timer")
    }

    pub(super) fn digest(&self) -> u64 {
        digest_of_set(self.links.iter().map(|(timer, link)| (timer, link.owner)))
    }

    pub(super) fn reserve(&mut self, timers: usize) {
        let (timer, owner) = (|count| TimerId { origin: 0, count }, |bits| EntityId(bits).into());
        let link = Link { owner: owner(0), previous: None, next: None };
        reserve_warm(&mut self.links, timers, |nth| (timer(nth), link));
        reserve_warm(&mut self.first, timers, |nth| (owner(nth), timer(nth)));
    }

    /// Gives back the room of timers that have mostly ended.
    pub(super) fn shrink(&mut self) {
        let room = 4 * self.links.len() + 1024;
        self.links.shrink_to(room);
        self.first.shrink_to(room);
    }
}
