//! Freezes a producer or a receiver at random instructions, and checks that a drain finishes before
//! it thaws.
//!
//! It has no test harness, because it must choose the thread that its signal goes to.

#[cfg(unix)]
mod freezer;
#[cfg(unix)]
mod game;
#[cfg(unix)]
mod producers;
#[cfg(unix)]
mod receivers;

#[cfg(unix)]
fn main() {
    const NAME: &str = "drains_finish_while_a_producer_or_a_receiver_is_frozen";
    let has = |flag| std::env::args().any(|argument| argument == flag);
    let filter = std::env::args().nth(1).filter(|argument| !argument.starts_with('-'));
    if has("--ignored") || filter.is_some_and(|filter| !NAME.contains(&filter)) {
        return;
    }
    // Test runners such as nextest ask for a list first.
    if has("--list") {
        println!("{NAME}: test");
    } else {
        freezer::install();
        receivers::drains_finish_while_a_receiver_is_frozen();
        producers::drains_finish_while_a_producer_is_frozen();
    }
}

#[cfg(not(unix))]
fn main() {}
