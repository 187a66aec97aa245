//! Listeners in one flat array, found by id.

use std::mem;

use rayon::prelude::*;

use super::Directory;
use crate::util::{Faults, clone_in_place, prefetch};
use crate::{AddError, Address, ListenerId};

/// A slot's generation, and two flags that make it differ from every automatic id's.
#[derive(Clone, Copy)]
pub(crate) struct Stamp(u32);

impl Stamp {
    /// The occupant has a fixed or a spawned id, which the [`Directory`] knows.
    const INDIRECT: u32 = 1 << 30;
    /// The occupant has removed itself in this round.
    const LEAVING: u32 = 1 << 31;

    pub(crate) fn new(generation: u32, indirect: bool) -> Self {
        Self(generation | if indirect { Self::INDIRECT } else { 0 })
    }

    #[inline]
    pub(super) fn is_indirect(self) -> bool {
        self.0 & Self::INDIRECT != 0
    }

    #[inline]
    pub(crate) fn generation(self) -> u32 {
        self.0 & !(Self::INDIRECT | Self::LEAVING)
    }

    /// Whether the occupant of the slot that the directory gave for `id` has that id.
    #[inline]
    fn is(self, id: ListenerId) -> bool {
        id.is_indirect() || self.0 & !Self::LEAVING == id.generation()
    }

    /// Like [`is`](Self::is), and the occupant is staying.
    #[inline]
    pub(crate) fn accepts(self, id: ListenerId) -> bool {
        self.is(id) && self.0 & Self::LEAVING == 0
    }

    #[inline]
    pub(crate) fn leave(&mut self) {
        self.0 |= Self::LEAVING;
    }
}

pub(crate) enum Slot<L> {
    /// With the generation of its next occupant. At [`ListenerId::FIXED`] it is retired for good.
    Vacant(u32),
    Listener(Stamp, L),
    /// With its index among the inboxes.
    Inbox(Stamp, u32),
}

impl<L> Slot<L> {
    /// The listener with this id, unless it has removed itself in this round. Without `INDIRECT` it
    /// finds only automatic ids.
    #[inline(always)]
    pub(crate) fn find_listener<'a, const INDIRECT: bool>(
        slots: &'a mut [Self],
        directory: &Directory,
        id: ListenerId,
    ) -> Option<(&'a mut Stamp, &'a mut L)> {
        let slot = if INDIRECT { directory.slot(id)? } else { id.index() };
        let Self::Listener(stamp, listener) = slots.get_mut(slot as usize)? else { return None };
        let accepts = if INDIRECT { stamp.accepts(id) } else { stamp.0 == id.generation() };
        accepts.then_some((stamp, listener))
    }

    /// The index of the inbox with this id.
    #[inline(always)]
    pub(crate) fn find_inbox(slots: &[Self], directory: &Directory, id: ListenerId) -> Option<u32> {
        match *slots.get(directory.slot(id)? as usize)? {
            Self::Inbox(stamp, inbox) if stamp.is(id) => Some(inbox),
            _ => None,
        }
    }

    #[inline]
    pub(crate) fn prefetch(slots: &[Self], index: usize) {
        prefetch(slots, index);
        // A small slot may end in the line where the next one starts.
        if size_of::<Self>() <= 64 {
            prefetch(slots, index + 1);
        }
    }

    fn map<T>(&self, convert: impl FnOnce(Stamp, &L) -> T) -> Slot<T> {
        match *self {
            Self::Vacant(generation) => Slot::Vacant(generation),
            Self::Listener(stamp, ref listener) => Slot::Listener(stamp, convert(stamp, listener)),
            Self::Inbox(stamp, inbox) => Slot::Inbox(stamp, inbox),
        }
    }
}

impl<L: Clone> Clone for Slot<L> {
    fn clone(&self) -> Self {
        self.map(|_, listener| listener.clone())
    }

    /// Lets a listener reuse its own buffers.
    fn clone_from(&mut self, source: &Self) {
        match (self, source) {
            (Self::Listener(stamp, listener), Self::Listener(new_stamp, new)) => {
                *stamp = *new_stamp;
                listener.clone_from(new);
            }
            (slot, _) => slot.set_to_clone(source),
        }
    }
}

impl<L: Clone> Slot<L> {
    /// Out of line, so that a loop over listeners makes only two tests for each.
    #[inline(never)]
    fn set_to_clone(&mut self, source: &Self) {
        *self = source.clone();
    }
}

pub(crate) struct Listeners<L> {
    pub(crate) slots: Vec<Slot<L>>,
    /// Vacant slots that are not retired. The last is used first.
    pub(crate) free: Vec<u32>,
    pub(crate) directory: Directory,
    /// Listeners, not counting inboxes.
    pub(crate) len: usize,
    /// Those that handlers have removed, for the owner to take.
    pub(crate) removed: Vec<(ListenerId, L)>,
    /// How many of `removed` were there when the last drain ended.
    pub(crate) removed_seen: usize,
}

clone_in_place!(Listeners<L> { slots, free, directory, len, removed, removed_seen });

impl<L> Default for Listeners<L> {
    fn default() -> Self {
        Self {
            slots: Vec::new(),
            free: Vec::new(),
            directory: Directory::default(),
            len: 0,
            removed: Vec::new(),
            removed_seen: 0,
        }
    }
}

impl<L> Listeners<L> {
    /// Hands `newcomer` back as an error if it wants a `fixed` id that it cannot have.
    pub(crate) fn check_free<T>(
        &self,
        fixed: Option<ListenerId>,
        newcomer: T,
    ) -> Result<T, AddError<T>> {
        match fixed {
            Some(id) if !id.is_fixed() => Err(AddError::NotFixed(newcomer)),
            Some(id) if self.contains(id) => Err(AddError::Taken(newcomer)),
            _ => Ok(newcomer),
        }
    }

    /// The id that the next [`add`](Self::add) would give.
    pub(crate) fn next_id(&self, indirect: Option<ListenerId>) -> ListenerId {
        let index = self.free.last().copied().unwrap_or(self.slots.len() as u32);
        let generation = match self.slots.get(index as usize) {
            Some(&Slot::Vacant(generation)) => generation,
            _ => 1,
        };
        indirect.unwrap_or(ListenerId::new(index, generation))
    }

    /// Fills a slot, under an automatic id or under an `indirect` one that is not taken.
    pub(crate) fn add(
        &mut self,
        indirect: Option<ListenerId>,
        occupant: impl FnOnce(ListenerId, Stamp) -> Slot<L>,
    ) -> ListenerId {
        let index = self.free.pop().unwrap_or_else(|| {
            let index = self.slots.len() as u32;
            assert!(index < ListenerId::SLOTS, "tickbus: a bus holds at most 2^31 listeners");
            self.slots.push(Slot::Vacant(1));
            index
        });
        let slot = &mut self.slots[index as usize];
        let Slot::Vacant(generation) = *slot else { unreachable!("a free slot is vacant") };
        let id = indirect.unwrap_or(ListenerId::new(index, generation));
        *slot = occupant(id, Stamp::new(generation, indirect.is_some()));
        self.len += usize::from(matches!(slot, Slot::Listener(..)));
        if indirect.is_some() {
            self.directory.insert(id, index);
        }
        id
    }

    #[inline]
    fn find(&self, id: ListenerId) -> Option<(usize, Stamp)> {
        let index = self.directory.slot(id)? as usize;
        match *self.slots.get(index)? {
            Slot::Listener(stamp, _) | Slot::Inbox(stamp, _) if stamp.is(id) => {
                Some((index, stamp))
            }
            _ => None,
        }
    }

    /// False for the id of a listener or an inbox that is not here. The simulation cannot tell
    /// whether any other owner is.
    #[inline]
    pub(crate) fn may_own(&self, owner: Address) -> bool {
        !matches!(owner, Address::Listener(id) if !id.is_local() && !self.contains(id))
    }

    pub(crate) fn contains(&self, id: ListenerId) -> bool {
        self.find(id).is_some()
    }

    #[inline]
    pub(crate) fn get(&self, id: ListenerId) -> Option<&L> {
        match &self.slots[self.find(id)?.0] {
            Slot::Listener(_, listener) => Some(listener),
            _ => None,
        }
    }

    #[inline]
    pub(crate) fn get_mut(&mut self, id: ListenerId) -> Option<&mut L> {
        let (index, _) = self.find(id)?;
        match &mut self.slots[index] {
            Slot::Listener(_, listener) => Some(listener),
            _ => None,
        }
    }

    #[inline]
    pub(crate) fn inbox(&self, id: ListenerId) -> Option<u32> {
        Slot::find_inbox(&self.slots, &self.directory, id)
    }

    /// Whether `id` is here or has been. True for one that does not hold its slot, since that leaves no trace.
    pub(crate) fn has_issued(&self, id: ListenerId) -> bool {
        id.is_indirect()
            || self.contains(id)
            || self.slots.get(id.index() as usize).is_some_and(|slot| match *slot {
                Slot::Vacant(next) => next > id.generation(),
                Slot::Listener(stamp, _) | Slot::Inbox(stamp, _) => {
                    stamp.generation() > id.generation()
                }
            })
    }

    /// Vacates the slot of `id`, and returns what was in it.
    pub(crate) fn remove(&mut self, id: ListenerId) -> Option<Slot<L>> {
        let (index, stamp) = self.find(id)?;
        let generation = stamp.generation() + 1;
        if generation < ListenerId::FIXED {
            self.free.push(index as u32);
        }
        if id.is_indirect() {
            self.directory.remove(id, index as u32);
        }
        let slot = mem::replace(&mut self.slots[index], Slot::Vacant(generation));
        self.len -= usize::from(matches!(slot, Slot::Listener(..)));
        Some(slot)
    }

    pub(crate) fn take_removed(&mut self) -> Vec<(ListenerId, L)> {
        self.removed_seen = 0;
        mem::take(&mut self.removed)
    }

    /// Call at the end of a drain.
    #[inline]
    pub(crate) fn mark_removed_seen(&mut self) {
        self.removed_seen = self.removed.len();
    }

    /// Drops the removed listeners that the owner has had the time between two drains to take.
    #[inline]
    pub(crate) fn drop_removed(&mut self, faults: &mut Faults) {
        if self.removed_seen > 0 {
            faults.discard_all(self.removed.drain(..mem::take(&mut self.removed_seen)));
        }
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (ListenerId, &L)> {
        self.slots.iter().enumerate().filter_map(|(index, slot)| match slot {
            Slot::Listener(stamp, listener) => Some((self.directory.id(index, *stamp), listener)),
            _ => None,
        })
    }

    pub(crate) fn iter_mut(&mut self) -> impl Iterator<Item = (ListenerId, &mut L)> {
        self.slots.iter_mut().enumerate().filter_map(|slot| identify(&self.directory, slot))
    }

    pub(crate) fn par_iter_mut(&mut self) -> impl ParallelIterator<Item = (ListenerId, &mut L)>
    where
        L: Send,
    {
        self.slots.par_iter_mut().enumerate().filter_map(|slot| identify(&self.directory, slot))
    }

    /// The same ids, with each listener converted. The removed ones are left out.
    pub(crate) fn map<T>(&self, mut convert: impl FnMut(ListenerId, &L) -> T) -> Listeners<T> {
        let slots = self.slots.iter().enumerate().map(|(index, slot)| {
            slot.map(|stamp, listener| convert(self.directory.id(index, stamp), listener))
        });
        Listeners {
            slots: slots.collect(),
            free: self.free.clone(),
            directory: self.directory.clone(),
            len: self.len,
            ..Listeners::default()
        }
    }
}

#[inline]
fn identify<'a, L>(
    directory: &Directory,
    (index, slot): (usize, &'a mut Slot<L>),
) -> Option<(ListenerId, &'a mut L)> {
    match slot {
        Slot::Listener(stamp, listener) => Some((directory.id(index, *stamp), listener)),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slot_retires_rather_than_repeat_a_generation() {
        let mut listeners = Listeners {
            slots: vec![Slot::Vacant(ListenerId::FIXED - 2)],
            free: vec![0],
            ..Listeners::default()
        };
        let slots = [(); 3].map(|()| {
            let id = listeners.add(None, |_, stamp| Slot::Listener(stamp, ()));
            assert!(!id.is_fixed() && listeners.remove(id).is_some());
            id.index()
        });
        assert_eq!(slots, [0, 0, 1]);
    }
}
