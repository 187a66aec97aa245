//! The names that a game registers, in the trace and in dead letters.

use std::collections::HashSet;

use tickbus::{Key, Letter, ListenerId, Topic, TraceEvent};

use crate::probe::{BUFF, NEWS, NOBODY, Probe, TestBus, ZERO, builder, ms};

const MISSPELT: Topic = Topic::named("nesw");

fn lines(bus: &TestBus) -> Vec<String> {
    bus.trace().unwrap().events().map(TraceEvent::to_string).collect()
}

#[test]
fn dead_letters_show_names_and_flag_a_misspelt_topic_with_no_trace_on() {
    let mut bus = TestBus::new();
    let crier = bus.add(Probe::on(0, |cx| cx.send(NEWS, 1)));
    bus.set_name(NEWS, "news").unwrap();
    bus.set_name(crier, "crier").unwrap();
    bus.send(Topic::new(7), 2);
    bus.send(NOBODY, 3);
    bus.send(crier, 0);
    bus.drain(ZERO);
    let dead = bus.take_dead_letters();
    assert_eq!(
        Vec::from_iter(dead.iter().map(ToString::to_string)),
        [
            "2 to topic 0x7 (unregistered): no subscribers",
            "3 to fixed 404: no such listener",
            r#"1 from listener 0v1 "crier" to topic "news": no subscribers"#,
        ]
    );
    assert!(format!("{:?}", dead[0]).contains("name: topic 0x7 (unregistered)"));
}

#[test]
fn a_dead_letter_is_the_same_value_with_names_or_without() {
    let [plain, named] = ["", "news"].map(|name| {
        let mut bus = TestBus::new();
        bus.set_name(Topic::new(1), name).unwrap();
        bus.offer(Topic::new(1), 7);
        bus.take_dead_letters().remove(0)
    });
    assert_eq!(
        format!("{plain:?}"),
        "DeadLetter { to: Topic(Topic(1)), from: None, message: 7, reason: NoSubscribers }"
    );
    assert_eq!(plain.to_string(), "7 to topic 0x1: no subscribers");
    #[allow(clippy::mutable_key_type, reason = "the names are not hashed")]
    let both = HashSet::from([plain, named]);
    assert_eq!(both.len(), 1);
}

#[test]
fn lines_and_diagrams_show_names_that_were_registered_after_the_events() {
    let mut bus = TestBus::new();
    bus.start_trace(100);
    let orc = bus.add(Probe::new());
    bus.subscribe(orc, NEWS);
    bus.post(Letter::new(NEWS, 1).keep_first(BUFF));
    bus.drain(ZERO);
    bus.post(Letter::new(MISSPELT, 2).after(ms(1)).keep_first(Key::new(5)));
    bus.cancel_key(MISSPELT, Key::new(5));
    let number = bus.names().show(MISSPELT);
    bus.set_name(NEWS, "news").unwrap();
    bus.set_name(BUFF, "buff").unwrap();
    bus.set_name(orc, "Orc").unwrap();

    let lines = lines(&bus);
    assert_eq!(
        lines[1],
        r#"frame 1, round 1: #1 1 from outside to topic "news", key "buff": delivered (listener 0v1 "Orc")"#
    );
    assert_eq!(
        lines[3],
        format!(
            "frame 1: #2 2 from outside to {number} (unregistered), key 0x5 (unregistered): cancelled by the owner"
        )
    );
    let diagram = bus.trace().unwrap().mermaid().to_string();
    for part in [
        "participant p1 as Orc\n",
        &format!("participant p2 as {number} (unregistered)\n"),
        "p0->>p1: 1 (via news, key buff)\n",
        "p0--xp2: 2 (key 0x5 (unregistered), cancelled by the owner)\n",
    ] {
        assert!(diagram.contains(part), "{part:?} is not in\n{diagram}");
    }
    assert!(bus.trace().unwrap().mermaid().name(orc, "Grom").to_string().contains("p1 as Grom"));
}

#[test]
fn names_are_no_part_of_the_state_and_outlive_a_restore_and_a_trace() {
    let mut bus = TestBus::new();
    bus.offer(NEWS, 1);
    let (before, checksum) = (bus.snapshot(), bus.checksum());
    bus.start_trace(10);
    bus.set_name(NEWS, "news").unwrap();
    assert_eq!(bus.checksum(), checksum);
    bus.restore(&before);
    bus.start_trace(10);
    bus.send(NEWS, 2);
    assert!(lines(&bus)[0].contains(r#"topic "news""#));
    assert!(bus.take_dead_letters()[0].to_string().contains(r#"topic "news""#));

    let mut other = TestBus::new();
    other.restore(&bus.snapshot());
    assert!(other.names().show(NEWS).starts_with("topic 0x"));
}

#[test]
fn a_stopped_or_cloned_trace_keeps_the_names_that_it_had() {
    let mut bus = TestBus::new();
    bus.set_name(NEWS, "news").unwrap();
    bus.start_trace(10);
    bus.send(NEWS, 1);
    let traces = [bus.trace().unwrap().clone(), bus.stop_trace().unwrap()];
    bus.set_name(NEWS, "").unwrap();
    for trace in traces {
        assert!(trace.events().next().unwrap().to_string().contains(r#"topic "news""#));
    }
}

#[test]
fn a_second_name_for_one_number_is_refused_until_the_first_is_removed() {
    let mut bus = TestBus::new();
    bus.set_name(Topic::new(1), "audio").unwrap();
    bus.set_name(Topic::new(1), "audio").unwrap();
    bus.set_name(Key::new(1), "haste").unwrap();
    let clash = bus.set_name(Topic::new(1), "input").unwrap_err();
    assert_eq!(clash.to_string(), r#"topic 0x1 is named "audio", and cannot also be "input""#);
    assert_eq!(bus.names().show(Topic::new(1)), r#"topic "audio""#);
    bus.set_name(Topic::new(1), " ").unwrap();
    bus.set_name(Topic::new(1), "input").unwrap();
    assert_eq!(bus.names().show(Topic::new(1)), r#"topic "input""#);
}

#[test]
fn a_local_id_is_flagged_only_once_another_has_a_name() {
    let (mut bus, misspelt) = (TestBus::new(), ListenerId::local("audoi"));
    bus.set_name(NOBODY, "nobody").unwrap();
    assert!(!bus.names().show(misspelt).contains("unregistered"));
    bus.set_name(ListenerId::local("audio"), "audio").unwrap();
    assert_eq!(bus.names().show(ListenerId::local("audio")), r#"local "audio""#);
    assert!(bus.names().show(misspelt).ends_with("(unregistered)"));
}

#[test]
fn a_registered_name_stays_text() {
    let mut bus = TestBus::new();
    bus.set_name(NEWS, "a\";\n<b>\u{2028}").unwrap();
    bus.start_trace(10);
    bus.offer(NEWS, 1);
    for line in [lines(&bus).remove(0), bus.take_dead_letters()[0].to_string()] {
        assert!(line.contains(r#"topic "a\";\n<b>\u{2028}""#), "{line}");
    }
    let diagram = bus.trace().unwrap().mermaid().to_string();
    assert!(diagram.contains("as a#34;#59;#92;n#60;b#62;#92;u{2028}\n"), "{diagram}");
}

/// A message's value is the number of its key, and 0 has none. Those from 10 up are older than the trace.
#[test]
fn every_event_of_a_keyed_letter_has_its_key_and_no_other_event_has_one() {
    let mut bus = builder().build();
    let (orc, tray) = (bus.add(Probe::with(|_, cx| cx.send(NOBODY, 0))), bus.add_inbox());
    let key = |n: u32| Key::new(n.into());
    let letter = |n| Letter::new(orc, n).keep_latest(key(n));
    let old = bus.post(letter(10).after(ms(9))).unwrap();
    bus.post(letter(11).after(ms(9)).owned_by(orc));
    bus.post(letter(12).after(ms(1)));
    let taken = bus.post(letter(13).after(ms(9))).unwrap();
    [14, 15, 15].into_iter().for_each(|n| _ = bus.post(letter(n)));
    bus.start_trace(1000);

    bus.cancel(old);
    bus.cancel_owned(orc);
    bus.take_timers(taken);
    bus.drop_queued(|_, &n| n == 14);
    for _ in 0..2 {
        bus.post(letter(1));
        bus.send(orc, 0);
        bus.post(letter(2).after(ms(1)));
        bus.post(Letter::new(orc, 3).cooldown(key(3), ms(5)));
        bus.post(Letter::new(orc, 4).every(ms(1)).refresh(key(4)));
        bus.post(Letter::new(tray, 5).keep_first(key(5)));
        bus.post(Letter::new(NOBODY, 6).after(ms(1)).keep_first(key(6)));
    }
    bus.post(letter(7).after(ms(1)).expires_after(ZERO));
    let in_lane = bus.producer().post(letter(8).after(ms(1))).unwrap().unwrap();
    bus.cancel(in_lane);
    bus.drain(ms(2));

    let mut seen = HashSet::new();
    for event in bus.trace().unwrap().events() {
        let n: u32 = event.text.parse().unwrap();
        assert_eq!(event.key, (n > 0).then(|| key(n)), "{event}");
        seen.insert(n);
    }
    assert_eq!(seen, (0..=8).chain(10..=15).collect());
}
