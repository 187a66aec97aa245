//! A mod: now and then an eclipse curses some villagers, who take double damage for a while.
//!
//! No other crate names its types. They are timed, saved and rolled back like the game's own.

use std::time::Duration;

use combat::{ARMOUR, Field, Hit, SHIELD, Side};
use hecs::World;
use serde::{Deserialize, Serialize};
use tickbus::events::{Flow, Message, message};
use tickbus_hecs::{Components, Context, Events};
use ui::News;

#[derive(Clone, Serialize, Deserialize)]
struct Cursed;

#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
struct Eclipse;

/// To a cursed villager.
#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
struct Lift;

message!(Eclipse = "eclipse/eclipse", Lift = "eclipse/lift");

pub fn install(events: &mut Events, components: &mut Components) {
    components.register::<Cursed>("eclipse/cursed");
    events.on(darken);
    events.on(|_: &Lift, world, cx| _ = world.remove_one::<Cursed>(cx.me()));
    // It doubles what armour lets through, and a shield then meets the doubled hit.
    events.each::<&Cursed>().intercept(ARMOUR.midpoint(SHIELD), |hit: &mut Hit, _, _| {
        hit.damage *= 2;
        Flow::Continue
    });
}

pub fn start(events: &mut Events) {
    events.send_every(Duration::from_secs(13), Eclipse::TOPIC, Eclipse);
}

fn darken(_: &Eclipse, world: &mut World, cx: &mut Context) {
    for _ in 0..500 {
        let Some(villager) = Field::of(world).pick(Side::Village) else { break };
        _ = world.insert_one(villager, Cursed);
        cx.send_after(Duration::from_secs(5), villager, Lift);
    }
    cx.publish(News("The sun goes dark, and a curse falls on the village.".into()));
}
