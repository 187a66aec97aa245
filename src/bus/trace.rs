//! Turning the trace on and off.

use std::fmt::Debug;

use crate::trace::{Describe, Tracer};
use crate::{Bus, Trace};

/// # Tracing
impl<M: Send + Sync + 'static, L> Bus<M, L> {
    /// Starts a [`Trace`] that keeps the latest `capacity` events, in place of any that is under way.
    ///
    /// Each event has the start of its message's `Debug` text. Starting reads the queued mail once.
    ///
    /// ```
    /// # use tickbus::{Bus, Topic};
    /// let mut bus: Bus<u32> = Bus::new();
    /// bus.start_trace(100);
    /// bus.send(Topic::new(1), 7);
    /// assert_eq!(&*bus.trace().unwrap().events().next().unwrap().text, "7");
    /// ```
    pub fn start_trace(&mut self, capacity: usize)
    where
        M: Debug,
    {
        self.core.set_tracer(Some(Tracer::new(capacity, Describe::Debug(M::fmt))));
    }

    /// Like [`start_trace`](Self::start_trace), with each message's text from `describe`.
    ///
    /// ```
    /// # use tickbus::{Bus, Topic};
    /// let mut bus: Bus<u32> = Bus::new();
    /// bus.start_trace_with(100, |gold| format!("{gold} gold"));
    /// bus.send(Topic::new(1), 7);
    /// assert_eq!(&*bus.trace().unwrap().events().next().unwrap().text, "7 gold");
    /// ```
    pub fn start_trace_with(&mut self, capacity: usize, describe: fn(&M) -> String) {
        self.core.set_tracer(Some(Tracer::new(capacity, Describe::Custom(describe))));
    }

    /// The trace so far, if one is under way.
    ///
    /// ```
    /// # use tickbus::{Bus};
    /// let mut bus: Bus<u32> = Bus::new();
    /// assert!(bus.trace().is_none());
    /// bus.start_trace(100);
    /// assert!(bus.trace().is_some());
    /// ```
    #[must_use]
    pub fn trace(&self) -> Option<&Trace> {
        self.core.tracer().map(|tracer| &tracer.trace)
    }

    /// Ends the trace and returns it, if one is under way.
    ///
    /// ```
    /// # use tickbus::{Bus, Topic};
    /// let mut bus: Bus<u32> = Bus::new();
    /// bus.start_trace(100);
    /// bus.send(Topic::new(1), 7);
    /// assert_eq!(bus.stop_trace().unwrap().events().len(), 1);
    /// assert!(bus.trace().is_none());
    /// ```
    pub fn stop_trace(&mut self) -> Option<Trace> {
        self.core.set_tracer(None).map(|tracer| tracer.trace)
    }
}
