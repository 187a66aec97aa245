//! A small game for the tests.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tickbus::events::{AnyMessage, Engine, EntityId, Events, NoListener, Table, message};
use tickbus::trace::Outcome;
use tickbus::{Builder, Bus, DeadReason, Dispatch, Fate};

use crate::pools::{one_thread_pool, rayon_pool};

pub const NOW: Duration = Duration::ZERO;
pub const SECOND: Duration = Duration::from_secs(1);

#[derive(Clone, Debug, PartialEq, Hash, Serialize, Deserialize)]
pub struct Hit(pub i32);
#[derive(Clone, Debug, PartialEq, Hash, Serialize, Deserialize)]
pub struct Heal(pub i32);
#[derive(Clone, Debug, PartialEq, Hash, Serialize, Deserialize)]
pub struct Say(pub String);
/// It has no trait that a feature could need.
pub struct Bare;
message!(Hit = "combat/hit", Heal = "combat/heal", Say = "chat/say", Bare = "test/bare");

pub fn say(text: &str) -> Say {
    Say(text.into())
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Unit {
    generation: u32,
    is_alive: bool,
    pub health: i32,
    pub parent: Option<EntityId>,
    pub heard: Vec<String>,
}

/// Its slots are reused, as in an ECS.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Town {
    units: Vec<Unit>,
    pub log: Vec<String>,
}

pub type Game = Events<Town>;
pub type Settings = Builder<AnyMessage, NoListener>;

impl Town {
    pub fn with<const N: usize>() -> (Self, [EntityId; N]) {
        let (town, ids) = Self::of(N);
        (town, ids.try_into().unwrap())
    }

    pub fn of(count: usize) -> (Self, Vec<EntityId>) {
        let unit = Unit { is_alive: true, health: 100, ..Unit::default() };
        let ids = (0..count).map(|index| EntityId::new(index as u32, 0)).collect();
        (Self { units: vec![unit; count], log: Vec::new() }, ids)
    }

    pub fn spawn(&mut self) -> EntityId {
        let index = self.units.iter().position(|unit| !unit.is_alive).unwrap_or_else(|| {
            self.units.push(Unit::default());
            self.units.len() - 1
        });
        let generation = self.units[index].generation;
        self.units[index] = Unit { generation, is_alive: true, health: 100, ..Unit::default() };
        EntityId::new(index as u32, generation)
    }

    pub fn despawn(&mut self, id: EntityId) {
        let unit = &mut self[id];
        (unit.is_alive, unit.generation) = (false, unit.generation + 1);
    }
}

impl std::ops::Index<EntityId> for Town {
    type Output = Unit;

    fn index(&self, id: EntityId) -> &Unit {
        assert!(Self::contains(self, id), "{id:?} is gone");
        &self.units[id.index() as usize]
    }
}

impl std::ops::IndexMut<EntityId> for Town {
    fn index_mut(&mut self, id: EntityId) -> &mut Unit {
        assert!(Self::contains(self, id), "{id:?} is gone");
        &mut self.units[id.index() as usize]
    }
}

impl Engine for Town {
    type World = Self;
    type Entity = EntityId;

    fn id(id: EntityId) -> EntityId {
        id
    }

    fn entity(id: EntityId) -> Option<EntityId> {
        Some(id)
    }

    fn contains(town: &Self, id: EntityId) -> bool {
        town.units.get(id.index() as usize).is_some_and(|unit| Self::holds(unit, id))
    }
}

impl Table for Town {
    type Row = Unit;

    fn rows(town: &mut Self) -> &mut [Unit] {
        &mut town.units
    }

    fn holds(unit: &Unit, id: EntityId) -> bool {
        unit.is_alive && unit.generation == id.generation()
    }
}

pub fn serial() -> Settings {
    Bus::builder().dispatch(Dispatch::Serial)
}

pub fn sharded() -> Settings {
    Bus::builder().dispatch(Dispatch::Parallel).pool(one_thread_pool(3))
}

/// Serial first.
pub fn every_dispatch() -> [Settings; 4] {
    let on_threads = |dispatch| Bus::builder().dispatch(dispatch).pool(rayon_pool(3));
    [serial(), sharded(), on_threads(Dispatch::Parallel), on_threads(Dispatch::Auto)]
}

/// With a handler for each of [`Hit`], [`Heal`] and [`Say`].
pub fn game(settings: Settings) -> Game {
    let mut events = Game::from(settings.build());
    events.each::<&mut Unit>().on(|hit: &Hit, unit, _| unit.health -= hit.0);
    events.each::<&mut Unit>().on(|heal: &Heal, unit, _| unit.health += heal.0);
    events.each::<&mut Unit>().on(|say: &Say, unit, _| unit.heard.push(say.0.clone()));
    events
}

/// Takes the dead letters, and gives each one's name and reason.
pub fn dead<E: Engine>(events: &mut Events<E>) -> Vec<(&'static str, DeadReason)> {
    events.take_dead_letters().iter().map(|dead| (dead.message.name(), dead.reason)).collect()
}

/// The traced calls: the last part of each function's name, how it ended, and the message's text.
pub fn calls(events: &Game) -> Vec<(&str, Outcome, &str)> {
    let calls = events.trace().unwrap().events().filter_map(|event| match event.fate {
        Fate::Called { outcome, .. } => {
            Some((event.function()?.rsplit("::").next().unwrap(), outcome, &*event.text))
        }
        _ => None,
    });
    calls.collect()
}

#[track_caller]
pub fn panic_of<T>(code: impl FnOnce() -> T) -> String {
    let Err(panic) = catch_unwind(AssertUnwindSafe(code)) else { panic!("nothing panicked") };
    let text = panic.downcast_ref::<&str>().map(|text| text.to_string());
    text.unwrap_or_else(|| *panic.downcast().unwrap())
}

#[track_caller]
pub fn assert_names(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in: {text}");
    }
}
