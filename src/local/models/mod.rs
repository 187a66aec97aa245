//! Receivers under loom, on the stand-ins of the [lanes' models](crate::lane::models).

mod receiving;
mod waking;

use std::time::Duration;

use loom::thread;

use super::{Locals, Receiver, RecvError};
use crate::lane::Lanes;
use crate::lane::models::model;
use crate::state::BusState;
use crate::util::Faults;
use crate::{Address, ListenerId, Mail};

const ID: ListenerId = ListenerId::local("receiver");
const ROOMY: usize = 100;

/// The parts of a bus that a receiver meets, in the order that a bus drops them.
struct Owner<M> {
    lanes: Lanes<M>,
    locals: Locals<M>,
    faults: Faults,
}

fn open<M>(capacity: usize) -> (Owner<M>, Receiver<M>) {
    let (lanes, mut locals) = (Lanes::new(ROOMY), Locals::default());
    let receiver = locals.add_receiver(ID, capacity, lanes.hub()).unwrap();
    (Owner { lanes, locals, faults: Faults::default() }, receiver)
}

impl<M> Owner<M> {
    fn begin_drain(&mut self) {
        self.locals.begin_drain(&BusState::<M, ()>::default(), &mut None);
    }

    /// A round in which the receiver is sent these.
    fn round(&mut self, messages: impl IntoIterator<Item = M>) {
        for message in messages {
            self.locals.give(ID, mail(ID, message), (None, &mut None));
        }
        self.locals.flush(&mut self.faults);
    }
}

fn mail<M>(to: impl Into<Address>, message: M) -> Mail<M> {
    let (from, due) = (Some(ListenerId::fixed(0)), Duration::ZERO.into());
    Mail { to: to.into(), from, due, frame: 0, message }
}

/// The messages that `receive` returns before its first error.
fn collect<M>(mut receive: impl FnMut() -> Result<Mail<M>, RecvError>) -> Vec<M> {
    std::iter::from_fn(|| receive().ok()).map(|mail| mail.message).collect()
}
