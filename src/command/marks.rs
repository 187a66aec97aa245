//! The states that a replay keeps, because its recording goes back to them.

use super::{Core, Step, Steps};
use crate::Snapshot;
use crate::util::{Faults, Map};

pub(super) struct Marks<M, L> {
    /// How many rewinds to each mark are still to come.
    rewinds: Map<u64, usize>,
    /// The states at the marks that are behind, until their last rewind.
    marked: Map<u64, Snapshot<M, L>>,
    /// Snapshots that have served, for their buffers.
    spare: Vec<Snapshot<M, L>>,
    /// These two need `L: Clone`, which a replay does not ask.
    copy_into: fn(&Core<M, L>, &mut Snapshot<M, L>) -> Faults,
    restore: fn(&mut Core<M, L>, &Snapshot<M, L>),
}

impl<M, L> Marks<M, L> {
    pub(super) fn new(steps: &Steps<M, L>) -> Self
    where
        M: Clone,
        L: Clone,
    {
        let mut rewinds = Map::default();
        for step in steps.iter().0 {
            if let Step::Rewind(mark) = *step {
                *rewinds.entry(mark).or_default() += 1;
            }
        }
        let (marked, spare) = Default::default();
        Self { rewinds, marked, spare, copy_into: Core::copy_into, restore: Core::restore }
    }

    pub(super) fn mark(&mut self, mark: u64, core: &Core<M, L>) {
        if self.rewinds.contains_key(&mark) {
            let mut snapshot = self.spare.pop().unwrap_or_default();
            // What is dropped here is the replay's own copy, so a panic in it is none of the run's.
            (self.copy_into)(core, &mut snapshot).finish(true);
            self.marked.insert(mark, snapshot);
        }
    }

    pub(super) fn rewind(&mut self, mark: u64, core: &mut Core<M, L>) {
        let left = self.rewinds.get_mut(&mark).expect("every rewind was counted");
        *left -= 1;
        let snapshot = if *left > 0 {
            self.marked.get(&mark)
        } else {
            self.marked.remove(&mark).and_then(|snapshot| {
                self.spare.push(snapshot);
                self.spare.last()
            })
        };
        // It is missing if a `Clone` panicked at the mark.
        if let Some(snapshot) = snapshot {
            (self.restore)(core, snapshot);
        }
    }
}
