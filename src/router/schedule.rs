//! Starting and ending timers.

use super::{Opened, Router};
use crate::mail::{Envelope, Extras, Keep, Post, Request, Waiting};
use crate::timer::{Ended, Place, Timing};
use crate::{Address, Clock, DeadReason, Fate, Key, Letter, Time, TimerId};

impl<M, L> Router<M, L> {
    #[inline(always)]
    pub(super) fn schedule(&mut self, id: TimerId, letter: Letter<M>) {
        match self.plain_delay(&letter) {
            Some(delay) => self.schedule_after(id, delay, letter.envelope),
            None => self.schedule_letter(id, letter),
        }
    }

    /// The letter's delay, if that is all that needs attention. Inlined, so that for a `send_after`
    /// the options are never built or read.
    #[inline(always)]
    pub(super) fn plain_delay(&self, letter: &Letter<M>) -> Option<u64> {
        letter.options.only_delay().filter(|_| self.state.timers.len() < self.unwatched_timers)
    }

    #[inline(always)]
    pub(super) fn schedule_after(&mut self, id: TimerId, delay: u64, envelope: Envelope<M>) {
        let due = self.state.timers.now().saturating_add(delay);
        let timing = Timing { id, clock: Clock::BUS, due, period: None, key: None };
        self.state.timers.insert(timing, Place::Wheel, envelope);
    }

    #[inline(never)]
    fn schedule_letter(&mut self, id: TimerId, letter: Letter<M>) {
        let note = self.first_note(&letter.envelope);
        let (clock, due) = match self.make_room(&letter) {
            Ok(when) => when,
            Err(fate) => return self.refuse(Opened::new(letter.envelope, note), fate),
        };
        let Letter { envelope, options } = letter;
        if let (Some(tracer), Some(tag)) = (&mut self.tracer, note.tag) {
            tracer.remember_timer(id, tag);
            let fate = Fate::Scheduled { timer: id, due: Time::join(clock, due) };
            self.trace(envelope.header.to(), &note, &envelope.message, || fate);
        }
        if options.repeat.is_some() {
            self.state.timers.clone_message = options.repeat;
        }
        let period = options.repeat.map(|_| options.period);
        let key = options.keep.map(|_| options.key);
        self.state.timers.insert(Timing { id, clock, due, period, key }, Place::Wheel, envelope);
    }

    /// The clock and due time of a letter that may become a timer, or else its fate.
    #[inline]
    fn make_room(&mut self, letter: &Letter<M>) -> Result<(Clock, u64), Fate> {
        let when = self.when(letter).map_err(Fate::Dead)?;
        let options = &letter.options;
        if options.equal.is_some() && self.is_duplicate(letter, when) {
            return Err(Fate::Merged);
        }
        match options.keep {
            Some(Keep::First) if self.state.timers.key_due(letter.to(), options.key).is_some() => {
                return Err(Fate::Merged);
            }
            Some(Keep::Latest) => {
                let old = self.state.timers.end_key(letter.to(), options.key);
                self.discard_timer(old, Fate::Merged);
            }
            Some(Keep::First) | None => {}
        }
        if self.state.timers.len() >= self.limits.max_timers {
            return Err(Fate::Dead(DeadReason::TooManyTimers));
        }
        Ok(when)
    }

    #[inline]
    fn when(&self, letter: &Letter<M>) -> Result<(Clock, u64), DeadReason> {
        let clock = letter.options.clock().ok_or(DeadReason::MixedClocks)?;
        let now = self.state.timers.now_on(clock).ok_or(DeadReason::NoClock)?;
        Ok((clock, letter.options.due(now)))
    }

    fn is_duplicate(&mut self, letter: &Letter<M>, when: (Clock, u64)) -> bool {
        let Letter { envelope, options } = letter;
        let Some(equal) = options.equal else { return false };
        let equal = |other: &M| self.faults.guard(|| equal(other, &envelope.message)) == Some(true);
        self.state.timers.has_duplicate(envelope.header, when, options.window_on(when.0), equal)
    }

    /// Replaces a unique letter's test with its outcome, which unlike a function can be saved.
    pub(super) fn fix_verdict(&mut self, request: &mut Request<M>) {
        if let Request::Post(Post { letter, id: Some(_) }) = request {
            let duplicate = self.when(letter).is_ok_and(|when| self.is_duplicate(letter, when));
            letter.options.equal = duplicate.then_some(|_, _| true);
        }
    }

    fn refuse(&mut self, opened: Opened<M>, fate: Fate) {
        match fate {
            Fate::Dead(reason) => self.bury(opened, reason),
            _ => self.discard(opened, fate),
        }
    }

    #[inline]
    pub(super) fn cancel(&mut self, id: TimerId) -> bool {
        let ended = self.state.timers.end(id);
        self.discard_timer(ended, Fate::Cancelled) || self.lanes.withdraw(id)
    }

    pub(super) fn cancel_key(&mut self, to: Address, key: Key) -> bool {
        let ended = self.state.timers.end_key(to, key);
        self.discard_timer(ended, Fate::Cancelled)
    }

    #[inline(always)]
    fn discard_timer(&mut self, ended: Option<Ended<M>>, fate: Fate) -> bool {
        let Some(ended) = ended else { return false };
        if ended.held == 0 && self.tracer.is_none() {
            self.tally(fate);
            self.faults.discard(ended.envelope.message);
        } else {
            let opened = self.close_timer(ended);
            self.discard(opened, fate);
        }
        true
    }

    /// Takes a timer that has ended out of the queue and the trace.
    #[inline(never)]
    pub(super) fn close_timer(&mut self, Ended { id, envelope, held }: Ended<M>) -> Opened<M> {
        if held > 0 {
            self.forget_held(held);
        }
        let tag = self.tracer.as_mut().map(|tracer| tracer.timer_tag(id, false));
        let note = Extras { tag, ..Extras::blank(envelope.header.sender()) };
        Opened::new(envelope, note)
    }

    /// The occurrences stay in the backlog, to be skipped, until such entries are the greater part.
    #[cold]
    fn forget_held(&mut self, occurrences: usize) {
        let (queue, timers) = (&mut self.state.queue, &self.state.timers);
        queue.backlog_live -= occurrences;
        if queue.backlog.len() > 2 * queue.backlog_live {
            queue.backlog.retain(|waiting| match waiting {
                Waiting::Mail(_) => true,
                Waiting::Timer { id, .. } => timers.is_held(*id),
            });
        }
    }
}
