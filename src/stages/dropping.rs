//! Dropping the mail that the owner has chosen, by its indices in ascending order.

use super::Ledger;
use super::ledger::Opened;
use crate::state::BusState;
use crate::{Fate, Inbox, Mail};

pub(crate) fn from_queue<M, L>(
    state: &mut BusState<M, L>,
    ledger: &mut Ledger<M>,
    chosen: &[usize],
) {
    state.queue.remove_letters(is_next_among(chosen), |envelope, extras| {
        let opened = ledger.open_queued(envelope, extras);
        ledger.discard(opened, Fate::Cancelled);
    });
    state.queue.collect_extras();
}

pub(crate) fn from_inbox<M, L>(
    state: &mut BusState<M, L>,
    ledger: &mut Ledger<M>,
    inbox: Inbox,
    chosen: &[usize],
) {
    let Some(inbox) = state.listeners.inbox(inbox.id()) else { return };
    state.inboxes.remove_mail(
        inbox,
        is_next_among(chosen),
        |Mail { to, from, message, .. }| {
            ledger.discard(Opened { to, from, tag: None, message }, Fate::Cancelled);
        },
    );
}

/// Answers for the index 0, then for 1, and so on.
fn is_next_among(chosen: &[usize]) -> impl FnMut() -> bool {
    let (mut chosen, mut indices) = (chosen.iter().copied().peekable(), 0..);
    move || indices.next().and_then(|index| chosen.next_if_eq(&index)).is_some()
}
