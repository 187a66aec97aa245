//! How long the slowest drains take while other threads send.

use crate::measure::{Effort, agree, nanos, percentile};
use crate::peers::{channels, handmade};
use crate::table::{Charted, Line, Row, Table, time};
use crate::workloads::lasting::set_repeats;
use crate::workloads::threads::{Load, Threads};
use crate::workloads::{LISTENERS, Workload, tally_bus};

const MESSAGES: usize = 10_000;
const TURNS: usize = 30;
const DRAINS_A_TURN: usize = 100;

pub fn table() -> Table {
    Table {
        title: "Drains under load",
        about: "\
            The time of one drain, over 3,000 frames in each of which the producers send 10,000 \
            messages. Each drain starts as they do, and takes what the drain before it missed. \
            The worst case includes any time for which the system gave the owner's core to another \
            thread.",
        columns: &[
            "Load",
            "p50",
            "p99",
            "Worst",
            "crossbeam p50",
            "p99",
            "Worst",
            "Rings p50",
            "p99",
            "Worst",
        ],
        charted: Charted::None,
        rows: vec![
            Row::new("tails/1", |effort| beside_channel("1 producer", 1, effort)),
            Row::new("tails/4", |effort| beside_channel("4 producers", 4, effort)),
            Row::new("tails/timers", |effort| Ok(with_timers(effort))),
        ],
    }
}

fn beside_channel(label: &str, producers: usize, effort: Effort) -> Result<Line, String> {
    let load = Load::while_draining(producers, MESSAGES);
    // A ring may have to hold what the last drain missed, and the next frame.
    let rings = handmade::rings_of(2 * load.each, load);
    let mut sides = [Threads::single(load), channels::crossbeam(load), rings];
    let cells = tails(&mut sides, effort);
    agree(sides[0].checksum(), sides[1].checksum())?;
    agree(sides[0].checksum(), sides[2].checksum())?;
    Ok(Line::new([vec![label.to_owned()], cells].concat()))
}

fn with_timers(effort: Effort) -> Line {
    let (mut bus, ids) = tally_bus(LISTENERS);
    set_repeats(&mut bus, &ids);
    let threads = Threads::single_on(bus, &ids, Load::while_draining(1, MESSAGES));
    let label = "1 producer, 100,000 repeats of 0.1 to 5 s".to_owned();
    Line::new([vec![label], tails(&mut [threads], effort)].concat())
}

/// Three cells for each side.
fn tails(sides: &mut [Threads], effort: Effort) -> Vec<String> {
    let turn = |side: &mut Threads| -> Vec<f64> {
        (0..DRAINS_A_TURN).map(|_| nanos(side.drain_under_load())).collect()
    };
    // The first turn grows the buffers.
    sides.iter_mut().for_each(|side| drop(turn(side)));
    let mut times = vec![Vec::new(); sides.len()];
    for _ in 0..effort.repeats(TURNS) {
        for (side, times) in sides.iter_mut().zip(&mut times) {
            times.extend(turn(side));
        }
    }
    let cells =
        |times: Vec<f64>| [50, 99, 100].map(|percent| time(percentile(times.clone(), percent)));
    times.into_iter().flat_map(cells).collect()
}
