//! What the trace and the dead letters are told from outside. None of it is state, or recorded.

use super::{Command, Core};
use crate::trace::{Actor, Describe, MessageType, Names, Tracer};

impl<M, L> Core<M, L> {
    pub(crate) fn start_trace(&mut self, capacity: usize, describe: Describe<M>) {
        let (names, message_type) = (self.ledger.names.clone(), self.ledger.message_type);
        self.set_tracer(Some(Tracer::new(capacity, describe, names, message_type)));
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
