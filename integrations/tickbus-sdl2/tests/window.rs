//! The loop in a real SDL window. Needs an X server and xdotool: `xvfb-run -a cargo test`.

use std::process::{self, Command};
use std::sync::mpsc;
use std::task::Waker;
use std::thread;
use std::time::{Duration, Instant};

use sdl2::event::Event;
use sdl2::keyboard::{Keycode, Scancode};
use sdl2::video::Window;
use tickbus::frame::{self, Control, Drainable, Game, Pacing, Platform, Rate, Stepper};
use tickbus::{Bus, Inbox, Report};
use tickbus_sdl2::SdlPlatform;

const TITLE: &str = "tickbus-sdl2-test";
const INBOX: Inbox = Inbox::fixed(0);

/// Collects mail, turns the key A into mail, and quits once it has `wanted` messages.
struct Collector {
    bus: Bus<u32>,
    wanted: usize,
    mail: Vec<u32>,
    user_events: u32,
    updates: u32,
    renders: u32,
}

impl Collector {
    fn new(wanted: usize) -> Collector {
        let mut bus = Bus::new();
        bus.add_fixed_inbox(INBOX).unwrap();
        Collector { bus, wanted, mail: Vec::new(), user_events: 0, updates: 0, renders: 0 }
    }
}

impl Game for Collector {
    type Event = Event;

    fn bus(&mut self) -> impl Drainable {
        &mut self.bus
    }

    fn event(&mut self, event: Event, _: &mut Control) {
        match event {
            Event::KeyDown { keycode: Some(Keycode::A), .. } => self.bus.send(INBOX, 'a'.into()),
            Event::User { .. } => self.user_events += 1,
            _ => {}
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

    fn update(&mut self, _: Duration, _: &mut Control) {
        self.updates += 1;
    }

    fn render(&mut self, _: f32, _: &mut Control) {
        self.renders += 1;
    }
}

/// Counts waits, and calls `on_sleep` before each that has no deadline.
struct Watched<F> {
    sdl: SdlPlatform,
    waits: u32,
    on_sleep: F,
}

impl<F: FnMut()> Platform for Watched<F> {
    type Event = Event;

    fn poll(&mut self) -> Option<Event> {
        self.sdl.poll()
    }

    fn wait(&mut self, deadline: Option<Instant>) {
        self.waits += 1;
        if deadline.is_none() {
            (self.on_sleep)();
        }
        self.sdl.wait(deadline);
    }

    fn waker(&self) -> Waker {
        self.sdl.waker()
    }

    fn is_visible(&self) -> bool {
        self.sdl.is_visible()
    }
}

/// Returns the number of waits.
fn play(window: &Window, game: &mut Collector, pacing: Pacing, on_sleep: impl FnMut()) -> u32 {
    let mut platform = Watched { sdl: SdlPlatform::new(window).unwrap(), waits: 0, on_sleep };
    frame::run(&mut platform, game, Stepper::default(), pacing);
    platform.waits
}

fn open() -> Window {
    sdl2::init().unwrap().video().unwrap().window(TITLE, 200, 200).build().unwrap()
}

fn xdotool(action: &str) {
    let status = Command::new("xdotool")
        .args(["search", "--sync", "--onlyvisible", "--name", TITLE, "windowfocus", "--sync"])
        .status()
        .expect("xdotool should be installed");
    assert!(status.success());
    assert!(Command::new("xdotool").args(action.split(' ')).status().unwrap().success());
}

fn a_key_press_wakes_the_loop() {
    let mut game = Collector::new(1);
    let mut typist = None;
    play(&open(), &mut game, Pacing::OnDemand, || {
        typist.get_or_insert_with(|| thread::spawn(|| xdotool("key a")));
    });
    typist.unwrap().join().unwrap();
    assert_eq!(game.mail, ['a'.into()]);
    assert!(game.renders > 0);
}

fn a_held_key_shows_in_the_shared_pump() {
    let window = open();
    let mut platform = SdlPlatform::new(&window).unwrap();
    let pump = platform.event_pump();
    xdotool("keydown a");
    frame::run(&mut platform, &mut Collector::new(1), Stepper::default(), Pacing::OnDemand);
    let held = pump.borrow().keyboard_state().is_scancode_pressed(Scancode::A);
    xdotool("keyup a");
    assert!(held);
}

fn sends_from_another_thread_wake_the_loop_unseen() {
    let mut game = Collector::new(200);
    let mut producer = game.bus.producer();
    let (asleep, sleeps) = std::sync::mpsc::channel();
    let worker = thread::spawn(move || {
        for (n, ()) in (0..200).zip(sleeps) {
            // Some sends race with the start of the wait, and some find it under way.
            thread::sleep(Duration::from_millis(u64::from(n % 2)));
            producer.send(INBOX, n).unwrap();
        }
    });
    play(&open(), &mut game, Pacing::OnDemand, || asleep.send(()).unwrap_or(()));
    worker.join().unwrap();
    assert_eq!(game.mail, Vec::from_iter(0..200));
    assert_eq!(game.user_events, 0);
}

fn a_timer_ends_the_sleep_without_spinning() {
    let mut game = Collector::new(1);
    game.bus.send_after(Duration::from_millis(300), INBOX, 7);
    let waits = play(&open(), &mut game, Pacing::OnDemand, || panic!("a timer is pending"));
    assert_eq!(game.mail, [7]);
    assert!(waits < 30, "{waits} waits");
}

fn a_capped_loop_waits_a_few_times_a_frame() {
    let mut game = Collector::new(1);
    game.bus.send_after(Duration::from_millis(500), INBOX, 7);
    let waits = play(&open(), &mut game, Pacing::Capped(Rate::default()), || {});
    assert_eq!(game.updates, 29, "the timer ends the loop in step 30, before its update");
    assert!(waits < 200, "{waits} waits");
}

fn a_hidden_window_updates_without_rendering() {
    let mut window = open();
    window.hide();
    let mut game = Collector::new(1);
    game.bus.send_after(Duration::from_millis(500), INBOX, 7);
    play(&window, &mut game, Pacing::Uncapped, || {});
    assert_eq!((game.updates, game.renders), (29, 0));
    assert!(game.bus.frame() < 100, "{} drains", game.bus.frame());
}

fn any_open_window_counts_as_visible() {
    let mut first = open();
    let second = first.subsystem().window("second", 50, 50).build().unwrap();
    let mut platform = SdlPlatform::new(&first).unwrap();
    platform.add_window(&second);
    first.hide();
    assert!(platform.is_visible());
    drop(second);
    assert!(!platform.is_visible());
    first.show();
    assert!(platform.is_visible());
}

fn a_second_platform_is_refused() {
    let window = open();
    let _first = SdlPlatform::new(&window).unwrap();
    assert!(SdlPlatform::new(&window).unwrap_err().contains("EventPump"));
}

fn a_waker_that_outlives_its_platform_pushes_nothing() {
    let window = open();
    let waker = SdlPlatform::new(&window).unwrap().waker();
    waker.wake();
    let mut pump = window.subsystem().sdl().event_pump().unwrap();
    assert!(!pump.poll_iter().any(|event| event.is_user_event()));
}

fn an_event_watch_sees_the_wake_up_on_the_waking_thread() {
    let window = open();
    let platform = SdlPlatform::new(&window).unwrap();
    let (tell, seen) = mpsc::channel();
    let events = window.subsystem().sdl().event().unwrap();
    let _watch = events.add_event_watch(move |event| {
        if matches!(event, Event::User { .. }) {
            tell.send(thread::current().id()).unwrap();
        }
    });
    let waker = platform.waker();
    let producer = thread::spawn(move || waker.wake());
    let id = producer.thread().id();
    producer.join().unwrap();
    assert_eq!(Vec::from_iter(seen.try_iter()), [id]);
}

fn the_first_window_stays_open_as_long_as_the_platform() {
    let platform = SdlPlatform::new(&open()).unwrap();
    assert!(platform.is_visible());
}

macro_rules! run {
    ($($test:ident,)*) => {$(
        println!("test {} ...", stringify!($test));
        $test();
    )*};
}

fn main() {
    // A missed wake-up shows as a hang.
    thread::spawn(|| {
        thread::sleep(Duration::from_secs(120));
        eprintln!("the test never ended");
        process::exit(1);
    });
    // With no X server SDL would fall back to a driver that has no keyboard.
    sdl2::hint::set("SDL_VIDEODRIVER", "x11");
    run! {
        a_key_press_wakes_the_loop,
        a_held_key_shows_in_the_shared_pump,
        sends_from_another_thread_wake_the_loop_unseen,
        a_timer_ends_the_sleep_without_spinning,
        a_capped_loop_waits_a_few_times_a_frame,
        a_hidden_window_updates_without_rendering,
        any_open_window_counts_as_visible,
        a_second_platform_is_refused,
        an_event_watch_sees_the_wake_up_on_the_waking_thread,
        the_first_window_stays_open_as_long_as_the_platform,
        a_waker_that_outlives_its_platform_pushes_nothing,
    }
    println!("all passed");
}
