//! Running shards on several threads, and merging what they produce in the order of positions.

use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::time::{Duration, Instant};
use std::vec::Drain;

use super::{OutputRecord, Room, RoundLog, Shared, Workers};
use crate::mail::{Envelope, Outbox, Request};
use crate::util::{prefetch, span};

/// A shard adds to the shared count of output this many items at a time.
const REPORT_EVERY: usize = 256;
/// The shards may always hold this much, so that a full queue does not end all parallel work.
const LEAST_QUOTA: usize = 4096;

/// What the handlers of one shard produce.
pub(crate) struct ShardOutput<M> {
    pub(crate) outbox: Outbox<M>,
    pub(crate) log: RoundLog,
    /// How much of the outbox the [`Quota`] knows of.
    reported: usize,
}

impl<M> Default for ShardOutput<M> {
    fn default() -> Self {
        Self { outbox: Outbox::default(), log: RoundLog::default(), reported: 0 }
    }
}

impl<M> ShardOutput<M> {
    pub(crate) fn reset(&mut self, room: Room) {
        self.log.reset(room);
        self.reported = 0;
    }

    /// Call before each handler. False if the shard must leave the rest to the owner.
    #[inline]
    pub(crate) fn may_go_on(&mut self, quota: &Quota) -> bool {
        self.outbox.len() - self.reported < REPORT_EVERY || self.report(quota)
    }

    /// Call before the shard's first handler, and after its last.
    pub(crate) fn report(&mut self, quota: &Quota) -> bool {
        let more = self.outbox.len() - std::mem::replace(&mut self.reported, self.outbox.len());
        // Relaxed: where a shard stops changes no result.
        quota.used.fetch_add(more, Relaxed) + more <= quota.most
    }
}

/// The output that all the shards together may hold.
///
/// A shard cannot tell which of its sends will fit in the queue, as that depends on the others. So
/// once they hold as much as could fit, they stop, and the owner makes the remaining calls in order.
pub(crate) struct Quota {
    used: AtomicUsize,
    most: usize,
    pub(crate) room: Room,
}

impl Quota {
    pub(crate) fn left_in<M>(outbox: &Outbox<M>, log: &RoundLog) -> Self {
        let room = log.room.left(outbox.lengths());
        let most = room.mail.saturating_add(room.requests).max(LEAST_QUOTA);
        Self { used: AtomicUsize::new(0), most, room }
    }
}

/// Runs each job once, the first ones first. Returns the time that all the threads spent.
pub(crate) fn run_jobs<J: Send>(
    jobs: Vec<J>,
    workers: &Workers<'_>,
    run: impl Fn(J) + Sync,
) -> Duration {
    // Each lock is taken once, by the thread that drew its index, so none is ever contended.
    let jobs: Vec<Mutex<Option<J>>> = jobs.into_iter().map(|job| Mutex::new(Some(job))).collect();
    let (next, nanos) = (AtomicUsize::new(0), AtomicU64::new(0));
    // Relaxed: the indices only need to differ, and the time is read after the threads are joined.
    let run_up_to = |most| {
        let began = Instant::now();
        for cell in (0..most).map_while(|_| jobs.get(next.fetch_add(1, Relaxed))) {
            span!("run");
            let job = cell.lock().ok().and_then(|mut cell| cell.take());
            run(job.expect("each job is drawn once"));
        }
        nanos.fetch_add(began.elapsed().as_nanos() as u64, Relaxed);
    };
    // A helper can join only while no handler runs, so a busy pool is asked again after each job.
    while let left @ 1.. = jobs.len().saturating_sub(next.load(Relaxed)) {
        if !workers.try_run(left - 1, &|| run_up_to(left)) {
            run_up_to(1);
        }
    }
    Duration::from_nanos(nanos.into_inner())
}

/// The round's own outbox and log, and a buffer to merge into them with.
pub(crate) struct Merger<'a, M> {
    pub(crate) outbox: &'a mut Outbox<M>,
    pub(crate) log: &'a mut RoundLog,
    pub(crate) shared: &'a Shared<'a, M>,
    /// For each position, the shard that has output for it, counting from 1.
    pub(crate) order: &'a mut Vec<u8>,
    /// How much undelivered mail was listed before these positions.
    pub(crate) undelivered: usize,
}

impl<M> Merger<'_, M> {
    /// Adds what up to 255 shards produced at `positions`.
    ///
    /// `catch_up` must make the calls before the given position that the shards left.
    pub(crate) fn merge<'s>(
        mut self,
        shards: impl Iterator<Item = &'s mut ShardOutput<M>>,
        positions: Range<u64>,
        mut catch_up: impl FnMut(u64, &mut Outbox<M>, &mut RoundLog),
    ) where
        M: 's,
    {
        span!("merge");
        // The last entry may be of the same topic message as the first here.
        let (undelivered, calls) = (self.undelivered.saturating_sub(1), self.log.calls.len());
        let mut sources: Vec<Source<'_, M>> =
            shards.filter_map(|shard| self.add_log(shard)).collect();
        self.order.clear();
        if !sources.is_empty() {
            self.order.resize((positions.end - positions.start) as usize, 0);
        }
        // Positions are dense, so they are put in order by placing them, not by comparing them.
        for (source, number) in sources.iter().zip(1..=u8::MAX) {
            for output in source.outputs {
                self.order[(output.position - positions.start) as usize] = number;
            }
        }
        for (position, &number) in positions.zip(&*self.order).filter(|&(_, &number)| number > 0) {
            catch_up(position, self.outbox, self.log);
            sources[usize::from(number) - 1].move_next(self.outbox, self.log, self.shared);
        }
        catch_up(u64::MAX, self.outbox, self.log);

        let log = self.log;
        log.undelivered[undelivered..].sort_unstable_by_key(|entry| entry.envelope);
        let mut sorted = log.undelivered.split_off(undelivered);
        sorted.dedup_by(|later, earlier| earlier.absorb(*later));
        log.undelivered.append(&mut sorted);
        if let Some(capacity) = self.shared.trace {
            log.calls[calls..].sort_by_key(|call| call.position);
            log.forget_old_calls(capacity);
        }
    }

    /// Adds a shard's counts and lists, in no order. Returns its outbox, if that holds anything.
    fn add_log<'s>(
        &mut self,
        ShardOutput { outbox, log, .. }: &'s mut ShardOutput<M>,
    ) -> Option<Source<'s, M>> {
        let all = &mut *self.log;
        all.handler_calls += log.handler_calls;
        all.passed += log.passed;
        all.unhandled += log.unhandled;
        all.panics += log.panics;
        all.overflow.dropped += log.overflow.dropped;
        all.overflow.refused += log.overflow.refused;
        all.undelivered.append(&mut log.undelivered);
        all.calls.append(&mut log.calls);
        all.mutes.append(&mut log.mutes, self.shared);
        if let Some(spawned) = log.spawned.take() {
            all.spawned.get_or_insert_default().absorb(*spawned);
        }
        if let Some((rank, panic)) = log.first_panic.take() {
            all.keep_first_panic(rank, panic.into_inner());
        }
        (!log.outputs.is_empty()).then(|| Source {
            outputs: &log.outputs,
            end: outbox.lengths(),
            mail: outbox.mail.drain(..),
            requests: outbox.requests.drain(..),
        })
    }
}

/// Gives back the shards' buffers if together they could hold far more than the limits allow.
pub(crate) fn limit_capacity<'s, M: 's>(
    shards: impl Iterator<Item = &'s mut ShardOutput<M>>,
    room: Room,
) {
    let mut allowed = room.mail.saturating_add(room.requests).max(LEAST_QUOTA).saturating_mul(2);
    for shard in shards {
        let capacity = shard.outbox.mail.capacity() + shard.outbox.requests.capacity();
        match allowed.checked_sub(capacity) {
            Some(left) => allowed = left,
            None => *shard = ShardOutput::default(),
        }
    }
}

/// A shard's outbox, being moved out one call at a time.
struct Source<'a, M> {
    outputs: &'a [OutputRecord],
    end: (usize, usize),
    mail: Drain<'a, Envelope<M>>,
    requests: Drain<'a, (usize, Request<M>)>,
}

impl<M> Source<'_, M> {
    /// Moves the output of the next call to `outbox`, as if the call were made now.
    #[inline]
    fn move_next(&mut self, outbox: &mut Outbox<M>, log: &mut RoundLog, shared: &Shared<'_, M>) {
        let output =
            *self.outputs.split_off_first().expect("the shard has output at this position");
        // Another core wrote these, and there are too many shards for the processor to follow.
        prefetch(self.outputs, 4);
        prefetch(self.mail.as_slice(), 4);
        let (from, to) = (output.start, self.outputs.first().map_or(self.end, |next| next.start));
        let (start, mut moved) = (outbox.lengths(), from.0);
        let mut move_mail_until = |until: usize, outbox: &mut Outbox<M>, log: &mut RoundLog| {
            for envelope in self.mail.by_ref().take(until - std::mem::replace(&mut moved, until)) {
                log.send(outbox, envelope, output.position);
            }
        };
        for (at, request) in self.requests.by_ref().take(to.1 - from.1) {
            move_mail_until(at, outbox, log);
            log.request(outbox, request, output.position, shared);
        }
        move_mail_until(to.0, outbox, log);
        if shared.trace.is_some() && start != outbox.lengths() {
            log.outputs.push(OutputRecord { start, ..output });
        }
    }
}
