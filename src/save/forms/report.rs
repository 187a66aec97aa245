//! The form of a [`Report`]. To add a count, put its name at the end of the list in `v2/report.rs`.
//!
//! The first release wrote ten counts, and postcard and bincode store no length. So while the later
//! counts are zero, the form is still those ten. Otherwise it starts with a marker, which is too
//! large for a count and says how many counts follow.

use std::fmt;

use serde::de::{Error, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::ser::SerializeStruct;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::Report;
use crate::save::fields::Number;
use crate::save::v2::report::{FIELDS, counts, from_counts};

const FIRST_COUNTS: usize = 10;
/// A marker is this plus the number of counts.
const MARKER: u64 = u64::MAX - 255;

/// The name of the marker, then those of the counts.
type Fields = &'static [&'static str];

impl Serialize for Report {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        write(FIELDS, &counts(*self), serializer)
    }
}

impl<'de> Deserialize<'de> for Report {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        read(FIELDS, deserializer).map(from_counts)
    }
}

fn write<S: Serializer>(fields: Fields, counts: &[u64], serializer: S) -> Result<S::Ok, S::Error> {
    let used = counts.iter().rposition(|&count| count > 0).map_or(0, |last| last + 1);
    let counts = &counts[..used.max(FIRST_COUNTS)];
    let has_marker = counts.len() > FIRST_COUNTS || counts[0] >= MARKER;
    let mut form = serializer.serialize_struct("Report", usize::from(has_marker) + counts.len())?;
    if has_marker {
        form.serialize_field(fields[0], &Number(MARKER + counts.len() as u64))?;
    }
    for (name, &count) in fields[1..].iter().zip(counts) {
        form.serialize_field(name, &Number(count))?;
    }
    form.end()
}

fn read<'de, const N: usize, D: Deserializer<'de>>(
    fields: Fields,
    deserializer: D,
) -> Result<[u64; N], D::Error> {
    deserializer.deserialize_struct("Report", fields, Counts(fields))
}

struct Counts<const N: usize>(Fields);

impl<const N: usize> Counts<N> {
    fn in_order<E: Error>(
        self,
        mut next: impl FnMut() -> Result<Option<Number>, E>,
    ) -> Result<[u64; N], E> {
        let mut next = |index| Ok(next()?.ok_or_else(|| E::invalid_length(index, &self))?.0);
        let mut counts = [0; N];
        counts[0] = next(0)?;
        let len = counts[0].checked_sub(MARKER).map(|len| len.try_into().unwrap_or(usize::MAX));
        let rest = len.map_or(1..FIRST_COUNTS, |len| 0..len);
        if !(FIRST_COUNTS..=N).contains(&rest.end) {
            let found = rest.end;
            return Err(E::custom(format!(
                "the report has {found} counts; this release knows {N}"
            )));
        }
        for index in rest {
            counts[index] = next(index)?;
        }
        Ok(counts)
    }
}

impl<'de, const N: usize> Visitor<'de> for Counts<N> {
    type Value = [u64; N];

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a report")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut seq: A) -> Result<[u64; N], A::Error> {
        self.in_order(|| seq.next_element())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<[u64; N], A::Error> {
        let (names, mut named, mut numbered) = (&self.0[1..], [None; N], Vec::new());
        while let Some(Name(name)) = map.next_key()? {
            match name.map(|name| names.iter().position(|known| *known == name)) {
                None => numbered.push(map.next_value()?),
                Some(None) => _ = map.next_value::<IgnoredAny>()?,
                Some(Some(index)) if named[index].is_some() => {
                    return Err(Error::duplicate_field(names[index]));
                }
                Some(Some(index)) => named[index] = Some(map.next_value::<Number>()?.0),
            }
        }
        if !numbered.is_empty() {
            let mut numbered = numbered.into_iter();
            return self.in_order(|| Ok(numbered.next()));
        }
        match named[..FIRST_COUNTS].iter().position(Option::is_none) {
            Some(index) => Err(Error::missing_field(names[index])),
            None => Ok(named.map(Option::unwrap_or_default)),
        }
    }
}

/// A field's name, or `None` in a format that numbers the fields instead.
struct Name(Option<String>);

impl<'de> Deserialize<'de> for Name {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_identifier(Self(None))
    }
}

impl Visitor<'_> for Name {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the name of a count")
    }

    fn visit_u64<E: Error>(self, _: u64) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_str<E: Error>(self, name: &str) -> Result<Self, E> {
        Ok(Self(Some(name.into())))
    }

    fn visit_bytes<E: Error>(self, name: &[u8]) -> Result<Self, E> {
        self.visit_str(&String::from_utf8_lossy(name))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NAMES: Fields = &["marker", "a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "k", "l"];

    /// The report of a release that has `N` counts.
    #[derive(Debug, PartialEq)]
    struct Release<const N: usize>([u64; N]);

    impl<const N: usize> Serialize for Release<N> {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            write(&NAMES[..=N], &self.0, serializer)
        }
    }

    impl<'de, const N: usize> Deserialize<'de> for Release<N> {
        fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
            read(&NAMES[..=N], deserializer).map(Self)
        }
    }

    /// The number after the report shows that no more and no less was read than was written.
    fn assert_opens_with_twelve_counts<const N: usize>(counts: [u64; N]) {
        let saved = (Release(counts), 99_u8);
        let expected =
            (Release::<12>(std::array::from_fn(|n| *counts.get(n).unwrap_or(&0))), 99_u8);
        assert_eq!(
            expected,
            postcard::from_bytes(&postcard::to_allocvec(&saved).unwrap()).unwrap()
        );
        assert_eq!(expected, bincode::deserialize(&bincode::serialize(&saved).unwrap()).unwrap());
        assert_eq!(expected, rmp_serde::from_slice(&rmp_serde::to_vec(&saved).unwrap()).unwrap());
        assert_eq!(
            expected,
            serde_json::from_str(&serde_json::to_string(&saved).unwrap()).unwrap()
        );
        assert_eq!(expected, ron::from_str(&ron::to_string(&saved).unwrap()).unwrap());
    }

    #[test]
    fn a_report_opens_in_a_release_that_has_more_counts() {
        assert_opens_with_twelve_counts([3; 10]);
        assert_opens_with_twelve_counts([u64::MAX; 10]);
        assert_opens_with_twelve_counts([3; 11]);
        assert_opens_with_twelve_counts([0; 11]);
        assert_opens_with_twelve_counts([3; 12]);
    }

    #[test]
    fn counts_that_this_release_lacks_are_not_taken_for_what_follows() {
        let file = bincode::serialize(&Release([3; 12])).unwrap();
        let error = bincode::deserialize::<Release<11>>(&file).unwrap_err();
        assert_eq!(error.to_string(), "the report has 12 counts; this release knows 11");
    }
}
