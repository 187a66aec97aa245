//! A battle of 40,000 soldiers, fought twice: with a serial drain and with a parallel one.
//! It fails unless both end in the same state.
//!
//! ```text
//! cargo run --release --example engine
//! ```

mod soldier;
mod systems;
mod terrain;

use std::io::{self, IsTerminal};
use std::process::ExitCode;
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use tickbus::{Bus, Dispatch, Topic};

use soldier::{Msg, Soldier};
use systems::{Squad, System};
use terrain::Terrain;

const FRAMES: u32 = 600;
const STEP: Duration = Duration::from_millis(16);
/// Squads stand in a square of this side, and so do the soldiers of one squad.
const SQUADS_ACROSS: i32 = 50;
const SOLDIERS_ACROSS: i32 = 4;
/// How many frames a producer may run ahead of the owner.
const LEAD: usize = 4;

#[derive(Default)]
struct Outcome {
    frame_times: Vec<Duration>,
    delivered: u64,
    cancelled: u64,
    falls: u64,
    checksum: u64,
}

fn main() -> ExitCode {
    if cfg!(debug_assertions) {
        eprintln!("This is a debug build, and slow. Add --release.");
    }
    println!(
        "{} soldiers, {} producer threads, {FRAMES} frames, {} cores\n",
        (SQUADS_ACROSS * SOLDIERS_ACROSS).pow(2),
        System::ALL.len(),
        thread::available_parallelism().map_or(1, usize::from),
    );
    println!("dispatch    messages/s   median frame   p99 frame   checksum");
    let terrain = Terrain::generate(&mut fastrand::Rng::with_seed(0));
    let [serial, parallel] = [Dispatch::Serial, Dispatch::Parallel].map(|dispatch| {
        let outcome = fight(dispatch, &terrain);
        print_row(dispatch, &outcome);
        outcome
    });

    if serial.checksum != parallel.checksum {
        eprintln!("\nerror: the serial and the parallel drain ended in different states");
        return ExitCode::FAILURE;
    }
    println!(
        "\nThe checksums match, after {} messages, {} cancelled timers and {} falls.",
        serial.delivered, serial.cancelled, serial.falls,
    );
    ExitCode::SUCCESS
}

fn fight(dispatch: Dispatch, terrain: &Terrain) -> Outcome {
    let mut bus = Bus::builder().dispatch(dispatch).build();
    let squads = &muster(&mut bus);
    let mut outcome = Outcome::default();

    thread::scope(|scope| {
        let systems = System::ALL.map(|system| {
            let (done, frames_done) = mpsc::sync_channel(LEAD);
            let producer = bus.producer();
            scope.spawn(move || system.run(producer, squads, done));
            frames_done
        });
        for frame in 0..FRAMES {
            let start = Instant::now();
            // The bus would not wait for a late producer, but two runs that are to be compared
            // need the same input in each frame. As a rule it was sent some frames ago.
            for frames_done in &systems {
                frames_done.recv().expect("a producer thread panicked");
            }
            let report = bus.drain_with(STEP, terrain);
            outcome.frame_times.push(start.elapsed());
            outcome.delivered += report.delivered;
            outcome.cancelled += report.cancelled;
            show_progress(dispatch, frame + 1);
        }
    });

    outcome.frame_times.sort();
    outcome.falls = bus.iter().map(|(_, soldier)| soldier.falls).sum();
    outcome.checksum = bus.checksum();
    outcome
}

/// Adds the soldiers, each subscribed to the topic of its squad.
fn muster(bus: &mut Bus<Msg, Soldier>) -> Vec<Squad> {
    let square =
        |side: i32, gap: i32| (0..side * side).map(move |i| (i % side * gap, i / side * gap));
    let mut squads = Vec::new();
    for camp in square(SQUADS_ACROSS, terrain::SIZE / SQUADS_ACROSS) {
        let topic = Topic::new(squads.len() as u64);
        let mut members = Vec::new();
        for (x, y) in square(SOLDIERS_ACROSS, 4) {
            let id = bus.add(Soldier::new((camp.0 + x, camp.1 + y), topic));
            bus.subscribe(id, topic);
            members.push(id);
        }
        squads.push(Squad { topic, camp, members });
    }
    squads
}

fn show_progress(dispatch: Dispatch, frames: u32) {
    if !frames.is_multiple_of(10) || !io::stderr().is_terminal() {
        return;
    }
    let bar = "#".repeat((frames * 30 / FRAMES) as usize);
    let line = format!("{dispatch:?} [{bar:.<30}] frame {frames} of {FRAMES}");
    eprint!("{:<64}\r", if frames < FRAMES { &line } else { "" });
}

fn print_row(dispatch: Dispatch, outcome: &Outcome) {
    let times = &outcome.frame_times;
    let millis = |percentile: usize| times[times.len() * percentile / 100].as_secs_f64() * 1e3;
    let seconds = times.iter().sum::<Duration>().as_secs_f64();
    println!(
        "{:<8} {:>5.2} million {:>11.2} ms {:>8.2} ms   {:016x}",
        format!("{dispatch:?}"),
        outcome.delivered as f64 / seconds / 1e6,
        millis(50),
        millis(99),
        outcome.checksum,
    );
}
