//! Measures tickbus against other crates doing the same work, and writes the report.

mod chart;
mod ecs;
#[path = "../../support/heap.rs"]
mod heap;
mod machine;
mod markdown;
mod measure;
mod netcode;
mod peers;
mod rows;
mod studies;
mod table;
#[path = "../../workloads/mod.rs"]
mod workloads;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;
use std::{env, fs};

use measure::Effort;
use table::{Line, Row, Table};

const PASSES: usize = 3;

const USAGE: &str = "\
Usage: cargo run --release --manifest-path benches/peers/Cargo.toml -- [OPTIONS] [FILTER]...

With no arguments, measures every row and writes docs/benchmarks.md and its chart.
It fails if two sides do different work.

  FILTER     run only the rows whose name contains one of these, and write nothing
  --quick    run each row once, to check it, and write nothing
  --out DIR  write the page and the chart to DIR, whatever was run
  --list     print the names of the rows";

struct Options {
    filters: Vec<String>,
    effort: Effort,
    out: Option<PathBuf>,
    list: bool,
    help: bool,
}

impl Options {
    fn parse(mut arguments: impl Iterator<Item = String>) -> Result<Self, String> {
        let mut options =
            Self { filters: Vec::new(), effort: Effort::Full, out: None, list: false, help: false };
        while let Some(argument) = arguments.next() {
            match argument.as_str() {
                "--quick" => options.effort = Effort::Quick,
                "--out" => {
                    options.out = Some(arguments.next().ok_or("--out needs a directory")?.into())
                }
                "--list" => options.list = true,
                "--help" | "-h" => options.help = true,
                other if other.starts_with('-') => {
                    return Err(format!("unknown option {other}\n\n{USAGE}"));
                }
                _ => options.filters.push(argument),
            }
        }
        if options.filters.is_empty() && options.effort == Effort::Full {
            let docs = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs");
            options.out.get_or_insert(docs);
        }
        Ok(options)
    }
}

fn main() -> ExitCode {
    match Options::parse(env::args().skip(1)).and_then(run) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run(options: Options) -> Result<(), String> {
    if options.help {
        println!("{USAGE}");
        return Ok(());
    }
    let tables = select(&options.filters)?;
    if options.list {
        let rows = tables.iter().flat_map(|table| &table.rows);
        rows.for_each(|row| println!("{}", row.name));
        return Ok(());
    }
    if cfg!(debug_assertions) && options.effort == Effort::Full {
        return Err("figures from a debug build mean nothing: add --release".into());
    }

    let start = Instant::now();
    let tables = measure(tables, options.effort)?;
    for table in &tables {
        println!("\n{}\n\n{}", table.title, markdown::grid(table).trim_end());
    }
    eprintln!("\nDone in {:.0?}.", start.elapsed());

    if let Some(out) = options.out {
        let machine = machine::describe();
        write(&out.join("benchmarks.md"), &markdown::page(&tables, &machine))?;
        write(&out.join("images/benchmarks.svg"), &chart::svg(&tables, &machine))?;
    }
    Ok(())
}

/// The rows that match a filter, or all of them if there is none.
fn select(filters: &[String]) -> Result<Vec<Table>, String> {
    let mut tables = rows::tables();
    for filter in filters {
        let mut rows = tables.iter().flat_map(|table| &table.rows);
        if !rows.any(|row| row.name.contains(filter)) {
            return Err(format!("no row has {filter:?} in its name; --list shows them"));
        }
    }
    let wanted =
        |name: &str| filters.is_empty() || filters.iter().any(|filter| name.contains(filter));
    tables.retain_mut(|table| {
        table.rows.retain(|row| wanted(&row.name));
        !table.rows.is_empty()
    });
    Ok(tables)
}

/// A busy spell of the machine can slow a few rows in a row by half. So the rows with a ratio are
/// measured in several passes, far apart, and each keeps its quietest.
fn measure(tables: Vec<Table>, effort: Effort) -> Result<Vec<Table<Line>>, String> {
    let rows = Vec::from_iter(tables.iter().flat_map(|table| &table.rows));
    let line_of = |row: &Row| {
        eprintln!("{}", row.name);
        (row.measure)(effort).map_err(|error| format!("{}: {error}", row.name))
    };
    let mut lines: Vec<Line> = rows.iter().copied().map(line_of).collect::<Result<_, _>>()?;
    for _ in 1..effort.repeats(PASSES) {
        for (row, line) in rows.iter().zip(&mut lines) {
            let Some(best) = &line.bar else { continue };
            let again = line_of(row)?;
            if again.bar.as_ref().is_some_and(|bar| bar.slowness < best.slowness) {
                *line = again;
            }
        }
    }
    let mut lines = lines.into_iter();
    let fill = |Table { title, about, columns, charted, rows }: Table| Table {
        title,
        about,
        columns,
        charted,
        rows: lines.by_ref().take(rows.len()).collect(),
    };
    Ok(tables.into_iter().map(fill).collect())
}

fn write(path: &Path, text: &str) -> Result<(), String> {
    path.parent()
        .map_or(Ok(()), fs::create_dir_all)
        .and_then(|()| fs::write(path, text))
        .map_err(|error| format!("cannot write {}: {error}", path.display()))?;
    eprintln!("Wrote {}", path.display());
    Ok(())
}
