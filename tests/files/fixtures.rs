//! The files under `v2` are what this version writes.
//!
//! Version 2 may grow until it is released. After a change to it, write the files again with
//! `TICKBUS_WRITE_FILES=1 cargo test --features serde --test files --test formats fixtures`. Once it is
//! released they are frozen, like those under `v1`.

use std::path::Path;
use std::{env, fs};

use serde::Serialize;

use crate::patched::patched;
use crate::script::{busy_bus, recorded_gameplay, recorded_run_v2};

pub fn assert_written_as(name: &str, value: &impl Serialize) {
    let text = serde_json::to_string_pretty(value).unwrap() + "\n";
    let binary = postcard::to_allocvec(value).unwrap();
    for (extension, bytes) in [("json", text.into_bytes()), ("postcard", binary)] {
        let path = Path::new("tests/files/v2").join(name).with_extension(extension);
        if env::var_os("TICKBUS_WRITE_FILES").is_some() {
            fs::write(&path, &bytes).unwrap();
        }
        assert!(fs::read(&path).unwrap() == bytes, "{path:?} differs: see {}", file!());
    }
}

#[test]
fn what_is_written_as_version_2_is_version_2_to_the_byte() {
    assert_written_as("snapshot", &busy_bus().snapshot());
    assert_written_as("recording", &recorded_run_v2().0);
    let (recording, bus) = recorded_gameplay();
    assert_written_as("gameplay_snapshot", &bus.snapshot());
    assert_written_as("gameplay_recording", &recording);
    let (wired, _) = busy_bus().snapshot().rewire(&patched().0.snapshot()).unwrap();
    assert_written_as("wired_snapshot", &wired);
}
