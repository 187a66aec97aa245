//! A change to timers that was asked for during a recording.

use super::{Amount, Convert, check_factor};
use crate::retime::{Change, Edit, Move, Select, Selection};
use crate::save::error::LoadError;
use crate::save::fields::Number;
use crate::{Address, Key, TimerId};

saved! {
    pub(crate) enum SavedSelect {
        Id(TimerId),
        Key { to: Address, key: Key },
        OwnedBy(Address),
    }

    pub(crate) enum SavedChange {
        After(Amount),
        At(Amount),
        Extend(Amount),
        Shorten(Amount),
        Pause,
        Resume,
        /// In parts, of which 18,018,000 are normal speed.
        Speed(Number),
    }
}

impl SavedSelect {
    pub(super) fn of(Select(selection): Select) -> Self {
        match selection {
            Selection::Id(id) => Self::Id(id),
            Selection::Key(to, key) => Self::Key { to, key },
            Selection::Owner(owner) => Self::OwnedBy(owner),
        }
    }

    pub(super) fn convert<M>(self, with: &mut impl Convert<M>) -> Self {
        match self {
            Self::Id(id) => Self::Id(id),
            Self::Key { to, key } => Self::Key { to: with.address(to), key },
            Self::OwnedBy(owner) => Self::OwnedBy(with.address(owner)),
        }
    }

    pub(super) fn load(self) -> Select {
        match self {
            Self::Id(id) => id.into(),
            Self::Key { to, key } => (to, key).into(),
            Self::OwnedBy(owner) => Select::owned_by(owner),
        }
    }
}

impl SavedChange {
    pub(super) fn of(Change(edit): Change) -> Self {
        match edit {
            Edit::Move(Move::After, clock, units) => Self::After(Amount::of(clock, units)),
            Edit::Move(Move::At, clock, units) => Self::At(Amount::of(clock, units)),
            Edit::Move(Move::Extend, clock, units) => Self::Extend(Amount::of(clock, units)),
            Edit::Move(Move::Shorten, clock, units) => Self::Shorten(Amount::of(clock, units)),
            Edit::Paused(true) => Self::Pause,
            Edit::Paused(false) => Self::Resume,
            Edit::Speed(factor) => Self::Speed(Number(factor)),
        }
    }

    pub(super) fn load(self) -> Result<Change, LoadError> {
        let moved = |how, amount: Amount| {
            let (clock, units) = amount.load();
            Edit::Move(how, clock, units)
        };
        Ok(Change(match self {
            Self::After(delay) => moved(Move::After, delay),
            Self::At(due) => moved(Move::At, due),
            Self::Extend(span) => moved(Move::Extend, span),
            Self::Shorten(span) => moved(Move::Shorten, span),
            Self::Pause => Edit::Paused(true),
            Self::Resume => Edit::Paused(false),
            Self::Speed(factor) => Edit::Speed(check_factor(factor)?),
        }))
    }
}
