//! Rows to be measured, and the lines that they become.

use crate::measure::{self, Effort, Work};
use crate::workloads::Workload;

/// A table of the report: of [`Row`]s before the run, and of [`Line`]s after it.
pub struct Table<R = Row> {
    pub title: &'static str,
    pub about: &'static str,
    pub columns: &'static [&'static str],
    pub charted: Charted,
    pub rows: Vec<R>,
}

/// Which lines of a table the chart shows.
#[derive(Clone, Copy)]
pub enum Charted {
    All,
    BestAndWorst,
    None,
}

pub struct Row {
    /// What a filter is matched against.
    pub name: String,
    pub measure: Box<dyn Fn(Effort) -> Result<Line, String>>,
}

pub struct Line {
    pub cells: Vec<String>,
    pub bar: Option<Bar>,
}

/// A ratio, as the chart draws it.
pub struct Bar {
    pub work: String,
    pub against: String,
    pub ratio: f64,
    /// The product of the two sides' times. It is higher while the machine is busy.
    pub slowness: f64,
}

impl Row {
    pub fn new(
        name: impl Into<String>,
        measure: impl Fn(Effort) -> Result<Line, String> + 'static,
    ) -> Self {
        Self { name: name.into(), measure: Box::new(measure) }
    }
}

impl Line {
    pub fn new(cells: impl Into<Vec<String>>) -> Self {
        Self { cells: cells.into(), bar: None }
    }
}

/// Our side of one or more rows. Each row builds its own, when its turn comes.
pub struct Ours<F> {
    name: String,
    work: String,
    build: F,
}

/// The columns of a table whose rows come from [`Ours`].
pub const VERSUS: &[&str] = &["Work", "Against", "Ours", "Theirs", "Ratio"];

pub fn ours<F>(name: impl Into<String>, work: impl Into<String>, build: F) -> Ours<F> {
    Ours { name: name.into(), work: work.into(), build }
}

impl<A: Workload, F: Fn() -> A + Copy + 'static> Ours<F> {
    /// A row against something that does the same work.
    pub fn against<B: Workload>(
        &self,
        other: &'static str,
        build: impl Fn() -> B + 'static,
    ) -> Row {
        self.row(Work::Same, other, build)
    }

    /// A row against tickbus at a smaller size.
    pub fn against_smaller<B: Workload>(
        &self,
        other: &'static str,
        build: impl Fn() -> B + 'static,
    ) -> Row {
        self.row(Work::Scaled, other, build)
    }

    fn row<B: Workload>(
        &self,
        relation: Work,
        other: &'static str,
        theirs: impl Fn() -> B + 'static,
    ) -> Row {
        let (work, ours) = (self.work.clone(), self.build);
        Row::new(format!("{}/{}", self.name, slug(other)), move |effort| {
            let timing = measure::alternate([&mut ours(), &mut theirs()], relation, effort)?;
            let (against, ratio) = (other.to_owned(), timing.ratio);
            let line = Line::new([
                work.clone(),
                against.clone(),
                time(timing.ours),
                time(timing.theirs),
                figure(ratio),
            ]);
            let slowness = timing.ours * timing.theirs;
            Ok(Line { bar: Some(Bar { work: work.clone(), against, ratio, slowness }), ..line })
        })
    }
}

/// "Bevy `write_batch`" becomes "bevy-write-batch".
fn slug(label: &str) -> String {
    let label = label.to_lowercase().replace(',', "");
    let words = label.split(|c: char| !c.is_alphanumeric());
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-")
}

/// A number to about three digits.
pub fn figure(value: f64) -> String {
    let decimals = usize::from(value < 99.95) + usize::from(value < 9.995);
    format!("{value:.decimals$}")
}

pub fn time(nanos: f64) -> String {
    match nanos {
        ..1e3 => format!("{} ns", figure(nanos)),
        1e3..1e6 => format!("{} µs", figure(nanos / 1e3)),
        _ => format!("{} ms", figure(nanos / 1e6)),
    }
}

/// A count with its thousands marked.
pub fn count(value: usize) -> String {
    match value {
        ..1_000 => value.to_string(),
        _ => format!("{},{:03}", count(value / 1_000), value % 1_000),
    }
}
