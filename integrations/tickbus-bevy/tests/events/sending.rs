//! Sending from systems, observers and threads.

use tickbus::Key;
use tickbus_bevy::{BusSender, DrainSystems, Mailbox, TickbusPlugin};

use super::*;

fn command(app: &mut App, f: impl FnOnce(&mut Commands)) {
    f(&mut app.world_mut().commands());
    app.world_mut().flush();
}

#[test]
fn a_system_can_spawn_and_send_in_any_order_with_the_drain() {
    fn recruit(mut commands: Commands) {
        let orc = commands.spawn(Health(9)).id();
        commands.send(orc, Hit(2));
    }
    let mut app = app();
    let once = || recruit.run_if(run_once);
    let early = once().before_ignore_deferred(DrainSystems);
    app.add_systems(PreUpdate, (once(), early, once().before(DrainSystems)));
    app.add_systems(Update, once());
    pass(&mut app, 16);
    pass(&mut app, 16);
    assert!(matches!(all_health(&mut app)[..], [(_, 7), (_, 7), (_, 7), (_, 7)]));
    assert_eq!(dead(&mut app), []);
}

#[test]
fn an_observer_that_a_handler_triggers_sends_in_that_handler_s_name_and_drain() {
    let mut app = app();
    let (witch, orc) = (spawn(&mut app, Health(9)), spawn(&mut app, ()));
    app.add_observer(move |_: On<Add<Name>>, mut commands: Commands| commands.send(orc, Ping));
    app.events().on_system(move |mut ping: Heard<Ping>, mut commands: Commands| {
        match ping.cx.from() {
            None => _ = commands.spawn(Name::new("cat")),
            Some(_) => ping.cx.reply(Hit(2)),
        }
    });
    app.events().send(witch, Ping);
    assert_eq!(pass(&mut app, 16).rounds, 3);
    assert_eq!(health(&app, witch), 7);
}

#[test]
fn commands_applied_while_the_events_are_lent_send_when_they_are_back() {
    let mut app = app();
    let orc = spawn(&mut app, Health(9));
    app.with_events(|_, world| {
        world.commands().send(orc, Hit(2));
        world.flush();
    });
    pass(&mut app, 16);
    assert_eq!(health(&app, orc), 7);
}

#[test]
fn commands_set_timers_and_cancel_them_by_id_key_or_owner() {
    const FIRE: Key = Key::named("fire");
    let mut app = app();
    let orc = spawn(&mut app, Health(0));
    let timer = app.events().send_after(ms(10), orc, Hit(100));
    command(&mut app, |commands| {
        let letter = Letter::new(Bevy::id(orc), Hit(100)).after(ms(10));
        commands.post(letter.clone().keep_latest(FIRE));
        commands.post(letter.owned_by(Bevy::id(orc)));
        commands.send_after(ms(10), orc, Hit(10));
        commands.send_every(ms(10), orc, Hit(1));
    });
    assert_eq!(app.events().pending_timers(), 5);
    command(&mut app, |commands| {
        commands.cancel(timer);
        commands.cancel_key(orc, FIRE);
        commands.cancel_owned(orc);
    });
    pass(&mut app, 35);
    assert_eq!(health(&app, orc), -13);
}

#[test]
fn a_command_publishes_to_systems() {
    let mut app = app();
    app.events().on_system(|ping: Heard<Ping>| ping.cx.target().is_none());
    command(&mut app, |commands| commands.publish(Ping));
    let report = pass(&mut app, 16);
    assert_eq!((report.delivered, report.unhandled), (1, 0));
}

#[test]
fn a_thread_outside_bevy_sends_to_an_entity() {
    let mut app = app();
    let (orc, mut producer) = (spawn(&mut app, Health(9)), app.events().producer());
    std::thread::spawn(move || producer.send(Bevy::id(orc), Hit(2).into()))
        .join()
        .unwrap()
        .unwrap();
    pass(&mut app, 16);
    assert_eq!(health(&app, orc), 7);
}

#[test]
fn a_handler_sends_to_a_mailbox_of_the_other_plugin() {
    let mut app = app();
    app.add_plugins(TickbusPlugin::<u32>::new());
    app.events().on_system(|ping: Heard<Ping>, mut sender: BusSender<u32>| -> Result {
        Ok(sender.send(ping.cx.me(), 7)?)
    });
    let orc = spawn(&mut app, Mailbox::<u32>::new());
    app.events().send(orc, Ping);
    pass(&mut app, 16);
    pass(&mut app, 16);
    assert_eq!(app.world().get::<Mailbox<u32>>(orc).unwrap().len(), 1);
}
