//! The part of a round that goes to one range of slots.

use std::ops::Range;

use super::Target;
use super::merge::ShardOutput;
use crate::mail::Envelope;
use crate::{Address, ListenerId};

pub(super) struct Shard<M> {
    pub(super) work: Work,
    pub(super) output: ShardOutput<M>,
}

impl<M> Default for Shard<M> {
    fn default() -> Self {
        Self { work: Work::default(), output: ShardOutput::default() }
    }
}

/// An envelope that a shard has a part in.
#[derive(Clone, Copy)]
pub(super) struct Visit {
    /// The envelope's first position.
    pub(super) position: u64,
    pub(super) envelope: u32,
    /// The receiver's slot or, for a topic, an index into the shard's `audiences`.
    pub(super) index: u32,
}

#[derive(Clone, Copy)]
pub(super) struct Member {
    pub(super) id: ListenerId,
    pub(super) slot: u32,
    /// How many of the topic's subscribers come before it.
    pub(super) rank: u32,
}

#[derive(Default)]
pub(super) struct Work {
    pub(super) visits: Vec<Visit>,
    /// For each topic of the window, its range of `members`. A topic is assigned once, however many
    /// messages it has.
    pub(super) audiences: Vec<Range<usize>>,
    pub(super) members: Vec<Member>,
    /// Deliveries beyond the first of each visit.
    pub(super) fan_out: u64,
    /// The first visit and the first position that have yet to be taken.
    next: (usize, u64),
}

impl Work {
    pub(super) fn deliveries(&self) -> u64 {
        self.visits.len() as u64 + self.fan_out
    }

    /// Empties it, for a window that starts at `position`.
    pub(super) fn reset(&mut self, position: u64) {
        self.visits.clear();
        self.audiences.clear();
        self.members.clear();
        (self.fan_out, self.next) = (0, (0, position));
    }

    /// Gives `take` each delivery that is left, with its slot, up to one that it declines.
    #[inline(always)]
    pub(super) fn take_while<M>(
        &mut self,
        mail: &[Envelope<M>],
        mut take: impl FnMut(Target, u32) -> bool,
    ) {
        let (first, start) = self.next;
        for (number, visit) in self.visits.iter().enumerate().skip(first) {
            let envelope = visit.envelope as usize;
            let direct;
            let members = match mail[envelope].header.to() {
                Address::Listener(id) => {
                    direct = [Member { id, slot: visit.index, rank: 0 }];
                    &direct[..]
                }
                _ => &self.members[self.audiences[visit.index as usize].clone()],
            };
            for &Member { id: listener, slot, rank } in members {
                let position = visit.position + u64::from(rank);
                if position >= start && !take(Target { position, envelope, listener }, slot) {
                    return self.next = (number, position);
                }
            }
        }
        self.next.0 = self.visits.len();
    }
}
