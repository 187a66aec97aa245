//! Merging letters by their keys across the whole queue, at a cost that follows the new ones.

use std::collections::hash_map::Entry;
use std::mem;

use super::{Queue, Waiting};
use crate::mail::{Envelope, Extras, Keep};
use crate::util::{Map, clone_in_place};
use crate::{Address, Key};

/// Where the letter with each key is, in the front part of the backlog. That part has no two with
/// one key, so the index can be cleared and made again at any time.
#[derive(Default)]
pub(super) struct KeyIndex {
    /// The index in the backlog, plus `popped`.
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

    /// Call for each entry that is taken off the front of the backlog.
    #[inline]
    pub(super) fn pop<M>(&mut self, waiting: &Waiting<Envelope<M>>, extras: &[Extras]) {
        if self.covered > 0 {
            (self.covered, self.popped) = (self.covered - 1, self.popped.wrapping_add(1));
            if let Some((key, ..)) = key_of(waiting, extras) {
                self.places.remove(&key);
            }
        }
    }
}

/// A letter's address and key, which to keep, and the index of its extras.
fn key_of<M>(
    waiting: &Waiting<Envelope<M>>,
    extras: &[Extras],
) -> Option<((Address, Key), Keep, usize)> {
    let Waiting::Mail(Envelope { header, .. }) = waiting else { return None };
    let index = header.extras_index()?;
    let (key, keep) = extras[index].marks().key?;
    Some(((header.to(), key), keep, index))
}

impl<M> Queue<M> {
    /// Leaves one letter for each address and key, in the place of the first, and gives the others
    /// to `merged`.
    pub(crate) fn merge_waiting(&mut self, mut merged: impl FnMut(Envelope<M>, Extras)) {
        self.move_to_backlog();
        let Self { backlog, extras, index, .. } = self;
        for mut waiting in backlog.split_off(index.covered) {
            let Some((key, keep, own)) = key_of(&waiting, extras) else {
                backlog.push_back(waiting);
                continue;
            };
            let first = match index.places.entry(key) {
                Entry::Occupied(place) => &mut backlog[place.get().wrapping_sub(index.popped)],
                Entry::Vacant(place) => {
                    place.insert(backlog.len().wrapping_add(index.popped));
                    backlog.push_back(waiting);
                    continue;
                }
            };
            let (.., theirs) = key_of(first, extras).expect("the index is of keyed letters");
            let (Waiting::Mail(first), Waiting::Mail(later)) = (first, &mut waiting) else {
                unreachable!("only mail has a key")
            };
            if keep == Keep::Latest {
                // The extras change places too, to stay in the order of the queue.
                mem::swap(first, later);
                extras.swap(theirs, own);
                first.header = first.header.with_extras(theirs);
            }
            (self.keyed, self.backlog_live) = (self.keyed - 1, self.backlog_live - 1);
            if let Waiting::Mail(envelope) = waiting {
                merged(envelope, extras[own]);
            }
        }
        index.covered = backlog.len();
    }
}
