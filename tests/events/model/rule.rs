//! What handlers and interceptors do. The model and the bus run the same code, which makes its
//! choices from a hash of all that it has seen.

use tickbus::events::EntityId;
use tickbus::{Address, Key};

use super::dice::Dice;
use super::post::{Body, Keep, Kind, Note, Post, random_address, random_key};
use super::retime::{Shift, Which};
use super::world::{Edit, Unit, World, hash};

/// What a rule is lent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    World,
    /// For an interceptor. A handler with this scope is like one with `World`.
    WorldToRead,
    Unit,
    Mage,
}

/// A handler or, with a priority, an interceptor.
#[derive(Clone, Copy, Debug)]
pub struct Rule {
    pub number: usize,
    pub kind: Kind,
    pub scope: Scope,
    pub priority: Option<i32>,
}

/// What a call can read from its context. Its times are in milliseconds.
#[derive(Clone, Copy, Hash)]
pub struct Heading {
    pub me: Option<EntityId>,
    pub to: Address,
    pub from: Option<EntityId>,
    pub now: u64,
    pub due: u64,
    pub frame: u64,
}

#[derive(Clone, Copy, Debug)]
pub enum Request<T> {
    Post(Post),
    Reply(Note),
    Cancel(T),
    CancelKey(Address, Key),
    CancelOwned(Address),
    Retime(Which<T>, Shift),
}

/// A call's context.
pub trait Desk<T> {
    fn heading(&self) -> Heading;
    /// Returns the id of a delayed letter.
    fn ask(&mut self, request: Request<T>) -> Option<T>;
}

/// How a call ends. An interceptor that declines stops the message.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Accept,
    Decline,
    Panic,
}

impl Rule {
    pub fn on_unit<T: Copy>(
        self,
        body: &mut Body,
        unit: &mut Unit<T>,
        desk: &mut dyn Desk<T>,
    ) -> Ending {
        let Heading { from, .. } = desk.heading();
        let neighbour = EntityId::new(unit.id.index() ^ 1, unit.id.generation());
        let known = [unit.id, unit.id, unit.parent.unwrap_or(neighbour), from.unwrap_or(neighbour)];
        self.act(body, unit, &known, desk)
    }

    pub fn on_world<T: Copy>(
        self,
        body: &mut Body,
        world: &mut World<T>,
        desk: &mut dyn Desk<T>,
    ) -> Ending {
        world.keeper.digest = hash((world.digest(), desk.heading()));
        let (bytes, mut known) = (world.keeper.digest.to_le_bytes(), world.ids());
        let dice = &mut Dice::new(&bytes);
        if dice.one_in(4) {
            let mine = desk.heading().me.filter(|_| dice.one_in(2)).map(|me| vec![me]);
            let edit = Edit::random(dice, mine.as_ref().unwrap_or(&known));
            if let Some(spawned) = world.edit(edit) {
                known = vec![spawned];
            }
            if let Edit::Despawn(gone) = edit
                && dice.one_in(2)
            {
                desk.ask(Request::CancelOwned(gone.into()));
            }
        }
        self.act(body, &mut world.keeper, &known, desk)
    }

    /// It can change only the message, so what it saw goes into that.
    pub fn reading_world<T: Copy>(
        self,
        body: &mut Body,
        world: &World<T>,
        desk: &mut dyn Desk<T>,
    ) -> Ending {
        let mut keeper = Unit { digest: world.digest(), ..world.keeper.clone() };
        self.act(body, &mut keeper, &world.ids(), desk)
    }

    fn act<T: Copy>(
        self,
        body: &mut Body,
        unit: &mut Unit<T>,
        known: &[EntityId],
        desk: &mut dyn Desk<T>,
    ) -> Ending {
        unit.digest = hash((unit.digest, self.number, *body, desk.heading()));
        let bytes = [0, 1, 2, 3, 4, 5, 6].map(|word| hash((unit.digest, word)).to_le_bytes());
        let dice = &mut Dice::new(bytes.as_flattened());
        let ending = match self.priority {
            Some(_) => dice.weighted(&[(24, Ending::Accept), (4, Ending::Decline)]),
            None => dice.weighted(&[(3, Ending::Accept), (2, Ending::Decline)]),
        };
        let ending = if dice.one_in(40) { Ending::Panic } else { ending };
        if self.priority.is_some() && dice.one_in(2) {
            body.value = unit.digest as u32;
        }
        for _ in 0..dice.pick(&[0, 1, 1, 2]) {
            let post = body.life.checked_sub(1).map(|life| Post::random(dice, known, life));
            let request = match (dice.below(12), post) {
                (0, _) => unit.timer.map(Request::Cancel),
                (1, _) => Some(Request::CancelKey(random_address(dice, known), random_key(dice))),
                (2, _) if dice.one_in(3) => Some(Request::CancelOwned(random_address(dice, known))),
                (3, Some(post)) => Some(Request::Reply(post.note)),
                // Chance alone seldom refreshes a timer that is due in this very round.
                (4, Some(post)) => Some(Request::Post(Post {
                    to: known[0].into(),
                    after: Some(post.every.unwrap_or(0)),
                    key: Some((
                        dice.pick(&[Keep::Latest, Keep::Refresh, Keep::Stack]),
                        Key::new(0),
                    )),
                    ..post
                })),
                (5 | 6, _) => Some(Request::Retime(
                    Which::random(dice, known, unit.timer),
                    Shift::random(dice),
                )),
                _ => post.map(Request::Post),
            };
            unit.timer = request.and_then(|request| desk.ask(request)).or(unit.timer);
        }
        ending
    }
}
