//! A round of [`Events`](super::Events) on several threads.
//!
//! A message that needs the whole world is a barrier, and is delivered alone. The mail between two
//! barriers is a *stretch*. No entity comes or goes during one, and each handler sees only its own
//! receiver, so it is divided by the receivers' indices, as a round of listeners is by their slots.

use std::time::{Duration, Instant};
use std::{mem, slice};

use crossbeam_utils::CachePadded;

use super::routes::{Code, Route, Routes};
use super::serial::Walk;
use super::steps::EachStep;
use super::visit::{Bubbling, Caller, Delivery, Visitor};
use super::{AnyMessage, Context, Split};
use crate::deliver::{
    Merger, Quota, ShardOutput, Steps, Workers, catch, cut_at_quantiles, limit_capacity, run_jobs,
    shards_for, window_for,
};
use crate::mail::Envelope;
use crate::util::{PeakUsage, mix, prefetch, span};

/// A stretch that would take less than this is not worth the helpers, even if they are awake.
const WORTH_SHARING: Duration = Duration::from_micros(15);
/// A short stretch has fewer shards, so that each has about this many messages.
const MESSAGES_PER_SHARD: usize = 12;
/// A shard asks for a message from memory this many before its turn.
const LOOKAHEAD: usize = 4;
/// Receivers sampled for each shard wanted.
const SAMPLES_PER_SHARD: usize = 4;

/// The buffers that rounds reuse.
#[derive(Default)]
pub(super) struct Shards {
    /// Whether to share out every stretch, however short.
    always: bool,
    pub(super) bubbling: Vec<Bubbling>,
    outputs: Vec<CachePadded<(ShardOutput<AnyMessage>, Vec<Bubbling>)>>,
    /// For each message of the stretch that has handlers: its index, its receiver's, and its route's.
    stretch: Vec<(u32, u32, u32)>,
    samples: Vec<u32>,
    bounds: Vec<u32>,
    order: Vec<u8>,
    /// The routes that the stretch has.
    used: Vec<bool>,
    usage: PeakUsage,
}

impl Shards {
    pub(super) fn new(always: bool) -> Self {
        Self { always, ..Self::default() }
    }

    pub(super) fn shrink(&mut self) {
        if self.usage.should_shrink(PeakUsage::FLOOR) {
            *self = Self::new(self.always);
        }
    }

    pub(super) fn note_round(&mut self, messages: usize) {
        self.usage.note(messages);
    }
}

/// A message for a shard.
struct Task<'a> {
    index: usize,
    route: usize,
    envelope: &'a mut Envelope<AnyMessage>,
}

impl Task<'_> {
    fn delivery(&mut self) -> Delivery<'_> {
        Delivery {
            me: self.envelope.header.entity(),
            envelope: self.envelope,
            index: self.index,
            position: self.index as u64,
        }
    }
}

/// Delivers the rest of the round. Returns the time that all the threads spent in its stretches.
pub(super) fn share<E: Split>(walk: &mut Walk<'_, E>, workers: &Workers<'_>) -> Duration {
    let (mut busy, mut timed) = (Duration::ZERO, 0);
    while !walk.is_done() {
        let undelivered = walk.log.undelivered.len();
        let end = list_stretch(walk);
        let count = walk.shards.stretch.len() as u32;
        let pays = walk.shards.always || timed == 0 || busy * count >= WORTH_SHARING * timed;
        if count > 1 && pays && prepare(walk) {
            busy += share_stretch(walk, end, undelivered, workers);
            (walk.next, timed) = (end, timed + count);
        } else {
            // The walk lists the same mail as undelivered again.
            walk.log.undelivered.truncate(undelivered);
            let began = (timed == 0 || count > 1).then(Instant::now);
            walk.walk(end.max(walk.next + 1) as u64);
            if let Some(began) = began.filter(|_| count > 0) {
                (busy, timed) = (busy + began.elapsed(), timed + count);
            }
        }
    }
    busy
}

/// Lists the mail up to the next barrier or the end of a window, and returns the index after it.
fn list_stretch<E: Split>(walk: &mut Walk<'_, E>) -> usize {
    span!("deal");
    walk.shards.stretch.clear();
    let stop = walk.mail.len().min(walk.next + window_for(walk.shared) as usize);
    for index in walk.next..stop {
        let Envelope { header, message } = &walk.mail[index];
        if let Some(reason) = walk.refusal(*header) {
            walk.log.pass(index, reason);
            continue;
        }
        let route = walk.routes.by_type.find(message, walk.log);
        match (route.filter(|&route| !walk.routes.routes[route].is_barrier), header.entity()) {
            (Some(route), Some(me)) => {
                walk.shards.stretch.push((index as u32, me.index(), route as u32))
            }
            _ => return index,
        }
    }
    stop
}

/// Brings the caches of the stretch's steps up to date. False after a panic, which the serial path
/// then meets in its place.
fn prepare<E: Split>(Walk { routes, world, shards, .. }: &mut Walk<'_, E>) -> bool {
    let Shards { stretch, used, .. } = shards;
    used.clear();
    used.resize(routes.routes.len(), false);
    let new_routes =
        stretch.iter().filter(|&&(.., route)| !mem::replace(&mut used[route as usize], true));
    let mut steps = new_routes.flat_map(|&(.., route)| &routes.routes[route as usize].steps);
    steps.all(|step| match step.code {
        Code::Each(index) => catch(|| routes.each[index].prepare(world)).is_ok(),
        Code::World(_) => unreachable!("a stretch has no barrier"),
    })
}

/// Chooses the receivers' indices at which the shards begin, from a sample of the stretch.
fn cut(Shards { stretch, samples, bounds, .. }: &mut Shards, workers: &Workers<'_>) {
    let wanted = shards_for(workers)
        .min(stretch.len() / MESSAGES_PER_SHARD)
        .max(2 * (workers.helpers + 1))
        .min(shards_for(workers));
    let groups = stretch.chunks(stretch.len().div_ceil(wanted * SAMPLES_PER_SHARD));
    samples.clear();
    // The place in each group varies, or mail that goes round a few entities could show only one.
    samples.extend(groups.map(|group| group[mix(0, group[0].0.into()) as usize % group.len()].1));
    cut_at_quantiles(samples, wanted, bounds);
}

fn share_stretch<E: Split>(
    walk: &mut Walk<'_, E>,
    end: usize,
    undelivered: usize,
    workers: &Workers<'_>,
) -> Duration {
    cut(walk.shards, workers);
    let Walk {
        routes: Routes { routes, each, .. },
        world,
        shards,
        mail,
        next,
        shared,
        outbox,
        log,
        bubbling,
        ..
    } = walk;
    let Shards { outputs, stretch, bounds, order, used, .. } = shards;
    let (routes, each, shared) = (&routes[..], &each[..], &**shared);

    let each_about = 2 * stretch.len() / (bounds.len() + 1);
    let mut tasks: Vec<Vec<Task<'_>>> =
        (0..=bounds.len()).map(|_| Vec::with_capacity(each_about)).collect();
    let mut listed = stretch.iter().peekable();
    for (index, envelope) in (*next..end).zip(&mut mail[*next..end]) {
        if let Some(&(_, receiver, route)) = listed.next_if(|entry| entry.0 as usize == index) {
            let shard = bounds.partition_point(|&bound| bound <= receiver);
            tasks[shard].push(Task { index, route: route as usize, envelope });
        }
    }

    let quota = Quota::left_in(outbox, log);
    outputs.resize_with(outputs.len().max(tasks.len()), CachePadded::default);
    outputs.iter_mut().take(tasks.len()).for_each(|output| output.0.reset(quota.room));
    let mut whole = E::whole(world);
    let used_routes = routes.iter().zip(&*used).filter(|&(_, &used)| used);
    for step in used_routes.flat_map(|(route, _)| &route.steps) {
        if let Code::Each(index) = step.code {
            each[index].before_split(&mut whole);
        }
    }
    let parts = split_at_all::<E>(whole, bounds);
    let mut jobs: Vec<_> =
        tasks.iter_mut().zip(parts).zip(outputs.iter_mut().map(|output| &mut **output)).collect();
    jobs.sort_by_key(|((tasks, _), _)| std::cmp::Reverse(tasks.len()));
    let earlier_mutes = Some(&log.mutes).filter(|mutes| !mutes.is_empty());
    let busy = run_jobs(jobs, workers, |((tasks, mut part), (output, bubbling))| {
        let mut done = 0;
        let mut go_on = output.report(&quota);
        while go_on && done < tasks.len() {
            // A shard's mail is scattered, and was last in the owner's cache.
            if let Some(later) = tasks.get(done + LOOKAHEAD) {
                prefetch(slice::from_ref(&*later.envelope), 0);
            }
            let task = &mut tasks[done];
            let (outbox, log) = (&mut output.outbox, &mut output.log);
            let mut visitor = Visitor { shared, outbox, log, bubbling, shard: Some(earlier_mutes) };
            deliver(&mut visitor, routes, task, caller(each, &mut part));
            (done, go_on) = (done + 1, output.may_go_on(&quota));
        }
        output.report(&quota);
        tasks.drain(..done);
    });

    let used = &mut outputs[..tasks.len()];
    used.iter_mut().for_each(|output| bubbling.append(&mut output.1));
    let mut left: Vec<Task<'_>> = tasks.into_iter().flatten().collect();
    left.sort_unstable_by_key(|task| task.index);
    let (mut left, mut part) = (left.into_iter().peekable(), E::whole(world));
    let merger = Merger { outbox, log, shared, order, undelivered };
    merger.merge(
        used.iter_mut().map(|output| &mut output.0),
        *next as u64..end as u64,
        |position, outbox, log| {
            while let Some(mut task) = left.next_if(|task| (task.index as u64) < position) {
                let mut visitor = Visitor { shared, outbox, log, bubbling, shard: None };
                deliver(&mut visitor, routes, &mut task, caller(each, &mut part));
            }
        },
    );
    limit_capacity(outputs.iter_mut().map(|output| &mut output.0), log.room);
    busy
}

fn split_at_all<'w, E: Split>(
    whole: E::Part<'w>,
    bounds: &[u32],
) -> impl Iterator<Item = E::Part<'w>> {
    let (mut rest, mut bounds) = (Some(whole), bounds.iter());
    std::iter::from_fn(move || {
        let Some(&bound) = bounds.next() else { return rest.take() };
        let (low, high) = E::split(rest.take()?, bound);
        rest = Some(high);
        Some(low)
    })
}

fn deliver<E: Split>(
    visitor: &mut Visitor<'_>,
    routes: &[Route<E>],
    task: &mut Task<'_>,
    call: impl Caller<E>,
) {
    visitor.visit(Some(&routes[task.route]), task.delivery(), call);
}

/// Calls steps on one part of the world.
fn caller<E: Split>(each: &[Box<dyn EachStep<E>>], part: &mut E::Part<'_>) -> impl Caller<E> {
    |code, message: &mut AnyMessage, cx: &mut Context<'_, E>| match code {
        Code::Each(index) => each[index].call_in_part(message, part, cx),
        Code::World(_) => unreachable!("a stretch has no barrier"),
    }
}
