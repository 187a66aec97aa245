//! Frozen copies of the public types that describe a drain's results.

use serde::{Deserialize, Serialize};

use super::Address;
use crate::ListenerId;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Report {
    pub(crate) delivered: u64,
    pub(crate) unhandled: u64,
    pub(crate) inboxed: u64,
    pub(crate) dead: u64,
    pub(crate) cancelled: u64,
    pub(crate) merged: u64,
    pub(crate) panicked: u64,
    pub(crate) skipped: u64,
    pub(crate) held_over: u64,
    pub(crate) rounds: u64,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct DeadLetter<M> {
    to: Address,
    from: Option<ListenerId>,
    message: M,
    reason: DeadReason,
}

saved! {
    enum DeadReason {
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

impl From<crate::Report> for Report {
    fn from(report: crate::Report) -> Self {
        Self {
            delivered: report.delivered,
            unhandled: report.unhandled,
            inboxed: report.inboxed,
            dead: report.dead,
            cancelled: report.cancelled,
            merged: report.merged,
            panicked: report.panicked,
            skipped: report.skipped,
            held_over: report.held_over,
            rounds: report.rounds,
        }
    }
}

impl From<Report> for crate::Report {
    fn from(report: Report) -> Self {
        Self {
            refused: 0,
            delivered: report.delivered,
            unhandled: report.unhandled,
            inboxed: report.inboxed,
            dead: report.dead,
            cancelled: report.cancelled,
            merged: report.merged,
            panicked: report.panicked,
            skipped: report.skipped,
            held_over: report.held_over,
            rounds: report.rounds,
        }
    }
}

impl<'a, M> DeadLetter<&'a M> {
    pub(crate) fn of(letter: &'a crate::DeadLetter<M>) -> Self {
        let reason = match letter.reason {
            crate::DeadReason::NoListener => DeadReason::NoListener,
            crate::DeadReason::NoSubscribers => DeadReason::NoSubscribers,
            crate::DeadReason::NoSender => DeadReason::NoSender,
            crate::DeadReason::QueueFull | crate::DeadReason::TooManyRequests => {
                DeadReason::QueueFull
            }
            crate::DeadReason::TooManyTimers => DeadReason::TooManyTimers,
            crate::DeadReason::InboxFull => DeadReason::InboxFull,
            crate::DeadReason::NoClock => DeadReason::NoClock,
            crate::DeadReason::MixedClocks => DeadReason::MixedClocks,
        };
        Self { to: letter.to.into(), from: letter.from, message: &letter.message, reason }
    }
}

impl<M> From<DeadLetter<M>> for crate::DeadLetter<M> {
    fn from(DeadLetter { to, from, message, reason }: DeadLetter<M>) -> Self {
        let reason = match reason {
            DeadReason::NoListener => crate::DeadReason::NoListener,
            DeadReason::NoSubscribers => crate::DeadReason::NoSubscribers,
            DeadReason::NoSender => crate::DeadReason::NoSender,
            DeadReason::QueueFull => crate::DeadReason::QueueFull,
            DeadReason::TooManyTimers => crate::DeadReason::TooManyTimers,
            DeadReason::InboxFull => crate::DeadReason::InboxFull,
            DeadReason::NoClock => crate::DeadReason::NoClock,
            DeadReason::MixedClocks => crate::DeadReason::MixedClocks,
        };
        Self { to: to.into(), from, message, reason }
    }
}
