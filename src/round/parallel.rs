//! A round on several threads: deal it out, deliver each run on one thread, merge by position.

use std::mem;
use std::time::{Duration, Instant};
use std::vec::Drain;

use parking_lot::Mutex;

use super::deal::{Deal, Run};
use super::desk::Mark;
use super::dispatch::Crew;
use super::{Cursor, Round, Target, View};
use crate::mail::{Envelope, Outbox, Request};
use crate::roster::Slot;
use crate::util::span;
use crate::{Address, Listener};

/// Threads claim runs as they come free, so the smaller a run, the closer together they finish.
const RUNS_PER_THREAD: usize = 16;
/// A cut makes fewer than twice the runs asked for, so a byte can index them.
const MAX_RUNS: usize = 128;
/// Positions merged at a time.
const MERGE_WINDOW: usize = 2048;

/// A run, and the slots that it alone may touch.
struct Job<'a, M, L> {
    run: &'a mut Run<M>,
    first_slot: u32,
    slots: &'a mut [Slot<L>],
}

impl<M, L> Job<'_, M, L> {
    /// Delivers the run's part of the round, from the position `start` on.
    fn deliver<C: ?Sized>(self, view: &View<'_, M, C>, start: u64)
    where
        L: Listener<M, C>,
    {
        span!("run");
        let Self { run, first_slot, slots } = self;
        let Run { visits, audiences, members, outbox, desk, .. } = run;
        for visit in &*visits {
            let envelope = visit.envelope as usize;
            let mut deliver = |listener, slot: u32, position: u64| {
                let slot = slots.get_mut((slot - first_slot) as usize);
                desk.visit(view, outbox, slot, Target { position, envelope, listener }, true);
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

impl<M: Send + Sync, L: Listener<M, C>, C: ?Sized + Sync> Round<'_, M, L, C> {
    /// Delivers the rest of the round, which runs to the position `end`. Returns the time that all
    /// the threads spent on it.
    pub(super) fn spread(&mut self, end: u64, deal: &mut Deal<M>, crew: Crew<'_>) -> Duration {
        let (view, start) = (self.view, self.cursor.position);
        {
            span!("deal");
            let wanted = (RUNS_PER_THREAD * (crew.helpers + 1)).min(MAX_RUNS);
            deal.cut(view, (&self.cursor, end), self.slots.len(), wanted);
            deal.deal(view, &self.cursor, self.desk);
        }
        if !self.desk.mutes.is_empty() {
            deal.runs().iter_mut().for_each(|run| run.desk.mutes.clone_from(&self.desk.mutes));
        }
        let jobs = jobs(deal, self.slots);
        let helpers = crew.helpers.min(jobs.len().saturating_sub(1));
        // Only this round's threads take the lock, and never while a handler runs.
        let board = Mutex::new((jobs, Duration::ZERO));
        crew.run(helpers, || {
            let began = Instant::now();
            while let Some(job) = { board.lock().0.pop() } {
                job.deliver(view, start);
            }
            board.lock().1 += began.elapsed();
        });
        let (_, busy) = board.into_inner();
        self.merge(deal);
        self.cursor = Cursor { position: end, envelope: view.mail.len(), ..Cursor::default() };
        busy
    }

    /// Adds what the runs produced to the owner's desk and outbox, in the order of positions.
    fn merge(&mut self, deal: &mut Deal<M>) {
        span!("merge");
        for run in deal.runs() {
            self.desk.unhandled += run.desk.unhandled;
            self.desk.leftovers.append(&mut run.desk.leftovers);
            self.desk.panics.append(&mut run.desk.panics);
        }
        self.desk.leftovers.sort_unstable_by_key(|leftover| leftover.position);
        self.desk.panics.sort_unstable_by_key(|&(position, _)| position);
        let marked = deal.runs().iter_mut().filter(|run| !run.desk.marks.is_empty());
        let mut sources: Vec<Source<'_, M>> = marked.map(|run| Source::new(run)).collect();
        // Positions are dense, so the marks are put in order by placing them, not by comparing them.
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
                let mark = sources[usize::from(index)].move_next(self.outbox);
                if self.view.traced {
                    self.desk.marks.push(mark);
                }
            }
        }
    }
}

/// Splits `slots` among the runs that have mail. The largest job comes last, to be claimed first.
fn jobs<'a, M, L>(deal: &'a mut Deal<M>, mut slots: &'a mut [Slot<L>]) -> Vec<Job<'a, M, L>> {
    let mut jobs = Vec::with_capacity(deal.bounds.len() + 1);
    let firsts = deal.bounds.iter().rev().copied().chain([0]);
    for (run, first_slot) in deal.runs[..=deal.bounds.len()].iter_mut().rev().zip(firsts) {
        let (below, own) = mem::take(&mut slots).split_at_mut(first_slot as usize);
        slots = below;
        if !run.visits.is_empty() {
            jobs.push(Job { run, first_slot, slots: own });
        }
    }
    jobs.sort_unstable_by_key(|job| job.run.deliveries());
    jobs
}

/// A run's outbox, being moved out one call at a time.
struct Source<'a, M> {
    marks: &'a [Mark],
    end: (usize, usize),
    mail: Drain<'a, Envelope<M>>,
    requests: Drain<'a, (usize, Request<M>)>,
}

impl<'a, M> Source<'a, M> {
    fn new(run: &'a mut Run<M>) -> Self {
        Self {
            marks: &run.desk.marks,
            end: run.outbox.lengths(),
            mail: run.outbox.mail.drain(..),
            requests: run.outbox.requests.drain(..),
        }
    }

    fn positions(&self) -> impl Iterator<Item = u64> {
        self.marks.iter().map(|mark| mark.target.position)
    }

    /// Moves the output of the next marked call to `outbox`, and returns its mark there.
    #[inline]
    fn move_next(&mut self, outbox: &mut Outbox<M>) -> Mark {
        let mark = *self.marks.split_off_first().expect("a mark put the source in the window");
        let (from, to) = (mark.start, self.marks.first().map_or(self.end, |next| next.start));
        let start = outbox.lengths();
        for envelope in self.mail.by_ref().take(to.0 - from.0) {
            outbox.mail.push(envelope);
        }
        for (at, request) in self.requests.by_ref().take(to.1 - from.1) {
            outbox.requests.push((start.0 + (at - from.0), request));
        }
        Mark { start, ..mark }
    }
}
