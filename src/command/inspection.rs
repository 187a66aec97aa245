//! Lending a bus to a comparison of recordings, which traces its replay.

use std::collections::VecDeque;
use std::mem;

use super::Core;
use crate::stages::HashRound;
use crate::trace::{Describe, Tracer};
use crate::{MessageId, TimerId, TraceEvent};

/// What a comparison changes, to be put back.
pub(crate) struct Settings<M> {
    tracer: Option<Box<Tracer<M>>>,
    hash_round: Option<HashRound<M>>,
    catch_panics: bool,
}

/// What a trace has gathered since it was last emptied.
pub(crate) struct Gathered {
    pub(crate) events: Vec<TraceEvent>,
    pub(crate) late_timers: VecDeque<(MessageId, TimerId)>,
    pub(crate) forgotten: u64,
}

impl<M, L> Core<M, L> {
    /// Starts a trace, and goes on past the panics that the original had too.
    pub(crate) fn begin_inspection(
        &mut self,
        capacity: usize,
        text: fn(&M) -> String,
    ) -> Settings<M> {
        let tracer = self.set_tracer(None);
        self.start_trace(capacity, Describe::Custom(text));
        let catch_panics = mem::replace(&mut self.catch_panics, true);
        Settings { tracer, hash_round: self.ledger.hash_round, catch_panics }
    }

    pub(crate) fn end_inspection(&mut self, settings: Settings<M>) {
        self.set_tracer(settings.tracer.map(|tracer| *tracer));
        (self.ledger.hash_round, self.catch_panics) = (settings.hash_round, settings.catch_panics);
    }

    pub(crate) fn empty_trace(&mut self) -> Gathered {
        let trace = &mut self.ledger.tracer.as_mut().expect("an inspection has a trace").trace;
        Gathered {
            events: mem::take(&mut trace.events).into_vec(),
            late_timers: mem::take(&mut trace.rewinds).timers,
            forgotten: mem::take(&mut trace.forgotten),
        }
    }

    /// It may build an index, which is no change of the state.
    pub(crate) fn is_pending(&mut self, id: TimerId) -> bool {
        self.state.timers.contains(id)
    }
}
