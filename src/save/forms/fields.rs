//! The forms of [`Number`] and [`List`].

use std::fmt;
use std::marker::PhantomData;

use serde::de::{Error, SeqAccess, Unexpected, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::save::fields::{List, Number};

/// Below this, a number survives a double and also a tool that prints only 14 digits, as Lua does.
const EXACT_BELOW: u64 = 10_u64.pow(14);

impl<T: Copy + Into<i128> + Serialize> Serialize for Number<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let value: i128 = self.0.into();
        if serializer.is_human_readable() && value.abs() >= EXACT_BELOW.into() {
            serializer.collect_str(&value)
        } else {
            self.0.serialize(serializer)
        }
    }
}

impl<'de, T: TryFrom<i128> + Deserialize<'de>> Deserialize<'de> for Number<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            deserializer.deserialize_any(Integer(PhantomData)).map(Self)
        } else {
            T::deserialize(deserializer).map(Self)
        }
    }
}

struct Integer<T>(PhantomData<T>);

impl<T: TryFrom<i128>> Integer<T> {
    fn narrow<E: Error>(self, value: Option<i128>, found: Unexpected<'_>) -> Result<T, E> {
        value.and_then(|value| value.try_into().ok()).ok_or_else(|| E::invalid_value(found, &self))
    }
}

impl<T: TryFrom<i128>> Visitor<'_> for Integer<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a whole number that fits in {}, or its digits", std::any::type_name::<T>())
    }

    fn visit_u64<E: Error>(self, value: u64) -> Result<T, E> {
        self.narrow(Some(value.into()), Unexpected::Unsigned(value))
    }

    fn visit_i64<E: Error>(self, value: i64) -> Result<T, E> {
        self.narrow(Some(value.into()), Unexpected::Signed(value))
    }

    /// Some tools write 5 back as `5.0`.
    fn visit_f64<E: Error>(self, value: f64) -> Result<T, E> {
        if value.abs() >= EXACT_BELOW as f64 {
            return Err(E::custom(format_args!("{value:e} is a double, and may have lost digits")));
        }
        self.narrow((value.fract() == 0.0).then_some(value as i128), Unexpected::Float(value))
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<T, E> {
        self.narrow(text.parse().ok(), Unexpected::Str(text))
    }
}

impl<T: Serialize> Serialize for List<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.serialize(serializer)
    }
}

/// `Vec` would reserve up to a megabyte for the length that a binary file claims.
impl<'de, T: Deserialize<'de>> Deserialize<'de> for List<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Items(PhantomData))
    }
}

struct Items<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for Items<T> {
    type Value = List<T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<List<T>, A::Error> {
        std::iter::from_fn(|| items.next_element().transpose()).collect()
    }
}
