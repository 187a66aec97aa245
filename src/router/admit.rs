//! Making a round: queueing the due timers, cutting at the budget, merging keyed letters.

use std::mem;

use super::{Opened, Router};
use crate::mail::{Detail, Envelope, Extras, Firing, Keep, Waiting};
use crate::timer::DueList;
use crate::util::{Map, span};
use crate::{Address, Clock, DeadReason, Fate, Key};

/// For each key of a round, the index of the letter that is kept.
pub(crate) type Survivors = Map<(Address, Key), usize>;

impl<M, L> Router<M, L> {
    /// Queues the due timers of every clock. True if there were any.
    #[inline]
    pub(crate) fn queue_due(&mut self, list: &mut DueList) -> bool {
        span!("timers");
        let mut any = false;
        for clock in self.state.timers.clocks() {
            let due = self.state.timers.collect_due(clock, list);
            self.mail_usage.note(due);
            if due > 0 {
                any = true;
                self.queue_occurrences(clock, list);
            }
        }
        any
    }

    fn queue_occurrences(&mut self, clock: Clock, list: &mut DueList) {
        let limits = self.limits;
        // An accepted timer has its own allowance, so a flood of mail cannot push it out.
        let ceiling = limits.max_queued + limits.max_timers - self.blocks.len();
        let (queue, timers) = (&mut self.state.queue, &mut self.state.timers);
        if self.tracer.is_none() {
            let room = limits.budget.min(ceiling).saturating_sub(queue.len());
            timers.fire_plain(clock, list, room, queue);
        }
        while let Some(next) = self.state.timers.next_occurrence(clock, list, limits.max_catch_up) {
            let (queue, timers) = (&mut self.state.queue, &mut self.state.timers);
            let ahead = queue.len();
            if (limits.budget..ceiling).contains(&ahead) {
                let (id, due) = timers.hold(next);
                queue.spill();
                queue.backlog.push_back(Waiting::Timer { id, clock, due });
                queue.backlog_live += 1;
            } else if let Some((mut envelope, firing)) = timers.fire(next, &mut self.faults) {
                let note = self.timer_note(&envelope, firing);
                if ahead < ceiling {
                    envelope.header = self.state.queue.annotate(envelope.header, note);
                    self.state.queue.outbox.mail.push(envelope);
                } else {
                    self.bury(Opened::new(envelope, note), DeadReason::QueueFull);
                }
            }
        }
        let tally = &mut self.state.tally;
        tally.skipped = tally.skipped.saturating_add(mem::take(&mut list.skipped));
    }

    #[inline(always)]
    fn timer_note(&mut self, envelope: &Envelope<M>, firing: Firing) -> Extras {
        let tag = self.tracer.as_mut().map(|tracer| tracer.timer_tag(firing.id, firing.repeats));
        Extras { from: envelope.header.sender(), tag, detail: Detail::Timer(firing) }
    }

    /// Moves up to `allowance` messages to the empty `round`. True if any is a held-over timer.
    #[inline]
    pub(crate) fn admit(&mut self, round: &mut Vec<Envelope<M>>, allowance: usize) -> bool {
        let queue = &mut self.state.queue;
        self.mail_usage.note(queue.backlog.len() + queue.outbox.mail.len());
        if queue.backlog.is_empty() && queue.outbox.mail.len() <= allowance {
            mem::swap(round, &mut queue.outbox.mail);
            return false;
        }
        self.admit_from_backlog(round, allowance)
    }

    fn admit_from_backlog(&mut self, round: &mut Vec<Envelope<M>>, allowance: usize) -> bool {
        let mut timers = false;
        self.state.queue.spill();
        while round.len() < allowance
            && let Some(waiting) = self.state.queue.backlog.pop_front()
        {
            match waiting {
                Waiting::Mail(envelope) => round.push(envelope),
                Waiting::Timer { id, .. } if !self.state.timers.is_held(id) => continue,
                Waiting::Timer { id, clock, due } => {
                    let fired = self.state.timers.fire_held(id, (clock, due), &mut self.faults);
                    if let Some((mut envelope, firing)) = fired {
                        let note = self.timer_note(&envelope, firing);
                        envelope.header = self.state.queue.annotate(envelope.header, note);
                        round.push(envelope);
                        timers = true;
                    }
                }
            }
            self.state.queue.backlog_live -= 1;
        }
        timers
    }

    /// Leaves one of the round's immediate letters for each address and key.
    pub(crate) fn merge_keyed(&mut self, round: &mut Vec<Envelope<M>>, survivors: &mut Survivors) {
        let queue = &mut self.state.queue;
        let key_of =
            |envelope: &Envelope<M>| match queue.notes[envelope.header.extras_index()?].detail {
                Detail::Keyed(key, keep) => Some(((envelope.header.to(), key), keep)),
                Detail::None | Detail::Timer(_) => None,
            };
        survivors.clear();
        for (index, envelope) in round.iter().enumerate() {
            let Some((key, keep)) = key_of(envelope) else { continue };
            queue.keyed -= 1;
            let survivor = survivors.entry(key).or_insert(index);
            if keep == Keep::Latest {
                *survivor = index;
            }
        }
        let mut indices = 0..;
        let mut merged = mem::take(&mut self.spare);
        merged.extend(round.extract_if(.., |envelope| {
            let index = indices.next();
            key_of(envelope).is_some_and(|(key, _)| survivors.get(&key).copied() != index)
        }));
        for envelope in merged.drain(..) {
            let opened = self.open(envelope);
            self.discard(opened, Fate::Merged);
        }
        self.spare = merged;
    }

    /// Gives a tag to the round's mail that the trace has not seen: what was queued before it began.
    pub(crate) fn tag_all(&mut self, round: &mut [Envelope<M>]) {
        let (Some(tracer), queue) = (&mut self.tracer, &mut self.state.queue) else { return };
        for Envelope { header, .. } in round {
            let note = header.read(&queue.notes);
            if note.tag.is_none() {
                *header = queue.annotate(*header, Extras { tag: Some(tracer.new_tag()), ..note });
            }
        }
    }

    #[inline]
    pub(super) fn open(&self, envelope: Envelope<M>) -> Opened<M> {
        let note = envelope.header.read(&self.state.queue.notes);
        Opened::new(envelope, note)
    }
}
