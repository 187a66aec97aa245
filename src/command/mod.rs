//! Every change that comes from outside the handlers, as a value, and the one path that applies it.
//!
//! [`Core`] owns the parts of a bus. Code outside this folder can read them, and changes them only
//! through its methods. While a recording runs, those lead to [`Core::execute`], where it is made; only
//! plain mail is recorded apart, in runs. Otherwise plain timers and taking mail have shortcuts too.

mod delivery_hash;
mod drain;
mod execute;
mod final_timeline;
mod inspection;
mod journal;
mod kinds;
mod loader;
mod marks;
mod player;
mod recording;
mod restore;
mod steps;
mod tape;
mod timeline;
mod trace;
#[cfg(feature = "serde")]
mod wiring;

use std::sync::atomic::AtomicUsize;

use crate::deliver::Spawner;
use crate::lane::Lanes;
use crate::local::{Locals, Receiver};
use crate::stages::{DrainScratch, Ledger};
use crate::state::{BusState, Limits, Listeners, Results, new_identity};
use crate::trace::Tracer;
use crate::{AddError, EntityId, Inbox, Letter, ListenerId};

pub(crate) use execute::Reply;
pub(crate) use inspection::Settings;
use journal::Journal;
pub(crate) use kinds::Command;
pub(crate) use player::{Player, Replayed};
pub use recording::Recording;
pub(crate) use steps::{Step, Steps};
use timeline::Timeline;

pub(crate) struct Core<M, L> {
    /// First, so that producers are told of the end before any listener is dropped.
    lanes: Lanes<M>,
    /// No part of the state, so nothing about them is a command.
    locals: Locals<M>,
    state: BusState<M, L>,
    ledger: Ledger<M>,
    journal: Option<Box<Journal<M, L>>>,
    timeline: Timeline,
    scratch: DrainScratch<M>,
    /// While the queue is shorter than this, a send is only a push. It is zero under a trace, and
    /// when a recording must see the next send at once, so one comparison covers all three. It is
    /// atomic only because a snapshot, which borrows the bus, clears it.
    fast_path_limit: AtomicUsize,
    /// The same for a plain timer and the number that are pending. It is zero for all of a recording.
    timer_fast_path_limit: usize,
    catch_panics: bool,
    /// Set if handlers may spawn.
    spawner: Option<Spawner<L>>,
    /// Tells this bus's snapshots from those of others. Never 0.
    identity: u64,
}

impl<M, L> Core<M, L> {
    pub(crate) fn new(
        limits: Limits,
        lane_capacity: usize,
        max_rollback: u64,
        catch_panics: bool,
        spawner: Option<Spawner<L>>,
    ) -> Self {
        Self {
            lanes: Lanes::new(lane_capacity),
            locals: Locals::default(),
            state: BusState::default(),
            ledger: Ledger::new(limits),
            journal: None,
            timeline: Timeline::new(max_rollback),
            scratch: DrainScratch::default(),
            fast_path_limit: limits.max_queued.into(),
            timer_fast_path_limit: limits.max_timers,
            catch_panics,
            spawner,
            identity: new_identity(),
        }
    }

    #[inline]
    pub(crate) fn state(&self) -> &BusState<M, L> {
        &self.state
    }

    pub(crate) fn results(&self) -> &Results<M> {
        &self.ledger.results
    }

    pub(crate) fn limits(&self) -> &Limits {
        &self.ledger.limits
    }

    pub(crate) fn lanes(&self) -> &Lanes<M> {
        &self.lanes
    }

    /// For the waker, which is no part of the state.
    pub(crate) fn lanes_mut(&mut self) -> &mut Lanes<M> {
        &mut self.lanes
    }

    pub(crate) fn locals(&self) -> &Locals<M> {
        &self.locals
    }

    pub(crate) fn locals_mut(&mut self) -> &mut Locals<M> {
        &mut self.locals
    }

    pub(crate) fn add_receiver(
        &mut self,
        id: ListenerId,
        capacity: usize,
    ) -> Result<Receiver<M>, AddError<()>> {
        self.locals.add_receiver(id, capacity, self.lanes.hub())
    }

    /// For changes to a listener's own fields, which no recording can hold.
    #[inline]
    pub(crate) fn listeners_mut(&mut self) -> &mut Listeners<L> {
        if let Some(journal) = self.journal.as_mut().filter(|_| self.state.listeners.len > 0) {
            journal.note_unrecorded_change();
        }
        &mut self.state.listeners
    }

    /// Like [`listeners_mut`](Self::listeners_mut), for one listener.
    #[inline]
    pub(crate) fn listener_mut(&mut self, id: ListenerId) -> Option<&mut L> {
        let listener = self.state.listeners.get_mut(id)?;
        if let Some(journal) = &mut self.journal {
            journal.note_unrecorded_change();
        }
        Some(listener)
    }

    /// Not a command, as it only tidies an index.
    pub(crate) fn inboxes_with_mail(&mut self) -> Vec<Inbox> {
        let mut inboxes = self.state.inboxes.with_mail();
        if self.timeline.is_followed {
            inboxes.extend(self.locals.inboxes_with_confirmed_mail());
            inboxes.sort_unstable();
            inboxes.dedup();
        }
        inboxes
    }

    /// Not a command, as it changes no result.
    pub(crate) fn reserve_timers<T>(&mut self, count: usize, like: &Letter<T>) {
        self.state.timers.reserve(count.min(self.ledger.limits.max_timers), &like.options);
    }

    /// Asks the next send to call the waker. False if there is something to drain already.
    pub(crate) fn prepare_to_sleep(&mut self) -> bool {
        let has_mail = self.state.has_mail() || self.locals.is_owed_any(&self.state.kept);
        !has_mail && !self.state.timers.any_due() && !self.will_redeliver() && self.lanes.arm()
    }

    pub(crate) fn tracer(&self) -> Option<&Tracer<M>> {
        self.ledger.tracer.as_deref()
    }

    /// Returns the tracer that it replaces.
    pub(crate) fn set_tracer(&mut self, tracer: Option<Tracer<M>>) -> Option<Box<Tracer<M>>> {
        let old = std::mem::replace(&mut self.ledger.tracer, tracer.map(Box::new));
        if let Some(&read) = self.lanes.hub().entity_sender.get() {
            self.set_entity_sender(read);
        }
        self.forget_tags();
        self.set_limits(self.ledger.limits);
        old
    }

    pub(crate) fn set_entity_sender(&mut self, read: fn(&M) -> Option<EntityId>) {
        self.lanes.hub().entity_sender.get_or_init(|| read);
        if let Some(tracer) = &mut self.ledger.tracer {
            tracer.entity_sender = read;
        }
    }

    pub(crate) fn set_is_hashable(&mut self, test: fn(&M) -> bool) {
        self.ledger.is_hashable = test;
    }

    /// Makes the queued mail and the timers new to the trace.
    fn forget_tags(&mut self) {
        if let Some(tracer) = &mut self.ledger.tracer {
            tracer.forget_tags();
            tracer.set_moment(self.state.counters.frame, 0);
            self.state.queue.forget_tags();
        }
    }

    /// Also call it after a trace or a recording starts or stops.
    fn set_limits(&mut self, limits: Limits) {
        let watched = self.ledger.is_tracing() || self.journal.is_some();
        self.ledger.limits = limits;
        *self.fast_path_limit.get_mut() = if watched { 0 } else { limits.max_queued };
        self.timer_fast_path_limit = if watched { 0 } else { limits.max_timers };
    }
}
