//! A game to run, and a tap on winit's callbacks.

use std::time::Duration;

use tickbus::frame::{Control, Drainable, Game};
use tickbus::{Bus, Inbox, Report};
use tickbus_winit::{Runner, WindowedGame};
use winit::application::ApplicationHandler;
use winit::event::{Event, WindowEvent};
use winit::event_loop::{ActiveEventLoop, ControlFlow, EventLoop};
use winit::platform::run_on_demand::EventLoopExtRunOnDemand;
use winit::window::{Window, WindowId};

pub const TITLE: &str = "tickbus-winit-test";
pub const INBOX: Inbox = Inbox::fixed(0);

/// Collects mail, turns the key A into mail, and quits once it has `wanted` messages.
pub struct Collector {
    pub bus: Bus<u32>,
    window: Option<Window>,
    pub shown: bool,
    /// Asks for a redraw after each, as the system does while a window is resized.
    pub restless: bool,
    wanted: usize,
    pub on_update: fn(u32, &mut Control),
    pub mail: Vec<u32>,
    pub updates: u32,
    pub renders: u32,
    pub exits: u32,
}

impl Collector {
    pub fn new(wanted: usize) -> Collector {
        let mut bus = Bus::new();
        bus.add_fixed_inbox(INBOX).unwrap();
        let mail = Vec::new();
        Collector {
            bus,
            window: None,
            shown: true,
            restless: false,
            wanted,
            on_update: |_, _| {},
            mail,
            updates: 0,
            renders: 0,
            exits: 0,
        }
    }

    fn fidget(&self) {
        if self.restless {
            self.window.as_ref().unwrap().request_redraw();
        }
    }
}

impl Game for Collector {
    type Event = Event<()>;

    fn bus(&mut self) -> impl Drainable {
        &mut self.bus
    }

    fn event(&mut self, event: Event<()>, _: &mut Control) {
        if let Event::WindowEvent { event: WindowEvent::KeyboardInput { event, .. }, .. } = event
            && event.state.is_pressed()
            && event.logical_key == "a"
        {
            self.bus.send(INBOX, 'a'.into());
        }
    }

    fn after_drain(&mut self, _: Report, control: &mut Control) {
        while let Some(mail) = self.bus.take_mail(INBOX) {
            self.mail.push(mail.message);
        }
        if self.mail.len() >= self.wanted {
            control.quit();
        }
    }

    fn update(&mut self, _: Duration, control: &mut Control) {
        self.updates += 1;
        (self.on_update)(self.updates, control);
    }

    fn render(&mut self, _: f32, _: &mut Control) {
        self.renders += 1;
        self.fidget();
    }

    fn exit(&mut self) {
        self.window = None;
        self.exits += 1;
    }
}

impl WindowedGame for Collector {
    fn resumed(&mut self, event_loop: &ActiveEventLoop, _: &mut Control) {
        let attributes = Window::default_attributes().with_title(TITLE).with_visible(self.shown);
        self.window = Some(event_loop.create_window(attributes).unwrap());
        self.fidget();
    }

    fn window(&self) -> Option<&Window> {
        self.window.as_ref()
    }
}

/// Stands between winit and the runner: it can withhold either callback, and calls `before_wait`
/// last in each turn of the loop.
pub struct Tap<'g, F> {
    runner: Runner<'g, Collector>,
    pub redraws: &'g dyn Fn() -> bool,
    pub waits: &'g dyn Fn() -> bool,
    wake_ups: u32,
    before_wait: F,
}

impl<'g, F: FnMut(&ActiveEventLoop)> Tap<'g, F> {
    pub fn new(runner: Runner<'g, Collector>, before_wait: F) -> Self {
        Tap { runner, redraws: &|| true, waits: &|| true, wake_ups: 0, before_wait }
    }

    /// Returns the number of wake-ups.
    pub fn run(mut self, event_loop: &mut EventLoop<()>) -> u32 {
        event_loop.run_app_on_demand(&mut self).unwrap();
        self.wake_ups
    }
}

impl<F: FnMut(&ActiveEventLoop)> ApplicationHandler for Tap<'_, F> {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        self.runner.resumed(event_loop);
    }

    fn user_event(&mut self, event_loop: &ActiveEventLoop, (): ()) {
        self.wake_ups += 1;
        self.runner.user_event(event_loop, ());
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, id: WindowId, event: WindowEvent) {
        if (self.redraws)() || event != WindowEvent::RedrawRequested {
            self.runner.window_event(event_loop, id, event);
        }
    }

    fn about_to_wait(&mut self, event_loop: &ActiveEventLoop) {
        if (self.waits)() {
            self.runner.about_to_wait(event_loop);
        }
        (self.before_wait)(event_loop);
    }

    fn exiting(&mut self, event_loop: &ActiveEventLoop) {
        self.runner.exiting(event_loop);
    }
}

pub fn sleeps(event_loop: &ActiveEventLoop) -> bool {
    event_loop.control_flow() == ControlFlow::Wait && !event_loop.exiting()
}
