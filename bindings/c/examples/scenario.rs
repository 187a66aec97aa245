//! A seeded scenario, through the Rust API. Its twins in C, C++ and C# must print the same lines.
//!
//! `scenario SEED`. Each random number is drawn in a statement of its own, as C leaves the order of
//! arguments open.

use std::env;
use std::time::Duration;

use tickbus::retime::{Change, Select};
use tickbus::{
    Address, Bus, Clock, Context, Dispatch, Key, Letter, Listener, ListenerId, TimerId, Topic,
};

const FRAMES: u64 = 300;
const MS: u64 = 1_000_000;
const WORKER: ListenerId = ListenerId::local("worker");

/// In the twins these are two types: one is inline, and the other too large for that.
#[derive(Clone, PartialEq)]
enum Message {
    Small(u32),
    Large([u64; 5]),
}

impl Message {
    fn new(value: u32) -> Self {
        if value.is_multiple_of(3) {
            Self::Large([1, 2, 3, 4, value.into()])
        } else {
            Self::Small(value)
        }
    }

    fn value(&self) -> u32 {
        match *self {
            Self::Small(value) => value,
            Self::Large(words) => words[4] as u32,
        }
    }
}

/// Knuth's linear congruential generator.
struct Random(u64);

impl Random {
    fn below(&mut self, bound: u32) -> u32 {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as u32 % bound
    }
}

fn millis(count: u32) -> Duration {
    Duration::from_nanos(u64::from(count) * MS)
}

fn bits(id: Option<ListenerId>) -> u64 {
    id.map_or(0, ListenerId::to_bits)
}

fn address_bits(address: Address) -> u64 {
    match address {
        Address::Listener(id) => id.to_bits(),
        Address::Topic(topic) => topic.to_bits(),
        _ => unreachable!("the scenario has no entities"),
    }
}

#[derive(Clone)]
struct Actor;

impl Listener<Message> for Actor {
    fn on_message(&mut self, message: &Message, cx: &mut Context<'_, Message>) -> bool {
        let (value, me, from, to) =
            (message.value(), cx.me(), bits(cx.from()), address_bits(cx.to()));
        println!(
            "call {} {} {from} {to} {} {value}",
            cx.frame(),
            me.to_bits(),
            cx.due().as_nanos()
        );
        let (next, topic) = (Message::new(value / 16), Topic::new(u64::from(value / 16 % 2)));
        match value % 16 {
            _ if value < 16 => {}
            0 | 1 => cx.reply(next),
            2 => cx.send(topic, next),
            3 => _ = cx.send_after(millis(value % 50), me, next),
            4 => _ = cx.post(Letter::new(me, next).after(millis(20)).keep_latest(Key::new(1))),
            5 => cx.cancel_key(me, Key::new(1)),
            6 => cx.subscribe_with_priority(topic, (value % 5) as i32),
            7 => cx.unsubscribe(topic),
            8 => cx.send(WORKER, next),
            9 if value % 100 == 1 => cx.remove(me),
            _ => {}
        }
        !value.is_multiple_of(7)
    }
}

fn letter(
    random: &mut Random,
    (to, value): (Address, u32),
    other: ListenerId,
    clock: Clock,
) -> Letter<Message> {
    let span = random.below(60);
    let key = Key::new(random.below(3).into());
    let (letter, time) = (Letter::new(to, Message::new(value)), millis(span));
    match random.below(12) {
        0 => letter.from(other).urgent(),
        1 => letter.after(time).keep_first(key),
        2 => letter.keep_latest(key),
        3 => letter.every(time).times(3).refresh(key),
        4 => letter.after(time).stack(key),
        5 => letter.cooldown(key, time),
        6 => Letter::new(to, Message::new(value % 4)).after(time).unique(),
        7 => Letter::new(to, Message::new(value % 4)).after(time).unique_within(millis(10)),
        8 => letter.after(clock.units((span % 4).into())).harmless(),
        9 => letter.at(millis(span * 80)).expires_after(millis(8)),
        10 => letter.every(time).times(5).owned_by(other),
        _ => letter.from(other),
    }
}

fn main() {
    let seed = env::args().nth(1).and_then(|seed| seed.parse().ok()).expect("usage: scenario SEED");
    let mut random = Random(seed);
    let mut bus = Bus::builder().dispatch(Dispatch::Serial).max_rounds(4).build();
    let mut ids = Vec::from_iter((0..6).map(|_| bus.add(Actor)));
    ids.push(ListenerId::fixed(7));
    assert!(bus.add_fixed(ids[6], Actor).is_ok());
    let inbox = bus.add_inbox();
    ids.push(inbox.id());
    bus.subscribe_inbox(inbox, Topic::new(0));
    bus.keep_last(Topic::new(1), true);
    let (clock, mut producer) = (bus.add_clock(), bus.producer());
    let mut worker = bus.add_receiver(WORKER, 1000).expect("the id is free");
    let mut timers: [Option<TimerId>; 4] = [None; 4];

    for turn in 0..FRAMES {
        // Ten frames that are undone.
        let saved = (turn == 100).then(|| bus.snapshot());
        for _ in 0..if turn == 100 { 10 } else { 0 } {
            bus.send(ids[0], Message::new(1));
            bus.drain_local(millis(16));
        }
        saved.iter().for_each(|saved| bus.restore(saved));

        for _ in 0..8 {
            let target = random.below(10) as usize;
            let to = ids.get(target).map_or(Topic::new(target as u64 % 2).into(), |&id| id.into());
            let value = random.below(100_000);
            let other = ids[random.below(8) as usize];
            let slot = random.below(4) as usize;
            let message = Message::new(value);
            match random.below(16) {
                0 | 1 => bus.send(to, message),
                2 => timers[slot] = Some(bus.send_after(millis(value % 200), to, message)),
                3..=6 => timers[slot] = bus.post(letter(&mut random, (to, value), other, clock)),
                7 => {
                    timers[slot] = producer
                        .post(letter(&mut random, (to, value), other, clock))
                        .expect("there is room")
                }
                8 => {
                    let mut batch = producer.batch();
                    (0..3).for_each(|nth| {
                        batch.send(to, Message::new(value + nth)).expect("there is room")
                    });
                }
                9 => println!(
                    "cancel {}",
                    u8::from(timers[slot].is_some_and(|timer| bus.cancel(timer)))
                ),
                10 => _ = timers[slot].map(|timer| bus.retime(timer, Change::extend(millis(30)))),
                11 => {
                    _ = bus.retime(
                        Select::owned_by(other),
                        Change::speed(f64::from(1 + value % 4) / 2.0),
                    )
                }
                12 => println!("offer {}", bits(bus.offer(Topic::new(slot as u64 % 2), message))),
                13 => println!("now {}", u8::from(bus.send_now(other, message))),
                14 => _ = bus.advance(clock, 1),
                _ if bus.contains(other) => bus.set_budget((slot == 0).then_some(12)),
                _ => {
                    let new = bus.add(Actor);
                    ids.iter_mut().filter(|id| **id == other).for_each(|id| *id = new);
                }
            }
        }

        let report = bus.drain(millis(16));
        let tickbus::Report { delivered, unhandled, inboxed, dead, cancelled, merged, .. } = report;
        println!(
            "report {delivered} {unhandled} {inboxed} {dead} {cancelled} {merged} {}",
            report.held_over
        );
        while let Some(mail) = bus.take_mail(inbox) {
            println!(
                "mail {} {} {} {}",
                mail.frame,
                bits(mail.from),
                address_bits(mail.to),
                mail.message.value()
            );
        }
        for dead in bus.take_dead_letters() {
            println!("dead {} {}", address_bits(dead.to), dead.message.value());
        }
        while let Ok(mail) = worker.try_recv() {
            worker.reply(&mail, Message::new(mail.message.value() + 1)).expect("a handler sent it");
        }
    }
}
