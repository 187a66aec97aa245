//! What pending timers take.

use super::*;

#[test]
fn a_pending_timer_takes_at_most_64_bytes_beyond_its_payload() {
    let mut game = Game::new();
    let mut rng = fastrand::Rng::with_seed(1);
    // At every size over more than a doubling, since buffers that double are half empty at some.
    for step in 1..=25 {
        for id in game.targets(10_000) {
            game.bus.send_after(MINUTE.mul_f64(rng.f64()) + FRAME, id, PLAIN);
        }
        game.bus.drain(Duration::ZERO);
        let timers = game.bus.pending_timers();
        assert_eq!(timers, step * 10_000);
        let each = game.heap.bytes() as usize / timers - size_of::<Message>();
        assert!(timers < 100_000 || each <= 64, "{each} bytes for each of {timers} timers");
    }
}

#[test]
fn a_few_large_timers_take_little_and_give_it_back() {
    let heap = Watch::start();
    let mut bus: Bus<[u8; 512]> = Bus::new();
    let id = bus.add(());
    (1..=250).for_each(|n| _ = bus.send_after(FRAME * n * n / 8, id, [0; 512]));
    assert!(heap.bytes() < 512 << 10, "{} bytes", heap.bytes());
    bus.drain(MINUTE * 10);
    (0..300).for_each(|_| _ = bus.drain(FRAME));
    assert!(heap.bytes() < 256 << 10, "{} bytes", heap.bytes());
}

#[test]
fn a_clock_with_one_timer_takes_little() {
    for period in [u64::MAX / 2, 0] {
        let mut game = Game::new();
        for id in game.targets(10_000) {
            let clock = game.bus.add_clock();
            game.bus.post(Letter::new(id, PLAIN).every(clock.units(period)));
        }
        game.bus.drain(FRAME);
        let each = game.heap.bytes() / 10_000;
        assert!(each < 800, "{each} bytes for each clock");
    }
}

#[test]
fn clocks_that_are_busy_in_turn_give_their_memory_back() {
    let mut game = Game::new();
    for _ in 0..100 {
        let clock = game.bus.add_clock();
        for id in game.targets(600) {
            game.bus.post(Letter::new(id, PLAIN).after(clock.units(1 << 62)));
        }
        game.bus.advance(clock, 1 << 62);
        game.deliver(600);
    }
    (0..300).for_each(|_| game.deliver(0));
    assert!(game.heap.bytes() < 512 << 10, "{} bytes", game.heap.bytes());
}

#[test]
fn a_unique_timer_takes_at_most_64_bytes_beyond_its_payload() {
    let mut game = Game::new();
    for (n, id) in (0..).zip(game.targets(250_000)) {
        game.bus.post(Letter::new(id, Message::Relay(n)).after(FRAME * n / 16).unique());
    }
    let each = game.heap.bytes() as usize / game.bus.pending_timers() - size_of::<Message>();
    assert!(each <= 64, "{each} bytes");
}

#[cfg(feature = "serde")]
#[test]
fn a_file_of_many_clocks_loads_into_memory_in_proportion() {
    let heap = Watch::start();
    let mut bus: Bus<u8> = Bus::new();
    for _ in 0..10_000 {
        let clock = bus.add_clock();
        bus.post(Letter::new(NEWS, 0).after(clock.units(1 << 62)));
    }
    let file = postcard::to_allocvec(&bus.snapshot()).unwrap();
    let before = heap.bytes();
    let _loaded: tickbus::Snapshot<u8> = postcard::from_bytes(&file).unwrap();
    let taken = (heap.bytes() - before) as usize;
    assert!(taken < 20 * file.len(), "{taken} bytes for a file of {}", file.len());
}
