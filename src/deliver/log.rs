//! One delivery, and the record that a thread keeps of its deliveries.

use std::panic::{self, AssertUnwindSafe};

use super::View;
use crate::mail::{Envelope, Firing, Outbox};
use crate::state::{Slot, Stamp};
use crate::util::{Panic, Set};
use crate::{Address, Context, Key, Listener, ListenerId, TimerId, Topic};

/// Something that a listener no longer wants from this round.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Mute {
    Topic(Topic),
    Timer(TimerId),
    CancelledKey(Key),
    ReplacedKey(Key),
}

pub(crate) type Mutes = Set<(ListenerId, Mute)>;

/// One possible delivery.
#[derive(Clone, Copy)]
pub(crate) struct Target {
    pub(crate) position: u64,
    pub(crate) envelope: usize,
    pub(crate) listener: ListenerId,
}

/// A delivery that is going ahead.
pub(super) struct Call<'a, M> {
    pub(super) position: u64,
    pub(super) me: ListenerId,
    pub(super) message: &'a M,
    pub(super) from: Option<ListenerId>,
    pub(super) firing: Option<&'a Firing>,
}

/// A position at which no handler was called, for the owner to deal with after the round.
#[derive(Clone, Copy)]
pub(crate) struct Undelivered {
    pub(crate) position: u64,
    pub(crate) envelope: usize,
    pub(crate) reason: Reason,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reason {
    /// There is nobody at the address.
    Nobody,
    /// This receiver is gone or has unsubscribed. A topic's others may not have.
    Missed,
    Inbox(ListenerId, u32),
    Cancelled,
    Replaced,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Outcome {
    Handled,
    Unhandled,
    Panicked,
}

/// Ties what a handler put in the outbox to its call.
#[derive(Clone, Copy)]
pub(crate) struct CallRecord {
    pub(crate) target: Target,
    pub(crate) outcome: Outcome,
    /// The lengths of the outbox's mail and requests when the call began.
    pub(crate) start: (usize, usize),
}

/// Every list here is in the order of positions.
#[derive(Default)]
pub(crate) struct RoundLog {
    pub(crate) undelivered: Vec<Undelivered>,
    pub(crate) calls: Vec<CallRecord>,
    pub(crate) panics: Vec<(u64, Panic)>,
    pub(crate) unhandled: u64,
    pub(super) mutes: Mutes,
}

impl RoundLog {
    #[inline]
    pub(crate) fn clear(&mut self) {
        self.undelivered.clear();
        self.calls.clear();
        self.unhandled = 0;
        if !self.mutes.is_empty() {
            self.mutes.clear();
        }
    }

    pub(super) fn note_undelivered(&mut self, position: u64, envelope: usize, reason: Reason) {
        self.undelivered.push(Undelivered { position, envelope, reason });
    }

    /// Delivers to the occupant of `slot`, or notes why not. True if it was handled.
    ///
    /// With `record`, the call gets a [`CallRecord`] if it adds to the outbox or is traced.
    #[inline(always)]
    pub(super) fn visit<M, C: ?Sized, L: Listener<M, C>>(
        &mut self,
        view: &View<'_, M, C>,
        outbox: &mut Outbox<M>,
        slot: Option<&mut Slot<L>>,
        target: Target,
        record: bool,
    ) -> bool {
        let Envelope { header, message } = &view.mail[target.envelope];
        let (from, firing) = header.source(view.extras);
        let reason = match slot {
            Some(Slot::Listener(stamp, listener)) if stamp.accepts(target.listener) => {
                if let Some(reason) = self.muted(target.listener, header.to(), firing) {
                    reason
                } else {
                    let start = outbox.lengths();
                    let Target { position, listener: me, .. } = target;
                    let call = Call { position, me, message, from, firing };
                    let outcome = self.call(view, outbox, stamp, listener, call);
                    if record && (view.traced || start != outbox.lengths()) {
                        self.calls.push(CallRecord { target, outcome, start });
                    }
                    return outcome == Outcome::Handled;
                }
            }
            Some(&mut Slot::Inbox(stamp, inbox)) if stamp.accepts(target.listener) => {
                Reason::Inbox(target.listener, inbox)
            }
            _ => Reason::Missed,
        };
        self.note_undelivered(target.position, target.envelope, reason);
        false
    }

    #[inline]
    pub(super) fn has_mutes(&self) -> bool {
        !self.mutes.is_empty()
    }

    /// Why `me` no longer wants a message, if it has muted it.
    #[inline]
    pub(super) fn muted(
        &self,
        me: ListenerId,
        to: Address,
        firing: Option<&Firing>,
    ) -> Option<Reason> {
        if self.has_mutes() { self.find_mute(me, to, firing) } else { None }
    }

    #[inline(never)]
    fn find_mute(&self, me: ListenerId, to: Address, firing: Option<&Firing>) -> Option<Reason> {
        let has = |mute: Mute| self.mutes.contains(&(me, mute));
        if let Address::Topic(topic) = to {
            return has(Mute::Topic(topic)).then_some(Reason::Missed);
        }
        let &Firing { id, key, .. } = firing?;
        if has(Mute::Timer(id)) || key.is_some_and(|key| has(Mute::CancelledKey(key))) {
            return Some(Reason::Cancelled);
        }
        has(Mute::ReplacedKey(key?)).then_some(Reason::Replaced)
    }

    #[inline(always)]
    pub(super) fn call<M, C: ?Sized, L: Listener<M, C>>(
        &mut self,
        view: &View<'_, M, C>,
        outbox: &mut Outbox<M>,
        stamp: &mut Stamp,
        listener: &mut L,
        Call { position, me, message, from, firing }: Call<'_, M>,
    ) -> Outcome {
        let mutes = &mut self.mutes;
        let mut cx =
            Context { me, from, firing, position, timers_set: 0, view, stamp, outbox, mutes };
        // Catching costs nothing until a panic happens.
        match panic::catch_unwind(AssertUnwindSafe(|| listener.on_message(message, &mut cx))) {
            Ok(true) => Outcome::Handled,
            Ok(false) => {
                self.unhandled += 1;
                Outcome::Unhandled
            }
            Err(panic) => self.keep_panic(position, panic),
        }
    }

    #[cold]
    fn keep_panic(&mut self, position: u64, panic: Panic) -> Outcome {
        self.panics.push((position, panic));
        Outcome::Panicked
    }
}
