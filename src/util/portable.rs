//! Hashers whose results are the same on every machine.

use std::hash::{Hash, Hasher};

/// Takes every integer by its value, so that neither its width nor its byte order matters. The
/// signed methods that are not here pass their bits on to the unsigned ones.
///
/// The released checksums fix the step of the one that is not `FAST`.
#[derive(Clone, Copy, Default)]
pub(crate) struct Portable<const FAST: bool = false>(u64);

/// The hasher of digests.
pub(crate) type Digester = Portable<true>;

const GOLDEN: u64 = 0x9e37_79b9_7f4a_7c15;
const FACTOR: u64 = 0xbf58_476d_1ce4_e5b9;

/// Each bit of either word reaches both ends of the result.
#[inline]
fn fold(left: u64, right: u64) -> u64 {
    let product = u128::from(left) * u128::from(right);
    product as u64 ^ (product >> 64) as u64
}

impl Digester {
    /// Takes two words in one step. For the bus's own ids and times, which unlike a game's data are
    /// not likely to equal a constant here and make a factor 0.
    #[inline]
    pub(crate) fn write_pair(&mut self, first: u64, second: u64) {
        self.0 = fold((self.0 ^ first).wrapping_add(GOLDEN), second ^ FACTOR);
    }
}

#[inline]
pub(crate) fn digest_of(value: impl Hash) -> u64 {
    let mut hasher = Digester::default();
    value.hash(&mut hasher);
    hasher.finish()
}

#[inline]
pub(crate) fn digest_of_list<T: Hash>(items: impl Iterator<Item = T>) -> u64 {
    let add = |mut hasher: Digester, item: T| {
        item.hash(&mut hasher);
        hasher
    };
    items.fold(Digester::default(), add).finish()
}

/// The digest of a set, whatever the order of its items.
#[inline]
pub(crate) fn digest_of_set<T: Hash>(items: impl IntoIterator<Item = T>) -> u64 {
    // One step is too near to linear: in a sum, two small changes could cancel.
    items.into_iter().fold(0, |sum, item| sum.wrapping_add(digest_of((item, 0_u8))))
}

impl<const FAST: bool> Hasher for Portable<FAST> {
    #[inline]
    fn write_u64(&mut self, word: u64) {
        let mut bits = (self.0 ^ word).wrapping_add(GOLDEN);
        if FAST {
            self.0 = fold(bits, FACTOR);
        } else {
            // SplitMix64's step. It is one to one, so a difference in a single word always shows.
            bits = (bits ^ bits >> 30).wrapping_mul(FACTOR);
            bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
            self.0 = bits ^ bits >> 31;
        }
    }

    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        self.write_usize(bytes.len());
        let (words, rest) = bytes.as_chunks();
        words.iter().for_each(|&word| self.write_u64(u64::from_le_bytes(word)));
        if !rest.is_empty() {
            self.write_u64(rest.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)));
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

    #[inline]
    fn finish(&self) -> u64 {
        self.0
    }
}
