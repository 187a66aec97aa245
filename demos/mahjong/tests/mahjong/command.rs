use std::io::Write;
use std::process::{Command, Output, Stdio};

use mahjong::game::shuffled;

fn run(arguments: &str, input: &[u8]) -> Output {
    let mut child = Command::new(env!("CARGO_BIN_EXE_mahjong"))
        .args(arguments.split_whitespace())
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    child.stdin.take().unwrap().write_all(input).unwrap();
    child.wait_with_output().unwrap()
}

fn printed(arguments: &str, input: &[u8]) -> String {
    let output = run(arguments, input);
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn serial_and_parallel_dispatch_print_the_same() {
    let serial = printed("--auto --games 10 --seed 7 --dispatch serial", b"");
    assert_eq!(serial, printed("--auto --games 10 --seed 7 --dispatch parallel", b""));

    let field = |text: &str, name: &str| {
        text.lines().find_map(|line| line.strip_prefix(name)).expect(name).to_owned()
    };
    let count = |name| field(&serial, name).parse::<u32>().unwrap();
    assert_eq!(count("wins: ") + count("draws: "), 10);
    assert!(count("pongs: ") > count("kongs: "));
    let other = printed("--auto --games 10 --seed 8", b"");
    assert_ne!(field(&serial, "checksum: "), field(&other, "checksum: "));
}

#[test]
fn end_of_input_quits_cleanly() {
    assert!(printed("--terminal", b"").ends_with("Goodbye.\n"));
}

#[test]
fn a_mistyped_move_asks_again() {
    let text = printed("--terminal --seed 1", b"10d\npong\n\n\xff\x1b[2J\n");
    assert_eq!(text.matches("Discard which tile?").count(), 5);
    assert!(text.contains("\"10d\" is not a move"));
    assert!(!text.contains("discarded") && !text.contains('\x1b'));
}

#[test]
fn a_move_may_have_any_case_spaces_and_line_ending() {
    let held = shuffled(&mut fastrand::Rng::with_seed(1))[0].to_string();
    let (first, rest) = held.split_at(1);
    for line in [format!(" {first} {rest}\t\r\n").to_uppercase(), held.clone()] {
        let text = printed("--terminal --seed 1", line.as_bytes());
        assert!(text.contains(&format!("You discarded {held}\n")), "{text}");
    }
}

#[test]
fn a_bad_flag_gets_an_error_that_names_it() {
    for (arguments, named) in [
        ("--colour", "--colour"),
        ("--auto --games", "--games"),
        ("--auto --games 0", "--games"),
        ("--games 3", "--games needs --auto"),
        ("--seed -1", "--seed"),
        ("--dispatch fast", "--dispatch needs serial, parallel or auto, not \"fast\""),
        ("--auto=yes", "--auto"),
        ("stray", "stray"),
    ] {
        let output = run(arguments, b"");
        let error = String::from_utf8(output.stderr).unwrap();
        assert!(!output.status.success() && output.stdout.is_empty(), "{arguments}");
        assert!(error.lines().next().unwrap().contains(named), "{error}");
    }
}
