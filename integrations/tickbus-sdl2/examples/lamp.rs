//! A key lights the window for a second, and a worker thread fills a bar. In between, the loop
//! sleeps. Escape quits.

use std::error::Error;
use std::thread;
use std::time::Duration;

use sdl2::event::Event;
use sdl2::keyboard::Keycode;
use sdl2::pixels::Color;
use sdl2::rect::Rect;
use sdl2::render::WindowCanvas;
use tickbus::frame::{self, Control, Drainable, Game, Pacing, Stepper};
use tickbus::{Bus, Inbox, Key, Letter, Report};
use tickbus_sdl2::SdlPlatform;

enum Msg {
    Light(bool),
    Loaded { percent: u32 },
}

struct Lamp {
    canvas: WindowCanvas,
    bus: Bus<Msg>,
    inbox: Inbox,
    lit: bool,
    percent: u32,
}

impl Game for Lamp {
    type Event = Event;

    fn bus(&mut self) -> impl Drainable {
        &mut self.bus
    }

    fn event(&mut self, event: Event, control: &mut Control) {
        match event {
            Event::Quit { .. } | Event::KeyDown { keycode: Some(Keycode::Escape), .. } => {
                control.quit();
            }
            Event::KeyDown { .. } => {
                self.bus.send(self.inbox, Msg::Light(true));
                let off = Letter::new(self.inbox, Msg::Light(false));
                self.bus.post(off.after(Duration::from_secs(1)).keep_latest(Key::named("off")));
            }
            _ => {}
        }
    }

    fn after_drain(&mut self, _: Report, _: &mut Control) {
        while let Some(mail) = self.bus.take_mail(self.inbox) {
            match mail.message {
                Msg::Light(lit) => self.lit = lit,
                Msg::Loaded { percent } => self.percent = percent,
            }
        }
    }

    fn render(&mut self, _: f32, control: &mut Control) {
        self.canvas.set_draw_color(if self.lit { Color::YELLOW } else { Color::BLACK });
        self.canvas.clear();
        self.canvas.set_draw_color(Color::BLUE);
        if let Err(error) = self.canvas.fill_rect(Rect::new(0, 280, 4 * self.percent, 20)) {
            eprintln!("cannot draw: {error}");
            control.quit();
        }
        self.canvas.present();
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let window = sdl2::init()?.video()?.window("Press a key", 400, 300).build()?;
    let mut platform = SdlPlatform::new(&window)?;

    let mut bus = Bus::new();
    let inbox = bus.add_inbox();
    let mut loader = bus.producer();
    thread::spawn(move || {
        (1..=10).try_for_each(|tenth| {
            thread::sleep(Duration::from_millis(500));
            loader.send(inbox, Msg::Loaded { percent: 10 * tenth })
        })
    });

    let canvas = window.into_canvas().build()?;
    let mut lamp = Lamp { canvas, bus, inbox, lit: false, percent: 0 };
    let mut stepper = Stepper::default();
    stepper.set_smoothing(true);
    frame::run(&mut platform, &mut lamp, stepper, Pacing::OnDemand);
    Ok(())
}
