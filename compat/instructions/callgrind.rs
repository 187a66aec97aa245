//! Tells callgrind what to count, and keeps the count the same from run to run.

use std::time::Duration;

// From valgrind's callgrind.h.
const TOGGLE_COLLECT: u64 = 0x4354_0002;
const START_INSTRUMENTATION: u64 = 0x4354_0004;

/// Ends the setup, which runs several times faster without instrumentation.
pub fn start_instrumentation() {
    request(START_INSTRUMENTATION);
}

/// Replaces the standard `Instant` in the workloads, so that what they would time is counted.
pub struct Instant(());

impl Instant {
    pub fn now() -> Self {
        request(TOGGLE_COLLECT);
        Self(())
    }

    pub fn elapsed(self) -> Duration {
        request(TOGGLE_COLLECT);
        Duration::ZERO
    }
}

#[cfg(all(target_arch = "x86_64", target_os = "linux"))]
fn request(code: u64) {
    let arguments = [code, 0, 0, 0, 0, 0];
    // SAFETY: The rotations add up to two whole turns, and the exchange changes nothing. Valgrind
    // takes the sequence as a request, reads the six words at rax, and answers in rdx.
    unsafe {
        std::arch::asm!(
            "rol rdi, 3", "rol rdi, 13", "rol rdi, 61", "rol rdi, 51", "xchg rbx, rbx",
            in("rax") arguments.as_ptr(),
            inout("rdx") 0_u64 => _,
        );
    }
}

#[cfg(not(all(target_arch = "x86_64", target_os = "linux")))]
fn request(_: u64) {
    panic!("counting instructions needs Linux on x86-64");
}

/// Replaces the C library's clock with one that stands still.
///
/// `Dispatch::Auto` times its handlers, and under callgrind would find them slow enough for the
/// pool. With this clock it finds them trivial, as it does in a real run, and does so every time.
#[cfg(all(target_arch = "x86_64", target_os = "linux"))]
#[unsafe(no_mangle)]
extern "C" fn clock_gettime(_clock: i32, time: &mut std::mem::MaybeUninit<[i64; 2]>) -> i32 {
    time.write([1, 0]);
    0
}
