//! The ratios as an SVG bar chart, on a logarithmic axis with the bars rooted at 1.

use crate::table::{Bar, Charted, Line, Table, figure};

const WIDTH: f64 = 860.0;
const MARGIN: f64 = 20.0;
const AGAINST: f64 = 270.0;
const PLOT: (f64, f64) = (460.0, 785.0);
const TOP: f64 = 78.0;
const ROW: f64 = 20.0;

/// The chart has a ground of its own, so it is legible even where the page and the system disagree
/// about the theme.
const STYLE: &str = "\
text{font:12.5px system-ui,'Segoe UI',Helvetica,Arial,sans-serif;fill:#1f2328}\
.title{font-size:16px}.title,.heading,.ratio{font-weight:600}.soft{fill:#59636e}\
.ground{fill:#fff;stroke:#d1d9e0}.grid{stroke:#e4e8ec}.one{stroke:#59636e}\
.win{fill:#4493f8}.loss{fill:#e8833a}\
@media(prefers-color-scheme:dark){text{fill:#f0f6fc}.soft{fill:#9198a1}\
.ground{fill:#0d1117;stroke:#3d444d}.grid{stroke:#262c36}.one{stroke:#9198a1}}";

pub fn svg(tables: &[Table<Line>], machine: &str) -> String {
    let groups: Vec<_> = tables.iter().filter_map(group).collect();
    let bars = || groups.iter().flat_map(|(_, bars)| bars);
    let axis = Axis::spanning(bars().map(|bar| bar.ratio));

    let mut body = String::new();
    let mut y = TOP;
    for (heading, bars) in &groups {
        y += ROW * 1.4;
        body += &text("heading", MARGIN, y, "start", heading);
        for bar in bars {
            y += ROW;
            body += &draw(bar, &axis, y);
        }
    }

    let height = y + 50.0;
    let title = "How many times faster tickbus is";
    let key = "The other side's time over ours. Blue is faster, and orange is slower.";
    [
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{WIDTH}\" height=\"{height}\" \
             viewBox=\"0 0 {WIDTH} {height}\" role=\"img\">\n<title>{title}</title>\n\
             <style>{STYLE}</style>\n\
             <rect class=\"ground\" x=\".5\" y=\".5\" width=\"{}\" height=\"{}\" rx=\"6\"/>\n",
            WIDTH - 1.0,
            height - 1.0,
        ),
        text("title", MARGIN, 30.0, "start", title),
        text("soft", MARGIN, 50.0, "start", key),
        axis.draw(y + 10.0),
        body,
        text("soft", MARGIN, height - 16.0, "start", machine),
        "</svg>\n".to_owned(),
    ]
    .concat()
}

/// The heading and bars of a table, if it has any in the chart.
fn group(table: &Table<Line>) -> Option<(String, Vec<&Bar>)> {
    let mut bars: Vec<_> = table.rows.iter().flat_map(|line| &line.bar).collect();
    match table.charted {
        Charted::BestAndWorst if bars.len() > 2 => {
            bars.sort_by(|a, b| b.ratio.total_cmp(&a.ratio));
            let heading = format!("{}: best and worst of {}", table.title, bars.len());
            Some((heading, vec![bars[0], bars[bars.len() - 1]]))
        }
        Charted::All | Charted::BestAndWorst => Some((table.title.to_owned(), bars)),
        Charted::None => None,
    }
}

fn draw(bar: &Bar, axis: &Axis, y: f64) -> String {
    let (one, end) = (axis.x(1.0), axis.x(bar.ratio));
    let class = if bar.ratio >= 1.0 { "win" } else { "loss" };
    [
        text("work", MARGIN, y, "start", &bar.work),
        text("soft", AGAINST, y, "start", &format!("against {}", bar.against)),
        format!(
            "<rect class=\"{class}\" x=\"{:.1}\" y=\"{}\" width=\"{:.1}\" height=\"12\"/>\n",
            one.min(end),
            y - 10.0,
            (end - one).abs(),
        ),
        text("ratio", WIDTH - MARGIN, y, "end", &format!("{}×", figure(bar.ratio))),
    ]
    .concat()
}

/// Runs between two powers of two, given by their exponents.
struct Axis {
    low: i32,
    high: i32,
}

impl Axis {
    fn spanning(ratios: impl Iterator<Item = f64>) -> Self {
        ratios.fold(Self { low: -1, high: 1 }, |axis, ratio| Self {
            low: axis.low.min(ratio.log2().floor() as i32),
            high: axis.high.max(ratio.log2().ceil() as i32),
        })
    }

    fn x(&self, ratio: f64) -> f64 {
        let share = (ratio.log2() - f64::from(self.low)) / f64::from(self.high - self.low);
        PLOT.0 + share * (PLOT.1 - PLOT.0)
    }

    fn draw(&self, bottom: f64) -> String {
        let mark = |exponent: i32| {
            let x = self.x(2f64.powi(exponent));
            let power = 1u64 << exponent.abs();
            let label = if exponent < 0 { format!("1/{power}") } else { power.to_string() };
            let class = if exponent == 0 { "one" } else { "grid" };
            text("soft", x, TOP + 4.0, "middle", &label) + &upright(class, x, TOP + 12.0, bottom)
        };
        (self.low..=self.high).map(mark).collect()
    }
}

fn upright(class: &str, x: f64, top: f64, bottom: f64) -> String {
    format!("<path class=\"{class}\" d=\"M{x:.1} {top}V{bottom}\"/>\n")
}

/// Labels are written for Markdown, so their backticks go.
fn text(class: &str, x: f64, y: f64, anchor: &str, label: &str) -> String {
    let label = label.replace('`', "").replace('&', "&amp;").replace('<', "&lt;");
    format!(
        "<text class=\"{class}\" x=\"{x:.1}\" y=\"{y}\" text-anchor=\"{anchor}\">{label}</text>\n"
    )
}
