//! What is saved comes back, in any process and from any earlier release.

use std::collections::BTreeMap;
use std::io::{Write, stdin};
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{env, iter};

use tickbus::{DeadReason, Letter, Replay, Time};

use crate::game::Msg::{Disarm, Note};
use crate::game::*;
use crate::script::{BUFF, busy_bus, recorded_run};

fn restored(snapshot: &Snapshot) -> Game {
    let mut bus = Game::new();
    bus.restore(snapshot);
    bus
}

fn mail(bus: &mut Game) -> Vec<Msg> {
    iter::from_fn(|| bus.take_mail(TRAY)).map(|mail| mail.message).collect()
}

/// Plays on from [`busy_bus`].
fn assert_goes_on_as_saved(mut bus: Game) {
    let Unit { friend: Some(friend), clock: Some(turns), .. } = *bus.get(BOSS).unwrap() else {
        panic!("the boss has lost its ids");
    };
    assert_eq!((bus.frame(), bus.now(), bus.now_on(turns)), (2, 2 * SECOND, Some(4)));
    assert_eq!((bus.len(), bus.pending_timers(), bus.last_report().held_over), (2, 7, 5));
    assert_eq!(bus.key_due(BOSS, BUFF), Some(Time::Bus(12 * SECOND)));
    assert_eq!(bus.take_removed().len(), 1);
    let dead = bus.take_dead_letters().into_iter().map(|dead| (dead.message, dead.reason));
    assert!(dead.eq([(Note(2), DeadReason::NoListener)]));
    let ids = [(); 4].map(|()| format!("{:?}", bus.add(Unit::default())));
    assert_eq!(ids, ["3v2", "1v2", "2v2", "7v1"].map(|id| format!("ListenerId({id})")));
    assert_eq!(bus.take_mail(TRAY).unwrap().to, NEWS.into());
    let timed = bus.take_mail(TRAY).unwrap();
    assert_eq!((timed.from, timed.due, timed.frame), (Some(BOSS), turns.units(2), 1));

    let report = bus.drain(Duration::ZERO);
    assert_eq!((report.merged, report.dead, bus.take_dead_letters().len()), (2, 1, 0));
    assert_eq!(bus.get(BOSS).unwrap().notes, [1, 6, 7, 8, 8, 12]);
    assert_eq!(bus.get(friend).unwrap().notes, [1, 3, 3, 8, 8, 3, 60]);
    assert_eq!(mail(&mut bus), [Note(8), Note(8), Note(61)]);

    bus.send(friend, Disarm);
    bus.producer().send_after(SECOND, BOSS, Note(70)).unwrap();
    assert_eq!(bus.drain(Duration::ZERO).cancelled, 1);
    bus.advance(turns, 1);
    bus.drain(60 * SECOND);
    assert_eq!(bus.offer(NEWS, Note(71)), Some(BOSS));
    assert_eq!(bus.get(BOSS).unwrap().notes[6..], [5, 70, 9, 8, 71]);
    assert_eq!(bus.get(friend).unwrap().notes[7..], [3, 3, 8]);
    assert_eq!((bus.pending_timers(), bus.next_due()), (3, None));
}

/// Replays [`recorded_run`].
fn assert_replays_as_recorded(recording: &Recording) -> Game {
    let mut replay = Replay::new(recording, Game::new());
    let reports: Vec<String> = iter::from_fn(|| replay.step()).map(|r| r.to_string()).collect();
    assert_eq!(
        reports,
        [
            "12 delivered, 3 inboxed, 1 dead, 2 merged",
            "3 delivered, 1 dead, 2 cancelled, 2 merged, 13 held over",
            "17 delivered, 5 inboxed, 1 dead, 1 cancelled, 1 merged"
        ]
    );
    let bus = replay.into_bus();
    let notes: Vec<&[u8]> = bus.iter().map(|(_, unit)| &unit.notes[..]).collect();
    let (friend, boss) = ([1, 3, 3, 8, 8, 3, 3, 60], [1, 6, 7, 12, 5]);
    assert_eq!(notes, [&friend[..], &[20, 8, 8, 21, 25, 24, 26, 22, 22], &boss]);
    bus
}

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
fn what_is_written_as_version_1_is_version_1_to_the_byte() {
    let snapshot: Snapshot = serde_json::from_str(SNAPSHOT_JSON).unwrap();
    assert_eq!(postcard::to_allocvec(&snapshot).unwrap(), SNAPSHOT_POSTCARD);
    let recording: Recording = postcard::from_bytes(RECORDING_POSTCARD).unwrap();
    assert_eq!(serde_json::to_string_pretty(&recording).unwrap(), RECORDING_JSON.trim_end());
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
