//! The loop in a real winit window. Needs an X server and xdotool: `xvfb-run -a cargo test`.

mod rig;

use std::cell::Cell;
use std::process::{self, Command};
use std::sync::mpsc;
use std::time::{Duration, Instant};
use std::{env, thread};

use rig::{Collector, INBOX, TITLE, Tap, sleeps};
use tickbus::frame::{Pacing, Rate, Stepper};
use tickbus_winit::Runner;
use winit::event_loop::{ActiveEventLoop, ControlFlow, EventLoop};

/// `run` needs an event loop that has never run, so its test has a process of its own.
const CHILD: &str = "--child";

/// Returns the number of wake-ups.
fn play(
    event_loop: &mut EventLoop<()>,
    game: &mut Collector,
    pacing: Pacing,
    before_wait: impl FnMut(&ActiveEventLoop),
) -> u32 {
    let runner = Runner::new(event_loop, game, Stepper::default(), pacing);
    Tap::new(runner, before_wait).run(event_loop)
}

fn press_a() {
    let focus = ["search", "--sync", "--onlyvisible", "--name", TITLE, "windowfocus", "--sync"];
    for args in [&focus[..], &["key", "a"]] {
        let status = Command::new("xdotool").args(args).status();
        assert!(status.expect("xdotool should be installed").success());
    }
}

fn a_key_press_wakes_the_loop(event_loop: &mut EventLoop<()>) {
    let mut game = Collector::new(1);
    let mut typist = None;
    play(event_loop, &mut game, Pacing::OnDemand, |event_loop| {
        if sleeps(event_loop) {
            typist.get_or_insert_with(|| thread::spawn(press_a));
        }
    });
    typist.unwrap().join().unwrap();
    assert_eq!(game.mail, ['a'.into()]);
    assert!(game.renders > 0);
    assert_eq!(game.exits, 1);
}

fn twelve_thousand_sends_make_one_user_event(event_loop: &mut EventLoop<()>) {
    let mut game = Collector::new(12_000);
    let mut producer = Some(game.bus.producer());
    let wake_ups = play(event_loop, &mut game, Pacing::OnDemand, |event_loop| {
        if let Some(mut producer) = producer.take_if(|_| sleeps(event_loop)) {
            let burst = move || (0..12_000).try_for_each(|n| producer.send(INBOX, n));
            thread::spawn(burst).join().unwrap().unwrap();
        }
    });
    assert_eq!(game.mail, Vec::from_iter(0..12_000));
    assert_eq!(wake_ups, 1);
}

fn sends_from_another_thread_wake_the_loop(event_loop: &mut EventLoop<()>) {
    let mut game = Collector::new(200);
    let mut producer = game.bus.producer();
    let (asleep, naps) = mpsc::channel();
    let worker = thread::spawn(move || {
        for (n, ()) in (0..200).zip(naps) {
            // Some sends race with the start of the wait, and some find it under way.
            thread::sleep(Duration::from_millis(u64::from(n % 2)));
            producer.send(INBOX, n).unwrap();
        }
    });
    play(event_loop, &mut game, Pacing::OnDemand, |event_loop| {
        if sleeps(event_loop) {
            asleep.send(()).unwrap_or(());
        }
    });
    worker.join().unwrap();
    assert_eq!(game.mail, Vec::from_iter(0..200));
}

fn a_timer_ends_the_sleep_without_spinning(event_loop: &mut EventLoop<()>) {
    let mut game = Collector::new(1);
    game.bus.send_after(Duration::from_millis(500), INBOX, 7);
    let mut turns = 0;
    play(event_loop, &mut game, Pacing::OnDemand, |_| turns += 1);
    assert_eq!(game.mail, [7]);
    assert!(turns < 30, "{turns} turns");
}

fn a_hidden_window_updates_without_rendering_or_spinning(event_loop: &mut EventLoop<()>) {
    let mut game = Collector::new(1);
    game.shown = false;
    game.bus.send_after(Duration::from_millis(500), INBOX, 7);
    let mut turns = 0;
    play(event_loop, &mut game, Pacing::Uncapped, |_| turns += 1);
    assert_eq!((game.updates, game.renders), (29, 0), "the timer ends the loop in step 30");
    assert!(turns < 100, "{turns} turns");
}

fn a_window_that_gets_no_redraws_updates_without_spinning(event_loop: &mut EventLoop<()>) {
    let mut game = Collector::new(1);
    game.bus.send_after(Duration::from_millis(500), INBOX, 7);
    let mut turns = 0;
    let runner = Runner::new(event_loop, &mut game, Stepper::default(), Pacing::Uncapped);
    let mut tap = Tap::new(runner, |_| turns += 1);
    tap.redraws = &|| false;
    tap.run(event_loop);
    assert_eq!((game.updates, game.renders), (29, 0));
    assert!(turns < 200, "{turns} turns");
}

/// Plays two seconds on a clock that moves by uneven amounts in each turn of the loop. `redraws`
/// says at which times a redraw gets through.
fn two_seconds(event_loop: &mut EventLoop<()>, waits: bool, redraws: fn(u64) -> bool) -> Collector {
    let mut game = Collector::new(1);
    game.restless = !waits;
    let (start, millis) = (Instant::now(), Cell::new(0));
    let clock = || start + Duration::from_millis(millis.get().min(2_000));
    let redraws = || redraws(millis.get());
    let waits = || waits;
    let pacing = Pacing::Capped(Rate::default());
    let runner = Runner::with_clock(event_loop, &mut game, Stepper::default(), pacing, clock);
    let mut gaps = [1, 7, 40, 16, 3, 17].into_iter().cycle();
    let mut tap = Tap::new(runner, |event_loop| {
        millis.set(millis.get() + gaps.next().unwrap());
        event_loop.set_control_flow(ControlFlow::Poll);
        if millis.get() > 2_200 {
            event_loop.exit();
        }
    });
    (tap.waits, tap.redraws) = (&waits, &redraws);
    tap.run(event_loop);
    assert_eq!((game.updates, game.bus.now()), (120, Duration::from_secs(2)));
    game
}

fn two_seconds_of_redraws_alone_are_120_steps(event_loop: &mut EventLoop<()>) {
    assert!(two_seconds(event_loop, false, |_| true).renders > 0);
}

fn two_seconds_of_about_to_wait_alone_are_120_steps(event_loop: &mut EventLoop<()>) {
    assert_eq!(two_seconds(event_loop, true, |_| false).renders, 0);
}

fn two_seconds_of_both_callbacks_are_120_steps(event_loop: &mut EventLoop<()>) {
    two_seconds(event_loop, true, |_| true);
    two_seconds(event_loop, true, |millis| millis / 250 % 2 == 0);
}

/// Plays as Windows does while a title bar is dragged: events and redraws arrive, but there is no
/// `about_to_wait` and the control flow is ignored. `on_drag` runs once, as the drag begins.
fn drag(
    event_loop: &mut EventLoop<()>,
    game: &mut Collector,
    pacing: Pacing,
    on_drag: impl FnOnce(),
) {
    let (start, dragged, mut on_drag) = (Instant::now(), Cell::new(false), Some(on_drag));
    let give_up = start + Duration::from_secs(20);
    let runner = Runner::new(event_loop, game, Stepper::default(), pacing);
    let mut tap = Tap::new(runner, |event_loop| {
        if let Some(on_drag) = on_drag.take_if(|_| start.elapsed() > Duration::from_millis(200)) {
            dragged.set(true);
            on_drag();
        }
        assert!(Instant::now() < give_up, "the game stopped under {pacing:?}");
        let flow = if dragged.get() { ControlFlow::WaitUntil(give_up) } else { ControlFlow::Poll };
        event_loop.set_control_flow(flow);
    });
    let waits = || !dragged.get();
    tap.waits = &waits;
    tap.run(event_loop);
}

fn steps_and_timers_go_on_during_a_drag(event_loop: &mut EventLoop<()>) {
    for pacing in [Pacing::Uncapped, Pacing::Capped(Rate::default()), Pacing::OnDemand] {
        for shown in [true, false] {
            let mut game = Collector::new(6);
            game.shown = shown;
            game.bus.send_every(Duration::from_millis(100), INBOX, 7);
            drag(event_loop, &mut game, pacing, || ());
            assert_eq!((game.mail[5], game.renders > 0), (7, shown));
            if matches!(pacing, Pacing::Capped(_)) {
                assert!(game.renders <= game.updates + 10, "the cap holds");
            }
        }
    }
}

fn a_send_or_a_key_wakes_the_loop_during_a_drag(event_loop: &mut EventLoop<()>) {
    let mut game = Collector::new(1);
    let mut producer = game.bus.producer();
    drag(event_loop, &mut game, Pacing::OnDemand, || producer.send(INBOX, 7).unwrap());
    assert_eq!(game.mail, [7]);

    let mut game = Collector::new(1);
    let mut typist = None;
    drag(event_loop, &mut game, Pacing::OnDemand, || typist = Some(thread::spawn(press_a)));
    typist.unwrap().join().unwrap();
    assert_eq!(game.mail, ['a'.into()]);
}

fn frames_go_on_in_a_fast_forward(event_loop: &mut EventLoop<()>) {
    let mut game = Collector::new(1);
    game.on_update = |updates, control| {
        control.stepper_mut().set_speed(1e6).unwrap();
        thread::sleep(Duration::from_millis(1));
        if updates == 600 {
            control.quit();
        }
    };
    let mut turns = 0;
    play(event_loop, &mut game, Pacing::Capped(Rate::default()), |_| turns += 1);
    assert!(turns >= 20, "600 steps of 1 ms or more took {turns} turns");
}

fn run_ends_when_the_game_quits(event_loop: EventLoop<()>) {
    let mut game = Collector::new(1);
    game.bus.send_after(Duration::from_millis(100), INBOX, 7);
    tickbus_winit::run(event_loop, &mut game, Stepper::default(), Pacing::Uncapped).unwrap();
    assert_eq!((game.mail, game.exits), (vec![7], 1));
}

macro_rules! run {
    ($event_loop:expr => $($test:ident,)*) => {$(
        println!("test {} ...", stringify!($test));
        $test($event_loop);
    )*};
}

fn main() {
    // A missed wake-up shows as a hang.
    thread::spawn(|| {
        thread::sleep(Duration::from_secs(120));
        eprintln!("the test never ended");
        process::exit(1);
    });
    // winit allows a process one event loop.
    let mut event_loop = EventLoop::new().expect("an X server should be running");
    if env::args().any(|arg| arg == CHILD) {
        run! { event_loop => run_ends_when_the_game_quits, }
        return;
    }
    run! { &mut event_loop =>
        a_key_press_wakes_the_loop,
        twelve_thousand_sends_make_one_user_event,
        sends_from_another_thread_wake_the_loop,
        a_timer_ends_the_sleep_without_spinning,
        a_hidden_window_updates_without_rendering_or_spinning,
        a_window_that_gets_no_redraws_updates_without_spinning,
        two_seconds_of_redraws_alone_are_120_steps,
        two_seconds_of_about_to_wait_alone_are_120_steps,
        two_seconds_of_both_callbacks_are_120_steps,
        steps_and_timers_go_on_during_a_drag,
        a_send_or_a_key_wakes_the_loop_during_a_drag,
        frames_go_on_in_a_fast_forward,
    }
    assert!(Command::new(env::current_exe().unwrap()).arg(CHILD).status().unwrap().success());
    println!("all passed");
}
