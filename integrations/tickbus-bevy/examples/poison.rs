//! Poison hurts two orcs ten times a second. An orc's poison ends when it is despawned.

use std::time::Duration;

use bevy_app::{App, AppExit, ScheduleRunnerPlugin, Startup, Update};
use bevy_ecs::prelude::*;
use bevy_time::{Time, TimePlugin};
use tickbus_bevy::{BusSender, Mailbox, TickbusPlugin};

#[derive(Clone)]
struct Damage(u32);

#[derive(Component)]
struct Orc {
    name: &'static str,
    health: u32,
}

fn spawn(mut commands: Commands, mut sender: BusSender<Damage>) -> Result {
    for (name, health) in [("Grub", 30), ("Snag", 50)] {
        let orc = commands.spawn((Orc { name, health }, Mailbox::<Damage>::new())).id();
        sender.send_every(Duration::from_millis(100), orc, Damage(10))?;
    }
    Ok(())
}

fn suffer(
    mut commands: Commands,
    time: Res<Time>,
    mut orcs: Query<(Entity, &mut Orc, &mut Mailbox<Damage>)>,
) {
    for (entity, mut orc, mut mailbox) in &mut orcs {
        while let Some(mail) = mailbox.take() {
            orc.health = orc.health.saturating_sub(mail.message.0);
            println!("{:.1} s: {} has {} health", time.elapsed_secs(), orc.name, orc.health);
        }
        if orc.health == 0 {
            commands.entity(entity).despawn();
        }
    }
}

fn end(orcs: Query<&Orc>, mut exit: MessageWriter<AppExit>) {
    if orcs.is_empty() {
        exit.write(AppExit::Success);
    }
}

fn main() -> AppExit {
    App::new()
        .add_plugins((TimePlugin, ScheduleRunnerPlugin::run_loop(Duration::from_millis(16))))
        .add_plugins(TickbusPlugin::<Damage>::new())
        .add_systems(Startup, spawn)
        .add_systems(Update, (suffer, end))
        .run()
}
