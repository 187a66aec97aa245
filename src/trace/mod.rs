//! What happened to each message: the [`Trace`], the [`Names`] that it shows, and the [`Actor`] of a cancel.
//!
//! Start with [`Bus::start_trace`](crate::Bus::start_trace) and [`Bus::set_name`](crate::Bus::set_name).

mod actor;
mod describe;
mod event;
mod mermaid;
mod query;
mod rewinds;
mod ring;
mod text;
mod tracer;

use std::sync::Arc;

use crate::{MessageId, Topic};
use ring::Ring;

pub use crate::names::{NameClash, Named, Names};
pub use actor::Actor;
pub(crate) use describe::{Describe, MessageType};
pub(crate) use event::CodeName;
pub use event::{Fate, Outcome, TraceEvent};
pub use mermaid::Mermaid;
pub(crate) use rewinds::Rewinds;
pub(crate) use tracer::Tracer;

/// The latest events on a bus, from [`Bus::start_trace`](crate::Bus::start_trace) on.
///
/// It is the same under every [`Dispatch`](crate::Dispatch). It has no index: each query takes
/// time in proportion to the events that it holds.
///
/// With the `serde` feature it can be saved, with its names, and loaded without the game's types.
///
/// ```
/// # use std::time::Duration;
/// # use tickbus::{Bus, Topic};
/// let mut bus: Bus<u32> = Bus::new();
/// bus.start_trace(100);
/// bus.send(Topic::new(1), 7);
/// bus.drain(Duration::ZERO);
///
/// let lines: Vec<String> = bus.trace().unwrap().events().map(|event| event.to_string()).collect();
/// assert_eq!(lines, [
///     "frame 0: #1 7 from outside to topic 0x1: sent",
///     "frame 1, round 1: #1 7 from outside to topic 0x1: dead, no subscribers",
/// ]);
/// ```
#[derive(Debug)]
pub struct Trace {
    pub(crate) events: Ring,
    pub(crate) capacity: usize,
    pub(crate) forgotten: u64,
    /// The newest message that has lost an event. Whatever sent it, or an older one, is lost too.
    pub(crate) horizon: Option<MessageId>,
    pub(crate) names: Names,
    pub(crate) rewinds: Rewinds,
}

/// The clone keeps the names as they are now.
impl Clone for Trace {
    fn clone(&self) -> Self {
        let (events, rewinds) = (self.events.clone(), self.rewinds.clone());
        Self { events, names: self.names.clone(), rewinds, ..*self }.detached()
    }
}

impl PartialEq for Trace {
    fn eq(&self, other: &Self) -> bool {
        let counts = |trace: &Self| (trace.capacity, trace.forgotten, trace.horizon);
        counts(self) == counts(other)
            && self.events().eq(other.events())
            && self.names.to_table() == *other.names.read()
    }
}

impl Eq for Trace {}

impl Trace {
    fn new(capacity: usize, names: Names) -> Self {
        let (events, rewinds) = Default::default();
        Self { events, capacity, forgotten: 0, horizon: None, names, rewinds }
    }

    /// Gives it a copy of the names, in place of the bus's own.
    pub(crate) fn detached(mut self) -> Self {
        self.names = Names::from_table(self.names.to_table());
        self.events.slots_mut().iter_mut().for_each(|event| event.names = self.names.clone());
        self
    }

    /// The place for a new event, which has to be filled in. `None` if the capacity is 0.
    #[inline(always)]
    fn next_slot(&mut self, message: MessageId) -> Option<&mut TraceEvent> {
        if self.events.len() < self.capacity {
            return Some(self.add_slot(message));
        }
        let oldest = self.events.rotate();
        let lost = oldest.as_ref().map_or(message, |event| event.message);
        (self.forgotten, self.horizon) = (self.forgotten + 1, self.horizon.max(Some(lost)));
        oldest
    }

    #[inline(never)]
    fn add_slot(&mut self, message: MessageId) -> &mut TraceEvent {
        self.events.push(TraceEvent {
            frame: 0,
            round: 0,
            message,
            cause: None,
            from: None,
            from_entity: None,
            to: Topic(0).into(),
            fate: Fate::Sent,
            text: Arc::default(),
            key: None,
            actor: None,
            message_type: None,
            function: None,
            names: self.names.clone(),
        })
    }

    pub(crate) fn capacity(&self) -> usize {
        self.capacity
    }

    /// Counts events that were never made, as there was no room for them.
    pub(crate) fn forget(&mut self, events: u64, newest: Option<MessageId>) {
        self.forgotten += events;
        self.horizon = self.horizon.max(newest);
    }

    /// The events that are kept, oldest first.
    ///
    /// ```
    /// # use tickbus::{Bus, Fate, Topic};
    /// let mut bus: Bus<u32> = Bus::new();
    /// bus.start_trace(100);
    /// bus.send(Topic::new(1), 7);
    /// assert!(bus.trace().unwrap().events().map(|event| event.fate).eq([Fate::Sent]));
    /// ```
    pub fn events(&self) -> impl DoubleEndedIterator<Item = &TraceEvent> + ExactSizeIterator {
        self.events.range(0..self.events.len())
    }

    /// How many older events were dropped to keep to the capacity.
    ///
    /// ```
    /// # use tickbus::{Bus, Topic};
    /// let mut bus: Bus<u32> = Bus::new();
    /// bus.start_trace(2);
    /// (0..5).for_each(|n| bus.send(Topic::new(1), n));
    /// assert_eq!(bus.trace().unwrap().forgotten(), 3);
    /// ```
    #[must_use]
    pub fn forgotten(&self) -> u64 {
        self.forgotten
    }

    /// The names that it shows: those of its bus, as they were when the trace was stopped, cloned or saved.
    ///
    /// ```
    /// # use tickbus::{Bus, Topic};
    /// let mut bus: Bus<u32> = Bus::new();
    /// bus.set_name(Topic::new(1), "audio")?;
    /// bus.start_trace(100);
    /// assert_eq!(bus.stop_trace().unwrap().names().show(Topic::new(1)), r#"topic "audio""#);
    /// # Ok::<(), tickbus::trace::NameClash>(())
    /// ```
    #[must_use]
    pub fn names(&self) -> &Names {
        &self.names
    }

    /// The whole trace as a sequence diagram.
    ///
    /// ```
    /// # use tickbus::{Bus, Topic};
    /// let mut bus: Bus<u32> = Bus::new();
    /// bus.start_trace(100);
    /// bus.offer(Topic::new(1), 7);
    /// let diagram = bus.trace().unwrap().mermaid().to_string();
    /// assert!(diagram.ends_with("p0--xp1: 7 (dead, no subscribers)\n"));
    /// ```
    pub fn mermaid(&self) -> Mermaid<'_> {
        Mermaid::new(self.events())
    }
}
