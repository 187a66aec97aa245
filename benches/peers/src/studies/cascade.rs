//! The worst frame while a million timers move down the levels of the wheel.

use std::time::Duration;

use crate::measure::{Effort, median, nanos};
use crate::table::{Charted, Line, Row, Table, figure, time};
use crate::workloads::{FRAME, LISTENERS, Payload, pick, tally_bus, timed};

const TIMERS: usize = 1_000_000;

/// Just after the start of a bucket of 1.07 s, and early in one of 68.7 s. So timers that are due
/// within a second of it share both buckets, and those within a minute share the larger.
const FIRST_DUE: Duration = Duration::from_millis(140_700);

pub fn table() -> Table {
    Table {
        title: "A million timers moving down the wheel",
        about: "\
            A million timers are set on a new bus, the first due in 140.7 s, so that they share a \
            bucket. Every 16 ms drain is timed until just before that one fires. The ratio is the \
            time to schedule them, which includes getting their memory from the system, over the \
            worst of those drains. Figures are medians of five runs.",
        columns: &["Due within", "Scheduling", "All drains", "Worst drain", "Ratio"],
        charted: Charted::None,
        rows: vec![
            Row::new("cascade/second", |effort| Ok(line(Duration::from_secs(1), effort))),
            Row::new("cascade/minute", |effort| Ok(line(Duration::from_secs(60), effort))),
        ],
    }
}

fn line(spread: Duration, effort: Effort) -> Line {
    let waits: Vec<_> = (0..effort.repeats(5)).map(|_| wait(spread)).collect();
    let of = |figure: fn(&Wait) -> f64| median(waits.iter().map(figure));
    let ratio = of(|wait| wait.scheduling / wait.worst_drain);
    Line::new([
        format!("{} s", spread.as_secs()),
        time(of(|wait| wait.scheduling)),
        time(of(|wait| wait.all_drains)),
        time(of(|wait| wait.worst_drain)),
        figure(ratio),
    ])
}

/// In nanoseconds.
struct Wait {
    scheduling: f64,
    all_drains: f64,
    worst_drain: f64,
}

fn wait(spread: Duration) -> Wait {
    let (mut bus, ids) = tally_bus::<3>(LISTENERS);
    let mut rng = fastrand::Rng::with_seed(5);
    let plan = |to| (FIRST_DUE + spread.mul_f64(rng.f64()), to);
    let plan: Vec<_> = pick(&ids, TIMERS).into_iter().map(plan).collect();

    let scheduling = nanos(timed(1, || {
        for (serial, &(delay, to)) in plan.iter().enumerate() {
            bus.send_after(delay, to, Payload::new(serial));
        }
    }));
    let mut wait = Wait { scheduling, all_drains: 0.0, worst_drain: 0.0 };
    while bus.now() + FRAME < FIRST_DUE {
        let drain = nanos(timed(1, || assert_eq!(bus.drain(FRAME).delivered, 0)));
        wait.all_drains += drain;
        wait.worst_drain = wait.worst_drain.max(drain);
    }
    assert_eq!(bus.drain(spread + FRAME).delivered, TIMERS as u64);
    wait
}
