//! How a replay makes the bus's listeners out of what its recording holds.

use std::any::Any;

use super::Core;
use crate::{ListenerId, Snapshot};

/// The game's function is erased for the same reason as in `tape.rs`.
type Erased = dyn Any + Send;

/// Makes listeners of type `L` from the `S` in a recording.
pub(super) struct Loader<M, L, S> {
    load: Box<Erased>,
    listener: fn(&mut Erased, ListenerId, &S) -> L,
    restore: fn(&mut Erased, &mut Core<M, L>, &Snapshot<M, S>),
}

impl<M: Clone, L: Clone> Loader<M, L, L> {
    pub(super) fn of_clones() -> Self {
        Self {
            load: Box::new(()),
            listener: |_, _, listener| listener.clone(),
            restore: |_, core, snapshot| core.restore(snapshot),
        }
    }
}

impl<M: Clone, L, S> Loader<M, L, S> {
    pub(super) fn new<F: FnMut(ListenerId, &S) -> L + Send + 'static>(load: F) -> Self {
        Self {
            load: Box::new(load),
            listener: |load, id, saved| downcast::<F>(load)(id, saved),
            restore: |load, core, snapshot| core.restore_with(snapshot, downcast::<F>(load)),
        }
    }

    pub(super) fn listener(&mut self, id: ListenerId, saved: &S) -> L {
        (self.listener)(&mut *self.load, id, saved)
    }

    pub(super) fn restore(&mut self, core: &mut Core<M, L>, snapshot: &Snapshot<M, S>) {
        (self.restore)(&mut *self.load, core, snapshot);
    }
}

fn downcast<F: 'static>(load: &mut Erased) -> &mut F {
    load.downcast_mut().expect("the loader was made with this type")
}
