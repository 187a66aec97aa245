//! The game's tests, as one binary.

mod claims;
mod command;
mod hands;
mod whole_games;

use mahjong::tiles::Tile;

fn tile(name: &str) -> Tile {
    Tile::kinds().find(|tile| tile.to_string() == name).expect(name)
}

fn tiles(names: &str) -> impl Iterator<Item = Tile> {
    names.split_whitespace().map(tile)
}
