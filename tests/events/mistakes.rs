//! Common mistakes get a message that names the cause.

use std::env;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use tickbus::Letter;
use tickbus::events::{AnyMessage, Message};

use crate::game::*;

const PRELUDE: &str = "
    use tickbus::events::*;
    struct Hit;
    struct Undeclared;
    message!(Hit = \"hit\");
    fn main() { let mut events = Events::<Vec<u32>>::new();
";

/// The compiler's errors for a `main` that ends with `code`, or `None` if it compiles.
fn errors_with(library: &Path, code: &str) -> Option<String> {
    let mut rustc = Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()))
        .args(["-", "--edition=2024", "--emit=metadata=-", "--color=never", "-Awarnings"])
        .arg(format!("--extern=tickbus={}", library.display()))
        .arg(format!("-Ldependency={}", library.parent().unwrap().display()))
        .current_dir(env!("CARGO_TARGET_TMPDIR"))
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .expect("rustc is on the path");
    write!(rustc.stdin.take().unwrap(), "{PRELUDE}{code}\n}}").unwrap();
    let output = rustc.wait_with_output().unwrap();
    (!output.status.success()).then(|| String::from_utf8_lossy(&output.stderr).into_owned())
}

/// The newest build of the library beside this test with which correct code compiles.
static LIBRARY: LazyLock<PathBuf> = LazyLock::new(|| {
    let files = env::current_exe().unwrap().parent().unwrap().read_dir().unwrap();
    let mut builds: Vec<_> = files.map(|file| file.unwrap().path()).collect();
    builds.retain(|path| {
        let name = path.file_name().unwrap().to_string_lossy();
        name.starts_with("libtickbus-") && name.ends_with(".rlib")
    });
    builds.sort_by_key(|path| path.metadata().and_then(|data| data.modified()).ok());
    let correct = "events.each::<&mut u32>().on(|_: &Hit, _, cx| cx.send(0, Hit));";
    builds.into_iter().rfind(|path| errors_with(path, correct).is_none()).expect("it was built")
});

/// The `parts` are this crate's own words, type names and error codes, which compilers keep.
#[track_caller]
fn assert_refused(code: &str, parts: &[&str]) {
    assert_names(&errors_with(&LIBRARY, code).expect("it compiled"), parts);
}

#[test]
fn an_undeclared_type_is_told_how_to_be_declared() {
    let advice = ["`Undeclared` is not declared as a message", "message!(Undeclared = "];
    assert_refused("events.publish(Undeclared);", &advice);
    assert_refused("events.send(0, Undeclared);", &["E0277", "`Undeclared`", "Message"]);
    assert_refused("events.on(|_: &Undeclared, _, _| {});", &advice);
}

#[test]
fn a_wrong_handler_is_told_what_is_expected() {
    assert_refused("events.on(|_: &Hit, _, _| 5_u8);", &["must return `()` or `bool`, not `u8`"]);
    assert_refused("events.on(|_: &Hit, _| {});", &["E0593", "3 arguments"]);
    assert_refused("events.on(|_: Hit, _, _| {});", &["E0631", "Context<"]);
    assert_refused("events.on(|_: &Hit, _: &mut u8, _| {});", &["E0631", "Vec<u32>"]);
    assert_refused("events.intercept(0, |_: &mut Hit, _, _| true);", &["`Flow`"]);
    assert_refused("events.each::<&mut String>();", &["Table>::Row", "String"]);
    assert_refused("events.each::<u32>();", &["cannot lend `u32`"]);
}

#[test]
fn a_wrong_address_is_told_that_it_is_no_entity() {
    assert_refused("events.send(\"orc\", Hit);", &["Engine>::Entity", "&str"]);
}

#[test]
fn a_feature_that_meets_a_type_without_its_trait_names_both() {
    let (mut events, (mut town, [orc])) = (game(serial()), Town::with());
    let names = |error: String, needed| assert_names(&error, &["test/bare", "::Bare`", needed]);
    let letter = || Letter::new(orc, AnyMessage::from(Bare)).after(SECOND);
    events.post(letter());
    names(panic_of(|| events.checksum()), "`Hash`");
    names(panic_of(|| events.snapshot()), "`Clone`");
    names(panic_of(|| events.start_recording()), "`Clone`");
    names(
        panic_of(|| (events.post(letter().unique()), events.drain(NOW, &mut town))),
        "`PartialEq`",
    );

    let repeat = events.post(letter().every(SECOND)).unwrap();
    names(panic_of(|| events.drain(SECOND, &mut town)), "`Clone`");
    assert!(events.cancel(repeat));

    let inbox = events.add_inbox();
    events.subscribe_inbox(inbox, Bare::TOPIC);
    events.publish(Bare);
    names(panic_of(|| events.drain(NOW, &mut town)), "`Clone`");

    events.send(orc, Hit(1));
    assert_eq!(events.drain(NOW, &mut town).delivered, 1, "the bus still works");
}

#[test]
fn asking_for_the_receiver_of_a_published_message_says_why_there_is_none() {
    let mut events = Game::new();
    events.on(|_: &Bare, _, cx| _ = cx.me());
    events.publish(Bare);
    assert_names(&panic_of(|| events.drain(NOW, &mut Town::default())), &["`me`", "topic"]);
}
