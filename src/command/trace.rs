//! What the trace and the dead letters are told from outside. None of it is state, or recorded.

use super::Core;
use crate::trace::{Describe, MessageType, Names, Tracer};

impl<M, L> Core<M, L> {
    pub(crate) fn start_trace(&mut self, capacity: usize, describe: Describe<M>) {
        let (names, message_type) = (self.ledger.names.clone(), self.ledger.message_type);
        self.set_tracer(Some(Tracer::new(capacity, describe, names, message_type)));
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
