//! The queue: letters, and due timers that are held over.

use std::collections::{BTreeMap, BTreeSet};

use super::{Addressed, Convert, Keyed};
use crate::mail::{Deadline, Envelope, Extras, Hold, Marks, Waiting};
use crate::save::dropped::Place;
use crate::save::error::{LoadError, ensure, refuse};
use crate::save::fields::{Added, List, Maybe, Number};
use crate::state::BusState;
use crate::{Clock, TimerId};

saved! {
    #[derive(Hash)]
    pub(crate) enum Queued<M> {
        Mail {
            key: Maybe<Keyed>,
            deadline: Added<4, Maybe<SavedDeadline>>,
            urgent: Added<5, bool>,
            letter: Addressed<M>,
        },
        /// A due timer that is held over.
        Occurrence { timer: TimerId, due: Number, urgent: Added<5, bool> },
    }

    /// See [`Deadline`].
    #[derive(Clone, Copy, Hash)]
    pub(crate) struct SavedDeadline {
        /// `None` for the bus's time.
        clock: Maybe<Clock>,
        at: Number,
        frame: Number,
    }
}

impl<'a, M> Queued<&'a M> {
    /// The urgent entries are first.
    pub(super) fn list<L>(BusState { queue, timers, .. }: &'a BusState<M, L>) -> List<Self> {
        let urgent =
            queue.iter_urgent(|hold| timers.is_held(hold)).map(|entry| Self::of(entry, true));
        urgent
            .chain(queue.iter(|hold| timers.is_held(hold)).map(|entry| Self::of(entry, false)))
            .collect()
    }

    fn of(entry: Waiting<(&'a Envelope<M>, Extras)>, urgent: bool) -> Self {
        let urgent = Added(urgent);
        let (envelope, extras) = match entry {
            Waiting::Mail(letter) => letter,
            Waiting::Timer(Hold { id, due, .. }) => {
                return Self::Occurrence { timer: id, due: Number(due), urgent };
            }
        };
        assert!(extras.firing().is_none(), "a timer that has fired is in the next round");
        let Marks { key, deadline } = extras.marks();
        let deadline = deadline.map(|Deadline { clock, at, frame }| SavedDeadline {
            clock: clock.added().into(),
            at: Number(at),
            frame: Number(frame),
        });
        Self::Mail {
            key: key.map(|(key, keep)| Keyed::of(key, keep)).into(),
            deadline: Added(deadline.into()),
            urgent,
            letter: Addressed::sent_by(extras.from, envelope),
        }
    }
}

impl<M> Queued<M> {
    pub(super) fn convert<C: Convert<M>>(
        self,
        with: &mut C,
        dropped: &BTreeSet<TimerId>,
    ) -> Result<Option<Queued<C::Message>>, C::Error> {
        Ok(match self {
            Self::Mail { key, deadline, urgent, letter } => {
                let letter = letter.convert(Place::Queue, with)?;
                letter.map(|letter| Queued::Mail { key, deadline, urgent, letter })
            }
            Self::Occurrence { timer, due, urgent } => {
                (!dropped.contains(&timer)).then_some(Queued::Occurrence { timer, due, urgent })
            }
        })
    }

    /// `clocks` has those of the timers that are held over.
    pub(super) fn load<L>(
        self,
        BusState { queue, timers, .. }: &mut BusState<M, L>,
        clocks: &BTreeMap<TimerId, Clock>,
    ) -> Result<(), LoadError> {
        match self {
            Self::Mail { key, deadline, urgent, letter } => {
                let deadline = deadline.0.get().map(|SavedDeadline { clock, at, frame }| {
                    Deadline { clock: clock.get().unwrap_or(Clock::BUS), at: at.0, frame: frame.0 }
                });
                if let Some(Deadline { clock, .. }) = deadline {
                    ensure!(
                        timers.now_on(clock).is_some(),
                        "a letter expires on unknown {clock:?}"
                    );
                }
                let detail = Marks::new(key.get().map(Keyed::load), deadline).detail();
                let extras = Extras { detail, ..Extras::blank(letter.from.load()) };
                queue.push_letter(letter.load(), extras, urgent.0);
            }
            Self::Occurrence { timer: id, due, urgent } => {
                let Some(&clock) = clocks.get(&id) else {
                    refuse!("{id:?} is held over, but is not pending");
                };
                queue.push_held(Hold { id, clock, due: due.0, ticket: 0 }, urgent.0);
            }
        }
        Ok(())
    }
}
