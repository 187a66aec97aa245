//! Bytes and text of any length, in both directions.

use std::ffi::c_void;
use std::ptr;

use crate::pointers::{items, null};
use crate::status::{TICKBUS_OK, call, tickbus_status};

/// Where a type's `save` or `describe` writes, for the length of that call.
#[derive(Default)]
pub struct tickbus_writer(pub(crate) Vec<u8>);

/// A file or a text that the library has made. Give it to `tickbus_bytes_free`.
#[repr(C)]
pub struct tickbus_bytes {
    /// A zero follows them, so text can be read as a C string.
    pub data: *mut u8,
    /// How many there are, without that zero.
    pub size: usize,
}

impl From<Vec<u8>> for tickbus_bytes {
    fn from(mut bytes: Vec<u8>) -> Self {
        let size = bytes.len();
        bytes.push(0);
        Self { data: Box::into_raw(bytes.into_boxed_slice()).cast(), size }
    }
}

/// Appends bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickbus_write(
    writer: *mut tickbus_writer,
    bytes: *const c_void,
    size: usize,
) -> tickbus_status {
    // SAFETY: the header's contract. Nothing else uses a writer while its callback runs.
    call(|| unsafe {
        let writer = writer.as_mut().ok_or_else(|| null("writer"))?;
        writer.0.extend_from_slice(items(bytes.cast(), size, "bytes")?);
        Ok(TICKBUS_OK)
    })
}

/// Frees them, and leaves none in their place. Null is ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickbus_bytes_free(bytes: *mut tickbus_bytes) {
    // SAFETY: the header's contract. `from` made the box, one byte longer than `size`.
    unsafe {
        if let Some(bytes) = bytes.as_mut().filter(|bytes| !bytes.data.is_null()) {
            drop(Box::from_raw(ptr::slice_from_raw_parts_mut(bytes.data, bytes.size + 1)));
            *bytes = tickbus_bytes { data: ptr::null_mut(), size: 0 };
        }
    }
}
