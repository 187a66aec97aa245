//! Which of a trace's events a restore has undone.
//!
//! A place in a trace is the number of events before it, forgotten ones included.

use std::collections::VecDeque;
use std::iter;

use super::{Trace, TraceEvent};
use crate::{MessageId, TimerId};

/// What a comparison needs beside the events.
#[derive(Clone, Debug)]
pub(crate) struct Rewinds {
    /// The bus's lowest frame under this trace, and its present one. A quiet frame leaves no event.
    pub(crate) frames: (u64, u64),
    /// The place of each restore, and the place that it went back to. The first ascend.
    pub(crate) jumps: VecDeque<(u64, u64)>,
    /// The timers whose messages got a new id, as they do after a restore.
    pub(crate) timers: VecDeque<(MessageId, TimerId)>,
}

impl Default for Rewinds {
    fn default() -> Self {
        Self { frames: (u64::MAX, 0), jumps: VecDeque::new(), timers: VecDeque::new() }
    }
}

impl Trace {
    fn end(&self) -> u64 {
        self.forgotten.saturating_add(self.events.len() as u64)
    }

    /// The place that a snapshot taken now goes back to.
    pub(crate) fn place(&self) -> u64 {
        match self.rewinds.jumps.back() {
            Some(&(at, to)) if at == self.end() => to,
            _ => self.end(),
        }
    }

    pub(super) fn note_frame(&mut self, frame: u64) {
        self.rewinds.frames = (self.rewinds.frames.0.min(frame), frame);
    }

    pub(super) fn note_late_timer(&mut self, message: MessageId, timer: TimerId) {
        self.rewinds.timers.push_back((message, timer));
        if self.rewinds.timers.len() > self.capacity {
            self.rewinds.timers.pop_front();
        }
    }

    /// Notes a restore of a snapshot of `frame`, which has a `place` if it was taken under this trace.
    /// Any other is taken to be from just after that frame's drain.
    pub(crate) fn note_restore(&mut self, place: Option<u64>, frame: u64) {
        let to = place.unwrap_or_else(|| {
            if frame > self.rewinds.frames.1 {
                self.rewinds.frames.0 = frame;
                return 0;
            }
            let stands = |event: &TraceEvent| event.drain() <= frame;
            self.final_timeline().find(|(_, event, _)| stands(event)).map_or(0, |(at, ..)| at + 1)
        });
        let (at, forgotten) = (self.end(), self.forgotten);
        let jumps = &mut self.rewinds.jumps;
        if jumps.back().is_some_and(|last| last.0 == at) {
            jumps.pop_back();
        }
        jumps.push_back((at, to));
        jumps.drain(..jumps.partition_point(|&(at, _)| at < forgotten));
    }

    /// The events that no restore has undone, newest first: each with its place, and whether a
    /// restore came just before it.
    pub(crate) fn final_timeline(&self) -> impl Iterator<Item = (u64, &TraceEvent, bool)> {
        let (jumps, mut place) = (&self.rewinds.jumps, self.place());
        iter::from_fn(move || {
            let at = place.checked_sub(1)?;
            let index = usize::try_from(at.checked_sub(self.forgotten)?).ok()?;
            let event = (index < self.events.len()).then(|| &self.events[index])?;
            let jump = jumps.binary_search_by_key(&at, |&(at, _)| at).ok();
            place = jump.map_or(at, |jump| jumps[jump].1.min(at));
            Some((at, event, jump.is_some()))
        })
    }
}

impl TraceEvent {
    /// The frame of the drain that it belongs to. What happens between two leads up to the second.
    pub(crate) fn drain(&self) -> u64 {
        self.frame.saturating_add((self.round == 0).into())
    }
}
