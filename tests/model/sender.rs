//! The ways into a real lane.

use tickbus::{Batch, Bus, Letter, Producer, SendError, SharedProducer, TimerId};

use super::actor::{Actor, Msg, Sent};
use super::call::{Item, LaneKind};
use super::glue::{Form, post};

pub enum Sender {
    Single(Producer<Msg>),
    Shared(SharedProducer<Msg>),
}

/// Gives an item to a producer or a batch, and says whether there was room.
macro_rules! feed {
    ($sender:expr, $item:expr, $sent:expr) => {
        match $item {
            Item::Cancel(id) => $sender.cancel(id).map_err(|e| assert_full(e, |back| back == id)),
            Item::Retime(which, edit) => $sender
                .retime(which, edit.into())
                .map_err(|e| assert_full(e, |back| back == edit.into())),
            Item::Post(letter) => {
                let stamp = letter.message.stamp;
                let refused = |e: SendError<Msg>| assert_full(e, |back| back.stamp == stamp);
                post!(
                    $sender,
                    letter.clone(),
                    |r: Result<(), _>| r.map(|()| None).map_err(refused),
                    |r: Result<TimerId, _>| r.map(Some).map_err(refused),
                    |r: Result<_, SendError<Letter<Msg>>>| {
                        r.map_err(|e| assert_full(e, |back| back.message().stamp == stamp))
                    }
                )
                .map(|timer| $sent.push(letter.accepted(timer)))
            }
        }
        .is_ok()
    };
}

impl Sender {
    pub fn new(bus: &Bus<Msg, Actor>, kind: LaneKind) -> Self {
        match kind {
            LaneKind::Producer => Self::Single(bus.producer()),
            LaneKind::ProducerFromShared => Self::Single(bus.shared_producer().producer()),
            LaneKind::Shared => {
                let shared = bus.shared_producer();
                // Opens this thread's lane now, which fixes its place among the others.
                drop(shared.batch());
                Self::Shared(shared)
            }
        }
    }

    /// Adds the accepted sends to `sent`, and says for each item whether there was room.
    pub fn feed(&mut self, items: Vec<Item>, batch: bool, sent: &mut Vec<Sent>) -> Vec<bool> {
        let items = items.into_iter();
        let mut batch: Batch<'_, Msg> = match (self, batch) {
            (Self::Single(single), false) => {
                return items.map(|item| feed!(single, item, sent)).collect();
            }
            (Self::Shared(shared), false) => {
                return items.map(|item| feed!(shared, item, sent)).collect();
            }
            (Self::Single(single), true) => single.batch(),
            (Self::Shared(shared), true) => shared.batch(),
        };
        items.map(|item| feed!(batch, item, sent)).collect()
    }
}

fn assert_full<T>(error: SendError<T>, is_what_was_sent: impl FnOnce(T) -> bool) {
    assert!(error.is_full() && is_what_was_sent(error.into_inner()));
}
