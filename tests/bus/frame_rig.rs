//! A scripted platform and a game that keeps notes, for the frame loop's tests.

use std::cell::Cell;
use std::collections::VecDeque;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::task::{Wake, Waker};
use std::time::{Duration, Instant};

use tickbus::frame::{self, Control, Drainable, Game, Pacing, Platform, Rate, Stepper};
use tickbus::{Bus, Inbox, Report};

pub const INBOX: Inbox = Inbox::fixed(0);

pub fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

pub fn capped(rate: f64) -> Pacing {
    Pacing::Capped(Rate::new(rate).unwrap())
}

/// An event is something to do to the game.
pub type Action = Box<dyn FnOnce(&mut Probe, &mut Control)>;

/// Notes what the loop does, and when.
pub struct Probe {
    pub bus: Bus<u32>,
    /// The time since the start. Moving it stands for slow work.
    pub clock: Rc<Cell<Duration>>,
    pub mail: Vec<(Duration, u32)>,
    pub updates: u32,
    pub renders: Vec<Duration>,
    pub dropped: Duration,
    pub exits: u32,
    pub on_update: fn(&mut Probe, &mut Control),
    pub on_render: fn(&mut Probe, &mut Control),
}

impl Probe {
    pub fn spend(&self, time: Duration) {
        self.clock.set(self.clock.get() + time);
    }
}

impl Game for Probe {
    type Event = Action;

    fn bus(&mut self) -> impl Drainable {
        &mut self.bus
    }

    fn event(&mut self, action: Action, control: &mut Control) {
        action(self, control);
    }

    fn after_drain(&mut self, _: Report, control: &mut Control) {
        while let Some(mail) = self.bus.take_mail(INBOX) {
            self.mail.push((self.clock.get(), mail.message));
        }
        self.dropped = control.stepper().dropped();
    }

    fn update(&mut self, _: Duration, control: &mut Control) {
        self.updates += 1;
        (self.on_update)(self, control);
    }

    fn render(&mut self, blend: f32, control: &mut Control) {
        assert!((0.0..1.0).contains(&blend));
        self.renders.push(self.clock.get());
        (self.on_render)(self, control);
    }

    fn exit(&mut self) {
        self.exits += 1;
    }
}

#[derive(Default)]
pub struct WakeCount(AtomicU32);

impl WakeCount {
    pub fn get(&self) -> u32 {
        self.0.load(SeqCst)
    }
}

impl Wake for WakeCount {
    fn wake(self: Arc<Self>) {
        self.0.fetch_add(1, SeqCst);
    }
}

enum Cue {
    Event(Action),
    /// Happens during a wait, and ends it only by calling the waker.
    Elsewhere(Box<dyn FnOnce()>),
}

/// A platform that plays cues in simulated time.
pub struct Script {
    start: Instant,
    clock: Rc<Cell<Duration>>,
    cues: VecDeque<(Duration, Cue)>,
    pub wakes: Arc<WakeCount>,
    pub waits: u32,
    /// Added to each wait that reaches its deadline.
    pub oversleep: Duration,
    pub hidden: std::ops::Range<Duration>,
    /// Fills the queue when the cues do not.
    pub flood: Option<fn() -> Action>,
}

pub fn rig() -> (Script, Probe) {
    let clock = Rc::new(Cell::new(Duration::ZERO));
    let mut bus = Bus::new();
    bus.add_fixed_inbox(INBOX).unwrap();
    let script = Script {
        start: Instant::now(),
        clock: clock.clone(),
        cues: VecDeque::new(),
        wakes: Arc::default(),
        waits: 0,
        oversleep: Duration::ZERO,
        hidden: Default::default(),
        flood: None,
    };
    let probe = Probe {
        bus,
        clock,
        mail: Vec::new(),
        updates: 0,
        renders: Vec::new(),
        dropped: Duration::ZERO,
        exits: 0,
        on_update: |_, _| {},
        on_render: |_, _| {},
    };
    (script, probe)
}

impl Script {
    pub fn event(&mut self, at: Duration, action: impl FnOnce(&mut Probe, &mut Control) + 'static) {
        self.cues.push_back((at, Cue::Event(Box::new(action))));
    }

    pub fn elsewhere(&mut self, at: Duration, action: impl FnOnce() + 'static) {
        self.cues.push_back((at, Cue::Elsewhere(Box::new(action))));
    }

    /// Runs at 60 steps a second, and quits at `end` before any frame that is due then.
    pub fn play(&mut self, probe: &mut Probe, pacing: Pacing, end: Duration) {
        self.event(end, |_, control| control.quit());
        frame::run(self, probe, Stepper::default(), pacing);
    }

    fn reach(&self, time: Duration) {
        self.clock.set(self.clock.get().max(time));
    }
}

impl Platform for Script {
    type Event = Action;

    fn poll(&mut self) -> Option<Action> {
        match self.cues.pop_front()? {
            (at, Cue::Event(action)) if at <= self.clock.get() => Some(action),
            later => {
                self.cues.push_front(later);
                self.flood.map(|make| make())
            }
        }
    }

    fn wait(&mut self, deadline: Option<Instant>) {
        self.waits += 1;
        assert!(self.waits < 1_000_000, "the loop spins");
        let wakes = self.wakes.get();
        while self.wakes.get() == wakes {
            let (at, cue) = self.cues.front().expect("the script ends with a quit");
            if let Some(deadline) = deadline.filter(|&deadline| deadline < self.start + *at) {
                return self.reach(deadline - self.start + self.oversleep);
            }
            self.reach(*at);
            if matches!(cue, Cue::Event(_)) {
                return;
            }
            if let Some((_, Cue::Elsewhere(action))) = self.cues.pop_front() {
                action();
            }
        }
    }

    fn waker(&self) -> Waker {
        self.wakes.clone().into()
    }

    fn now(&self) -> Instant {
        self.start + self.clock.get()
    }

    fn is_visible(&self) -> bool {
        !self.hidden.contains(&self.clock.get())
    }
}
