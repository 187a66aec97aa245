//! Listeners that handlers add.

use std::collections::BTreeSet;

use tickbus::{
    AddError, Builder, Bus, Context, DeadReason, Dispatch, DynBus, Fate, Letter, Listener,
    ListenerId, Replay, from_fn,
};

use crate::model::Mode;
use crate::probe::*;

/// For a message `n`, spawns `n` of its kind and sends each `n - 1`.
fn breeder() -> Probe {
    Probe::with(|n, cx| {
        for _ in 0..n {
            let child = cx.spawn(breeder());
            cx.send(child, n - 1);
        }
    })
}

fn with_breeder(builder: Builder<u32, Probe>) -> (TestBus, ListenerId) {
    let mut bus = builder.spawning().build();
    let id = bus.add(breeder());
    (bus, id)
}

fn ids(bus: &TestBus) -> Vec<ListenerId> {
    bus.iter().map(|(id, _)| id).collect()
}

#[test]
fn a_spawned_listener_gets_its_mail_in_the_same_drain_and_the_trace_has_the_cause() {
    in_both_modes(|builder| {
        let (mut bus, parent) = with_breeder(builder);
        bus.start_trace(100);
        bus.send(parent, 1);
        let report = bus.drain(ZERO);
        assert_eq!((report.delivered, report.rounds, report.dead), (2, 2, 0));
        let child = ids(&bus)[1];
        assert_eq!(seen(&bus, child), [0]);

        let trace = bus.trace().unwrap();
        let delivery = |by| trace.events().find(|event| event.fate == Fate::Delivered { by });
        assert_eq!(delivery(child).unwrap().cause, Some(delivery(parent).unwrap().message));
        assert!(delivery(child).unwrap().to_string().contains("spawned 0"));
    });
}

#[test]
fn ids_and_slots_are_the_same_on_any_thread_count() {
    let run = |mode: Mode| {
        let mut bus = builder().spawning().dispatch(mode.dispatch).pool(mode.pool()).build();
        let parents: Vec<_> = (0..200).map(|_| bus.add(breeder())).collect();
        parents.iter().rev().zip(0..).for_each(|(&id, n)| bus.send(id, n % 4));
        (bus.drain(ZERO), ids(&bus), bus.checksum())
    };
    let serial = run(Mode::SERIAL);
    assert_eq!(BTreeSet::from_iter(&serial.1).len(), 200 + 50 * (1 + 4 + 15));
    Mode::OTHERS.into_iter().for_each(|mode| assert!(run(mode) == serial, "{mode:?}"));
}

#[test]
fn the_id_of_a_removed_one_never_names_another() {
    let (mut bus, parent) = with_breeder(builder());
    bus.send_now(parent, 1);
    let old = ids(&bus)[1];
    assert!(bus.remove(old).is_some());
    assert!(matches!(bus.add_fixed(old, Probe::new()), Err(AddError::NotFixed(_))));
    bus.send_now(parent, 1);
    assert_eq!((bus.len(), bus.contains(old)), (2, false));
    bus.drain(ZERO);
    assert_eq!(dead(&mut bus), [(0, DeadReason::NoListener)]);
}

#[test]
fn a_spawned_listener_subscribes_owns_timers_and_removes_itself() {
    in_both_modes(|builder| {
        let mut bus = builder.spawning().build();
        let parent = bus.add(Probe::with(|_, cx| {
            let child = cx.spawn(Probe::with(|n, cx| match n {
                1 => cx.subscribe(NEWS),
                _ => cx.remove(cx.me()),
            }));
            cx.send(child, 1);
            cx.post(Letter::new(NOBODY, 9).after(ms(5)).owned_by(child));
        }));
        bus.send(parent, 0);
        bus.drain(ZERO);
        let child = ids(&bus)[1];
        assert_eq!(bus.pending_timers(), 1);
        bus.send(NEWS, 2);
        bus.send(NEWS, 3);
        bus.drain(ZERO);
        let (id, removed) = bus.take_removed().remove(0);
        assert_eq!((id, removed.seen, bus.pending_timers()), (child, vec![1, 2], 0));
    });
}

#[test]
fn a_spawn_stands_if_its_handler_then_panics() {
    let mut bus = builder().spawning().catch_panics(true).build();
    let parent = bus.add(Probe::with(|n, cx| {
        cx.spawn(Probe::new());
        boom(n);
    }));
    bus.send(parent, 0);
    assert_eq!((bus.drain(ZERO).panicked, bus.len()), (1, 2));
}

#[test]
fn past_the_limit_a_spawn_is_refused_and_its_mail_is_dead() {
    in_both_modes(|builder| {
        let (mut bus, parent) = with_breeder(builder.max_requests(1));
        bus.send(parent, 1);
        bus.send(parent, 1);
        assert_eq!((bus.drain(ZERO).refused, bus.len()), (1, 2));
        let refused = bus.take_dead_letters().remove(0);
        assert_eq!(refused.reason, DeadReason::NoListener);
        bus.send_now(parent, 1);
        assert!(ids(&bus).into_iter().all(|id| refused.to != id.into()));
    });
}

#[test]
fn a_panic_in_the_drop_of_a_refused_listener_is_counted_and_spares_the_handler() {
    struct Brittle(bool);
    impl Drop for Brittle {
        fn drop(&mut self) {
            if self.0 {
                boom(1);
            }
        }
    }
    impl Listener<u32> for Brittle {
        fn on_message(&mut self, _: &u32, cx: &mut Context<'_, u32>) -> bool {
            cx.spawn(Self(true));
            cx.send(NOBODY, 0);
            true
        }
    }
    for dispatch in [Dispatch::Serial, Dispatch::Parallel] {
        let builder = Bus::builder().dispatch(dispatch).max_requests(0);
        let mut bus = builder.spawning().catch_panics(true).build();
        let parents = [(); 2].map(|()| bus.add(Brittle(false)));
        parents.into_iter().for_each(|id| bus.send(id, 0));
        let report = bus.drain(ZERO);
        assert_eq!((report.refused, report.panicked, report.dead), (2, 2, 2));
    }
}

#[test]
fn a_restore_and_a_replay_spawn_the_same_ids_again() {
    let (mut bus, parent) = with_breeder(builder());
    bus.send_now(parent, 2);
    let saved = bus.snapshot();
    bus.start_recording();
    bus.drain(ZERO);
    let first = (ids(&bus), bus.checksum());
    bus.restore(&saved);
    assert_eq!(bus.len(), 3);
    bus.drain(ZERO);
    assert_eq!((ids(&bus), bus.checksum()), first);

    let recording = bus.stop_recording().unwrap();
    let mut replay = Replay::new(&recording, builder().spawning().build());
    while replay.step().is_some() {}
    assert_eq!((ids(replay.bus()), replay.bus().checksum()), first);
}

#[test]
fn a_spawn_without_the_setting_names_the_setting() {
    let mut bus = TestBus::new();
    let parent = bus.add(breeder());
    let cause: &str = payload_of(|| bus.send_now(parent, 1));
    assert!(cause.contains("`Builder::spawning`"), "{cause}");
}

#[test]
fn a_spawn_of_another_type_names_both_types() {
    let mut bus = DynBus::<u32>::builder().spawning().build();
    let parent = bus.add_boxed(from_fn(|_, cx| cx.spawn(Probe::new()) != cx.me()));
    let cause: String = payload_of(|| bus.send_now(parent, 1));
    assert!(["Probe", "AnyListener", "spawn_boxed"].iter().all(|word| cause.contains(word)));
    assert_eq!(bus.len(), 1);
}

#[test]
fn a_spawned_boxed_listener_can_be_downcast() {
    let mut bus = DynBus::<u32>::builder().spawning().build();
    let parent = bus.add_boxed(from_fn(|&n, cx| {
        let child = cx.spawn_boxed(Probe::new());
        cx.send(child, n);
        true
    }));
    bus.send(parent, 7);
    bus.drain(ZERO);
    let child = bus.iter().last().unwrap().0;
    assert_eq!(bus.get_as::<Probe>(child).unwrap().seen, [7]);
}
