//! Errors. Each hands back what was refused.

use std::error::Error;
use std::fmt;

/// Why a producer refused a send, with what it refused.
///
/// ```
/// # use {std::time::Duration, tickbus::*};
/// let mut bus = Bus::<_>::builder().lane_capacity(1).build();
/// # let inbox = bus.add_inbox();
/// let mut loader = bus.producer();
/// loader.send(inbox, "grass.png")?;
///
/// let error = loader.send(inbox, "stone.png").unwrap_err();
/// assert!(error.is_full());
/// bus.drain(Duration::ZERO);
/// loader.send(inbox, error.into_inner())?;
///
/// drop(bus);
/// assert!(loader.send(inbox, "water.png").unwrap_err().is_closed());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum SendError<T> {
    /// The lane holds [`lane_capacity`](crate::Builder::lane_capacity) messages. A drain makes room.
    Full(T),
    /// The bus has been dropped.
    Closed(T),
    /// It is a receiver's [reply](crate::local::Receiver::reply) to a message that had no sender.
    NoSender(T),
}

impl<T> SendError<T> {
    /// Takes back what was refused.
    ///
    /// ```
    /// # use tickbus::*;
    /// assert_eq!(SendError::Full("hello").into_inner(), "hello");
    /// ```
    #[must_use]
    pub fn into_inner(self) -> T {
        match self {
            Self::Full(refused) | Self::Closed(refused) | Self::NoSender(refused) => refused,
        }
    }

    /// Whether the lane was full.
    ///
    /// ```
    /// # use tickbus::*;
    /// assert!(SendError::Full("hello").is_full());
    /// ```
    #[must_use]
    pub fn is_full(&self) -> bool {
        matches!(self, Self::Full(_))
    }

    /// Whether the bus was gone.
    ///
    /// ```
    /// # use tickbus::*;
    /// assert!(SendError::Closed("hello").is_closed());
    /// ```
    #[must_use]
    pub fn is_closed(&self) -> bool {
        matches!(self, Self::Closed(_))
    }

    pub(crate) fn map<U>(self, f: impl FnOnce(T) -> U) -> SendError<U> {
        match self {
            Self::Full(refused) => SendError::Full(f(refused)),
            Self::Closed(refused) => SendError::Closed(f(refused)),
            Self::NoSender(refused) => SendError::NoSender(f(refused)),
        }
    }
}

impl<T> fmt::Debug for SendError<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Full(_) => "Full(..)",
            Self::Closed(_) => "Closed(..)",
            Self::NoSender(_) => "NoSender(..)",
        })
    }
}

impl<T> fmt::Display for SendError<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Full(_) => "the producer's lane is full until the next drain",
            Self::Closed(_) => "the bus has been dropped",
            Self::NoSender(_) => "the message has no sender to reply to",
        })
    }
}

impl<T> Error for SendError<T> {}

/// Why a listener or inbox could not be added under a fixed or a local id, with the listener.
#[derive(Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum AddError<L> {
    /// Another listener or inbox holds the id.
    Taken(L),
    /// The id is not from [`ListenerId::fixed`](crate::ListenerId::fixed).
    NotFixed(L),
    /// The id is not from [`ListenerId::local`](crate::ListenerId::local).
    NotLocal(L),
}

impl<L> AddError<L> {
    /// Takes back the listener.
    ///
    /// ```
    /// # use tickbus::*;
    /// # struct Orc { health: u32 }
    /// # let mut bus = Bus::<(), _>::new();
    /// const BOSS: ListenerId = ListenerId::fixed(0);
    /// bus.add_fixed(BOSS, Orc { health: 500 })?;
    /// let rival = bus.add_fixed(BOSS, Orc { health: 300 }).unwrap_err().into_inner();
    /// assert_eq!(rival.health, 300);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[must_use]
    pub fn into_inner(self) -> L {
        match self {
            Self::Taken(listener) | Self::NotFixed(listener) | Self::NotLocal(listener) => listener,
        }
    }
}

impl<L> fmt::Debug for AddError<L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Taken(_) => "Taken(..)",
            Self::NotFixed(_) => "NotFixed(..)",
            Self::NotLocal(_) => "NotLocal(..)",
        })
    }
}

impl<L> fmt::Display for AddError<L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Taken(_) => "another listener or inbox holds this fixed id",
            Self::NotFixed(_) => "the id is an automatic one; make a fixed one with `fixed`",
            Self::NotLocal(_) => "the id is not a local one; make it with `ListenerId::local`",
        })
    }
}

impl<L> Error for AddError<L> {}
