//! Checking the pointers that a caller passes. Each function here needs its pointer to be null or
//! valid, as the header says, and `name` is the argument's.

use std::ffi::{CStr, c_char, c_void};
use std::mem::MaybeUninit;
use std::slice;

use crate::status::{Error, Result, TICKBUS_INVALID, TICKBUS_NULL, ensure, found, tickbus_status};

#[cold]
#[inline(never)]
pub(crate) fn null(name: &str) -> Error {
    Error::new(TICKBUS_NULL, format_args!("`{name}` is null"))
}

#[inline(always)]
pub(crate) unsafe fn borrow<'a, T>(pointer: *const T, name: &str) -> Result<&'a T> {
    // SAFETY: it is null or valid.
    unsafe { pointer.as_ref() }.ok_or_else(|| null(name))
}

/// A struct that begins with its size. That is read first, since the rest may not be there.
#[inline]
pub(crate) unsafe fn sized<'a, T>(pointer: *const T, name: &str) -> Result<&'a T> {
    // SAFETY: every version of the struct has the first field.
    let (size, expected) = (*unsafe { borrow(pointer.cast::<usize>(), name) }?, size_of::<T>());
    ensure!(
        size == expected,
        TICKBUS_WRONG_SIZE,
        "`{name}->struct_size` is {size}, and this library's is {expected}: \
         start the struct with TICKBUS_INIT, from a header no newer than the library"
    );
    // SAFETY: all of it is there.
    Ok(unsafe { &*pointer })
}

pub(crate) unsafe fn text<'a>(pointer: *const c_char, name: &str) -> Result<&'a str> {
    ensure!(!pointer.is_null(), TICKBUS_NULL, "`{name}` is null");
    // SAFETY: it ends with a zero.
    let text = unsafe { CStr::from_ptr(pointer) }.to_str();
    text.map_err(|cause| {
        Error::new(TICKBUS_INVALID, format_args!("`{name}` is not UTF-8: {cause}"))
    })
}

/// With no items, the pointer may be null.
pub(crate) unsafe fn items<'a, T>(pointer: *const T, count: usize, name: &str) -> Result<&'a [T]> {
    if count == 0 {
        return Ok(&[]);
    }
    ensure!(!pointer.is_null(), TICKBUS_NULL, "`{name}` is null");
    let most = isize::MAX as usize / size_of::<T>();
    ensure!(count <= most, TICKBUS_WRONG_SIZE, "`{name}` cannot hold {count} items");
    // SAFETY: the caller has that many.
    Ok(unsafe { slice::from_raw_parts(pointer, count) })
}

/// Where a result goes. It is checked before the work, so that an error changes nothing, and holds
/// no reference, because a callback may read the place meanwhile.
pub(crate) struct Out<T>(*mut MaybeUninit<T>);

impl<T> Out<T> {
    #[inline(always)]
    pub(crate) unsafe fn new(pointer: *mut T, name: &str) -> Result<Self> {
        if pointer.is_null() { Err(null(name)) } else { Ok(Self(pointer.cast())) }
    }

    /// For a result that the caller may decline.
    #[inline(always)]
    pub(crate) unsafe fn optional(pointer: *mut T) -> Self {
        Self(pointer.cast())
    }

    /// For a struct in which the caller has set `struct_size`.
    #[inline]
    pub(crate) unsafe fn sized(pointer: *mut T, name: &str) -> Result<Self> {
        // SAFETY: as for this function.
        unsafe { sized(pointer.cast::<MaybeUninit<T>>(), name) }.map(|_| Self(pointer.cast()))
    }

    #[inline(always)]
    pub(crate) fn set(self, value: T) {
        if !self.0.is_null() {
            // SAFETY: whoever made this vouched for the pointer.
            unsafe { self.0.write(MaybeUninit::new(value)) };
        }
    }

    /// Returns whether there was a value, as a status.
    #[inline]
    pub(crate) fn set_if_some(self, value: Option<T>) -> tickbus_status {
        found(value.map(|value| self.set(value)).is_some())
    }
}

impl<T> Out<*mut T> {
    pub(crate) fn set_boxed(self, handle: T) {
        self.set(Box::into_raw(Box::new(handle)));
    }
}

/// Frees a `user` pointer. It may be null.
pub type tickbus_release = Option<unsafe extern "C" fn(user: *mut c_void)>;

/// A pointer of the game's, and how to let go of it.
pub(crate) struct User(pub(crate) *mut c_void, pub(crate) tickbus_release);

// SAFETY: the header says on which threads each callback runs, and the game vouches for its pointer.
unsafe impl Send for User {}
// SAFETY: as for `Send`.
unsafe impl Sync for User {}

impl Drop for User {
    fn drop(&mut self) {
        if let Some(release) = self.1 {
            // SAFETY: the game gave the two together, and this is the only call.
            unsafe { release(self.0) };
        }
    }
}
