//! Files with special timers, marked letters, speeds and last values.

use std::iter;

use serde_json::json;
use tickbus::retime::Change;
use tickbus::{Key, Replay};

use crate::game::Msg::Note;
use crate::game::*;
use crate::refusals::assert_refused;
use crate::script::recorded_gameplay;

fn assert_goes_on_as_played(mut bus: Game) {
    assert_eq!(bus.checksum(), recorded_gameplay().1.checksum());
    assert_eq!(bus.drain(60 * SECOND).dead, 0);
    assert!(bus.retime((TRAY, Key::new(6)), Change::RESUME));
    assert_eq!(
        (bus.pending_timers(), bus.next_due().map(|due| due.as_millis())),
        (1, Some(70_000))
    );
    let mail = Vec::from_iter(bus.mail(TRAY).map(|mail| mail.message.clone()));
    assert_eq!(mail, [5, 4, 1, 4, 4, 10, 11, 7, 7].map(Note));
    assert!(bus.mail(TRAY).skip(7).map(|mail| mail.due).eq([3, 6].map(|n| (n * SECOND).into())));
}

#[test]
fn a_snapshot_goes_on_as_the_bus_would_have() {
    let text: Snapshot = serde_json::from_str(GAMEPLAY_SNAPSHOT_JSON).unwrap();
    for snapshot in [text, postcard::from_bytes(GAMEPLAY_SNAPSHOT_POSTCARD).unwrap()] {
        let mut bus = Game::new();
        bus.restore(&snapshot);
        assert_goes_on_as_played(bus);
    }
}

#[test]
fn a_recording_replays_to_the_same_state() {
    let text: Recording = serde_json::from_str(GAMEPLAY_RECORDING_JSON).unwrap();
    for recording in [text, postcard::from_bytes(GAMEPLAY_RECORDING_POSTCARD).unwrap()] {
        let mut replay = Replay::new(&recording, Game::new());
        assert_eq!(iter::from_fn(|| replay.step()).count(), 2);
        assert_goes_on_as_played(replay.into_bus());
    }
}

#[test]
fn counts_speeds_and_last_values_that_do_not_add_up_are_refused() {
    let nobody = json!({ "listener": (1_u64 << 32 | 99).to_string() });
    let cases = [
        ("/state/timers/0/special/some/times/some", json!(1), "TimerId(owner #1) do not match"),
        (
            "/state/timers/3/special/some/times",
            json!({ "some": 1 }),
            "the count of TimerId(owner #2)",
        ),
        ("/state/timers/1/special/some/cooldown", json!(true), "cannot be a cooldown"),
        ("/state/timers/1/due", json!(2_999_999_999_u64), "the pace of TimerId(owner #0)"),
        (
            "/state/timers/2/special/some/pace/some/since",
            json!(1_u64 << 40),
            "the pace of TimerId(owner #3)",
        ),
        ("/state/timers/2/special/some/pace/some/parts", json!(18_018_000), "`parts` is 18018000"),
        ("/state/speeds/0/speed/factor", json!(1_u64 << 40), "a speed is 1099511627776, above"),
        ("/state/speeds/0/owner", nobody, "has a speed, but is not on the bus"),
        ("/state/kept/1/topic", json!("1"), "is kept twice"),
        ("/state/owed/0/1", json!("1"), "does not subscribe"),
        ("/state/queue/3/mail/deadline/some/clock/some", json!("9"), "expires on unknown Clock(9)"),
    ];
    assert_refused::<Snapshot>(GAMEPLAY_SNAPSHOT_JSON, &cases);
    let cases = [
        ("/steps/11/retime/change/speed", json!(1_u64 << 40), "a speed is 1099511627776, above"),
        ("/steps/33/drop_queued", json!([2, 2]), "do not ascend"),
    ];
    assert_refused::<Recording>(GAMEPLAY_RECORDING_JSON, &cases);
}
