//! How a computer player picks a move. Nothing here knows of the bus.

use crate::messages::Move;
use crate::player::Player;
use crate::tiles::Tile;

/// The choice that leaves the hand nearest to a win.
pub fn choose(player: &Player, choices: &[Move]) -> Move {
    let hand = player.hand;
    let offered = || *player.discards.last().expect("a claim follows a discard");
    let cost = |choice: &&Move| match **choice {
        Move::Win => (0, 0),
        Move::Discard(tile) => (hand.without(tile, 1).missing(), promise(player, tile)),
        // Other things being equal, a kong earns a draw and a pong only ties tiles down.
        Move::Kong => (hand.without(offered(), 3).missing(), 0),
        Move::Pass => (hand.missing(), 1),
        Move::Pong => (hand.without(offered(), 2).missing(), 2),
    };
    *choices.iter().min_by_key(cost).expect("there is always a move")
}

/// How likely `tile` is to grow into a set: the tiles near it that are held or yet to be seen.
fn promise(player: &Player, tile: Tile) -> usize {
    let neighbours = [-2, -1, 1, 2].into_iter().filter_map(|step| tile.neighbour(step));
    let worth = |near: Tile| {
        let seen = player.discards.iter().chain(player.open.iter().flatten());
        4 - seen.filter(|&&seen| seen == near).count() + 4 * player.hand.count(near)
    };
    2 * worth(tile) + neighbours.map(worth).sum::<usize>()
}
