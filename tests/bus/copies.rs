//! A copy passes over the timers that it holds already, and over no others.

use std::cell::Cell;
use std::time::Duration;

use tickbus::{Bus, Letter, Snapshot, Topic};

const FRAME: Duration = Duration::from_millis(16);
const NEWS: Topic = Topic::new(1);

thread_local! {
    static CLONES: Cell<usize> = const { Cell::new(0) };
    /// How many more clones succeed.
    static FUSE: Cell<usize> = const { Cell::new(usize::MAX) };
}

#[derive(Debug, PartialEq, Hash)]
struct Boxed(Box<u32>);

impl Clone for Boxed {
    fn clone(&self) -> Self {
        FUSE.set(FUSE.get().checked_sub(1).expect("the clone succeeds"));
        CLONES.set(CLONES.get() + 1);
        Self(self.0.clone())
    }
}

#[test]
fn futures_that_differ_only_in_their_messages_are_never_mixed_up() {
    for seed in 0..8 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut bus = Bus::<Boxed>::new();
        let turns = bus.add_clock();
        let mut ring = [(); 5].map(|()| (bus.snapshot(), bus.checksum()));
        for _ in 0..250 {
            // Every future gives its timers the same ids, due times and places.
            let number = bus.frame() as u32;
            let mut letter = || Letter::new(NEWS, Boxed(rng.u32(..).into()));
            bus.post(letter().after(FRAME * (1 + number % 7)));
            bus.post(letter().after(turns.units(9)));
            bus.post(letter().every(FRAME * 2).times(5));
            bus.advance(turns, 1);
            bus.drain(FRAME);
            let (saved, checksum) = &mut ring[rng.usize(..5)];
            if rng.u8(..4) == 0 {
                bus.restore(saved);
            } else {
                bus.snapshot_into(saved);
                *checksum = bus.checksum();
            }
            assert_eq!([bus.checksum(), saved.checksum()], [*checksum; 2], "seed {seed}");
        }
    }
}

#[test]
fn a_snapshot_clones_only_the_messages_of_new_timers() {
    let mut bus = Bus::<Boxed>::new();
    let set = |bus: &mut Bus<Boxed>| {
        (1..=100).for_each(|tick| _ = bus.send_after(FRAME * tick, NEWS, Boxed(tick.into())));
    };
    (0..10).for_each(|_| set(&mut bus));
    let mut ring = [(); 8].map(|()| bus.snapshot());
    for (frames, saved) in (1..).zip(&mut ring) {
        set(&mut bus);
        CLONES.set(0);
        bus.snapshot_into(saved);
        assert_eq!(CLONES.get(), 100 * frames);
    }
    bus.restore(&ring[0]);
    assert_eq!((CLONES.get(), bus.pending_timers()), (800, 1_100));
}

#[test]
fn a_snapshot_whose_clone_from_panicked_can_be_overwritten() {
    let future = |message: u32| {
        let mut bus = Bus::<Boxed>::new();
        (0..100).for_each(|_| _ = bus.send_after(FRAME * 9, NEWS, Boxed(message.into())));
        bus.snapshot()
    };
    let sources: [Snapshot<Boxed>; 2] = [future(1), future(2)];
    for source in &sources {
        let mut target = sources[0].clone();
        FUSE.set(40);
        let copy = std::panic::AssertUnwindSafe(|| target.clone_from(&sources[1]));
        assert!(std::panic::catch_unwind(copy).is_err());
        FUSE.set(usize::MAX);
        target.clone_from(source);
        assert_eq!(target.checksum(), source.checksum());
    }
}
