//! What must come of the runs in `script`, after any way of saving and loading them.

use std::iter;
use std::time::Duration;

use tickbus::{DeadReason, Replay, Time};

use crate::game::Msg::{Disarm, Note};
use crate::game::*;
use crate::script::BUFF;

pub fn restored(snapshot: &Snapshot) -> Game {
    let mut bus = Game::new();
    bus.restore(snapshot);
    bus
}

fn mail(bus: &mut Game) -> Vec<Msg> {
    iter::from_fn(|| bus.take_mail(TRAY)).map(|mail| mail.message).collect()
}

/// Plays on from `busy_bus`.
pub fn assert_goes_on_as_saved(mut bus: Game) {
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

/// Replays `recorded_run`.
pub fn assert_replays_as_recorded(recording: &Recording) -> Game {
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
