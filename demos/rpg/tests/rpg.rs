//! The game as it is run from a shell.

use std::fs;
use std::process::{Command, Output};

use tempfile::TempDir;

/// A folder in which to run the game.
struct Shell(TempDir);

impl Shell {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn run(&self, flags: &str) -> Output {
        let mut command = Command::new(env!("CARGO_BIN_EXE_rpg"));
        command.current_dir(&self.0).args(flags.split_whitespace()).output().unwrap()
    }

    /// All that the game prints, which ends with the checksum.
    fn account(&self, flags: &str) -> String {
        let output = self.run(flags);
        assert!(output.status.success(), "{flags}: {}", String::from_utf8_lossy(&output.stderr));
        let text = String::from_utf8(output.stdout).unwrap();
        let checksum = text.lines().last().unwrap().strip_prefix("checksum ").unwrap();
        assert!(u64::from_str_radix(checksum, 16).is_ok(), "{checksum}");
        text
    }

    fn assert_fails(&self, flags: &str, cause: &str) {
        let output = self.run(flags);
        let error = String::from_utf8(output.stderr).unwrap();
        assert!(matches!(output.status.code(), Some(1 | 2)), "{flags}: {error}");
        assert!(error.contains(cause) && output.stdout.is_empty(), "{flags}: {error}");
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.0.path().join(name), text).unwrap();
    }
}

#[test]
fn every_dispatch_gives_the_same_fight_and_every_crate_has_a_part_in_it() {
    let shell = Shell::new();
    let serial = shell.account("--frames 400 --dispatch serial");
    for news in ["raiders march", "Quest done", "The sun goes dark", "The bell tolls"] {
        assert!(serial.contains(news), "{serial}");
    }
    assert_eq!(shell.account("--frames 400 --dispatch parallel"), serial);
    assert_eq!(shell.account("--frames 400 --dispatch auto"), serial);
}

#[test]
fn another_seed_or_one_more_frame_gives_another_checksum() {
    let shell = Shell::new();
    let [first, others @ ..] = ["--frames 9", "--frames 9 --seed 1", "--frames 10"]
        .map(|flags| shell.account(flags).lines().last().unwrap().to_owned());
    assert!(!others.contains(&first));
}

#[test]
fn rollback_changes_nothing_from_the_start_or_through_a_wave_and_an_eclipse() {
    let shell = Shell::new();
    assert_eq!(shell.account("--frames 5 --rollback 99"), shell.account("--frames 5"));
    shell.account("--frames 195 --save game");
    assert_eq!(
        shell.account("--load game --frames 265 --rollback 3 --dispatch parallel"),
        shell.account("--frames 265 --dispatch serial")
    );
}

#[test]
fn a_game_saved_and_loaded_on_the_way_ends_as_one_played_through() {
    let shell = Shell::new();
    shell.account("--seed 7 --frames 0 --save game");
    // Before a wave is ordered, with the reply in the queue, and with villagers cursed and slowed.
    for frame in [199, 200, 290] {
        let saved = shell.account(&format!("--load game --frames {frame} --save game"));
        assert_eq!(shell.account(&format!("--load game --frames {frame}")), saved);
    }
    assert_eq!(shell.account("--load game --frames 410"), shell.account("--seed 7 --frames 410"));
}

#[test]
fn each_wave_marches_in_the_frame_after_its_order_and_the_bell_tolls_once_in_10_seconds() {
    let account = Shell::new().account("--frames 420");
    let times = |news| -> Vec<f32> {
        let lines = account.lines().filter(|line| line.contains(news));
        lines.map(|line| line.split_whitespace().next().unwrap().parse().unwrap()).collect()
    };
    // Frames are 0.05 s apart, and the account rounds to a tenth.
    assert_eq!(times("raiders march"), [0.1, 10.1, 20.0], "{account}");
    let [first, second] = times("The bell tolls")[..] else { panic!("{account}") };
    assert!(second - first > 9.9, "{account}");
}

#[test]
fn a_loaded_game_keeps_its_seed_and_says_so() {
    let shell = Shell::new();
    shell.account("--seed 7 --frames 0 --save game");
    let output = shell.run("--seed 8 --frames 1 --load game");
    assert_eq!(output.stdout, shell.account("--seed 7 --frames 1").as_bytes());
    assert!(String::from_utf8(output.stderr).unwrap().contains("has the seed 7"));
}

#[test]
fn a_save_that_an_editor_has_written_again_loads() {
    let shell = Shell::new();
    let account = shell.account("--frames 2 --save game");
    let text = format!("\u{feff}{}\r\n", shell.read("game"));
    let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [text.as_bytes(), &utf16] {
        fs::write(shell.0.path().join("game"), bytes).unwrap();
        assert_eq!(shell.account("--load game --frames 2"), account);
    }
}

#[test]
fn a_bad_flag_is_named() {
    let shell = Shell::new();
    shell.assert_fails("--frames many", "'many' for '--frames");
    shell.assert_fails("--rollback -1", "'-1' for '--rollback");
    shell.assert_fails("--dispatch fast", "auto, serial, parallel");
    shell.assert_fails("--seed", "'--seed");
    shell.assert_fails("--speed 2", "'--speed'");
    shell.account("--frames 3 --save game");
    shell.assert_fails("--load game --frames 2", "at frame 3, which is past --frames 2");
}

#[test]
fn a_missing_or_damaged_save_is_an_error_that_names_the_cause() {
    let shell = Shell::new();
    shell.assert_fails("--load nothing", "cannot load nothing: ");
    shell.assert_fails("--load .", "it is a directory");

    shell.account("--frames 2 --save game");
    let good = shell.read("game");
    for (bad, cause) in [
        ("", "not a saved game"),
        ("{}", "not a saved game"),
        (&good[..good.len() / 2], "it is damaged"),
        (&good.replacen("left:60", "left:61", 1), "its checksum does not match"),
        (&good.replacen("combat/shield", "combat/buckler", 1), "\"combat/buckler\""),
        (&good.replacen("combat/turn", "combat/dance", 1), "\"combat/dance\""),
    ] {
        shell.write("bad", bad);
        shell.assert_fails("--load bad", cause);
    }
}

#[test]
fn a_save_that_cannot_be_written_is_an_error() {
    let shell = Shell::new();
    shell.assert_fails("--frames 0 --save nowhere/game", "cannot save to nowhere/game: ");
    shell.assert_fails("--frames 0 --save .", "not a regular file");
}

#[cfg(unix)]
#[test]
fn a_save_that_stops_half_way_leaves_the_old_file() {
    let shell = Shell::new();
    shell.write("game", "the old save");
    // The limit on a file's size stands in for a full disk.
    let script = "trap '' XFSZ; ulimit -f 8; exec \"$0\" --frames 1 --save game";
    let mut command = Command::new("sh");
    command.current_dir(&shell.0).args(["-c", script, env!("CARGO_BIN_EXE_rpg")]);
    let error = String::from_utf8(command.output().unwrap().stderr).unwrap();
    assert!(error.contains("cannot save to game"), "{error}");
    assert_eq!(shell.read("game"), "the old save");
    assert_eq!(fs::read_dir(&shell.0).unwrap().count(), 1);
}
