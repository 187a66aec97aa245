//! What a fighter does on its turn. Choosing a foe and spawning an arrow need the whole world.

use std::time::Duration;

use hecs::{Entity, World};
use serde::{Deserialize, Serialize};
use tickbus::events::message;
use tickbus_hecs::{Components, Context, Despawn, Events};

use crate::{Class, Field, Hit, Side};

const FLIGHT: Duration = Duration::from_millis(600);

#[derive(Clone, Serialize, Deserialize)]
struct Arrow {
    target: Entity,
}

/// To a fighter, again and again.
#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
pub(crate) struct Turn;

/// To an arrow, at the end of its flight.
#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
struct Land;

message!(Turn = "combat/turn", Land = "combat/land");

pub(crate) fn install(events: &mut Events, components: &mut Components) {
    components.register::<Arrow>("combat/arrow");
    events.on(take_turn);
    events.on(land);
}

fn take_turn(_: &Turn, world: &mut World, cx: &mut Context) {
    let Ok(&class) = world.query_one_mut::<&Class>(cx.me()) else { return };
    let foes = if class.side() == Side::Village { Side::Horde } else { Side::Village };
    let Some(target) = Field::of(world).pick(foes) else { return };
    match class {
        Class::Knight => cx.send(target, Hit { damage: 9, venomous: false }),
        Class::Orc => cx.send(target, Hit { damage: 11, venomous: false }),
        Class::Troll => cx.send(target, Hit { damage: 25, venomous: false }),
        Class::Spider => cx.send(target, Hit { damage: 4, venomous: true }),
        Class::Archer => _ = cx.send_after(FLIGHT, world.spawn((Arrow { target },)), Land),
    }
}

fn land(_: &Land, world: &mut World, cx: &mut Context) {
    // The target may have died since. Then the hit is a dead letter, whoever has its slot now.
    if let Ok(arrow) = world.query_one_mut::<&Arrow>(cx.me()) {
        cx.send(arrow.target, Hit { damage: 14, venomous: false });
    }
    _ = cx.despawn(world, cx.me());
}
