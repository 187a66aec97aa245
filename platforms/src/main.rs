//! One seeded scenario over the whole API, whose transcript must be the same on every platform.
//! `scripts/platforms.sh` runs it, and compares.
//!
//! | Arguments | Output |
//! |---|---|
//! | `play THREADS` | The whole transcript. See [`threads`] for the choices. |
//! | `save GAME FORMAT` | The file that the game saves half way |
//! | `open GAME FORMAT` | The transcript of the second half, from such a file on standard input |
//!
//! To cover a new call, add an arm to [`owner`] or [`producers`], a setting to [`scenario`]'s
//! `new_game`, or a value to its `Run::frame`.

mod edges;
mod events;
mod frame_loop;
mod game;
mod listeners;
mod owner;
mod producers;
mod scenario;
mod threads;
#[cfg(target_family = "wasm")]
mod wasm;

use std::io::{self, Read, Write};

use events::Siege;
use game::{Game, Log};
use listeners::Village;
use scenario::{Format, first_half, second_half};
use threads::Threads;

fn main() -> io::Result<()> {
    let words: Vec<String> = std::env::args().skip(1).collect();
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    let mut file = Vec::new();
    if words.first() == Some(&"open") {
        io::stdin().read_to_end(&mut file)?;
    }
    io::stdout().write_all(&answer(&words, &file))
}

fn answer(words: &[&str], file: &[u8]) -> Vec<u8> {
    match *words {
        ["play", threads] => {
            let (threads, mut log) = (Threads::named(threads), Log::default());
            play::<Village>(&threads, &mut log);
            play::<Siege>(&threads, &mut log);
            frame_loop::run(&threads, &mut log);
            log.into_bytes()
        }
        [verb, Village::NAME, format] => use_file::<Village>(verb, Format::named(format), file),
        [verb, Siege::NAME, format] => use_file::<Siege>(verb, Format::named(format), file),
        _ => panic!("expected `play THREADS`, `save GAME FORMAT` or `open GAME FORMAT`"),
    }
}

fn play<G: Game>(threads: &Threads, log: &mut Log) {
    let save = first_half::<G>(threads, log);
    second_half::<G>(threads, save, log);
    edges::run::<G>(threads, log);
}

fn use_file<G: Game>(verb: &str, format: Format, file: &[u8]) -> Vec<u8> {
    let (threads, mut log) = (Threads::named("parallel"), Log::default());
    match verb {
        "save" => format.write(&first_half::<G>(&threads, &mut log)),
        "open" => {
            second_half::<G>(&threads, G::open(format, file), &mut log);
            log.into_bytes()
        }
        _ => panic!("expected `save` or `open`, not `{verb}`"),
    }
}
