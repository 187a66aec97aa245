//! What the bus allocates and gives back. It has a process of its own, for the counting allocator.

#[path = "../benches/support/heap.rs"]
mod heap;

use std::time::Duration;

use heap::Watch;
use tickbus::{Bus, Context, Dispatch, Key, Letter, Listener, ListenerId, TimerId, Topic};

const FRAME: Duration = Duration::from_millis(16);
const MINUTE: Duration = Duration::from_secs(60);
const MILLION: usize = 1_000_000;
const NEWS: Topic = Topic::named("news");

/// 24 bytes.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Message {
    Plain([u64; 2]),
    /// Passed on this many more times.
    Relay(u32),
    /// Answered with this many plain messages.
    Spray(usize),
    /// Restarts the listener's timeouts: one by id, one by key.
    Refresh,
}

const PLAIN: Message = Message::Plain([1, 2]);

#[derive(Clone, Default)]
struct Actor {
    timeout: Option<TimerId>,
}

impl Listener<Message> for Actor {
    fn on_message(&mut self, message: &Message, cx: &mut Context<'_, Message>) -> bool {
        let me = cx.me();
        match *message {
            Message::Plain(_) | Message::Relay(0) => {}
            Message::Relay(left) => cx.send(me, Message::Relay(left - 1)),
            Message::Spray(count) => (0..count).for_each(|_| cx.send(me, PLAIN)),
            Message::Refresh => {
                if let Some(old) = self.timeout.replace(cx.send_after(FRAME * 30, me, PLAIN)) {
                    cx.cancel(old);
                }
                cx.post(Letter::new(me, PLAIN).after(FRAME * 30).keep_latest(Key::new(1)));
            }
        }
        true
    }
}

type Actors = Bus<Message, Actor>;

/// A bus under watch. The watch is held from first to last, so that no other test is counted.
struct Game {
    bus: Actors,
    ids: [ListenerId; 16],
    heap: Watch,
}

impl Game {
    fn new() -> Self {
        Self::with(Bus::builder().dispatch(Dispatch::Serial).build())
    }

    fn with(mut bus: Actors) -> Self {
        let heap = Watch::start();
        let ids = std::array::from_fn(|_| bus.add(Actor::default()));
        Self { bus, ids, heap }
    }

    /// `count` addresses, going round the listeners.
    fn targets(&self, count: usize) -> impl Iterator<Item = ListenerId> + use<> {
        self.ids.into_iter().cycle().take(count)
    }

    /// Each frame calls `send` for every listener, and drains. Once warm, a frame must make `calls`
    /// handler calls for each listener, and no allocation.
    #[track_caller]
    fn stays_steady(mut self, calls: usize, mut send: impl FnMut(&mut Actors, ListenerId)) {
        // More than the 69 s in which the wheel's two finest levels go round once.
        const FRAMES: usize = 4_500;
        let mut frame = || {
            self.ids.iter().for_each(|&id| send(&mut self.bus, id));
            self.bus.drain(FRAME).delivered as usize
        };
        for _ in 0..FRAMES {
            frame();
        }
        let steady = || (0..FRAMES).for_each(|_| assert_eq!(frame(), calls * self.ids.len()));
        assert_eq!(self.heap.allocations(steady), 0, "allocations");
    }

    /// After 300 frames with no more than `trickle` in them, the bus must be small again.
    #[track_caller]
    fn shrinks(mut self, mut trickle: impl FnMut()) {
        for _ in 0..300 {
            trickle();
            self.bus.drain(FRAME);
        }
        let kept = self.heap.bytes();
        assert!(kept <= 4 << 20, "{kept} bytes are still held");
    }

    /// Drains a burst, which must make `calls` handler calls.
    #[track_caller]
    fn deliver(&mut self, calls: usize) {
        assert_eq!(self.bus.drain(FRAME).delivered, calls as u64);
    }
}

#[test]
fn the_watch_sees_allocations_and_their_size() {
    let heap = Watch::start();
    let mut block = Vec::<u8>::new();
    assert_eq!(heap.allocations(|| block.reserve_exact(8 << 20)), 1);
    assert!(heap.bytes() > 7 << 20);
    drop(std::hint::black_box(block));
    assert!(heap.bytes() < 1 << 20);
}

mod steady_frames_allocate_nothing {
    use super::*;

    #[test]
    fn with_owner_sends() {
        Game::new().stays_steady(1, |bus, id| bus.send(id, PLAIN));
    }

    #[test]
    fn with_producers() {
        let game = Game::new();
        let (mut own, shared) = (game.bus.producer(), game.bus.shared_producer());
        game.stays_steady(2, |_, id| {
            own.send(id, PLAIN).unwrap();
            shared.send(id, PLAIN).unwrap();
        });
    }

    #[test]
    fn with_batches() {
        let game = Game::new();
        let mut producer = game.bus.producer();
        game.stays_steady(4, |_, id| {
            let mut batch = producer.batch();
            (0..4).for_each(|_| batch.send(id, PLAIN).unwrap());
        });
    }

    #[test]
    fn with_timers() {
        Game::new().stays_steady(2, |bus, id| {
            bus.send_after(FRAME * 3, id, PLAIN);
            bus.send_after(FRAME * 200, id, PLAIN);
        });
    }

    #[test]
    fn with_repeats() {
        let mut game = Game::new();
        for id in game.ids {
            game.bus.send_every(FRAME / 2, id, PLAIN);
            // A hundred slow repeats, of which one is due in each frame.
            for first in 1..=100 {
                game.bus.post(Letter::new(id, PLAIN).every(FRAME * 100).after(FRAME * first));
            }
        }
        game.stays_steady(3, |_, _| {});
    }

    #[test]
    fn with_cancels() {
        let game = Game::new();
        let mut producer = game.bus.producer();
        game.stays_steady(0, |bus, id| {
            let timer = bus.send_after(FRAME * 200, id, PLAIN);
            assert!(bus.cancel(timer));
            let timer = producer.send_after(FRAME * 3, id, PLAIN).unwrap();
            producer.cancel(timer).unwrap();
        });
    }

    #[test]
    fn with_keys() {
        Game::new().stays_steady(1, |bus, id| {
            let letter = || Letter::new(id, PLAIN).keep_latest(Key::new(1));
            bus.post(letter());
            bus.post(letter());
            bus.post(letter().after(FRAME * 30));
        });
    }

    #[test]
    fn with_handlers_that_restart_their_timeouts() {
        Game::new().stays_steady(1, |bus, id| bus.send(id, Message::Refresh));
    }

    #[test]
    fn with_topics() {
        let mut game = Game::new();
        for id in &game.ids[..3] {
            game.bus.subscribe(*id, NEWS);
        }
        game.stays_steady(3, |bus, _| bus.send(NEWS, PLAIN));
    }

    #[test]
    fn with_inboxes() {
        let mut game = Game::new();
        let inbox = game.bus.add_inbox();
        game.bus.subscribe_inbox(inbox, NEWS);
        game.stays_steady(0, |bus, _| {
            let taken = [bus.take_mail(inbox), bus.take_mail(inbox)];
            assert!(bus.frame() == 0 || taken.iter().all(Option::is_some));
            bus.send(inbox, PLAIN);
            bus.send(NEWS, PLAIN);
        });
    }

    #[test]
    fn with_chains_of_handlers() {
        Game::new().stays_steady(5, |bus, id| bus.send(id, Message::Relay(4)));
    }
}

#[test]
fn a_warm_snapshot_and_restore_allocate_nothing() {
    let mut game = Game::new();
    let inbox = game.bus.add_inbox();
    for (serial, id) in (0..).zip(game.targets(1_000)) {
        let letter = || Letter::new(id, PLAIN).after(FRAME * (serial + 1));
        game.bus.post(letter());
        game.bus.post(letter().every(MINUTE));
        game.bus.post(letter().keep_first(Key::new(serial.into())));
        game.bus.subscribe(id, NEWS);
        game.bus.send(inbox, PLAIN);
    }
    game.bus.drain(FRAME);
    game.bus.send(NEWS, PLAIN);

    let Game { mut bus, heap, .. } = game;
    let mut snapshot = bus.snapshot();
    // With frames between the two, the restore has something to undo.
    let mut roll_back = || {
        let saving = heap.allocations(|| bus.snapshot_into(&mut snapshot));
        (0..8).for_each(|_| assert!(bus.drain(FRAME).delivered > 0));
        let restoring = heap.allocations(|| bus.restore(&snapshot));
        assert_eq!(bus.frame(), 1);
        (saving, restoring)
    };
    for _ in 0..4 {
        roll_back();
    }
    (0..20).for_each(|_| assert_eq!(roll_back(), (0, 0)));
}

#[test]
fn timers_that_are_set_and_rolled_back_in_every_frame_keep_their_store() {
    let mut game = Game::new();
    let (start, first) = (game.bus.snapshot(), game.ids[0]);
    let mut frames = || {
        for _ in 0..300 {
            (0..10_000).for_each(|_| _ = game.bus.send_after(FRAME * 2, first, PLAIN));
            game.bus.restore(&start);
            game.bus.drain(FRAME);
        }
    };
    frames();
    assert_eq!(game.heap.allocations(frames), 0);
}

#[test]
fn a_few_large_timers_take_little_and_give_it_back() {
    let heap = Watch::start();
    let mut bus: Bus<[u8; 512]> = Bus::new();
    let id = bus.add(());
    (1..=250).for_each(|n| _ = bus.send_after(FRAME * n * n / 8, id, [0; 512]));
    assert!(heap.bytes() < 512 << 10, "{} bytes", heap.bytes());
    bus.drain(MINUTE * 10);
    (0..300).for_each(|_| _ = bus.drain(FRAME));
    assert!(heap.bytes() < 256 << 10, "{} bytes", heap.bytes());
}

mod memory_returns_after_a_burst {
    use super::*;

    #[test]
    fn from_the_owner() {
        let mut game = Game::new();
        game.targets(MILLION).for_each(|id| game.bus.send(id, PLAIN));
        game.deliver(MILLION);
        game.shrinks(|| {});
    }

    #[test]
    fn from_a_producer_that_sends_again() {
        let mut game = Game::new();
        let (mut producer, first) = (game.bus.producer(), game.ids[0]);
        game.targets(MILLION).for_each(|id| producer.send(id, PLAIN).unwrap());
        game.deliver(MILLION);
        game.shrinks(|| producer.send(first, PLAIN).unwrap());
    }

    #[test]
    fn from_a_producer_that_is_dropped() {
        let mut game = Game::new();
        let mut producer = game.bus.producer();
        game.targets(MILLION).for_each(|id| producer.send(id, PLAIN).unwrap());
        drop(producer);
        game.deliver(MILLION);
        game.shrinks(|| {});
    }

    #[test]
    fn from_a_batch() {
        let mut game = Game::new();
        let (mut producer, first) = (game.bus.producer(), game.ids[0]);
        let mut batch = producer.batch();
        game.targets(MILLION).for_each(|id| batch.send(id, PLAIN).unwrap());
        drop(batch);
        game.deliver(MILLION);
        game.shrinks(|| producer.batch().send(first, PLAIN).unwrap());
    }

    fn from_handlers(dispatch: Dispatch) {
        let mut game = Game::with(Bus::builder().dispatch(dispatch).build());
        game.targets(1_000).for_each(|id| game.bus.send(id, Message::Spray(1_000)));
        game.deliver(1_000 + MILLION);
        game.shrinks(|| {});
    }

    #[test]
    fn from_handlers_in_a_serial_drain() {
        from_handlers(Dispatch::Serial);
    }

    #[test]
    fn from_handlers_in_a_parallel_drain() {
        from_handlers(Dispatch::Parallel);
    }

    #[test]
    fn into_an_inbox() {
        let mut game = Game::with(Bus::builder().max_mail(MILLION).build());
        let inbox = game.bus.add_inbox();
        (0..MILLION).for_each(|_| game.bus.send(inbox, PLAIN));
        game.deliver(0);
        assert_eq!(std::iter::from_fn(|| game.bus.take_mail(inbox)).count(), MILLION);
        game.shrinks(|| {});
    }

    #[test]
    fn of_cancelled_timers() {
        let mut game = Game::new();
        let targets = game.targets(3 * MILLION);
        let set =
            |(serial, id)| game.bus.send_after(MINUTE + Duration::from_millis(serial), id, PLAIN);
        let timers: Vec<_> = (0..).zip(targets).map(set).collect();
        timers.into_iter().for_each(|timer| assert!(game.bus.cancel(timer)));
        game.shrinks(|| {});
    }

    #[test]
    fn of_timers_that_are_cancelled_just_before_they_are_due() {
        let mut game = Game::new();
        let due = FRAME * 10 + Duration::from_nanos(1);
        let timers: Vec<_> =
            game.targets(MILLION / 2).map(|id| game.bus.send_after(due, id, PLAIN)).collect();
        (0..10).for_each(|_| game.deliver(0));
        timers.into_iter().for_each(|timer| assert!(game.bus.cancel(timer)));
        game.shrinks(|| {});
    }

    #[test]
    fn of_timers_that_a_restore_undoes() {
        let mut game = Game::new();
        let before = game.bus.snapshot();
        game.targets(MILLION / 2).for_each(|id| _ = game.bus.send_after(MINUTE, id, PLAIN));
        game.bus.restore(&before);
        game.shrinks(|| {});
    }

    #[test]
    fn of_timers_that_had_just_fired_when_a_snapshot_was_taken() {
        let mut game = Game::new();
        game.targets(MILLION / 2).for_each(|id| _ = game.bus.send_after(FRAME, id, PLAIN));
        game.deliver(MILLION / 2);
        let after = game.bus.snapshot();
        (0..300).for_each(|_| game.deliver(0));
        game.bus.restore(&after);
        drop(after);
        game.shrinks(|| {});
    }
}

#[test]
fn a_pending_timer_takes_at_most_64_bytes_beyond_its_payload() {
    let mut game = Game::new();
    let mut rng = fastrand::Rng::with_seed(1);
    // At every size over more than a doubling, since buffers that double are half empty at some.
    for step in 1..=25 {
        for id in game.targets(10_000) {
            game.bus.send_after(MINUTE.mul_f64(rng.f64()) + FRAME, id, PLAIN);
        }
        game.bus.drain(Duration::ZERO);
        let timers = game.bus.pending_timers();
        assert_eq!(timers, step * 10_000);
        let each = game.heap.bytes() as usize / timers - size_of::<Message>();
        assert!(timers < 100_000 || each <= 64, "{each} bytes for each of {timers} timers");
    }
}
