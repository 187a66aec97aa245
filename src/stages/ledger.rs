//! Counting and tracing what happens to messages, and keeping the dead letters.

use super::HashRound;
use crate::mail::{Envelope, Extras, Tag};
use crate::state::{Limits, Results};
use crate::trace::{Actor, MessageType, Names, Tracer};
use crate::util::Faults;
use crate::{Address, DeadLetter, DeadReason, Fate, Key, ListenerId, TimerId};

/// The limits that messages are held to, and the account of what became of them.
pub(crate) struct Ledger<M> {
    pub(crate) results: Results<M>,
    pub(crate) limits: Limits,
    pub(crate) faults: Faults,
    pub(crate) tracer: Option<Box<Tracer<M>>>,
    /// Whether a drain is past its intake, so that what is sent now can be delivered in this frame.
    pub(super) is_draining: bool,
    /// False for a message whose `Hash` would only panic, on a bus of many types.
    pub(crate) is_hashable: fn(&M) -> bool,
    /// Set if deliveries are hashed.
    pub(crate) hash_round: Option<HashRound<M>>,
    pub(crate) names: Names,
    pub(crate) message_type: MessageType<M>,
}

/// A message out of its envelope, on the way to an inbox, the dead letters or its drop.
pub(super) struct Opened<M> {
    pub(super) to: Address,
    pub(super) from: Option<ListenerId>,
    pub(super) tag: Option<Tag>,
    pub(super) message: M,
}

impl<M> Opened<M> {
    #[inline]
    pub(super) fn new(Envelope { header, message }: Envelope<M>, extras: Extras) -> Self {
        Self { to: header.to(), from: extras.from, tag: extras.tag, message }
    }
}

impl<M> Ledger<M> {
    pub(crate) fn new(limits: Limits) -> Self {
        let (results, faults, names) = Default::default();
        Self {
            results,
            limits,
            faults,
            tracer: None,
            is_draining: false,
            is_hashable: |_| true,
            hash_round: None,
            names,
            message_type: |_| None,
        }
    }

    #[inline]
    pub(crate) fn is_tracing(&self) -> bool {
        self.tracer.is_some()
    }

    #[inline]
    pub(super) fn trace_capacity(&self) -> Option<usize> {
        self.tracer.as_ref().map(|tracer| tracer.trace.capacity())
    }

    /// How many more dead letters would leave anything behind but a count.
    #[inline]
    pub(super) fn refused_worth_keeping(&self) -> usize {
        let room = self.limits.max_dead_letters.saturating_sub(self.results.dead_letters.len());
        room.max(self.trace_capacity().unwrap_or(0))
    }

    /// Counts dead letters that were never made, or were dropped at once.
    #[cold]
    pub(super) fn count_unseen_dead(&mut self, letters: u64) {
        self.results.next_report.dead += letters;
        if let Some(tracer) = &mut self.tracer {
            tracer.trace.forget(letters, None);
        }
    }

    /// Tells the trace, if there is one, the frame and its round: 0 for none.
    #[inline]
    pub(crate) fn set_moment(&mut self, frame: u64, round: u32) {
        if let Some(tracer) = &mut self.tracer {
            tracer.set_moment(frame, round);
        }
    }

    /// Moves the count of panics into the report, where a snapshot holds it.
    #[inline]
    pub(super) fn count_panics(&mut self) {
        self.results.next_report.panicked += self.faults.take_count();
    }

    /// Tells the trace, if there is one, whose requests come next. Returns whose came before.
    #[inline]
    pub(crate) fn set_actor(&mut self, actor: Actor) -> Actor {
        self.tracer.as_mut().map_or(actor, |tracer| std::mem::replace(&mut tracer.actor, actor))
    }

    /// The extras for an envelope that is new to the bus. The key is for the trace.
    #[inline]
    pub(super) fn first_extras(&mut self, envelope: &Envelope<M>, key: Option<Key>) -> Extras {
        let tag = self.tracer.as_mut().map(|tracer| tracer.new_tag(key));
        Extras { tag, ..Extras::blank(envelope.header.sender()) }
    }

    pub(super) fn open_new(&mut self, envelope: Envelope<M>, key: Option<Key>) -> Opened<M> {
        let extras = self.first_extras(&envelope, key);
        Opened::new(envelope, extras)
    }

    /// Opens a letter that leaves the queue for no round.
    #[inline]
    pub(super) fn open_queued(&mut self, envelope: Envelope<M>, mut extras: Extras) -> Opened<M> {
        if let Some(tracer) = &mut self.tracer {
            let tag = extras.tag.unwrap_or_else(|| tracer.late_tag());
            let key = tracer.take_key(&extras);
            extras.tag = Some(tracer.with_key(tag, key));
        }
        Opened::new(envelope, extras)
    }

    #[inline]
    pub(super) fn trace(&mut self, envelope: &Envelope<M>, extras: &Extras, fate: Fate) {
        if let Some(tracer) = &mut self.tracer {
            let about = (extras.tag, extras.from, envelope.header.to());
            tracer.record(about, (&envelope.message, None), fate, &mut self.faults);
        }
    }

    #[inline]
    pub(super) fn trace_opened(&mut self, opened: &Opened<M>, fate: Fate) {
        if let Some(tracer) = &mut self.tracer {
            let about = (opened.tag, opened.from, opened.to);
            tracer.record(about, (&opened.message, None), fate, &mut self.faults);
        }
    }

    #[inline(always)]
    pub(super) fn count(&mut self, fate: Fate) {
        let report = &mut self.results.next_report;
        match fate {
            Fate::Cancelled => report.cancelled += 1,
            Fate::Merged => report.merged += 1,
            Fate::Dead(_) => report.dead += 1,
            _ => unreachable!("only the end of a message is counted here"),
        }
    }

    /// Drops a message that is cancelled, merged, or dead and not worth keeping.
    #[inline(always)]
    pub(super) fn discard(&mut self, opened: Opened<M>, fate: Fate) {
        self.count(fate);
        self.trace_opened(&opened, fate);
        self.faults.discard(opened.message);
    }

    /// Like [`discard`](Self::discard), and the trace says that `by` asked for it.
    #[inline(never)]
    pub(super) fn discard_by(&mut self, opened: Opened<M>, fate: Fate, by: Option<Actor>) {
        self.discard(opened, fate);
        if let Some(tracer) = &mut self.tracer {
            tracer.set_asker(by);
        }
    }

    /// Drops a timer that its receiver has cancelled or replaced in this round.
    #[inline(never)]
    pub(super) fn discard_muted(&mut self, opened: Opened<M>, fate: Fate) {
        let by = self.tracer.as_ref().and_then(|tracer| tracer.muted_by(opened.tag));
        self.discard_by(opened, fate, by);
    }

    /// Drops the message of a timer that has run its course without a last delivery.
    pub(super) fn forget_timer(&mut self, id: TimerId, message: M) {
        if let Some(tracer) = &mut self.tracer {
            tracer.forget_timer(id);
        }
        self.faults.discard(message);
    }

    /// Takes the dead letters, and gives them the names to show.
    pub(crate) fn take_dead_letters(&mut self) -> Vec<DeadLetter<M>> {
        let mut letters = std::mem::take(&mut self.results.dead_letters);
        for letter in &mut letters {
            letter.names.0 = Some((self.names.clone(), (self.message_type)(&letter.message)));
        }
        letters
    }

    #[cold]
    pub(super) fn dead_letter(&mut self, opened: Opened<M>, reason: DeadReason) {
        if self.results.dead_letters.len() >= self.limits.max_dead_letters {
            return self.discard(opened, Fate::Dead(reason));
        }
        self.count(Fate::Dead(reason));
        self.trace_opened(&opened, Fate::Dead(reason));
        let Opened { to, from, message, .. } = opened;
        self.results.dead_letters.push(DeadLetter::new(to, from, message, reason));
    }
}
