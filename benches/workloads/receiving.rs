//! Frames in which the owner sends, and another thread receives.

use std::sync::mpsc;
use std::time::Duration;
use std::{iter, thread};

use tickbus::{Address, Bus, ListenerId, Topic};

use super::{FRAME, Payload, Tally, Workload, checksum, timed};

/// A run ends when the other thread has handled the frame's last message.
pub struct Receiving {
    messages: usize,
    send_frame: Box<dyn FnMut()>,
    tallies: mpsc::Receiver<Tally>,
    tally: Tally,
}

impl Receiving {
    /// `receive` blocks. Its thread ends when it gives `None`, as it must once `send_frame` is dropped.
    pub fn new(
        messages: usize,
        send_frame: impl FnMut() + 'static,
        mut receive: impl FnMut() -> Option<Payload> + Send + 'static,
    ) -> Self {
        let (done, tallies) = mpsc::channel();
        thread::spawn(move || {
            let mut tally = Tally::default();
            for payload in iter::from_fn(&mut receive) {
                tally.handle(&payload);
                if tally.count % messages as u64 == 0 {
                    _ = done.send(tally);
                }
            }
        });
        Self { messages, send_frame: Box::new(send_frame), tallies, tally: Tally::default() }
    }

    /// Sends to a receiver's id, or to a topic that it subscribes to, and drains.
    pub fn on_bus(messages: usize, topic: Option<Topic>) -> Self {
        const WORKER: ListenerId = ListenerId::local("worker");
        let mut bus = Bus::<Payload>::new();
        let mut receiver = bus.add_receiver(WORKER, messages).expect("the id is free");
        if let Some(topic) = topic {
            receiver.subscribe(topic).expect("the bus is there");
        }
        let to = topic.map_or(WORKER.into(), Address::Topic);
        let send_frame = move || {
            (0..messages).for_each(|serial| bus.send(to, Payload::new(serial)));
            bus.drain(FRAME);
        };
        Self::new(messages, send_frame, move || Some(receiver.recv().ok()?.message))
    }
}

impl Workload for Receiving {
    fn items(&self) -> usize {
        self.messages
    }

    fn run(&mut self, runs: u64) -> Duration {
        timed(runs, || {
            (self.send_frame)();
            self.tally = self.tallies.recv().expect("the thread is running");
        })
    }

    fn checksum(&mut self) -> u64 {
        checksum([&self.tally])
    }
}
