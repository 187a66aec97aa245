//! What a load has left out.

use std::fmt;

use crate::{Address, TimerId, Topic};

/// One thing that a migration or a load has left out.
///
/// ```
/// # #[cfg(feature = "serde")] {
/// use tickbus::patch::Place;
/// use tickbus::{Bus, Topic};
///
/// let mut old = Bus::<&str>::new();
/// old.send(Topic::new(1), "meteor");
/// let (_, dropped) = old.snapshot().migrate(|&name| Err::<u8, _>(name.into()), |_, ()| Ok(()))?;
/// assert_eq!((&*dropped[0].name, dropped[0].place), ("meteor", Place::Queue));
/// assert_eq!(dropped[0].to_string(), r#""meteor": a queued letter to Topic(1)"#);
/// # }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Dropped {
    /// The name of an event's type, the name that a migration gave, or that of a part of the wiring,
    /// which is empty for the original one. A listener's mail and timers have the listener's.
    pub name: String,
    /// What it was, or where.
    pub place: Place,
    /// The listener or inbox that it was or belonged to, or else where it was going.
    pub address: Address,
    /// For an event whose value does not fit its type, what is wrong with it.
    pub cause: Option<String>,
}

/// Where in a save something was [`Dropped`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Place {
    /// A letter in the queue.
    Queue,
    /// A timer, with any occurrences that were held over.
    Timer(TimerId),
    /// Mail in an inbox.
    Inbox,
    /// A topic's last value.
    LastValue,
    /// A dead letter that had not been taken.
    DeadLetter,
    /// A letter that was sent during a recording.
    Recording,
    /// A listener or an inbox, with its subscriptions.
    Listener,
    /// One subscription.
    Subscription(Topic),
}

impl Dropped {
    pub(crate) fn new(name: impl Into<String>, place: Place, address: impl Into<Address>) -> Self {
        Self { name: name.into(), place, address: address.into(), cause: None }
    }
}

impl fmt::Display for Dropped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: ", self.name)?;
        match self.place {
            Place::Queue => f.write_str("a queued letter to "),
            Place::Timer(id) => write!(f, "{id:?} to "),
            Place::Inbox => f.write_str("mail in "),
            Place::LastValue => f.write_str("the last value of "),
            Place::DeadLetter => f.write_str("a dead letter to "),
            Place::Recording => f.write_str("a recorded letter to "),
            Place::Listener => Ok(()),
            Place::Subscription(topic) => write!(f, "the subscription to {topic:?} of "),
        }?;
        match self.address {
            Address::Listener(id) => write!(f, "{id:?}"),
            Address::Topic(topic) => write!(f, "{topic:?}"),
            Address::Entity(id) => write!(f, "{id:?}"),
        }?;
        self.cause.iter().try_for_each(|cause| write!(f, ", which does not fit: {cause:?}"))
    }
}
