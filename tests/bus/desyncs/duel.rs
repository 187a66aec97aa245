//! A peer that mispredicts and rolls back at random, in a game with one planted fault.

use std::time::Duration;

use tickbus::{Bus, Context, Dispatch, Listener, ListenerId, Recording, Snapshot, Topic, Trace};

pub const STEP: Duration = Duration::from_millis(10);
pub const ARCHER: ListenerId = ListenerId::fixed(0);
pub const ORC: ListenerId = ListenerId::fixed(1);
pub const KEYS: Topic = Topic::named("keys");
/// The frames in which the archer is told to aim, and in which the arrow lands.
pub const AIM: u64 = 12;
pub const HIT: u64 = 112;

#[derive(Clone, Debug, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Msg {
    Key(u64),
    Echo(u64),
    Aim,
    Loose,
    Hit(u32),
}

#[derive(Clone, Debug, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Unit;

/// The world is the damage of an arrow.
impl Listener<Msg, u32> for Unit {
    fn on_message(&mut self, message: &Msg, cx: &mut Context<'_, Msg, u32>) -> bool {
        match *message {
            Msg::Key(key) => _ = cx.send_after(STEP * (key % 5) as u32, ORC, Msg::Echo(key)),
            Msg::Aim => _ = cx.send_after(STEP * (HIT - AIM) as u32, cx.me(), Msg::Loose),
            Msg::Loose => cx.send(ORC, Msg::Hit(*cx.world())),
            Msg::Echo(_) | Msg::Hit(_) => {}
        }
        true
    }
}

pub fn new_bus() -> Bus<Msg, Unit> {
    let mut bus = Bus::builder().dispatch(Dispatch::Serial).build();
    bus.set_name(ORC, "orc").unwrap();
    bus.hash_deliveries();
    bus
}

#[derive(Clone, Copy)]
pub struct Peer {
    pub seed: u64,
    pub damage: u32,
    pub frames: u64,
    /// From this frame on, its guesses are wrong and never put right.
    pub unconfirmed: u64,
    /// Makes the recording copy each snapshot that is restored.
    pub copies: bool,
    pub trace: usize,
}

impl Peer {
    pub fn new(seed: u64, damage: u32) -> Self {
        Self { seed, damage, frames: 130, unconfirmed: u64::MAX, copies: false, trace: 100_000 }
    }

    pub fn play(self) -> (Recording<Msg, Unit>, Trace) {
        let (mut bus, mut rng) = (new_bus(), fastrand::Rng::with_seed(self.seed));
        for id in [ARCHER, ORC] {
            bus.add_fixed(id, Unit).unwrap();
        }
        bus.subscribe(ARCHER, KEYS);
        bus.start_recording();
        bus.start_trace(self.trace);
        let mut ring: [Snapshot<Msg, Unit>; 8] = Default::default();
        let mut simulate = |bus: &mut Bus<Msg, Unit>, guess: Option<u64>, back: Option<u64>| {
            if let Some(frame) = back {
                bus.restore(&ring[frame as usize % 8]);
            }
            if self.copies {
                _ = bus.get_mut(ORC);
            }
            let frame = bus.frame() + 1;
            bus.snapshot_into(&mut ring[bus.frame() as usize % 8]);
            // Calls come before a snapshot as well as after it, and a wrong guess may be silence.
            let key = guess.unwrap_or(frame);
            if !key.is_multiple_of(3) {
                bus.offer_with(KEYS, Msg::Key(key), &self.damage);
                bus.send(ARCHER, Msg::Key(key + 1));
            }
            bus.drain_local_with(STEP, &self.damage);
            bus.send_now_with(ORC, Msg::Echo(frame), &self.damage);
            if frame + 1 == AIM {
                bus.send(ARCHER, Msg::Aim);
            }
        };
        while bus.frame() < self.frames {
            let (frame, mut back) = (bus.frame(), None);
            if frame + 1 >= self.unconfirmed {
                simulate(&mut bus, Some(3 * self.seed + 1000), None);
                continue;
            }
            for _ in 0..rng.u8(..3) {
                for _ in 0..rng.u8(1..7) {
                    simulate(&mut bus, Some(rng.u64(..100)), back.take());
                }
                back = Some(frame);
            }
            simulate(&mut bus, None, back);
        }
        (through_file(bus.stop_recording().unwrap()), through_file(bus.stop_trace().unwrap()))
    }
}

#[cfg(feature = "serde")]
fn through_file<T: serde::Serialize + serde::de::DeserializeOwned>(value: T) -> T {
    postcard::from_bytes(&postcard::to_allocvec(&value).unwrap()).unwrap()
}

#[cfg(not(feature = "serde"))]
fn through_file<T>(value: T) -> T {
    value
}
