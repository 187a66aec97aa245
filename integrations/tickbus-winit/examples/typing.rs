//! The title shows what you type and clears a second after you stop, while a worker thread counts
//! its jobs. In between, the loop sleeps. Escape quits.

use std::thread;
use std::time::Duration;

use tickbus::frame::{Control, Drainable, Game, Pacing, Stepper};
use tickbus::{Bus, Inbox, Letter, Report};
use tickbus_winit::WindowedGame;
use winit::error::EventLoopError;
use winit::event::{Event, WindowEvent};
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::keyboard::{Key, NamedKey};
use winit::window::Window;

const CLEAR: tickbus::Key = tickbus::Key::named("clear");

enum Msg {
    Typed(String),
    Clear,
    JobDone,
}

struct Typing {
    window: Option<Window>,
    bus: Bus<Msg>,
    inbox: Inbox,
    text: String,
    jobs: u32,
}

impl Game for Typing {
    type Event = Event<()>;

    fn bus(&mut self) -> impl Drainable {
        &mut self.bus
    }

    fn event(&mut self, event: Event<()>, control: &mut Control) {
        let Event::WindowEvent { event, .. } = event else { return };
        match event {
            WindowEvent::CloseRequested => control.quit(),
            WindowEvent::KeyboardInput { event, .. } if event.state.is_pressed() => {
                if event.logical_key == Key::Named(NamedKey::Escape) {
                    control.quit();
                } else if let Key::Character(text) = event.logical_key {
                    self.bus.send(self.inbox, Msg::Typed(text.into()));
                    let clear = Letter::new(self.inbox, Msg::Clear);
                    self.bus.post(clear.after(Duration::from_secs(1)).keep_latest(CLEAR));
                }
            }
            _ => {}
        }
    }

    fn after_drain(&mut self, _: Report, _: &mut Control) {
        while let Some(mail) = self.bus.take_mail(self.inbox) {
            match mail.message {
                Msg::Typed(text) => self.text += &text,
                Msg::Clear => self.text.clear(),
                Msg::JobDone => self.jobs += 1,
            }
        }
    }

    fn render(&mut self, _: f32, _: &mut Control) {
        if let Some(window) = &self.window {
            window.set_title(&format!("{} jobs done. Type: {}", self.jobs, self.text));
        }
    }
}

impl WindowedGame for Typing {
    fn resumed(&mut self, event_loop: &ActiveEventLoop, control: &mut Control) {
        match event_loop.create_window(Window::default_attributes()) {
            Ok(window) => self.window = Some(window),
            Err(error) => {
                eprintln!("cannot open a window: {error}");
                control.quit();
            }
        }
    }

    fn window(&self) -> Option<&Window> {
        self.window.as_ref()
    }
}

fn main() -> Result<(), EventLoopError> {
    let mut bus = Bus::new();
    let inbox = bus.add_inbox();
    let mut worker = bus.producer();
    thread::spawn(move || {
        while worker.send(inbox, Msg::JobDone).is_ok() {
            thread::sleep(Duration::from_secs(2));
        }
    });

    let mut game = Typing { window: None, bus, inbox, text: String::new(), jobs: 0 };
    let mut stepper = Stepper::default();
    stepper.set_smoothing(true);
    tickbus_winit::run(EventLoop::new()?, &mut game, stepper, Pacing::OnDemand)
}
