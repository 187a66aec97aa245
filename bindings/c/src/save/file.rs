//! Save files: a snapshot in CBOR, with each message as its type's name and bytes.

use std::ffi::{CString, c_char, c_void};

use serde::{Deserialize, Serialize, Serializer};
use serde_bytes::ByteBuf;

use super::{Saved, tickbus_snapshot, with_snapshot};
use crate::bytes::tickbus_bytes;
use crate::exclusive::Exclusive;
use crate::listener::Listener;
use crate::message::tickbus_message;
use crate::pointers::{Out, items};
use crate::status::{Error, Result, TICKBUS_BAD_FILE, TICKBUS_OK, call, ensure, tickbus_status};
use crate::types::tickbus_type;

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct SavedMessage {
    name: String,
    value: ByteBuf,
}

impl Serialize for tickbus_message {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        // Serde's error would lose the status.
        let (name, value) = self.save().unwrap_or_else(|error| error.unwind());
        SavedMessage { name: name.into(), value: value.into() }.serialize(serializer)
    }
}

fn bad_file(cause: impl std::fmt::Display) -> Error {
    Error::new(TICKBUS_BAD_FILE, format_args!("the file cannot be opened: {cause}"))
}

fn read(mut bytes: &[u8]) -> Result<tickbus::Snapshot<SavedMessage>> {
    let snapshot = ciborium::from_reader(&mut bytes).map_err(|error| match error {
        ciborium::de::Error::Io(_) => bad_file("it is cut short"),
        ciborium::de::Error::Semantic(_, cause) => bad_file(cause),
        _ => bad_file("it is not a save file"),
    })?;
    ensure!(bytes.is_empty(), TICKBUS_BAD_FILE, "the file has {} bytes after its end", bytes.len());
    Ok(snapshot)
}

/// Writes a snapshot as a file that later versions will open. Every message in it needs a name, and
/// `fields` or `save`. That includes dead letters, so take those first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickbus_snapshot_save(
    snapshot: *const tickbus_snapshot,
    file: *mut tickbus_bytes,
) -> tickbus_status {
    // SAFETY: the header's contract.
    call(|| unsafe {
        let (out, mut bytes) = (Out::new(file, "file")?, Vec::new());
        with_snapshot(snapshot, |snapshot| {
            ciborium::into_writer(&snapshot.bus, &mut bytes).map_err(bad_file)
        })?;
        out.set(bytes.into());
        Ok(TICKBUS_OK)
    })
}

/// Checks a file in full and makes a snapshot of it. Register its types first.
///
/// If `dropped` is null, a message of an unknown type is an error. Otherwise that message is left
/// out, and `dropped` is called with `user` and the type's name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickbus_snapshot_load(
    file: *const c_void,
    size: usize,
    dropped: Option<unsafe extern "C" fn(user: *mut c_void, name: *const c_char)>,
    user: *mut c_void,
    snapshot: *mut *mut tickbus_snapshot,
) -> tickbus_status {
    // SAFETY: the header's contract.
    call(|| unsafe {
        let out = Out::new(snapshot, "snapshot")?;
        let convert = |SavedMessage { name, value }: &SavedMessage| {
            let id = tickbus_type::named(name).ok_or_else(|| name.clone())?;
            Ok(tickbus_message::load(id, value).unwrap_or_else(|error| error.unwind()))
        };
        let saved = read(items(file.cast(), size, "file")?)?;
        let (loaded, unknown) =
            saved.migrate(convert, |_, ()| Ok(Listener::default())).map_err(bad_file)?;
        for name in unknown.into_iter().map(|unknown| unknown.name) {
            let dropped = dropped
                .ok_or_else(|| bad_file(format_args!("no type is registered as {name:?}")))?;
            dropped(user, CString::new(name.replace('\0', "\\0")).unwrap_or_default().as_ptr());
        }
        out.set_boxed(tickbus_snapshot(Exclusive::new(Saved { bus: loaded, ..Saved::default() })));
        Ok(TICKBUS_OK)
    })
}
