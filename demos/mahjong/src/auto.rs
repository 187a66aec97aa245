//! Games among four computer players, in simulated time.

use std::io::{self, Write};
use std::time::Duration;

use mahjong::game::{Game, shuffled};
use mahjong::messages::News;
use tickbus::Dispatch;

pub fn play(games: u64, mut rng: fastrand::Rng, dispatch: Dispatch) -> io::Result<()> {
    let (mut wins, mut draws, mut pongs, mut kongs) = (0u64, 0u64, 0u64, 0u64);
    let mut checksum = 0u64;
    for _ in 0..games {
        let mut game = Game::new(shuffled(&mut rng), &[], dispatch);
        // Time jumps from one timer to the next. No game lasts an hour.
        game.bus.run_for(Duration::from_secs(3600));
        // Taken while the inbox still holds the news, so that it covers every move and its time.
        checksum = checksum.rotate_left(1).wrapping_add(game.bus.checksum());
        for (_, news) in game.read_news() {
            match news {
                News::Won(..) => wins += 1,
                News::WallEmpty => draws += 1,
                News::Ponged(..) => pongs += 1,
                News::Konged(..) => kongs += 1,
                _ => {}
            }
        }
    }
    let mut out = io::stdout();
    writeln!(out, "games: {games}\nwins: {wins}\ndraws: {draws}")?;
    writeln!(out, "pongs: {pongs}\nkongs: {kongs}\nchecksum: {checksum:016x}")
}
