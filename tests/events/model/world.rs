//! A world whose slots are reused. `T` is a timer's id, which the model and the bus each make their own way.

use std::hash::{DefaultHasher, Hash, Hasher};

use tickbus::TimerId;
use tickbus::events::{Engine, EntityId, Fetch, Table};

use super::dice::Dice;

#[derive(Clone)]
pub struct Unit<T> {
    pub id: EntityId,
    pub is_alive: bool,
    pub is_mage: bool,
    pub parent: Option<EntityId>,
    /// A hash of every call that it has had, in order.
    pub digest: u64,
    /// The last one that it set.
    pub timer: Option<T>,
}

#[derive(Clone)]
pub struct World<T> {
    pub units: Vec<Unit<T>>,
    /// Stands in for an entity in the calls that get the whole world.
    pub keeper: Unit<T>,
}

/// A change that takes the whole world.
#[derive(Clone, Copy, Debug)]
pub enum Edit {
    Spawn { parent: EntityId },
    Despawn(EntityId),
    Adopt { child: EntityId, parent: EntityId },
}

impl Edit {
    pub fn random(dice: &mut Dice<'_>, known: &[EntityId]) -> Self {
        let (child, parent) = (dice.pick(known), dice.pick(known));
        let adopt = Self::Adopt { child, parent };
        dice.weighted(&[(3, Self::Spawn { parent }), (2, Self::Despawn(child)), (2, adopt)])
    }
}

impl<T> Unit<T> {
    fn new(id: EntityId, parent: Option<EntityId>) -> Self {
        let is_mage = (id.index() + id.generation()) % 3 != 2;
        Self { id, is_alive: true, is_mage, parent, digest: 0, timer: None }
    }

    fn is(&self, id: EntityId) -> bool {
        self.is_alive && self.id == id
    }
}

impl<T> World<T> {
    /// The entities start as a binary tree.
    pub fn new(slots: u32) -> Self {
        let id = |index| EntityId::new(index, 0);
        let unit = |index: u32| Unit::new(id(index), index.checked_sub(1).map(|n| id(n / 2)));
        Self { units: (0..slots).map(unit).collect(), keeper: unit(0) }
    }

    pub fn get(&self, id: EntityId) -> Option<&Unit<T>> {
        self.units.get(id.index() as usize).filter(|unit| unit.is(id))
    }

    pub fn get_mut(&mut self, id: EntityId) -> Option<&mut Unit<T>> {
        self.units.get_mut(id.index() as usize).filter(|unit| unit.is(id))
    }

    /// The last entity of each slot, living or not.
    pub fn ids(&self) -> Vec<EntityId> {
        self.units.iter().map(|unit| unit.id).collect()
    }

    /// Returns the entity that it spawned.
    pub fn edit(&mut self, edit: Edit) -> Option<EntityId> {
        match edit {
            Edit::Spawn { parent } => {
                let unit = self.units.iter_mut().find(|unit| !unit.is_alive)?;
                let id = EntityId::new(unit.id.index(), unit.id.generation() + 1);
                *unit = Unit::new(id, Some(parent));
                return Some(id);
            }
            Edit::Despawn(id) => self.get_mut(id)?.is_alive = false,
            Edit::Adopt { child, parent } => self.get_mut(child)?.parent = Some(parent),
        }
        None
    }

    /// Changes with every call, so a call that reads it shows which others came before.
    pub fn digest(&self) -> u64 {
        self.units.iter().fold(self.keeper.digest, |sum, unit| sum.wrapping_add(unit.digest))
    }

    pub fn view(&self) -> Vec<(EntityId, bool, Option<EntityId>, u64)> {
        let units = self.units.iter().chain([&self.keeper]);
        units.map(|unit| (unit.id, unit.is_alive, unit.parent, unit.digest)).collect()
    }
}

pub fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

pub type Real = World<TimerId>;

impl Engine for Real {
    type World = Self;
    type Entity = EntityId;

    fn id(id: EntityId) -> EntityId {
        id
    }

    fn entity(id: EntityId) -> Option<EntityId> {
        Some(id)
    }

    fn contains(world: &Self, id: EntityId) -> bool {
        world.get(id).is_some()
    }
}

impl Table for Real {
    type Row = Unit<TimerId>;

    fn rows(world: &mut Self) -> &mut [Self::Row] {
        &mut world.units
    }

    fn holds(unit: &Self::Row, id: EntityId) -> bool {
        unit.is(id)
    }
}

/// State that only some entities have, like a component.
pub struct Mage;

impl Fetch<Mage> for Real {
    type Item<'a> = &'a mut Unit<TimerId>;
    type Cache = ();

    fn fetch<'a>(_: &(), part: &'a mut Self::Part<'_>, id: EntityId) -> Option<Self::Item<'a>> {
        <Self as Fetch<&mut Unit<TimerId>>>::fetch(&(), part, id).filter(|unit| unit.is_mage)
    }
}
