//! Seeded runs of the programs with long storms that the `ordering` fuzz target explores.

use crate::heap::Watch;
use crate::model::{Mode, Reached, storms};

#[test]
fn random_storms_keep_to_the_bound_and_are_the_same_in_every_mode() {
    let heap = Watch::start();
    let factor: u64 =
        std::env::var("TICKBUS_SEEDS").map_or(1, |n| n.parse().expect("TICKBUS_SEEDS is a number"));
    let mut reached = Reached::new();
    for (seed, &mode) in (0..96 * factor).zip(Mode::OTHERS.iter().cycle()) {
        println!("seed {seed}");
        let mut bytes = [0; 1000];
        fastrand::Rng::with_seed(seed).fill(&mut bytes);
        reached.extend(storms::check(&bytes, mode, |call| heap.peak(call)));
    }
    // A bus that kept the messages of these storms would have passed the bound.
    assert_eq!(reached, Reached::from(["requests", "sends"]));
}
