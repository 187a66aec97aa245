//! Executors and messages that run the game's code at awkward moments.

use std::panic::{self, AssertUnwindSafe};
use std::pin::pin;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Wake, Waker};
use std::time::Duration;

use super::channel::channel;
use super::{Receiver, RecvError};
use crate::util::Faults;
use crate::{Bus, ListenerId, Mail};

const ID: ListenerId = ListenerId::local("receiver");

/// A task that its waker owns, and runs on the spot while it has an executor.
struct Task {
    receiver: Mutex<Receiver<u32>>,
    has_executor: bool,
    received: AtomicUsize,
}

impl Task {
    fn spawn(bus: &mut Bus<u32>, has_executor: bool) -> Arc<Self> {
        let receiver = Mutex::new(bus.add_receiver(ID, 8).unwrap());
        let task = Arc::new(Self { receiver, has_executor, received: AtomicUsize::new(0) });
        task.run();
        task
    }

    fn run(self: &Arc<Self>) {
        let mut receiver = self.receiver.try_lock().expect("the task woke itself");
        let waker = Waker::from(Arc::clone(self));
        let mut cx = Context::from_waker(&waker);
        while let Poll::Ready(Ok(_)) = pin!(receiver.recv_async()).poll(&mut cx) {
            self.received.fetch_add(1, Relaxed);
        }
    }
}

impl Wake for Task {
    fn wake(self: Arc<Self>) {
        if self.has_executor {
            self.run();
        }
    }
}

#[test]
fn a_task_can_wait_again_while_the_drain_is_still_waking_it() {
    let mut bus = Bus::new();
    let task = Task::spawn(&mut bus, true);
    for sent in 1..=4 {
        bus.send(ID, 0);
        bus.drain(Duration::ZERO);
        assert_eq!(task.received.load(Relaxed), sent);
    }
}

#[test]
fn dropping_the_bus_frees_a_task_whose_executor_is_gone() {
    let mut bus = Bus::new();
    let task = Arc::downgrade(&Task::spawn(&mut bus, false));
    assert_eq!(task.strong_count(), 1);
    drop(bus);
    assert_eq!(task.strong_count(), 0);
}

#[test]
fn receivers_are_closed_before_any_local_listener_is_dropped() {
    struct ExpectsClosed(Receiver<u32>);

    impl Drop for ExpectsClosed {
        fn drop(&mut self) {
            assert_eq!(self.0.try_recv(), Err(RecvError::Closed));
        }
    }

    // Members are dropped in the order of their hashes, so both orders are tried.
    let other = ListenerId::local("other");
    for (receiver, listener) in [(ID, other), (other, ID)] {
        let mut bus = Bus::<u32>::new();
        let guard = ExpectsClosed(bus.add_receiver(receiver, 1).unwrap());
        assert!(bus.add_local(listener, move |_| _ = std::hint::black_box(&guard)).is_ok());
    }
}

#[test]
fn mail_that_races_with_the_receivers_drop_is_all_dropped_even_if_it_panics() {
    struct Panics {
        _payload: Arc<()>,
    }

    impl Drop for Panics {
        fn drop(&mut self) {
            panic::resume_unwind(Box::new(()));
        }
    }

    let ((mut bus, receiver), payload) = (channel(8), Arc::new(()));
    for _ in 0..3 {
        let message = Panics { _payload: Arc::clone(&payload) };
        let mail =
            Mail { to: ID.into(), from: None, due: Duration::ZERO.into(), frame: 0, message };
        bus.push(mail, &mut Faults::default());
    }
    drop(receiver);
    assert!(panic::catch_unwind(AssertUnwindSafe(|| drop(bus))).is_err());
    assert_eq!(Arc::strong_count(&payload), 1);
}

#[test]
fn mail_for_a_dropped_receiver_is_counted_between_drains_too() {
    let mut bus = Bus::<u32>::new();
    drop(bus.add_receiver(ID, 8).unwrap());
    _ = bus.send_now(ID, 0);
    assert_eq!(bus.missed_mail(ID), 1);
}
