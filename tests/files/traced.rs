//! Traces with every fate and actor, for the tests of their files.

use std::time::Duration;

use tickbus::events::{EntityId, Events, Flow, message};
use tickbus::retime::Change;
use tickbus::{Bus, Context, DynBus, Fate, Key, Letter, ListenerId, Topic, Trace, from_fn};

const SECOND: Duration = Duration::from_secs(1);
const NEWS: Topic = Topic::named("news");
const BUFF: Key = Key::named("buff");

/// Of a bus of listeners. It has forgotten its first events.
pub fn listeners_trace() -> Trace {
    let mut bus: DynBus<u32> = Bus::builder().catch_panics(true).build();
    let (tray, clock, mut producer) = (bus.add_inbox(), bus.add_clock(), bus.producer());
    let unknown = producer.send_after(SECOND, tray, 0).unwrap();
    bus.cancel(unknown);
    bus.start_trace(24);
    (0..3).for_each(|n| bus.send(Topic::new(u64::MAX), n));
    let orc = bus.add_boxed(from_fn(|&n: &u32, cx: &mut Context<'_, u32>| {
        if n == 3 {
            // Unlike `panic!`, this prints nothing and calls no hook.
            std::panic::resume_unwind(Box::new(()));
        }
        cx.cancel_key(NEWS, BUFF);
        if n == 1 {
            cx.send(NEWS, 10);
        }
        n == 1
    }));
    bus.set_name(NEWS, "news").unwrap();
    bus.set_name(BUFF, "\"buff\"\n").unwrap();
    bus.set_name(orc, "Orc").unwrap();
    bus.keep_last(NEWS, true);
    for n in [4, 5] {
        bus.post(Letter::new(NEWS, n).after(clock.units((1 << 62) + 1)).keep_latest(BUFF));
    }
    bus.post(Letter::new(NEWS, 6).after(SECOND).keep_first(BUFF));
    bus.post(Letter::new(NEWS, 7).after(SECOND).owned_by(ListenerId::fixed(9)));
    let paused = bus.send_after(SECOND, tray, 8);
    bus.retime(paused, Change::PAUSE);
    producer.cancel(paused).unwrap();
    (1..=3).for_each(|n| bus.send(orc, n));
    bus.send(tray, 9);
    bus.drain(SECOND);
    bus.stop_trace().unwrap()
}

#[derive(Debug)]
struct Hit(u32);
message!(Hit = "combat/hit");

pub fn events_trace() -> Trace {
    let mut events = Events::<Vec<u32>>::new();
    let armour = events.intercept(0, |hit: &mut Hit, _, _| {
        hit.0 = hit.0.min(5);
        if hit.0 > 0 { Flow::Continue } else { Flow::Stop }
    });
    let wound = events.on(|hit: &Hit, _, cx| {
        if hit.0 == 5 {
            cx.publish(Hit(1));
        }
        hit.0 == 5
    });
    // The compiler's names for closures may change.
    events.set_handler_name(armour, "armour");
    events.set_handler_name(wound, "wound");
    events.set_name(EntityId::new(0, 0), "Orc").unwrap();
    events.start_trace(100);
    events.send(0, Hit(9));
    events.send(0, Hit(0));
    events.post(Letter::new(EntityId::from_bits(u64::MAX - 1), Hit(2)));
    events.drain(SECOND, &mut vec![10]);
    events.stop_trace().unwrap()
}

/// All that a trace can be asked, as text.
pub fn answers(trace: &Trace) -> String {
    let mut text = format!("{} {}", trace.forgotten(), trace.mermaid());
    for event in trace.events() {
        let id = event.message;
        let counts = [trace.history(id).count(), trace.why(id).count(), trace.effects(id).count()];
        let timer = match event.fate {
            Fate::Scheduled { timer, .. } => trace.message_of(timer),
            _ => None,
        };
        text += &format!("{event} {event:?} {counts:?} {timer:?}\n");
    }
    text
}
