use std::time::Duration;

use fastrand::Rng;
use mahjong::game::{Actor, Game, shuffled};
use mahjong::messages::{News, PERSON, TABLE};
use mahjong::tiles::{Hand, Tile};
use tickbus::Dispatch;

/// Plays in uneven frames and calls `check` after each. In every other game a person plays too,
/// slowly and at random.
fn play(seed: u64, mut check: impl FnMut(&Game)) -> Game {
    let mut rng = Rng::with_seed(seed);
    let people: &[_] = if seed.is_multiple_of(2) { &[] } else { &[PERSON] };
    let mut game = Game::new(shuffled(&mut rng), people, Dispatch::Auto);
    while !game.is_over() {
        let report = game.bus.drain(Duration::from_millis(rng.u64(..500)));
        assert_eq!((report.unhandled, report.dead, report.held_over), (0, 0, 0), "seed {seed}");
        assert!(game.bus.now() < Duration::from_secs(3600), "seed {seed} is stuck");
        game.read_news();
        check(&game);
        if let Some(&choice) = rng.choice(&game.player(PERSON).choices)
            && rng.u8(..8) == 0
        {
            game.choose(choice);
        }
    }
    game
}

#[test]
fn no_tile_is_lost_or_doubled() {
    let all: Hand = Tile::kinds().flat_map(|tile| [tile; 4]).collect();
    assert_eq!(all.tiles().count(), 136);
    for seed in 0..20 {
        play(seed, |game| {
            let Some(Actor::Table(table)) = game.bus.get(TABLE) else { panic!("no table") };
            let hands: Vec<_> = (0..4).flat_map(|seat| game.player(seat).hand.tiles()).collect();
            // Each player keeps its own record of the open tiles, and each must be right.
            for player in (0..4).map(|seat| game.player(seat)) {
                let seen = player.open.iter().flatten().chain(&player.discards);
                let found: Hand = seen.chain(&hands).chain(&table.wall).copied().collect();
                assert_eq!(found, all, "seed {seed}");
                assert_eq!(player.wall, table.wall.len(), "seed {seed}");
            }
        });
    }
}

#[test]
fn no_unclaimed_discard_is_followed_by_a_draw_in_under_two_seconds() {
    let mut unclaimed = 0;
    for seed in 20..40 {
        for pair in play(seed, |_| {}).log.windows(2) {
            if let [(discarded, News::Discarded(from, _)), (drew, News::Drew(next))] = *pair {
                assert!(drew - discarded >= Duration::from_secs(2), "seed {seed}: {pair:?}");
                assert_eq!(next, (from + 1) % 4);
                unclaimed += 1;
            }
        }
    }
    assert!(unclaimed > 400);
}

#[test]
fn most_games_end_in_a_win_with_a_whole_hand() {
    let mut wins = 0;
    for seed in 40..60 {
        let game = play(seed, |_| {});
        if let Some(&(_, News::Showed(seat, hand))) = game.log.last() {
            let open_sets = game.player(seat).open[seat].chunk_by(Tile::eq).count();
            assert_eq!((hand.missing(), hand.tiles().count() + 3 * open_sets), (0, 14));
            wins += 1;
        }
    }
    assert!(wins > 15, "{wins} of 20");
}
