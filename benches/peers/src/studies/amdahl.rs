//! The serial share of a parallel drain, and what Amdahl's law makes of it.
//!
//! Handlers note when they run. Whatever part of a drain lies outside the span from a round's first
//! handler to its last is taken as serial, and that span as shared evenly among the cores.

use std::time::{Duration, Instant};

use tickbus::{Bus, Context, Dispatch, Listener, ListenerId};

use crate::machine::cores;
use crate::measure::{Effort, agree, median, nanos};
use crate::table::{Charted, Line, Row, Table, figure, time};
use crate::workloads::heavy::{MICROSECOND, churn};
use crate::workloads::owner::Chains;
use crate::workloads::{FRAME, LISTENERS, Payload, mix, pick, timed};

const MESSAGES: usize = 10_000;

pub fn table() -> Table {
    Table {
        title: "The serial share of a parallel drain",
        about: "\
            A drain of 10,000 messages of about 1 µs under `Parallel`; in the second row each also \
            sends one more. The serial time is all of the drain outside the span from each round's \
            first handler to its last: waking the pool, dealing out mail and merging what was sent. \
            Its share is of the work of all cores together. Speed-ups are over `Serial`. Those for 8 \
            and 16 cores are **predictions** by Amdahl's law, not measurements: they assume that \
            the serial time stays the same and that the rest divides evenly.",
        columns: &[
            "Handlers",
            "Drain",
            "Serial time",
            "Serial share",
            "Speed-up here",
            "8 cores, predicted",
            "16 cores, predicted",
        ],
        charted: Charted::None,
        rows: vec![
            Row::new("amdahl/silent", |effort| line("Only compute", 1, effort)),
            Row::new("amdahl/sending", |effort| line("Compute and send", 2, effort)),
        ],
    }
}

fn line(label: &str, rounds: usize, effort: Effort) -> Result<Line, String> {
    let mut parallel = Scene::new(Dispatch::Parallel, rounds);
    let mut serial = Scene::new(Dispatch::Serial, rounds);
    let sample = |_| {
        let one_thread = serial.frame();
        let drain = parallel.frame();
        let spans = parallel.handler_spans();
        Sample { one_thread, drain, serial: drain - spans, shared: spans * cores() as f64 }
    };
    let samples: Vec<_> = (0..effort.repeats(45)).map(sample).collect();
    agree(parallel.checksum(), serial.checksum())?;

    let of = |figure: &dyn Fn(&Sample) -> f64| median(samples.iter().map(figure));
    let predicted = |cores: f64| figure(of(&|s| s.one_thread / (s.serial + s.shared / cores)));
    Ok(Line::new([
        label.to_owned(),
        time(of(&|s| s.drain)),
        time(of(&|s| s.serial)),
        format!("{}%", figure(of(&|s| 100.0 * s.serial / (s.serial + s.shared)))),
        figure(of(&|s| s.one_thread / s.drain)),
        predicted(8.0),
        predicted(16.0),
    ]))
}

/// In nanoseconds.
struct Sample {
    one_thread: f64,
    drain: f64,
    serial: f64,
    /// Summed over the cores.
    shared: f64,
}

struct Scene {
    bus: Bus<Payload, Worker>,
    targets: Vec<ListenerId>,
    rounds: usize,
}

impl Scene {
    fn new(dispatch: Dispatch, rounds: usize) -> Self {
        let mut bus = Bus::builder().dispatch(dispatch).build();
        let ids: Vec<_> = (0..LISTENERS).map(|_| bus.add(Worker::default())).collect();
        for (index, (_, worker)) in bus.iter_mut().enumerate() {
            worker.next = (rounds > 1).then(|| ids[Chains::successor(index)]);
        }
        let targets = pick(&ids, MESSAGES);
        Self { bus, targets, rounds }
    }

    /// Returns the time of the drain alone.
    fn frame(&mut self) -> f64 {
        self.bus.iter_mut().for_each(|(_, worker)| worker.spans = [None; 2]);
        for (serial, &to) in self.targets.iter().enumerate() {
            self.bus.send(to, Payload::new(serial));
        }
        let calls = (MESSAGES * self.rounds) as u64;
        nanos(timed(1, || assert_eq!(self.bus.drain(FRAME).delivered, calls)))
    }

    /// The time from the first handler to the last, summed over the rounds of the last frame.
    fn handler_spans(&self) -> f64 {
        let span = |round: usize| {
            let spans = self.bus.iter().filter_map(|(_, worker)| worker.spans[round]);
            let whole = spans.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
            whole.map_or(Duration::ZERO, |(first, last)| last - first)
        };
        nanos((0..self.rounds).map(span).sum())
    }

    fn checksum(&self) -> u64 {
        self.bus.iter().map(|(_, worker)| worker.state).fold(1, mix)
    }
}

#[derive(Default)]
struct Worker {
    state: u64,
    next: Option<ListenerId>,
    /// When it was first and last called, in each round.
    spans: [Option<(Instant, Instant)>; 2],
}

impl Listener<Payload> for Worker {
    fn on_message(&mut self, payload: &Payload, cx: &mut Context<'_, Payload>) -> bool {
        let round = usize::from(cx.from().is_some());
        let now = Instant::now();
        self.spans[round].get_or_insert((now, now)).1 = now;
        self.state = churn(self.state, payload, MICROSECOND);
        if let (0, Some(next)) = (round, self.next) {
            cx.send(next, *payload);
        }
        true
    }
}
