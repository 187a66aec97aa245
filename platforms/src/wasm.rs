//! The module's exports. A request, its answer and a panic's message all pass through one buffer.

use std::cell::RefCell;
use std::panic;

thread_local!(static BUFFER: RefCell<Vec<u8>> = RefCell::default());

#[unsafe(no_mangle)]
extern "C" fn resize_buffer(length: usize) -> *mut u8 {
    BUFFER.with_borrow_mut(|buffer| {
        buffer.resize(length, 0);
        buffer.as_mut_ptr()
    })
}

#[unsafe(no_mangle)]
extern "C" fn buffer_length() -> usize {
    BUFFER.with_borrow(Vec::len)
}

/// The request is a line of arguments, and then the file.
#[unsafe(no_mangle)]
extern "C" fn run() {
    panic::set_hook(Box::new(|info| BUFFER.set(info.to_string().into_bytes())));
    let request = BUFFER.take();
    let end = request.iter().position(|&byte| byte == b'\n').expect("a line of arguments");
    let words: Vec<&str> = str::from_utf8(&request[..end]).unwrap().split(' ').collect();
    BUFFER.set(crate::answer(&words, &request[end + 1..]));
}
