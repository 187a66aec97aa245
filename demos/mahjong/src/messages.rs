//! Who can be written to, and everything that they say. Start reading here.

use std::fmt;

use tickbus::{Inbox, ListenerId, Topic};

use crate::tiles::{Hand, Tile, names};

// Fixed ids are constants, so nobody has to be told where the others are.
pub const PLAYERS: [ListenerId; 4] =
    [ListenerId::fixed(0), ListenerId::fixed(1), ListenerId::fixed(2), ListenerId::fixed(3)];
pub const TABLE: ListenerId = ListenerId::fixed(4);
/// What the whole table hears.
pub const NEWS: Topic = Topic::named("mahjong/news");
/// Keeps the news until the screen asks for it.
pub const SCREEN: Inbox = Inbox::fixed(5);
/// Keeps a typed line until the terminal asks for it.
pub const KEYBOARD: Inbox = Inbox::fixed(6);

/// A place at the table: 0 to 3, in the order of play.
pub type Seat = usize;
pub const PERSON: Seat = 0;
pub const NAMES: [&str; 4] = ["You", "Mei", "Bao", "Lin"];

#[derive(Clone, Debug, Hash)]
pub enum Msg {
    /// To the table: begin.
    Deal,
    /// From the table to itself, delayed: the time for claims is over.
    NextDraw,
    /// From the table to one player: your first thirteen tiles.
    Dealt(Hand),
    /// From the table to one player: the tile that you drew.
    Take(Tile),
    /// From a player to the table.
    Play(Move),
    /// From the keyboard or the mouse to the person's player.
    Chose(Move),
    /// To [`NEWS`].
    News(News),
    /// To [`KEYBOARD`], from the thread that reads it.
    Typed(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Move {
    Discard(Tile),
    Pass,
    Pong,
    Kong,
    Win,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum News {
    Drew(Seat),
    Discarded(Seat, Tile),
    Ponged(Seat, Tile),
    Konged(Seat, Tile),
    /// With the discard that was claimed, unless the winner drew the last tile.
    Won(Seat, Option<Tile>),
    Showed(Seat, Hand),
    WallEmpty,
}

impl fmt::Display for Move {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Move::Discard(tile) => tile.fmt(f),
            Move::Pass => f.write_str("pass"),
            Move::Pong => f.write_str("pong"),
            Move::Kong => f.write_str("kong"),
            Move::Win => f.write_str("win"),
        }
    }
}

impl fmt::Display for News {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (seat, deed) = match *self {
            News::Drew(seat) => (seat, "drew a tile".into()),
            News::Discarded(seat, tile) => (seat, format!("discarded {tile}")),
            News::Ponged(seat, tile) => (seat, format!("took {tile}: pong")),
            News::Konged(seat, tile) => (seat, format!("took {tile}: kong")),
            News::Won(seat, Some(tile)) => (seat, format!("took {tile} and won")),
            News::Won(seat, None) => (seat, "won from the wall".into()),
            News::Showed(seat, hand) => (seat, format!("showed {}", names(hand.tiles()))),
            News::WallEmpty => return f.write_str("The wall is empty: a draw"),
        };
        write!(f, "{} {deed}", NAMES[seat])
    }
}
