//! Comparing, hashing, showing, saving and loading the value of a message.
//!
//! Only a type's functions and its fields read the value, so its padding is never looked at.

use std::hash::{Hash, Hasher};
use std::{fmt, ptr, slice};

use super::tickbus_message;
use crate::bytes::tickbus_writer;
use crate::status::{Error, Result, TICKBUS_UNSUPPORTED, ensure};
use crate::types::{Type, tickbus_type};

impl Type {
    #[cold]
    pub(crate) fn lacks(&self, what: &str, needs: &str) -> Error {
        Error::new(
            TICKBUS_UNSUPPORTED,
            format_args!("the type {:?} needs {what} for {needs}", self.label()),
        )
    }
}

impl tickbus_message {
    /// Gives `each` the bytes that stand for the value, in one piece or several.
    fn read(&self, needs: &str, mut each: impl FnMut(&[u8])) -> Result<()> {
        let of = self.of();
        if let Some(save) = of.info.save {
            let mut writer = tickbus_writer::default();
            // SAFETY: the value is of this type.
            let is_saved = unsafe { save(of.info.user, self.data(), &raw mut writer) };
            ensure!(is_saved, TICKBUS_FAILED, "the `save` of a {:?} failed", of.label());
            each(&writer.0);
            return Ok(());
        }
        let fields = of.fields.as_ref();
        for field in fields.ok_or_else(|| of.lacks("`fields`, or `save` and `load`,", needs))? {
            // SAFETY: the field lies inside the value, and the game says that it is no padding.
            each(unsafe {
                slice::from_raw_parts(self.data().cast::<u8>().add(field.offset), field.size)
            });
        }
        Ok(())
    }

    fn bytes(&self, needs: &str) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.read(needs, |piece| bytes.extend_from_slice(piece)).map(|()| bytes)
    }

    /// The name of its type, and its value as bytes.
    pub(crate) fn save(&self) -> Result<(&'static str, Vec<u8>)> {
        let name = self.of().name.as_deref().ok_or_else(|| self.of().lacks("a name", "a file"))?;
        Ok((name, self.bytes("a file")?))
    }

    pub(crate) fn load(id: tickbus_type, bytes: &[u8]) -> Result<Self> {
        let of = id.get()?;
        if let Some(load) = of.info.load {
            // SAFETY: `to` has room for a value of the type.
            let fill = |to| unsafe { load(of.info.user, to, bytes.as_ptr(), bytes.len()) };
            return Self::make(id, of, "load", fill);
        }
        let fields = of.fields.as_ref().ok_or_else(|| of.lacks("`fields` or `load`", "a file"))?;
        let size: usize = fields.iter().map(|field| field.size).sum();
        ensure!(
            bytes.len() == size,
            TICKBUS_BAD_FILE,
            "the fields of a {:?} have {size} bytes, but the file has {}",
            of.label(),
            bytes.len()
        );
        // SAFETY: each field lies inside the value, and `bytes` is as long as all of them.
        Self::make(id, of, "load", |to| unsafe {
            let (to, mut from) = (to.cast::<u8>(), bytes.as_ptr());
            to.write_bytes(0, of.info.size);
            for field in fields {
                ptr::copy_nonoverlapping(from, to.add(field.offset), field.size);
                from = from.add(field.size);
            }
            true
        })
    }
}

impl PartialEq for tickbus_message {
    fn eq(&self, other: &Self) -> bool {
        let info = &self.of().info;
        match (info.equal, &self.of().fields) {
            _ if self.r#type != other.r#type => false,
            // SAFETY: both values are of this type.
            (Some(equal), _) => unsafe { equal(info.user, self.data(), other.data()) },
            (None, Some(fields)) if info.save.is_none() => fields.iter().all(|field| {
                // SAFETY: as in `read`.
                let [ours, theirs] = [self, other].map(|message| unsafe {
                    slice::from_raw_parts(message.data().cast::<u8>().add(field.offset), field.size)
                });
                ours == theirs
            }),
            _ => {
                let bytes =
                    |of: &Self| of.bytes("a unique letter").unwrap_or_else(|error| error.unwind());
                bytes(self) == bytes(other)
            }
        }
    }
}

impl Hash for tickbus_message {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        let of = self.of();
        hasher.write_u64(of.name_hash);
        let hashed = match of.info.hash {
            _ if of.name.is_none() => Err(of.lacks("a name", "a digest")),
            Some(hash) => {
                // SAFETY: the value is of this type.
                hasher.write_u64(unsafe { hash(of.info.user, self.data()) });
                Ok(())
            }
            None => self.read("a digest", |piece| hasher.write(piece)),
        };
        hashed.unwrap_or_else(|error| error.unwind());
    }
}

impl fmt::Debug for tickbus_message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (of, mut writer) = (self.of(), tickbus_writer::default());
        let Some(describe) = of.info.describe else { return f.write_str(of.label()) };
        // SAFETY: the value is of this type.
        unsafe { describe(of.info.user, self.data(), &raw mut writer) };
        f.write_str(&String::from_utf8_lossy(&writer.0))
    }
}
