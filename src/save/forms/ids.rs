//! The ids. A readable format gets each as a string, so it can be the key of a map and survives a
//! tool that holds numbers as doubles. A number is read too, as version 1 wrote those.

use std::fmt;

use serde::de::value::MapAccessDeserializer;
use serde::de::{Error, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::id::Issuer;
use crate::save::fields::Number;
use crate::{Clock, EntityId, Key, ListenerId, TimerId, Topic};

/// Implements the serde traits for an id that is one integer.
macro_rules! integer_id {
    ($id:ty, |$this:ident| $write:expr, |$number:ident| $read:expr) => {
        impl Serialize for $id {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                let $this = self;
                if serializer.is_human_readable() {
                    serializer.collect_str(&$write)
                } else {
                    $write.serialize(serializer)
                }
            }
        }

        impl<'de> Deserialize<'de> for $id {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                let Number($number) = Number::deserialize(deserializer)?;
                Result::<Self, String>::map_err($read, Error::custom)
            }
        }
    };
}

integer_id!(Topic, |topic| topic.0, |number| Ok(Topic(number)));
integer_id!(EntityId, |id| id.0, |bits| Ok(EntityId(bits)));
integer_id!(Key, |key| key.0, |number| Ok(Key(number)));
integer_id!(Clock, |clock| clock.0, |number| {
    Clock(number).added().ok_or_else(|| "0 is not a clock: they count from 1".into())
});
// The generation times 2³², plus the slot.
integer_id!(ListenerId, |id| id.bits(), |bits| {
    ListenerId::from_bits(bits).ok_or_else(|| format!("{bits} is not a listener's id"))
});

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
        if deserializer.is_human_readable() {
            deserializer.deserialize_any(EitherForm)
        } else {
            binary_timer_id(deserializer)
        }
    }
}

fn binary_timer_id<'de, D: Deserializer<'de>>(deserializer: D) -> Result<TimerId, D::Error> {
    let issued = Issued::deserialize(deserializer)?;
    issued.id().ok_or_else(|| not_a_timer_id(issued))
}

fn not_a_timer_id<E: Error>(found: impl fmt::Debug) -> E {
    E::custom(format_args!("{found:?} is not a timer's id"))
}

/// Inside a tagged, untagged or flattened type, serde reads from a buffer that claims to be
/// readable whatever the format was. So the binary form can come this way too.
struct EitherForm;

impl<'de> Visitor<'de> for EitherForm {
    type Value = TimerId;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a timer's id, such as \"owner:3\"")
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<TimerId, E> {
        Issued::parse(text).and_then(Issued::id).ok_or_else(|| not_a_timer_id(text))
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<TimerId, A::Error> {
        binary_timer_id(MapAccessDeserializer::new(map))
    }
}
