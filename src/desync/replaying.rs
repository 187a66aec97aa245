//! Playing the final timeline of one recording, a frame of events at a time.

use std::marker::PhantomData;
use std::time::Duration;

use super::causes::Causes;
use super::frames::{self, Frame};
use crate::command::{Core, Player, Replayed, Settings};

/// The most events of one drain that are kept. The memory is taken only if they come.
const MAX_EVENTS: usize = 1 << 20;

/// The replay of a bus or of events, on a world `W`.
pub(super) trait Replaying<'a, W: ?Sized> {
    type Message: Clone + 'a;
    type Listener;
    type Saved: 'a;

    fn parts(&mut self) -> Parts<'_, 'a, Self::Message, Self::Listener, Self::Saved>;
    fn advance(&mut self, world: &mut W) -> Option<Replayed>;
}

pub(super) type Parts<'b, 'a, M, L, S> = (&'b mut Core<M, L>, &'b mut Player<'a, M, L, S>);

pub(super) struct Side<'a, W: ?Sized, R: Replaying<'a, W>> {
    replay: R,
    /// Until the bus gets them back.
    settings: Option<Settings<R::Message>>,
    causes: Causes,
    strayed: Option<u64>,
    last_frame: u64,
    is_over: bool,
    world: PhantomData<fn(&'a (), &mut W)>,
}

impl<'a, W: ?Sized, R: Replaying<'a, W>> Side<'a, W, R> {
    pub(super) fn new(mut replay: R, text: fn(&R::Message) -> String) -> Self {
        let (core, player) = replay.parts();
        let last_frame = player.start_final_timeline(core);
        let settings = Some(core.begin_inspection(MAX_EVENTS, text));
        Self {
            replay,
            settings,
            causes: Causes::default(),
            strayed: None,
            last_frame,
            is_over: false,
            world: PhantomData,
        }
    }

    pub(super) fn core(&mut self) -> &mut Core<R::Message, R::Listener> {
        self.replay.parts().0
    }

    pub(super) fn may_be_incomplete(&mut self) -> bool {
        self.replay.parts().1.recording().may_be_incomplete()
    }

    /// The number of the next frame, unless a restore comes first.
    pub(super) fn next_frame(&mut self) -> u64 {
        self.core().state().counters.frame + 1
    }

    /// Plays up to the end of the next drain. What follows the last one makes a frame too.
    pub(super) fn next(
        &mut self,
        world: &mut W,
        update: &mut impl FnMut(&mut W, u64),
    ) -> Option<Frame> {
        if self.is_over {
            return None;
        }
        if self.next_frame() <= self.last_frame {
            update(world, self.next_frame());
        }
        let (mut frame, start) = (Frame::default(), self.core().state().counters);
        // The bus's positions before each single delivery, and how many events there were by then.
        let mut singles = vec![(start.positions, 0)];
        loop {
            let step = self.replay.advance(world);
            self.gather(&mut frame);
            let counters = self.core().state().counters;
            match step {
                Some(Replayed::Drain(_)) => break,
                Some(Replayed::Single) => {
                    singles.push((counters.positions, frame.deliveries.len()))
                }
                // The copy is from somewhere among the steps since the last drain.
                Some(Replayed::Restore) => {
                    singles.truncate(singles.partition_point(|&(at, _)| at <= counters.positions));
                    frame.deliveries.truncate(singles.last().map_or(0, |&(_, events)| events));
                    frame.has_stale_changes = true;
                    self.causes.note_restore();
                }
                None => {
                    (self.is_over, frame.is_unfinished) = (true, true);
                    break;
                }
            }
        }
        let (core, player) = self.replay.parts();
        let (counters, now) =
            (core.state().counters, Duration::from_nanos(core.state().timers.now()));
        frame.number = counters.frame + u64::from(frame.is_unfinished);
        let hash = player.recorded_hash().filter(|_| !frame.is_unfinished);
        if hash.is_some_and(|hash| hash != counters.delivery_hash) {
            self.strayed.get_or_insert(frame.number);
        }
        let (hash_before, is_checked, strayed) =
            (start.delivery_hash, core.is_hashing(), self.strayed);
        frame.replayed = Some(frames::Replayed { now, hash_before, hash, is_checked, strayed });
        self.causes.sweep(core.state().queue.len() > 0, |timer| core.is_pending(timer));
        Some(frame)
    }

    fn gather(&mut self, frame: &mut Frame) {
        let gathered = self.core().empty_trace();
        self.causes.late_timers.extend(gathered.late_timers);
        frame.forgotten += gathered.forgotten;
        for event in gathered.events {
            let link = self.causes.follow(&event);
            frame.add(event, link);
        }
    }
}

impl<'a, W: ?Sized, R: Replaying<'a, W>> Drop for Side<'a, W, R> {
    fn drop(&mut self) {
        if let Some(settings) = self.settings.take() {
            self.core().end_inspection(settings);
        }
    }
}
