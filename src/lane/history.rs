//! What was taken in from redelivering lanes, for as long as a rollback can undo it.

use std::collections::BTreeMap;
use std::mem;

use crate::TimerId;
use crate::mail::{Item, Post, Request};
use crate::util::{Faults, Map};

/// A bus does not ask `Clone` of its messages, so a redelivering lane brings the function.
pub(crate) type CloneItem<M> = fn(&Item<M>) -> Item<M>;

/// Names an intake. They are ordered as they happen.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Intake {
    /// The frames before it.
    pub(crate) frame: u64,
    /// The owner's calls of `take_in` since then, before this one.
    pub(crate) nth: u64,
}

impl Intake {
    /// The intake of the drain that follows `frame`.
    pub(crate) fn of_drain(frame: u64) -> Self {
        Self { frame, nth: u64::MAX }
    }

    pub(crate) fn next(self) -> Self {
        match self.nth.checked_add(1) {
            Some(nth) => Self { nth, ..self },
            None => Self { frame: self.frame + 1, nth: 0 },
        }
    }
}

pub(crate) struct History<M> {
    intakes: BTreeMap<Intake, Vec<Item<M>>>,
    /// Where each timer is in `intakes`.
    timers: Map<TimerId, (Intake, usize)>,
    /// The last intake in `intakes` of each producer, by its rank.
    producers: Map<u64, Intake>,
    /// The intakes from here on have been undone, and are still to be repeated.
    undone: Intake,
    clone: Option<CloneItem<M>>,
}

impl<M> Default for History<M> {
    fn default() -> Self {
        let (intakes, timers, producers, undone) = Default::default();
        Self { intakes, timers, producers, undone, clone: None }
    }
}

impl<M> History<M> {
    /// Keeps a copy of an item that is being taken in for the first time.
    pub(crate) fn add(
        &mut self,
        intake: Intake,
        item: &Item<M>,
        clone: CloneItem<M>,
        faults: &mut Faults,
    ) {
        (self.clone, self.undone) = (Some(clone), intake.next());
        let Some(copy) = faults.guard(|| clone(item)) else { return };
        let items = self.intakes.entry(intake).or_default();
        self.timers.extend(timer_of(&copy).map(|id| (id, (intake, items.len()))));
        items.push(copy);
    }

    /// Notes that `producer` has brought something for `intake`.
    pub(crate) fn note_producer(&mut self, producer: u64, intake: Intake) {
        self.producers.insert(producer, intake);
    }

    /// Whether anything is still to be repeated.
    pub(crate) fn has_undone(&self) -> bool {
        self.intakes.last_key_value().is_some_and(|(last, _)| *last >= self.undone)
    }

    /// The same, of what one producer has brought.
    pub(super) fn has_undone_of(&self, producer: u64) -> bool {
        self.producers.get(&producer).is_some_and(|last| *last >= self.undone)
    }

    /// Undoes the intakes from `first` on.
    pub(crate) fn rewind(&mut self, first: Intake) {
        self.undone = first;
    }

    /// Copies of what the undone intakes up to `last` had taken in.
    pub(crate) fn repeat(&mut self, last: Intake, faults: &mut Faults) -> Vec<Item<M>> {
        let first = mem::replace(&mut self.undone, last.next());
        let Some(clone) = self.clone.filter(|_| first <= last) else { return Vec::new() };
        let items = self.intakes.range(first..=last).flat_map(|(_, items)| items);
        items.filter_map(|item| faults.guard(|| clone(item))).collect()
    }

    /// Cancels a timer whose intake is undone, as if it were still in its lane. Like a cancel
    /// there, no later rollback takes it back.
    pub(super) fn withdraw(&mut self, id: TimerId) -> bool {
        let place = self.timers.get(&id).filter(|(intake, _)| *intake >= self.undone);
        let item = place.and_then(|(intake, index)| self.intakes.get_mut(intake)?.get_mut(*index));
        let Some(Item::Request(request)) = item else { return false };
        *request = match mem::replace(request, Request::Cancel(id)) {
            Request::Post(post) => Request::Withdrawn(post),
            withdrawn => withdrawn,
        };
        true
    }

    /// Forgets what the frames up to `frame` took in.
    pub(crate) fn forget_through(&mut self, frame: u64, faults: &mut Faults) {
        while let Some(oldest) = self.intakes.first_entry()
            && oldest.key().frame < frame
        {
            let mut items = oldest.remove();
            items.iter().filter_map(timer_of).for_each(|id| _ = self.timers.remove(&id));
            faults.clear(&mut items);
        }
        self.producers.retain(|_, last| last.frame >= frame);
        self.producers.shrink_to(4 * self.producers.len() + 16);
        self.timers.shrink_to(4 * self.timers.len() + 1024);
    }
}

fn timer_of<M>(item: &Item<M>) -> Option<TimerId> {
    match item {
        Item::Request(Request::Post(Post { id, .. }) | Request::Withdrawn(Post { id, .. })) => *id,
        _ => None,
    }
}
