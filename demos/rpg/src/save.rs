//! Save files: the game as JSON, with its checksum.

use std::fs::{self, File};
use std::io::{BufReader, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use atomic_write_file::AtomicWriteFile;
use encoding_rs_io::DecodeReaderBytes;
use serde::{Deserialize, Serialize};
use tickbus_hecs::SnapshotFile;

use crate::game::Game;

#[derive(Serialize, Deserialize)]
struct Save<State> {
    /// As text, since some JSON tools round large numbers.
    checksum: String,
    state: State,
}

/// An older file stays whole until the new one is complete.
pub fn write(game: &mut Game, path: &Path) -> Result<()> {
    let mut write = || {
        // The new file is renamed over the old, which must not happen to a device or a pipe.
        ensure!(fs::metadata(path).map_or(true, |old| old.is_file()), "it is not a regular file");
        let state = game.components.snapshot(&mut game.world, &game.events);
        let json = serde_json::to_vec(&Save { checksum: checksum(game), state })?;
        let mut file = AtomicWriteFile::open(path)?;
        file.write_all(&json)?;
        Ok(file.commit()?)
    };
    write().with_context(|| format!("cannot save to {}", path.display()))
}

pub fn read(game: &mut Game, path: &Path) -> Result<()> {
    let mut read = || {
        let file = File::open(path)?;
        ensure!(!file.metadata()?.is_dir(), "it is a directory");
        // An editor may have added a byte order mark.
        let text = DecodeReaderBytes::new(file);
        let save: Save<SnapshotFile> = serde_json::from_reader(BufReader::new(text))
            .context("it is damaged, or is not a saved game")?;
        let snapshot = game.components.read(save.state, game.events.loader())?;
        snapshot.restore(&mut game.world, &mut game.events);
        ensure!(checksum(game) == save.checksum, "it is damaged: its checksum does not match");
        Ok(())
    };
    read().with_context(|| format!("cannot load {}", path.display()))
}

fn checksum(game: &Game) -> String {
    format!("{:016x}", game.checksum())
}
