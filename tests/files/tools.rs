//! A JSON save that has been through another program.

use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tickbus::{Bus, Inbox, Letter, ListenerId};

use crate::damage::list_paths;
use crate::game::*;
use crate::script::{BUFF, busy_bus, recorded_run_v2};
use crate::values::Values;

/// Rounds every number to 14 digits, and writes it back as a double.
fn round(node: &mut Value) {
    match node {
        Value::Number(number) => {
            *node = format!("{:.13e}", number.as_f64().unwrap()).parse::<f64>().unwrap().into();
        }
        Value::Array(items) => items.iter_mut().for_each(round),
        Value::Object(fields) => {
            // The game's own numbers are integers that it could not read as `1.0`.
            let is_ours = |name: &str| !["Note", "notes"].contains(&name);
            fields.iter_mut().filter(|(name, _)| is_ours(name)).for_each(|(_, field)| round(field));
        }
        _ => {}
    }
}

pub fn assert_survives_doubles<T: Serialize + DeserializeOwned>(value: &T) {
    let mut tree = serde_json::to_value(value).unwrap();
    round(&mut tree);
    let copy: T = serde_json::from_str(&tree.to_string()).unwrap();
    assert!(postcard::to_allocvec(&copy).unwrap() == postcard::to_allocvec(value).unwrap());
}

#[test]
fn a_save_survives_a_tool_that_holds_numbers_as_doubles() {
    const ODD: u64 = (1 << 62) + 1;
    let mut bus = Game::builder().max_mail(usize::MAX - 1).max_catch_up(1).build();
    bus.restore(&busy_bus().snapshot());
    bus.start_recording();
    let clock = bus.add_clock();
    for inbox in [0, 1, 2, 3].map(Inbox::fixed) {
        bus.add_fixed_inbox(inbox).unwrap();
        bus.send(inbox, Msg::Greet(inbox.id()));
    }
    bus.post(Letter::new(TRAY, Msg::Arm).at(clock.units(ODD)).every(clock.units(ODD)));
    bus.post(Letter::new(NEWS, Msg::Disarm).every(Duration::from_nanos(3)).keep_first(BUFF));
    bus.advance(clock, ODD);
    bus.set_budget(Some(usize::MAX - 1));
    assert!(bus.drain(Duration::from_nanos(ODD)).skipped > 1 << 53);

    assert_survives_doubles(&bus.stop_recording().unwrap());
    assert_survives_doubles(&recorded_run_v2().0);
    assert_survives_doubles(&bus.snapshot());
    assert_survives_doubles(&Values::take(bus));
}

#[test]
fn an_id_that_a_tool_has_made_a_double_is_refused() {
    let error = serde_json::from_str::<ListenerId>("2.882303718567444e17").unwrap_err();
    assert!(error.to_string().contains("may have lost digits"), "{error}");
    assert!(serde_json::from_str::<ListenerId>("4294967296.5").is_err());
}

fn assert_every_field_is_needed<T: DeserializeOwned>(file: &str) {
    let (tree, mut paths): (Value, _) = (file.parse().unwrap(), Vec::new());
    list_paths(&tree, String::new(), &mut paths);
    let is_the_games = |path: &str| path.contains("/listener/") || path.contains("/removed/");
    let mut deleted = std::collections::BTreeSet::new();
    for path in &paths {
        let Some((parent, name)) = path.rsplit_once('/') else { continue };
        let Some(fields) = tree.pointer(parent).unwrap().as_object() else { continue };
        let is_unit = fields.contains_key("notes");
        let kind = path.replace(|c: char| c.is_ascii_digit(), "");
        if (is_unit && is_the_games(path)) || !deleted.insert(kind) {
            continue;
        }
        let mut damaged = tree.clone();
        damaged.pointer_mut(parent).unwrap().as_object_mut().unwrap().remove(name);
        let error = serde_json::from_value::<T>(damaged).err().expect(path).to_string();
        // A lone key is the name of a variant.
        assert!(fields.len() == 1 || error == format!("missing field `{name}`"), "{path}: {error}");
    }
    assert!(deleted.iter().any(|path| path.ends_with("/timers//clock")));
}

#[test]
fn a_missing_field_is_an_error_that_names_it() {
    assert_every_field_is_needed::<Snapshot>(V2_SNAPSHOT_JSON);
    assert_every_field_is_needed::<Recording>(V2_RECORDING_JSON);
}

#[test]
fn floats_in_messages_come_back_exactly() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut bus: Bus<f64> = Bus::new();
    (0..1000).for_each(|_| bus.send(NEWS, rng.f64() * 1000.0));
    let saved = bus.snapshot();
    let copy: tickbus::Snapshot<f64> =
        serde_json::from_str(&serde_json::to_string(&saved).unwrap()).unwrap();
    assert!(postcard::to_allocvec(&copy).unwrap() == postcard::to_allocvec(&saved).unwrap());
}
