//! Files of events, in every format.
//!
//! Those under `v2` are what this version writes. Until version 2 is released, write them again after
//! a change with `TICKBUS_WRITE_FILES=1 cargo test --features serde --test events stored`.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::path::Path;
use std::{env, fs};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tickbus::Recording;
use tickbus::events::{AnyMessage, Events, Message, NoListener, message};

use crate::game::{NOW, assert_names};
use crate::saves::*;

#[derive(Clone, Copy, Debug)]
pub enum Format {
    Json,
    Postcard,
    Bincode,
    MessagePack,
    Cbor,
    Ron,
}

use Format::*;

pub const FORMATS: [Format; 6] = [Json, Postcard, Bincode, MessagePack, Cbor, Ron];

impl Format {
    pub fn write(self, value: &impl Serialize) -> Vec<u8> {
        match self {
            Json => (serde_json::to_string_pretty(value).unwrap() + "\n").into_bytes(),
            Postcard => postcard::to_allocvec(value).unwrap(),
            Bincode => bincode::serialize(value).unwrap(),
            MessagePack => rmp_serde::to_vec(value).unwrap(),
            Cbor => {
                let mut file = Vec::new();
                ciborium::into_writer(value, &mut file).unwrap();
                file
            }
            Ron => ron::to_string(value).unwrap().into_bytes(),
        }
    }

    pub fn read<T: DeserializeOwned>(self, file: &[u8]) -> Result<T, String> {
        match self {
            Json => serde_json::from_slice(file).map_err(|error| error.to_string()),
            Postcard => postcard::from_bytes(file).map_err(|error| error.to_string()),
            Bincode => bincode::deserialize(file).map_err(|error| error.to_string()),
            MessagePack => rmp_serde::from_slice(file).map_err(|error| error.to_string()),
            Cbor => ciborium::from_reader(file).map_err(|error| error.to_string()),
            Ron => ron::de::from_bytes(file).map_err(|error| error.to_string()),
        }
    }

    pub fn copy<T: DeserializeOwned>(self, value: &impl Serialize) -> T {
        self.read(&self.write(value)).unwrap_or_else(|error| panic!("{self:?}: {error}"))
    }
}

/// The bus and the herd after [`fill`], and its recording.
pub fn filled() -> (Events<Herd>, Herd, Recording<AnyMessage, NoListener>) {
    let (mut events, mut herd) = (modded(), vec![0; 3]);
    events.start_recording();
    fill(&mut events, &mut herd);
    let recording = events.stop_recording().unwrap();
    (events, herd, recording)
}

#[test]
fn a_snapshot_goes_on_as_the_original_from_every_format() {
    for format in FORMATS {
        let ((mut events, mut herd, _), mut loaded) = (filled(), modded());
        let mut copy = herd.clone();
        let snapshot = loaded.loader().snapshot(format.copy(&events.snapshot())).unwrap();
        loaded.restore(&snapshot);
        assert_eq!(loaded.checksum(), events.checksum(), "{format:?}");
        play_on(&mut events, &mut herd);
        play_on(&mut loaded, &mut copy);
        assert_eq!((copy, loaded.checksum()), (herd, events.checksum()), "{format:?}");
        assert_eq!(loaded.take_dead_letters(), events.take_dead_letters());
    }
}

#[test]
fn a_recording_replays_from_every_format() {
    let (original, herd, recording) = filled();
    for format in FORMATS {
        let (mut events, mut copy) = (modded(), vec![0; 3]);
        let recording = events.loader().recording(format.copy(&recording)).unwrap();
        let mut replay = events.replay(&recording);
        while replay.step(&mut copy).is_some() {}
        assert_eq!((&copy, events.checksum()), (&herd, original.checksum()), "{format:?}");
    }
}

#[test]
fn the_stored_files_are_what_is_written_to_the_byte_and_still_play() {
    let (original, herd, recording) = filled();
    for (format, extension) in [(Json, "json"), (Postcard, "postcard")] {
        let stored = |name: &str, bytes: Vec<u8>| {
            let path = Path::new("tests/events/v2").join(name).with_extension(extension);
            if env::var_os("TICKBUS_WRITE_FILES").is_some() {
                fs::write(&path, &bytes).unwrap();
            }
            assert!(fs::read(&path).unwrap() == bytes, "{path:?} differs: see {}", file!());
            bytes
        };
        stored("recording", format.write(&recording));
        let file = stored("snapshot", format.write(&original.snapshot()));
        let (mut events, mut herd) = (modded(), herd.clone());
        let snapshot = events.loader().snapshot(format.read(&file).unwrap()).unwrap();
        events.restore(&snapshot);
        play_on(&mut events, &mut herd);
        assert_eq!(herd, [1106, -1000, 910]);
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Point {
    x: f32,
    y: Option<i8>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Plain {
    NoFields,
    Wraps(Point),
    Pair(u8, char),
    Named { is_set: bool },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type")]
enum Tagged {
    NoFields,
    Wraps(Point),
    Named { inner: Plain, feed: Feed },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", content = "value")]
enum Adjacent {
    NoFields,
    Wraps(Plain),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
enum Untagged {
    Number(u64),
    Point(Point),
    Plain(Plain),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Flat {
    #[serde(flatten)]
    point: Point,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    tags: Vec<Plain>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Extremes {
    floats: [f64; 4],
    wide: (u128, i128),
    by_cell: BTreeMap<(i8, i8), Option<Option<()>>>,
    text: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename = "odd name")]
struct Renamed {
    #[serde(rename = "hit points")]
    health: u8,
}

message!(
    Plain = "plain",
    Tagged = "tagged",
    Adjacent = "adjacent",
    Untagged = "untagged",
    Flat = "flat",
    Extremes = "extremes",
    Renamed = "renamed",
);

#[track_caller]
fn assert_comes_back<T: Message + Clone + Debug + PartialEq>(message: T) {
    let (mut events, mut heard) = (Events::<Vec<T>>::new(), Vec::new());
    events.on(|message: &T, heard, _| heard.push(message.clone()));
    events.publish(message.clone());
    let snapshot = events.loader().snapshot(Postcard.copy(&events.snapshot())).unwrap();
    events.restore(&snapshot);
    events.drain(NOW, &mut heard);
    assert_eq!(heard, [message]);
}

#[test]
fn messages_of_every_serde_shape_come_back_even_from_a_binary_file() {
    let point = Point { x: 0.1, y: Some(-1) };
    let wraps = Plain::Wraps(point.clone());
    for plain in [Plain::NoFields, wraps, Plain::Pair(1, '\''), Plain::Named { is_set: true }] {
        assert_comes_back(plain.clone());
        assert_comes_back(Tagged::Named { inner: plain.clone(), feed: Feed(-1) });
        assert_comes_back(Adjacent::Wraps(plain.clone()));
        assert_comes_back(Untagged::Plain(plain.clone()));
        assert_comes_back(Flat { point: point.clone(), tags: vec![plain] });
    }
    assert_comes_back(Tagged::NoFields);
    assert_comes_back(Tagged::Wraps(point.clone()));
    assert_comes_back(Adjacent::NoFields);
    assert_comes_back(Untagged::Number(u64::MAX));
    assert_comes_back(Untagged::Point(point.clone()));
    assert_comes_back(Flat { point, tags: Vec::new() });
    assert_comes_back(Extremes {
        floats: [f64::NEG_INFINITY, 5e-324, f64::MAX, 0.1 + 0.2],
        wide: (u128::MAX, i128::MIN),
        by_cell: [((0, -1), None), ((1, 1), Some(None)), ((2, 2), Some(Some(())))].into(),
        text: "\0\"\\\r\n\u{2028}🐄".into(),
    });
}

#[test]
fn a_message_that_cannot_be_saved_is_an_error_that_names_its_type_and_the_cause() {
    #[derive(Clone)]
    struct Texture;
    #[derive(Clone, Serialize)]
    struct WriteOnly;
    #[derive(Clone, Serialize, Deserialize)]
    #[expect(dead_code, reason = "it is never read back")]
    struct Forgetful {
        #[serde(skip_serializing)]
        cache: u8,
    }
    message!(Texture = "gfx/texture", WriteOnly = "write only", Forgetful = "forgetful");

    let cases: [(AnyMessage, &[&str]); 4] = [
        (Forgetful { cache: 1 }.into(), &["\"forgetful\"", "loaded again", "cache"]),
        (Texture.into(), &["\"gfx/texture\"", "::Texture`", "`Serialize`"]),
        (WriteOnly.into(), &["\"write only\"", "::WriteOnly`", "`Deserialize`"]),
        (Renamed { health: 1 }.into(), &["\"renamed\"", "odd name"]),
    ];
    for (message, parts) in cases {
        let mut events = unmodded();
        events.send(0, message);
        assert_names(&serde_json::to_string(&events.snapshot()).unwrap_err().to_string(), parts);
    }
}
