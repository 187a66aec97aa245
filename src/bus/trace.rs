//! Turning the trace on and off.

use std::fmt::Debug;

use crate::trace::{Describe, Tracer};
use crate::{Bus, Trace};

/// # Tracing
impl<M: Send + Sync + 'static, L> Bus<M, L> {
    /// Starts a [`Trace`] that keeps the latest `capacity` events, in place of any that is under way.
    ///
    /// Each event has the start of its message's `Debug` text.
    pub fn start_trace(&mut self, capacity: usize)
    where
        M: Debug,
    {
        self.trace_by(capacity, Describe::Debug(M::fmt));
    }

    /// Like [`start_trace`](Self::start_trace), with each message's text from `describe`.
    pub fn start_trace_with(&mut self, capacity: usize, describe: fn(&M) -> String) {
        self.trace_by(capacity, Describe::Custom(describe));
    }

    fn trace_by(&mut self, capacity: usize, describe: Describe<M>) {
        self.router.tracer = Some(Box::new(Tracer::new(capacity, describe)));
        self.router.forget_tags();
        self.router.reconfigure();
    }

    /// The trace so far, if one is under way.
    #[must_use]
    pub fn trace(&self) -> Option<&Trace> {
        self.router.tracer.as_ref().map(|tracer| &tracer.trace)
    }

    /// Ends the trace and returns it, if one is under way.
    pub fn stop_trace(&mut self) -> Option<Trace> {
        let tracer = self.router.tracer.take()?;
        self.router.reconfigure();
        Some(tracer.trace)
    }
}
