//! Copying the timers into the buffers of others.

use std::mem;

use super::Timers;
use crate::util::Faults;

impl<M: Clone> Clone for Timers<M> {
    fn clone(&self) -> Self {
        let mut copy = Self::new([]);
        copy.clone_from(self);
        copy
    }

    fn clone_from(&mut self, source: &Self) {
        let mut drops = Faults::default();
        self.copy_from(source, &mut drops);
        drops.finish(false);
    }
}

impl<M: Clone> Timers<M> {
    /// Like `clone_from`, and a panic in the `Drop` of a message that it held goes to `drops`.
    pub(crate) fn copy_from(&mut self, source: &Self, drops: &mut Faults) {
        let Self {
            store,
            clocks,
            active,
            held,
            owners,
            specials,
            last_shrunk,
            last_ticket,
            next_sequence,
            clone_message,
            lineage,
            is_reserved: _,
            scratch: _,
        } = self;
        if mem::needs_drop::<M>() {
            store.copy_from(&source.store, lineage.take_agreed(&source.lineage), drops);
            lineage.follow(&source.lineage, source.next_sequence);
        } else {
            // Such a message is as quickly copied as passed over.
            store.copy_from(&source.store, 0, drops);
        }
        clocks.clone_from(&source.clocks);
        active.clone_from(&source.active);
        if !(held.is_empty() && source.held.is_empty()) {
            held.clone_from(&source.held);
        }
        owners.clone_from(&source.owners);
        specials.clone_from(&source.specials);
        (*last_shrunk, *last_ticket) = (source.last_shrunk, source.last_ticket);
        (*next_sequence, *clone_message) = (source.next_sequence, source.clone_message);
    }
}

impl<M> Timers<M> {
    /// Drops every message, for timers that are about to be dropped.
    pub(crate) fn discard_mail(&mut self, faults: &mut Faults) {
        self.store.discard_all(faults);
    }
}
