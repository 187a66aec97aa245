//! Bringing a save up to date with today's start-up.
//!
//! It is a merge of three: what the saved game's start-up wired, what today's wires, and the save.
//! Where the two start-ups agree, the save decides.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::carry::Carry;
use super::marks::UNMARKED;
use super::remove::{end_timer, remove_members};
use super::{Dropped, Loaded, Place, plan};
use crate::state::{BusState, Origin, Part, Wiring};
use crate::{ListenerId, LoadError, Snapshot};

impl<M: Clone, L: Clone> Snapshot<M, L> {
    /// The snapshot that [`Bus::load`](crate::Bus::load) would restore, with no bus touched. It
    /// needs the feature `serde`.
    ///
    /// Use it with [`restore_with`](crate::Bus::restore_with), for listeners that are not `Clone`.
    ///
    /// # Errors
    ///
    /// As for `load`.
    ///
    /// ```
    /// # use tickbus::*;
    /// struct Sprite(u32); // not `Clone`
    ///
    /// let (mut old, mut bus) = (Bus::<(), Sprite>::new(), Bus::new());
    /// old.add(Sprite(1));
    /// let save = old.snapshot_with(|_, sprite| sprite.0);
    ///
    /// let cursor = bus.add(Sprite(2));
    /// bus.mark_wiring("cursor");
    /// let start = bus.snapshot_with(|_, sprite| sprite.0);
    ///
    /// let (save, loaded) = save.rewire(&start)?;
    /// bus.restore_with(&save, |_, &picture| Sprite(picture));
    /// assert_eq!((bus.len(), bus.get(loaded.listener(cursor)).unwrap().0), (2, 2));
    /// # Ok::<(), LoadError>(())
    /// ```
    pub fn rewire(&self, start: &Self) -> Result<(Self, Loaded), LoadError> {
        let mut wiring = start.results.wiring.as_deref().cloned().unwrap_or_default();
        let start = &start.state;
        if wiring.mark(Some(UNMARKED), start).is_empty() {
            wiring.parts.retain(|part| part.name.as_deref() != Some(UNMARKED));
        }
        let wired = match &self.results.wiring {
            Some(wired) => Arc::clone(wired),
            None => Arc::new(plan::assume_original((&wiring, start), &self.state)?),
        };
        let ids = plan::match_parts((&wiring, start), (&wired, &self.state))?;
        let added = wiring.parts.iter().filter(|part| wired.part(part.name.as_deref()).is_none());
        let added = added.map(|part| part.label().into()).collect();

        let (mut new, mut loaded) = (self.clone(), Loaded { added, ids, ..Loaded::default() });
        let save = &mut new.state;
        retire((&wiring, start), (&wired, save), &mut loaded);
        Carry { wiring: &wiring, start, save, loaded: &mut loaded }.all(&wired);
        merge_last_values((&wiring, start), (&wired, save), &mut loaded);
        merge_subscriptions((&wiring, start), (&wired, save), &mut loaded);
        new.results.wiring = Some(Arc::new(under_new_ids(wiring, &loaded)));
        new.origin = Origin { is_load: true, ..Origin::of_file(self.origin.id_bound) };
        Ok((new, loaded))
    }
}

type Start<'a, M, L> = (&'a Wiring, &'a BusState<M, L>);
type Save<'a, M, L> = (&'a Wiring, &'a mut BusState<M, L>);

/// Removes the listeners, inboxes and timers that start-up no longer has.
fn retire<M, L>((wiring, start): Start<'_, M, L>, (wired, save): Save<'_, M, L>, to: &mut Loaded) {
    let (mut gone, mut staying) = (names(wired), BTreeSet::new());
    for (id, name) in names(wiring).into_iter().filter(|&(id, _)| start.listeners.contains(id)) {
        match to.ids.members.get(&id) {
            Some(&old) if save.listeners.contains(old) => _ = staying.insert(old),
            Some(&old) => to.ended.push(Dropped::new(name, Place::Listener, old)),
            // Mail to this id was meant for an earlier holder.
            None if id.is_fixed() => _ = gone.insert(id, name),
            None => {}
        }
    }
    // Mail for one that the game has removed becomes a dead letter, as it would have.
    let is_new = |id| start.listeners.contains(id) && !to.ids.members.contains_key(&id);
    gone.retain(|&id, _| match save.listeners.contains(id) {
        true => !staying.contains(&id),
        false => id.is_fixed() && is_new(id),
    });
    remove_members(save, &gone, &mut to.dropped);

    let pending = start.timers.list().filter_map(|(of, _)| to.ids.timers.get(&of.timing.id));
    let pending = BTreeSet::from_iter(pending);
    for part in &wired.parts {
        for &id in part.timers.iter().filter(|id| !pending.contains(id)) {
            let ended = end_timer(save, id);
            to.dropped.extend(ended.map(|to| Dropped::new(part.label(), Place::Timer(id), to)));
        }
    }
}

fn merge_last_values<M: Clone, L>(
    (wiring, start): Start<'_, M, L>,
    (wired, save): Save<'_, M, L>,
    loaded: &mut Loaded,
) {
    for &topic in wired.topics.kept.difference(&wiring.topics.kept) {
        let value = save.kept.remove(topic);
        loaded.dropped.extend(value.map(|_| Dropped::new("", Place::LastValue, topic)));
    }
    for &topic in wiring.topics.kept.difference(&wired.topics.kept) {
        save.kept.clone_message = Some(M::clone);
        let value = save.kept.entry(topic);
        if let (None, Some(first)) = (&value, start.kept.last(topic)) {
            let from = first.header.sender().map(|id| loaded.listener(id));
            value.insert(first.clone()).header = first.header.with_sender(from);
        }
    }
}

fn merge_subscriptions<M: Clone, L>(
    (wiring, start): Start<'_, M, L>,
    (wired, save): Save<'_, M, L>,
    loaded: &mut Loaded,
) {
    let (before, now) = (&wired.topics.subscriptions, wiring.topics.map(|id| loaded.listener(id)));
    let (old_names, names) = (names(wired), names(wiring));
    for &(id, topic) in before.keys().filter(|pair| !now.subscriptions.contains_key(pair)) {
        if save.topics.unsubscribe(id, topic) {
            let name = old_names.get(&id).cloned().unwrap_or_default();
            loaded.dropped.push(Dropped::new(name, Place::Subscription(topic), id));
        }
    }
    for topic in BTreeSet::from_iter(start.topics.iter()) {
        for at_start in start.topics.subscribers(topic).iter() {
            let (id, priority) =
                (loaded.listener(at_start), start.topics.priority(at_start, topic));
            if !save.listeners.contains(id) {
                continue;
            }
            let saved = save.topics.has(id, topic).then(|| save.topics.priority(id, topic));
            match (before.get(&(id, topic)), saved) {
                (None, None) => {
                    if save.listeners.inbox(id).is_some() {
                        save.inboxes.clone_message = Some(M::clone);
                    }
                    save.subscribe(id, topic, Some(priority));
                }
                (Some(_), None) => {
                    let place = Place::Subscription(topic);
                    loaded.ended.push(Dropped::new(&names[&at_start], place, id));
                }
                // The patch has changed a priority that the game left alone.
                (Some(&old), Some(saved)) if old == saved && old != priority => {
                    save.subscribe(id, topic, Some(priority));
                }
                (_, Some(_)) => {}
            }
        }
    }
}

/// The name of each listener's and inbox's part.
fn names(wiring: &Wiring) -> BTreeMap<ListenerId, String> {
    let parts = wiring.parts.iter();
    parts.flat_map(|part| part.members().map(|&id| (id, part.label().into()))).collect()
}

fn under_new_ids(mut wiring: Wiring, loaded: &Loaded) -> Wiring {
    let inboxes = wiring.parts.iter().flat_map(|part| &part.inboxes);
    let moved = inboxes.map(|&id| (id, loaded.listener(id))).filter(|(old, new)| old != new);
    wiring.moved_inboxes = moved.collect();
    for Part { listeners, inboxes, clocks, timers, .. } in &mut wiring.parts {
        listeners.iter_mut().chain(inboxes).for_each(|id| *id = loaded.listener(*id));
        clocks.iter_mut().for_each(|clock| *clock = loaded.clock(*clock));
        timers.iter_mut().for_each(|id| *id = loaded.timer(*id));
    }
    wiring.topics = wiring.topics.map(|id| loaded.listener(id));
    wiring.original_topics = wiring.original_topics.map(|id| loaded.listener(id));
    wiring
}
