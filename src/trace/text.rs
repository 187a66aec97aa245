//! Events as lines of text.

use std::fmt;

use super::{Actor, Fate, MessageId, Outcome, TraceEvent};
use crate::names::{Label, Named};
use crate::time::NEVER;
use crate::util::{OneLine, with_type};
use crate::{Address, Time};

/// One line, such as `frame 2, round 1: #5 Hit(3) from outside to listener 0v1: delivered`.
impl fmt::Display for TraceEvent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "frame {}", self.frame)?;
        if self.round > 0 {
            write!(f, ", round {}", self.round)?;
        }
        let show = |address: Address| self.label(address).to_string();
        let from = self.sender().map_or_else(|| OUTSIDE.into(), show);
        let text = with_type(&self.text, self.message_type());
        write!(f, ": {} {} from {from} to {}", self.message, OneLine(&text), show(self.to))?;
        if let Some(key) = self.key {
            write!(f, ", {}", self.label(key))?;
        }
        if let Some(cause) = self.cause {
            write!(f, ", caused by {cause}")?;
        }
        write!(f, ": {}", OneLine(&self.what_happened(self.actor, show)))?;
        match self.fate.receiver() {
            Some(receiver) if receiver != self.to => write!(f, " ({})", show(receiver)),
            _ => Ok(()),
        }
    }
}

/// What stands for the owner and the producers as senders.
pub(super) const OUTSIDE: &str = "outside";

impl TraceEvent {
    pub(crate) fn label(&self, named: impl Into<Named>) -> Label {
        self.names.label(named.into(), self.message_type())
    }

    /// The fate, with the function that was called or with whoever asked.
    pub(crate) fn what_happened(
        &self,
        by: Option<Actor>,
        show: impl Fn(Address) -> String,
    ) -> String {
        let fate = self.fate;
        if let Some(function) = self.function() {
            let panicked = matches!(fate, Fate::Called { outcome: Outcome::Panicked, .. });
            return format!("{fate} {} {function}", if panicked { "in" } else { "by" });
        }
        let Some(by) = by else { return fate.to_string() };
        let verb = if fate == Fate::Merged { "replaced".into() } else { fate.to_string() };
        match by {
            Actor::Owner => format!("{verb} by the owner"),
            Actor::Producer => format!("{verb} by a producer"),
            Actor::Outside => format!("{verb} by the owner or a producer"),
            Actor::Handler { of, handling } => {
                let handler = of.map_or_else(|| "a handler".into(), show);
                format!("{verb} by {handler} while handling {handling}")
            }
            Actor::Removed(owner) => format!("{verb}, as its owner {} was removed", show(owner)),
            Actor::Unknown => format!("{verb} in its lane, by someone unknown"),
        }
    }
}

/// A few words, such as `cancelled` or `dead, no such listener`.
impl fmt::Display for Fate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Sent => f.write_str("sent"),
            Self::Scheduled { due, .. } => write!(f, "scheduled for {}", Due(due)),
            Self::Retimed { due, .. } if due.split().1 == NEVER => f.write_str("paused"),
            Self::Retimed { due, .. } => write!(f, "moved to {}", Due(due)),
            Self::Kept => f.write_str("kept"),
            Self::Cancelled => f.write_str("cancelled"),
            Self::Merged => f.write_str("merged"),
            Self::Delivered { .. } => f.write_str("delivered"),
            Self::Unhandled { .. } => f.write_str("unhandled"),
            Self::Panicked { .. } => f.write_str("panicked"),
            Self::Inboxed { .. } => f.write_str("inboxed"),
            Self::Called { outcome, .. } => f.write_str(match outcome {
                Outcome::Handled => "handled",
                Outcome::Unhandled => "unhandled",
                Outcome::Passed => "passed",
                Outcome::Changed => "changed",
                Outcome::Stopped => "stopped",
                Outcome::Panicked => "panicked",
            }),
            Self::Dead(reason) => write!(f, "dead, {reason}"),
        }
    }
}

struct Due(Time);

impl fmt::Display for Due {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Time::Bus(due) => write!(f, "{due:?}"),
            Time::Clock(clock, due) => write!(f, "{due} on clock {}", clock.0),
        }
    }
}

impl fmt::Display for MessageId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "#{}", self.0)
    }
}
