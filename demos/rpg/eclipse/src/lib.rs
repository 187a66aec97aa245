//! A mod: now and then an eclipse curses some villagers, who for a while take double damage
//! and live at half speed.
//!
//! No other crate names its types. They are timed, saved and rolled back like the game's own.

use std::time::Duration;

use combat::{ARMOUR, Field, Hit, SHIELD, Side};
use hecs::World;
use serde::{Deserialize, Serialize};
use tickbus::events::{Engine, Flow, Message, message};
use tickbus::retime::{Change, Select};
use tickbus::{Key, Letter};
use tickbus_hecs::{Components, Context, Events, Hecs};
use ui::News;

const CURSE: Key = Key::named("eclipse/curse");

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
    events.on(lift);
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
        let id = Hecs::id(villager);
        // This slows its turns, its poison and its shield's mending, without naming any of them.
        cx.retime(Select::owned_by(id), Change::speed(0.5));
        // A second curse adds to the first. It has no owner, or it would be slowed too.
        cx.post(Letter::new(id, Lift).after(Duration::from_secs(5)).stack(CURSE).harmless());
    }
    cx.publish(News("The sun goes dark, and a curse falls on the village.".into()));
}

fn lift(_: &Lift, world: &mut World, cx: &mut Context) {
    _ = world.remove_one::<Cursed>(cx.me());
    cx.retime(Select::owned_by(Hecs::id(cx.me())), Change::speed(1.0));
}
