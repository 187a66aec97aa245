//! The frame loop: simulated by `Headless`, and driven by a host's clock.

use std::task::Waker;
use std::time::Duration;

use fastrand::Rng;
use tickbus::frame::{self, Control, Drainable, Driver, Game, Headless, Pacing, Platform};
use tickbus::frame::{Rate, Stepper};
use tickbus::{Bus, Inbox, Report};

use crate::game::{Log, millis};
use crate::threads::Threads;

/// Quits at its fifth bell.
struct Tower {
    bus: Bus<()>,
    bell: Inbox,
    updates: u32,
    blends: Vec<f32>,
}

impl Tower {
    fn new(threads: &Threads) -> Self {
        let mut bus = threads.builder().build();
        let bell = bus.add_inbox();
        bus.send_every(millis(70), bell, ());
        Self { bus, bell, updates: 0, blends: Vec::new() }
    }

    fn note(&self, what: &str, log: &mut Log) {
        assert_eq!(self.bus.mail(self.bell).len(), 5);
        log.note(what, (self.bus.now(), self.bus.checksum(), self.updates, &self.blends));
    }
}

impl Game for Tower {
    type Event = ();

    fn bus(&mut self) -> impl Drainable {
        &mut self.bus
    }

    fn after_drain(&mut self, _: Report, control: &mut Control) {
        if self.bus.mail(self.bell).len() == 5 {
            control.quit();
        }
    }

    fn update(&mut self, _: Duration, _: &mut Control) {
        self.updates += 1;
    }

    fn render(&mut self, blend: f32, _: &mut Control) {
        self.blends.push(blend);
    }
}

pub fn run(threads: &Threads, log: &mut Log) {
    log.section("frame", "loop");
    for pacing in [Pacing::OnDemand, Pacing::Capped(Rate::new(143.9).unwrap())] {
        // On wasm, `new` is simulated too.
        let is_wasm = cfg!(target_family = "wasm") && pacing == Pacing::OnDemand;
        let mut platform = if is_wasm { Headless::new() } else { Headless::simulated() };
        let mut tower = Tower::new(threads);
        frame::run(&mut platform, &mut tower, Stepper::default(), pacing);
        tower.note("headless", log);
    }

    let mut stepper = Stepper::new(Rate::new(59.94).unwrap());
    stepper.set_smoothing(true);
    stepper.set_speed(0.9).unwrap();
    let (mut tower, mut rng) = (Tower::new(threads), Rng::with_seed(3));
    let mut now = Headless::<()>::simulated().now();
    let mut driver = Driver::new(&mut tower, stepper, Pacing::Uncapped, Waker::noop().clone(), now);
    while driver.next_frame(now) == frame::NextFrame::Now {
        now += Duration::from_micros(rng.u64(15_000..19_000));
        driver.frame(now);
    }
    driver.finish();
    tower.note("driver", log);
}
