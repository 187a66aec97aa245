//! Puts the table and the players on a bus, and reads from it what a screen needs.

use std::iter;
use std::time::Duration;

use tickbus::{Bus, Context, Dispatch, Listener, Time};

use crate::messages::{Move, Msg, NEWS, News, PERSON, PLAYERS, SCREEN, Seat, TABLE};
use crate::player::Player;
use crate::table::{NEXT_DRAW, Table};
use crate::tiles::Tile;

/// A bus holds one type of listener, so several kinds make an enum.
#[derive(Hash)]
pub enum Actor {
    Table(Table),
    Player(Player),
}

impl Listener<Msg> for Actor {
    fn on_message(&mut self, message: &Msg, cx: &mut Context<'_, Msg>) -> bool {
        match self {
            Actor::Table(table) => table.on_message(message, cx),
            Actor::Player(player) => player.on_message(message, cx),
        }
    }
}

pub struct Game {
    pub bus: Bus<Msg, Actor>,
    /// The news so far, with the bus time of each.
    pub log: Vec<(Duration, News)>,
}

/// All 136 tiles in a random order.
pub fn shuffled(rng: &mut fastrand::Rng) -> Vec<Tile> {
    let mut wall: Vec<_> = Tile::kinds().flat_map(|tile| [tile; 4]).collect();
    rng.shuffle(&mut wall);
    wall
}

impl Game {
    /// A game that begins with the first drain. The computer plays the seats not among `people`.
    pub fn new(wall: Vec<Tile>, people: &[Seat], dispatch: Dispatch) -> Game {
        let mut bus = Bus::builder().dispatch(dispatch).build();
        bus.add_fixed(TABLE, Actor::Table(Table::new(wall))).expect("the id is free");
        for (seat, id) in PLAYERS.into_iter().enumerate() {
            let player = Player::new(seat, people.contains(&seat));
            bus.add_fixed(id, Actor::Player(player)).expect("the id is free");
            bus.subscribe(id, NEWS);
        }
        bus.add_fixed_inbox(SCREEN).expect("the id is free");
        bus.subscribe_inbox(SCREEN, NEWS);
        bus.send(TABLE, Msg::Deal);
        Game { bus, log: Vec::new() }
    }

    /// Moves the news from the inbox to the log, and returns what is new.
    pub fn read_news(&mut self) -> &[(Duration, News)] {
        let known = self.log.len();
        for mail in iter::from_fn(|| self.bus.take_mail(SCREEN)) {
            if let (Time::Bus(time), Msg::News(news)) = (mail.due, mail.message) {
                self.log.push((time, news));
            }
        }
        &self.log[known..]
    }

    pub fn player(&self, seat: Seat) -> &Player {
        match self.bus.get(PLAYERS[seat]) {
            Some(Actor::Player(player)) => player,
            _ => unreachable!("players never leave"),
        }
    }

    /// Makes the person's move. One that is not among the person's choices goes unhandled.
    pub fn choose(&mut self, choice: Move) {
        self.bus.send(PLAYERS[PERSON], Msg::Chose(choice));
    }

    /// The time left until the next draw, while a discard lies unclaimed.
    pub fn countdown(&self) -> Option<Duration> {
        self.bus.key_due(TABLE, NEXT_DRAW)?.as_duration()?.checked_sub(self.bus.now())
    }

    pub fn is_over(&self) -> bool {
        matches!(self.log.last(), Some((_, News::Showed(..) | News::WallEmpty)))
    }
}
