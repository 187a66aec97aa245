//! What the tests with real threads share.

use std::process::Command;
use std::thread;
use std::time::{Duration, Instant};

use tickbus::SendError;

use crate::probe::{TestBus, ZERO};

/// Long enough never to pass in a test that works. It turns a hang into a failure.
pub const PATIENCE: Duration = Duration::from_secs(120);

/// The `nth` message of a sender.
pub fn numbered(sender: u32, nth: u32) -> u32 {
    sender << 24 | nth
}

/// Checks that `seen` is `each` numbered messages from each sender, and each sender's in order.
pub fn assert_in_order(seen: &[u32], senders: u32, each: u32) {
    let mut next = vec![0; senders as usize];
    for message in seen {
        let sender = message >> 24;
        assert_eq!(*message, numbered(sender, next[sender as usize]));
        next[sender as usize] += 1;
    }
    assert_eq!(next, vec![each; senders as usize]);
}

#[track_caller]
pub fn until(mut done: impl FnMut() -> bool) {
    let start = Instant::now();
    while !done() {
        assert!(start.elapsed() < PATIENCE, "gave up waiting");
        thread::sleep(Duration::from_micros(20));
    }
}

#[track_caller]
pub fn drain_until(bus: &mut TestBus, deliveries: u32) {
    let mut delivered = 0;
    until(|| {
        delivered += bus.drain(ZERO).delivered;
        delivered >= u64::from(deliveries)
    });
}

/// Repeats a send for as long as the lane is full.
pub fn insist<T, U>(mut send: impl FnMut() -> Result<T, SendError<U>>) {
    until(|| send().inspect_err(|error| assert!(error.is_full())).is_ok());
}

/// Runs some of this binary's tests in another process.
pub fn assert_passes(tests: &mut Command) {
    let output = tests.output().unwrap();
    let log = String::from_utf8_lossy(&output.stdout);
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && !log.contains("running 0 tests"), "{log}{errors}");
}
