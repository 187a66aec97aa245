//! Copying into a save the listeners, inboxes, clocks, timers and mail that are new at start-up.

use std::collections::{BTreeMap, BTreeSet};

use super::{Dropped, Loaded, Place};
use crate::mail::{Deadline, Envelope, Extras, Header, Marks, Waiting};
use crate::state::{BusState, Part, Slot, Wiring};
use crate::{Address, Inbox, ListenerId};

/// Whatever has no entry in `loaded.ids` is new, and gets one.
pub(super) struct Carry<'a, M, L> {
    pub(super) wiring: &'a Wiring,
    pub(super) start: &'a BusState<M, L>,
    pub(super) save: &'a mut BusState<M, L>,
    pub(super) loaded: &'a mut Loaded,
}

impl<M: Clone, L: Clone> Carry<'_, M, L> {
    /// `wired` is the saved game's wiring.
    pub(super) fn all(&mut self, wired: &Wiring) {
        let newcomers = self.members(wired);
        self.clocks();
        for &id in &newcomers {
            let speed = self.start.timers.specials.speed_of(Some(id.into()));
            self.save.timers.specials.set_speed(self.loaded.listener(id).into(), speed);
        }
        self.timers();
        self.letters(&newcomers);
    }

    /// Returns the ids that the new ones have at start-up.
    fn members(&mut self, wired: &Wiring) -> BTreeSet<ListenerId> {
        let all = self.wiring.parts.iter().flat_map(Part::members).copied();
        let (new, removed): (Vec<_>, Vec<_>) = all
            .filter(|id| !self.loaded.ids.members.contains_key(id))
            .partition(|&id| self.start.listeners.contains(id));
        let nobody = |id: ListenerId| (id, if id.is_fixed() { id } else { Part::NOBODY });
        self.loaded.ids.members.extend(removed.into_iter().map(nobody));
        if new.is_empty() {
            return BTreeSet::new();
        }

        let (named, listeners) = (self.named_ids(wired), &mut self.save.listeners);
        // One that has to move goes past these slots, so it never gets the id of another at start-up.
        for slot in listeners.slots.len()..self.start.listeners.slots.len() {
            listeners.slots.push(Slot::Vacant(1));
            listeners.free.push(slot as u32);
        }
        let is_unused = |id: &ListenerId| {
            let slot = listeners.slots.get(id.index() as usize).filter(|_| !id.is_indirect());
            matches!(slot, Some(&Slot::Vacant(next)) if next <= id.generation())
                && !named.contains(id)
        };
        let (staying, others): (Vec<_>, Vec<_>) = new.iter().copied().partition(is_unused);
        let taken = BTreeSet::from_iter(staying.iter().map(|id| id.index()));
        listeners.free.retain(|slot| !taken.contains(slot));
        for id in staying {
            self.save.listeners.slots[id.index() as usize] = Slot::Vacant(id.generation());
            self.save.listeners.free.push(id.index());
            self.add(id);
        }
        for id in others {
            let listeners = &mut self.save.listeners;
            if !id.is_fixed() {
                let slot = listeners.slots.len() as u32;
                let is_free =
                    |&generation: &u32| !named.contains(&ListenerId::new(slot, generation));
                let generation = (1..ListenerId::FIXED).find(is_free).unwrap_or(1);
                listeners.slots.push(Slot::Vacant(generation));
                listeners.free.push(slot);
            }
            self.add(id);
        }
        new.into_iter().collect()
    }

    /// The ids that the save's mail is going to or its wiring lists. A restore can leave the game with
    /// ids that the slots know nothing of.
    fn named_ids(&self, wired: &Wiring) -> BTreeSet<ListenerId> {
        let timers = self.save.timers.list().map(|(_, letter)| letter);
        let letters = timers.chain(self.save.queue.letters().map(|(letter, _)| letter));
        let receivers = letters.filter_map(|letter| letter.header.receiver());
        receivers.chain(wired.parts.iter().flat_map(Part::members).copied()).collect()
    }

    /// Puts a copy of start-up's `id` in the next free slot.
    fn add(&mut self, id: ListenerId) {
        let BusState { listeners, inboxes, .. } = &mut *self.save;
        let listener = self.start.listeners.get(id).cloned();
        let new = listeners.add(id.is_fixed().then_some(id), |new, stamp| match listener {
            Some(listener) => Slot::Listener(stamp, listener),
            None => Slot::Inbox(stamp, inboxes.add(Inbox(new))),
        });
        self.loaded.ids.members.insert(id, new);
    }

    fn clocks(&mut self) {
        for clock in self.start.timers.clocks().skip(1) {
            self.loaded.ids.clocks.entry(clock).or_insert_with(|| {
                let new = self.save.timers.add_clock();
                self.save.timers.advance(new, self.start.timers.now_on(clock).unwrap_or(0));
                new
            });
        }
    }

    /// Each has as long to go as it had at start-up.
    fn timers(&mut self) {
        let mut new = BTreeMap::new();
        for part in &self.wiring.parts {
            for &id in &part.timers {
                self.loaded.ids.timers.entry(id).or_insert_with(|| {
                    new.insert(id, part.label());
                    self.save.counters.next_owner_timer()
                });
            }
        }
        for (mut listed, letter) in self.start.timers.list() {
            let Some(&name) = new.get(&listed.timing.id) else { continue };
            let (id, clock) = (listed.timing.id, self.loaded.clock(listed.timing.clock));
            let letter = self.copy(letter, letter.header.sender());
            let (to, owner) = (letter.header.to(), listed.owner.map(|owner| self.address(owner)));
            let BusState { timers, listeners, .. } = &mut *self.save;
            // Start-up's entities are not those of the loaded world.
            let is_entity = |address| matches!(address, Address::Entity(_));
            if is_entity(to)
                || owner.is_some_and(|owner| is_entity(owner) || !listeners.may_own(owner))
                || listed.timing.key.is_some_and(|key| timers.key_due(to, key).is_some())
            {
                self.loaded.ended.push(Dropped::new(name, Place::Timer(id), to));
                continue;
            }
            let before = &self.start.timers;
            let then = before.now_on(listed.timing.clock).unwrap_or(0);
            let speeds = (before.specials.speed_of(listed.owner), timers.specials.speed_of(owner));
            listed.move_in_time((then, timers.now_on(clock).unwrap_or(0)), speeds);
            (listed.timing.id, listed.timing.clock) = (self.loaded.timer(id), clock);
            listed.owner = owner;
            timers.clone_message = Some(M::clone);
            timers.insert_listed(listed, letter);
        }
    }

    /// The letters that start-up has queued for its newcomers.
    fn letters(&mut self, newcomers: &BTreeSet<ListenerId>) {
        let queue = &self.start.queue;
        let urgent = queue.iter_urgent(|_| false).map(|waiting| (waiting, true));
        for (waiting, is_urgent) in urgent.chain(queue.iter(|_| false).map(|w| (w, false))) {
            let Waiting::Mail((letter, extras)) = waiting else { continue };
            if !letter.header.receiver().is_some_and(|id| newcomers.contains(&id)) {
                continue;
            }
            let Marks { key, deadline } = extras.marks();
            let detail = Marks { key, deadline: deadline.map(|old| self.deadline(old)) }.detail();
            let letter = self.copy(letter, extras.from);
            let extras = Extras { detail, ..Extras::blank(letter.header.sender()) };
            self.save.queue.push_letter(letter, extras, is_urgent);
        }
    }

    fn deadline(&self, old: Deadline) -> Deadline {
        let clock = self.loaded.clock(old.clock);
        let left = old.at.saturating_sub(self.start.timers.now_on(old.clock).unwrap_or(0));
        let at = self.save.timers.now_on(clock).unwrap_or(0).saturating_add(left);
        Deadline { clock, at, frame: self.save.counters.frame + 1 }
    }

    fn copy(&self, letter: &Envelope<M>, from: Option<ListenerId>) -> Envelope<M> {
        let header = Header::new(self.address(letter.header.to()), from.map(|id| self.member(id)));
        let flags = if letter.header.has(Header::HARMLESS) { Header::HARMLESS } else { 0 };
        Envelope { header: header.with(flags), message: letter.message.clone() }
    }

    fn address(&self, address: Address) -> Address {
        match address {
            Address::Listener(id) => self.member(id).into(),
            _ => address,
        }
    }

    /// An automatic id that names nobody at start-up must name nobody in the save.
    fn member(&self, id: ListenerId) -> ListenerId {
        let unwired = if id.is_fixed() || id.is_local() { id } else { Part::NOBODY };
        self.loaded.ids.members.get(&id).copied().unwrap_or(unwired)
    }
}
