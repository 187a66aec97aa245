//! A message: its value in place, or a counted pointer to it.

mod value;

use std::alloc;
use std::ffi::c_void;
use std::mem::{self, MaybeUninit};
use std::ptr;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicUsize, fence};

use crate::pointers::null;
use crate::status::{Error, Result, TICKBUS_WRONG_SIZE, ensure};
use crate::types::{Type, tickbus_type};

/// A message that the game has taken from the bus. It may be moved bytewise but not copied, and is
/// ended by `tickbus_message_release`. All zero is no message.
#[repr(C)]
pub struct tickbus_message {
    /// Private: see `tickbus_message_data`.
    storage: [MaybeUninit<u64>; 3],
    /// Its type.
    pub r#type: tickbus_type,
    /// Private.
    is_boxed: u32,
}

/// What `storage` holds if the message is boxed.
#[derive(Clone, Copy)]
struct Boxed {
    value: *mut c_void,
    /// The start of the allocation.
    references: *mut AtomicUsize,
}

/// A value that the caller is sending, checked against its type.
#[derive(Clone, Copy)]
pub(crate) struct Source {
    id: tickbus_type,
    pub(crate) of: &'static Type,
    data: *const c_void,
}

impl Source {
    /// `data` must be null or a value of the type, for as long as this is used.
    #[inline(always)]
    pub(crate) unsafe fn new(id: tickbus_type, data: *const c_void, size: usize) -> Result<Self> {
        let of = id.get()?;
        if size != of.info.size {
            return Err(wrong_size(of, size));
        }
        if data.is_null() && size > 0 {
            return Err(null("data"));
        }
        Ok(Self { id, of, data })
    }

    /// The message is built in registers. A copy through memory would read across the stores that
    /// wrote it, and wait for them: that doubles the time of a send.
    #[inline(always)]
    pub(crate) fn take(self) -> Result<tickbus_message> {
        let Self { id, of, data } = self;
        if of.boxed.is_some() {
            let boxed = Self::take_boxed(id, of, data)?;
            let mut message = tickbus_message { r#type: id, is_boxed: 1, ..tickbus_message::NONE };
            // SAFETY: as in `make`.
            unsafe { message.storage.as_mut_ptr().cast::<Boxed>().write(boxed) };
            return Ok(message);
        }
        let (size, zero) = (of.info.size, MaybeUninit::new(0));
        // SAFETY: each reads only bytes of the value, which has at most three words.
        let storage = unsafe {
            match size {
                16.. => [word(data, 0, 8), word(data, 8, 8), word(data, 16, size - 16)],
                8.. => [word(data, 0, 8), word(data, 8, size - 8), zero],
                _ => [word(data, 0, size), zero, zero],
            }
        };
        Ok(tickbus_message { storage, r#type: id, is_boxed: 0 })
    }

    /// It takes the fields, so that they can stay in registers. The caller owns the reference.
    #[inline(never)]
    fn take_boxed(id: tickbus_type, of: &Type, from: *const c_void) -> Result<Boxed> {
        let info = &of.info;
        // SAFETY: `from` is a value of the type, and `to` has room for one.
        let message = tickbus_message::make(id, of, "copy", |to| unsafe {
            match (info.copy, info.r#move) {
                (Some(copy), _) => return copy(info.user, to, from),
                (_, Some(r#move)) => r#move(info.user, to, from.cast_mut()),
                _ if info.size == 0 => {}
                _ => ptr::copy_nonoverlapping(from.cast::<u8>(), to.cast(), info.size),
            }
            true
        })?;
        Ok(mem::ManuallyDrop::new(message).boxed().expect("its type is boxed"))
    }

    /// A copy for a cold path, made there. To pass `self` would keep it in memory on the hot one too.
    #[inline(always)]
    pub(crate) fn spill(&self) -> Self {
        Self { id: self.id, of: self.of, data: self.data }
    }

    /// Undoes [`take`](Self::take), for a message that was refused and never cloned.
    #[cold]
    pub(crate) fn give_back(self, message: tickbus_message) {
        let (info, Some(boxed)) = (&self.of.info, message.boxed()) else { return };
        // SAFETY: both are values of the type, and the sender's is made anew once it is destroyed.
        unsafe {
            if let Some(r#move) = info.r#move {
                info.destroy.inspect(|destroy| destroy(info.user, self.data.cast_mut()));
                r#move(info.user, self.data.cast_mut(), boxed.value);
            } else if info.copy.is_none() {
                // The sender still owns what the bytes point to.
                mem::forget(message);
                boxed.free(self.of);
            }
        }
    }
}

/// Reads `size` bytes at `offset`, which are at most 8. They may be padding.
#[inline(always)]
unsafe fn word(data: *const c_void, offset: usize, size: usize) -> MaybeUninit<u64> {
    let (mut word, from) = (MaybeUninit::new(0), data.cast::<u8>().wrapping_add(offset));
    // SAFETY: the caller has those bytes.
    unsafe {
        match size {
            8.. => word = from.cast::<MaybeUninit<u64>>().read_unaligned(),
            0 => {}
            4 => ptr::copy_nonoverlapping(from, word.as_mut_ptr().cast(), 4),
            _ => word = part_of_word(from, size),
        }
    }
    word
}

#[inline(never)]
unsafe fn part_of_word(from: *const u8, size: usize) -> MaybeUninit<u64> {
    let mut word = MaybeUninit::new(0);
    // SAFETY: the caller has `size` bytes, which are fewer than 8.
    unsafe { ptr::copy_nonoverlapping(from, word.as_mut_ptr().cast(), size) };
    word
}

#[cold]
#[inline(never)]
fn wrong_size(of: &Type, size: usize) -> Error {
    Error::new(
        TICKBUS_WRONG_SIZE,
        format_args!("a {:?} has {} bytes, but `size` is {size}", of.label(), of.info.size),
    )
}

impl Boxed {
    /// The value must be destroyed or never made, and no message may point here.
    unsafe fn free(self, of: &Type) {
        let (layout, _) = of.boxed.expect("a type stays boxed");
        // SAFETY: `make` allocated it with this layout, which no later registration changes.
        unsafe { alloc::dealloc(self.references.cast(), layout) };
    }
}

impl tickbus_message {
    /// A valid value that is inline and a multiple of four bytes, which takes no call to read. For
    /// any other, and for an error, use a [`Source`].
    #[inline(always)]
    pub(crate) unsafe fn of_plain(
        id: tickbus_type,
        data: *const c_void,
        size: usize,
    ) -> Option<Self> {
        id.find().filter(|of| of.info.size == size && of.boxed.is_none() && !data.is_null())?;
        let zero = MaybeUninit::new(0);
        // SAFETY: each reads only bytes of the value.
        let storage = unsafe {
            match size {
                24 => [word(data, 0, 8), word(data, 8, 8), word(data, 16, 8)],
                20 => [word(data, 0, 8), word(data, 8, 8), word(data, 16, 4)],
                16 => [word(data, 0, 8), word(data, 8, 8), zero],
                12 => [word(data, 0, 8), word(data, 8, 4), zero],
                8 => [word(data, 0, 8), zero, zero],
                4 => [word(data, 0, 4), zero, zero],
                _ => return None,
            }
        };
        Some(Self { storage, r#type: id, is_boxed: 0 })
    }

    pub(crate) const NONE: Self =
        Self { storage: [MaybeUninit::new(0); 3], r#type: tickbus_type { number: 0 }, is_boxed: 0 };

    /// `fill` makes a value where it is to stay, or returns false. `function` names it for the error.
    fn make(
        id: tickbus_type,
        of: &Type,
        function: &str,
        fill: impl FnOnce(*mut c_void) -> bool,
    ) -> Result<Self> {
        let mut message = Self::NONE;
        let is_filled = if let Some((layout, offset)) = of.boxed {
            // SAFETY: the layout is not empty, as it has the count. The value lies inside it, and
            // `storage` is large enough and aligned for two pointers.
            unsafe {
                let start = alloc::alloc(layout);
                ensure!(!start.is_null(), TICKBUS_NO_MEMORY, "no room for a {:?}", of.label());
                let boxed = Boxed { value: start.add(offset).cast(), references: start.cast() };
                boxed.references.write(AtomicUsize::new(1));
                message.storage.as_mut_ptr().cast::<Boxed>().write(boxed);
                fill(boxed.value) || {
                    boxed.free(of);
                    false
                }
            }
        } else {
            fill(message.storage.as_mut_ptr().cast())
        };
        ensure!(is_filled, TICKBUS_FAILED, "the `{function}` of a {:?} failed", of.label());
        (message.r#type, message.is_boxed) = (id, of.boxed.is_some().into());
        Ok(message)
    }

    #[inline(always)]
    fn boxed(&self) -> Option<Boxed> {
        // SAFETY: `make` wrote it there.
        (self.is_boxed != 0).then(|| unsafe { self.storage.as_ptr().cast::<Boxed>().read() })
    }

    #[inline(always)]
    fn references(&self) -> Option<&AtomicUsize> {
        // SAFETY: this message keeps the allocation alive.
        self.boxed().map(|boxed| unsafe { &*boxed.references })
    }

    #[inline(always)]
    pub(crate) fn data(&self) -> *const c_void {
        self.boxed().map_or(self.storage.as_ptr().cast(), |boxed| boxed.value)
    }

    fn of(&self) -> &'static Type {
        self.r#type.find().expect("a message on a bus has a type")
    }
}

impl Clone for tickbus_message {
    #[inline]
    fn clone(&self) -> Self {
        // Relaxed, as in `Arc`. Every reference takes memory, so the count cannot overflow.
        self.references().inspect(|references| _ = references.fetch_add(1, Relaxed));
        Self { storage: self.storage, r#type: self.r#type, is_boxed: self.is_boxed }
    }
}

impl Drop for tickbus_message {
    #[inline(always)]
    fn drop(&mut self) {
        if let Some(boxed) = self.boxed() {
            // SAFETY: this is one reference, and it ends here.
            unsafe { release(boxed, self.r#type) };
        }
    }
}

#[inline(never)]
unsafe fn release(boxed: Boxed, id: tickbus_type) {
    // SAFETY: the caller's reference keeps it alive until the count falls, and the last one frees it.
    unsafe {
        // Release and Acquire, as in `Arc`: every use comes before the destructor.
        if (*boxed.references).fetch_sub(1, Release) == 1 {
            fence(Acquire);
            let of = id.find().expect("a boxed message has a type");
            of.info.destroy.inspect(|destroy| destroy(of.info.user, boxed.value));
            boxed.free(of);
        }
    }
}

/// The value of a message, until that is moved or released. Null if there is no message.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickbus_message_data(message: *const tickbus_message) -> *const c_void {
    // SAFETY: the header's contract.
    let message = unsafe { message.as_ref() }.filter(|message| message.r#type.number != 0);
    message.map_or(ptr::null(), tickbus_message::data)
}

/// Whether a timer, a snapshot, a last value or another inbox has this very value too. If not, the
/// game may change it or move out of it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickbus_message_is_shared(message: *const tickbus_message) -> bool {
    // SAFETY: the header's contract.
    let references = unsafe { message.as_ref() }.and_then(tickbus_message::references);
    // Acquire: those who let go have finished reading.
    references.is_some_and(|references| references.load(Acquire) > 1)
}

/// Ends a message, and leaves none in its place. Null is ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickbus_message_release(message: *mut tickbus_message) {
    if !message.is_null() {
        // SAFETY: the header's contract.
        drop(unsafe { message.replace(tickbus_message::NONE) });
    }
}
