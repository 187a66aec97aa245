//! Frozen copies of the public types that version 1 held.

use std::time::Duration;

use serde::Deserialize;

use crate::{Clock, ListenerId, Topic};

frozen! {
    pub(super) enum Address {
        Listener(ListenerId),
        Topic(Topic),
    }

    pub(super) enum Time {
        Bus(Duration),
        Clock(Clock, u64),
    }
}

#[derive(Deserialize)]
pub(super) struct Mail<M> {
    pub(super) to: Address,
    pub(super) from: Option<ListenerId>,
    pub(super) due: Time,
    pub(super) frame: u64,
    pub(super) message: M,
}

#[derive(Deserialize)]
pub(super) struct Report {
    pub(super) delivered: u64,
    pub(super) unhandled: u64,
    pub(super) inboxed: u64,
    pub(super) dead: u64,
    pub(super) cancelled: u64,
    pub(super) merged: u64,
    pub(super) panicked: u64,
    pub(super) skipped: u64,
    pub(super) held_over: u64,
    pub(super) rounds: u64,
}

#[derive(Deserialize)]
pub(super) struct DeadLetter<M> {
    pub(super) to: Address,
    pub(super) from: Option<ListenerId>,
    pub(super) message: M,
    pub(super) reason: DeadReason,
}

frozen! {
    pub(super) enum DeadReason {
        NoListener,
        NoSubscribers,
        NoSender,
        QueueFull,
        TooManyTimers,
        InboxFull,
        NoClock,
        MixedClocks,
    }
}
