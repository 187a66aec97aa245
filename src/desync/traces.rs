//! Comparing two traces.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use super::Difference;
use super::causes::Causes;
use super::frames::{Comparison, Frame, nothing_in_common};
use crate::Trace;

/// Names the first delivery that differs between two peers' traces, as
/// [`compare_recordings`](super::compare_recordings) does. A trace holds what really happened, so this
/// also finds a message that came of something which no recording holds.
///
/// It leaves out what a restore undid, and compares the frames up to `confirmed` that both traces
/// hold in full. So a trace must be large enough to reach back to the desync, and both must make their
/// text in one way. If they share no such frame, the difference says that.
///
/// ```
/// # use {std::time::Duration, tickbus::*};
/// # let orc = Inbox::fixed(0);
/// # let [ours, theirs] = [20, 21].map(|damage| {
/// #     let mut bus = Bus::<u32>::new();
/// #     bus.add_fixed_inbox(orc).unwrap();
/// #     bus.start_trace(100);
/// #     bus.send(orc, damage);
/// #     bus.drain(Duration::ZERO);
/// #     bus.stop_trace().unwrap()
/// # });
/// // The peers deliver 20 and 21 in frame 1.
/// assert_eq!(desync::compare_traces([&ours, &theirs], 1).unwrap().frame(), 1);
/// assert!(desync::compare_traces([&ours, &ours], 1).is_none());
/// ```
#[must_use]
pub fn compare_traces(traces: [&Trace; 2], confirmed: u64) -> Option<Difference> {
    let [(mut a, held_a), (mut b, held_b)] = traces.map(frames_of);
    let first = *held_a.start().max(held_b.start());
    // What follows a peer's last drain is a frame too, though an unfinished one.
    let last = held_a.end().min(held_b.end()).saturating_add(1).min(confirmed);
    let are_whole = traces.iter().all(|trace| trace.forgotten == 0);
    let began_together = are_whole && held_a.start() == held_b.start();
    if !began_together && first >= last.saturating_add((last == confirmed).into()) {
        return Some(nothing_in_common(first));
    }
    let numbers: BTreeSet<u64> = a.keys().chain(b.keys()).copied().collect();
    let mut comparison = Comparison::default();
    let mut numbers = numbers.into_iter().filter(|number| (first..=last).contains(number));
    let found = numbers.find_map(|number| {
        let frames = [(&mut a, &held_a), (&mut b, &held_b)].map(|(frames, held)| {
            let mut frame = frames.remove(&number).unwrap_or_default();
            if number == first && !began_together {
                // One trace may have begun part of the way to this drain.
                frame.deliveries.retain(|seen| seen.event.round > 0);
                frame.has_stale_changes = true;
            }
            Frame { number, is_unfinished: number > *held.end(), ..frame }
        });
        comparison.next(&frames)
    });
    let mut found = found.or_else(|| comparison.finish())?;
    if !began_together {
        found.note(format_args!("The frames before {first} are not in both traces."));
    }
    Some(found)
}

/// The frames of the final timeline that have events, and the drains that the trace holds in full.
fn frames_of(trace: &Trace) -> (BTreeMap<u64, Frame>, RangeInclusive<u64>) {
    let timeline = Vec::from_iter(trace.final_timeline());
    let (mut frames, mut causes) = (BTreeMap::<u64, Frame>::new(), Causes::default());
    causes.late_timers.extend(trace.rewinds.timers.iter().copied());
    for &(_, event, follows_restore) in timeline.iter().rev() {
        if follows_restore {
            causes.note_restore();
        }
        frames.entry(event.drain()).or_default().add(event.clone(), causes.follow(event));
    }
    let (began, now) = trace.rewinds.frames;
    let partial = match trace.forgotten {
        0 => began,
        _ => timeline.last().map_or(now, |(_, oldest, _)| oldest.frame),
    };
    (frames, partial.saturating_add(1)..=now)
}
