//! Handlers with the whole world, and with their receiver's state.

use std::cell::Cell;
use std::rc::Rc;
use std::sync::{Arc, Condvar, Mutex};
use std::thread;

use tickbus::events::{Engine, EntityId, Events, Flow, Message, Table};
use tickbus::{Bus, DeadReason, Dispatch, JobSystem, Pool};

use crate::game::*;

/// Neither `Send` nor `Sync`, though its rows are.
struct Local {
    score: Rc<Cell<i32>>,
    health: Vec<i32>,
}

impl Engine for Local {
    type World = Self;
    type Entity = u32;

    fn id(index: u32) -> EntityId {
        EntityId::new(index, 0)
    }

    fn entity(id: EntityId) -> Option<u32> {
        (id.generation() == 0).then_some(id.index())
    }

    fn contains(world: &Self, index: u32) -> bool {
        (index as usize) < world.health.len()
    }
}

impl Table for Local {
    type Row = i32;

    fn rows(world: &mut Self) -> &mut [i32] {
        &mut world.health
    }

    fn holds(_: &i32, _: u32) -> bool {
        true
    }
}

#[test]
fn the_world_need_not_be_send_or_sync_and_the_events_still_are_send() {
    for settings in every_dispatch() {
        let mut events = Events::<Local>::from(settings.build());
        events.on(|heal: &Heal, world, _| world.score.set(world.score.get() + heal.0));
        events.each::<&mut i32>().on(|hit: &Hit, health, cx| {
            *health -= hit.0;
            cx.publish(Heal(hit.0));
        });
        (0..100).for_each(|index| events.send(index, Hit(2)));
        let on_another_thread = thread::spawn(move || {
            let mut world = Local { score: Rc::default(), health: vec![10; 100] };
            events.drain(NOW, &mut world);
            (world.score.get(), world.health)
        });
        assert_eq!(on_another_thread.join().unwrap(), (200, vec![8; 100]));
    }
}

#[test]
fn handlers_of_one_type_run_in_the_order_of_registration_until_the_receiver_is_gone() {
    let (mut events, (mut town, [orc])) = (Game::new(), Town::with());
    events.on(|_: &Hit, town, cx| town.log.push(format!("saw {}", town[cx.me()].health)));
    events.each::<&mut Unit>().on(|hit: &Hit, unit, _| unit.health -= hit.0);
    events.on(|_: &Hit, town, cx| {
        if town[cx.me()].health <= 0 {
            town.despawn(cx.me());
        }
    });
    events.on(|_: &Hit, town, _| town.log.push("survived".into()));
    events.send(orc, Hit(60));
    events.send(orc, Hit(60));
    assert_eq!(events.drain(NOW, &mut town).delivered, 7);
    assert_eq!(town.log, ["saw 100", "survived", "saw 40"]);
}

#[test]
fn off_drops_one_handler_and_leaves_the_others() {
    let (mut events, (mut town, [orc])) = (Game::new(), Town::with());
    let ids = ["a", "b", "c", "d"].map(|name| {
        let name = Arc::new(name);
        let held = name.clone();
        (events.on(move |_: &Bare, town, _| town.log.push(held.to_string())), name)
    });
    assert!(events.off(ids[0].0) && events.off(ids[2].0) && !events.off(ids[0].0));
    assert_eq!(ids.each_ref().map(|(_, name)| Arc::strong_count(name)), [1, 2, 1, 2]);
    events.send(orc, Bare);
    events.drain(NOW, &mut town);
    assert_eq!(town.log, ["b", "d"]);

    assert!(events.off(ids[3].0) && events.off(ids[1].0));
    events.send(orc, Bare);
    events.drain(NOW, &mut town);
    assert_eq!(dead(&mut events), [(Bare::NAME, DeadReason::NoHandler)]);
}

/// An engine's own job system.
struct Scoped;

impl JobSystem for Scoped {
    fn threads(&self) -> usize {
        1
    }

    fn run(&self, helpers: usize, work: &(dyn Fn() + Sync)) {
        thread::scope(|scope| {
            (0..helpers).for_each(|_| _ = scope.spawn(work));
            work();
        });
    }
}

fn on_the_engines_threads() -> Game {
    game(Bus::builder().dispatch(Dispatch::Parallel).pool(Pool::Jobs(Arc::new(Scoped))))
}

#[test]
fn per_entity_handlers_and_interceptors_run_at_once_on_the_engines_threads() {
    let (mut events, (mut town, ids)) = (on_the_engines_threads(), Town::of(200));
    let meeting = (Mutex::new(Vec::new()), Condvar::new());
    events.each::<&mut Unit>().intercept(0, move |_: &mut Hit, _, _| {
        let (mut threads, me) = (meeting.0.lock().unwrap(), thread::current().id());
        if !threads.contains(&me) {
            threads.push(me);
            meeting.1.notify_all();
            // The timeout only turns a hang into a failure.
            let met = meeting.1.wait_timeout_while(threads, 60 * SECOND, |all| all.len() < 2);
            assert!(!met.unwrap().1.timed_out(), "no second thread came");
        }
        Flow::Continue
    });
    ids.iter().for_each(|&id| events.send(id, Hit(1)));
    assert_eq!(events.drain(NOW, &mut town).delivered, 200);
}

#[test]
fn a_step_with_the_whole_world_runs_on_the_owners_thread_between_parallel_runs() {
    let (mut events, (mut town, ids)) = (on_the_engines_threads(), Town::of(200));
    let (owner, all) = (thread::current().id(), ids.clone());
    events.intercept(0, move |say: &mut Say, town, _| {
        assert_eq!(thread::current().id(), owner);
        say.0 = all.iter().map(|&id| 100 - town[id].health).sum::<i32>().to_string();
        Flow::Continue
    });
    for (n, &id) in ids.iter().enumerate() {
        events.send(id, Hit(1));
        if n % 50 == 9 {
            events.send(ids[0], say("the damage so far"));
        }
    }
    events.drain(NOW, &mut town);
    assert_eq!(town[ids[0]].heard, ["10", "60", "110", "160"]);
}

#[test]
fn a_round_longer_than_a_parallel_window_has_the_serial_result() {
    for (messages, trace) in [(70_000, None), (9000, Some(50))] {
        let [serial, sharded] = [serial(), sharded()].map(|settings| {
            let (mut events, (mut town, ids)) = (game(settings), Town::of(300));
            trace.inspect(|&capacity| events.start_trace(capacity));
            events.each::<&mut Unit>().on(|hit: &Hit, unit, cx| {
                if unit.health % 50 == 0 {
                    cx.send_after(SECOND, cx.me(), Heal(hit.0));
                }
            });
            (0..messages).for_each(|n| events.send(ids[n * 7 % 300], Hit(n as i32 % 3)));
            (events.drain(NOW, &mut town), events.checksum(), events.stop_trace(), town)
        });
        assert!(serial == sharded);
    }
}
