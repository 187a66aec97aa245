//! Noting what start-up has wired.

use std::sync::Arc;

use super::Core;
use crate::state::Wiring;

impl<M, L> Core<M, L> {
    /// Not a command, as it affects no delivery.
    pub(crate) fn set_wiring(&mut self, wiring: Wiring) {
        self.ledger.results.wiring = Some(Arc::new(wiring));
    }
}
