//! Listeners on several threads: partition the mail, deliver each shard on one thread, merge.
//!
//! A long round is taken a window at a time, so that the shards' lists stay small.

use std::mem;
use std::time::Duration;

use super::merge::{Merger, Quota, limit_capacity, run_jobs};
use super::partition::Partitioner;
use super::shard::Shard;
use super::{Shared, Target, View, Walk, Workers};
use crate::Listener;
use crate::state::Slot;
use crate::util::span;

/// Threads claim shards as they come free, so the smaller a shard, the closer together they finish.
const SHARDS_PER_THREAD: usize = 16;
/// A cut makes fewer than twice the shards asked for, so a byte can number them.
const MAX_SHARDS: usize = 128;
/// The least positions in a window, but for a round's last.
const WINDOW: u64 = 1 << 16;
/// The same under a trace, which needs a record of each call.
const TRACED_WINDOW: u64 = 1 << 13;

pub(crate) fn shards_for(workers: &Workers<'_>) -> usize {
    (SHARDS_PER_THREAD * (workers.helpers + 1)).min(MAX_SHARDS)
}

pub(crate) fn window_for<M>(shared: &Shared<'_, M>) -> u64 {
    // A topic's subscribers are assigned again in each window, so it should hold several messages.
    let untraced = WINDOW.max(8 * shared.topics.subscriptions() as u64);
    if shared.trace.is_some() { TRACED_WINDOW } else { untraced }
}

/// A shard, and the slots that it alone may touch.
struct Job<'a, M, L> {
    shard: &'a mut Shard<M>,
    first_slot: u32,
    slots: &'a mut [Slot<L>],
}

impl<M, L> Job<'_, M, L> {
    fn deliver<C: ?Sized>(self, view: &View<'_, M, C>, quota: &Quota)
    where
        L: Listener<M, C>,
    {
        let Self { shard: Shard { work, output }, first_slot, slots } = self;
        if output.report(quota) {
            work.take_while(view.mail, |target, slot| {
                let go_on = output.may_go_on(quota);
                if go_on {
                    let slot = slots.get_mut((slot - first_slot) as usize);
                    view.visit(&mut output.outbox, &mut output.log, slot, target, true);
                }
                go_on
            });
            output.report(quota);
        }
    }
}

impl<M: Send + Sync, L: Listener<M, C>, C: ?Sized + Sync> Walk<'_, M, L, C> {
    /// Delivers the rest of the round, which runs to the position `end`. Returns the time that all
    /// the threads spent on it.
    pub(super) fn deliver_in_parallel(&mut self, end: u64, workers: &Workers<'_>) -> Duration {
        let (all, width) = (self.view, window_for(self.view.shared));
        let mut busy = Duration::ZERO;
        while self.cursor.envelope < all.mail.len() {
            let stop = all.window(&self.cursor, end, width);
            let view = View { mail: &all.mail[..stop.envelope], ..*all };
            busy += self.deliver_window(&view, stop.position, workers);
            self.cursor = stop;
        }
        busy
    }

    fn deliver_window(
        &mut self,
        view: &View<'_, M, C>,
        end: u64,
        workers: &Workers<'_>,
    ) -> Duration {
        let Self { partitioner, slots, outbox, log, cursor, .. } = self;
        let quota = Quota::left_in(outbox, log);
        let undelivered = log.undelivered.len();
        {
            span!("deal");
            partitioner.cut(view, (cursor, end), slots.len(), shards_for(workers));
            partitioner.shards().iter_mut().for_each(|shard| shard.output.reset(quota.room));
            partitioner.assign(view, cursor, log);
        }
        let jobs = jobs(partitioner, slots);
        let earlier_mutes = Some(&log.mutes).filter(|mutes| !mutes.is_empty());
        let shard_view = View { earlier_mutes, ..*view };
        let busy = run_jobs(jobs, workers, |job| job.deliver(&shard_view, &quota));

        let mut left: Vec<(Target, u32)> = Vec::new();
        for shard in partitioner.shards() {
            shard.work.take_while(view.mail, |target, slot| {
                left.push((target, slot));
                true
            });
        }
        left.sort_unstable_by_key(|(target, _)| target.position);
        let mut left = left.into_iter().peekable();
        let Partitioner { shards, bounds, order, usage, .. } = partitioner;
        let outputs = shards[..=bounds.len()].iter_mut().map(|shard| &mut shard.output);
        let merger = Merger { outbox, log, shared: view.shared, order, undelivered };
        merger.merge(outputs, cursor.position..end, |position, outbox, log| {
            while let Some((target, slot)) = left.next_if(|(target, _)| target.position < position)
            {
                view.visit(outbox, log, slots.get_mut(slot as usize), target, false);
            }
        });
        limit_capacity(shards.iter_mut().map(|shard| &mut shard.output), log.room);
        usage.note(((end - cursor.position) as usize).max(outbox.len()));
        busy
    }
}

/// Splits `slots` among the shards that have mail. The largest job comes first.
fn jobs<'a, M, L>(
    partitioner: &'a mut Partitioner<M>,
    mut slots: &'a mut [Slot<L>],
) -> Vec<Job<'a, M, L>> {
    let Partitioner { shards, bounds, .. } = partitioner;
    let mut jobs = Vec::with_capacity(bounds.len() + 1);
    let firsts = bounds.iter().rev().copied().chain([0]);
    for (shard, first_slot) in shards[..=bounds.len()].iter_mut().rev().zip(firsts) {
        let (below, own) = mem::take(&mut slots).split_at_mut(first_slot as usize);
        slots = below;
        if shard.work.deliveries() > 0 {
            jobs.push(Job { shard, first_slot, slots: own });
        }
    }
    jobs.sort_unstable_by_key(|job| std::cmp::Reverse(job.shard.work.deliveries()));
    jobs
}
