//! What happened to each message.

mod event;
mod mermaid;
mod query;
mod text;
mod tracer;

use std::collections::VecDeque;

use crate::MessageId;

pub use event::{Fate, Outcome, TraceEvent};
pub use mermaid::Mermaid;
pub(crate) use tracer::{Describe, Tracer};

/// The latest events on a bus, from [`Bus::start_trace`](crate::Bus::start_trace) on.
///
/// It is the same under every [`Dispatch`](crate::Dispatch). It has no index: each query takes
/// time in proportion to the events that it holds.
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
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Trace {
    events: VecDeque<TraceEvent>,
    capacity: usize,
    forgotten: u64,
    /// The newest message that has lost an event. Whatever sent it, or an older one, is lost too.
    horizon: Option<MessageId>,
}

impl Trace {
    fn new(capacity: usize) -> Self {
        Self { events: VecDeque::new(), capacity, forgotten: 0, horizon: None }
    }

    #[inline(always)]
    fn push(&mut self, event: TraceEvent) {
        self.events.push_back(event);
        if self.events.len() > self.capacity {
            self.horizon = self.horizon.max(self.events.front().map(|event| event.message));
            self.events.pop_front();
            self.forgotten += 1;
        }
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
        self.events.iter()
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
