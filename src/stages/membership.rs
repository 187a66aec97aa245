//! Adding and removing listeners and inboxes.

use super::Ledger;
use super::ledger::Opened;
use super::schedule::Scheduler;
use crate::deliver::{Spawned, Spawner};
use crate::mail::Request;
use crate::state::{BusState, Slot};
use crate::trace::Actor;
use crate::{AddError, DeadReason, Inbox, ListenerId, Mail};

/// Adds a listener under an automatic id, or under a `fixed` one.
pub(crate) fn add<M, L>(
    BusState { listeners, .. }: &mut BusState<M, L>,
    fixed: Option<ListenerId>,
    listener: L,
) -> Result<ListenerId, AddError<L>> {
    let listener = listeners.check_free(fixed, listener)?;
    Ok(listeners.add(fixed, |_, stamp| Slot::Listener(stamp, listener)))
}

pub(crate) fn add_inbox<M, L>(
    BusState { listeners, inboxes, .. }: &mut BusState<M, L>,
    fixed: Option<ListenerId>,
) -> Result<ListenerId, AddError<()>> {
    listeners.check_free(fixed, ())?;
    Ok(listeners.add(fixed, |id, stamp| Slot::Inbox(stamp, inboxes.add(Inbox(id)))))
}

/// Adds what a round has spawned, in the order of its requests and before any other of them.
#[cold]
pub(super) fn add_spawned<M, L>(
    BusState { queue, listeners, counters, .. }: &mut BusState<M, L>,
    mut spawned: Spawned,
    spawner: &Spawner<L>,
) {
    counters.spawn_numbers = spawned.next_number;
    for (_, request) in &queue.tail_mut().0.requests {
        if let &Request::Spawn(id) = request {
            let listener = spawned.listeners.remove(&id).expect("each spawn has its listener");
            let listener = (spawner.downcast)(listener);
            listeners.add(Some(id), |_, stamp| Slot::Listener(stamp, listener));
        }
    }
}

/// Removes a listener, which it returns, or an inbox.
pub(crate) fn remove<M, L>(
    state: &mut BusState<M, L>,
    ledger: &mut Ledger<M>,
    id: ListenerId,
) -> Option<L> {
    let slot = state.listeners.remove(id)?;
    state.topics.unsubscribe_all(id);
    if !state.timers.owners.is_empty() || state.timers.specials.speeds().len() > 0 {
        let actor = ledger.set_actor(Actor::Removed(id.into()));
        Scheduler::new(state, ledger).cancel_owned(id.into());
        ledger.set_actor(actor);
    }
    match slot {
        Slot::Listener(_, listener) => return Some(listener),
        Slot::Inbox(_, inbox) => {
            let mut unread = state.inboxes.remove(inbox);
            while let Some(Mail { from, message, .. }) = unread.pop() {
                let opened = Opened { to: id.into(), from, tag: None, message };
                ledger.dead_letter(opened, DeadReason::NoListener);
            }
        }
        Slot::Vacant(_) => unreachable!("the slot was found by its occupant"),
    }
    None
}
