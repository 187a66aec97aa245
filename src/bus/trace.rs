//! Turning the trace on and off, and the names that it shows.

use std::fmt::Debug;

use crate::trace::{Describe, NameClash, Named, Names};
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
        self.core.start_trace(capacity, Describe::Debug(M::fmt));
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
        self.core.start_trace(capacity, Describe::Custom(describe));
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
        self.core.set_tracer(None).map(|tracer| tracer.trace.detached())
    }

    /// Registers the name that the trace and dead letters show for a topic, a key, a listener, an
    /// inbox or an entity. A blank name removes the one that it has.
    ///
    /// Once there is any name, a topic or a key without one is flagged as unregistered, which gives
    /// away a misspelling. So is a [local id](crate::ListenerId::local), once any of those has a name.
    ///
    /// Names are no part of the state: no snapshot, checksum or recording has them, and a restore
    /// leaves them alone. They also apply to what is already in the trace.
    ///
    /// # Errors
    ///
    /// If it has another name, which it keeps. That finds two constants with one number.
    ///
    /// ```
    /// use std::time::Duration;
    /// use tickbus::{Bus, Topic};
    ///
    /// let mut bus: Bus<u32> = Bus::new();
    /// bus.set_name(Topic::named("audio"), "audio")?;
    /// bus.send(Topic::named("audio"), 1);
    /// bus.send(Topic::named("audoi"), 2);
    /// bus.drain(Duration::ZERO);
    ///
    /// let dead = bus.take_dead_letters();
    /// assert_eq!(dead[0].to_string(), r#"1 to topic "audio": no subscribers"#);
    /// assert!(dead[1].to_string().ends_with("(unregistered): no subscribers"));
    /// assert!(bus.set_name(Topic::named("audio"), "sound").is_err());
    /// # Ok::<(), tickbus::trace::NameClash>(())
    /// ```
    pub fn set_name(&mut self, named: impl Into<Named>, name: &str) -> Result<(), NameClash> {
        self.core.names().register(named.into(), name)
    }

    /// The [names](Self::set_name), to write an address or a key as the trace does.
    ///
    /// ```
    /// # use tickbus::Bus;
    /// let mut bus: Bus<u32> = Bus::new();
    /// let scores = bus.add_inbox();
    /// bus.set_name(scores, "scores")?;
    /// assert_eq!(bus.names().show(scores), r#"listener 0v1 "scores""#);
    /// # Ok::<(), tickbus::trace::NameClash>(())
    /// ```
    #[must_use]
    pub fn names(&self) -> &Names {
        self.core.names()
    }
}
