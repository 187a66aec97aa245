//! Deciding what becomes of each message and request. All of it runs on the owner's thread, in
//! sequence order, and none of it calls a handler.

mod accept;
mod admit;
mod dispose;
mod intake;
mod roll;
mod schedule;
mod state;

use crate::lane::Lanes;
use crate::mail::{Blocks, Envelope, Extras, Tag};
use crate::roster::Listeners;
use crate::save::{Copier, Journal, Step};
use crate::trace::Tracer;
use crate::util::{Faults, PeakUsage};
use crate::{Address, DeadLetter, DeadReason, Fate, ListenerId};

pub(crate) use accept::Source;
pub(crate) use admit::Survivors;
pub(crate) use state::{Limits, State};

/// A store of timers this small is not worth compacting.
const TIMER_FLOOR_BYTES: usize = 256 << 10;

pub(crate) struct Router<M, L> {
    /// First, so that producers are told of the end before any listener is dropped.
    pub(crate) lanes: Lanes<M>,
    pub(crate) state: State<M>,
    pub(crate) listeners: Listeners<L>,
    pub(crate) limits: Limits,
    pub(crate) faults: Faults,
    pub(crate) tracer: Option<Box<Tracer<M>>>,
    pub(crate) journal: Option<Box<Journal<M, L>>>,
    /// While the queue is shorter than this, a send needs no attention. It is zero while a trace or
    /// a recording is on, so that they cost no test of their own when off.
    unwatched: usize,
    /// The same for the pending timers.
    unwatched_timers: usize,
    pub(crate) blocks: Blocks<M>,
    /// Holds new mail while it is looked at one by one.
    spare: Vec<Envelope<M>>,
    pub(crate) mail_usage: PeakUsage,
    /// In bytes.
    timer_usage: PeakUsage,
}

/// A message out of its envelope, on the way to its end.
struct Opened<M> {
    to: Address,
    from: Option<ListenerId>,
    tag: Option<Tag>,
    message: M,
}

impl<M> Opened<M> {
    #[inline]
    fn new(envelope: Envelope<M>, note: Extras) -> Self {
        Self { to: envelope.header.to(), from: note.from, tag: note.tag, message: envelope.message }
    }
}

impl<M, L> Router<M, L> {
    pub(crate) fn new(limits: Limits, lane_capacity: usize) -> Self {
        Self {
            lanes: Lanes::new(lane_capacity),
            state: State::default(),
            listeners: Listeners::default(),
            limits,
            faults: Faults::default(),
            tracer: None,
            journal: None,
            unwatched: limits.max_queued,
            unwatched_timers: limits.max_timers,
            blocks: Blocks::default(),
            spare: Vec::new(),
            mail_usage: PeakUsage::default(),
            timer_usage: PeakUsage::default(),
        }
    }

    /// Call after changing the limits, the tracer or the journal.
    pub(crate) fn reconfigure(&mut self) {
        let watched = self.tracer.is_some() || self.journal.is_some();
        self.unwatched = if watched { 0 } else { self.limits.max_queued };
        self.unwatched_timers = if watched { 0 } else { self.limits.max_timers };
    }

    /// Adds a step to the recording, if there is one.
    #[inline]
    pub(crate) fn record(&mut self, step: impl FnOnce(&Copier<M, L>) -> Step<M, L>) {
        if let Some(journal) = &mut self.journal {
            journal.push(step, &mut self.faults);
        }
    }

    /// Tells the trace, if there is one, which round of the frame it is: 0 for none.
    #[inline]
    pub(crate) fn trace_moment(&mut self, round: u32) {
        if let Some(tracer) = &mut self.tracer {
            tracer.set_moment(self.state.frame, round);
        }
    }

    /// The note for an envelope that is new to the bus.
    #[inline]
    fn first_note(&mut self, envelope: &Envelope<M>) -> Extras {
        let tag = self.tracer.as_mut().map(|tracer| tracer.new_tag());
        Extras { tag, ..Extras::blank(envelope.header.sender()) }
    }

    #[inline]
    fn trace(&mut self, to: Address, note: &Extras, message: &M, fate: impl FnOnce() -> Fate) {
        if let Some(tracer) = &mut self.tracer {
            tracer.record((note.tag, note.from, to), message, fate(), &mut self.faults);
        }
    }

    #[cold]
    fn trace_opened(&mut self, opened: &Opened<M>, fate: Fate) {
        let note = Extras { tag: opened.tag, ..Extras::blank(opened.from) };
        self.trace(opened.to, &note, &opened.message, || fate);
    }

    /// Drops a message that is cancelled, merged, or dead and not worth keeping.
    #[inline(always)]
    fn discard(&mut self, opened: Opened<M>, fate: Fate) {
        self.count(&opened, fate);
        self.faults.discard(opened.message);
    }

    #[inline(always)]
    fn count(&mut self, opened: &Opened<M>, fate: Fate) {
        self.tally(fate);
        if self.tracer.is_some() {
            self.trace_opened(opened, fate);
        }
    }

    #[inline(always)]
    fn tally(&mut self, fate: Fate) {
        let tally = &mut self.state.tally;
        match fate {
            Fate::Cancelled => tally.cancelled += 1,
            Fate::Merged => tally.merged += 1,
            Fate::Dead(_) => tally.dead += 1,
            _ => unreachable!("only the end of a message is counted here"),
        }
    }

    #[cold]
    fn bury(&mut self, opened: Opened<M>, reason: DeadReason) {
        if self.state.dead_letters.len() >= self.limits.max_dead_letters {
            return self.discard(opened, Fate::Dead(reason));
        }
        self.count(&opened, Fate::Dead(reason));
        let Opened { to, from, message, .. } = opened;
        self.state.dead_letters.push(DeadLetter { to, from, message, reason });
    }

    /// Call after replacing the state, which may be larger than any before it.
    pub(crate) fn restored(&mut self) {
        self.mail_usage.note(self.state.queue.len());
        self.forget_tags();
    }

    /// Makes the queued mail and the timers new to the trace.
    pub(crate) fn forget_tags(&mut self) {
        if let Some(tracer) = &mut self.tracer {
            tracer.forget_timers();
            tracer.set_moment(self.state.frame, 0);
            self.state.queue.notes.iter_mut().for_each(|note| note.tag = None);
        }
    }

    /// Ends a window of drains, and gives back the memory that it did not need. True if it did,
    /// and the drain's own buffers should go too.
    #[cold]
    pub(crate) fn end_window(&mut self) -> bool {
        let state = &mut self.state;
        self.lanes.end_window();
        state.inboxes.end_window();
        state.topics.shrink();
        let (capacity, peak) = state.timers.take_usage();
        self.timer_usage.note(peak);
        self.timer_usage.set_high(capacity);
        // Compacting moves every timer in one frame, so it waits until they are few.
        let compacted = self.timer_usage.should_shrink_below(TIMER_FLOOR_BYTES, 8);
        if compacted {
            state.timers.compact();
        }
        let shrink = self.mail_usage.should_shrink(PeakUsage::FLOOR);
        if shrink {
            state.queue.shrink();
            self.listeners.removed.shrink_to_fit();
            (self.blocks, self.spare) = (Blocks::default(), Vec::new());
        }
        shrink || compacted
    }
}
