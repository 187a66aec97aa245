//! What `reserve_timers` does ahead, and that it changes no result.

use super::*;

const COUNT: usize = 30_000;

type Kind = fn(Letter<Message>, ListenerId, u64) -> Letter<Message>;

const KINDS: [Kind; 8] = [
    |letter, _, _| letter,
    |letter, _, _| letter.every(MINUTE),
    |letter, _, serial| letter.keep_latest(Key::new(serial)),
    |letter, _, _| letter.unique(),
    |letter, _, _| letter.unique_within(MINUTE),
    |letter, _, _| letter.unique_hashed(),
    |letter, to, _| letter.owned_by(to),
    |letter, _, _| letter.every(MINUTE).times(3),
];

fn letter(game: &Game, kind: Kind, serial: usize) -> Letter<Message> {
    let (to, serial) = (game.ids[serial % game.ids.len()], serial as u64);
    let delay = FRAME * (serial * 7_919 % 3_600 + 400) as u32;
    kind(Letter::new(to, Message::Plain([serial, 0])).after(delay), to, serial)
}

/// Sets plain timers, and then a few of this kind, which it cancels.
fn fill(game: &mut Game, kind: Kind) {
    for serial in 0..COUNT - 100 {
        game.bus.post(letter(game, KINDS[0], serial));
    }
    for serial in COUNT - 100..COUNT {
        let timer = game.bus.post(letter(game, kind, serial)).unwrap();
        assert!(serial % 2 == 0 || game.bus.cancel(timer));
    }
}

#[test]
fn reserved_timers_of_each_kind_take_no_more_memory_even_after_a_calm() {
    for (number, kind) in KINDS.into_iter().enumerate() {
        let mut game = Game::new();
        game.bus.reserve_timers(COUNT, &letter(&game, kind, 0));
        let reserved = game.heap.bytes();
        (0..300).for_each(|_| _ = game.bus.drain(FRAME));
        assert!(game.heap.bytes() > reserved - 1024, "kind {number} gave its room back");
        fill(&mut game, kind);
        // Only the wheel's levels are new.
        let grown = game.heap.bytes() - reserved;
        assert!(grown < 16 << 10, "kind {number} took {grown} bytes more");
    }
}

#[test]
fn a_reserve_at_any_moment_changes_no_result() {
    for kind in KINDS {
        let play = |reserves: bool| {
            let mut game = Game::new();
            for serial in 0..2_000 {
                if reserves && serial % 500 == 250 {
                    game.bus.reserve_timers(serial * serial / 200, &letter(&game, kind, 0));
                }
                let timer = game.bus.post(letter(&game, kind, serial % 1_500)).unwrap();
                if serial % 7 == 0 {
                    game.bus.cancel(timer);
                }
            }
            let timers = format!("{:?}", game.bus.timers());
            (timers, game.bus.drain(MINUTE * 2))
        };
        assert_eq!(play(true), play(false));
    }
}

#[test]
fn a_reserve_is_cut_to_the_limit_on_timers() {
    let mut game = Game::with(Bus::builder().max_timers(1_000).build());
    game.bus.reserve_timers(usize::MAX, &letter(&game, KINDS[0], 0));
    assert!(game.heap.bytes() < 2 << 20, "{} bytes", game.heap.bytes());
}
