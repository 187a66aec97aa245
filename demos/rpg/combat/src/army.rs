//! Who is on the field: joining it, and dying on it.

use std::time::Duration;

use hecs::{Entity, EntityBuilder, World};
use serde::{Deserialize, Serialize};
use tickbus::events::{Engine, message};
use tickbus::{Key, Letter};
use tickbus_hecs::{Components, Context, Despawn, Events, Hecs};

use crate::attack::Turn;
use crate::damage::{Armour, Health, Shield};

/// The most fighters that one side has room for.
const ROOM: usize = 2000;
const TURN: Duration = Duration::from_secs(2);
/// The key of a fighter's repeating [`Turn`].
pub(crate) const TURNS: Key = Key::named("combat/turns");

#[derive(Clone, Copy, Debug, PartialEq, Hash, Serialize, Deserialize)]
pub enum Side {
    Village,
    Horde,
}

#[derive(Clone, Copy, Debug, PartialEq, Hash, Serialize, Deserialize)]
pub enum Class {
    Knight,
    Archer,
    Orc,
    Spider,
    Troll,
}

impl Class {
    pub fn side(self) -> Side {
        match self {
            Self::Knight | Self::Archer => Side::Village,
            Self::Orc | Self::Spider | Self::Troll => Side::Horde,
        }
    }
}

/// The one entity that lists the living.
#[derive(Clone, Serialize, Deserialize)]
pub struct Field {
    armies: [Vec<Entity>; 2],
    /// The state of the random numbers. It is in the world, so a rollback rewinds it.
    dice: u64,
}

impl Field {
    pub fn of(world: &mut World) -> &mut Self {
        world.query_mut::<&mut Self>().into_iter().next().expect("`start` spawned it")
    }

    pub fn army(&self, side: Side) -> &[Entity] {
        &self.armies[side as usize]
    }

    /// A random fighter of this side.
    pub fn pick(&mut self, side: Side) -> Option<Entity> {
        let count = self.army(side).len() as u32;
        (count > 0).then(|| self.roll(count)).map(|index| self.army(side)[index as usize])
    }

    /// A random number below `limit`.
    fn roll(&mut self, limit: u32) -> u32 {
        let mut rng = fastrand::Rng::with_seed(self.dice);
        let roll = rng.u32(..limit);
        self.dice = rng.get_seed();
        roll
    }
}

/// Recruits arrive.
#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
pub struct Muster(pub Vec<Class>);

/// To a fighter whose health has run out.
#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
pub(crate) struct Fall;

/// Published for each fighter that has fallen.
#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
pub struct Died(pub Class);

message!(Muster = "combat/muster", Fall = "combat/fall", Died = "combat/died");

pub(crate) fn install(events: &mut Events, components: &mut Components) {
    components.register::<Field>("combat/field").register::<Class>("combat/class");
    events.on(muster);
    events.on(fall);
}

pub fn start(world: &mut World, seed: u64) {
    world.spawn((Field { armies: Default::default(), dice: seed },));
}

fn muster(muster: &Muster, world: &mut World, cx: &mut Context) {
    for &class in &muster.0 {
        if Field::of(world).army(class.side()).len() < ROOM {
            enlist(class, world, cx);
        }
    }
}

fn enlist(class: Class, world: &mut World, cx: &mut Context) {
    let mut parts = EntityBuilder::new();
    match class {
        Class::Knight => parts.add_bundle((Health::full(60), Armour(3), Shield(2))),
        Class::Archer => parts.add(Health::full(30)),
        Class::Orc => parts.add_bundle((Health::full(60), Armour(1))),
        Class::Spider => parts.add(Health::full(20)),
        Class::Troll => parts.add_bundle((Health::full(150), Armour(4))),
    };
    let fighter = world.spawn(parts.add(class).build());

    let field = Field::of(world);
    field.armies[class.side() as usize].push(fighter);
    let first_turn = TURN * field.roll(100) / 100;
    let id = Hecs::id(fighter);
    cx.post(Letter::new(id, Turn).after(first_turn).every(TURN).keep_first(TURNS).owned_by(id));
}

fn fall(_: &Fall, world: &mut World, cx: &mut Context) {
    let Ok(&class) = world.query_one_mut::<&Class>(cx.me()) else { return };
    Field::of(world).armies[class.side() as usize].retain(|&fighter| fighter != cx.me());
    // The timers that it owns end with it, and so does any change to their speed.
    _ = cx.despawn(world, cx.me());
    cx.publish(Died(class));
}
