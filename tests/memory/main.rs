//! What the bus allocates and gives back. It has a process of its own, for the counting allocator.

mod bursts;
mod desyncs;
#[path = "../../benches/support/heap.rs"]
mod heap;
mod netcode;
mod reserve;
mod roster;
mod steady;
mod timers;

use std::time::Duration;

use heap::Watch;
use tickbus::{Bus, Context, Dispatch, Key, Letter, Listener, ListenerId, TimerId, Topic};

const FRAME: Duration = Duration::from_millis(16);
const MINUTE: Duration = Duration::from_secs(60);
const MILLION: usize = 1_000_000;
const NEWS: Topic = Topic::named("news");

/// 24 bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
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
