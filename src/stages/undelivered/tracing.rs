//! Telling the trace of a round's calls, and of who asked for what in them.

use crate::deliver::{CallRecord, Mute, OutputRecord, Reason, RoundLog};
use crate::mail::{Envelope, Extras, Queue};
use crate::stages::{DrainScratch, Ledger};
use crate::trace::{Actor, Outcome, Tracer};
use crate::{Address, Fate};

pub(super) fn trace_round<M>(
    queue: &Queue<M>,
    ledger: &mut Ledger<M>,
    scratch: &mut DrainScratch<M>,
) {
    let DrainScratch { round, log, mail_usage, .. } = scratch;
    mail_usage.note(log.calls.len());
    let Some(tracer) = &mut ledger.tracer else { return };
    let extras = queue.extras();
    for call in &log.calls {
        let Envelope { header, message } = &round[call.envelope];
        let Extras { tag, from, .. } = header.read(extras);
        let (about, text) = ((tag, from, header.to()), call.text.as_deref());
        tracer.record_inline(about, (message, text), fate_of(call), &mut ledger.faults);
        if let Some(function) = call.function {
            tracer.set_function(function);
        }
    }
    tracer.trace.forget(log.forgotten_calls.0, log.forgotten_calls.1);
    for &OutputRecord { start, cause, me, .. } in &log.outputs {
        tracer.add_cause(start, cause.expect("traced mail has a tag"), me);
    }
    note_muted((round, extras), log, tracer);
}

#[inline]
fn fate_of(&CallRecord { me, outcome, .. }: &CallRecord) -> Fate {
    match (me, outcome) {
        (Some(Address::Listener(by)), Outcome::Handled) => Fate::Delivered { by },
        (Some(Address::Listener(by)), Outcome::Unhandled) => Fate::Unhandled { by },
        (Some(Address::Listener(by)), _) => Fate::Panicked { by },
        (Some(Address::Entity(id)), _) => Fate::Called { entity: Some(id), outcome },
        _ => Fate::Called { entity: None, outcome },
    }
}

/// A timer that its receiver turned away ends before the request that did it is applied, and that
/// request may be dropped as idle.
fn note_muted<M>(
    (round, extras): (&[Envelope<M>], &[Extras]),
    log: &RoundLog,
    tracer: &mut Tracer<M>,
) {
    for entry in log
        .undelivered
        .iter()
        .filter(|entry| matches!(entry.reason, Reason::Cancelled | Reason::Replaced))
    {
        let header = round[entry.envelope].header;
        let (me, extras) = (header.to(), header.read(extras));
        let Some((tag, firing)) = extras.tag.zip(extras.firing()) else { continue };
        let mutes = match entry.reason {
            Reason::Cancelled => [Some(Mute::Timer(firing.id)), firing.key.map(Mute::CancelledKey)],
            _ => [None, firing.key.map(Mute::ReplacedKey)],
        };
        let handling =
            log.mutes.cause(me, mutes.into_iter().flatten()).expect("a traced call muted it");
        tracer.note_muted(tag.id, Actor::Handler { of: Some(me), handling });
    }
}
