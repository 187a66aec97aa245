//! Merging letters by their keys across the whole queue, at a cost that follows the new ones.

use std::collections::VecDeque;
use std::collections::hash_map::Entry;
use std::mem;

use super::{Queue, Waiting};
use crate::mail::{Envelope, Extras, Keep};
use crate::util::{Map, clone_in_place};
use crate::{Address, Key};

/// Where the letter with each key is, in the front part of the backlog or of the urgent entries. That
/// part has no two with one key, so the index can be cleared and made again at any time.
#[derive(Default)]
pub(super) struct KeyIndex {
    /// The index among the entries, plus `popped`.
    places: Map<(Address, Key), usize>,
    popped: usize,
    /// The length of the part.
    covered: usize,
}

clone_in_place!(KeyIndex { places, popped, covered });

impl KeyIndex {
    pub(super) fn clear(&mut self) {
        self.places.clear();
        self.covered = 0;
    }

    /// Call for each entry that is taken off the front.
    #[inline]
    pub(super) fn pop(&mut self, key: impl FnOnce() -> Option<Keyed>) {
        if self.covered > 0 {
            (self.covered, self.popped) = (self.covered - 1, self.popped.wrapping_add(1));
            if let Some((key, _)) = key() {
                self.places.remove(&key);
            }
        }
    }

    /// Covers all the `entries`. A later letter with the key of an earlier goes to `merge`, with that.
    fn merge<E>(
        &mut self,
        entries: &mut VecDeque<Waiting<E>>,
        extras: &mut [Extras],
        key_of: impl Fn(&Waiting<E>, &[Extras]) -> Option<Keyed>,
        mut merge: impl FnMut(&mut E, E, Keep, &mut [Extras]),
    ) {
        for waiting in entries.split_off(self.covered) {
            let Some((key, keep)) = key_of(&waiting, extras) else {
                entries.push_back(waiting);
                continue;
            };
            let first = match self.places.entry(key) {
                Entry::Occupied(place) => &mut entries[place.get().wrapping_sub(self.popped)],
                Entry::Vacant(place) => {
                    place.insert(entries.len().wrapping_add(self.popped));
                    entries.push_back(waiting);
                    continue;
                }
            };
            let (Waiting::Mail(first), Waiting::Mail(later)) = (first, waiting) else {
                unreachable!("only mail has a key")
            };
            merge(first, later, keep, extras);
        }
        self.covered = entries.len();
    }
}

/// A letter's address and key, and which to keep.
type Keyed = ((Address, Key), Keep);

pub(super) fn key_of<M>(waiting: &Waiting<Envelope<M>>, extras: &[Extras]) -> Option<Keyed> {
    let Waiting::Mail(Envelope { header, .. }) = waiting else { return None };
    let (key, keep) = extras[header.extras_index()?].marks().key?;
    Some(((header.to(), key), keep))
}

pub(super) fn key_of_urgent<M>(waiting: &Waiting<(Envelope<M>, Extras)>) -> Option<Keyed> {
    let Waiting::Mail((envelope, extras)) = waiting else { return None };
    extras.marks().key.map(|(key, keep)| ((envelope.header.to(), key), keep))
}

impl<M> Queue<M> {
    /// Leaves one letter for each address and key, in the place of the first, and gives the others
    /// to `merged`. Urgent letters meet only each other.
    pub(crate) fn merge_waiting(&mut self, mut merged: impl FnMut(Envelope<M>, Extras)) {
        self.move_to_backlog();
        let Self { backlog, urgent, extras, index, urgent_index, keyed, backlog_live, .. } = self;
        let mut merged = |envelope, extras| {
            (*keyed, *backlog_live) = (*keyed - 1, *backlog_live - 1);
            merged(envelope, extras);
        };
        let urgent_key = |waiting: &_, _: &_| key_of_urgent(waiting);
        urgent_index.merge(urgent, extras, urgent_key, |first, mut later, keep, _| {
            if keep == Keep::Latest {
                mem::swap(first, &mut later);
            }
            merged(later.0, later.1);
        });
        index.merge(backlog, extras, key_of, |first, mut later, keep, extras| {
            let [theirs, own] = [first.header, later.header]
                .map(|header| header.extras_index().expect("a key is in the extras"));
            if keep == Keep::Latest {
                // The extras change places too, to stay in the order of the queue.
                mem::swap(first, &mut later);
                extras.swap(theirs, own);
                first.header = first.header.with_extras(theirs);
            }
            merged(later, extras[own]);
        });
    }
}
