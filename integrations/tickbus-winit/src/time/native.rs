//! The system's clock, and an alarm that wakes the event loop at a deadline when winit does not.
//!
//! While a window is dragged or a menu is open, Windows runs a loop of its own. That loop ignores
//! `ControlFlow::WaitUntil`, but delivers user events.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::task::Waker;
use std::thread;
use std::time::{Duration, Instant};

use winit::event_loop::ControlFlow;

/// Gives winit time to keep the deadline itself, so that the alarm is normally silent.
const DELAY: Duration = Duration::from_millis(5);

pub(crate) fn now() -> Instant {
    Instant::now()
}

pub(crate) fn wait_until(deadline: Instant) -> ControlFlow {
    ControlFlow::WaitUntil(deadline)
}

/// A thread that calls a waker once a deadline has passed. It ends when this is dropped.
pub(crate) struct Alarm {
    deadline: Option<Instant>,
    changes: Sender<Option<Instant>>,
}

impl Alarm {
    pub(crate) fn new(waker: Waker) -> Alarm {
        let (changes, receiver) = mpsc::channel();
        // Without the thread, the game only stands still during a drag.
        let _ = thread::Builder::new().name("tickbus-alarm".into()).spawn(|| run(receiver, waker));
        Alarm { deadline: None, changes }
    }

    /// Replaces the deadline. `None` turns the alarm off.
    pub(crate) fn set(&mut self, deadline: Option<Instant>) {
        if self.deadline != deadline {
            self.deadline = deadline;
            let _ = self.changes.send(deadline.and_then(|deadline| deadline.checked_add(DELAY)));
        }
    }

    /// Replaces the deadline with the one that winit was asked to keep.
    pub(crate) fn follow(&mut self, flow: ControlFlow) {
        self.set(match flow {
            ControlFlow::Poll => Some(Instant::now()),
            ControlFlow::WaitUntil(deadline) => Some(deadline),
            ControlFlow::Wait => None,
        });
    }
}

fn run(changes: Receiver<Option<Instant>>, waker: Waker) {
    let mut deadline = None;
    loop {
        let left = deadline.map_or(Duration::MAX, |deadline: Instant| deadline - Instant::now());
        deadline = match changes.recv_timeout(left) {
            Ok(deadline) => deadline,
            Err(RecvTimeoutError::Timeout) => {
                waker.wake_by_ref();
                None
            }
            Err(RecvTimeoutError::Disconnected) => return,
        };
    }
}
