//! The report as a page of the manual.

use crate::machine;
use crate::table::{Line, Table};

pub fn page(tables: &[Table<Line>], machine: &str) -> String {
    let peers = machine::peer_versions();
    let mut page = format!(
        "\
# Benchmarks

This page and its chart are written by the comparison in `benches/peers`:

```sh
cargo run --release --manifest-path benches/peers/Cargo.toml
```

Add `-- timers` to print only the rows with that in their name, or `-- --help` for the rest.
`cargo bench` times tickbus alone, on the same workloads.

- **Machine:** {machine}.
- **Peers:** {peers}.

![The other side's time over ours, for each kind of work](images/benchmarks.svg)

## Method

A **ratio** is the other side's time over ours, so above 1 tickbus is faster, and below 1 it is
slower. The two sides take turns in one process, after a warm-up. Times are medians, and the ratio
is the median over pairs of turns, so it can differ a little from the quotient of the times. A busy
spell of the machine slows both sides, so each row is measured three times, a minute or more apart, and
shows the pass in which the product of the two times was least.

Unless a table says otherwise, a time is for one message or timer, from sending to handling, with
24-byte payloads, 10,000 listeners chosen at random, a handler that adds the payload to a sum, and
the bus's default settings. Sides that do the same work follow one seeded plan and must end with
equal checksums, which for timers also cover the number delivered in each frame. Threads are
started before the timing. Everything is built with thin LTO and one codegen unit.
"
    );
    for table in tables {
        page += &format!("\n## {}\n\n{}\n\n{}", table.title, table.about, grid(table));
    }
    page
}

/// A table alone, padded so that it also reads well in a terminal.
pub fn grid(table: &Table<Line>) -> String {
    let header: Vec<_> = table.columns.iter().map(|&title| title.to_owned()).collect();
    let lines = || table.rows.iter().map(|line| &line.cells);
    let width = |column: usize| {
        let cells = lines().chain([&header]).filter_map(|cells| cells.get(column));
        cells.map(|cell| cell.chars().count()).fold(3, usize::max)
    };
    let widths: Vec<_> = (0..header.len()).map(width).collect();
    let rule = widths.iter().map(|&width| "-".repeat(width)).collect();
    let row = |cells: &Vec<String>| {
        let padded = widths.iter().enumerate().map(|(column, &width)| {
            format!("| {:width$} ", cells.get(column).map_or("", String::as_str))
        });
        padded.collect::<String>() + "|\n"
    };
    [&header, &rule].into_iter().chain(lines()).map(row).collect()
}
