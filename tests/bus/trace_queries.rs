//! Asking a trace questions, and showing it.

use std::time::Duration;

use tickbus::{Fate, Letter, Mermaid, MessageId, Topic, Trace, TraceEvent};

use crate::probe::{BUFF, NOBODY, Probe, TestBus, ZERO};

const NEWS: Topic = Topic::new(1);
const SECOND: Duration = Duration::from_secs(1);

fn traced(capacity: usize) -> TestBus {
    let mut bus = TestBus::new();
    bus.start_trace(capacity);
    bus
}

fn id_of(trace: &Trace, text: &str) -> MessageId {
    trace.events().rfind(|event| &*event.text == text).unwrap().message
}

fn lines<'a>(events: impl Iterator<Item = &'a TraceEvent>) -> Vec<String> {
    events.map(TraceEvent::to_string).collect()
}

/// A repeat to a topic, whose first subscriber answers the first occurrence with a timer.
fn chain(capacity: usize) -> Trace {
    let mut bus = traced(capacity);
    let first = bus.add(Probe::on(1, |cx| {
        if cx.frame() == 1 {
            cx.send_after(SECOND, NOBODY, 2);
        }
    }));
    let second = bus.add(Probe::declining());
    bus.subscribe(first, NEWS);
    bus.subscribe(second, NEWS);
    bus.send_every(SECOND, NEWS, 1);
    bus.send(first, 9);
    bus.drain(SECOND);
    bus.drain(SECOND);
    bus.stop_trace().unwrap()
}

#[test]
fn why_gives_the_one_call_that_sent_a_message() {
    let trace = chain(100);
    assert_eq!(
        lines(trace.why(id_of(&trace, "2"))),
        [
            "frame 0: #1 1 from outside to topic 0x1: scheduled for 1s",
            "frame 1, round 1: #1 1 from outside to topic 0x1: delivered (listener 0v1)",
            "frame 1, round 1: #3 2 from listener 0v1 to fixed 404, caused by #1: scheduled for 2s",
            "frame 2, round 1: #3 2 from listener 0v1 to fixed 404, caused by #1: dead, no such listener",
        ]
    );
}

#[test]
fn why_stops_where_the_trace_has_forgotten() {
    let counts = (3..=9).map(|capacity| {
        let trace = chain(capacity);
        trace.why(id_of(&trace, "2")).count()
    });
    assert_eq!(counts.collect::<Vec<_>>(), [1, 2, 2, 3, 3, 3, 4]);
}

#[test]
fn why_finds_the_call_when_the_letter_names_another_sender() {
    let mut bus = traced(100);
    let forger = bus.add(Probe::on(1, |cx| _ = cx.post(Letter::new(NEWS, 2).from(NOBODY))));
    bus.send_now(forger, 1);
    let trace = bus.trace().unwrap();
    let fates: Vec<Fate> = trace.why(id_of(trace, "2")).map(|event| event.fate).collect();
    assert_eq!(fates, [Fate::Delivered { by: forger }, Fate::Sent]);
}

#[test]
fn effects_follow_every_generation_and_nothing_else() {
    let mut bus = traced(100);
    let fuse = bus.add(Probe::with(|n, cx| {
        if n % 10 > 0 {
            cx.send(cx.me(), n - 1);
        }
    }));
    bus.send(fuse, 3);
    bus.send(fuse, 13);
    bus.drain(ZERO);
    let trace = bus.trace().unwrap();
    let texts: Vec<&str> = trace.effects(id_of(trace, "2")).map(|event| &*event.text).collect();
    assert_eq!(texts, ["2", "2", "1", "1", "0", "0"]);
}

#[test]
fn a_diagram_shows_every_fate_under_the_names_given() {
    let mut bus = traced(100);
    let (orc, elf) = (bus.add(Probe::on(1, |cx| cx.send(NEWS, 2))), bus.add(Probe::declining()));
    bus.subscribe(elf, NEWS);
    bus.post(Letter::new(elf, 3).after(SECOND).keep_first(BUFF));
    bus.post(Letter::new(elf, 4).after(SECOND).keep_first(BUFF));
    bus.send(orc, 1);
    bus.drain(ZERO);
    bus.cancel_key(elf, BUFF);
    let diagram = bus.trace().unwrap().mermaid().name(orc, "Orc").name(NEWS, "news").name(elf, " ");
    let expected = "\
sequenceDiagram
    participant p0 as outside
    participant p1 as listener 1v1
    participant p2 as Orc
    Note over p0,p2: frame 0
    Note over p0,p1: 3 (scheduled for 1s)
    p0--xp1: 4 (merged)
    Note over p0,p2: frame 1
    p0->>p2: 1
    p2->>p1: 2 (via news, unhandled)
    p0--xp1: 3 (cancelled)
";
    assert_eq!(diagram.to_string(), expected);
    assert_eq!(Mermaid::new([]).to_string(), "sequenceDiagram\n");
}

#[test]
fn names_and_messages_stay_text() {
    const AWKWARD: &str = "wrap: a;b\n%%{x}%% <br> #35; $$é\"";
    const ESCAPED: &str =
        "wrap#58; a#59;b#92;n#37;#37;{x}#37;#37; #60;br#62; #35;35#59; #36;#36;é#34;";
    let mut bus = TestBus::new();
    bus.start_trace_with(100, |_| AWKWARD.into());
    let id = bus.add(Probe::new());
    bus.send_now(id, 0);
    let trace = bus.trace().unwrap();
    let diagram = trace.mermaid().name(id, AWKWARD).to_string();
    let drawn: Vec<&str> = diagram.lines().map(str::trim).collect();
    assert_eq!(drawn.len(), 5);
    assert_eq!(drawn[2], format!("participant p1 as {ESCAPED}"));
    assert_eq!(drawn[4], format!("p0->>p1: {ESCAPED}"));
    assert!(lines(trace.events())[0].contains(r"a;b\n%%"));
}
