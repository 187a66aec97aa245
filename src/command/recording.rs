//! A snapshot, and everything that came from outside after it.

use std::fmt;

use super::{Step, Steps};
use crate::Snapshot;
use crate::state::Limits;

/// A run of a bus, which a [`Replay`](crate::Replay) repeats state for state.
///
/// It holds a starting snapshot, the limits, and in order all that came from outside: the owner's
/// calls, and what each drain took in from the lanes, with its time step. So a replay does not depend
/// on how the original's threads raced.
///
/// It cannot hold the world lent to a drain, changes made through [`get_mut`](crate::Bus::get_mut),
/// `iter_mut` or `par_iter_mut`, or anything else that a handler reads from outside the bus. If a
/// `Clone` panics while a step is being recorded, the recording ends before that step. See
/// [`may_be_incomplete`](Self::may_be_incomplete).
///
/// It grows only with what comes from outside. A send costs its message, and a
/// [`run_for`](crate::Bus::run_for) costs the same however many drains it makes. A restore costs no
/// copy if its snapshot was taken during the recording, unless it holds a change that the recording
/// lacks. Any other snapshot is copied the first time that it is restored. A recording from
/// [`start_recording_with`](crate::Bus::start_recording_with) copies the state at every restore.
///
/// With the `serde` feature it can be saved and loaded, like a [`Snapshot`].
///
/// ```
/// # use std::time::Duration;
/// # use tickbus::{Bus, Replay};
/// let mut bus: Bus<u32> = Bus::new();
/// let inbox = bus.add_inbox();
/// bus.start_recording();
/// bus.producer().send(inbox, 7).unwrap();
/// bus.drain(Duration::from_millis(16));
/// let recording = bus.stop_recording().unwrap();
///
/// let mut replay = Replay::new(&recording, Bus::new());
/// while replay.step().is_some() {}
/// assert_eq!(replay.bus().checksum(), bus.checksum());
/// ```
#[derive(Clone)]
pub struct Recording<M, L = ()> {
    pub(crate) start: Snapshot<M, L>,
    pub(crate) limits: Limits,
    pub(crate) steps: Steps<M, L>,
    pub(crate) may_be_incomplete: bool,
}

impl<M, L> Recording<M, L> {
    pub(super) fn new(start: Snapshot<M, L>, limits: Limits) -> Self {
        Self { start, limits, steps: Steps::default(), may_be_incomplete: false }
    }

    /// The state in which the recording begins.
    ///
    /// ```
    /// # use std::time::Duration;
    /// # use tickbus::{Bus};
    /// let mut bus: Bus<u32> = Bus::new();
    /// bus.drain(Duration::ZERO);
    /// bus.start_recording();
    /// bus.drain(Duration::from_millis(16));
    /// let recording = bus.stop_recording().unwrap();
    /// assert_eq!(recording.start().frame(), 1);
    /// ```
    #[must_use]
    pub fn start(&self) -> &Snapshot<M, L> {
        &self.start
    }

    /// The number of drains recorded, with each that a [`run_for`](crate::Bus::run_for) made.
    ///
    /// ```
    /// # use std::time::Duration;
    /// # use tickbus::{Bus};
    /// let mut bus: Bus<u32> = Bus::new();
    /// bus.start_recording();
    /// bus.drain(Duration::from_millis(16));
    /// let recording = bus.stop_recording().unwrap();
    /// assert_eq!(recording.drains(), 1);
    /// ```
    #[must_use]
    pub fn drains(&self) -> usize {
        let drains = self.steps.iter().0.map(|step| match *step {
            Step::Drain(_) => 1,
            Step::RunDrains(count) => usize::try_from(count).unwrap_or(usize::MAX),
            _ => 0,
        });
        drains.fold(0, usize::saturating_add)
    }

    /// Whether the bus may have changed in a way that the recording lacks, so that a replay can differ.
    ///
    /// That is so if [`get_mut`](crate::Bus::get_mut), `iter_mut` or `par_iter_mut` lent out a
    /// listener, or if a `Clone` panicked and ended the recording early. It is also true for a file
    /// in format version 1, which does not say. What handlers read from outside the bus is not noticed.
    ///
    /// ```
    /// # use tickbus::Bus;
    /// let mut bus: Bus<(), u32> = Bus::new();
    /// let score = bus.add(0);
    /// bus.start_recording();
    /// *bus.get_mut(score).unwrap() += 1;
    /// assert!(bus.stop_recording().unwrap().may_be_incomplete());
    /// ```
    #[must_use]
    pub fn may_be_incomplete(&self) -> bool {
        self.may_be_incomplete
    }
}

impl<M, L> fmt::Debug for Recording<M, L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Recording")
            .field("start", &self.start)
            .field("drains", &self.drains())
            .finish_non_exhaustive()
    }
}
