//! Dividing a round among shards of neighbouring slots, each with about as much mail as the next.

use std::ops::Range;

use crossbeam_utils::CachePadded;

use super::shard::{Member, Shard, Visit};
use super::{Cursor, Reason, RoundLog, View};
use crate::util::{Map, PeakUsage, mix, prefetch};
use crate::{Address, Topic};

/// Receivers sampled for each shard wanted.
const SAMPLES_PER_SHARD: u64 = 4;

pub(super) struct Partitioner<M> {
    /// The first slot of each shard but the first.
    pub(super) bounds: Vec<u32>,
    /// At least one more than `bounds`.
    pub(super) shards: Vec<CachePadded<Shard<M>>>,
    pub(super) usage: PeakUsage,
    /// For the merge.
    pub(super) order: Vec<u8>,
    samples: Vec<u32>,
    /// Each topic's range of `shares`.
    topics: Map<Topic, Range<usize>>,
    /// A shard that has subscribers of a topic, and their index among its audiences.
    shares: Vec<(usize, u32)>,
}

impl<M> Default for Partitioner<M> {
    fn default() -> Self {
        Self {
            bounds: Vec::new(),
            shards: Vec::new(),
            usage: PeakUsage::default(),
            order: Vec::new(),
            samples: Vec::new(),
            topics: Map::default(),
            shares: Vec::new(),
        }
    }
}

impl<M> Partitioner<M> {
    pub(super) fn shards(&mut self) -> &mut [CachePadded<Shard<M>>] {
        &mut self.shards[..=self.bounds.len()]
    }

    /// Cuts `slots` slots into about `wanted` shards, by a sample of the receivers from `cursor` to `end`.
    pub(super) fn cut<C: ?Sized>(
        &mut self,
        view: &View<'_, M, C>,
        (cursor, end): (&Cursor, u64),
        slots: usize,
        wanted: usize,
    ) {
        self.sample(view, cursor, end, wanted as u64 * SAMPLES_PER_SHARD);
        self.samples.retain(|&slot| (slot as usize) < slots);
        cut_at_quantiles(&mut self.samples, wanted, &mut self.bounds);
        let count = self.shards.len().max(self.bounds.len() + 1);
        self.shards.resize_with(count, CachePadded::default);
        self.shards().iter_mut().for_each(|shard| shard.work.reset(cursor.position));
    }

    /// Takes one position from each of `count` equal stretches. Its place in the stretch varies, or
    /// mail that goes round a few listeners in turn could show only one of them.
    fn sample<C: ?Sized>(&mut self, view: &View<'_, M, C>, cursor: &Cursor, end: u64, count: u64) {
        self.samples.clear();
        let stretch = (end - cursor.position).div_ceil(count);
        let starts = (0..count).map(|index| cursor.position + index * stretch);
        let picks = starts.map(|start| start + mix(0, start) % stretch);
        let (mut envelope, mut start) = (cursor.envelope, cursor.envelope_start());
        let one_each = end - start == (view.mail.len() - envelope) as u64;
        for pick in picks.take_while(|&pick| pick < end) {
            if one_each {
                (envelope, start) = (envelope + (pick - start) as usize, pick);
            }
            while let width = view.width(&view.mail[envelope])
                && start + width <= pick
            {
                (envelope, start) = (envelope + 1, start + width);
            }
            let id = match view.mail[envelope].header.to() {
                Address::Listener(id) => Some(id),
                Address::Topic(topic) => view.shared.topics.subscribers(topic).near(pick - start),
                Address::Entity(_) => None,
            };
            self.samples.extend(id.and_then(|id| view.directory.slot(id)));
        }
    }

    #[inline]
    fn shard_of(&self, slot: u32) -> usize {
        self.bounds.partition_point(|&bound| bound <= slot)
    }

    /// Gives each shard its visits, from the envelope at `cursor` on. Mail for nobody goes to `log`.
    pub(super) fn assign<C: ?Sized>(
        &mut self,
        view: &View<'_, M, C>,
        cursor: &Cursor,
        log: &mut RoundLog,
    ) {
        self.topics.clear();
        self.shares.clear();
        let mut position = cursor.envelope_start();
        for (index, envelope) in view.mail.iter().enumerate().skip(cursor.envelope) {
            let visit = Visit { position, envelope: index as u32, index: 0 };
            let assigned = match envelope.header.to() {
                Address::Listener(id) => view.directory.slot(id).map_or(0, |slot| {
                    let shard = self.shard_of(slot);
                    let visits = &mut self.shards[shard].work.visits;
                    // Another core read this list last.
                    prefetch(visits.as_slice(), visits.len() + 8);
                    visits.push(Visit { index: slot, ..visit });
                    1
                }),
                Address::Topic(topic) => self.assign_topic(view, topic, visit),
                Address::Entity(_) => 0,
            };
            if assigned == 0 {
                log.pass(index, Reason::Nobody);
            }
            position += assigned.max(1);
        }
    }

    /// Returns the number of subscribers.
    fn assign_topic<C: ?Sized>(
        &mut self,
        view: &View<'_, M, C>,
        topic: Topic,
        visit: Visit,
    ) -> u64 {
        let known = self.topics.get(&topic).cloned();
        let shares = known.unwrap_or_else(|| self.assign_subscribers(view, topic));
        let mut assigned = 0;
        for &(shard, audience) in &self.shares[shares] {
            let shard = &mut self.shards[shard].work;
            let members = shard.audiences[audience as usize].len() as u64;
            shard.visits.push(Visit { index: audience, ..visit });
            shard.fan_out += members - 1;
            assigned += members;
        }
        assigned
    }

    fn assign_subscribers<C: ?Sized>(
        &mut self,
        view: &View<'_, M, C>,
        topic: Topic,
    ) -> Range<usize> {
        let first = self.shares.len();
        for (id, rank) in view.shared.topics.subscribers(topic).iter().zip(0..) {
            let slot = view.directory.slot(id).expect("a subscriber is on the bus");
            let index = self.shard_of(slot);
            let shard = &mut self.shards[index].work;
            // Audiences are closed below, so members past the last one's end are this topic's.
            if shard.audiences.last().map_or(0, |last| last.end) == shard.members.len() {
                self.shares.push((index, shard.audiences.len() as u32));
            }
            shard.members.push(Member { id, slot, rank });
        }
        for &(index, _) in &self.shares[first..] {
            let shard = &mut self.shards[index].work;
            let start = shard.audiences.last().map_or(0, |last| last.end);
            shard.audiences.push(start..shard.members.len());
        }
        self.topics.insert(topic, first..self.shares.len());
        first..self.shares.len()
    }
}

/// Fills `bounds` with the first index of each shard but the first, so that about `wanted` shards
/// have as many of the `samples` each. A receiver that fills a quantile gets a shard to itself.
pub(crate) fn cut_at_quantiles(samples: &mut [u32], wanted: usize, bounds: &mut Vec<u32>) {
    samples.sort_unstable();
    bounds.clear();
    let share = samples.len().div_ceil(wanted);
    let mut filled = 0;
    for receiver in samples.chunk_by(|a, b| a == b) {
        if filled > 0 && filled + receiver.len() > share {
            bounds.push(receiver[0]);
            filled = 0;
        }
        filled += receiver.len();
    }
}
