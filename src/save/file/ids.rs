//! The serde forms of the ids that need checking when read. Each can be the key of a JSON map.

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::id::Issuer;
use crate::{Clock, ListenerId, TimerId};

/// A number: the generation times 2³², plus the slot.
impl Serialize for ListenerId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_u64(self.bits())
    }
}

impl<'de> Deserialize<'de> for ListenerId {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let bits = u64::deserialize(deserializer)?;
        Self::from_bits(bits)
            .filter(|id| (1..=Self::FIXED).contains(&id.generation()))
            .ok_or_else(|| Error::custom(format_args!("{bits} is not a listener's id")))
    }
}

/// A number, from 1 in the order of creation.
impl Serialize for Clock {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_u32(self.0)
    }
}

impl<'de> Deserialize<'de> for Clock {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let clock = Self(u32::deserialize(deserializer)?);
        clock.added().ok_or_else(|| Error::custom("0 is not a clock: they count from 1"))
    }
}

/// The two numbers of each [`Issuer`], not yet known to be in range.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
enum Issued {
    Owner(u64),
    Handler(u64, u64),
    Producer(u64, u64),
}

impl Issued {
    fn parse(text: &str) -> Option<Self> {
        let (issuer, numbers) = text.split_once(':')?;
        let pair = || {
            let (first, second) = numbers.split_once(':')?;
            first.parse().ok().zip(second.parse().ok())
        };
        match issuer {
            "owner" => numbers.parse().ok().map(Self::Owner),
            "handler" => pair().map(|(call, nth)| Self::Handler(call, nth)),
            "producer" => pair().map(|(lane, count)| Self::Producer(lane, count)),
            _ => None,
        }
    }

    /// `None` if a number does not fit in an id.
    fn id(self) -> Option<TimerId> {
        let issuer = match self {
            Self::Owner(count) => Issuer::Owner { count },
            Self::Handler(call, nth) => {
                Issuer::Handler { call, nth: u32::try_from(nth).ok().filter(|&n| n < u32::MAX)? }
            }
            Self::Producer(lane, count) => Issuer::Producer { lane, count },
        };
        Some(TimerId::new(issuer)).filter(|id| id.issuer() == issuer)
    }
}

/// In a text format, a string such as `owner:3`, `handler:17:0` or `producer:1:42`.
impl Serialize for TimerId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let issued = match self.issuer() {
            Issuer::Owner { count } => Issued::Owner(count),
            Issuer::Handler { call, nth } => Issued::Handler(call, nth.into()),
            Issuer::Producer { lane, count } => Issued::Producer(lane, count),
        };
        if !serializer.is_human_readable() {
            return issued.serialize(serializer);
        }
        serializer.serialize_str(&match issued {
            Issued::Owner(count) => format!("owner:{count}"),
            Issued::Handler(call, nth) => format!("handler:{call}:{nth}"),
            Issued::Producer(lane, count) => format!("producer:{lane}:{count}"),
        })
    }
}

impl<'de> Deserialize<'de> for TimerId {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let refuse =
            |id: &dyn std::fmt::Debug| Error::custom(format!("{id:?} is not a timer's id"));
        if deserializer.is_human_readable() {
            let text = String::deserialize(deserializer)?;
            Issued::parse(&text).and_then(Issued::id).ok_or_else(|| refuse(&text))
        } else {
            let issued = Issued::deserialize(deserializer)?;
            issued.id().ok_or_else(|| refuse(&issued))
        }
    }
}
