//! Letters and changes of timers, with their options in the open.

use tickbus::{Address, Key, ListenerId, Time, TimerId};

use super::actor::{Msg, Sent};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum When {
    After(Time),
    At(Time),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Keep {
    First,
    Latest,
    Refresh,
    Stack,
}

/// The options of a `Letter`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Options {
    pub from: Option<ListenerId>,
    pub when: Option<When>,
    pub every: Option<Time>,
    pub times: Option<u32>,
    pub key: Option<(Keep, Key)>,
    /// `Some(None)` asks for the default window.
    pub unique: Option<Option<Time>>,
    pub owner: Option<Address>,
    pub life: Option<Time>,
    pub harmless: bool,
    pub urgent: bool,
    /// Only with a delay, `Keep::First` and no period.
    pub cooldown: bool,
}

impl Options {
    /// When the letter is first due, or `None` if it is immediate.
    pub fn start(&self) -> Option<When> {
        self.when.or(self.every.map(When::After))
    }
}

#[derive(Clone, Debug)]
pub struct Post {
    pub to: Address,
    pub options: Options,
    pub message: Msg,
}

impl Post {
    pub fn accepted(&self, timer: Option<TimerId>) -> Sent {
        Sent { stamp: self.message.stamp, options: self.options, timer }
    }
}

/// A `Select`.
#[derive(Clone, Copy, Debug)]
pub enum Which {
    Id(TimerId),
    Key(Address, Key),
    Owner(Address),
}

/// A `Change`.
#[derive(Clone, Copy, Debug)]
pub enum Edit {
    Move(Move, Time),
    Paused(bool),
    /// In twelfths.
    Speed(u8),
}

#[derive(Clone, Copy, Debug)]
pub enum Move {
    After,
    At,
    Extend,
    Shorten,
}
