//! Frozen copies of the public types that are part of the state.

use std::time::Duration;

use crate::{Clock, ListenerId, Topic};

saved! {
    #[derive(Clone, Copy, Hash)]
    pub(crate) enum Address {
        Listener(ListenerId),
        Topic(Topic),
    }

    #[derive(Clone, Copy, Hash)]
    pub(crate) enum Time {
        Bus(Duration),
        Clock(Clock, u64),
    }
}

#[derive(Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Mail<M> {
    to: Address,
    from: Option<ListenerId>,
    due: Time,
    frame: u64,
    message: M,
}

impl From<crate::Address> for Address {
    fn from(address: crate::Address) -> Self {
        match address {
            crate::Address::Listener(id) => Self::Listener(id),
            crate::Address::Topic(topic) => Self::Topic(topic),
        }
    }
}

impl From<Address> for crate::Address {
    fn from(address: Address) -> Self {
        match address {
            Address::Listener(id) => Self::Listener(id),
            Address::Topic(topic) => Self::Topic(topic),
        }
    }
}

impl<'a, M> Mail<&'a M> {
    pub(crate) fn of(mail: &'a crate::Mail<M>) -> Self {
        let crate::Mail { to, from, due, frame, ref message, .. } = *mail;
        let due = match due {
            crate::Time::Bus(duration) => Time::Bus(duration),
            crate::Time::Clock(clock, units) => Time::Clock(clock, units),
        };
        Self { to: to.into(), from, due, frame, message }
    }
}

impl<M> From<Mail<M>> for crate::Mail<M> {
    fn from(Mail { to, from, due, frame, message }: Mail<M>) -> Self {
        let due = match due {
            Time::Bus(duration) => crate::Time::Bus(duration),
            Time::Clock(clock, units) => crate::Time::Clock(clock, units),
        };
        Self { to: to.into(), from, due, frame, message }
    }
}
