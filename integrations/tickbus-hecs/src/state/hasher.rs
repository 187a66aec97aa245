//! Hashing values as they serialize, without keeping the bytes.

use std::hash::Hasher as _;

use hecs::Entity;
use postcard::ser_flavors::Flavor;
use serde::Serialize;
use twox_hash::XxHash64;

const BUFFER: usize = 1024;

/// Postcard's bytes are the same on every platform. They come a few at a time, which would be slow
/// to hash, so they are gathered first.
pub(super) struct Hasher {
    hash: XxHash64,
    buffer: [u8; BUFFER],
    len: usize,
}

impl Hasher {
    pub(super) fn new(seed: u64) -> Self {
        Self { hash: XxHash64::with_seed(seed), buffer: [0; BUFFER], len: 0 }
    }

    pub(super) fn write(&mut self, value: &(impl Serialize + ?Sized)) -> postcard::Result<()> {
        postcard::serialize_with_flavor(value, self)
    }

    pub(super) fn write_entities(&mut self, entities: impl ExactSizeIterator<Item = Entity>) {
        self.write_bytes(&(entities.len() as u64).to_le_bytes());
        entities.for_each(|entity| self.write_bytes(&entity.to_bits().get().to_le_bytes()));
    }

    #[inline]
    fn write_bytes(&mut self, bytes: &[u8]) {
        match self.buffer.get_mut(self.len..self.len + bytes.len()) {
            Some(room) => {
                room.copy_from_slice(bytes);
                self.len += bytes.len();
            }
            None => self.flush_with(bytes),
        }
    }

    #[cold]
    fn flush_with(&mut self, bytes: &[u8]) {
        self.hash.write(&self.buffer[..self.len]);
        self.hash.write(bytes);
        self.len = 0;
    }

    pub(super) fn finish(mut self) -> u64 {
        self.flush_with(&[]);
        self.hash.finish()
    }
}

impl Flavor for &mut Hasher {
    type Output = ();

    #[inline]
    fn try_push(&mut self, byte: u8) -> postcard::Result<()> {
        self.try_extend(&[byte])
    }

    #[inline]
    fn try_extend(&mut self, bytes: &[u8]) -> postcard::Result<()> {
        self.write_bytes(bytes);
        Ok(())
    }

    fn finalize(self) -> postcard::Result<()> {
        Ok(())
    }
}
