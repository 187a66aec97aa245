//! A `Drop` or a `Clone` that panics while a state is copied.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};

use tickbus::{Bus, Context, Inbox, Listener, Replay, Snapshot, Topic};

use crate::probe::{ZERO, ms};

const INBOX: Inbox = Inbox::fixed(0);

thread_local! {
    static DROPS_PANIC: Cell<bool> = const { Cell::new(false) };
    static CLONES_PANIC: Cell<bool> = const { Cell::new(false) };
}

/// A message and a listener.
#[derive(Hash)]
struct Bomb(u32);

impl Drop for Bomb {
    fn drop(&mut self) {
        if DROPS_PANIC.get() {
            panic::resume_unwind(Box::new("drop"));
        }
    }
}

impl Clone for Bomb {
    fn clone(&self) -> Self {
        if CLONES_PANIC.get() {
            panic::resume_unwind(Box::new("clone"));
        }
        Self(self.0)
    }
}

impl Listener<Bomb> for Bomb {
    fn on_message(&mut self, _: &Bomb, cx: &mut Context<'_, Bomb>) -> bool {
        cx.remove(cx.me());
        true
    }
}

type Game = Bus<Bomb, Bomb>;

/// The places that [`bus_with`] fills.
const PLACES: u64 = 7;

/// A bus with `count` bombs in each place: dead, removed, listening, in an inbox, held over, queued
/// and on a timer.
fn bus_with(count: u32, catch_panics: bool) -> Game {
    let mut bus =
        Game::builder().catch_panics(catch_panics).dispatch(tickbus::Dispatch::Serial).build();
    bus.add_fixed_inbox(INBOX).unwrap();
    for n in 0..count {
        let (leaver, _) = (bus.add(Bomb(n)), bus.add(Bomb(n)));
        bus.send(leaver, Bomb(n));
        bus.send(INBOX, Bomb(n));
        bus.send(Topic::new(0), Bomb(n));
    }
    (0..count).for_each(|n| bus.send(INBOX, Bomb(n)));
    bus.set_budget(Some(1.max(3 * count as usize)));
    bus.drain(ZERO);
    bus.set_budget(None);
    for n in 0..count {
        bus.send(INBOX, Bomb(n));
        bus.send_after(ms(1000 + u64::from(n)), INBOX, Bomb(n));
    }
    bus
}

/// Runs `call` while every drop panics. Returns the panic that came out.
fn armed(call: impl FnOnce()) -> Option<&'static str> {
    DROPS_PANIC.set(true);
    let result = panic::catch_unwind(AssertUnwindSafe(call));
    DROPS_PANIC.set(false);
    result.err().map(|panic| *panic.downcast().unwrap())
}

#[test]
fn a_restore_is_whole_and_treats_a_panicking_drop_as_a_drain_does() {
    type Restore = fn(&mut Game, &Snapshot<Bomb, Bomb>);
    let restores: [Restore; 2] =
        [Game::restore, |bus, saved| bus.restore_with(saved, |_, bomb| bomb.clone())];
    for restore in restores {
        for (old, new) in [(1, 0), (100, 0), (100, 3), (3, 100)] {
            for catch_panics in [false, true] {
                let (mut bus, saved) =
                    (bus_with(old, catch_panics), bus_with(new, false).snapshot());
                assert_eq!(armed(|| restore(&mut bus, &saved)), (!catch_panics).then_some("drop"));
                assert_eq!(bus.checksum(), saved.checksum());
                assert_eq!(bus.drain(ZERO).panicked, PLACES * u64::from(old));
            }
        }
    }
}

#[test]
fn a_snapshot_is_whole_though_the_drop_of_its_old_contents_panics() {
    for (old, new) in [(100, 0), (100, 3), (3, 100)] {
        for catch_panics in [false, true] {
            let (mut snapshot, bus) =
                (bus_with(old, false).snapshot(), bus_with(new, catch_panics));
            assert_eq!(
                armed(|| bus.snapshot_into(&mut snapshot)),
                (!catch_panics).then_some("drop")
            );
            assert_eq!(snapshot.checksum(), bus.checksum());
        }
    }
}

#[test]
fn a_panicking_clone_empties_the_bus_and_its_replay_even_if_drops_panic_too() {
    let mut only_listeners = Game::new();
    only_listeners.add(Bomb(0));
    for source in [bus_with(5, true), only_listeners] {
        let (mut bus, saved) = (bus_with(50, true), source.snapshot());
        bus.start_recording();
        CLONES_PANIC.set(true);
        let panic = armed(|| bus.restore(&saved));
        CLONES_PANIC.set(false);
        assert_eq!((panic, bus.checksum()), (Some("clone"), Game::new().checksum()));

        let recording = bus.stop_recording().unwrap();
        let mut replay = Replay::new(&recording, Game::new());
        assert_eq!((replay.step(), replay.bus().checksum()), (None, bus.checksum()));
    }
}

#[test]
fn a_recording_that_a_panicking_clone_cut_short_says_so() {
    let mut bus = Game::new();
    bus.start_recording();
    CLONES_PANIC.set(true);
    bus.send(INBOX, Bomb(0));
    CLONES_PANIC.set(false);
    assert!(bus.stop_recording().unwrap().may_be_incomplete());
}

#[test]
fn a_clone_that_panics_amid_a_run_of_sends_cuts_the_recording_and_loses_no_mail() {
    let mut bus = Game::new();
    bus.add_fixed_inbox(INBOX).unwrap();
    bus.start_recording();
    bus.send(INBOX, Bomb(0));
    CLONES_PANIC.set(true);
    (1..4).for_each(|n| bus.send(INBOX, Bomb(n)));
    let recording = bus.stop_recording().unwrap();
    CLONES_PANIC.set(false);
    assert!(recording.may_be_incomplete());

    let mut replay = Replay::new(&recording, Game::new());
    assert_eq!((replay.step(), replay.bus().queued().count()), (None, 1));
    assert_eq!(bus.queued().count(), 4);
}
