//! Every saved type comes back from every format, however the game wraps it.
//!
//! These tests have a binary of their own, because each format compiles every type again.

#[allow(dead_code, reason = "the tests of the files use the rest")]
#[path = "../files/game.rs"]
mod game;
#[path = "../files/outcomes.rs"]
mod outcomes;
#[allow(dead_code, reason = "the tests of the files use the rest")]
#[path = "../files/script.rs"]
mod script;
#[path = "../files/traced.rs"]
mod traced;
#[path = "../files/values.rs"]
mod values;
mod wrappers;

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tickbus::{Address, Clock, DeadReason, Inbox, Key, ListenerId, Report, Time, TimerId, Topic};

use crate::game::*;
use crate::outcomes::{assert_goes_on_as_saved, assert_replays_as_recorded, restored};
use crate::script::{BUFF, busy_bus, recorded_run_v2};
use crate::values::Values;
use crate::wrappers::{Field, Flattened, Tagged, Untagged, Wrapped};

#[derive(Clone, Copy, Debug)]
enum Format {
    Json,
    MessagePack,
    NamedMessagePack,
    Cbor,
    Ron,
    Postcard,
    Bincode,
}

use Format::*;

/// Serde itself cannot read a wrapper from the other two.
const SELF_DESCRIBING: [Format; 5] = [Json, MessagePack, NamedMessagePack, Cbor, Ron];

impl Format {
    fn write(self, value: &impl Serialize) -> Vec<u8> {
        match self {
            Json => serde_json::to_vec(value).unwrap(),
            MessagePack => rmp_serde::to_vec(value).unwrap(),
            NamedMessagePack => rmp_serde::to_vec_named(value).unwrap(),
            Cbor => {
                let mut file = Vec::new();
                ciborium::into_writer(value, &mut file).unwrap();
                file
            }
            Ron => ron::to_string(value).unwrap().into_bytes(),
            Postcard => postcard::to_allocvec(value).unwrap(),
            Bincode => bincode::serialize(value).unwrap(),
        }
    }

    fn read<T: DeserializeOwned>(self, file: &[u8]) -> T {
        let read = match self {
            Json => serde_json::from_slice(file).map_err(|error| error.to_string()),
            MessagePack | NamedMessagePack => {
                rmp_serde::from_slice(file).map_err(|e| e.to_string())
            }
            Cbor => ciborium::from_reader(file).map_err(|error| error.to_string()),
            Ron => ron::de::from_bytes(file).map_err(|error| error.to_string()),
            Postcard => postcard::from_bytes(file).map_err(|error| error.to_string()),
            Bincode => bincode::deserialize(file).map_err(|error| error.to_string()),
        };
        read.unwrap_or_else(|error| panic!("{} in {self:?}: {error}", std::any::type_name::<T>()))
    }

    fn copy<T: DeserializeOwned>(self, value: &impl Serialize) -> T {
        self.read(&self.write(value))
    }
}

/// `value` as it comes back from each format, alone and in each wrapper.
fn copies<T: Serialize + DeserializeOwned>(value: &T) -> Vec<T> {
    let mut copies = vec![Postcard.copy(value), Bincode.copy(value)];
    for format in SELF_DESCRIBING {
        let Tagged::Save { value: tagged } = format.copy(&Tagged::Save { value });
        let Untagged::Save(Field { value: untagged }) =
            format.copy(&Untagged::Save(Field { value }));
        let flattened: Flattened<Field<T>> =
            format.copy(&Flattened { slot: 1, rest: Field { value } });
        copies.extend([format.copy(value), tagged, untagged, flattened.rest.value]);
    }
    copies
}

fn assert_comes_back<T: Serialize + DeserializeOwned + PartialEq + Debug>(value: T) {
    copies(&value).iter().for_each(|copy| assert_eq!(*copy, value));
}

type Ids = (ListenerId, Inbox, Topic, Key, Clock, Vec<TimerId>);

fn ids() -> Ids {
    let bus = busy_bus();
    let timers = bus.timers().iter().map(|timer| timer.id).collect();
    (BOSS, TRAY, NEWS, BUFF, bus.get(BOSS).unwrap().clock.unwrap(), timers)
}

fn report_with_a_later_count() -> Report {
    let mut report = busy_bus().last_report();
    (report.refused, report.skipped) = (3, u64::MAX);
    report
}

#[test]
fn a_snapshot_comes_back_from_every_format_and_wrapper() {
    copies(&busy_bus().snapshot()).iter().for_each(|copy| assert_goes_on_as_saved(restored(copy)));
}

#[test]
fn a_recording_comes_back_from_every_format_and_wrapper() {
    let recording = recorded_run_v2().0;
    for copy in copies(&recording) {
        assert!(Postcard.write(&copy) == Postcard.write(&recording));
    }
}

#[test]
fn a_trace_comes_back_from_every_format_and_wrapper() {
    for trace in [traced::listeners_trace(), traced::events_trace()] {
        for copy in copies(&trace) {
            assert_eq!(copy, trace);
            assert_eq!(traced::answers(&copy), traced::answers(&trace));
        }
    }
}

#[test]
fn the_other_types_come_back_from_every_format_and_wrapper() {
    assert_comes_back((ids(), Values::take(busy_bus()), report_with_a_later_count()));
    let times = [Time::Bus(Duration::MAX), ids().4.units(u64::MAX)];
    assert_comes_back((times, [Address::from(BOSS), NEWS.into()], DeadReason::TooManyRequests));
}

#[test]
fn ids_are_the_keys_of_maps_in_every_format_and_wrapper() {
    fn map<K: Ord>(key: K) -> BTreeMap<K, u8> {
        BTreeMap::from([(key, 1)])
    }
    let (listener, inbox, topic, key, clock, timers) = ids();
    assert_comes_back((
        map(listener),
        map(inbox),
        map(topic),
        map(key),
        map(clock),
        map(timers[0]),
    ));
}

#[test]
fn the_fields_of_a_saved_type_can_be_flattened_among_the_games() {
    #[derive(Serialize, Deserialize)]
    struct Everything {
        #[serde(flatten)]
        before: Field<u8>,
        #[serde(flatten)]
        recording: Recording,
        #[serde(flatten)]
        snapshot: Snapshot,
        #[serde(flatten)]
        report: Report,
    }
    let (recording, snapshot) = (recorded_run_v2().0, busy_bus().snapshot());
    let report = report_with_a_later_count();
    let saved = Everything { before: Field { value: 1 }, recording, snapshot, report };
    for format in SELF_DESCRIBING {
        let copy: Everything = format.copy(&saved);
        assert_eq!((copy.report, copy.recording.drains()), (report, saved.recording.drains()));
        assert_goes_on_as_saved(restored(&copy.snapshot));
    }
}

#[test]
fn ids_are_written_as_strings_and_read_as_strings_or_numbers() {
    let (listener, inbox, topic, key, clock, _) = ids();
    let ids = (listener, inbox, topic, key, clock);
    let numbers: (u64, u64, u64, u64, u32) = Bincode.copy(&ids);
    let strings: [String; 5] = Json.copy(&ids);
    assert_eq!(
        strings.join(","),
        String::from_utf8(Json.write(&numbers)).unwrap().trim_matches(['[', ']'])
    );
    for format in [Json, Ron, Cbor, MessagePack, Postcard] {
        assert_eq!(ids, format.copy(&numbers));
    }
    for format in [Cbor, MessagePack, Postcard] {
        assert_eq!(format.write(&ids), format.write(&numbers));
    }
}

#[test]
fn wrapped_files_of_version_1_open() {
    let files: [(Format, &[u8]); 5] = [
        (Json, include_bytes!("v1/wrapped.json")),
        (MessagePack, include_bytes!("v1/wrapped.msgpack")),
        (NamedMessagePack, include_bytes!("v1/wrapped.named.msgpack")),
        (Cbor, include_bytes!("v1/wrapped.cbor")),
        (Ron, include_bytes!("v1/wrapped.ron")),
    ];
    for (format, file) in files {
        let (Tagged::Save { value: recording }, snapshot, Untagged::Save(Field { value: values })) =
            format.read::<Wrapped>(file);
        assert_replays_as_recorded(&recording);
        assert_goes_on_as_saved(restored(&snapshot.rest));
        assert_eq!(values, Values::take(busy_bus()));
    }
}

/// Until version 2 is released, write them again as `tests/files/fixtures.rs` says.
#[test]
fn the_wrapped_fixtures_of_version_2_are_what_is_written_and_open() {
    let (recording, mut bus) = (recorded_run_v2().0, busy_bus());
    bus.mark_wiring("game");
    let wrapped: Wrapped = (
        Tagged::Save { value: recording.clone() },
        Flattened { slot: 1, rest: bus.snapshot() },
        Untagged::Save(Field { value: Values::take(busy_bus()) }),
    );
    let extensions = ["json", "msgpack", "named.msgpack", "cbor", "ron"];
    for (format, extension) in SELF_DESCRIBING.into_iter().zip(extensions) {
        let (path, written) =
            (format!("tests/formats/v2/wrapped.{extension}"), format.write(&wrapped));
        if std::env::var_os("TICKBUS_WRITE_FILES").is_some() {
            std::fs::write(&path, &written).unwrap();
        }
        let file = std::fs::read(&path).unwrap();
        assert!(file == written, "{path} differs: see tests/files/fixtures.rs");
        let (Tagged::Save { value: copy }, snapshot, _) = format.read::<Wrapped>(&file);
        assert!(Postcard.write(&copy) == Postcard.write(&recording));
        assert_goes_on_as_saved(restored(&snapshot.rest));
    }
}

#[test]
fn reports_mail_and_dead_letters_keep_the_bytes_that_version_1_gave_them() {
    let files: [(Format, &[u8]); 2] = [
        (Postcard, include_bytes!("v1/values.postcard")),
        (Bincode, include_bytes!("v1/values.bincode")),
    ];
    let values = Values::take(busy_bus());
    for (format, file) in files {
        assert_eq!(values, format.read(file));
        assert_eq!(format.write(&values), file);
    }
}
