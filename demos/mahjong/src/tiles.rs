//! Tiles and hands. Nothing here knows of the bus.

use std::{fmt, iter};

const KINDS: usize = 34;
const SUITS: [char; 3] = ['d', 'b', 'c'];
const HONOURS: [&str; 7] = ["east", "south", "west", "north", "red", "green", "white"];

/// One to nine of dots, bamboo or characters (`1d`, `5b`, `9c`), a wind or a dragon.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Tile(usize);

impl Tile {
    /// One tile of each kind, in order. A game has four of each.
    pub fn kinds() -> impl Iterator<Item = Tile> {
        (0..KINDS).map(Tile)
    }

    /// The number and the suit's letter. Winds and dragons have neither.
    pub fn suited(self) -> Option<(usize, char)> {
        Some((self.0 % 9 + 1, *SUITS.get(self.0 / 9)?))
    }

    /// The tile that is `step` higher in the same suit, or lower if `step` is negative.
    pub fn neighbour(self, step: isize) -> Option<Tile> {
        let other = Tile(self.0.checked_add_signed(step)?);
        (self.suited()?.1 == other.suited()?.1).then_some(other)
    }
}

impl fmt::Display for Tile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.suited() {
            Some((number, suit)) => write!(f, "{number}{suit}"),
            None => f.write_str(HONOURS[self.0 - 27]),
        }
    }
}

/// The tiles that a player keeps hidden, as a count of each kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Hand([u8; KINDS]);

impl Hand {
    pub const EMPTY: Hand = Hand([0; KINDS]);

    pub fn tiles(self) -> impl Iterator<Item = Tile> {
        Tile::kinds().flat_map(move |tile| iter::repeat_n(tile, self.count(tile)))
    }

    pub fn count(&self, tile: Tile) -> usize {
        self.0[tile.0].into()
    }

    pub fn with(mut self, tile: Tile) -> Hand {
        self.0[tile.0] += 1;
        self
    }

    pub fn without(mut self, tile: Tile, copies: usize) -> Hand {
        self.0[tile.0] -= copies as u8;
        self
    }

    /// How many more useful tiles would make this hand all sets and a pair. Zero is a win.
    ///
    /// Each set that is laid open takes three tiles out, so the size says how many are still due.
    pub fn missing(self) -> usize {
        let sets = self.tiles().count() / 3;
        2 * sets + 1 - self.links(0, sets, true)
    }

    /// The best split of the kinds from `from` up into at most `sets` sets, whole or begun, and
    /// perhaps a pair. It scores one for each tile of a group but the first.
    fn links(self, from: usize, sets: usize, pair: bool) -> usize {
        let Some(low) = (from..KINDS).find(|&kind| self.0[kind] > 0) else {
            return 0;
        };
        let mut best = self.links(low + 1, sets, pair);
        if pair && let Some(rest) = self.take(Tile(low), &[0, 0]) {
            best = best.max(1 + rest.links(low, sets, false));
        }
        if sets > 0 {
            for shape in [&[0, 0, 0][..], &[0, 1, 2], &[0, 0], &[0, 1], &[0, 2]] {
                if let Some(rest) = self.take(Tile(low), shape) {
                    best = best.max(shape.len() - 1 + rest.links(low, sets - 1, pair));
                }
            }
        }
        best
    }

    /// What is left without the tiles that lie these steps above `low`, if all are there.
    fn take(mut self, low: Tile, steps: &[isize]) -> Option<Hand> {
        for &step in steps {
            let tile = if step == 0 { low } else { low.neighbour(step)? };
            self.0[tile.0] = self.0[tile.0].checked_sub(1)?;
        }
        Some(self)
    }
}

impl FromIterator<Tile> for Hand {
    fn from_iter<I: IntoIterator<Item = Tile>>(tiles: I) -> Hand {
        tiles.into_iter().fold(Hand::EMPTY, Hand::with)
    }
}

/// The names of some tiles, with spaces between.
pub fn names(tiles: impl Iterator<Item = Tile>) -> String {
    let names: Vec<_> = tiles.map(|tile| tile.to_string()).collect();
    names.join(" ")
}
