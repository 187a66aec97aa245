//! The same work, done with other crates or by hand.

pub mod bevy;
pub mod channels;
pub mod delay_queue;
pub mod handmade;
pub mod mixed;
pub mod plain;
pub mod timers;

use crate::workloads::{self, LISTENERS, Payload, Tally};

/// Listeners kept by hand: a `Vec` of states, addressed by index.
struct Tallies(Vec<Tally>);

impl Tallies {
    fn new() -> Self {
        Self(vec![Tally::default(); LISTENERS])
    }

    #[inline]
    fn deliver<const WORDS: usize>(&mut self, to: u32, payload: &Payload<WORDS>) {
        self.0[to as usize].handle(payload);
    }

    /// Delivers all of `mail`, and returns how much that was.
    fn deliver_all(&mut self, mail: impl Iterator<Item = (u32, Payload)>) -> usize {
        mail.fold(0, |count, (to, payload)| {
            self.deliver(to, &payload);
            count + 1
        })
    }

    fn checksum(&self) -> u64 {
        workloads::checksum(&self.0)
    }
}

/// The addresses of `count` listeners kept by hand.
fn indices(count: usize) -> Vec<u32> {
    (0..count as u32).collect()
}
