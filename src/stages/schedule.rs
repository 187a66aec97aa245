//! Starting timers.

use super::Ledger;
use super::ledger::Opened;
use crate::mail::{Envelope, Extras, Keep, Options, Queue, Start};
use crate::retime::Speed;
use crate::state::BusState;
use crate::timer::{Listed, Nearby, Pace, Place, Special, Timers, Timing};
use crate::{Address, Clock, DeadReason, Fate, Key, Letter, Time, TimerId};

/// The parts that a timer's start, change or end can change.
pub(crate) struct Scheduler<'a, M> {
    pub(super) timers: &'a mut Timers<M>,
    pub(super) queue: &'a mut Queue<M>,
    pub(super) ledger: &'a mut Ledger<M>,
}

/// Why a delayed letter does not become a timer of its own.
enum Refusal {
    Ends(Fate),
    /// It is to refresh or stack on the timer with its key. This is when it would have been due.
    Joins(u64),
}

impl<'a, M> Scheduler<'a, M> {
    #[inline(always)]
    pub(crate) fn new<L>(state: &'a mut BusState<M, L>, ledger: &'a mut Ledger<M>) -> Self {
        Self { timers: &mut state.timers, queue: &mut state.queue, ledger }
    }

    /// Makes a timer of a delayed letter, unless it is merged or refused.
    #[inline(always)]
    pub(super) fn start(&mut self, id: TimerId, envelope: Envelope<M>, options: &Options<M>) {
        let extras = self.ledger.first_extras(&envelope, options.used_key());
        match self.admit(&envelope, options) {
            Ok(when) => self.insert((id, when), envelope, options, extras),
            Err(refusal) => self.refuse(envelope, options, extras, refusal),
        }
    }

    /// Starts a timer with a copy of the message, and returns the envelope if it is to be sent.
    #[inline(never)]
    pub(super) fn start_cooldown(
        &mut self,
        id: TimerId,
        envelope: Envelope<M>,
        options: &Options<M>,
    ) -> Option<Envelope<M>> {
        let extras = self.ledger.first_extras(&envelope, options.used_key());
        let when = match self.admit(&envelope, options) {
            Ok(when) => when,
            Err(refusal) => {
                self.refuse(envelope, options, extras, refusal);
                return None;
            }
        };
        let copy = options
            .clone_message
            .and_then(|clone| self.ledger.faults.guard(|| clone(&envelope.message)));
        if let Some(message) = copy {
            self.insert((id, when), Envelope { header: envelope.header, message }, options, extras);
        }
        Some(envelope)
    }

    #[inline(always)]
    fn insert(
        &mut self,
        (id, (clock, due)): (TimerId, (Clock, u64)),
        envelope: Envelope<M>,
        options: &Options<M>,
        extras: Extras,
    ) {
        if options.repeats {
            self.timers.clone_message = options.clone_message;
        }
        let (period, key) = (options.repeats.then_some(options.period), options.used_key());
        let mut timing = Timing { id, clock, due, period, key };
        if let Some(owner) = options.owner() {
            self.timers.owners.insert(id, owner);
        }
        if options.may_be_special() || self.timers.specials.speeds().len() > 0 {
            timing.due = self.note_special(timing, options);
        }
        if let (Some(tracer), Some(tag)) = (&mut self.ledger.tracer, extras.tag) {
            tracer.remember_timer(id, tag);
            tracer.with_key(tag, key);
            let fate = Fate::Scheduled { timer: id, due: Time::join(clock, timing.due) };
            self.ledger.trace(&envelope, &extras, fate);
        }
        self.timers.insert(timing, Place::Wheel, envelope);
    }

    /// Notes what is special about a new timer. Returns its due time at its owner's speed.
    #[inline(never)]
    fn note_special(&mut self, timing: Timing, options: &Options<M>) -> u64 {
        let (due, pace) = at_owners_speed(self.timers, (timing.clock, timing.due), options);
        self.timers.specials.set(timing.id, Special { pace, ..Special::of(options) });
        due
    }

    #[inline(always)]
    fn refuse(
        &mut self,
        envelope: Envelope<M>,
        options: &Options<M>,
        extras: Extras,
        refusal: Refusal,
    ) {
        match refusal {
            Refusal::Ends(Fate::Dead(reason)) => {
                self.ledger.dead_letter(Opened::new(envelope, extras), reason)
            }
            Refusal::Ends(fate) => self.ledger.discard(Opened::new(envelope, extras), fate),
            Refusal::Joins(due) => self.join(envelope, options, extras, due),
        }
    }

    /// Ends the timer that a letter replaces, if any. Returns the letter's clock and due time.
    #[inline(always)]
    fn admit(
        &mut self,
        envelope: &Envelope<M>,
        options: &Options<M>,
    ) -> Result<(Clock, u64), Refusal> {
        let when =
            when(self.timers, options).map_err(|reason| Refusal::Ends(Fate::Dead(reason)))?;
        if options.times == 0 && options.repeats {
            return Err(Refusal::Ends(Fate::Cancelled));
        }
        if options.equal.is_some()
            && is_duplicate_at(self.timers, self.ledger, (envelope, options), when)
        {
            return Err(Refusal::Ends(Fate::Merged));
        }
        let to = || envelope.header.to();
        match options.keep {
            Some(Keep::First) if self.is_key_taken(to(), options.key) => {
                return Err(Refusal::Ends(Fate::Merged));
            }
            Some(Keep::First) | None => {}
            Some(Keep::Refresh | Keep::Stack) if self.can_join(to(), options, when.0) => {
                return Err(Refusal::Joins(when.1));
            }
            Some(Keep::Latest | Keep::Refresh | Keep::Stack) => {
                let old = self.timers.end_key(to(), options.key);
                self.discard(old, Some(options.key), Fate::Merged);
            }
        }
        if self.timers.len() >= self.ledger.limits.max_timers {
            return Err(Refusal::Ends(Fate::Dead(DeadReason::TooManyTimers)));
        }
        Ok(when)
    }

    /// A cooldown whose span has passed is ended here, as no drain may have come by since.
    #[inline]
    fn is_key_taken(&mut self, to: Address, key: Key) -> bool {
        if self.timers.specials.is_empty() {
            return self.timers.key_due(to, key).is_some();
        }
        let Some(Listed { timing, special, .. }) = self.timers.get_by_key(to, key) else {
            return false;
        };
        let is_over = special.is_cooldown && timing.due <= self.now(timing.clock);
        if is_over && let Some(ended) = self.timers.end(timing.id) {
            self.ledger.forget_timer(ended.id, ended.envelope.message);
        }
        !is_over
    }

    pub(super) fn now(&self, clock: Clock) -> u64 {
        self.timers.now_on(clock).expect("a timer's clock exists")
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
fn when<M>(timers: &Timers<M>, options: &Options<M>) -> Result<(Clock, u64), DeadReason> {
    let clock = options.clock().ok_or(DeadReason::MixedClocks)?;
    let now = timers.now_on(clock).ok_or(DeadReason::NoClock)?;
    Ok((clock, options.due(now)))
}

/// The due time and the pace of a new timer that would be `due` then at normal speed.
#[inline(never)]
fn at_owners_speed<M>(
    timers: &Timers<M>,
    (clock, due): (Clock, u64),
    options: &Options<M>,
) -> (u64, Option<Pace>) {
    let now = timers.now_on(clock).expect("a timer's clock exists");
    let owner = timers.specials.speed_of(options.owner());
    let mut pace = Pace::until(due, now);
    if options.start == Start::At {
        pace = pace.reaching(due, owner);
    }
    let rate = Speed::NORMAL.rate(owner);
    (pace.due(rate), Some(pace).filter(|pace| !pace.is_plain(rate)))
}

/// Whether a delayed letter is unique, and a pending timer is like it.
pub(crate) fn is_duplicate<M>(
    timers: &mut Timers<M>,
    ledger: &mut Ledger<M>,
    letter: &Letter<M>,
) -> bool {
    let Letter { envelope, options } = letter;
    when(timers, options)
        .is_ok_and(|when| is_duplicate_at(timers, ledger, (envelope, options), when))
}

#[inline(never)]
fn is_duplicate_at<M>(
    timers: &mut Timers<M>,
    Ledger { faults, is_hashable, .. }: &mut Ledger<M>,
    (envelope, options): (&Envelope<M>, &Options<M>),
    (clock, mut due): (Clock, u64),
) -> bool {
    let Some(equal) = options.equal else { return false };
    if options.owner().is_some() {
        // A timer that stands still has no due time to be near.
        if Speed::NORMAL.rate(timers.specials.speed_of(options.owner())) == 0 {
            return false;
        }
        due = at_owners_speed(timers, (clock, due), options).0;
    }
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
