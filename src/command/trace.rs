//! What the trace and the dead letters are told from outside. None of it is state, or recorded.

use super::{Command, Core};
use crate::state::new_identity;
use crate::trace::{Actor, Describe, MessageType, Names, Tracer};

impl<M, L> Core<M, L> {
    pub(crate) fn start_trace(&mut self, capacity: usize, describe: Describe<M>) {
        let (names, message_type) = (self.ledger.names.clone(), self.ledger.message_type);
        let mut tracer = Tracer::new(capacity, describe, names, message_type);
        tracer.identity = new_identity();
        self.set_tracer(Some(tracer));
    }

    /// For a snapshot's origin.
    #[inline]
    pub(super) fn place_in_trace(&self) -> (u64, u64) {
        self.tracer().map_or((0, 0), |tracer| (tracer.identity, tracer.trace.place()))
    }

    /// Tells the trace which of its events the restore of such a snapshot has undone.
    #[inline]
    pub(super) fn rewind_trace(&mut self, (identity, place): (u64, u64)) {
        if let Some(tracer) = &mut self.ledger.tracer {
            let place = (identity == tracer.identity).then_some(place);
            tracer.trace.note_restore(place, self.state.counters.frame);
        }
    }

    /// Runs `requests`, which the trace puts down to `actor`.
    #[inline]
    pub(crate) fn acting_as<T>(
        &mut self,
        actor: Actor,
        requests: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let before = self.ledger.set_actor(actor);
        let result = requests(self);
        self.ledger.set_actor(before);
        result
    }

    /// Executes a recorded command that calls no handler. Only a request can have been a producer's.
    pub(super) fn execute_recorded(&mut self, command: Command<M, L>) {
        let actor =
            if matches!(command, Command::Request(_)) { Actor::Outside } else { Actor::Owner };
        self.acting_as(actor, |core| core.execute(command, None));
    }

    pub(crate) fn names(&self) -> &Names {
        &self.ledger.names
    }

    pub(crate) fn set_message_type(&mut self, read: MessageType<M>) {
        self.ledger.message_type = read;
        if let Some(tracer) = &mut self.ledger.tracer {
            tracer.message_type = read;
        }
    }
}
