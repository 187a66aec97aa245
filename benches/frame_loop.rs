//! What the frame loop costs: `cargo bench --bench frame_loop`, on a quiet machine.

use std::hint::black_box;
use std::thread;
use std::time::{Duration, Instant};

use cpu_time::ProcessTime;
use tickbus::frame::{self, Control, Drainable, Game, Headless, Pacing, Platform, Rate, Stepper};
use tickbus::{Bus, Context, Inbox, Listener, Report};

const STOP: Inbox = Inbox::fixed(0);
const SPAN: Duration = Duration::from_secs(5);
const FRAME: Duration = Duration::from_nanos(16_666_667);

/// Notes how old each message is when it is delivered.
struct Stopwatch(Vec<Duration>);

impl Listener<Instant> for Stopwatch {
    fn on_message(&mut self, sent: &Instant, _: &mut Context<'_, Instant>) -> bool {
        self.0.push(sent.elapsed());
        true
    }
}

/// Notes when it renders, and quits on mail to `STOP`.
struct Idle {
    bus: Bus<Instant, Stopwatch>,
    frames: Vec<Instant>,
}

impl Idle {
    fn new() -> Idle {
        let mut bus = Bus::new();
        bus.add_fixed_inbox(STOP).unwrap();
        Idle { bus, frames: Vec::with_capacity(4_096) }
    }

    fn run(&mut self, pacing: Pacing) {
        frame::run(&mut Headless::new(), self, Stepper::default(), pacing);
    }
}

impl Game for Idle {
    type Event = ();

    fn bus(&mut self) -> impl Drainable {
        &mut self.bus
    }

    fn after_drain(&mut self, _: Report, control: &mut Control) {
        if self.bus.take_mail(STOP).is_some() {
            control.quit();
        }
    }

    fn render(&mut self, _: f32, _: &mut Control) {
        self.frames.push(Instant::now());
    }
}

/// Prints the whole process's share of a core, and returns the times of the frames.
fn idle(name: &str, pacing: Pacing) -> Vec<Instant> {
    let mut game = Idle::new();
    game.bus.send_after(SPAN, STOP, Instant::now());
    let (cpu, wall) = (ProcessTime::now(), Instant::now());
    game.run(pacing);
    let share = cpu.elapsed().as_secs_f64() / wall.elapsed().as_secs_f64();
    println!("  {name:<24}{:.4}% of a core", 100.0 * share);
    game.frames
}

/// The usual loop: do the frame's work, then sleep for what is left of its time.
fn plain_sleep_loop(frames: usize) -> Vec<Instant> {
    let mut game = Idle::new();
    for _ in 0..frames {
        let start = Instant::now();
        game.bus.drain(FRAME);
        game.frames.push(Instant::now());
        thread::sleep(FRAME.saturating_sub(start.elapsed()));
    }
    game.frames
}

fn spread(mut samples: Vec<Duration>) -> String {
    samples.sort();
    let micros = |percent: usize| samples[(samples.len() - 1) * percent / 100].as_secs_f64() * 1e6;
    format!("median {:7.1} µs, p99 {:7.1} µs", micros(50), micros(99))
}

fn frame_time_error(name: &str, frames: &[Instant]) {
    let errors: Vec<_> =
        frames.windows(2).map(|pair| (pair[1] - pair[0]).abs_diff(FRAME)).collect();
    let rate = errors.len() as f64 / (frames[errors.len()] - frames[0]).as_secs_f64();
    println!("  {name:<24}{}, {rate:.3} frames a second", spread(errors));
}

fn wake_up_latency() -> Vec<Duration> {
    const SENDS: usize = 1_000;
    let mut game = Idle::new();
    let stopwatch = game.bus.add(Stopwatch(Vec::with_capacity(SENDS)));
    let mut producer = game.bus.producer();
    thread::scope(|scope| {
        scope.spawn(move || {
            for _ in 0..SENDS {
                thread::sleep(Duration::from_millis(3));
                producer.send(stopwatch, Instant::now()).unwrap();
            }
            producer.send(STOP, Instant::now()).unwrap();
        });
        game.run(Pacing::OnDemand);
    });
    game.bus.remove(stopwatch).unwrap().0
}

struct Sum(u64);

impl Listener<u64> for Sum {
    fn on_message(&mut self, n: &u64, _: &mut Context<'_, u64>) -> bool {
        self.0 += n;
        true
    }
}

/// Nanoseconds a send: the median of many bursts, on a new bus.
fn send_time(with_waker: bool) -> f64 {
    const BURST: u64 = 10_000;
    let mut bus = Bus::new();
    let sum = bus.add(Sum(0));
    let mut producer = bus.producer();
    if with_waker {
        bus.set_waker(Headless::<()>::new().waker());
    }
    let bursts = (0..50).map(|_| {
        // A loop that has slept and is now awake.
        assert!(!with_waker || bus.prepare_to_sleep());
        bus.drain(FRAME);
        let start = Instant::now();
        for n in 0..BURST {
            producer.send(sum, black_box(n)).unwrap();
        }
        let elapsed = start.elapsed();
        assert_eq!(bus.drain(FRAME).delivered, BURST);
        elapsed.as_secs_f64() * 1e9 / BURST as f64
    });
    median(bursts.collect())
}

fn median(mut samples: Vec<f64>) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}

fn main() {
    println!("A headless loop with nothing to do, for {SPAN:?}");
    let frames = idle("capped at 60", Pacing::Capped(Rate::default()));
    idle("on demand", Pacing::OnDemand);

    println!("Frame-time error at 60 frames a second, over {} frames", frames.len());
    frame_time_error("capped loop", &frames);
    frame_time_error("thread::sleep loop", &plain_sleep_loop(frames.len()));

    println!("From a send to its delivery");
    println!("  {:<24}{}", "sleeping loop", spread(wake_up_latency()));

    println!("A producer's send");
    // In turns, so that a change in the machine's speed touches both alike.
    let (without, with): (Vec<_>, Vec<_>) =
        (0..21).map(|_| (send_time(false), send_time(true))).unzip();
    let (without, with) = (median(without), median(with));
    println!("  {:<24}{without:.2} ns", "no waker");
    println!(
        "  {:<24}{with:.2} ns ({:+.1}%)",
        "waker, nobody asleep",
        100.0 * (with / without - 1.0)
    );
}
