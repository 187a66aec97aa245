//! What the scenario needs of a game, so that listeners and events share the rest.

use std::fmt::{Debug, Write};
use std::hash::Hash;
use std::time::Duration;

use fastrand::Rng;
use serde::Serialize;
use tickbus::{Address, Builder, Bus, Inbox, Key, ListenerId, Recording, Report, Topic};

use crate::scenario::{Format, Save};

pub const NEWS: Topic = Topic::named("news");
pub const WEATHER: Topic = Topic::named("weather");
pub const POISON: Key = Key::named("poison");
pub const MAILBOX: Inbox = Inbox::fixed(1);
/// Gets only the mail of confirmed frames.
pub const SOUNDS: Inbox = Inbox::fixed(2);
pub const HUD: ListenerId = ListenerId::local("hud");
pub const AUDIO: ListenerId = ListenerId::local("audio");

pub trait Game: Sized {
    const NAME: &'static str;
    type Message: Clone + Debug + Hash + PartialEq + Serialize + Send + Sync + 'static;
    type Listener: Clone + Debug + Hash + Serialize + 'static;
    /// The state outside the bus.
    type World: Clone + Debug + PartialEq + Serialize;

    /// Makes a game with its handlers, but nobody in it.
    fn new(builder: Builder<Self::Message, Self::Listener>) -> Self;
    fn populate(&mut self, rng: &mut Rng);

    fn bus(&mut self) -> &mut Bus<Self::Message, Self::Listener>;
    fn world(&mut self) -> &mut Self::World;
    fn drain(&mut self, kind: Drain, dt: Duration) -> Report;

    fn message(rng: &mut Rng) -> Self::Message;
    /// A listener or an entity, which may be gone.
    fn actor(&self, rng: &mut Rng) -> Address;
    /// Makes one of the owner's calls that only this kind of game has.
    fn call(&mut self, rng: &mut Rng, log: &mut Log);

    /// Replays to the end. `rewinds` has the world to go back to at each restore.
    fn replay(
        &mut self,
        recording: &Recording<Self::Message, Self::Listener>,
        rewinds: &[Self::World],
    );
    fn open(format: Format, file: &[u8]) -> Save<Self>;
}

#[derive(Clone, Copy)]
pub enum Drain {
    Whole,
    Local,
    RunFor,
}

/// The transcript. It is text, so that the first line that differs says what went wrong.
#[derive(Default)]
pub struct Log {
    section: String,
    text: String,
}

impl Log {
    pub fn section(&mut self, game: &str, part: &str) {
        self.section = format!("{game} {part}");
    }

    pub fn note(&mut self, what: &str, value: impl Debug) {
        writeln!(self.text, "{}: {what} {value:?}", self.section).unwrap();
    }

    pub fn into_bytes(self) -> Vec<u8> {
        self.text.into_bytes()
    }
}

pub fn millis(count: u64) -> Duration {
    Duration::from_millis(count)
}

/// Draws 32 bits, since a `usize` would take different numbers from `rng` on different platforms.
pub fn pick<T: Copy>(rng: &mut Rng, items: &[T]) -> T {
    items[rng.u32(..items.len() as u32) as usize]
}
