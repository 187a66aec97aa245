//! The plugin in a headless `App`, with time moved by hand.

use std::sync::{Mutex, mpsc};
use std::time::Duration;
use std::{iter, mem};

use bevy_app::{
    App, FixedPreUpdate, FixedUpdate, PreUpdate, TaskPoolOptions, TaskPoolPlugin, Update,
};
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bevy_ecs::system::RunSystemOnce;
use bevy_time::{Fixed, Time, TimePlugin, TimeUpdateStrategy, Virtual};
use tickbus::retime::{Change, Select};
use tickbus::{DeadReason, DynBus, Letter, Topic};
use tickbus_bevy::{BusOwner, BusSender, DrainSystems, Mailbox, TickbusPlugin};

type Post = Mailbox<u32>;

fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

fn app_with(plugin: TickbusPlugin<u32>) -> App {
    let mut task_pool_options = TaskPoolOptions::with_num_threads(4);
    task_pool_options.compute.min_threads = 2;
    let mut app = App::new();
    app.add_plugins((TaskPoolPlugin { task_pool_options }, TimePlugin, plugin));
    // Bevy's first update only starts its clock.
    pass(&mut app, 0);
    app
}

fn app() -> App {
    app_with(TickbusPlugin::new())
}

fn pass(app: &mut App, millis: u64) {
    app.insert_resource(TimeUpdateStrategy::ManualDuration(ms(millis))).update();
}

fn spawn(app: &mut App) -> Entity {
    app.world_mut().spawn(Post::new()).id()
}

fn with_sender<T: 'static>(
    app: &mut App,
    f: impl Fn(&mut BusSender<u32>) -> T + Send + Sync + 'static,
) -> T {
    app.world_mut().run_system_once(move |mut sender: BusSender<u32>| f(&mut sender)).unwrap()
}

fn bus(app: &mut App) -> &mut DynBus<u32> {
    app.world_mut().resource_mut::<BusOwner<u32>>().into_inner().bus()
}

fn mail(app: &mut App, entity: Entity) -> Vec<u32> {
    let mut mailbox = app.world_mut().get_mut::<Post>(entity).unwrap();
    iter::from_fn(|| mailbox.take()).map(|mail| mail.message).collect()
}

#[test]
fn two_systems_send_at_the_same_time_and_their_mail_does_not_mix() {
    let mut app = app();
    let orc = spawn(&mut app);
    let (left, right) = (mpsc::channel(), mpsc::channel());
    for (first, tell, hear) in [(0, left.0, right.1), (1_000, right.0, left.1)] {
        let hear = Mutex::new(hear);
        let system = move |mut sender: BusSender<u32>| {
            tell.send(()).unwrap();
            let met = hear.lock().unwrap().recv_timeout(Duration::from_secs(60));
            met.expect("the other system should be running");
            (first..first + 1_000).for_each(|n| sender.send(orc, n).unwrap());
        };
        app.add_systems(Update, system);
    }
    pass(&mut app, 0);
    pass(&mut app, 0);
    let mut mail = mail(&mut app, orc);
    let first = mail[0] as usize;
    mail.rotate_left(first);
    assert_eq!(mail, Vec::from_iter(0..2_000));
}

#[test]
fn a_parallel_query_reaches_every_entity() {
    let mut app = app();
    let orcs: Vec<_> = (0..500).map(|_| spawn(&mut app)).collect();
    let ping = |sender: BusSender<u32>, orcs: Query<Entity, With<Post>>| {
        orcs.par_iter()
            .for_each(|orc| sender.shared().send(sender.inbox(orc), orc.index_u32()).unwrap());
    };
    app.world_mut().run_system_once(ping).unwrap();
    pass(&mut app, 0);
    for orc in orcs {
        assert_eq!(mail(&mut app, orc), [orc.index_u32()]);
    }
}

#[test]
fn a_system_can_spawn_an_entity_and_send_to_it_at_once() {
    let mut app = app();
    let plant = |mut commands: Commands, mut sender: BusSender<u32>| {
        let bomb = commands.spawn(Post::new()).id();
        sender.send(bomb, 1).unwrap();
        sender.send_after(ms(100), bomb, 2).unwrap();
        bomb
    };
    let bomb: Entity = app.world_mut().run_system_once(plant).unwrap();
    pass(&mut app, 99);
    assert_eq!(mail(&mut app, bomb), [1]);
    pass(&mut app, 1);
    assert_eq!(mail(&mut app, bomb), [2]);
}

#[test]
fn a_despawned_entity_s_timers_end() {
    let mut app = app();
    let (doomed, spared) = (spawn(&mut app), spawn(&mut app));
    with_sender(&mut app, move |sender| sender.send_every(ms(100), doomed, 1).unwrap());
    with_sender(&mut app, move |sender| sender.send_after(ms(200), spared, 2).unwrap());
    pass(&mut app, 0);
    with_sender(&mut app, move |sender| sender.send_after(ms(100), doomed, 3).unwrap());
    app.world_mut().despawn(doomed);
    with_sender(&mut app, move |sender| sender.send_every(ms(100), doomed, 4).unwrap());
    let heir = spawn(&mut app);

    pass(&mut app, 0);
    assert_eq!(bus(&mut app).pending_timers(), 1);
    pass(&mut app, 200);
    assert_eq!(mail(&mut app, spared), [2]);
    assert!(mail(&mut app, heir).is_empty());
    assert!(bus(&mut app).take_dead_letters().is_empty());
}

#[test]
fn among_many_timers_a_despawned_entity_s_end_within_a_few_drains() {
    let mut app = app();
    let (doomed, spared) = (spawn(&mut app), spawn(&mut app));
    with_sender(&mut app, move |sender| {
        for orc in [doomed, spared].repeat(2_048) {
            sender.send_after(ms(100), orc, 1).unwrap();
        }
    });
    app.world_mut().despawn(doomed);
    (0..4).for_each(|_| pass(&mut app, 0));
    assert_eq!(bus(&mut app).pending_timers(), 2_048);
}

#[test]
fn mail_for_an_entity_without_a_mailbox_is_a_dead_letter() {
    let mut app = app();
    let rock = app.world_mut().spawn_empty().id();
    with_sender(&mut app, move |sender| sender.send(rock, 1).unwrap());
    pass(&mut app, 0);
    let dead = bus(&mut app).take_dead_letters();
    assert_eq!(
        Vec::from_iter(dead.iter().map(|d| (d.message, d.reason))),
        [(1, DeadReason::NoListener)]
    );
}

#[test]
fn timers_follow_virtual_time() {
    let mut app = app();
    let orc = spawn(&mut app);
    with_sender(&mut app, move |sender| sender.send_after(ms(400), orc, 1).unwrap());

    app.world_mut().resource_mut::<Time<Virtual>>().pause();
    with_sender(&mut app, move |sender| sender.send(orc, 2).unwrap());
    (0..10).for_each(|_| pass(&mut app, 100));
    assert_eq!(mail(&mut app, orc), [2]);

    let mut time = app.world_mut().resource_mut::<Time<Virtual>>();
    time.unpause();
    time.set_relative_speed(4.0);
    pass(&mut app, 50);
    pass(&mut app, 49);
    assert!(mail(&mut app, orc).is_empty());
    pass(&mut app, 1);
    assert_eq!(mail(&mut app, orc), [1]);
    assert_eq!(bus(&mut app).now(), app.world().resource::<Time<Virtual>>().elapsed());
}

#[test]
fn a_fixed_schedule_drains_once_a_step() {
    let mut app = app_with(TickbusPlugin::new().in_schedule(FixedPreUpdate));
    app.insert_resource(Time::<Fixed>::from_duration(ms(20)));
    pass(&mut app, 10);
    assert_eq!(bus(&mut app).frame(), 0);
    pass(&mut app, 55);
    assert_eq!((bus(&mut app).frame(), bus(&mut app).now()), (3, ms(60)));
}

#[test]
fn a_fixed_system_reads_each_message_once_in_frames_of_no_step_or_three() {
    let mut app = app();
    app.insert_resource(Time::<Fixed>::from_duration(ms(20)));
    let orc = spawn(&mut app);
    let (tell, heard) = mpsc::channel();
    app.add_systems(FixedUpdate, move |mut mailbox: Single<&mut Post>| {
        iter::from_fn(|| mailbox.take()).for_each(|mail| tell.send(mail.message).unwrap());
    });
    for (n, millis) in (0..).zip([1, 1, 1, 60]) {
        with_sender(&mut app, move |sender| sender.send(orc, n).unwrap());
        pass(&mut app, millis);
    }
    assert_eq!(Vec::from_iter(heard.try_iter()), [0, 1, 2, 3]);
}

#[test]
fn a_topic_reaches_its_subscribers_and_names_the_sender() {
    const NEWS: Topic = Topic::named("news");
    let mut app = app();
    let reader = app.world_mut().spawn(Post::new().subscribed_to(NEWS)).id();
    let writer = spawn(&mut app);
    with_sender(&mut app, move |sender| {
        sender.post(Letter::new(NEWS, 1).from(sender.inbox(writer).id())).unwrap()
    });
    pass(&mut app, 0);
    let from = app.world().get::<Post>(reader).unwrap().iter().next().unwrap().from.unwrap();
    assert_eq!(with_sender(&mut app, move |sender| sender.entity(from)), Some(writer));
    assert_eq!((mail(&mut app, reader), mail(&mut app, writer)), (vec![1], vec![]));
}

#[test]
fn a_replaced_mailbox_keeps_its_timers_but_not_cancelled_ones() {
    let mut app = app();
    let orc = spawn(&mut app);
    with_sender(&mut app, move |sender| sender.send_after(ms(10), orc, 1).unwrap());
    let timer = with_sender(&mut app, move |sender| sender.send_after(ms(10), orc, 2).unwrap());
    with_sender(&mut app, move |sender| sender.cancel(timer).unwrap());
    app.world_mut().entity_mut(orc).insert(Post::new());
    pass(&mut app, 10);
    assert_eq!(mail(&mut app, orc), [1]);
}

#[test]
fn mail_waits_for_a_disabled_entity() {
    let mut app = app();
    let orc = app.world_mut().spawn((Post::new(), Disabled)).id();
    with_sender(&mut app, move |sender| sender.send(orc, 1).unwrap());
    pass(&mut app, 0);
    app.world_mut().entity_mut(orc).remove::<Disabled>();
    pass(&mut app, 0);
    assert_eq!(mail(&mut app, orc), [1]);
}

#[test]
fn a_mailbox_that_nobody_reads_stops_growing() {
    let mut app = app_with(TickbusPlugin::new().configure(|builder| builder.max_mail(32_768)));
    let orc = spawn(&mut app);
    for _ in 0..4 {
        with_sender(&mut app, move |sender| (0..32_768).for_each(|n| sender.send(orc, n).unwrap()));
        pass(&mut app, 0);
    }
    assert_eq!(app.world().get::<Post>(orc).unwrap().len(), 65_536);
    assert_eq!(bus(&mut app).last_report().dead, 32_768);
    pass(&mut app, 0);
    assert_eq!(mail(&mut app, orc).len(), 65_536);
    pass(&mut app, 0);
    assert_eq!(mail(&mut app, orc).len(), 32_768);
}

#[test]
fn mail_sent_at_once_by_the_owner_reaches_the_mailbox() {
    let mut app = app();
    let orc = spawn(&mut app);
    let inbox = with_sender(&mut app, move |sender| sender.inbox(orc));
    pass(&mut app, 0);
    assert!(bus(&mut app).send_now(inbox.id(), 1));
    pass(&mut app, 0);
    assert_eq!(mail(&mut app, orc), [1]);
}

#[test]
fn a_mailbox_spawned_before_the_plugin_works() {
    let mut app = App::new();
    let orc = spawn(&mut app);
    app.add_plugins((TimePlugin, TickbusPlugin::<u32>::new()));
    with_sender(&mut app, move |sender| sender.send(orc, 1).unwrap());
    app.update();
    assert_eq!(mail(&mut app, orc), [1]);
}

#[test]
#[should_panic(expected = "a BusSender needs TickbusPlugin<u32>")]
fn a_sender_without_the_plugin_says_so() {
    with_sender(&mut App::new(), |_| ());
}

/// Runs `system` right before the drain, with its commands still unapplied: one of the orders that
/// Bevy may pick when none is given.
fn before_drain<Marker>(app: &mut App, system: impl IntoSystem<(), (), Marker>) {
    app.add_systems(PreUpdate, system.before_ignore_deferred(DrainSystems));
}

fn dead(app: &mut App) -> Vec<(u32, DeadReason)> {
    bus(app).take_dead_letters().iter().map(|letter| (letter.message, letter.reason)).collect()
}

#[test]
fn mail_waits_for_a_mailbox_that_is_still_in_commands() {
    for spawned_before in [false, true] {
        let mut app = app();
        let mut orc = spawned_before.then(|| app.world_mut().spawn_empty().id());
        let mut is_first = true;
        before_drain(&mut app, move |mut commands: Commands, mut sender: BusSender<u32>| {
            if mem::take(&mut is_first) {
                let orc = *orc.get_or_insert_with(|| commands.spawn_empty().id());
                commands.entity(orc).insert(Post::new());
                sender.send(orc, 1).unwrap();
                sender.shared().send(sender.inbox(orc), 2).unwrap();
                sender.send_after(ms(100), orc, 3).unwrap();
            }
        });
        [0, 50, 50].into_iter().for_each(|millis| pass(&mut app, millis));
        let world = app.world_mut();
        let orc = world.query_filtered::<Entity, With<Post>>().single(world).unwrap();
        let mut mail = mail(&mut app, orc);
        mail.sort();
        assert_eq!((mail, dead(&mut app)), (vec![1, 2, 3], vec![]));
    }
}

#[test]
fn unordered_systems_in_the_drain_s_schedule_can_spawn_and_send() {
    let mut app = app();
    for _ in 0..8 {
        app.add_systems(PreUpdate, |mut commands: Commands, mut sender: BusSender<u32>| {
            sender.send(commands.spawn(Post::new()).id(), 1).unwrap();
        });
    }
    (0..20).for_each(|_| pass(&mut app, 10));
    let world = app.world_mut();
    let delivered: usize = world.query::<&Post>().iter(world).map(Post::len).sum();
    assert!(delivered >= 8 * 19, "only {delivered} arrived");
    assert_eq!(dead(&mut app), []);
}

#[test]
fn mail_that_waits_for_a_mailbox_in_vain_is_a_dead_letter_in_the_next_drain() {
    let mut app = app();
    let rock = app.world_mut().spawn_empty().id();
    before_drain(&mut app, move |mut sender: BusSender<u32>, mut n: Local<u32>| {
        *n += 1;
        sender.send(rock, *n).unwrap();
        sender.send_after(ms(100), rock, 0).unwrap();
    });
    pass(&mut app, 0);
    for n in 1..5 {
        pass(&mut app, 0);
        assert_eq!(dead(&mut app), [(n, DeadReason::NoListener)]);
        assert_eq!(bus(&mut app).pending_timers(), 1);
    }
}

#[test]
fn a_mailbox_can_be_spawned_while_the_bus_is_in_a_resource_scope() {
    const NEWS: Topic = Topic::named("news");
    let mut app = app();
    let orc = app.world_mut().resource_scope(|world, mut owner: Mut<BusOwner<u32>>| {
        let orc = world.spawn(Post::new().subscribed_to(NEWS)).id();
        owner.bus().send(NEWS, 1);
        assert_eq!(owner.bus().drain(ms(0)).inboxed, 1);
        orc
    });
    let untouched = app
        .world_mut()
        .resource_scope(|world, _: Mut<BusOwner<u32>>| world.spawn(Post::new()).id());
    with_sender(&mut app, move |sender| sender.send(untouched, 2).unwrap());
    pass(&mut app, 0);
    assert_eq!((mail(&mut app, orc), mail(&mut app, untouched)), (vec![1], vec![2]));
}

#[test]
fn a_mailbox_can_be_despawned_while_the_bus_is_in_a_resource_scope() {
    let mut app = app();
    let orc = spawn(&mut app);
    let inbox = with_sender(&mut app, move |sender| sender.inbox(orc));
    bus(&mut app).send_every(ms(100), inbox, 1);
    app.world_mut().resource_scope(|world, _: Mut<BusOwner<u32>>| world.despawn(orc));
    pass(&mut app, 0);
    assert_eq!(bus(&mut app).pending_timers(), 0);
    assert!(!bus(&mut app).send_now(inbox.id(), 2));
}

#[test]
fn a_system_pauses_and_resumes_the_timers_that_an_entity_owns() {
    let mut app = app();
    let orc = spawn(&mut app);
    with_sender(&mut app, move |sender| {
        let inbox = sender.inbox(orc);
        sender.post(Letter::new(inbox, 1).after(ms(100)).owned_by(inbox)).unwrap();
        sender.retime(Select::owned_by(inbox), Change::PAUSE).unwrap();
    });
    pass(&mut app, 200);
    with_sender(&mut app, move |sender| {
        sender.retime(Select::owned_by(sender.inbox(orc)), Change::RESUME).unwrap();
    });
    pass(&mut app, 99);
    assert_eq!(mail(&mut app, orc), []);
    pass(&mut app, 1);
    assert_eq!(mail(&mut app, orc), [1]);
}

#[test]
fn a_despawn_frees_paused_timers_and_the_room_that_the_owner_s_speed_took() {
    // There is room for two owners with a speed.
    let mut app = app_with(TickbusPlugin::new().configure(|builder| builder.max_timers(2)));
    for _ in 0..3 {
        let orc = spawn(&mut app);
        with_sender(&mut app, move |sender| {
            let inbox = sender.inbox(orc);
            sender.retime(Select::owned_by(inbox), Change::PAUSE).unwrap();
            sender.post(Letter::new(Topic::new(0), 1).after(ms(100)).owned_by(inbox)).unwrap();
            let unowned = sender.send_after(ms(100), orc, 2).unwrap();
            sender.retime(unowned, Change::PAUSE).unwrap();
        });
        pass(&mut app, 200);
        assert_eq!(bus(&mut app).pending_timers(), 2);
        app.world_mut().despawn(orc);
        pass(&mut app, 0);
        assert_eq!(bus(&mut app).pending_timers(), 0);
    }
}
