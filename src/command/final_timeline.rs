//! The steps of a recording that no rollback has undone.

use std::ops::Range;

use super::{Recording, Step};
use crate::util::Map;

/// Steps in a row, none of them a rewind.
pub(super) struct Stretch {
    pub(super) steps: Range<usize>,
    /// What holds before the first.
    pub(super) start: Place,
}

/// What a step can be played from.
#[derive(Clone, Copy)]
pub(super) struct Place {
    frame: u64,
    /// How much of the recording's mail is behind.
    pub(super) mail: usize,
    /// No restore rewinds it, so a step that was undone may have set it.
    pub(super) budget: usize,
}

/// The stretches that lead from the start to the last state, the last one first, and that state's frame.
///
/// A restore of a copy stays among them, and takes the place of the frames after the copy's.
pub(super) fn final_timeline<M, S>(recording: &Recording<M, S>) -> (Vec<Stretch>, u64) {
    let steps = recording.steps.iter().0.as_slice();
    let (places, marks) = places(recording);
    let (mut stretches, mut end, mut last_frame) = (Vec::<Stretch>::new(), steps.len(), u64::MAX);
    while let Some(index) = end.checked_sub(1) {
        let frame = places[end].frame;
        end = index;
        match steps[index] {
            Step::Rewind(mark) => end = marks[&mark],
            _ if frame > last_frame => {}
            ref step => {
                if let Step::Restore(_) = step {
                    last_frame = frame;
                }
                let start = places[index];
                match stretches.last_mut() {
                    Some(next) if next.steps.start == index + 1 => {
                        (next.steps.start, next.start) = (index, start);
                    }
                    _ => stretches.push(Stretch { steps: index..index + 1, start }),
                }
            }
        }
    }
    (stretches, places[steps.len()].frame)
}

/// The place before each step and after the last, and the index of each mark.
fn places<M, S>(recording: &Recording<M, S>) -> (Vec<Place>, Map<u64, usize>) {
    let mut place =
        Place { frame: recording.start.frame(), mail: 0, budget: recording.limits.budget };
    let (mut places, mut marks) = (vec![place], Map::default());
    for (index, step) in recording.steps.iter().0.enumerate() {
        place.mail += step.mail();
        match *step {
            Step::Drain(_) => place.frame = place.frame.saturating_add(1),
            Step::RunDrains(count) => place.frame = place.frame.saturating_add(count),
            Step::Restore(ref snapshot) => place.frame = snapshot.frame(),
            Step::Mark(mark) => _ = marks.insert(mark, index),
            Step::Rewind(mark) => place.frame = places[marks[&mark]].frame,
            Step::Budget(budget) => place.budget = budget,
            _ => {}
        }
        places.push(place);
    }
    (places, marks)
}
