//! Frames whose mail the owner takes from inboxes, as a game with its own state would.

use std::time::Duration;

use tickbus::{Bus, Inbox};

use super::{FRAME, Payload, Tally, Workload, checksum, pick, timed};

/// The owner sends to random inboxes, drains, and empties each inbox into its own tally.
pub struct Inboxes {
    bus: Bus<Payload>,
    targets: Vec<Inbox>,
    readers: Vec<(Inbox, Tally)>,
}

impl Inboxes {
    pub fn new(inboxes: usize, messages: usize) -> Self {
        let mut bus = Bus::builder().max_mail(messages).build();
        let ids: Vec<_> = (0..inboxes).map(|_| bus.add_inbox()).collect();
        let readers = ids.iter().map(|&inbox| (inbox, Tally::default())).collect();
        Self { bus, targets: pick(&ids, messages), readers }
    }

    fn frame(&mut self) {
        for (serial, &to) in self.targets.iter().enumerate() {
            self.bus.send(to, Payload::new(serial));
        }
        assert_eq!(self.bus.drain(FRAME).inboxed, self.targets.len() as u64);
        for (inbox, tally) in &mut self.readers {
            while let Some(mail) = self.bus.take_mail(*inbox) {
                tally.handle(&mail.message);
            }
        }
    }
}

impl Workload for Inboxes {
    fn items(&self) -> usize {
        self.targets.len()
    }

    fn run(&mut self, runs: u64) -> Duration {
        timed(runs, || self.frame())
    }

    fn checksum(&mut self) -> u64 {
        checksum(self.readers.iter().map(|(_, tally)| tally))
    }
}
