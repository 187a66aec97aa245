//! Events as lines of text.

use std::fmt::{self, Write};

use super::{Fate, MessageId, Outcome, TraceEvent};
use crate::time::NEVER;
use crate::{Address, Time};

/// One line, such as `frame 2, round 1: #5 Hit(3) from outside to listener 0v1: delivered`.
impl fmt::Display for TraceEvent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "frame {}", self.frame)?;
        if self.round > 0 {
            write!(f, ", round {}", self.round)?;
        }
        let (from, to) = (Party(self.sender()), Party(Some(self.to)));
        write!(f, ": {} {} from {from} to {to}", self.message, OneLine(&self.text))?;
        if let Some(cause) = self.cause {
            write!(f, ", caused by {cause}")?;
        }
        write!(f, ": {}", self.fate)?;
        match self.fate.receiver() {
            Some(receiver) if receiver != self.to => write!(f, " ({})", Party(Some(receiver))),
            _ => Ok(()),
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
            Self::Called { function, outcome, .. } => {
                let verb = match outcome {
                    Outcome::Handled => "handled by",
                    Outcome::Unhandled => "unhandled by",
                    Outcome::Passed => "passed by",
                    Outcome::Changed => "changed by",
                    Outcome::Stopped => "stopped by",
                    Outcome::Panicked => "panicked in",
                };
                write!(f, "{verb} {function}")
            }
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

/// An address, or `None` for the owner and the producers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Party(pub(super) Option<Address>);

impl fmt::Display for Party {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            None => f.write_str("outside"),
            Some(Address::Topic(topic)) => write!(f, "topic {:#x}", topic.0),
            Some(Address::Entity(id)) => write!(f, "entity {}v{}", id.index(), id.generation()),
            Some(Address::Listener(id)) if id.is_fixed() => write!(f, "fixed {}", id.index()),
            Some(Address::Listener(id)) if id.is_local() => write!(f, "local {:#x}", id.index()),
            Some(Address::Listener(id)) => match id.spawn_number() {
                Some(number) => write!(f, "spawned {number}"),
                None => write!(f, "listener {}v{}", id.index(), id.generation()),
            },
        }
    }
}

/// Text with its control characters and line breaks written as escapes.
pub(super) struct OneLine<'a>(pub(super) &'a str);

impl fmt::Display for OneLine<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|letter| {
            if letter.is_control() || matches!(letter, '\u{2028}' | '\u{2029}') {
                write!(f, "{}", letter.escape_default())
            } else {
                f.write_char(letter)
            }
        })
    }
}
