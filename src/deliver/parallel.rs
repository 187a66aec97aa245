//! A round on several threads: partition it, deliver each shard on one thread, merge by position.

use std::mem;
use std::time::{Duration, Instant};
use std::vec::Drain;

use parking_lot::Mutex;

use super::dispatch::Workers;
use super::log::CallRecord;
use super::partition::{Partitioner, Shard};
use super::{Cursor, Target, View, Walk};
use crate::mail::{Envelope, Outbox, Request};
use crate::state::Slot;
use crate::util::span;
use crate::{Address, Listener};

/// Threads claim shards as they come free, so the smaller a shard, the closer together they finish.
const SHARDS_PER_THREAD: usize = 16;
/// A cut makes fewer than twice the shards asked for, so a byte can index them.
const MAX_SHARDS: usize = 128;
/// Positions merged at a time.
const MERGE_WINDOW: usize = 2048;

/// A shard, and the slots that it alone may touch.
struct Job<'a, M, L> {
    shard: &'a mut Shard<M>,
    first_slot: u32,
    slots: &'a mut [Slot<L>],
}

impl<M, L> Job<'_, M, L> {
    /// Delivers the shard's part of the round, from the position `start` on.
    fn deliver<C: ?Sized>(self, view: &View<'_, M, C>, start: u64)
    where
        L: Listener<M, C>,
    {
        span!("run");
        let Self { shard, first_slot, slots } = self;
        let Shard { visits, audiences, members, outbox, log, .. } = shard;
        for visit in &*visits {
            let envelope = visit.envelope as usize;
            let mut deliver = |listener, slot: u32, position: u64| {
                let slot = slots.get_mut((slot - first_slot) as usize);
                log.visit(view, outbox, slot, Target { position, envelope, listener }, true);
            };
            match view.mail[envelope].header.to() {
                Address::Listener(id) => deliver(id, visit.index, visit.position),
                Address::Topic(_) => {
                    for member in &members[audiences[visit.index as usize].clone()] {
                        let position = visit.position + u64::from(member.rank);
                        if position >= start {
                            deliver(member.id, member.slot, position);
                        }
                    }
                }
            }
        }
    }
}

impl<M: Send + Sync, L: Listener<M, C>, C: ?Sized + Sync> Walk<'_, M, L, C> {
    /// Delivers the rest of the round, which runs to the position `end`. Returns the time that all
    /// the threads spent on it.
    pub(super) fn deliver_in_parallel(&mut self, end: u64, workers: &Workers<'_>) -> Duration {
        let (view, start, partitioner) = (self.view, self.cursor.position, &mut *self.partitioner);
        {
            span!("deal");
            let wanted = (SHARDS_PER_THREAD * (workers.helpers + 1)).min(MAX_SHARDS);
            partitioner.cut(view, (&self.cursor, end), self.slots.len(), wanted);
            partitioner.assign(view, &self.cursor, self.log);
        }
        if !self.log.mutes.is_empty() {
            partitioner
                .shards()
                .iter_mut()
                .for_each(|shard| shard.log.mutes.clone_from(&self.log.mutes));
        }
        let jobs = jobs(partitioner, self.slots);
        let helpers = workers.helpers.min(jobs.len().saturating_sub(1));
        // Only this round's threads take the lock, and never while a handler runs.
        let board = Mutex::new((jobs, Duration::ZERO));
        workers.run(helpers, || {
            let began = Instant::now();
            while let Some(job) = { board.lock().0.pop() } {
                job.deliver(view, start);
            }
            board.lock().1 += began.elapsed();
        });
        let (_, busy) = board.into_inner();
        self.merge();
        self.partitioner
            .usage
            .note(usize::try_from(end - start).unwrap_or(usize::MAX).max(self.outbox.len()));
        self.cursor = Cursor { position: end, envelope: view.mail.len(), ..Cursor::default() };
        busy
    }

    /// Adds what the shards produced to the owner's log and outbox, in the order of positions.
    fn merge(&mut self) {
        let partitioner = &mut *self.partitioner;
        span!("merge");
        for shard in partitioner.shards() {
            self.log.unhandled += shard.log.unhandled;
            self.log.undelivered.append(&mut shard.log.undelivered);
            self.log.panics.append(&mut shard.log.panics);
        }
        self.log.undelivered.sort_unstable_by_key(|entry| entry.position);
        self.log.panics.sort_unstable_by_key(|&(position, _)| position);
        let with_output =
            partitioner.shards().iter_mut().filter(|shard| !shard.log.calls.is_empty());
        let mut sources: Vec<Source<'_, M>> = with_output.map(|shard| Source::new(shard)).collect();
        // Positions are dense, so the calls are put in order by placing them, not by comparing them.
        while let Some(start) = sources.iter().filter_map(|source| source.positions().next()).min()
        {
            let mut window: [Option<u8>; MERGE_WINDOW] = [None; MERGE_WINDOW];
            for (source, index) in sources.iter().zip(0..=u8::MAX) {
                let offsets = source.positions().map(|position| position - start);
                for offset in offsets.take_while(|&offset| offset < MERGE_WINDOW as u64) {
                    window[offset as usize] = Some(index);
                }
            }
            for &index in window.iter().flatten() {
                let record = sources[usize::from(index)].move_next(self.outbox);
                if self.view.traced {
                    self.log.calls.push(record);
                }
            }
        }
    }
}

/// Splits `slots` among the shards that have mail. The largest job comes last, to be claimed first.
fn jobs<'a, M, L>(
    partitioner: &'a mut Partitioner<M>,
    mut slots: &'a mut [Slot<L>],
) -> Vec<Job<'a, M, L>> {
    let mut jobs = Vec::with_capacity(partitioner.bounds.len() + 1);
    let firsts = partitioner.bounds.iter().rev().copied().chain([0]);
    for (shard, first_slot) in
        partitioner.shards[..=partitioner.bounds.len()].iter_mut().rev().zip(firsts)
    {
        let (below, own) = mem::take(&mut slots).split_at_mut(first_slot as usize);
        slots = below;
        if !shard.visits.is_empty() {
            jobs.push(Job { shard, first_slot, slots: own });
        }
    }
    jobs.sort_unstable_by_key(|job| job.shard.deliveries());
    jobs
}

/// A shard's outbox, being moved out one call at a time.
struct Source<'a, M> {
    calls: &'a [CallRecord],
    end: (usize, usize),
    mail: Drain<'a, Envelope<M>>,
    requests: Drain<'a, (usize, Request<M>)>,
}

impl<'a, M> Source<'a, M> {
    fn new(shard: &'a mut Shard<M>) -> Self {
        Self {
            calls: &shard.log.calls,
            end: shard.outbox.lengths(),
            mail: shard.outbox.mail.drain(..),
            requests: shard.outbox.requests.drain(..),
        }
    }

    fn positions(&self) -> impl Iterator<Item = u64> {
        self.calls.iter().map(|record| record.target.position)
    }

    /// Moves the output of the next recorded call to `outbox`, and returns its record there.
    #[inline]
    fn move_next(&mut self, outbox: &mut Outbox<M>) -> CallRecord {
        let record = *self.calls.split_off_first().expect("a record put the source in the window");
        let (from, to) = (record.start, self.calls.first().map_or(self.end, |next| next.start));
        let start = outbox.lengths();
        for envelope in self.mail.by_ref().take(to.0 - from.0) {
            outbox.mail.push(envelope);
        }
        for (at, request) in self.requests.by_ref().take(to.1 - from.1) {
            outbox.requests.push((start.0 + (at - from.0), request));
        }
        CallRecord { start, ..record }
    }
}
