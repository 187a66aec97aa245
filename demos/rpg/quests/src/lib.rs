//! Bounties on the horde. Combat does not know of them: they only listen to its deaths.

use combat::{Class, Died, Field, Heal, Side};
use hecs::World;
use serde::{Deserialize, Serialize};
use tickbus::events::message;
use tickbus_hecs::{Components, Context, Events};

#[derive(Clone, Serialize, Deserialize)]
struct Quest {
    prey: Class,
    slain: u32,
    goal: u32,
}

/// Published when the village has slain this many of a class.
#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
pub struct Completed {
    pub prey: Class,
    pub slain: u32,
}

message!(Completed = "quests/completed");

pub fn install(events: &mut Events, components: &mut Components) {
    components.register::<Quest>("quests/quest");
    events.on(count);
    events.on(reward);
}

pub fn start(world: &mut World) {
    for (prey, goal) in [(Class::Orc, 500), (Class::Spider, 300), (Class::Troll, 20)] {
        world.spawn((Quest { prey, slain: 0, goal },));
    }
}

fn count(died: &Died, world: &mut World, cx: &mut Context) {
    for quest in world.query_mut::<&mut Quest>().into_iter().filter(|quest| quest.prey == died.0) {
        quest.slain += 1;
        if quest.slain == quest.goal {
            cx.publish(Completed { prey: quest.prey, slain: quest.slain });
            quest.goal *= 3;
        }
    }
}

fn reward(_: &Completed, world: &mut World, cx: &mut Context) {
    for &villager in Field::of(world).army(Side::Village) {
        cx.send(villager, Heal(10));
    }
}
