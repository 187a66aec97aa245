//! Turning the delivery hash on, and recording its values.

use std::hash::Hash;

use super::Core;
use crate::stages::hash_round;

impl<M, L> Core<M, L> {
    pub(crate) fn hash_deliveries(&mut self)
    where
        M: Hash,
    {
        self.ledger.hash_round = Some(hash_round);
    }

    pub(crate) fn is_hashing(&self) -> bool {
        self.ledger.hash_round.is_some()
    }

    /// Call after a command that delivers.
    pub(super) fn record_hash(&mut self) {
        if let Some(journal) = self.journal.as_mut().filter(|_| self.ledger.hash_round.is_some()) {
            journal.record_hash(self.state.counters.delivery_hash, &mut self.ledger.faults);
        }
    }
}
