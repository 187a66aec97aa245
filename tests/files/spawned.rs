//! Listeners that handlers have added, in a file.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tickbus::{Bus, Context, Listener, Snapshot, Topic};

const ALL: Topic = Topic::named("all");

/// Joins the topic on `false`, and divides on `true`.
#[derive(Clone, Hash, Serialize, Deserialize)]
struct Cell;

impl Listener<bool> for Cell {
    fn on_message(&mut self, &divide: &bool, cx: &mut Context<'_, bool>) -> bool {
        if divide {
            let child = cx.spawn(Cell);
            cx.send(child, false);
        } else {
            cx.subscribe(ALL);
        }
        true
    }
}

type Saved = Snapshot<bool, Cell>;

fn restored(saved: &Saved) -> Bus<bool, Cell> {
    let mut bus = Bus::builder().spawning().build();
    bus.restore(saved);
    bus
}

fn divide(bus: &mut Bus<bool, Cell>) -> (usize, u64) {
    bus.send(ALL, true);
    bus.drain(Duration::ZERO);
    (bus.len(), bus.checksum())
}

fn four_cells() -> Saved {
    let mut bus = restored(&Saved::default());
    let first = bus.add(Cell);
    bus.subscribe(first, ALL);
    divide(&mut bus);
    divide(&mut bus);
    bus.snapshot()
}

fn edited(path: &str, value: Value) -> serde_json::Result<Saved> {
    let mut tree = serde_json::to_value(four_cells()).unwrap();
    *tree["tickbus snapshot v2"]["state"].pointer_mut(path).expect(path) = value;
    serde_json::from_value(tree)
}

#[test]
fn a_loaded_bus_keeps_its_spawned_listeners_and_spawns_as_the_original_does() {
    let saved = four_cells();
    let expected = divide(&mut restored(&saved));
    assert_eq!(expected.0, 8);
    let text = serde_json::from_str(&serde_json::to_string(&saved).unwrap()).unwrap();
    let binary = postcard::from_bytes(&postcard::to_allocvec(&saved).unwrap()).unwrap();
    for loaded in [text, binary] {
        assert_eq!(divide(&mut restored(&loaded)), expected);
    }
}

#[test]
fn a_file_that_would_let_two_listeners_share_an_id_is_refused() {
    for (path, value, cause) in [
        ("/slots/2/occupant/spawned/number", json!(0), "ListenerId(spawned 0) is in two slots"),
        ("/slots/2/occupant/spawned/number", json!(u64::MAX), "ahead of `spawn_numbers`"),
        ("/spawn_numbers", json!(1), "ahead of `spawn_numbers`"),
        ("/spawn_numbers", json!(1_u64 << 57), "past the end of its range"),
    ] {
        let error = edited(path, value).unwrap_err().to_string();
        assert!(error.contains(cause), "{path}: {error}");
    }
}

#[test]
#[should_panic = "no ids left for spawned listeners"]
fn a_bus_that_has_used_every_id_says_so() {
    let all = (1_u64 << 57) - (1 << 32);
    divide(&mut restored(&edited("/spawn_numbers", json!(all)).unwrap()));
}
