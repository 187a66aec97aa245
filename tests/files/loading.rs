//! What is saved comes back, in any process and from any earlier release.

use std::collections::BTreeMap;
use std::io::{Write, stdin};
use std::process::{Command, Stdio};
use std::{env, iter};

use tickbus::{Letter, Replay};

use crate::game::Msg::Note;
use crate::game::*;
use crate::outcomes::{assert_goes_on_as_saved, assert_replays_as_recorded, restored};
use crate::script::{BUFF, busy_bus, recorded_run, recorded_run_v2};

#[test]
fn a_snapshot_goes_on_as_its_bus_would_after_text_or_binary() {
    let bus = busy_bus();
    let text = serde_json::to_string(&bus.snapshot()).unwrap();
    let binary = postcard::to_allocvec(&bus.snapshot()).unwrap();
    let sorted_keys = serde_json::to_value(bus.snapshot()).unwrap();
    for snapshot in [
        serde_json::from_str::<Snapshot>(&text).unwrap(),
        postcard::from_bytes(&binary).unwrap(),
        serde_json::from_value(sorted_keys).unwrap(),
    ] {
        assert_eq!(snapshot.checksum(), bus.checksum());
        assert_goes_on_as_saved(restored(&snapshot));
    }
    assert_goes_on_as_saved(bus);
}

#[test]
fn a_recording_replays_to_the_same_state_after_text_or_binary() {
    let (recording, bus) = recorded_run();
    let text = serde_json::to_string(&recording).unwrap();
    let binary = postcard::to_allocvec(&recording).unwrap();
    for recording in [serde_json::from_str(&text).unwrap(), postcard::from_bytes(&binary).unwrap()]
    {
        assert_eq!(assert_replays_as_recorded(&recording).checksum(), bus.checksum());
    }
}

#[test]
fn version_1_snapshots_open() {
    assert_goes_on_as_saved(restored(&serde_json::from_str(SNAPSHOT_JSON).unwrap()));
    assert_goes_on_as_saved(restored(&postcard::from_bytes(SNAPSHOT_POSTCARD).unwrap()));
}

#[test]
fn version_1_recordings_open() {
    assert_replays_as_recorded(&serde_json::from_str(RECORDING_JSON).unwrap());
    assert_replays_as_recorded(&postcard::from_bytes(RECORDING_POSTCARD).unwrap());
}

#[test]
fn version_1_files_keep_their_checksums_and_can_be_saved_again() {
    let snapshot: Snapshot = serde_json::from_str(SNAPSHOT_JSON).unwrap();
    assert_eq!(snapshot.checksum(), 11_517_172_090_740_442_050);
    assert_eq!(postcard::to_allocvec(&snapshot).unwrap(), V2_SNAPSHOT_POSTCARD);

    let old: Recording = postcard::from_bytes(RECORDING_POSTCARD).unwrap();
    let new = serde_json::from_str(&serde_json::to_string(&old).unwrap()).unwrap();
    for recording in [old, new] {
        assert!(recording.is_within_limits_of(&Game::new()) && recording.may_be_incomplete());
        assert_eq!(assert_replays_as_recorded(&recording).checksum(), 11_998_158_798_956_561_486);
    }
}

#[test]
fn version_2_files_open() {
    assert_goes_on_as_saved(restored(&serde_json::from_str(V2_SNAPSHOT_JSON).unwrap()));
    assert_goes_on_as_saved(restored(&postcard::from_bytes(V2_SNAPSHOT_POSTCARD).unwrap()));

    let text: Recording = serde_json::from_str(V2_RECORDING_JSON).unwrap();
    for recording in [text, postcard::from_bytes(V2_RECORDING_POSTCARD).unwrap()] {
        let mut replay = Replay::new(&recording, Game::new());
        assert_eq!(iter::from_fn(|| replay.step()).count(), recording.drains());
        let mut bus = replay.into_bus();
        assert_eq!(bus.get(BOSS).unwrap().notes, [1, 6, 7, 12, 5, 31]);
        assert_eq!((bus.take_removed().len(), recording.may_be_incomplete()), (1, false));
        assert_eq!(bus.checksum(), recorded_run_v2().1.checksum());
    }
}

#[test]
fn a_recording_keeps_its_limits_and_its_warning_in_a_file() {
    let mut bus = Game::builder().max_requests(1).budget(1).merge_waiting(true).build();
    bus.add_fixed(BOSS, Unit::default()).unwrap();
    bus.start_recording();
    assert!(bus.get_mut(BOSS).is_some());
    (0..3).for_each(|n| _ = bus.post(Letter::new(BOSS, Note(n)).keep_latest(BUFF)));
    let report = bus.drain(SECOND);
    assert_eq!((report.merged, report.held_over), (2, 0));

    let file = postcard::to_allocvec(&bus.stop_recording().unwrap()).unwrap();
    let recording: Recording = postcard::from_bytes(&file).unwrap();
    assert!(recording.may_be_incomplete());
    assert!(recording.is_within_limits_of(&Game::builder().max_requests(1).build()));
    assert_eq!(Replay::new(&recording, Game::new()).step(), Some(report));
}

#[test]
fn a_loaded_snapshot_is_in_a_recording_once_however_often_it_is_restored() {
    let loaded: Snapshot = postcard::from_bytes(V2_SNAPSHOT_POSTCARD).unwrap();
    let mut bus = Game::new();
    bus.start_recording();
    for _ in 0..100 {
        bus.restore(&loaded);
        bus.drain(SECOND);
    }
    let file = serde_json::to_string(&bus.stop_recording().unwrap()).unwrap();
    assert_eq!((file.matches("restore").count(), file.matches("rewind").count()), (1, 99));
    let recording: Recording = serde_json::from_str(&file).unwrap();
    let mut replay = Replay::new(&recording, Game::new());
    while replay.step().is_some() {}
    assert_eq!(replay.bus().checksum(), bus.checksum());
}

#[test]
fn ids_stay_valid_in_a_new_process() {
    const IS_CHILD: &str = "TICKBUS_LOAD_STDIN";
    if env::var_os(IS_CHILD).is_some() {
        let bus = restored(&serde_json::from_reader(stdin()).unwrap());
        println!("loaded {}", bus.checksum());
        return assert_goes_on_as_saved(bus);
    }
    let bus = busy_bus();
    let mut child = Command::new(env::current_exe().unwrap())
        .args(["ids_stay_valid_in_a_new_process", "--nocapture"])
        .env(IS_CHILD, "1")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    child.stdin.take().unwrap().write_all(&serde_json::to_vec(&bus.snapshot()).unwrap()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success());
    let printed = String::from_utf8(output.stdout).unwrap();
    assert!(printed.contains(&format!("loaded {}", bus.checksum())), "{printed}");
}

#[test]
fn a_timer_in_a_lane_does_not_take_the_id_of_a_loaded_one() {
    let mut bus = Game::new();
    bus.producer().send_after(SECOND, BOSS, Note(80)).unwrap();
    bus.restore(&serde_json::from_str(SNAPSHOT_JSON).unwrap());
    bus.drain(2 * SECOND);
    assert!(bus.get(BOSS).unwrap().notes.ends_with(&[5, 80]));
}

#[test]
fn a_recording_of_racing_threads_replays_from_a_file_state_for_state() {
    let mut bus = busy_bus();
    let (shared, mut checksums) = (bus.shared_producer(), Vec::new());
    bus.start_recording();
    std::thread::scope(|scope| {
        let send = |n: u8| shared.post(Letter::new(NEWS, Note(n)).after(SECOND).unique()).unwrap();
        let threads = [(); 3].map(|()| scope.spawn(move || (0..200).for_each(|n| _ = send(n))));
        while checksums.len() < 50 && !threads.iter().all(|thread| thread.is_finished()) {
            bus.drain(SECOND / 4);
            checksums.push(bus.checksum());
        }
    });
    bus.drain(2 * SECOND);
    checksums.push(bus.checksum());

    let file = postcard::to_allocvec(&bus.stop_recording().unwrap()).unwrap();
    let recording: Recording = postcard::from_bytes(&file).unwrap();
    let mut replay = Replay::new(&recording, Game::new());
    assert!(iter::from_fn(|| replay.step().map(|_| replay.bus().checksum())).eq(checksums));
}

#[test]
fn ids_can_be_the_keys_of_a_json_map() {
    let bus = busy_bus();
    let timers: BTreeMap<_, _> =
        bus.timers().iter().map(|timer| (timer.id, BTreeMap::from([(BOSS, timer.due)]))).collect();
    let text = serde_json::to_string(&timers).unwrap();
    assert_eq!(timers, serde_json::from_str(&text).unwrap());
}
