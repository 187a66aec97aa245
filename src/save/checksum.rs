//! A hash of the state that is the same on every machine.

use std::hash::{Hash, Hasher};

use super::v2::Image;
use crate::state::BusState;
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
    let mut hasher = Portable::default();
    Image::with(state, save).hash(&mut hasher);
    hasher.finish()
}

/// Takes every integer by its value, so that neither its width nor its byte order matters. The
/// signed methods that are not here pass their bits on to the unsigned ones.
#[derive(Default)]
struct Portable(u64);

impl Hasher for Portable {
    /// SplitMix64's step. It is one to one, so a difference in a single word always shows.
    #[inline]
    fn write_u64(&mut self, word: u64) {
        let mut bits = (self.0 ^ word).wrapping_add(0x9e37_79b9_7f4a_7c15);
        bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        self.0 = bits ^ bits >> 31;
    }

    fn write(&mut self, bytes: &[u8]) {
        self.write_usize(bytes.len());
        for chunk in bytes.chunks(8) {
            let mut word = [0; 8];
            word[..chunk.len()].copy_from_slice(chunk);
            self.write_u64(u64::from_le_bytes(word));
        }
    }

    #[inline]
    fn write_u8(&mut self, value: u8) {
        self.write_u64(value.into());
    }

    #[inline]
    fn write_u16(&mut self, value: u16) {
        self.write_u64(value.into());
    }

    #[inline]
    fn write_u32(&mut self, value: u32) {
        self.write_u64(value.into());
    }

    #[inline]
    fn write_u128(&mut self, value: u128) {
        self.write_u64(value as u64);
        self.write_u64((value >> 64) as u64);
    }

    #[inline]
    fn write_usize(&mut self, value: usize) {
        self.write_u64(value as u64);
    }

    /// Extends the sign, as going through `usize` would not on 32 bits.
    #[inline]
    fn write_isize(&mut self, value: isize) {
        self.write_i64(value as i64);
    }

    fn finish(&self) -> u64 {
        self.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::save::fields::{Added, Number};

    fn hash(value: impl Hash) -> u64 {
        let mut hasher = Portable::default();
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
