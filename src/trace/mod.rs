//! What happened to each message.

mod event;
mod tracer;

use std::collections::VecDeque;

pub use event::{Event, Fate, MessageId};
pub(crate) use tracer::{Describe, Tracer};

/// The latest events on a bus, from [`Bus::start_trace`](crate::Bus::start_trace) on.
///
/// It is the same under every [`Dispatch`](crate::Dispatch).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Trace {
    events: VecDeque<Event>,
    capacity: usize,
    forgotten: u64,
}

impl Trace {
    fn new(capacity: usize) -> Self {
        Self { events: VecDeque::new(), capacity, forgotten: 0 }
    }

    fn push(&mut self, event: Event) {
        self.events.push_back(event);
        if self.events.len() > self.capacity {
            self.events.pop_front();
            self.forgotten += 1;
        }
    }

    /// The events that are kept, oldest first.
    pub fn events(&self) -> impl DoubleEndedIterator<Item = &Event> + ExactSizeIterator {
        self.events.iter()
    }

    /// How many older events were dropped to keep to the capacity.
    #[must_use]
    pub fn forgotten(&self) -> u64 {
        self.forgotten
    }
}
