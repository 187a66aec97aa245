//! Listeners, inboxes and subscriptions.

use std::mem;

use super::{Convert, SavedMail};
use crate::save::error::{LoadError, ensure, refuse};
use crate::save::fields::{List, Maybe, Number};
use crate::state::{BusState, Listeners, Slot, Stamp, Topics};
use crate::timer::Timers;
use crate::{Address, Inbox, ListenerId, Mail, Time, Topic};

saved! {
    #[derive(Hash)]
    pub(crate) struct SavedSlot<M, L> {
        /// The generation of the occupant, or of the next one if the slot is vacant.
        pub(crate) generation: Number<u32>,
        pub(crate) occupant: Occupant<M, L>,
    }

    /// `fixed` is the number of a fixed id.
    #[derive(Hash)]
    pub(crate) enum Occupant<M, L> {
        Nobody,
        Listener { fixed: Maybe<Number<u32>>, state: L },
        Inbox { fixed: Maybe<Number<u32>>, mail: List<SavedMail<M>> },
        /// A listener that a handler added, with the number of its id.
        Spawned { number: Number, state: L },
    }

    #[derive(Hash)]
    pub(crate) struct SavedTopic {
        pub(crate) topic: Topic,
        /// With their priorities, in the order that they subscribed.
        pub(crate) subscribers: List<(ListenerId, Number<i32>)>,
    }
}

impl<'a, M, S> SavedSlot<&'a M, S> {
    pub(super) fn of<L>(
        BusState { listeners, inboxes, .. }: &'a BusState<M, L>,
        index: usize,
        save: impl FnOnce(ListenerId, &'a L) -> S,
    ) -> Self {
        let id = |stamp| listeners.directory.id(index, stamp);
        let fixed = |stamp| Maybe::of_number(id(stamp).fixed_number());
        let (generation, occupant) = match listeners.slots[index] {
            Slot::Vacant(generation) => (generation, Occupant::Nobody),
            Slot::Listener(stamp, ref listener) => {
                let (id, state) = (id(stamp), save(id(stamp), listener));
                let occupant = match id.spawn_number() {
                    Some(number) => Occupant::Spawned { number: Number(number), state },
                    None => Occupant::Listener { fixed: fixed(stamp), state },
                };
                (stamp.generation(), occupant)
            }
            Slot::Inbox(stamp, inbox) => {
                let mail = inboxes.mail(inbox).iter().map(SavedMail::of).collect();
                (stamp.generation(), Occupant::Inbox { fixed: fixed(stamp), mail })
            }
        };
        Self { generation: Number(generation), occupant }
    }
}

impl<M, L> SavedSlot<M, L> {
    pub(super) fn convert<C: Convert<M>, K>(
        self,
        index: u32,
        with: &mut C,
        listener: &mut impl FnMut(L) -> K,
    ) -> Result<SavedSlot<C::Message, K>, C::Error> {
        let occupant = match self.occupant {
            Occupant::Nobody => Occupant::Nobody,
            Occupant::Listener { fixed, state } => {
                Occupant::Listener { fixed, state: listener(state) }
            }
            Occupant::Spawned { number, state } => {
                Occupant::Spawned { number, state: listener(state) }
            }
            Occupant::Inbox { fixed, mail } => {
                // A generation that is out of range is refused later.
                let automatic = ListenerId::new(index, self.generation.0.max(1));
                let id = fixed.number().map_or(automatic, ListenerId::fixed);
                Occupant::Inbox { fixed, mail: mail.try_filter_map(|mail| mail.convert(id, with))? }
            }
        };
        Ok(SavedSlot { generation: self.generation, occupant })
    }

    pub(super) fn load(self, state: &mut BusState<M, L>) -> Result<(), LoadError> {
        let BusState { listeners, inboxes, timers, counters, .. } = state;
        let Self { generation: Number(generation), occupant } = self;
        let index = listeners.slots.len() as u32;
        ensure!(index < ListenerId::SLOTS, "too many slots");
        let last = ListenerId::FIXED - u32::from(!matches!(occupant, Occupant::Nobody));
        ensure!(
            (1..=last).contains(&generation),
            "slot {index} cannot have generation {generation}"
        );
        let id_of = |fixed: Maybe<Number<u32>>| {
            fixed.number().map_or(ListenerId::new(index, generation), ListenerId::fixed)
        };
        let mut claim = |id: ListenerId| {
            if id.is_indirect() {
                ensure!(listeners.directory.slot(id).is_none(), "{id:?} is in two slots");
                listeners.directory.insert(id, index);
            }
            Ok(Stamp::new(generation, id.is_indirect()))
        };
        let slot = match occupant {
            Occupant::Nobody => Slot::Vacant(generation),
            Occupant::Listener { fixed, state } => {
                listeners.len += 1;
                Slot::Listener(claim(id_of(fixed))?, state)
            }
            Occupant::Spawned { number: Number(number), state } => {
                ensure!(
                    number < counters.spawn_numbers,
                    "spawned listener {number} is ahead of `spawn_numbers`"
                );
                listeners.len += 1;
                Slot::Listener(claim(ListenerId::spawned(number))?, state)
            }
            Occupant::Inbox { fixed, mail } => {
                let id = id_of(fixed);
                let (stamp, inbox) = (claim(id)?, inboxes.add(Inbox(id)));
                for mail in mail.0.into_iter().map(SavedMail::load) {
                    check_mail(timers, counters.frame, id, &mail)?;
                    inboxes.push(inbox, mail);
                }
                Slot::Inbox(stamp, inbox)
            }
        };
        listeners.slots.push(slot);
        Ok(())
    }
}

fn check_mail<M>(
    timers: &Timers<M>,
    frame: u64,
    inbox: ListenerId,
    mail: &Mail<M>,
) -> Result<(), LoadError> {
    ensure!(mail.frame <= frame, "mail in {inbox:?} arrived in a frame yet to come");
    if let Address::Listener(to) = mail.to {
        ensure!(to == inbox, "mail in {inbox:?} is addressed to {to:?}");
    }
    if let Time::Clock(clock, _) = mail.due {
        ensure!(timers.now_on(clock).is_some(), "mail in {inbox:?} is on unknown {clock:?}");
    }
    Ok(())
}

/// Checks that the free list has each reusable slot exactly once.
pub(super) fn check_free_slots<L>(listeners: &Listeners<L>) -> Result<(), LoadError> {
    let is_free = |slot: &Slot<L>| matches!(*slot, Slot::Vacant(next) if next < ListenerId::FIXED);
    let mut unlisted: Vec<bool> = listeners.slots.iter().map(is_free).collect();
    for &index in &listeners.free {
        let was_unlisted = unlisted.get_mut(index as usize).is_some_and(mem::take);
        ensure!(was_unlisted, "slot {index} is listed as free, but is not, or is listed twice");
    }
    match unlisted.iter().position(|&unlisted| unlisted) {
        Some(index) => refuse!("slot {index} is vacant, but is not listed as free"),
        None => Ok(()),
    }
}

impl SavedTopic {
    pub(super) fn list(topics: &Topics) -> List<Self> {
        let mut numbers: Vec<Topic> = topics.iter().collect();
        numbers.sort_unstable();
        let save = |topic: Topic| {
            let ranked = |id| (id, Number(topics.priority(id, topic)));
            Self { topic, subscribers: topics.subscribers(topic).iter().map(ranked).collect() }
        };
        numbers.into_iter().map(save).collect()
    }

    pub(super) fn load<M, L>(self, state: &mut BusState<M, L>) -> Result<(), LoadError> {
        let (Self { topic, subscribers }, BusState { topics, listeners, .. }) = (self, state);
        ensure!(topics.subscribers(topic).len() == 0, "{topic:?} is listed twice");
        for (id, Number(priority)) in subscribers.0 {
            ensure!(
                listeners.contains(id),
                "{id:?} subscribes to {topic:?}, but is not on the bus"
            );
            ensure!(
                topics.subscribe(id, topic, Some(priority)),
                "{id:?} subscribes to {topic:?} twice"
            );
        }
        Ok(())
    }
}
