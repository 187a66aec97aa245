//! The form of a [`crate::Time`]. It is the one that serde would derive, with exact numbers.

use std::time;

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::Clock;
use crate::save::fields::Number;

saved! {
    enum Time {
        Bus(Duration),
        Clock(Clock, Number),
    }

    struct Duration {
        secs: Number,
        nanos: Number<u32>,
    }
}

impl Serialize for crate::Time {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let form = match *self {
            Self::Bus(time) => Time::Bus(Duration {
                secs: Number(time.as_secs()),
                nanos: Number(time.subsec_nanos()),
            }),
            Self::Clock(clock, units) => Time::Clock(clock, Number(units)),
        };
        form.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for crate::Time {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Time::deserialize(deserializer)? {
            Time::Bus(Duration { secs, nanos }) => time::Duration::from_secs(secs.0)
                .checked_add(time::Duration::from_nanos(nanos.0.into()))
                .map(Self::Bus)
                .ok_or_else(|| Error::custom("the time is too long for a `Duration`")),
            Time::Clock(clock, units) => Ok(Self::Clock(clock, units.0)),
        }
    }
}
