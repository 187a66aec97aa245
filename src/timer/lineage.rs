//! Which timers two copies have in common, so that their messages are not cloned again.
//!
//! A timer's message never changes while it keeps its sequence number. But after a rollback the same
//! numbers go to other timers. So each copy notes how far the numbers had come, under a stamp that
//! no other note has. Two sets of timers with a note in common agree on every number up to it.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::version::new_number;

/// How many copies back a common note is found. Rollback windows are shorter.
const NOTES: usize = 32;

#[derive(Clone, Copy, PartialEq)]
struct Note {
    stamp: u64,
    sequence: u32,
}

/// The latest note is first. It has a lock so that a copy can add to its source's.
#[derive(Default)]
pub(super) struct Lineage(Mutex<VecDeque<Note>>);

impl Lineage {
    fn lock(&self) -> MutexGuard<'_, VecDeque<Note>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The number up to which the timers agree with those of `source`, or 0 if none is known. It
    /// forgets the notes, which do not hold for a copy that is half made.
    pub(super) fn take_agreed(&mut self, source: &Self) -> u32 {
        let (mut ours, theirs) = (self.lock(), source.lock());
        // Stamps grow with time, so each list is in falling order.
        let mut older = theirs.iter().peekable();
        let common = ours.drain(..).find(|note| {
            while older.next_if(|other| other.stamp > note.stamp).is_some() {}
            older.peek() == Some(&note)
        });
        common.map_or(0, |note| note.sequence)
    }

    /// Call when the timers have become a copy of those of `source`, whose last number is `sequence`.
    pub(super) fn follow(&mut self, source: &Self, sequence: u32) {
        let (mut ours, mut theirs) = (self.lock(), source.lock());
        if theirs.front().map_or(0, |note| note.sequence) != sequence {
            theirs.truncate(NOTES - 1);
            let room = NOTES - theirs.len();
            theirs.reserve_exact(room);
            theirs.push_front(Note { stamp: new_number(), sequence });
        }
        ours.reserve_exact(theirs.capacity());
        ours.extend(theirs.iter());
    }
}
