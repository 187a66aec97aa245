//! Poison wears down a squad. Armour softens each hit, and the squad hears of each death.

use std::time::Duration;

use bevy_app::ScheduleRunnerPlugin;
use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_time::TimePlugin;
use tickbus::Letter;
use tickbus_bevy::events::*;

#[derive(Component)]
#[require(TimerOwner)]
struct Health(u32);

#[derive(Component)]
struct Armour(u32);

#[derive(Component)]
struct Squad;

#[derive(Clone)]
struct Hit(u32);

struct Died;

message!(Hit = "combat/hit", Died = "combat/died");

fn spawn(mut commands: Commands) {
    let squad = commands.spawn(Squad).id();
    for (name, armour) in [("Grub", 0), ("Snag", 4)] {
        let orc = commands.spawn((Name::new(name), Health(30), Armour(armour), ChildOf(squad)));
        let orc = Bevy::id(orc.id());
        commands.post(Letter::new(orc, Hit(10)).every(Duration::from_millis(100)).owned_by(orc));
    }
}

fn soften(hit: &mut Hit, armour: &Armour, _: &mut Context<Bevy>) -> Flow {
    hit.0 = hit.0.saturating_sub(armour.0);
    Flow::Continue
}

fn hurt(hit: &Hit, (name, mut health): (&Name, Mut<Health>), cx: &mut Context<Bevy>) {
    health.0 = health.0.saturating_sub(hit.0);
    println!("{:.1} s: {name} has {} health", cx.due().as_secs_f32(), health.0);
    if health.0 == 0 {
        cx.send(cx.me(), Died);
    }
}

/// Leaves the message unhandled until it has bubbled up to a squad.
fn mourn(died: Heard<Died>, squads: Query<&Children, With<Squad>>, mut commands: Commands) -> bool {
    let (Ok(members), Some(orc)) = (squads.get(died.cx.me()), died.cx.target()) else {
        return false;
    };
    println!("the squad is down to {}", members.len() - 1);
    commands.entity(orc).despawn();
    if members.len() == 1 {
        commands.write_message(AppExit::Success);
    }
    true
}

fn main() -> AppExit {
    let mut app = App::new();
    app.add_plugins((TimePlugin, ScheduleRunnerPlugin::run_loop(Duration::from_millis(16))))
        .add_plugins(EventsPlugin::new())
        .add_systems(Startup, spawn);

    let events = app.events();
    events.each::<&Armour>().intercept(0, soften);
    events.each::<(&Name, &mut Health)>().on(hurt);
    events.bubble::<Died>(child_of);
    events.on_system(mourn);
    app.run()
}
