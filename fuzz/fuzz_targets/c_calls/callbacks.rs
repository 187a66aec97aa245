//! The functions that the library calls. Each may make more calls.

use std::ffi::{c_char, c_void};
use std::ptr;
use std::sync::LazyLock;

use tickbus_c::bytes::{tickbus_write, tickbus_writer};
use tickbus_c::context::tickbus_context;
use tickbus_c::status::tickbus_status::{self, *};
use tickbus_c::types::{tickbus_field, tickbus_register, tickbus_type, tickbus_type_info};

use crate::calls;
use crate::game::{assert_usable, begin_life, below, end_life, game, init, pick};

#[derive(Clone, Copy)]
#[repr(C)]
struct Payload {
    /// 0 once it is moved from.
    life: usize,
    /// Where it was made, or null if it is sent bytewise.
    home: *const Payload,
    value: u8,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Inline,
    TakesBytes,
    Copied,
    Moved,
}

static TYPES: LazyLock<[(Kind, tickbus_type); 4]> = LazyLock::new(|| {
    [(Kind::Inline, c"a"), (Kind::TakesBytes, c"b"), (Kind::Copied, c"c"), (Kind::Moved, c"d")].map(
        |(kind, name)| {
            // SAFETY: the pointers outlive the call.
            unsafe {
                let (mut info, mut id) = (init::<tickbus_type_info>(), tickbus_type::default());
                let field = tickbus_field { offset: std::mem::offset_of!(Payload, value), size: 1 };
                (info.size, info.align) = (size_of::<Payload>(), align_of::<Payload>());
                info.name = name.as_ptr();
                info.describe = Some(describe);
                if kind == Kind::Inline {
                    (info.fields, info.field_count) = (&raw const field, 1);
                } else {
                    info.destroy = Some(destroy);
                    info.save = Some(save);
                    info.load = Some(load);
                }
                match kind {
                    Kind::Copied => info.copy = Some(copy),
                    Kind::Moved => {
                        info.r#move = Some(r#move);
                        info.equal = Some(equal);
                        info.hash = Some(hash);
                    }
                    _ => {}
                }
                assert_eq!(tickbus_register(&raw const info, &raw mut id), TICKBUS_OK);
                (kind, id)
            }
        },
    )
});

/// Lends a new payload to `send`, which returns a status and whether the library took the value.
pub fn with_payload(
    send: impl FnOnce(tickbus_type, *const c_void, usize) -> (tickbus_status, bool),
) -> tickbus_status {
    let (kind, id) = *pick(&*TYPES);
    let life = if kind == Kind::Inline { 0 } else { begin_life() };
    let mut payload = Payload { life, home: ptr::null(), value: below(8) as u8 };
    let size = size_of::<Payload>() + usize::from(below(64) == 63);
    let (status, is_taken) = send(id, (&raw mut payload).cast(), size);
    if kind == Kind::Moved {
        assert_eq!(payload.life, if is_taken { 0 } else { life }, "after {status:?}");
    }
    if kind == Kind::Copied || kind != Kind::Inline && !is_taken {
        end_life(life);
    }
    status
}

/// Checks a payload that the library shows.
pub unsafe fn read(data: *const c_void) -> u8 {
    // SAFETY: every type is a `Payload`.
    let Payload { life, home, value } = unsafe { *data.cast() };
    assert!(home.is_null() || home == data.cast(), "it has moved");
    if life != 0 {
        assert_usable(life);
    }
    value
}

fn call_again(odds: usize) {
    let depth = &game().depth;
    if depth.replace(depth.get() + 1) < 3 {
        while below(odds) == 1 {
            calls::make_one();
        }
    }
    depth.set(depth.get() - 1);
}

unsafe fn place(to: *mut c_void, life: usize, value: u8) {
    // SAFETY: the library gives room for one.
    unsafe { to.cast::<Payload>().write(Payload { life, home: to.cast(), value }) };
}

unsafe extern "C" fn copy(_: *mut c_void, to: *mut c_void, from: *const c_void) -> bool {
    call_again(4);
    let succeeds = below(16) != 15;
    if succeeds {
        unsafe { place(to, begin_life(), read(from)) };
    }
    succeeds
}

unsafe extern "C" fn r#move(_: *mut c_void, to: *mut c_void, from: *mut c_void) {
    call_again(4);
    unsafe { place(to, std::mem::take(&mut (*from.cast::<Payload>()).life), read(from)) };
}

unsafe extern "C" fn destroy(_: *mut c_void, value: *mut c_void) {
    call_again(4);
    let life = unsafe {
        read(value);
        (*value.cast::<Payload>()).life
    };
    if life != 0 {
        end_life(life);
    }
}

unsafe extern "C" fn equal(_: *mut c_void, a: *const c_void, b: *const c_void) -> bool {
    call_again(4);
    unsafe { read(a) == read(b) }
}

unsafe extern "C" fn hash(_: *mut c_void, value: *const c_void) -> u64 {
    call_again(4);
    unsafe { read(value) }.into()
}

unsafe extern "C" fn describe(_: *mut c_void, value: *const c_void, writer: *mut tickbus_writer) {
    call_again(4);
    assert_eq!(unsafe { tickbus_write(writer, [read(value)].as_ptr().cast(), 1) }, TICKBUS_OK);
}

unsafe extern "C" fn save(
    user: *mut c_void,
    value: *const c_void,
    to: *mut tickbus_writer,
) -> bool {
    unsafe { describe(user, value, to) };
    below(16) != 15
}

unsafe extern "C" fn load(_: *mut c_void, to: *mut c_void, bytes: *const u8, size: usize) -> bool {
    call_again(4);
    let succeeds = size == 1 && below(16) != 15;
    if succeeds {
        unsafe { place(to, begin_life(), *bytes) };
    }
    succeeds
}

pub unsafe extern "C" fn handle(
    user: *mut c_void,
    _: tickbus_type,
    data: *const c_void,
    context: *mut tickbus_context,
) -> bool {
    assert_usable(user.addr());
    let outer = game().context.replace(context);
    call_again(2);
    game().context.set(outer);
    unsafe { read(data) < 6 }
}

pub extern "C" fn release(user: *mut c_void) {
    call_again(4);
    end_life(user.addr());
}

pub extern "C" fn wake(user: *mut c_void) {
    call_again(2);
    assert_usable(user.addr());
}

pub extern "C" fn dropped(_: *mut c_void, _: *const c_char) {
    call_again(2);
}

pub extern "C" fn count_threads(_: *mut c_void) -> usize {
    call_again(4);
    below(3)
}

/// A job system of one thread, so that an input always runs the same way.
pub unsafe extern "C" fn run_jobs(
    _: *mut c_void,
    helpers: usize,
    work: unsafe extern "C" fn(*mut c_void),
    round: *mut c_void,
) {
    for _ in 0..=below(helpers + 1) {
        call_again(4);
        unsafe { work(round) };
    }
}
