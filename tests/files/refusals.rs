//! A bad file is an error that names the cause.

use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tickbus::{Checked, Clock, ListenerId, LoadError, TimerId};

use crate::damage;
use crate::game::*;

fn error<T: DeserializeOwned>(text: &str) -> String {
    serde_json::from_str::<T>(text).err().expect("it is refused").to_string()
}

/// Each case puts a value at a path in the file's body.
pub fn assert_refused<T: DeserializeOwned>(file: &str, cases: &[(&str, Value, &str)]) {
    for (path, value, cause) in cases {
        let mut tree: Value = file.parse().unwrap();
        let body = tree.as_object_mut().unwrap().values_mut().next().unwrap();
        *body.pointer_mut(path).expect(path) = value.clone();
        let error = serde_json::from_value::<T>(tree).err().expect(path).to_string();
        assert!(error.contains(cause), "{path}: {error}");
    }
}

#[test]
fn a_file_cut_short_anywhere_is_an_error() {
    for file in [SNAPSHOT_POSTCARD, V2_SNAPSHOT_POSTCARD] {
        for end in 0..file.len() {
            let error = postcard::from_bytes::<Snapshot>(&file[..end]).unwrap_err();
            assert_eq!(error, postcard::Error::DeserializeUnexpectedEnd);
        }
    }
    for file in [RECORDING_POSTCARD, V2_RECORDING_POSTCARD] {
        for end in 0..file.len() {
            assert!(postcard::from_bytes::<Recording>(&file[..end]).is_err());
        }
    }
    for end in (0..SNAPSHOT_JSON.trim_end().len()).step_by(7) {
        assert!(serde_json::from_str::<Snapshot>(&SNAPSHOT_JSON[..end]).is_err());
    }
}

#[test]
fn a_newer_version_is_named_whatever_follows() {
    for rest in [r#": {"state": "new"}}"#, ": 1, \"more\": 2}", ": <not JSON>", ""] {
        let text = format!(r#"{{"tickbus snapshot v3"{rest}"#);
        assert!(error::<Snapshot>(&text).contains("newer tickbus: its format is version 3"));
        let cause = match serde_json::from_str::<Checked<Snapshot>>(&text) {
            Ok(checked) => checked.into_result().unwrap_err().to_string(),
            Err(error) => error.to_string(),
        };
        assert!(cause.contains("version 3"), "{cause}");
    }
    let binary = b"\x01\x15tickbus recording v31\xff\xff\xff";
    let checked: Checked<Recording> = postcard::from_bytes(binary).unwrap();
    assert!(matches!(
        checked.into_result(),
        Err(LoadError::Newer { version: 31, supported: 2, .. })
    ));
}

#[test]
fn another_kind_of_file_is_named() {
    assert!(error::<Snapshot>(RECORDING_JSON).contains(r#"labelled "tickbus recording v1""#));
    for text in ["{}", r#"{"name": 1}"#, r#"{"tickbus recording v0": 1}"#] {
        assert!(error::<Recording>(text).starts_with("not a tickbus recording"));
    }
    assert!(error::<Snapshot>("[1]").contains("expected a tickbus snapshot"));
}

#[test]
fn forged_ids_are_refused() {
    for bits in [0, 5, 1 << 58, 1 << 61 | 1 << 32, u64::MAX] {
        assert!(error::<ListenerId>(&bits.to_string()).contains("is not a listener's id"));
    }
    assert!(error::<Clock>("0").contains("0 is not a clock"));
    for id in [
        "owner",
        "owner:-1",
        "stranger:1:1",
        "handler:0:2147483647",
        "handler:0:4294967295",
        "producer:549755813888:0",
        "producer:0:72057594037927936",
    ] {
        assert!(error::<TimerId>(&format!("{id:?}")).contains("is not a timer's id"), "{id}");
    }
}

#[test]
fn counters_near_their_end_are_refused() {
    let cases = [
        "/lane_bound",
        "/state/frame",
        "/state/calls",
        "/state/owner_timers",
        "/state/now",
        "/state/clocks/0",
        "/next_report/dead",
    ];
    let cases = cases.map(|path| (path, json!(u64::MAX), "the end of"));
    assert_refused::<Snapshot>(SNAPSHOT_JSON, &cases);
    assert_refused::<Snapshot>(V2_SNAPSHOT_JSON, &cases);
    assert_refused::<Snapshot>(V2_SNAPSHOT_JSON, &[("/intakes", json!(u64::MAX), "the end of")]);
}

#[test]
fn slots_and_subscriptions_that_do_not_add_up_are_refused() {
    let mail = "/state/slots/5/occupant/inbox/mail";
    let cases = [
        ("/state/slots/0/generation", json!(0), "slot 0 cannot have generation 0"),
        ("/state/slots/0/generation", json!((1 << 26) - 1), "slot 0 cannot have generation"),
        ("/state/slots/0/occupant/listener/fixed", json!(7), "(fixed 7) is in two slots"),
        ("/state/free_slots/0", json!(u32::MAX), "slot 4294967295 is listed as free"),
        ("/state/free_slots/0", json!(0), "slot 0 is listed as free"),
        ("/state/free_slots", json!([1, 2, 3, 3]), "slot 3 is listed as free"),
        ("/state/free_slots", json!([1, 2]), "slot 3 is vacant"),
        ("/state/topics/0/subscribers/0/0", json!(9_u64 << 32), "is not on the bus"),
        ("/state/topics/0/subscribers/0/0", json!(BOSS), "twice"),
        (&format!("{mail}/0/frame"), json!(3), "a frame yet to come"),
        (&format!("{mail}/0/to"), json!({"listener": BOSS}), "is addressed to"),
        (&format!("{mail}/1/due/clock/0"), json!(2), "unknown Clock(2)"),
        ("/removed_seen", json!(2), "`removed_seen` is 2"),
    ];
    assert_refused::<Snapshot>(SNAPSHOT_JSON, &cases);
}

#[test]
fn timers_that_do_not_add_up_are_refused() {
    let cases = [
        ("/state/owner_timers", json!(1), "ahead of the counter"),
        ("/state/calls", json!(0), "TimerId(call 0 #0) is ahead"),
        ("/lane_bound", json!(0), "TimerId(lane 0 #0) is ahead"),
        ("/state/timers/1/id", json!("owner:0"), "TimerId(owner #0) is listed twice"),
        ("/state/timers/1/key", json!(crate::script::BUFF), "two timers to"),
        ("/state/timers/1/clock", json!(u32::MAX), "unknown Clock(4294967295)"),
        ("/state/timers/1/repeat", json!("each_drain"), "fired before it was due"),
        ("/state/now", json!(0), "fired before it was due"),
        ("/state/timers/4/repeat", json!("never"), "occurrences of TimerId(owner #3) do not match"),
        ("/state/timers/4/repeat/every", json!(0), "occurrences of TimerId(owner #3) do not match"),
        ("/state/timers/4/due", json!(4), "occurrences of TimerId(owner #3) do not match"),
        ("/state/queue/1/occurrence/timer", json!("owner:1"), "held over, but is not pending"),
    ];
    assert_refused::<Snapshot>(SNAPSHOT_JSON, &cases);
}

#[test]
fn recordings_that_do_not_add_up_are_refused() {
    let post = |id: &str, first: Value| {
        let letter = json!({"to": {"topic": 1}, "harmless": false, "message": "Arm"});
        json!({"post": {"letter": letter, "timer": {"id": id, "first": first, "duplicate": false}}})
    };
    let soon = json!({"after": {"units": 1}});
    let cases = [
        ("/limits/max_rounds", json!(0), "`max_rounds` is 0"),
        ("/limits/max_catch_up", json!(0), "`max_catch_up` is 0"),
        ("/limits/budget", json!(0), "`budget` is 0"),
        ("/limits/max_queued", json!(u64::MAX), "above its ceiling"),
        ("/limits/max_timers", json!((1 << 30) + 1), "above its ceiling"),
        ("/steps/0", json!({"set_budget": {"messages": 0}}), "`budget` is 0"),
        ("/steps/1/restore/state/free_slots", json!([]), "is vacant"),
        ("/steps/0", post("owner:0", soon.clone()), "is posted twice"),
        ("/steps/0", post("owner:18446744073709551615", soon.clone()), "the end of its range"),
        ("/steps/0", post("handler:9:0", soon.clone()), "outside a handler"),
        ("/steps/0", post("producer:9:0", soon), "ahead of `lane_bound`"),
        ("/steps/0", post("owner:99", Value::Null), "no due time or period"),
    ];
    assert_refused::<Recording>(RECORDING_JSON, &cases);
}

#[test]
fn steps_that_refer_to_nothing_are_refused() {
    let cases = [
        ("/steps/0", json!({"rewind": 1}), "mark 1 is rewound to before it is set"),
        ("/steps", json!([{"mark": 4}, {"mark": 4}]), "mark 4 is set twice"),
        ("/steps/0", json!({"run_drains": {"count": 1}}), "follows no `run_for`"),
        ("/limits/max_rounds", json!("many"), "expected a whole number that fits in u32"),
        ("/limits/max_mail", json!(-1), "expected a whole number that fits in u64"),
    ];
    assert_refused::<Recording>(V2_RECORDING_JSON, &cases);
}

#[test]
fn two_files_of_one_kind_in_one_map_are_refused() {
    let first = SNAPSHOT_JSON.trim_end().strip_suffix('}').unwrap();
    let both = format!("{first}, {}", &V2_SNAPSHOT_JSON[1..]);
    assert!(error::<Snapshot>(&both).starts_with("more than one tickbus snapshot"));
}

#[test]
fn no_number_in_a_file_sets_the_size_of_an_allocation() {
    let huge = postcard::to_allocvec(&u32::MAX).unwrap();
    for whole in [SNAPSHOT_POSTCARD, V2_SNAPSHOT_POSTCARD] {
        for at in 0..whole.len() {
            let file = [&whole[..at], &huge, &whole[at + 1..]].concat();
            let memory =
                allocation_counter::measure(|| _ = postcard::from_bytes::<Snapshot>(&file));
            assert!(memory.bytes_max < 100_000, "{} bytes for offset {at}", memory.bytes_max);
        }
    }
}

#[test]
fn a_damaged_file_gives_an_error_or_a_bus_that_works() {
    let mut rng = fastrand::Rng::with_seed(4);
    let mut dice = [0; 64];
    let loads = (0..300).filter(|_| {
        rng.fill(&mut dice);
        damage::try_one(&dice)
    });
    let loads = loads.count();
    assert!((30..270).contains(&loads), "{loads} of 300 loaded");
}
