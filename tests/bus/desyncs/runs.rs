//! Comparing recordings and traces.

use tickbus::desync::{Difference, compare_recordings, compare_recordings_with, compare_traces};
use tickbus::{Bus, Letter, ListenerId, Recording, Replay, Trace};

use super::duel::*;
use crate::probe::*;

const ALL: u64 = u64::MAX;

fn compare_duels(
    recordings: [&Recording<Msg, Unit>; 2],
    mut damage: [u32; 2],
    confirmed: u64,
) -> Option<Difference> {
    let replays = recordings.map(|recording| Replay::new(recording, new_bus()));
    compare_recordings_with(replays, damage.each_mut(), confirmed, |_, _| {})
}

/// What the recordings say, and what the traces say.
fn both_ways(peers: [Peer; 2], confirmed: u64) -> [Option<Difference>; 2] {
    let [a, b] = peers.map(Peer::play);
    let damage = peers.map(|peer| peer.damage);
    [compare_duels([&a.0, &b.0], damage, confirmed), compare_traces([&a.1, &b.1], confirmed)]
}

fn causes(difference: &Difference, side: usize) -> Vec<(u64, &str)> {
    difference.causes()[side].iter().map(|event| (event.frame, &*event.text)).collect()
}

#[test]
fn peers_that_only_mispredicted_differently_agree() {
    for seed in 0..2 {
        let other = Peer { copies: seed % 2 == 0, frames: 125, ..Peer::new(seed + 10, 20) };
        for found in both_ways([Peer::new(seed, 20), other], ALL) {
            assert!(found.is_none(), "{found:?}");
        }
    }
}

#[test]
fn the_first_difference_has_its_frame_message_receiver_and_causes_across_restores() {
    for seed in 0..2 {
        let other = Peer { copies: seed % 2 == 0, unconfirmed: 120, ..Peer::new(seed + 10, 21) };
        for found in both_ways([Peer::new(seed, 20), other], ALL) {
            let found = found.unwrap();
            assert_eq!((found.frame(), found.receiver()), (HIT, Some(ORC.into())), "{found}");
            assert_eq!(found.texts(), [Some("Hit(20)"), Some("Hit(21)")]);
            for (side, hit) in ["Hit(20)", "Hit(21)"].into_iter().enumerate() {
                assert_eq!(
                    causes(&found, side),
                    [(AIM - 1, "Aim"), (AIM, "Loose"), (HIT, hit)],
                    "{found}"
                );
            }
        }
    }
}

#[test]
fn the_words_have_the_names_and_both_chains() {
    let [recordings, traces] = both_ways([Peer::new(0, 20), Peer::new(1, 21)], ALL);
    let side = |name, damage| {
        format!(
            "  {name}: Hit({damage}) from fixed 0 to fixed 1 \"orc\": delivered in frame 112, round 2
    it was Hit({damage}) from fixed 0 to fixed 1 \"orc\": sent in frame 112, round 1
    caused by Loose from fixed 0 to fixed 0: scheduled for 1.12s in frame 12, round 1
    caused by Aim from outside to fixed 0: sent after frame 11"
        )
    };
    let expected =
        format!("frame 112: the deliveries differ\n{}\n{}", side("first", 20), side("second", 21));
    assert_eq!(recordings.unwrap().to_string(), expected);
    assert_eq!(traces.unwrap().to_string(), expected);
}

#[test]
fn frames_past_the_confirmed_one_are_left_out() {
    let peers = [Peer::new(0, 20), Peer { unconfirmed: 124, ..Peer::new(1, 20) }];
    assert!(both_ways(peers, 123).iter().all(Option::is_none));
    assert!(both_ways(peers, 124).iter().all(Option::is_some));
}

#[test]
fn the_hashes_name_the_frame_of_what_no_recording_holds() {
    let [a, b] = [Peer::new(0, 20), Peer::new(1, 21)].map(|peer| peer.play().0);
    let found = compare_duels([&a, &b], [20, 20], ALL).unwrap();
    assert_eq!((found.frame(), found.texts()), (HIT, [None, None]));
    let words = found.to_string();
    assert!(
        words.contains("no recording holds") && words.contains("the second replay is not"),
        "{words}"
    );
    assert!(!words.contains("the first replay"), "{words}");
}

#[test]
fn a_replay_on_the_wrong_world_is_no_desync() {
    let [a, b] = [0, 1].map(|seed| Peer::new(seed, 20).play().0);
    assert!(compare_duels([&a, &b], [20, 21], ALL).is_none());
}

#[test]
fn traces_that_have_forgotten_are_compared_where_both_are_whole() {
    let short = |seed, damage| {
        Peer { trace: 1500 + 300 * seed as usize, ..Peer::new(seed, damage) }.play().1
    };
    let (a, b, faulty) = (short(0, 20), short(1, 20), short(2, 21));
    assert!(a.forgotten() > 0 && b.forgotten() > 0);
    assert!(compare_traces([&a, &b], ALL).is_none());
    let found = compare_traces([&a, &faulty], ALL).unwrap();
    assert_eq!(found.frame(), HIT);
    assert!(found.to_string().contains("not on record"), "{found}");
    let early = Peer { frames: 20, ..Peer::new(3, 20) }.play().1;
    assert!(compare_traces([&a, &early], ALL).unwrap().to_string().contains("no frame to compare"));
}

/// Plays on a bus with one probe, whose script is `probe`.
fn run(
    probe: &Probe,
    play: impl FnOnce(&mut TestBus, ListenerId),
) -> (Recording<u32, Probe>, Trace) {
    let mut bus = builder().catch_panics(true).build();
    let id = bus.add(probe.clone());
    bus.start_recording();
    bus.start_trace(10_000);
    play(&mut bus, id);
    (bus.stop_recording().unwrap(), bus.stop_trace().unwrap())
}

/// `play` is told which side it is.
fn compare_runs(
    probe: Probe,
    play: impl Fn(&mut TestBus, ListenerId, u32),
) -> [Option<Difference>; 2] {
    let [a, b] = [0, 1].map(|side| run(&probe, |bus, id| play(bus, id, side)));
    let replays = [&a.0, &b.0].map(|recording| Replay::new(recording, Bus::new()));
    [compare_recordings(replays, ALL), compare_traces([&a.1, &b.1], ALL)]
}

fn drain(bus: &mut TestBus, frames: u32) {
    (0..frames).for_each(|_| _ = bus.drain(ms(1)));
}

#[test]
fn a_message_that_one_peer_lacks_is_named_alone() {
    for found in compare_runs(Probe::new(), |bus, id, side| {
        (0..5).filter(|&n| n != 2 || side == 1).for_each(|n| bus.send(id, n));
        drain(bus, 1);
    }) {
        assert_eq!(found.unwrap().texts(), [None, Some("2")]);
    }
    for found in compare_runs(Probe::new(), |bus, id, side| {
        drain(bus, 3);
        (0..side).for_each(|_| bus.send(id, 7));
        drain(bus, 3);
    }) {
        let found = found.unwrap();
        assert_eq!((found.frame(), found.texts()), (4, [None, Some("7")]));
    }
}

#[test]
fn a_timer_that_differs_is_named_even_if_it_never_fires() {
    for frames in [2, 9] {
        for found in compare_runs(Probe::new(), |bus, id, side| {
            bus.send_after(ms(5 + u64::from(side)), id, 7);
            drain(bus, frames);
        }) {
            let found = found.unwrap();
            assert_eq!(found.frame(), if frames == 2 { 0 } else { 5 });
            assert!(found.to_string().contains("scheduled for 6ms"), "{found}");
        }
    }
}

#[test]
fn local_listeners_make_no_difference() {
    const HUD: ListenerId = ListenerId::local("hud");
    let found = compare_runs(Probe::new(), |bus, id, side| {
        if side == 0 {
            bus.add_local(HUD, |_| {}).unwrap();
            bus.subscribe(HUD, NEWS);
        }
        bus.subscribe(id, NEWS);
        bus.send(HUD, 1);
        bus.send(NEWS, 2);
        drain(bus, 2);
    });
    assert!(found.iter().all(Option::is_none), "{found:?}");
}

#[test]
fn an_endless_chain_keeps_its_first_link_and_its_latest() {
    let beat = Probe::with(|n, cx| _ = cx.send_after(ms(1), cx.me(), n + 1));
    for found in compare_runs(beat, |bus, id, side| {
        bus.send(id, 0);
        drain(bus, 400);
        if side == 1 {
            bus.remove(id);
        }
        drain(bus, 1);
    }) {
        let found = found.unwrap();
        let chain = causes(&found, 0);
        assert!((33..=64).contains(&chain.len()));
        assert_eq!((chain[0].1, chain[chain.len() - 1].1), ("0", "400"));
        assert!(
            found.to_string().contains(&format!("through {} more", 401 - chain.len())),
            "{found}"
        );
    }
}

#[test]
fn a_budget_that_was_set_in_an_undone_frame_still_holds() {
    let found = compare_runs(Probe::new(), |bus, id, side| {
        let saved = bus.snapshot();
        drain(bus, side);
        bus.set_budget(Some(1));
        if side == 1 {
            bus.restore(&saved);
        }
        (0..3).for_each(|n| bus.send(id, n));
        drain(bus, 3);
    });
    assert!(found.iter().all(Option::is_none), "{found:?}");
}

#[test]
fn a_restore_can_bring_back_frames_that_were_undone() {
    for found in compare_runs(Probe::new(), |bus, id, side| {
        let start = bus.snapshot();
        bus.send(id, 1);
        drain(bus, 2);
        if side == 1 {
            let later = bus.snapshot();
            bus.restore(&start);
            bus.send(id, 2);
            drain(bus, 4);
            bus.restore(&later);
        }
        bus.send(id, 10 + side);
        drain(bus, 1);
    }) {
        let found = found.unwrap();
        assert_eq!((found.frame(), found.texts()), (3, [Some("10"), Some("11")]));
    }
}

#[test]
fn the_comparison_goes_on_past_a_handlers_panic() {
    for found in compare_runs(Probe::on(0, |_| boom(0)), |bus, id, side| {
        bus.send(id, 0);
        bus.post(Letter::new(id, 1 + side).after(ms(2)));
        drain(bus, 3);
    }) {
        assert_eq!(found.unwrap().frame(), 2);
    }
}

#[test]
fn recordings_that_begin_in_different_frames_are_compared_where_they_overlap() {
    let record = |frames: std::ops::Range<u32>, odd: u32| {
        let (mut bus, id) = with_probe(builder());
        bus.hash_deliveries();
        for frame in 0..frames.end {
            bus.send_now(id, 100);
            if frame == frames.start {
                bus.start_recording();
            }
            bus.send(id, if frame == odd { 0 } else { frame });
            bus.drain(ms(1));
        }
        bus.stop_recording().unwrap()
    };
    let compare = |a, b| compare_recordings([&a, &b].map(|it| Replay::new(it, Bus::new())), ALL);
    assert!(compare(record(0..9, 0), record(4..12, 0)).is_none());
    assert_eq!(compare(record(0..9, 0), record(4..12, 6)).unwrap().frame(), 7);
    let words = |found: Option<Difference>| found.unwrap().to_string();
    assert!(words(compare(record(0..9, 2), record(4..12, 0))).contains("parted earlier"));
    assert!(words(compare(record(0..3, 0), record(4..12, 0))).contains("no frame to compare"));
}

#[test]
fn each_world_is_updated_once_for_each_frame_of_the_final_timeline() {
    let (recording, _) = run(&Probe::new(), |bus, _| {
        drain(bus, 1);
        let saved = bus.snapshot();
        drain(bus, 5);
        bus.restore(&saved);
        drain(bus, 2);
    });
    let (replays, mut frames) = ([(); 2].map(|()| Replay::new(&recording, Bus::new())), Vec::new());
    let found = compare_recordings_with(replays, [&mut (), &mut ()], ALL, |_, n| frames.push(n));
    assert!(found.is_none());
    assert_eq!(frames, [1, 1, 2, 2, 3, 3]);
}

#[test]
fn recordings_of_listeners_that_cannot_be_cloned_are_compared_across_restores() {
    let relay = |inbox: tickbus::Inbox| {
        tickbus::from_fn(move |&n: &u32, cx| {
            cx.send_after(ms(3), inbox, n);
            true
        })
    };
    let inbox = tickbus::Inbox::fixed(0);
    let recordings = [20, 21].map(|n| {
        let mut bus = tickbus::DynBus::new();
        bus.add_fixed_inbox(inbox).unwrap();
        let id = bus.add_boxed(relay(inbox));
        bus.start_recording_with(|_, _| ());
        bus.send(id, 1);
        bus.drain(ms(1));
        let saved = bus.snapshot_with(|_, _| ());
        bus.send(id, n);
        (0..n).for_each(|_| _ = bus.drain(ms(1)));
        bus.restore_with(&saved, |_, _| Box::new(relay(inbox)));
        bus.run_for(ms(3));
        bus.send(inbox, n);
        bus.drain(ms(1));
        bus.stop_recording_with::<()>().unwrap()
    });
    let replays = recordings.each_ref().map(|recording| {
        Replay::new_with(recording, tickbus::DynBus::new(), move |_, _| Box::new(relay(inbox)))
    });
    let found = compare_recordings(replays, ALL).unwrap();
    assert_eq!((found.texts(), found.receiver()), ([Some("20"), Some("21")], Some(inbox.into())));
}

#[test]
fn a_long_text_is_compared_whole_and_shown_where_it_differs() {
    let recordings = ["left", "right"].map(|end| {
        let mut bus = Bus::<String>::new();
        let inbox = bus.add_inbox();
        bus.start_recording();
        bus.send(inbox, "x".repeat(5000) + end);
        bus.drain(ZERO);
        bus.stop_recording().unwrap()
    });
    let found =
        compare_recordings(recordings.each_ref().map(|it| Replay::new(it, Bus::new())), ALL);
    let words = found.unwrap().to_string();
    assert!(words.contains("xleft") && words.contains("xright") && words.len() < 1500, "{words}");
}
