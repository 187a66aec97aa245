//! Where a journal writes: a recording with clones of the listeners, or with what the game saves
//! of them.

use std::any::{Any, type_name};

use super::{Command, Recording, Step, Steps};
use crate::mail::Envelope;
use crate::state::{BusState, Limits, Listeners, Origin, Results};
use crate::{ListenerId, Snapshot};

/// The state that a restore has led to.
pub(super) type Restored<'a, M, L> = (&'a BusState<M, L>, &'a Results<M>, Origin);

/// A bus does not ask `Clone` of its types, and does not know what its listeners are saved as. So
/// the tape keeps the functions that need either.
pub(super) struct Tape<M, L> {
    /// Stays empty if there is a `saving`.
    pub(super) clones: Recording<M, L>,
    saving: Option<Saving>,
    pub(super) push_sends: fn(&mut Self, &[Envelope<M>]),
    pub(super) push_command: fn(&mut Self, &Command<M, L>, &Listeners<L>),
    pub(super) push_restore: fn(&mut Self, Restored<'_, M, L>),
    pub(super) push_hash: fn(&mut Self, u64),
}

/// A `Recording<M, S>`, and the function that makes an `S` of a listener.
///
/// A `dyn FnMut` that named `L` would make whatever a listener borrows have to outlive the bus.
struct Saving {
    recording: Box<dyn Any + Send>,
    save: Box<dyn Any + Send>,
    /// The name of `S`.
    saved_as: &'static str,
}

impl<M, L> Tape<M, L> {
    pub(super) fn of_clones(start: Snapshot<M, L>, limits: Limits) -> Self
    where
        M: Clone,
        L: Clone,
    {
        Self {
            clones: Recording::new(start, limits),
            saving: None,
            push_sends: |tape, mail| tape.clones.steps.push_sends(mail),
            push_command: |tape, command, _| {
                push(&mut tape.clones.steps, command.copy_with(|_, listener| listener.clone()));
            },
            push_restore: |tape, (state, results, origin)| {
                let snapshot = Snapshot { state: state.clone(), results: results.clone(), origin };
                tape.clones.steps.push(Step::Restore(Box::new(snapshot)));
            },
            push_hash: |tape, hash| tape.clones.steps.push(Step::Hash(hash)),
        }
    }

    pub(super) fn of_saved<S, F>(start: Snapshot<M, S>, limits: Limits, save: F) -> Self
    where
        M: Clone + Send + Sync + 'static,
        S: Send + 'static,
        F: FnMut(ListenerId, &L) -> S + Send + 'static,
    {
        let recording = Box::new(Recording::new(start, limits));
        Self {
            clones: Recording::new(Snapshot::default(), limits),
            saving: Some(Saving { recording, save: Box::new(save), saved_as: type_name::<S>() }),
            push_sends: |tape, mail| tape.downcast::<S, F>().0.push_sends(mail),
            push_command: |tape, command, listeners| {
                let (steps, save) = tape.downcast::<S, F>();
                push(steps, command.copy_with(|fixed, new| save(listeners.next_id(fixed), new)));
            },
            push_restore: |tape, (state, results, origin)| {
                let (steps, save) = tape.downcast::<S, F>();
                let snapshot =
                    Snapshot { state: state.map(save), results: results.clone(), origin };
                steps.push(Step::Restore(Box::new(snapshot)));
            },
            push_hash: |tape, hash| tape.downcast::<S, F>().0.push(Step::Hash(hash)),
        }
    }

    fn downcast<S: 'static, F: 'static>(&mut self) -> (&mut Steps<M, S>, &mut F)
    where
        M: 'static,
    {
        let typed = self.saving.as_mut().and_then(|Saving { recording, save, .. }| {
            recording.downcast_mut::<Recording<M, S>>().zip(save.downcast_mut())
        });
        let (recording, save) = typed.expect("the tape was made with these types");
        (&mut recording.steps, save)
    }

    /// The name of the type that the listeners are saved as, unless they are cloned.
    pub(super) fn saved_as(&self) -> Option<&'static str> {
        self.saving.as_ref().map(|saving| saving.saved_as)
    }

    pub(super) fn saves_as<S: 'static>(&self) -> bool
    where
        M: 'static,
    {
        self.saving.as_ref().is_some_and(|saving| saving.recording.is::<Recording<M, S>>())
    }

    /// Ask [`saves_as`](Self::saves_as) first.
    pub(super) fn into_saved<S: 'static>(self) -> Recording<M, S>
    where
        M: 'static,
    {
        *self.saving.and_then(|saving| saving.recording.downcast().ok()).expect("the caller asked")
    }
}

#[inline(always)]
fn push<M, S>(steps: &mut Steps<M, S>, command: Command<M, S>) {
    let step = steps.pack(command);
    steps.push(step);
}
