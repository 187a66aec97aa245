//! Statuses, the text of the last error, and the wall that no panic crosses.

use std::any::Any;
use std::cell::RefCell;
use std::ffi::{CString, c_char};
use std::fmt::Display;
use std::panic::{self, AssertUnwindSafe};

/// The version of this header: a million times the major, a thousand times the minor, and the patch.
pub const TICKBUS_VERSION: u32 = 1000;

/// How a call ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(i32)]
#[must_use]
pub enum tickbus_status {
    /// It did what was asked.
    TICKBUS_OK = 0,
    /// There was nothing to take, to cancel or to change. This is no error.
    TICKBUS_NONE = 1,
    /// A pointer was null.
    TICKBUS_NULL = 2,
    /// An argument is out of range, or is no id or type that this library gives out.
    TICKBUS_INVALID = 3,
    /// A size is not that of the message's type, or a `struct_size` is not that of its struct.
    TICKBUS_WRONG_SIZE = 4,
    /// The bus has no such listener, inbox or clock, or has it no longer.
    TICKBUS_STALE = 5,
    /// The id or the name belongs to something else.
    TICKBUS_TAKEN = 6,
    /// The handle is inside another call, or is lent to a batch.
    TICKBUS_BUSY = 7,
    /// The producer's lane is full. A drain makes room.
    TICKBUS_FULL = 8,
    /// The bus has been freed.
    TICKBUS_CLOSED = 9,
    /// A message's type lacks what the call needs, or the handle is of another kind.
    TICKBUS_UNSUPPORTED = 10,
    /// A handler called `tickbus_fail`, or a type's function returned false.
    TICKBUS_FAILED = 11,
    /// A handler ended another listener's connection, on a bus whose dispatch is not serial.
    TICKBUS_RACE = 12,
    /// The bytes are no save file that this version can open.
    TICKBUS_BAD_FILE = 13,
    /// There was no memory for a message.
    TICKBUS_NO_MEMORY = 14,
    /// A fault in this library.
    TICKBUS_PANIC = 15,
}

pub(crate) use tickbus_status::*;

/// Boxed, so that a result fits in a register.
pub(crate) struct Error(Box<(tickbus_status, String)>);

/// cbindgen:ignore
pub(crate) type Result<T = tickbus_status> = std::result::Result<T, Error>;

impl Error {
    #[cold]
    #[inline(never)]
    pub(crate) fn new(status: tickbus_status, cause: impl Display) -> Self {
        Self(Box::new((status, cause.to_string())))
    }

    /// Leaves a trait method that cannot return an error. The bus survives that as it does any panic.
    pub(crate) fn unwind(self) -> ! {
        panic::resume_unwind(Box::new(self))
    }

    #[cold]
    pub(crate) fn of_panic(panic: Box<dyn Any + Send>) -> Self {
        panic.downcast().map_or_else(
            |panic| {
                let text = panic.downcast_ref::<String>().map(String::as_str);
                let text = text.or_else(|| panic.downcast_ref::<&str>().copied());
                Self::new(TICKBUS_PANIC, text.unwrap_or("a panic with no message"))
            },
            |error| *error,
        )
    }

    #[cold]
    #[inline(never)]
    fn report(self) -> tickbus_status {
        let (status, cause) = *self.0;
        let text = CString::new(cause.replace('\0', "\\0")).unwrap_or_default();
        // A destructor may call in while the thread exits. It then gets only the status.
        _ = LAST_ERROR.try_with(|last| last.replace(text));
        status
    }
}

/// Returns an error with a formatted cause unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $status:ident, $($cause:tt)+) => {
        if !$condition {
            let status = $crate::status::tickbus_status::$status;
            return Err($crate::status::Error::new(status, format_args!($($cause)+)));
        }
    };
}
pub(crate) use ensure;

thread_local!(static LAST_ERROR: RefCell<CString> = RefCell::default());

/// The body of every function that returns a status.
#[inline(always)]
pub(crate) fn call(body: impl FnOnce() -> Result) -> tickbus_status {
    let result = panic::catch_unwind(AssertUnwindSafe(body));
    result.unwrap_or_else(|panic| Err(Error::of_panic(panic))).unwrap_or_else(Error::report)
}

#[inline]
pub(crate) fn found(is_found: bool) -> tickbus_status {
    if is_found { TICKBUS_OK } else { TICKBUS_NONE }
}

/// The version of the library, in the form of `TICKBUS_VERSION`.
#[unsafe(no_mangle)]
pub extern "C" fn tickbus_version() -> u32 {
    TICKBUS_VERSION
}

/// The cause of this thread's last error, or "". It is valid until the thread's next error.
#[unsafe(no_mangle)]
pub extern "C" fn tickbus_last_error() -> *const c_char {
    LAST_ERROR.try_with(|last| last.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_version_is_the_crates() {
        let parts = env!("CARGO_PKG_VERSION").split('.').map(|part| part.parse::<u32>().unwrap());
        assert_eq!(parts.fold(0, |all, part| 1000 * all + part), super::tickbus_version());
    }
}
