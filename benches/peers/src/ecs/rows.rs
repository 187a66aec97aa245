//! The table of events.

use tickbus::Dispatch::{Auto, Serial};
use tickbus_bevy::events::Bevy;
use tickbus_hecs::Hecs;

use super::evenio::Evenio;
use super::ours::{Heavy, Sends};
use super::plan::Mix;
use super::worlds::{Scene, Slice};
use super::{bare, bevy};
use crate::table::{Charted, Row, Table, VERSUS, ours};

const MIXES: [(Mix, &str, &str); 3] = [
    (Mix::One, "one", "one type"),
    (Mix::Runs, "runs", "eight in runs"),
    (Mix::Shuffled, "shuffled", "eight shuffled"),
];

pub fn table() -> Table {
    let mut rows = Vec::new();
    for (mix, name, work) in MIXES {
        let label = |world: &str| {
            (format!("events/{}/{name}", world.to_lowercase()), format!("{world}, {work}"))
        };
        let [on_slice, on_hecs, on_bevy] = ["Slice", "hecs", "Bevy"].map(label);
        let on_slice = ours(on_slice.0, on_slice.1, move || Sends::<Slice>::new(mix));
        let on_hecs = ours(on_hecs.0, on_hecs.1, move || Sends::<Hecs>::new(mix));
        let on_bevy = ours(on_bevy.0, on_bevy.1, move || Sends::<Bevy>::new(mix));
        rows.extend([
            on_slice.against("Bevy messages", move || bevy::messages(mix)),
            on_slice.against("those, to a slice", move || bevy::messages_to_slice(mix)),
            on_hecs.against("bare `Vec`", move || bare::on_hecs(mix)),
            on_hecs.against("Bevy messages", move || bevy::messages(mix)),
            on_hecs.against("evenio", move || Evenio::new(mix)),
            on_bevy.against("bare `Vec`", move || bare::on_bevy(mix)),
            on_bevy.against("Bevy observers", move || bevy::observers(mix)),
            on_bevy.against("Bevy messages", move || bevy::messages(mix)),
            on_bevy.against("evenio", move || Evenio::new(mix)),
        ]);
    }
    rows.extend(parallel::<Hecs>("hecs"));
    rows.extend(parallel::<Bevy>("Bevy"));
    let about = "\
        `tickbus::events` on three worlds: 100,000 messages a frame, of one type, or of eight in \
        runs of 100 or shuffled, each with a handler that gets its receiver's state. Bevy has a \
        system for each type, with `Query::get_mut` or, in the rows that say so, an index into a \
        slice; unlike the others it keeps no order between types. Its observers, one for each \
        type, and evenio's targeted events are handled as they are sent. The bare `Vec` holds a \
        pointer to each message's handler, and looks entities up in the same world through a \
        cached view or query. The last four rows have 10,000 messages under `Auto`, Bevy's on its \
        own pool; with barriers, each hundredth has a handler that takes the whole world.";
    Table { title: "Events for an ECS", about, columns: VERSUS, charted: Charted::All, rows }
}

fn parallel<E: Scene>(world: &str) -> [Row; 2] {
    [(false, "1us", "handlers of 1 µs"), (true, "barriers", "the same with barriers")].map(
        |(barriers, kind, work)| {
            let auto = move || Heavy::<E>::new(Auto, barriers);
            ours(
                format!("events/{}/{kind}", world.to_lowercase()),
                format!("{world}, {work}"),
                auto,
            )
            .against("`Serial`", move || Heavy::<E>::new(Serial, barriers))
        },
    )
}
