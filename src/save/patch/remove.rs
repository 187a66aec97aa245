//! Taking listeners, inboxes and timers out of a state that no bus has yet.

use std::collections::BTreeMap;

use super::{Dropped, Place};
use crate::retime::Speed;
use crate::state::{BusState, Slot};
use crate::{Address, ListenerId, TimerId};

/// Removes each of `gone`, with its subscriptions, the timers that it owns, and all mail for it. The
/// report has them under its name.
pub(super) fn remove_members<M, L>(
    state: &mut BusState<M, L>,
    gone: &BTreeMap<ListenerId, String>,
    dropped: &mut Vec<Dropped>,
) {
    if gone.is_empty() {
        return;
    }
    for (&id, name) in gone {
        let Some(slot) = state.listeners.remove(id) else { continue };
        state.topics.unsubscribe_all(id);
        dropped.push(Dropped::new(name, Place::Listener, id));
        if let Slot::Inbox(_, inbox) = slot {
            let mail = state.inboxes.remove(inbox);
            dropped.extend(mail.iter().map(|_| Dropped::new(name, Place::Inbox, id)));
        }
    }
    let name = |address| match address {
        Address::Listener(id) => gone.get(&id),
        _ => None,
    };

    let mut timers = Vec::new();
    for (listed, envelope) in state.timers.list() {
        let (id, to) = (listed.timing.id, envelope.header.to());
        if let Some(name) = name(to).or_else(|| name(listed.owner?)) {
            timers.push(id);
            dropped.push(Dropped::new(name, Place::Timer(id), to));
        }
    }
    timers.into_iter().for_each(|id| _ = end_timer(state, id));
    gone.keys().for_each(|&id| state.timers.specials.set_speed(id.into(), Speed::NORMAL));

    let addresses = Vec::from_iter(state.queue.letters().map(|(letter, _)| letter.header.to()));
    let lost = addresses.iter().filter_map(|&to| Some(Dropped::new(name(to)?, Place::Queue, to)));
    dropped.extend(lost);
    let mut addresses = addresses.into_iter();
    state.queue.remove_letters(|| addresses.next().and_then(name).is_some(), |_, _| {});
    state.queue.collect_extras();
}

/// Returns where the timer was going, if it was pending.
pub(crate) fn end_timer<M, L>(
    BusState { timers, queue, .. }: &mut BusState<M, L>,
    id: TimerId,
) -> Option<Address> {
    let ended = timers.end(id)?;
    queue.forget_held(ended.held, |hold| timers.is_held(hold));
    Some(ended.envelope.header.to())
}
