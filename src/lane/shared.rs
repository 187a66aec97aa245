//! What the two ends of a lane share.

use std::sync::Arc;

use super::buffers::Buffers;
use super::pipe::Head;
use super::signals::Signals;
use super::sync::{Consumer, Handoff, TryLock};
use super::{CloneItem, Placed, Writer};
use crate::mail::Envelope;

pub(super) struct Lane<M> {
    pub(super) signals: Signals,
    /// The producer's rank and the lane's serial number, which order the lanes.
    pub(super) place: (u64, u64),
    /// Set if what it brings is to be taken in again after a rollback.
    pub(super) redelivery: Option<CloneItem<M>>,
    /// The thread that allocated this, with the first ring and the pipe's first segment.
    pub(super) opened_by: u64,
    /// The bus locks this only to receive. The producer locks it only if the lane is empty or
    /// closed, so the bus never finds it locked when it has messages to deliver.
    pub(super) heads: TryLock<Option<Heads<M>>>,
    /// The producer's buffers, once it has set `DONE`.
    pub(super) buffers: Handoff<Buffers<M>>,
    /// The lane that was opened after this one, once the hub has counted it.
    pub(super) next: Handoff<Arc<Lane<M>>>,
    /// The empty allocation of a dropped [`BoxedWriter`](super::BoxedWriter).
    pub(super) writer_box: crate::util::TryLock<Vec<Writer<M>>>,
}

/// The receiving ends of a lane's queues.
pub(super) struct Heads<M> {
    /// It lasts as long as the lane, so that it is freed with the rest of what the opener allocated.
    pub(super) first_ring: Consumer<Envelope<M>>,
    pub(super) later_ring: Option<Consumer<Envelope<M>>>,
    pub(super) items: Head<Placed<M>>,
}

impl<M> Heads<M> {
    #[inline]
    pub(super) fn ring(&mut self) -> &mut Consumer<Envelope<M>> {
        self.later_ring.as_mut().unwrap_or(&mut self.first_ring)
    }
}
