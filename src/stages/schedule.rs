//! Starting and ending timers.

use super::Ledger;
use super::ledger::Opened;
use crate::lane::Lanes;
use crate::mail::{Envelope, Extras, Keep, Queue};
use crate::state::BusState;
use crate::timer::{Ended, Nearby, Place, Timers, Timing};
use crate::{Address, Clock, DeadReason, Fate, Letter, Time, TimerId};

/// The parts that a timer's start or end can change.
pub(crate) struct Scheduler<'a, M> {
    timers: &'a mut Timers<M>,
    queue: &'a mut Queue<M>,
    ledger: &'a mut Ledger<M>,
}

impl<'a, M> Scheduler<'a, M> {
    #[inline(always)]
    pub(crate) fn new<L>(state: &'a mut BusState<M, L>, ledger: &'a mut Ledger<M>) -> Self {
        Self { timers: &mut state.timers, queue: &mut state.queue, ledger }
    }

    /// Makes a timer of a delayed letter, unless it is merged or refused.
    #[inline(always)]
    pub(super) fn start(&mut self, id: TimerId, letter: Letter<M>) {
        match letter.options.only_delay() {
            Some(delay)
                if self.timers.len() < self.ledger.limits.max_timers
                    && !self.ledger.is_tracing() =>
            {
                start_plain(self.timers, id, delay, letter.envelope);
            }
            _ => self.start_checked(id, letter),
        }
    }

    #[inline(never)]
    fn start_checked(&mut self, id: TimerId, letter: Letter<M>) {
        let extras = self.ledger.first_extras(&letter.envelope);
        let (clock, due) = match self.admit(&letter) {
            Ok(when) => when,
            Err(Fate::Dead(reason)) => {
                return self.ledger.dead_letter(Opened::new(letter.envelope, extras), reason);
            }
            Err(fate) => return self.ledger.discard(Opened::new(letter.envelope, extras), fate),
        };
        let Letter { envelope, options } = letter;
        if let (Some(tracer), Some(tag)) = (&mut self.ledger.tracer, extras.tag) {
            tracer.remember_timer(id, tag);
            self.ledger.trace(
                &envelope,
                &extras,
                Fate::Scheduled { timer: id, due: Time::join(clock, due) },
            );
        }
        if options.repeat.is_some() {
            self.timers.clone_message = options.repeat;
        }
        if let Some(owner) = options.owner {
            self.timers.owners.insert(id, owner);
        }
        let period = options.repeat.map(|_| options.period);
        let key = options.keep.map(|_| options.key);
        self.timers.insert(Timing { id, clock, due, period, key }, Place::Wheel, envelope);
    }

    /// Ends the timer that `letter` replaces, if any. Returns the letter's clock and due time, or its
    /// fate if it cannot become a timer.
    #[inline]
    fn admit(&mut self, letter: &Letter<M>) -> Result<(Clock, u64), Fate> {
        let when = when(self.timers, letter).map_err(Fate::Dead)?;
        let options = &letter.options;
        if options.equal.is_some() && is_duplicate(self.timers, self.ledger, letter) {
            return Err(Fate::Merged);
        }
        match options.keep {
            Some(Keep::First) if self.timers.key_due(letter.to(), options.key).is_some() => {
                return Err(Fate::Merged);
            }
            Some(Keep::Latest) => {
                let old = self.timers.end_key(letter.to(), options.key);
                self.discard(old, Fate::Merged);
            }
            Some(Keep::First) | None => {}
        }
        if self.timers.len() >= self.ledger.limits.max_timers {
            return Err(Fate::Dead(DeadReason::TooManyTimers));
        }
        Ok(when)
    }

    /// Cancels a timer that is pending or still in its lane. False if it is neither.
    #[inline]
    pub(crate) fn cancel(&mut self, lanes: &mut Lanes<M>, id: TimerId) -> bool {
        let ended = self.timers.end(id);
        self.discard(ended, Fate::Cancelled) || lanes.withdraw(id)
    }

    /// False if `owner` has no timers.
    pub(super) fn cancel_owned(&mut self, owner: Address) -> bool {
        let timers = self.timers.owners.timers_of(owner);
        for &id in &timers {
            let ended = self.timers.end(id);
            self.discard(ended, Fate::Cancelled);
        }
        !timers.is_empty()
    }

    /// Counts and drops a timer that was ended early. False if there was none.
    #[inline(always)]
    pub(super) fn discard(&mut self, ended: Option<Ended<M>>, fate: Fate) -> bool {
        let Some(ended) = ended else { return false };
        if ended.held == 0 && !self.ledger.is_tracing() {
            self.ledger.count(fate);
            self.ledger.faults.discard(ended.envelope.message);
        } else {
            let opened = self.open_ended(ended);
            self.ledger.discard(opened, fate);
        }
        true
    }

    /// Takes a timer that has ended out of the queue and the trace, and returns its message.
    #[inline(never)]
    pub(super) fn open_ended(&mut self, Ended { id, envelope, held }: Ended<M>) -> Opened<M> {
        if held > 0 {
            self.queue.forget_held(held, |id| self.timers.is_held(id));
        }
        let tag = self.ledger.tracer.as_mut().map(|tracer| tracer.timer_tag(id, false));
        let extras = Extras { tag, ..Extras::blank(envelope.header.sender()) };
        Opened::new(envelope, extras)
    }
}

/// The fast path: a delay on the bus's time, with no other option, no trace, and room to spare.
#[inline(always)]
pub(crate) fn start_plain<M>(
    timers: &mut Timers<M>,
    id: TimerId,
    delay: u64,
    envelope: Envelope<M>,
) {
    let due = timers.now().saturating_add(delay);
    let timing = Timing { id, clock: Clock::BUS, due, period: None, key: None };
    timers.insert(timing, Place::Wheel, envelope);
}

#[inline]
fn when<M>(timers: &Timers<M>, letter: &Letter<M>) -> Result<(Clock, u64), DeadReason> {
    let clock = letter.options.clock().ok_or(DeadReason::MixedClocks)?;
    let now = timers.now_on(clock).ok_or(DeadReason::NoClock)?;
    Ok((clock, letter.options.due(now)))
}

/// Whether a delayed letter is unique, and a pending timer is like it.
#[inline]
pub(crate) fn is_duplicate<M>(
    timers: &mut Timers<M>,
    ledger: &mut Ledger<M>,
    letter: &Letter<M>,
) -> bool {
    let Ledger { faults, is_hashable, .. } = ledger;
    let Letter { envelope, options } = letter;
    let (Some(equal), Ok((clock, due))) = (options.equal, when(timers, letter)) else {
        return false;
    };
    let nearby = Nearby { header: envelope.header, clock, due, window: options.window_on(clock) };
    let hash = options.hash.map(|hash| {
        // Equal messages panic alike, so they still get one hash.
        let mut hash = |message: &M| {
            if is_hashable(message) { faults.guard(|| hash(message)).unwrap_or(0) } else { 0 }
        };
        timers.hash_messages(&mut hash);
        hash(&envelope.message)
    });
    let equal = |other: &M| faults.guard(|| equal(other, &envelope.message)) == Some(true);
    match hash {
        Some(hash) => timers.has_hashed_duplicate(nearby, hash, equal),
        None => timers.has_duplicate(nearby, equal),
    }
}
