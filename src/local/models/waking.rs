//! A receiver's sleep, and the mail or the closing that ends it. A lost wake-up is a deadlock.

use std::panic;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::task::{Context, Poll, Wake, Waker};

use super::*;
use crate::lane::sync::{self, Thread};

type Received = Result<Mail<u32>, RecvError>;

struct Unpark {
    thread: Thread,
    /// Where loom cannot see, so it orders nothing.
    panics_next: AtomicBool,
}

impl Wake for Unpark {
    fn wake(self: Arc<Self>) {
        if self.panics_next.swap(false, Relaxed) {
            panic::resume_unwind(Box::new(()));
        }
        self.thread.unpark();
    }
}

fn unparker(panics_once: bool) -> Waker {
    Arc::new(Unpark { thread: sync::current(), panics_next: panics_once.into() }).into()
}

/// Drops the future after one poll.
fn poll_once(receiver: &mut Receiver<u32>, waker: &Waker) -> Poll<Received> {
    pin!(receiver.recv_async()).poll(&mut Context::from_waker(waker))
}

fn block_on(receiver: &mut Receiver<u32>, waker: &Waker) -> Received {
    let mut future = pin!(receiver.recv_async());
    loop {
        match future.as_mut().poll(&mut Context::from_waker(waker)) {
            Poll::Ready(received) => return received,
            Poll::Pending => sync::park_timeout(Duration::MAX),
        }
    }
}

fn recv_as_task(receiver: &mut Receiver<u32>) -> Received {
    block_on(receiver, &unparker(false))
}

/// The bus stays open, so only the mail can end a sleep.
fn two_rounds(receive: fn(&mut Receiver<u32>) -> Received) {
    let (mut owner, mut receiver) = open(ROOMY);
    let sleeper = thread::spawn(move || {
        assert_eq!([(); 2].map(|()| receive(&mut receiver).unwrap().message), [1, 2]);
        receiver
    });
    owner.round([1]);
    owner.round([2]);
    sleeper.join().unwrap();
}

#[test]
fn mail_wakes_a_thread() {
    model(|| two_rounds(Receiver::recv));
}

#[test]
fn mail_wakes_a_task() {
    model(|| two_rounds(recv_as_task));
}

/// `close` returns what must live until the receiver has woken.
fn close_after_mail<T>(receive: fn(&mut Receiver<u32>) -> Received, close: fn(Owner<u32>) -> T) {
    let (mut owner, mut receiver) = open(ROOMY);
    let sleeper = thread::spawn(move || {
        assert_eq!(receive(&mut receiver).unwrap().message, 1);
        assert_eq!(receive(&mut receiver), Err(RecvError::Closed));
        receiver
    });
    owner.round([1]);
    let _kept = close(owner);
    sleeper.join().unwrap();
}

fn remove(mut owner: Owner<u32>) -> Owner<u32> {
    assert!(owner.locals.remove(ID));
    owner
}

#[test]
fn dropping_the_bus_wakes_a_thread() {
    model(|| close_after_mail(Receiver::recv, drop));
}

#[test]
fn dropping_the_bus_wakes_a_task() {
    model(|| close_after_mail(recv_as_task, drop));
}

#[test]
fn removal_wakes_a_thread() {
    model(|| close_after_mail(Receiver::recv, remove));
}

#[test]
fn removal_wakes_a_task() {
    model(|| close_after_mail(recv_as_task, remove));
}

#[test]
fn a_cancelled_wait_loses_no_mail_and_the_next_waker_is_called() {
    model(|| {
        let (mut owner, mut receiver) = open(ROOMY);
        let sleeper = thread::spawn(move || {
            let mut seen = Vec::new();
            while seen.len() < 2 {
                seen.push(match poll_once(&mut receiver, Waker::noop()) {
                    Poll::Ready(received) => received.unwrap().message,
                    Poll::Pending => recv_as_task(&mut receiver).unwrap().message,
                });
            }
            assert_eq!(seen, [1, 2]);
            receiver
        });
        owner.round([1]);
        owner.round([2]);
        sleeper.join().unwrap();
    });
}

#[test]
fn a_thread_can_take_over_from_a_task() {
    model(|| {
        let (mut owner, mut receiver) = open(ROOMY);
        assert!(poll_once(&mut receiver, Waker::noop()).is_pending());
        let sleeper = thread::spawn(move || (receiver.recv().unwrap().message, receiver));
        owner.round([1]);
        assert_eq!(sleeper.join().unwrap().0, 1);
    });
}

#[test]
fn after_the_waker_panics_the_next_mail_tries_again() {
    model(|| {
        let (mut owner, mut receiver) = open(ROOMY);
        let sleeper = thread::spawn(move || {
            assert_eq!(block_on(&mut receiver, &unparker(true)).unwrap().message, 1);
            receiver
        });
        owner.round([1]);
        owner.round([2]);
        sleeper.join().unwrap();
    });
}

#[test]
fn a_waker_that_races_with_the_receivers_drop_is_gone_after_the_next_drain() {
    model(|| {
        let (mut owner, mut receiver) = open(ROOMY);
        let task = Arc::new(Unpark { thread: sync::current(), panics_next: false.into() });
        assert!(poll_once(&mut receiver, &Arc::clone(&task).into()).is_pending());
        let dropper = thread::spawn(move || drop(receiver));
        owner.round([1]);
        dropper.join().unwrap();
        owner.begin_drain();
        assert_eq!(Arc::strong_count(&task), 1);
    });
}
