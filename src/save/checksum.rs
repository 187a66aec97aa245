//! A hash of the state that is the same on every machine.

use std::hash::{Hash, Hasher};

use super::v2::Image;
use crate::state::BusState;
use crate::util::Portable;
use crate::{ListenerId, Snapshot};

impl<M, L> Snapshot<M, L> {
    /// The bus's [`checksum`](crate::Bus::checksum) when the snapshot was taken.
    ///
    /// ```
    /// # use std::time::Duration;
    /// # use tickbus::{Bus};
    /// let mut bus: Bus<u32> = Bus::new();
    /// let saved = bus.snapshot();
    /// assert_eq!(saved.checksum(), bus.checksum());
    /// bus.drain(Duration::ZERO);
    /// assert_ne!(saved.checksum(), bus.checksum());
    /// ```
    #[must_use]
    pub fn checksum(&self) -> u64
    where
        M: Hash,
        L: Hash,
    {
        checksum(&self.state, |_, listener| listener)
    }
}

pub(crate) fn checksum<'a, M: Hash, L, S: Hash>(
    state: &'a BusState<M, L>,
    save: impl FnMut(ListenerId, &'a L) -> S,
) -> u64 {
    let mut hasher = <Portable>::default();
    Image::with(state, save).hash(&mut hasher);
    hasher.finish()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::save::fields::{Added, Number};

    fn hash(value: impl Hash) -> u64 {
        let mut hasher = <Portable>::default();
        value.hash(&mut hasher);
        hasher.finish()
    }

    #[test]
    fn pointer_sized_integers_hash_as_64_bits() {
        assert_eq!(hash(7_usize), hash(7_u64));
        assert_eq!(hash(-7_isize), hash(-7_i64));
    }

    #[test]
    fn an_added_field_counts_only_when_it_is_used() {
        let with = |first: u64, second: u64| {
            hash((7_u8, Added::<1, _>(Number(first)), Added::<2, _>(Number(second))))
        };
        assert_eq!(with(0, 0), hash(7_u8));
        assert_ne!(with(1, 0), with(0, 0));
        assert_ne!(with(1, 0), with(0, 1));
    }

    #[test]
    fn every_byte_and_every_trailing_zero_counts() {
        assert_ne!(hash("12345678a"), hash("12345678b"));
        assert_ne!(hash("a"), hash("a\0"));
        assert_ne!(hash(0_u8), hash((0_u8, 0_u8)));
        assert_ne!(hash(1_u128 << 64), hash(0_u128));
    }
}
