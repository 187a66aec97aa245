//! Where the listeners are whose ids do not say.

use super::Stamp;
use crate::ListenerId;
use crate::util::{Map, clone_in_place};

const UNKNOWN: u32 = u32::MAX;

/// Translates between ids and slots. An automatic id holds its slot; any other is looked up.
#[derive(Default)]
pub(crate) struct Directory {
    slots: Map<ListenerId, u32>,
    ids: Map<u32, ListenerId>,
    /// A shortcut past `slots` for fixed ids with low numbers, as most games count theirs from zero.
    by_number: Vec<u32>,
}

clone_in_place!(Directory { slots, ids, by_number });

impl Directory {
    /// Where `id` would be. The slot may be out of range, or another's.
    #[inline(always)]
    pub(crate) fn slot(&self, id: ListenerId) -> Option<u32> {
        if !id.is_indirect() {
            return Some(id.index());
        }
        match self.by_number.get(id.index() as usize) {
            Some(&slot) if id.is_fixed() && slot != UNKNOWN => Some(slot),
            _ => self.slots.get(&id).copied(),
        }
    }

    #[inline]
    pub(crate) fn id(&self, slot: usize, stamp: Stamp) -> ListenerId {
        if stamp.is_indirect() {
            self.ids[&(slot as u32)]
        } else {
            ListenerId::new(slot as u32, stamp.generation())
        }
    }

    pub(crate) fn insert(&mut self, id: ListenerId, slot: u32) {
        self.slots.insert(id, slot);
        self.ids.insert(slot, id);
        let number = id.index() as usize;
        if id.is_fixed() && number < self.room() {
            self.by_number.resize(self.by_number.len().max(number + 1), UNKNOWN);
            self.by_number[number] = slot;
        }
    }

    pub(super) fn remove(&mut self, id: ListenerId, slot: u32) {
        self.slots.remove(&id);
        self.ids.remove(&slot);
        if let Some(known) = self.by_number.get_mut(id.index() as usize).filter(|_| id.is_fixed()) {
            *known = UNKNOWN;
        }
    }

    /// Gives back the room of ids that have mostly gone.
    pub(crate) fn shrink(&mut self) {
        let room = self.room();
        self.slots.shrink_to(room);
        self.ids.shrink_to(room);
        if self.by_number.len() > 4 * room {
            self.by_number.truncate(room);
            self.by_number.shrink_to_fit();
        }
    }

    fn room(&self) -> usize {
        4 * self.slots.len() + 1024
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    #[test]
    fn lookups_match_a_map_as_ids_come_and_go() {
        let mut rng = fastrand::Rng::with_seed(1);
        let (mut directory, mut model) = (Directory::default(), BTreeMap::new());
        let ids = |number: u32| [ListenerId::fixed(number), ListenerId::spawned(number.into())];
        for (wave, kept_in_100) in [(0, 90), (1, 0), (2, 30), (3, 1)] {
            for (nth, id) in (0..).zip((0..12_000).rev().flat_map(ids)) {
                if let Some(slot) = model.remove(&id) {
                    directory.remove(id, slot);
                }
                if rng.u8(..100) < kept_in_100 {
                    model.insert(id, 4 * nth + wave);
                    directory.insert(id, 4 * nth + wave);
                }
            }
            directory.shrink();
            assert!(
                (0..12_000).flat_map(ids).all(|id| directory.slot(id) == model.get(&id).copied())
            );
            assert!(directory.by_number.len() <= 4 * directory.room());
        }
    }
}
