//! Comparing two peers frame by frame, whether their events come from a replay or from a trace.

use std::rc::Rc;
use std::time::Duration;

use super::causes::Link;
use super::difference::{Difference, SIDES};
use super::mismatch::{Mismatch, mismatch};
use super::words::{is_local, went_local};
use crate::{Address, DeadReason, Fate, TraceEvent};

/// An event, and what led to its message.
pub(super) struct Seen {
    pub(super) event: TraceEvent,
    pub(super) link: Option<Rc<Link>>,
}

/// One drain of one peer, and what happened since the drain before.
#[derive(Default)]
pub(super) struct Frame {
    pub(super) number: u64,
    pub(super) deliveries: Vec<Seen>,
    /// Timers that were set or moved, and mail that was cancelled or merged.
    pub(super) changes: Vec<Seen>,
    /// Some of the changes may have been rolled back.
    pub(super) has_stale_changes: bool,
    /// The peer stopped before the drain, so it may have had more to do.
    pub(super) is_unfinished: bool,
    /// How many events there was no room for.
    pub(super) forgotten: u64,
    /// What only a replay knows.
    pub(super) replayed: Option<Replayed>,
}

#[derive(Clone, Copy)]
pub(super) struct Replayed {
    pub(super) now: Duration,
    pub(super) hash_before: u64,
    /// The original's delivery hash after the drain, if the recording has it.
    pub(super) hash: Option<u64>,
    /// Whether the replay keeps a delivery hash of its own.
    pub(super) is_checked: bool,
    /// The first frame in which that was not the original's.
    pub(super) strayed: Option<u64>,
}

impl Frame {
    /// Keeps the event, unless it may differ between peers that agree.
    pub(super) fn add(&mut self, event: TraceEvent, link: Option<Rc<Link>>) {
        let is_local_subscriber = matches!(event.to, Address::Topic(_))
            && (event.fate.receiver().is_some_and(is_local)
                || matches!(
                    event.fate,
                    Fate::Dead(DeadReason::NoListener | DeadReason::InboxFull)
                ));
        let list = match event.fate {
            // One peer's owner may send what the other's producer does. Its delivery follows anyway.
            Fate::Sent => return,
            _ if is_local_subscriber => return,
            Fate::Scheduled { .. } | Fate::Retimed { .. } | Fate::Cancelled | Fate::Merged => {
                &mut self.changes
            }
            _ => &mut self.deliveries,
        };
        list.push(Seen { event, link });
    }
}

/// Whether two events say the same, whatever the ids of their messages and timers.
fn are_alike(a: &Seen, b: &Seen) -> bool {
    let (a, b) = (&a.event, &b.event);
    let same_fate = match (a.fate, b.fate) {
        (Fate::Scheduled { due, .. }, Fate::Scheduled { due: other, .. })
        | (Fate::Retimed { due, .. }, Fate::Retimed { due: other, .. }) => due == other,
        (fate, other) => fate == other || went_local(a) && went_local(b),
    };
    same_fate
        && (a.round, a.to, a.sender(), &a.text) == (b.round, b.to, b.sender(), &b.text)
        && (a.message_type(), a.function()) == (b.message_type(), b.function())
}

/// The first pair that differs. If one side only has an event more, the other's is `None`.
fn first_mismatch<'a>(
    frames: &[Frame; 2],
    lists: [&'a [Seen]; 2],
) -> Option<[Option<&'a Seen>; 2]> {
    let Mismatch { pair, has_ended, .. } = mismatch(lists, are_alike);
    let was_cut_short = (0..2).any(|side| has_ended[side] && frames[side].is_unfinished);
    (pair.iter().any(Option::is_some) && !was_cut_short).then_some(pair)
}

/// What the frames so far have shown.
#[derive(Default)]
pub(super) struct Comparison {
    has_begun: bool,
    /// The last frame after which the recorded hashes were equal, unless one has gone without since.
    hashes_agreed: Option<u64>,
    /// The first difference that has yet to affect a delivery.
    pending: Option<Difference>,
    /// The first difference between the replays that the recorded hashes deny.
    denied: Option<Difference>,
    /// The recorded hashes differ, and have never been seen to agree.
    unrelated_hashes: Option<Difference>,
    strayed: [Option<u64>; 2],
}

impl Comparison {
    pub(super) fn has_begun(&self) -> bool {
        self.has_begun
    }

    /// Takes the next frame that both peers have.
    pub(super) fn next(&mut self, frames: &[Frame; 2]) -> Option<Difference> {
        let number = frames[0].number;
        let replayed = frames[0].replayed.zip(frames[1].replayed).map(<[_; 2]>::from);
        let mut hashes = None;
        if let Some([a, b]) = replayed {
            if !self.has_begun && a.hash_before == b.hash_before {
                self.hashes_agreed = Some(number - 1);
            }
            if a.hash.is_some() != b.hash.is_some() {
                self.hashes_agreed = None;
            }
            (hashes, self.strayed) = (a.hash.zip(b.hash), [a.strayed, b.strayed]);
        }
        self.has_begun = true;
        let hashes_agree = hashes.is_some_and(|(a, b)| a == b);
        let has_strayed = self.strayed.iter().any(Option::is_some);
        let is_checked = replayed.is_none_or(|sides| sides.iter().all(|side| side.is_checked));

        if self.denied.is_none()
            && let Some(found) = delivery_difference(frames)
        {
            if !hashes_agree || is_checked && !has_strayed {
                return Some(self.explain(found));
            }
            self.denied = Some(found);
        }
        if hashes_agree {
            self.hashes_agreed = Some(number);
        } else if hashes.is_some()
            && let Some(agreed) = self.hashes_agreed
        {
            let found = self.hash_difference(number, agreed, is_checked && !has_strayed);
            return Some(self.explain(found));
        } else if hashes.is_some() {
            self.unrelated_hashes.get_or_insert_with(|| {
                let why = "the peers parted earlier, or began to hash in different frames";
                Difference::new(number, format_args!("the delivery hashes differ already: {why}"))
            });
        }
        if self.pending.is_none() && self.denied.is_none() && !has_strayed {
            self.pending = change_difference(frames, replayed);
        }
        None
    }

    fn hash_difference(&mut self, number: u64, agreed: u64, is_faithful: bool) -> Difference {
        let mut found = Difference::new(number, "the delivery hashes differ");
        if agreed + 1 < number {
            found.note(format_args!(
                "They last agreed in frame {agreed}, and a `run_for` keeps only its last."
            ));
        }
        match self.denied.take() {
            Some(denied) => {
                found.quote("The replays cannot say why, as they differ where the hashes agree:", denied);
            }
            None if is_faithful => found.note(
                "Each replay repeats its original, and their texts agree. So the messages differ in \
                 something that `Hash` reads and `Debug` does not show.",
            ),
            None => found.note(
                "The replays deliver the same. So a handler read something that no recording holds, \
                 such as the system's clock or a world that differed. Compare the peers' traces.",
            ),
        }
        found
    }

    fn explain(&mut self, mut found: Difference) -> Difference {
        for (side, frame) in SIDES.into_iter().zip(self.strayed) {
            if let Some(frame) = frame {
                found.note(format_args!(
                    "From frame {frame} on, the {side} replay is not what that peer did."
                ));
            }
        }
        if let Some(pending) = self.pending.take() {
            found.quote("The first sign of it:", pending);
        }
        found
    }

    /// What is left to report once the frames have run out.
    pub(super) fn finish(self) -> Option<Difference> {
        // Of a replay that is known to have strayed, a difference says nothing about the peers.
        let denied = self.denied.filter(|_| self.strayed == [None; 2]).map(|mut denied| {
            denied.note(
                "The delivery hashes agree. So `Hash` leaves this out, or a replay is not what its peer did.",
            );
            denied
        });
        self.pending.or(denied).or(self.unrelated_hashes)
    }
}

fn delivery_difference(frames: &[Frame; 2]) -> Option<Difference> {
    let pair = first_mismatch(frames, frames.each_ref().map(|frame| &*frame.deliveries))?;
    let mut found = Difference::of_events("the deliveries differ", pair);
    if frames.iter().any(|frame| frame.forgotten > 0) {
        found.note(
            "The frame has too many events to keep, so this may not be its first difference.",
        );
    }
    Some(found)
}

fn change_difference(frames: &[Frame; 2], replayed: Option<[Replayed; 2]>) -> Option<Difference> {
    let is_finished = frames.iter().all(|frame| !frame.is_unfinished);
    if let Some([a, b]) = replayed.filter(|[a, b]| is_finished && a.now != b.now) {
        let sides = [a, b].map(|side| Some((format!("{:?}", side.now), None)));
        return Some(Difference::of_state(frames[0].number, "the bus's time differs", None, sides));
    }
    if frames.iter().any(|frame| frame.has_stale_changes) {
        return None;
    }
    let pair = first_mismatch(frames, frames.each_ref().map(|frame| &*frame.changes))?;
    Some(Difference::of_events("what is scheduled or cancelled differs", pair))
}

/// The answer for peers whose frames do not overlap, which is not that they agree.
pub(super) fn nothing_in_common(frame: u64) -> Difference {
    Difference::new(frame, "one peer's record begins here, and the two have no frame to compare")
}
