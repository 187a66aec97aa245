//! The producers: three threads that stand in for an engine's network, AI and physics.
//!
//! They send while the owner drains, so which drain takes in a message is a race. The result does
//! not depend on it, because each message says when it takes effect and waits in the timer wheel
//! until then. A game that need not repeat exactly would simply call `send`.

use std::sync::mpsc::SyncSender;
use std::time::Duration;

use fastrand::Rng;
use tickbus::{Address, Letter, ListenerId, Producer, Topic};

use crate::soldier::Msg;
use crate::terrain::Point;
use crate::{FRAMES, STEP};

/// Who stands where, which is all that the systems know of the soldiers.
pub struct Squad {
    pub topic: Topic,
    pub camp: Point,
    pub members: Vec<ListenerId>,
}

#[derive(Clone, Copy)]
pub enum System {
    Network = 1,
    Ai,
    Physics,
}

impl System {
    pub const ALL: [System; 3] = [System::Network, System::Ai, System::Physics];

    /// Sends every frame's events, and reports each frame on `done` once it is in the lane.
    pub fn run(self, mut producer: Producer<Msg>, squads: &[Squad], done: SyncSender<()>) {
        let mut rng = Rng::with_seed(self as u64);
        for frame in 0..FRAMES {
            // Timers with one due time fire in the order of their intake, which is the race.
            // So each system has a nanosecond of the frame to itself.
            let due = STEP * frame + Duration::from_nanos(self as u64);
            let mut batch = producer.batch();
            for _ in 0..self.events_per_frame() {
                let (to, message) = self.event(squads, &mut rng);
                let letter = Letter::new(to, message).at(due);
                batch.post(letter).expect("a lane has room for a few frames");
            }
            drop(batch);
            if done.send(()).is_err() {
                return;
            }
        }
    }

    fn events_per_frame(self) -> usize {
        match self {
            System::Network => 800,
            System::Ai => 150,
            System::Physics => 30,
        }
    }

    fn event(self, squads: &[Squad], rng: &mut Rng) -> (Address, Msg) {
        let index = rng.usize(..squads.len());
        let (squad, rivals) = (&squads[index], &squads[index ^ 1]);
        let near = |(x, y): Point, rng: &mut Rng| (x + rng.i32(-30..30), y + rng.i32(-30..30));
        let one_of = |squad: &Squad, rng: &mut Rng| squad.members[rng.usize(..squad.members.len())];
        match self {
            System::Network => (one_of(squad, rng).into(), Msg::Attack(one_of(rivals, rng))),
            System::Ai => (squad.topic.into(), Msg::Watch(near(rivals.camp, rng))),
            System::Physics => (squad.topic.into(), Msg::Blast(near(squad.camp, rng))),
        }
    }
}
