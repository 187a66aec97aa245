//! The runs that the files under `v1` and `v2` were saved from. Between them they use every feature.

use std::time::Duration;

use tickbus::retime::{Change, Select};
use tickbus::{Key, Letter, ListenerId, Topic};

use crate::game::Msg::{Arm, Disarm, Greet, Leave, Note};
use crate::game::{BOSS, Game, NEWS, Recording, SECOND, TRAY, Unit};

pub const BUFF: Key = Key::named("buff");
const NOBODY: ListenerId = ListenerId::fixed(404);

/// A bus in the middle of things. The boss holds its friend's id and the clock.
pub fn busy_bus() -> Game {
    let mut bus = Game::new();
    let turns = bus.add_clock();
    let [friend, first_gone, second_gone, leaver] = [(); 4].map(|()| bus.add(Unit::default()));
    let boss = Unit { friend: Some(friend), clock: Some(turns), ..Unit::default() };
    bus.add_fixed(BOSS, boss).unwrap();
    bus.add_fixed_inbox(TRAY).unwrap();
    bus.add_inbox();
    bus.remove(second_gone);
    bus.remove(first_gone);
    bus.subscribe(friend, NEWS);
    bus.subscribe_with_priority(BOSS, NEWS, 5);
    bus.subscribe_inbox(TRAY, NEWS);

    bus.send(friend, Arm);
    bus.send(NEWS, Note(1));
    bus.send(first_gone, Note(2));
    bus.send_every(Duration::ZERO, friend, Note(3));
    bus.post(Letter::new(TRAY, Note(4)).from(BOSS).at(turns.units(2)));
    bus.producer().send_after(3 * SECOND, BOSS, Note(5)).unwrap();
    bus.advance(turns, 2);
    bus.drain(SECOND);

    bus.send(leaver, Leave);
    bus.send(BOSS, Note(6));
    bus.send_after(SECOND, BOSS, Note(7));
    bus.post(Letter::new(NEWS, Note(8)).every(turns.units(1)));
    bus.advance(turns, 2);
    bus.set_budget(Some(1));
    bus.drain(SECOND);
    bus.set_budget(None);

    bus.post(Letter::new(BOSS, Note(9)).after(10 * SECOND).keep_first(BUFF));
    bus.post(Letter::new(BOSS, Note(10)).after(SECOND).keep_first(BUFF));
    bus.post(Letter::new(BOSS, Note(11)).keep_first(BUFF));
    bus.post(Letter::new(BOSS, Note(12)).keep_latest(BUFF));
    bus.post(Letter::new(NOBODY, Note(13)).harmless());
    bus.post(Letter::new(BOSS, Greet(friend)).from(TRAY.id()));
    bus.send_after(Duration::MAX, BOSS, Note(14));
    bus
}

/// A recording with every kind of step of version 1, and the bus at its end.
pub fn recorded_run() -> (Recording, Game) {
    let mut bus = record_version_1_steps();
    (bus.stop_recording().unwrap(), bus)
}

/// [`recorded_run`], and then the kinds of step that version 2 added.
pub fn recorded_run_v2() -> (Recording, Game) {
    let mut bus = record_version_1_steps();
    let saved = bus.snapshot();
    bus.send_after(SECOND, BOSS, Note(30));
    bus.drain(SECOND);
    bus.restore(&saved);
    bus.send_after(SECOND, BOSS, Note(31));
    bus.send_after(2 * SECOND, bus.get(BOSS).unwrap().friend.unwrap(), Leave);
    bus.run_for(3 * SECOND);
    (bus.stop_recording().unwrap(), bus)
}

/// Leaves the bus with every kind of special timer, marked letter, speed and last value.
fn play_gameplay(bus: &mut Game) {
    let (turns, key) = (bus.add_clock(), Key::new);
    let note = |n| Letter::new(TRAY, Note(n));
    bus.add_fixed(BOSS, Unit::default()).unwrap();
    bus.add_fixed_inbox(TRAY).unwrap();
    bus.keep_last(NEWS, true);
    bus.keep_last(Topic::new(1), true);
    bus.post(Letter::new(NEWS, Note(1)).from(BOSS));
    bus.send(TRAY, Note(2));
    bus.post(note(3).every(SECOND).times(4).refresh(key(3)).owned_by(BOSS));
    bus.post(note(4).every(turns.units(1)).times(3).urgent().expires_after(turns.units(9)));
    bus.post(note(5).cooldown(key(5), 9 * SECOND));
    let paused = bus.post(note(6).after(2 * SECOND).stack(key(6))).unwrap();
    bus.retime(Select::owned_by(BOSS), Change::speed(1.0 / 3.0));
    bus.drain(SECOND + Duration::from_nanos(1));

    bus.post(note(7).every(SECOND).times(2).refresh(key(3)).owned_by(BOSS));
    bus.post(note(8).after(SECOND).stack(key(6)));
    for change in [Change::PAUSE, Change::RESUME, Change::at(9 * SECOND), Change::PAUSE] {
        bus.retime(paused, change);
    }
    for change in [Change::after(5 * SECOND), Change::extend(SECOND), Change::shorten(SECOND)] {
        bus.producer().retime((TRAY, key(5)), change).unwrap();
    }
    let taken = bus.send_after(SECOND, TRAY, Note(9));
    bus.take_timers(taken);
    bus.drop_mail(TRAY, |mail| *mail.message == Note(2));
    bus.advance(turns, 3);
    bus.set_budget(Some(1));
    bus.drain(SECOND);
    bus.set_budget(None);

    bus.post(note(10).urgent().keep_latest(key(10)));
    bus.post(note(11).expires_after(turns.units(1)));
    bus.send(TRAY, Note(12));
    bus.send(ListenerId::local("hud"), Note(13));
    bus.drop_queued(|_, message| *message == Note(12));
    bus.subscribe_inbox(TRAY, NEWS);
}

/// [`play_gameplay`] as a recording, and the bus at its end.
pub fn recorded_gameplay() -> (Recording, Game) {
    let mut bus = Game::new();
    bus.start_recording();
    play_gameplay(&mut bus);
    (bus.stop_recording().unwrap(), bus)
}

fn record_version_1_steps() -> Game {
    let mut bus = busy_bus();
    let (mut producer, start) = (bus.producer(), bus.snapshot());
    bus.start_recording();
    bus.drain(SECOND);
    bus.restore(&start);

    let (extra, inbox, days) = (bus.add(Unit::default()), bus.add_inbox(), bus.add_clock());
    bus.add_fixed(ListenerId::fixed(1), Unit::default()).unwrap();
    bus.subscribe_with_priority(extra, NEWS, 9);
    bus.subscribe_inbox(inbox, NEWS);
    bus.offer(NEWS, Note(20));
    bus.unsubscribe(BOSS, NEWS);
    bus.send_now(extra, Arm);
    bus.send(extra, Disarm);
    bus.post(Letter::new(extra, Note(21)).keep_latest(BUFF));
    bus.post(Letter::new(extra, Note(22)).at(days.units(1)).every(days.units(2)));
    bus.post(Letter::new(extra, Note(23)).after(SECOND).every(days.units(1)));
    for delay in [1, 2] {
        bus.post(Letter::new(extra, Note(24)).after(delay * SECOND).unique_within(SECOND));
    }
    bus.cancel_key(BOSS, BUFF);
    producer.send(extra, Note(25)).unwrap();
    producer.send_after(SECOND, extra, Note(26)).unwrap();
    bus.cancel(producer.send_after(SECOND, extra, Note(27)).unwrap());
    bus.set_budget(Some(3));
    bus.drain(SECOND);

    bus.set_budget(None);
    bus.advance(days, 3);
    bus.take_mail(TRAY);
    bus.take_dead_letters();
    bus.take_removed();
    bus.remove(ListenerId::fixed(1));
    bus.drain(2 * SECOND);
    bus.remove_inbox(inbox);
    bus
}
