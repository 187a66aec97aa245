//! A worker thread that raises the next wave of recruits while the last one fights.

use std::iter::repeat_with;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;

use combat::{Class, Muster};
use tickbus::Producer;
use tickbus::events::{AnyMessage, Message};

pub struct Recruiter {
    orders: Sender<u64>,
    sent: Receiver<()>,
}

impl Recruiter {
    /// The thread ends when this is dropped.
    pub fn spawn(seed: u64, mut producer: Producer<AnyMessage>) -> Self {
        let ((orders, inbox), (confirm, sent)) = (mpsc::channel(), mpsc::channel());
        thread::spawn(move || {
            let mut ready = (0, raise(seed, 0));
            for wave in inbox {
                // A rollback or a load asks for another wave than the next.
                let muster = if ready.0 == wave { ready.1 } else { raise(seed, wave) };
                producer.send(Muster::TOPIC, muster.into()).expect("each wave is drained at once");
                _ = confirm.send(());
                ready = (wave + 1, raise(seed, wave + 1));
            }
        });
        Self { orders, sent }
    }

    /// Has the worker send a wave, for the next drain. A producer's mail arrives in whichever frame
    /// comes next, so without the wait the fight would depend on the threads' timing.
    pub fn call_up(&self, wave: u64) {
        self.orders.send(wave).expect("the recruiter is running");
        self.sent.recv().expect("the recruiter is running");
    }
}

fn raise(seed: u64, wave: u64) -> Muster {
    let mut rng = fastrand::Rng::with_seed(seed ^ wave.rotate_right(16));
    let recruit = || match rng.u8(..100) {
        0..22 => Class::Knight,
        22..48 => Class::Archer,
        48..80 => Class::Orc,
        80..97 => Class::Spider,
        _ => Class::Troll,
    };
    Muster(repeat_with(recruit).take(if wave == 0 { 3600 } else { 2400 }).collect())
}
