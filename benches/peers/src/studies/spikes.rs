//! The worst frame among a million timers, with and without a reserve.

use std::time::Duration;

use cpu_time::ThreadTime;
use tickbus::{Bus, Key, Letter, ListenerId};

use crate::measure::{Effort, median, nanos, percentile};
use crate::table::{Charted, Line, Row, Table, time};
use crate::workloads::{FRAME, LISTENERS, Payload, Tally, tally_bus};

const TIMERS: usize = 1_000_000;
/// Timers are set for up to this long, so about 130 come due in a frame.
const LONGEST: Duration = Duration::from_secs(240);
const FILLING_FRAMES: usize = 1_000;
const STEADY_FRAMES: usize = 9_000;

/// Adds options to a delayed letter, given its receiver and serial number.
type Options = fn(Letter<Payload>, ListenerId, u64) -> Letter<Payload>;

pub fn table() -> Table {
    let kinds: [(&str, Options); 4] = [
        ("plain", |letter, _, _| letter),
        ("keyed", |letter, _, serial| letter.keep_latest(Key::new(serial))),
        ("unique", |letter, _, _| letter.unique()),
        ("owned", |letter, to, _| letter.owned_by(to)),
    ];
    let rows = kinds.into_iter().flat_map(|(kind, options)| {
        [("no", false), ("yes", true)].map(|(answer, reserves)| {
            Row::new(format!("spikes/{kind}/{answer}"), move |effort| {
                Ok(line([kind, answer], options, reserves, effort))
            })
        })
    });
    Table {
        title: "The worst frame among a million timers",
        about: "\
            A new bus gets 1,000 plain timers a frame, of up to four minutes, for 1,000 frames. Then \
            come 9,000 frames of steady traffic: each sets timers of the row's kind until there are a \
            million again, cancels 20 of them, and drains. A time is the thread's processor time for \
            all of a frame's calls. The reserve is one `reserve_timers` at the start. Each frame \
            counts with its least time in three runs, which leaves out interrupts but not the bus's \
            own work.",
        columns: &["Timers", "Reserve", "Worst while filling", "Median frame", "p99", "Worst"],
        charted: Charted::None,
        rows: rows.collect(),
    }
}

fn line(labels: [&str; 2], options: Options, reserves: bool, effort: Effort) -> Line {
    let runs = (0..effort.repeats(3)).map(|_| frames(options, reserves));
    let least = |a: Vec<f64>, b: Vec<f64>| a.into_iter().zip(b).map(|(a, b)| a.min(b)).collect();
    let frames = runs.reduce(least).expect("there is a run");
    let (filling, steady) = frames.split_at(FILLING_FRAMES);
    let times = [
        percentile(filling.iter().copied(), 100),
        median(steady.iter().copied()),
        percentile(steady.iter().copied(), 99),
        percentile(steady.iter().copied(), 100),
    ];
    Line::new(Vec::from_iter(labels.map(str::to_owned).into_iter().chain(times.map(time))))
}

/// The nanoseconds of each frame.
fn frames(options: Options, reserves: bool) -> Vec<f64> {
    let (mut bus, ids) = tally_bus(LISTENERS);
    let (mut rng, mut serial) = (fastrand::Rng::with_seed(8), 0);
    let mut letter = |options: Options| {
        let (to, delay) = (ids[rng.usize(..ids.len())], LONGEST.mul_f64(rng.f64()));
        serial += 1;
        options(Letter::new(to, Payload::new(serial)).after(delay), to, serial as u64)
    };
    if reserves {
        bus.reserve_timers(TIMERS, &letter(options));
    }
    let mut frame = |bus: &mut Bus<Payload, Tally>, number| {
        if number < FILLING_FRAMES {
            (0..TIMERS / FILLING_FRAMES).for_each(|_| _ = bus.post(letter(|plain, _, _| plain)));
        } else {
            // The first steady frames make up for the timers that fired during the filling.
            for nth in 0..(TIMERS - bus.pending_timers()).min(250) {
                let timer = bus.post(letter(options)).expect("it is delayed");
                assert!(nth >= 20 || bus.cancel(timer));
            }
        }
        bus.drain(FRAME);
    };
    let timed_frame = |number| {
        let start = ThreadTime::now();
        frame(&mut bus, number);
        nanos(start.elapsed())
    };
    (0..FILLING_FRAMES + STEADY_FRAMES).map(timed_frame).collect()
}
