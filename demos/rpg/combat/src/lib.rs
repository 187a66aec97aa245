//! Two armies that fight with blades, arrows and poison. It knows no other crate of the game.

mod army;
mod attack;
mod damage;

use tickbus_hecs::{Components, Events};

pub use army::{Class, Died, Field, Muster, Side, start};
pub use damage::{ARMOUR, Heal, Hit, SHIELD};

pub fn install(events: &mut Events, components: &mut Components) {
    army::install(events, components);
    attack::install(events, components);
    damage::install(events, components);
}
