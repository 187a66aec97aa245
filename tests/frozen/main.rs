//! Freezes a producer at random instructions, and checks that a drain finishes before it thaws.
//!
//! It has no test harness, because it must choose the thread that its signal goes to.

#[cfg(unix)]
mod freezer;
#[cfg(unix)]
mod subjects;

#[cfg(unix)]
fn main() {
    let has = |flag| std::env::args().any(|argument| argument == flag);
    // Test runners such as nextest ask for a list first.
    match (has("--list"), has("--ignored")) {
        (_, true) => {}
        (true, _) => println!("drains_finish_while_a_producer_is_frozen: test"),
        _ => subjects::drains_finish_while_a_producer_is_frozen(),
    }
}

#[cfg(not(unix))]
fn main() {}
