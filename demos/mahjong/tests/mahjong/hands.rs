use mahjong::tiles::Hand;

fn missing(names: &str) -> usize {
    crate::tiles(names).collect::<Hand>().missing()
}

#[test]
fn four_sets_and_a_pair_win() {
    assert_eq!(missing("1d 2d 3d 7b 8b 9b 5c 5c 5c red red red east east"), 0);
    assert_eq!(missing("1d 1d 2d 2d 3d 3d 3d 3d 4d 4d 4d 9c 9c 9c"), 0);
    assert_eq!(missing("1d 2d 3d 7b 8b 9b 5c 5c 5c red red red east west"), 1);
}

#[test]
fn open_sets_need_not_be_in_the_hand() {
    assert_eq!(missing("4b 5b 6b white white"), 0);
    assert_eq!(missing("white white"), 0);
    assert_eq!(missing("white red"), 1);
}

#[test]
fn the_nine_gates_win_with_any_tile_of_their_suit() {
    for number in 1..=9 {
        let hand = format!("1b 1b 1b 2b 3b 4b 5b 6b 7b 8b 9b 9b 9b {number}b");
        assert_eq!(missing(&hand), 0, "{hand}");
    }
}

#[test]
fn a_run_stays_within_one_suit() {
    for run in ["8d 9d 1b", "9d 1d 2d", "8c 9c east", "east south west", "red green white"] {
        assert_ne!(missing(&format!("{run} 5b 5b")), 0, "{run}");
    }
}

#[test]
fn seven_pairs_do_not_win() {
    assert_eq!(missing("1d 1d 4d 4d 7d 7d 1b 1b 4b 4b 7b 7b red red"), 4);
}
