//! Making a round of the queue: cutting it at the budget, and merging letters by their keys.

use super::ledger::Opened;
use super::{DrainScratch, Ledger, due_timers};
use crate::Fate;
use crate::mail::{Detail, Envelope, Extras, Keep, Queue, Waiting};
use crate::timer::Timers;
use crate::trace::Tracer;

/// Moves up to `most` messages to the empty `round`. Returns how many are held-over timers.
#[inline]
pub(super) fn take<M>(
    queue: &mut Queue<M>,
    timers: &mut Timers<M>,
    ledger: &mut Ledger<M>,
    (round, most): (&mut Vec<Envelope<M>>, usize),
) -> usize {
    if queue.take_all(round, most) {
        return 0;
    }
    let mut fired_timers = 0;
    while round.len() < most {
        match queue.pop(|id| timers.is_held(id)) {
            Some(Waiting::Mail(envelope)) => round.push(envelope),
            Some(Waiting::Timer { id, clock, due }) => {
                let fired = timers.fire_held(id, (clock, due), &mut ledger.faults);
                if let Some((mut envelope, firing)) = fired {
                    let extras = due_timers::extras_of(&envelope, firing, ledger);
                    envelope.header = queue.attach(envelope.header, extras);
                    round.push(envelope);
                    fired_timers += 1;
                }
            }
            None => break,
        }
    }
    fired_timers
}

/// Leaves one of all the waiting letters for each address and key.
pub(super) fn merge_waiting<M>(queue: &mut Queue<M>, ledger: &mut Ledger<M>) {
    queue.merge_waiting(|envelope, extras| {
        ledger.discard(Opened::new(envelope, extras), Fate::Merged)
    });
}

/// Leaves one of the round's immediate letters for each address and key.
pub(super) fn merge_keyed<M>(
    queue: &mut Queue<M>,
    ledger: &mut Ledger<M>,
    DrainScratch { round, survivors, .. }: &mut DrainScratch<M>,
) {
    let extras = queue.extras();
    let key_of = |envelope: &Envelope<M>| match extras[envelope.header.extras_index()?].detail {
        Detail::Keyed(key, keep) => Some(((envelope.header.to(), key), keep)),
        Detail::None | Detail::Timer(_) => None,
    };
    survivors.clear();
    let mut keyed = 0;
    for (index, envelope) in round.iter().enumerate() {
        let Some((key, keep)) = key_of(envelope) else { continue };
        keyed += 1;
        let survivor = survivors.entry(key).or_insert(index);
        if keep == Keep::Latest {
            *survivor = index;
        }
    }
    let mut indices = 0..;
    let is_merged = |envelope: &mut Envelope<M>| {
        let index = indices.next();
        key_of(envelope).is_some_and(|(key, _)| survivors.get(&key).copied() != index)
    };
    for envelope in round.extract_if(.., is_merged) {
        let extras = envelope.header.read(extras);
        ledger.discard(Opened::new(envelope, extras), Fate::Merged);
    }
    queue.forget_keyed(keyed);
}

/// Gives a tag to the round's mail that was queued before the trace began.
pub(super) fn tag_all<M>(round: &mut [Envelope<M>], queue: &mut Queue<M>, tracer: &mut Tracer<M>) {
    for Envelope { header, .. } in round {
        let extras = header.read(queue.extras());
        if extras.tag.is_none() {
            *header = queue.attach(*header, Extras { tag: Some(tracer.new_tag()), ..extras });
        }
    }
}
