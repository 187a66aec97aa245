//! Events on Bevy's compute pool. The pool is global, so these tests have a process of their own and
//! take turns.

use std::sync::{Arc, Barrier, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_tasks::{ComputeTaskPool, TaskPoolBuilder};
use tickbus::{Dispatch, Report};
use tickbus_bevy::events::*;

#[derive(Component)]
struct Calls(u32);

struct Think;
message!(Think = "think");

fn app() -> (App, MutexGuard<'static, ()>) {
    static TURN: Mutex<()> = Mutex::new(());
    let turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    ComputeTaskPool::get_or_init(|| {
        TaskPoolBuilder::new().num_threads(1).thread_name("compute".into()).build()
    });
    let mut app = App::new();
    app.add_plugins(
        EventsPlugin::new().configure(|bus| bus.dispatch(Dispatch::Parallel).catch_panics(true)),
    );
    app.world_mut().spawn_batch((0..200).map(|_| Calls(0)));
    (app, turn)
}

fn all_think(app: &mut App) -> Report {
    app.with_events(|events, world| {
        let mut all = world.query_filtered::<Entity, With<Calls>>();
        all.iter(world).for_each(|entity| events.send(entity, Think));
        events.drain(Duration::ZERO, world)
    })
}

fn is_on_pool() -> bool {
    thread::current().name().is_some_and(|name| name.starts_with("compute"))
}

/// Holds each caller until both the owner and the pool have called in this frame.
#[derive(Default)]
struct Meeting(Mutex<[u64; 2]>, Condvar);

impl Meeting {
    fn attend(&self, frame: u64) {
        let mut frames = self.0.lock().unwrap();
        frames[usize::from(is_on_pool())] = frame;
        self.1.notify_all();
        let waited = self.1.wait_timeout_while(frames, Duration::from_secs(60), |f| f[0] != f[1]);
        assert!(!waited.unwrap().1.timed_out());
    }
}

#[test]
fn the_compute_pool_helps_in_every_drain() {
    let ((mut app, _turn), meeting) = (app(), Meeting::default());
    app.events().each::<&Calls>().on(move |_: &Think, _, cx| meeting.attend(cx.frame()));
    for _ in 0..200 {
        let report = all_think(&mut app);
        assert_eq!((report.delivered, report.panicked), (200, 0));
    }
}

#[test]
fn a_panic_on_the_pool_costs_only_its_call() {
    let ((mut app, _turn), meeting, has_panicked) = (app(), Meeting::default(), Mutex::new(false));
    app.events().each::<&mut Calls>().on(move |_: &Think, mut calls, cx| {
        meeting.attend(cx.frame());
        if is_on_pool() && !std::mem::replace(&mut *has_panicked.lock().unwrap(), true) {
            panic!("a handler's bug");
        }
        calls.0 += 1;
    });
    assert_eq!([(); 2].map(|()| all_think(&mut app).panicked), [1, 0]);
    let world = app.world_mut();
    assert_eq!(world.query::<&Calls>().iter(world).map(|calls| calls.0).sum::<u32>(), 399);
}

#[test]
fn a_drain_does_not_wait_for_a_busy_pool() {
    let (mut app, _turn) = app();
    app.events().each::<&Calls>().on(|_: &Think, _, _| !is_on_pool());
    let gate = Arc::new(Barrier::new(2));
    let held = Arc::clone(&gate);
    let busy = ComputeTaskPool::get().spawn(async move { _ = (held.wait(), held.wait()) });
    gate.wait();
    let reports = [(); 3].map(|()| all_think(&mut app));
    gate.wait();
    bevy_tasks::block_on(busy);
    assert_eq!(reports.map(|report| (report.delivered, report.unhandled)), [(200, 0); 3]);
}

#[test]
fn a_handler_can_use_the_pool_itself() {
    let (mut app, _turn) = app();
    app.events().each::<&Calls>().on(|_: &Think, _, _| {
        ComputeTaskPool::get().scope(|scope| scope.spawn(async { 7 })) == [7]
    });
    let report = all_think(&mut app);
    assert_eq!((report.delivered, report.unhandled, report.panicked), (200, 0, 0));
}
