//! A paused frame loop's memory. A process of its own, because it replaces the allocator.

use std::time::Duration;

use tickbus::frame::{self, Control, Drainable, Game, Headless, Pacing, Rate, Stepper};
use tickbus::{Bus, Dispatch, Inbox, Producer, Report};

struct Menu {
    bus: Bus<u64>,
    producer: Producer<u64>,
    inbox: Inbox,
    frames_left: u32,
    received: u64,
}

impl Game for Menu {
    type Event = ();

    fn bus(&mut self) -> impl Drainable {
        &mut self.bus
    }

    fn after_drain(&mut self, _: Report, _: &mut Control) {
        while let Some(mail) = self.bus.take_mail(self.inbox) {
            self.received += mail.message;
        }
    }

    fn update(&mut self, _: Duration, _: &mut Control) {
        panic!("a step in a pause");
    }

    fn render(&mut self, _: f32, control: &mut Control) {
        self.bus.send(self.inbox, 1);
        self.producer.send(self.inbox, 1).unwrap();
        self.frames_left -= 1;
        if self.frames_left == 0 {
            control.quit();
        }
    }
}

/// Returns the number of allocations.
fn pause(menu: &mut Menu, frames: u32) -> u64 {
    let mut stepper = Stepper::default();
    stepper.set_paused(true);
    (menu.frames_left, menu.received) = (frames, 0);
    let run =
        || frame::run(&mut Headless::simulated(), menu, stepper, Pacing::Capped(Rate::default()));
    allocation_counter::measure(run).count_total
}

#[test]
fn a_pause_of_100_000_frames_delivers_mail_in_flat_memory_while_time_stands() {
    // `Auto` may take a round in which the thread was preempted for a heavy one, and start a pool.
    let mut bus = Bus::builder().dispatch(Dispatch::Serial).build();
    let (producer, inbox) = (bus.producer(), bus.add_inbox());
    bus.send_after(Duration::from_nanos(1), inbox, 1_000_000);
    let mut menu = Menu { bus, producer, inbox, frames_left: 0, received: 0 };

    pause(&mut menu, 1_000);
    let starting_and_stopping = pause(&mut menu, 1);
    assert!(pause(&mut menu, 100_000) <= starting_and_stopping);
    assert_eq!((menu.received, menu.bus.now()), (200_000, Duration::ZERO));
}
