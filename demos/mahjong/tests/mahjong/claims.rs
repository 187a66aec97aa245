use std::time::Duration;

use mahjong::game::Game;
use mahjong::messages::{Move, Msg, News, PERSON, PLAYERS, Seat};
use tickbus::Dispatch;

use crate::{tile, tiles};

// What each hand can do with a discarded 5d.
const NOTHING: &str = "1b 4b 7b 1c 4c 7c 9d east south west north red green";
const PONG: &str = "5d 5d 1b 4b 7b 1c 4c 7c 9d east south west north";
const KONG: &str = "5d 5d 5d 1b 4b 7b 1c 4c 7c east south west north";
const WIN: &str = "4d 6d 1b 2b 3b 7b 8b 9b 1c 2c 3c white white";

const MINUTE: Duration = Duration::from_secs(60);

/// Four people, of whom `discarder` has just drawn a 5d and discarded it.
fn discarded(discarder: Seat, hands: [&str; 4], rest_of_wall: &str) -> Game {
    let wall = format!("{} {} 5d {rest_of_wall}", hands.join(" "), "1d ".repeat(discarder));
    let mut game = Game::new(tiles(&wall).collect(), &[0, 1, 2, 3], Dispatch::Parallel);
    for seat in 0..discarder {
        wait(&mut game, Duration::ZERO);
        play(&mut game, seat, Move::Discard(tile("1d")));
        wait(&mut game, MINUTE);
    }
    wait(&mut game, Duration::ZERO);
    play(&mut game, discarder, Move::Discard(tile("5d")));
    game
}

fn play(game: &mut Game, seat: Seat, choice: Move) -> Vec<News> {
    game.bus.send(PLAYERS[seat], Msg::Chose(choice));
    wait(game, Duration::ZERO)
}

fn wait(game: &mut Game, time: Duration) -> Vec<News> {
    game.bus.run_for(time);
    game.read_news().iter().map(|&(_, news)| news).collect()
}

#[test]
fn the_next_player_draws_after_exactly_two_seconds() {
    let mut game = discarded(0, [NOTHING; 4], "2d");
    assert_eq!(wait(&mut game, Duration::from_millis(1999)), []);
    assert_eq!(game.countdown(), Some(Duration::from_millis(1)));
    assert_eq!(wait(&mut game, Duration::from_millis(1)), [News::Drew(1)]);
}

#[test]
fn a_claim_cancels_the_next_draw() {
    let mut game = discarded(0, [NOTHING, NOTHING, PONG, NOTHING], "2d");
    assert_eq!(game.bus.pending_timers(), 1);
    assert_eq!(play(&mut game, 2, Move::Pong), [News::Ponged(2, tile("5d"))]);
    assert_eq!(game.bus.pending_timers(), 0);
    assert_eq!(wait(&mut game, MINUTE), []);
}

#[test]
fn play_goes_on_from_the_seat_that_claimed() {
    let mut game = discarded(0, [NOTHING, NOTHING, PONG, NOTHING], "2d");
    play(&mut game, 2, Move::Pong);
    play(&mut game, 2, Move::Discard(tile("east")));
    assert_eq!(wait(&mut game, MINUTE), [News::Drew(3)]);
}

#[test]
fn a_kong_earns_a_draw() {
    let mut game = discarded(0, [NOTHING, NOTHING, NOTHING, KONG], "2d");
    assert_eq!(play(&mut game, 3, Move::Kong), [News::Konged(3, tile("5d")), News::Drew(3)]);
    assert_eq!(game.player(3).drawn, Some(tile("2d")));
}

#[test]
fn a_win_beats_an_earlier_and_nearer_pong_or_kong() {
    for claim in [Move::Pong, Move::Kong] {
        let mut game = discarded(0, [NOTHING, KONG, NOTHING, WIN], "2d");
        assert_eq!(play(&mut game, 1, claim), []);
        assert_eq!(play(&mut game, 3, Move::Win)[0], News::Won(3, Some(tile("5d"))));
    }
}

#[test]
fn of_two_wins_the_nearest_seat_after_the_discarder_gets_the_tile() {
    for order in [[0, 3], [3, 0]] {
        let mut game = discarded(2, [WIN, NOTHING, NOTHING, WIN], "2d");
        assert_eq!(play(&mut game, order[0], Move::Win), []);
        assert_eq!(play(&mut game, order[1], Move::Win)[0], News::Won(3, Some(tile("5d"))));
    }
}

#[test]
fn the_table_waits_while_a_person_has_a_claim_to_decide() {
    for (answer, news) in [(Move::Pass, News::Drew(2)), (Move::Pong, News::Ponged(0, tile("5d")))] {
        let mut game = discarded(1, [PONG, NOTHING, NOTHING, NOTHING], "2d");
        assert_eq!(wait(&mut game, MINUTE), []);
        assert_eq!(play(&mut game, PERSON, answer), [news]);
    }
}

#[test]
fn a_quick_pass_does_not_hurry_the_draw() {
    let mut game = discarded(1, [PONG, NOTHING, NOTHING, NOTHING], "2d");
    assert_eq!(play(&mut game, PERSON, Move::Pass), []);
    assert_eq!(game.countdown(), Some(Duration::from_secs(2)));
}

#[test]
fn a_move_that_the_hand_does_not_allow_changes_nothing() {
    let mut game = discarded(1, [PONG, NOTHING, NOTHING, NOTHING], "2d");
    for choice in [Move::Win, Move::Kong, Move::Discard(tile("5d"))] {
        assert_eq!(play(&mut game, PERSON, choice), []);
    }
    assert_eq!(game.player(PERSON).choices, [Move::Pong, Move::Pass]);
}

#[test]
fn a_drawn_tile_can_win() {
    let mut game = discarded(0, [NOTHING, WIN, NOTHING, NOTHING], "5d");
    play(&mut game, 1, Move::Pass);
    wait(&mut game, MINUTE);
    assert_eq!(play(&mut game, 1, Move::Win)[0], News::Won(1, None));
    assert!(game.is_over());
}

#[test]
fn an_empty_wall_ends_the_game_in_a_draw() {
    let mut game = discarded(0, [NOTHING; 4], "");
    assert_eq!(wait(&mut game, MINUTE), [News::WallEmpty]);
    assert!(game.is_over());
}
