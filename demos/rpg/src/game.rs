//! Puts the crates together, and plays frames.

use std::collections::VecDeque;
use std::time::Duration;

use hecs::World;
use tickbus::{Bus, Dispatch};
use tickbus_hecs::{Components, Events};

use crate::recruiter::{self, Recruiter};

const FRAME: Duration = Duration::from_millis(50);

/// All the state is in `world` and `events`.
pub struct Game {
    pub world: World,
    pub events: Events,
    pub components: Components,
    recruiter: Recruiter,
}

impl Game {
    /// The rules, with nothing in play yet: start it, or load a save into it.
    pub fn new(dispatch: Dispatch) -> Self {
        let mut events = Events::from(Bus::builder().dispatch(dispatch).build());
        let mut components = Components::new();
        for install in [combat::install, quests::install, ui::install, eclipse::install] {
            install(&mut events, &mut components);
        }
        let recruiter = Recruiter::install(&mut events, &mut components);
        Self { world: World::new(), events, components, recruiter }
    }

    pub fn start(&mut self, seed: u64) {
        recruiter::start(&mut self.world, &mut self.events, seed);
        combat::start(&mut self.world, seed);
        quests::start(&mut self.world);
        ui::start(&mut self.world);
        eclipse::start(&mut self.events);
    }

    pub fn seed(&self) -> u64 {
        recruiter::seed(&self.world)
    }

    pub fn checksum(&self) -> u64 {
        self.components.checksum(&self.world, &self.events)
    }

    /// After each frame it rewinds `rollback` frames, or all that it has, and plays them again.
    pub fn play_until(&mut self, last_frame: u64, rollback: usize) {
        let mut history = VecDeque::new();
        for frame in self.events.frame()..last_frame {
            if rollback > 0 {
                history.push_front(self.components.snapshot(&mut self.world, &self.events));
                history.truncate(rollback);
            }
            self.play_frame();

            if let Some(oldest) = history.back() {
                oldest.restore(&mut self.world, &mut self.events);
                while self.events.frame() <= frame {
                    self.play_frame();
                }
            }
        }
    }

    fn play_frame(&mut self) {
        self.events.drain(FRAME, &mut self.world);
        self.recruiter.wait_for_reply(&self.world, &mut self.events);
    }
}
