//! The types of messages. There is one table for the process, since a message can outlive its bus.

use std::alloc::Layout;
use std::collections::BTreeMap;
use std::ffi::{c_char, c_void};
use std::ptr;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::atomic::{AtomicPtr, AtomicUsize};
use std::sync::{Mutex, PoisonError};

use tickbus::Topic;

use crate::bytes::tickbus_writer;
use crate::ids::invalid;
use crate::pointers::{Out, items, sized, text};
use crate::status::{Error, Result, TICKBUS_INVALID, TICKBUS_OK, call, ensure, tickbus_status};

/// The most bytes that a message can have and need no allocation.
pub const TICKBUS_INLINE_SIZE: usize = 24;

/// How many types a process can register.
pub const TICKBUS_MAX_TYPES: usize = 65535;

/// A type of message, from `tickbus_register`. Zero is none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct tickbus_type {
    /// It holds for this process only. Files have the type's name.
    pub number: u32,
}

/// Bytes of a message that are part of its value: no padding, and no pointer. See `TICKBUS_FIELD`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct tickbus_field {
    /// Where they begin.
    pub offset: usize,
    /// How many there are.
    pub size: usize,
}

/// Describes a type of message. Only `size` and `align` are needed.
///
/// A message with none of `copy`, `move` and `destroy`, of up to `TICKBUS_INLINE_SIZE` bytes and
/// aligned to no more than a `uint64_t`, is copied bytewise from place to place. Any other is allocated
/// once, never moved, shared by all who get it, and destroyed once.
///
/// To compare, hash or save a message, the bus needs `fields`, or `save` and `load`. Without them such
/// a call returns `TICKBUS_UNSUPPORTED`, so padding and pointers are never read by accident.
///
/// The functions may be called on any thread that has the bus, a producer, a receiver, a snapshot or
/// mail, or runs a handler. Each gets `user` first.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tickbus_type_info {
    /// Set by `TICKBUS_INIT`.
    pub struct_size: usize,
    /// Stands for the type in files, digests and traces. With null, it cannot be saved or hashed.
    pub name: *const c_char,
    /// Its `sizeof`, which may be 0.
    pub size: usize,
    /// Its alignment, a power of two.
    pub align: usize,
    /// Its value, as the machine lays it out. For a type with no value, give any pointer and a count of 0.
    pub fields: *const tickbus_field,
    /// How many `fields` there are.
    pub field_count: usize,
    /// For the functions below.
    pub user: *mut c_void,
    /// Makes a copy of the sender's value in uninitialised memory, or returns false. With neither this
    /// nor `move`, a send that succeeds takes the bytes, and with them whatever `destroy` frees.
    pub copy: Option<
        unsafe extern "C" fn(user: *mut c_void, to: *mut c_void, from: *const c_void) -> bool,
    >,
    /// In place of `copy`: a move that cannot fail, and leaves `from` fit to destroy. The sender's
    /// value must then not be constant. If the send is refused, the value is moved back.
    pub r#move: Option<unsafe extern "C" fn(user: *mut c_void, to: *mut c_void, from: *mut c_void)>,
    /// Frees what a value holds.
    pub destroy: Option<unsafe extern "C" fn(user: *mut c_void, value: *mut c_void)>,
    /// For unique letters. The default compares what would be saved.
    pub equal:
        Option<unsafe extern "C" fn(user: *mut c_void, a: *const c_void, b: *const c_void) -> bool>,
    /// For digests. The default hashes what would be saved.
    pub hash: Option<unsafe extern "C" fn(user: *mut c_void, value: *const c_void) -> u64>,
    /// Writes a value with `tickbus_write`, or returns false. The default writes the `fields`.
    pub save: Option<
        unsafe extern "C" fn(
            user: *mut c_void,
            value: *const c_void,
            writer: *mut tickbus_writer,
        ) -> bool,
    >,
    /// Makes a value in uninitialised memory from what `save` wrote, or returns false. The default
    /// fills the `fields` with whatever the file holds, and the rest with zeros.
    pub load: Option<
        unsafe extern "C" fn(
            user: *mut c_void,
            to: *mut c_void,
            bytes: *const u8,
            size: usize,
        ) -> bool,
    >,
    /// Writes text for the trace with `tickbus_write`. The default is the name.
    pub describe: Option<
        unsafe extern "C" fn(user: *mut c_void, value: *const c_void, writer: *mut tickbus_writer),
    >,
}

pub(crate) struct Type {
    /// Its `name` and `fields` are no longer valid.
    pub(crate) info: tickbus_type_info,
    pub(crate) name: Option<Box<str>>,
    pub(crate) name_hash: u64,
    pub(crate) fields: Option<Box<[tickbus_field]>>,
    /// The layout of a count of references followed by a value, and the value's offset. `None` if
    /// messages are inline.
    pub(crate) boxed: Option<(Layout, usize)>,
}

/// Entries are never freed, so a reader needs no lock.
static TYPES: [AtomicPtr<Type>; TICKBUS_MAX_TYPES + 1] =
    [const { AtomicPtr::new(ptr::null_mut()) }; TICKBUS_MAX_TYPES + 1];

#[derive(Default)]
struct Registry {
    by_name: BTreeMap<Box<str>, tickbus_type>,
    count: u32,
    /// Entries that a later registration replaced. Another thread may still be reading one.
    replaced: Vec<AtomicPtr<Type>>,
}

static REGISTRY: Mutex<Registry> =
    Mutex::new(Registry { by_name: BTreeMap::new(), count: 0, replaced: Vec::new() });

impl tickbus_type {
    #[inline(always)]
    pub(crate) fn find(self) -> Option<&'static Type> {
        // SAFETY: an entry is null or leaked. Acquire pairs with the swap in `register`.
        unsafe { TYPES.get(self.number as usize)?.load(Acquire).as_ref() }
    }

    #[inline(always)]
    pub(crate) fn get(self) -> Result<&'static Type> {
        self.find().ok_or_else(|| invalid("a registered type", self.number.into()))
    }

    pub(crate) fn named(name: &str) -> Option<Self> {
        REGISTRY.lock().unwrap_or_else(PoisonError::into_inner).by_name.get(name).copied()
    }
}

impl Type {
    unsafe fn new(info: &tickbus_type_info) -> Result<Self> {
        let tickbus_type_info { size, align, .. } = *info;
        // SAFETY: the header's contract.
        let (name, fields) = unsafe {
            let name = (!info.name.is_null()).then(|| text(info.name, "name")).transpose()?;
            (name, items(info.fields, info.field_count, "fields")?)
        };
        let layout = Layout::from_size_align(size, align)
            .and_then(|value| Layout::new::<AtomicUsize>().extend(value))
            .map_err(|_| {
                Error::new(
                    TICKBUS_INVALID,
                    format_args!("no type has the size {size} and the alignment {align}"),
                )
            })?;
        for &tickbus_field { offset, size: length } in fields {
            ensure!(
                offset.checked_add(length).is_some_and(|end| end <= size),
                TICKBUS_WRONG_SIZE,
                "a field of {length} bytes at {offset} is not inside a type of {size}"
            );
        }
        ensure!(
            info.copy.is_none() || info.r#move.is_none(),
            TICKBUS_INVALID,
            "give `copy` or `move`, not both"
        );
        ensure!(
            info.save.is_some() == info.load.is_some(),
            TICKBUS_INVALID,
            "give `save` and `load` together"
        );
        let is_plain = info.copy.is_none() && info.r#move.is_none() && info.destroy.is_none();
        ensure!(
            is_plain || info.fields.is_null(),
            TICKBUS_INVALID,
            "a type with `copy`, `move` or `destroy` is saved by `save` and `load`, not by `fields`"
        );
        let is_inline = is_plain && size <= TICKBUS_INLINE_SIZE && align <= align_of::<u64>();
        Ok(Self {
            info: *info,
            name: name.map(Into::into),
            name_hash: name.map_or(0, |name| Topic::named(name).to_bits()),
            fields: (!info.fields.is_null()).then(|| fields.into()),
            boxed: (!is_inline).then_some(layout),
        })
    }

    pub(crate) fn label(&self) -> &str {
        self.name.as_deref().unwrap_or("(unnamed)")
    }

    pub(crate) fn can_be_saved(&self) -> bool {
        self.fields.is_some() || self.info.save.is_some()
    }

    /// What must stay the same while messages of the type exist, and senders count on who owns a value.
    fn shape(&self) -> (usize, usize, [bool; 3]) {
        let tickbus_type_info { size, align, copy, r#move, destroy, .. } = self.info;
        (size, align, [copy.is_some(), r#move.is_some(), destroy.is_some()])
    }

    /// What may differ between two registrations of one shape.
    fn behaviour(&self) -> impl PartialEq {
        macro_rules! addresses {
            ($($function:ident),+) => { [$(self.info.$function.map(|it| it as usize)),+] };
        }
        let functions = addresses!(copy, r#move, destroy, equal, hash, save, load, describe);
        (&self.fields, self.info.user, functions)
    }
}

fn register(new: Type) -> Result<tickbus_type> {
    let mut registry = REGISTRY.lock().unwrap_or_else(PoisonError::into_inner);
    let known = new.name.as_deref().and_then(|name| registry.by_name.get(name)).copied();
    let id = known.unwrap_or(tickbus_type { number: registry.count + 1 });
    ensure!(
        id.number as usize <= TICKBUS_MAX_TYPES,
        TICKBUS_FULL,
        "there are {TICKBUS_MAX_TYPES} types already"
    );
    ensure!(
        id.find().is_none_or(|old| old.shape() == new.shape()),
        TICKBUS_TAKEN,
        "the name {:?} belongs to a type with another size, alignment or choice of `copy`, `move` and `destroy`",
        new.label()
    );
    // An entry is never freed, so registering again must not make one each time.
    if id.find().is_some_and(|old| old.behaviour() == new.behaviour()) {
        return Ok(id);
    }
    registry.count = registry.count.max(id.number);
    registry.by_name.extend(new.name.clone().map(|name| (name, id)));
    let old = TYPES[id.number as usize].swap(Box::into_raw(Box::new(new)), Release);
    registry.replaced.extend((!old.is_null()).then(|| AtomicPtr::new(old)));
    Ok(id)
}

/// Registers a type of message for the whole process, from any thread. `info` is copied.
///
/// A name that is registered again keeps its `tickbus_type`, and takes the new fields and functions.
/// So two libraries can share a type, and code can be reloaded. The functions must stay valid for as
/// long as the type is used. `TICKBUS_TAKEN` if it changes the size, the alignment, or which of `copy`,
/// `move` and `destroy` there are. `TICKBUS_FULL` past `TICKBUS_MAX_TYPES`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickbus_register(
    info: *const tickbus_type_info,
    r#type: *mut tickbus_type,
) -> tickbus_status {
    // SAFETY: the header's contract.
    call(|| unsafe {
        let (info, out) = (sized(info, "info")?, Out::new(r#type, "type")?);
        out.set(register(Type::new(info)?)?);
        Ok(TICKBUS_OK)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::status::TICKBUS_FULL;

    #[test]
    fn registering_again_takes_no_room_even_once_the_table_is_full() {
        // SAFETY: zero is the default of each field, and the pointers outlive the call.
        let register = |name| unsafe {
            let struct_size = size_of::<tickbus_type_info>();
            let info = tickbus_type_info { struct_size, name, align: 1, ..std::mem::zeroed() };
            tickbus_register(&raw const info, &mut tickbus_type::default())
        };
        assert_eq!(register(c"first".as_ptr()), TICKBUS_OK);
        assert!((1..TICKBUS_MAX_TYPES).all(|_| register(ptr::null()) == TICKBUS_OK));
        assert_eq!(register(ptr::null()), TICKBUS_FULL);
        assert_eq!(register(c"first".as_ptr()), TICKBUS_OK);
        assert!(REGISTRY.lock().unwrap().replaced.is_empty());
    }
}
