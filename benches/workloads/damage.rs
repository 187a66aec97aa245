//! A handler that does a little of a game's work.

use std::time::Duration;

use tickbus::{Bus, Context, Listener, ListenerId};

use super::{LISTENERS, Payload, Workload, mix, owner, pick, timed};

/// A hit passes four layers of armour, each of which takes a share and wears down.
#[derive(Clone, Copy)]
pub struct Fighter {
    health: u32,
    armour: [u32; 4],
}

impl Fighter {
    pub const FRESH: Self = Self { health: 100_000, armour: [200, 150, 100, 50] };

    #[inline]
    pub fn take(&mut self, hit: &Payload) {
        let mut damage = hit.sum() as u32 % 256;
        for layer in &mut self.armour {
            let absorbed = damage * *layer / 512;
            damage -= absorbed;
            *layer = layer.saturating_sub(absorbed / 32);
        }
        match self.health.checked_sub(damage) {
            Some(health) => self.health = health,
            None => *self = Self::FRESH,
        }
    }

    pub fn checksum<'a>(fighters: impl Iterator<Item = &'a Self>) -> u64 {
        let words = fighters.flat_map(|fighter| fighter.armour.into_iter().chain([fighter.health]));
        words.map(u64::from).fold(1, mix)
    }
}

impl Listener<Payload> for Fighter {
    #[inline]
    fn on_message(&mut self, hit: &Payload, _: &mut Context<'_, Payload>) -> bool {
        self.take(hit);
        true
    }
}

/// The owner sends hits to random fighters, then drains.
pub struct Hits {
    bus: Bus<Payload, Fighter>,
    targets: Vec<ListenerId>,
}

impl Hits {
    pub fn new(messages: usize) -> Self {
        let mut bus = Bus::new();
        let ids: Vec<_> = (0..LISTENERS).map(|_| bus.add(Fighter::FRESH)).collect();
        Self { bus, targets: pick(&ids, messages) }
    }
}

impl Workload for Hits {
    fn items(&self) -> usize {
        self.targets.len()
    }

    fn run(&mut self, runs: u64) -> Duration {
        timed(runs, || owner::frame(&mut self.bus, &self.targets, 1))
    }

    fn checksum(&mut self) -> u64 {
        Fighter::checksum(self.bus.iter().map(|(_, fighter)| fighter))
    }
}
