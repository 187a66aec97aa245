//! Changes of timers as plain data, and the real ones that they stand for.
//!
//! The only speed is a pause. The model of listeners has the arithmetic of the others.

use std::time::Duration;

use tickbus::events::EntityId;
use tickbus::retime::{Change, Select};
use tickbus::{Address, Key, TimerId};

use super::dice::Dice;
use super::post::{Post, random_address, random_key};

#[derive(Clone, Copy, Debug)]
pub enum Which<T> {
    Id(T),
    Key(Address, Key),
    Owner(Address),
}

/// Its times are in milliseconds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shift {
    Pause,
    Resume,
    After(u64),
    Extend(u64),
}

impl<T> Which<T> {
    /// `known` has the entities that it may name.
    pub fn random(dice: &mut Dice<'_>, known: &[EntityId], id: Option<T>) -> Self {
        match (dice.below(4), id) {
            (0, Some(id)) => Self::Id(id),
            (1, _) => Self::Key(random_address(dice, known), random_key(dice)),
            _ => Self::Owner(random_address(dice, known)),
        }
    }

    /// With this id in place of its own. `None` if it needs one and gets none.
    pub fn with<U>(self, id: Option<U>) -> Option<Which<U>> {
        match self {
            Self::Id(_) => id.map(Which::Id),
            Self::Key(to, key) => Some(Which::Key(to, key)),
            Self::Owner(owner) => Some(Which::Owner(owner)),
        }
    }
}

impl Which<u64> {
    pub fn selects(self, id: u64, post: &Post) -> bool {
        match self {
            Self::Id(timer) => timer == id,
            Self::Key(to, key) => post.has_key(to, key),
            Self::Owner(owner) => post.owner == Some(owner),
        }
    }
}

impl Which<TimerId> {
    pub fn select(self) -> Select {
        match self {
            Self::Id(id) => id.into(),
            Self::Key(to, key) => (to, key).into(),
            Self::Owner(owner) => Select::owned_by(owner),
        }
    }
}

impl Shift {
    pub fn random(dice: &mut Dice<'_>) -> Self {
        dice.weighted(&[
            (3, Self::Pause),
            (3, Self::Resume),
            (1, Self::After(50)),
            (1, Self::Extend(100)),
        ])
    }

    pub fn change(self) -> Change {
        match self {
            Self::Pause => Change::PAUSE,
            Self::Resume => Change::RESUME,
            Self::After(delay) => Change::after(Duration::from_millis(delay)),
            Self::Extend(span) => Change::extend(Duration::from_millis(span)),
        }
    }
}
