//! A worker thread that raises the next wave of recruits while the last one fights.

use std::iter::repeat_with;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use combat::{Class, Muster};
use hecs::World;
use serde::{Deserialize, Serialize};
use tickbus::events::{AnyMessage, Engine, message};
use tickbus::local::Receiver;
use tickbus::{Letter, ListenerId};
use tickbus_hecs::{Components, Context, Events, Hecs};

const RECRUITER: ListenerId = ListenerId::local("rpg/recruiter");

/// The one entity that orders the waves, and gets them in reply.
#[derive(Clone, Serialize, Deserialize)]
struct Barracks {
    seed: u64,
    waves: u64,
    /// The frame of its last order.
    ordered_in: u64,
}

/// To the barracks, when a wave is due.
#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
struct Horn;

/// To the worker, which replies with a [`Muster`].
#[derive(Clone, Copy, Debug, PartialEq, Hash, Serialize, Deserialize)]
struct Order {
    seed: u64,
    wave: u64,
}

message!(Horn = "rpg/horn", Order = "rpg/order");

pub struct Recruiter(JoinHandle<()>);

impl Recruiter {
    /// The worker is local, so it outlasts a rollback or a load. It ends when the bus is dropped.
    pub fn install(events: &mut Events, components: &mut Components) -> Self {
        components.register::<Barracks>("rpg/barracks");
        events.each::<&mut Barracks>().on(order);
        let orders = events.add_receiver(RECRUITER, 1).expect("there is one recruiter");
        Self(thread::spawn(move || serve(orders)))
    }

    /// Call after each drain. A reply lands in whichever frame takes it in, so without this wait the
    /// fight would depend on the threads' timing. Once it is in the queue, a snapshot holds it too.
    pub fn wait_for_reply(&self, world: &World, events: &mut Events) {
        if barracks(world).ordered_in != events.frame() {
            return;
        }
        while !events.queued().any(|(_, message)| message.get::<Muster>().is_some()) {
            assert!(!self.0.is_finished(), "the recruiter has stopped");
            // The wave is nearly always ready, so this is too short to sleep for.
            thread::yield_now();
            events.take_in();
        }
    }
}

pub fn start(world: &mut World, events: &mut Events, seed: u64) {
    let barracks = Hecs::id(world.spawn((Barracks { seed, waves: 0, ordered_in: 0 },)));
    events.post(Letter::new(barracks, Horn).after(Duration::ZERO).every(Duration::from_secs(10)));
}

pub fn seed(world: &World) -> u64 {
    barracks(world).seed
}

fn barracks(world: &World) -> Barracks {
    world.query::<&Barracks>().iter().next().expect("`start` spawned it").clone()
}

fn order(_: &Horn, barracks: &mut Barracks, cx: &mut Context) {
    cx.send(RECRUITER, Order { seed: barracks.seed, wave: barracks.waves });
    (barracks.waves, barracks.ordered_in) = (barracks.waves + 1, cx.frame());
}

fn serve(mut orders: Receiver<AnyMessage>) {
    let mut ready = None;
    while let Ok(mail) = orders.recv() {
        let &order = mail.message.get::<Order>().expect("it is sent nothing else");
        let muster = match ready {
            Some((expected, muster)) if expected == order => muster,
            // A rollback or a load asks for another wave than the next.
            _ => raise(order),
        };
        orders.reply(&mail, muster.into()).expect("the game waits for each reply");
        let next = Order { wave: order.wave + 1, ..order };
        ready = Some((next, raise(next)));
    }
}

fn raise(Order { seed, wave }: Order) -> Muster {
    let mut rng = fastrand::Rng::with_seed(seed ^ wave.rotate_right(16));
    let recruit = || match rng.u8(..100) {
        0..22 => Class::Knight,
        22..48 => Class::Archer,
        48..80 => Class::Orc,
        80..97 => Class::Spider,
        _ => Class::Troll,
    };
    Muster(repeat_with(recruit).take(if wave == 0 { 3600 } else { 2400 }).collect())
}
