//! Times two workloads in turns, so that whatever else the machine does hits both alike.

use std::time::{Duration, Instant};

use crate::workloads::Workload;

/// A pair of samples lasts at least this long: enough for caches to fill after the other's turn.
const PAIR: Duration = Duration::from_millis(24);
/// In each pass a row is sampled for this long, and longer if it lacks [`MIN_SAMPLES`] by then.
const ROW: Duration = Duration::from_millis(400);
const MIN_SAMPLES: usize = 3;

#[derive(Clone, Copy, PartialEq)]
pub enum Effort {
    Full,
    /// Shows that a row runs and that its checksums agree. The figures mean little.
    Quick,
}

impl Effort {
    /// `full` in a full run, otherwise 1.
    pub fn repeats(self, full: usize) -> usize {
        if self == Self::Full { full } else { 1 }
    }
}

/// How the two sides of a row relate.
#[derive(Clone, Copy, PartialEq)]
pub enum Work {
    /// The same work, as often, to the same final state.
    Same,
    /// The same kind of work, at another size.
    Scaled,
}

/// Medians. Times are nanoseconds for each item.
pub struct Timing {
    pub ours: f64,
    pub theirs: f64,
    /// Their time over ours, taken pair by pair.
    pub ratio: f64,
}

pub fn alternate(
    mut sides: [&mut dyn Workload; 2],
    work: Work,
    effort: Effort,
) -> Result<Timing, String> {
    let runs = match (effort, work) {
        (Effort::Quick, _) => [1; 2],
        (Effort::Full, Work::Same) => {
            [warm_up(PAIR, |runs| sides[0].run(runs) + sides[1].run(runs)); 2]
        }
        (Effort::Full, Work::Scaled) => {
            [0, 1].map(|side| warm_up(PAIR / 2, |runs| sides[side].run(runs)))
        }
    };

    let start = Instant::now();
    let mut pairs = Vec::new();
    while pairs.len() < effort.repeats(MIN_SAMPLES)
        || (effort == Effort::Full && start.elapsed() < ROW)
    {
        let mut pair = [0.0; 2];
        let first = pairs.len() % 2;
        for side in [first, 1 - first] {
            let items = runs[side] as f64 * sides[side].items() as f64;
            pair[side] = nanos(sides[side].run(runs[side])) / items;
        }
        pairs.push(pair);
    }

    if work == Work::Same {
        agree(sides[0].items() as u64, sides[1].items() as u64)?;
        agree(sides[0].checksum(), sides[1].checksum())?;
    }
    Ok(Timing {
        ours: median(pairs.iter().map(|[ours, _]| *ours)),
        theirs: median(pairs.iter().map(|[_, theirs]| *theirs)),
        ratio: median(pairs.iter().map(|[ours, theirs]| theirs / ours)),
    })
}

/// Returns how many runs last at least `span`, once the first has grown the buffers.
fn warm_up(span: Duration, mut run: impl FnMut(u64) -> Duration) -> u64 {
    if run(1) > span * 20 {
        return 1;
    }
    let mut runs = 1;
    while run(runs) < span {
        runs *= 2;
    }
    runs
}

pub fn agree(ours: u64, theirs: u64) -> Result<(), String> {
    if ours == theirs {
        return Ok(());
    }
    Err(format!("the two sides did different work: {ours:#x} against {theirs:#x}"))
}

pub fn nanos(time: Duration) -> f64 {
    time.as_secs_f64() * 1e9
}

pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    percentile(values, 50)
}

/// The least of `values` that `percent` of them do not exceed.
pub fn percentile(values: impl IntoIterator<Item = f64>, percent: usize) -> f64 {
    let mut values: Vec<_> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    values[(values.len() * percent).div_ceil(100) - 1]
}
