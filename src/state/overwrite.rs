//! Copying a state into the buffers of another, when the user's `Drop` or `Clone` may panic.
//!
//! A collection that meets two panicking drops aborts the process. So whatever the copy would drop
//! is dropped apart from it, one value at a time.

use std::mem;
use std::panic::{self, AssertUnwindSafe};

use super::{BusState, Listeners, Results, Slot};
use crate::util::Faults;

type Target<'a, M, L> = (&'a mut BusState<M, L>, &'a mut Results<M>);

/// Returns the panics in the drops of what the target held.
///
/// Half a copy would not hold together, so if a `Clone` panics the target is emptied.
pub(crate) fn overwrite<M: Clone, L: Clone>(
    (state, results): Target<'_, M, L>,
    source: (&BusState<M, L>, &Results<M>),
) -> Faults {
    let mut drops = Faults::default();
    let copied = panic::catch_unwind(AssertUnwindSafe(|| {
        discard_messages((state, results), &mut drops);
        let BusState { queue, timers, topics, kept, inboxes, listeners, counters } = source.0;
        state.queue.clone_from(queue);
        state.timers.copy_from(timers, &mut drops);
        state.topics.clone_from(topics);
        state.kept.clone_from(kept);
        state.inboxes.clone_from(inboxes);
        copy_listeners(&mut state.listeners, listeners, &mut drops);
        state.counters = *counters;
        results.clone_from(source.1);
    }));
    if let Err(panic) = copied {
        discard_state((state, results), &mut drops);
        drops.finish(true);
        panic::resume_unwind(panic);
    }
    drops
}

/// Leaves the state of an empty bus.
pub(crate) fn discard_state<M, L>((state, results): Target<'_, M, L>, drops: &mut Faults) {
    discard_messages((state, results), drops);
    state.timers.discard_mail(drops);
    drops.clear(&mut state.listeners.slots);
    drops.clear(&mut state.listeners.removed);
    (*state, *results) = (BusState::default(), Results::default());
}

/// Spares the timers, most of which a copy skips. The state is unusable until it is overwritten.
fn discard_messages<M, L>((state, results): Target<'_, M, L>, drops: &mut Faults) {
    if mem::needs_drop::<M>() {
        state.queue.discard_mail(drops);
        state.kept.discard_values(drops);
        state.inboxes.discard_mail(drops);
        drops.clear(&mut results.dead_letters);
    }
}

fn copy_listeners<L: Clone>(target: &mut Listeners<L>, source: &Listeners<L>, drops: &mut Faults) {
    let Listeners { slots, free, directory, len, removed, removed_seen } = source;
    if mem::needs_drop::<L>() {
        let kept = target.slots.len().min(slots.len());
        drops.discard_all(target.slots.drain(kept..));
        target.slots.iter_mut().zip(slots).for_each(|(slot, new)| copy_slot(slot, new, drops));
        target.slots.extend_from_slice(&slots[kept..]);
        drops.clear(&mut target.removed);
    } else {
        target.slots.clone_from(slots);
    }
    target.free.clone_from(free);
    target.directory.clone_from(directory);
    target.removed.clone_from(removed);
    (target.len, target.removed_seen) = (*len, *removed_seen);
}

/// A listener's `clone_from` both clones and drops. If it panics, a plain `clone` shows which it was.
#[inline]
fn copy_slot<L: Clone>(slot: &mut Slot<L>, new: &Slot<L>, drops: &mut Faults) {
    if drops.guard(|| slot.clone_from(new)).is_none() {
        let mut counted_already = Faults::default();
        counted_already.discard(mem::replace(slot, new.clone()));
        counted_already.finish(true);
    }
}
