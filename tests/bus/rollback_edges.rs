//! Redelivery and confirmed mail, where they meet the rest of the bus.

use std::iter;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use tickbus::events::{EntityId, Events, message};
use tickbus::{Bus, Inbox, Letter, ListenerId, Replay, desync};

const STEP: Duration = Duration::from_millis(10);

/// The frame and message of each mail in an inbox.
fn taken(bus: &mut Bus<u32>, inbox: Inbox) -> Vec<(u64, u32)> {
    iter::from_fn(|| bus.take_mail(inbox)).map(|mail| (mail.frame, mail.message)).collect()
}

fn run_to(bus: &mut Bus<u32>, frame: u64) {
    while bus.frame() < frame {
        bus.drain(STEP);
    }
}

fn confirming_inbox(bus: &mut Bus<u32>) -> Inbox {
    let inbox = bus.add_inbox();
    assert!(bus.only_confirmed(inbox.id()));
    inbox
}

/// Runs a frame, and says whether the inbox's mail has waited.
fn waits(bus: &mut Bus<u32>, inbox: Inbox) -> bool {
    bus.send(inbox, 99);
    assert_eq!(bus.drain(STEP).inboxed, 1);
    !bus.mail(inbox).any(|mail| *mail.message == 99)
}

#[test]
fn a_restore_of_the_frame_that_took_in_the_first_reply_is_a_rollback() {
    let mut bus = Bus::new();
    let (inbox, mut loader) = (bus.add_inbox(), bus.producer().redelivering());
    let before = bus.snapshot();
    loader.send(inbox, 1).unwrap();
    bus.drain(STEP);
    bus.restore(&bus.snapshot());
    bus.restore(&before);
    bus.drain_local(STEP);
    assert_eq!(taken(&mut bus, inbox), [(1, 1)]);
}

#[test]
fn a_restore_past_max_rollback_is_a_new_game_right_after_the_first_reply() {
    let mut bus = Bus::builder().max_rollback(4).build();
    let (inbox, mut loader) = (bus.add_inbox(), bus.producer().redelivering());
    let start = bus.snapshot();
    run_to(&mut bus, 9);
    loader.send(inbox, 1).unwrap();
    bus.drain(STEP);
    bus.restore(&start);
    run_to(&mut bus, 10);
    assert_eq!(taken(&mut bus, inbox), []);
}

#[test]
fn what_a_producer_sends_after_a_rollback_does_not_overtake_what_is_to_be_redelivered() {
    let mut bus = Bus::new();
    let (inbox, start) = (bus.add_inbox(), bus.snapshot());
    let (loaders, mut other) =
        (bus.shared_producer().redelivering(), bus.producer().redelivering());
    run_to(&mut bus, 2);
    loaders.send(inbox, 1).unwrap();
    run_to(&mut bus, 4);

    bus.restore(&start);
    loaders.send(inbox, 2).unwrap();
    other.send(inbox, 3).unwrap();
    bus.take_in();
    for _ in 0..2 {
        run_to(&mut bus, 4);
        assert_eq!(taken(&mut bus, inbox), [(1, 3), (3, 1), (3, 2)]);
        bus.restore(&start);
    }
}

#[test]
fn the_owner_does_not_sleep_while_a_reply_is_to_be_redelivered() {
    let mut bus = Bus::new();
    let (inbox, mut loader) = (bus.add_inbox(), bus.producer().redelivering());
    let start = bus.snapshot();
    bus.drain(STEP);
    loader.send(inbox, 1).unwrap();
    run_to(&mut bus, 5);
    assert!(bus.prepare_to_sleep());

    bus.restore(&start);
    let frames = (0..10).take_while(|_| !bus.prepare_to_sleep() && bus.drain(STEP).dead == 0);
    assert_eq!((frames.count(), taken(&mut bus, inbox)), (2, vec![(2, 1)]));
}

#[test]
fn the_setting_does_not_pass_on_from_an_inbox_that_came_and_went_in_undone_frames() {
    let mut bus = Bus::new();
    let start = bus.snapshot();
    let first = confirming_inbox(&mut bus);
    bus.remove_inbox(first);
    bus.drain(STEP);

    bus.restore(&start);
    let second = bus.add_inbox();
    assert_eq!((second, waits(&mut bus, second)), (first, false));
}

#[test]
fn the_setting_outlasts_two_restores_around_a_removal() {
    let mut bus = Bus::new();
    let inbox = confirming_inbox(&mut bus);
    let start = bus.snapshot();
    bus.drain(STEP);
    bus.remove_inbox(inbox);
    bus.restore(&bus.snapshot());
    bus.drain(STEP);
    bus.restore(&start);
    assert!(waits(&mut bus, inbox));
}

#[test]
fn a_look_at_a_snapshot_from_before_an_inbox_costs_it_nothing() {
    let mut bus = Bus::new();
    let old = bus.snapshot();
    let inbox = confirming_inbox(&mut bus);
    assert!(waits(&mut bus, inbox));
    let present = bus.snapshot();
    bus.restore(&old);
    bus.restore(&present);
    assert!(waits(&mut bus, inbox));
    bus.confirm(2);
    assert_eq!(taken(&mut bus, inbox), [(1, 99), (2, 99)]);
}

#[test]
fn an_inbox_that_is_added_again_after_a_rollback_can_ask_again() {
    let mut bus = Bus::new();
    let start = bus.snapshot();
    let inboxes = [(); 2].map(|()| {
        bus.restore(&start);
        let inbox = confirming_inbox(&mut bus);
        assert!(waits(&mut bus, inbox));
        inbox
    });
    bus.confirm(1);
    assert_eq!(taken(&mut bus, inboxes[1]), [(1, 99)]);
}

#[test]
fn the_next_holder_of_a_fixed_id_gets_the_setting_and_none_of_the_mail() {
    const AUDIO: Inbox = Inbox::fixed(0);
    let mut bus = Bus::new();
    bus.add_fixed_inbox(AUDIO).unwrap();
    bus.only_confirmed(AUDIO.id());
    bus.send(AUDIO, 1);
    bus.drain(STEP);
    bus.remove_inbox(AUDIO);
    run_to(&mut bus, 3);
    bus.confirm(3);
    assert_eq!(bus.inboxes_with_mail(), []);

    bus.add_fixed_inbox(AUDIO).unwrap();
    assert!(waits(&mut bus, AUDIO));
    bus.confirm(4);
    assert_eq!(taken(&mut bus, AUDIO), [(4, 99)]);
}

/// Panics once in its `Clone` or its `Drop`, when that switch is set.
#[derive(Default)]
struct Brittle(Arc<[AtomicBool; 2]>);

impl Clone for Brittle {
    fn clone(&self) -> Self {
        assert!(!self.0[0].swap(false, Relaxed), "in a clone");
        Self(Arc::clone(&self.0))
    }
}

impl Drop for Brittle {
    fn drop(&mut self) {
        assert!(!self.0[1].swap(false, Relaxed), "in a drop");
    }
}

#[test]
fn a_rollback_in_which_a_clone_panics_can_be_tried_again() {
    let (mut bus, brittle) = (Bus::<Brittle>::new(), Brittle::default());
    let (audio, mut loader) = (bus.add_inbox(), bus.producer().redelivering());
    bus.only_confirmed(audio.id());
    bus.drain(STEP);
    bus.confirm(1);
    bus.send(audio, brittle.clone());
    bus.drain(STEP);
    bus.send(audio, brittle.clone());
    let saved = bus.snapshot();
    assert!(loader.send(audio, brittle.clone()).is_ok());
    bus.drain(STEP);

    brittle.0[0].store(true, Relaxed);
    assert!(catch_unwind(AssertUnwindSafe(|| bus.restore(&saved))).is_err());
    bus.restore(&saved);
    bus.drain_local(STEP);
    assert_eq!(bus.mail(audio).len(), 0);
    bus.confirm(3);
    assert!(bus.mail(audio).map(|mail| mail.frame).eq([2, 3, 3]));
}

#[test]
fn a_bus_that_goes_on_after_a_failed_restore_is_in_a_new_game() {
    let (mut bus, brittle) = (Bus::<Brittle>::new(), Brittle::default());
    let (inbox, mut loader) = (bus.add_inbox(), bus.producer().redelivering());
    assert!(loader.send(inbox, brittle.clone()).is_ok());
    bus.drain(STEP);
    let saved = bus.snapshot();

    brittle.0[0].store(true, Relaxed);
    assert!(catch_unwind(AssertUnwindSafe(|| bus.restore(&saved))).is_err());
    assert!(bus.prepare_to_sleep());
    assert_eq!((bus.confirmed_frame(), bus.drain(STEP).dead), (0, 0));
}

#[test]
fn a_panic_in_the_drop_of_waiting_mail_is_resumed_by_the_restore_that_ends_its_game() {
    let (mut bus, brittle) = (Bus::<Brittle>::new(), Brittle::default());
    let (audio, start) = (bus.add_inbox(), bus.snapshot());
    bus.only_confirmed(audio.id());
    bus.drain(STEP);
    bus.confirm(1);
    bus.send(audio, brittle.clone());
    bus.drain(STEP);

    brittle.0[1].store(true, Relaxed);
    assert!(catch_unwind(AssertUnwindSafe(|| bus.restore(&start))).is_err());
    bus.drain(STEP);
    assert_eq!(bus.frame(), 1);
}

#[cfg(feature = "serde")]
#[test]
fn a_loaded_inbox_gets_neither_the_setting_nor_the_mail_of_the_game_that_was_left() {
    let mut old = Bus::new();
    let guest = old.add_inbox();
    let mut bus = Bus::new();
    let start = bus.snapshot();
    let mine = confirming_inbox(&mut bus);
    bus.send(mine, 1);
    bus.drain(STEP);
    bus.confirm(1);

    assert!(bus.load(&old.snapshot(), &start).unwrap().keeps_ids());
    assert_eq!((guest, taken(&mut bus, guest), waits(&mut bus, guest)), (mine, vec![], false));
}

#[cfg(feature = "serde")]
#[test]
fn the_setting_stays_with_a_moved_inbox_through_a_rollback_to_a_file() {
    let mut old = Bus::new();
    let guest = old.add_inbox();
    let mut bus = Bus::new();
    let at_start = confirming_inbox(&mut bus);
    bus.mark_wiring("audio");
    let start = bus.snapshot();
    let audio = bus.load(&old.snapshot(), &start).unwrap().inbox(at_start);
    let file = postcard::to_allocvec(&bus.snapshot()).unwrap();
    bus.drain(STEP);

    bus.restore(&postcard::from_bytes(&file).unwrap());
    bus.restore(&bus.snapshot());
    assert_eq!((waits(&mut bus, audio), waits(&mut bus, guest)), (true, false));
    bus.restore(&start);
    assert!(waits(&mut bus, at_start));
}

#[cfg(feature = "serde")]
#[test]
fn what_take_in_brought_is_not_redelivered_on_top_of_a_file_that_holds_it() {
    let mut bus = Bus::new();
    let (inbox, mut loader) = (bus.add_inbox(), bus.producer().redelivering());
    loader.send(inbox, 1).unwrap();
    bus.take_in();
    let file = postcard::to_allocvec(&bus.snapshot()).unwrap();
    loader.send(inbox, 2).unwrap();
    bus.take_in();
    bus.drain(STEP);

    bus.restore(&postcard::from_bytes(&file).unwrap());
    bus.drain_local(STEP);
    assert_eq!(taken(&mut bus, inbox), [(1, 1), (1, 2)]);
}

#[derive(Clone, Debug, Hash)]
struct Hit(u32);
message!(Hit = "hit");

/// The frame and value of each sound.
type Heard = Vec<(u64, u32)>;

/// Twelve frames of events under a tight budget and queue, with a rollback in each if it `rolls_back`.
fn play(rolls_back: bool, is_exact: bool) -> (Events<Vec<u32>>, Vec<u32>, Heard) {
    const SPEAKER: ListenerId = ListenerId::local("speaker");
    let bus = Bus::builder().budget(3).max_queued(6).exact_timing(is_exact).build();
    let mut events = Events::<Vec<u32>>::from(bus);
    let (mut speaker, mut world) = (events.add_receiver(SPEAKER, 1000).unwrap(), vec![0u32]);
    let audio = events.add_inbox();
    assert!(events.only_confirmed(SPEAKER) && events.only_confirmed(audio.id()));
    events.each::<&mut u32>().on(move |hit: &Hit, sum, cx| {
        *sum = sum.wrapping_mul(31).wrapping_add(hit.0);
        match hit.0 % 2 {
            0 => cx.send(SPEAKER, Hit(*sum)),
            _ => cx.send(audio, Hit(*sum)),
        }
    });
    events.hash_deliveries();
    events.start_trace(10_000);
    events.start_recording();
    let (loaders, orc) = (events.shared_producer().redelivering(), EntityId::new(0, 0));
    let mut saved = Vec::new();
    for frame in 0..12u32 {
        saved.push((events.snapshot(), world.clone()));
        (0..frame % 4 * 3).for_each(|n| loaders.send(orc, Hit(n).into()).unwrap());
        loaders.post(Letter::new(orc, Hit(frame).into()).after(STEP * 3 / 2)).unwrap();
        events.drain(STEP, &mut world);
        if rolls_back {
            let (snapshot, old) = &saved[saved.len().saturating_sub(3)];
            events.restore(snapshot);
            world.clone_from(old);
            while events.frame() <= u64::from(frame) {
                events.drain_local(STEP, &mut world);
            }
        }
        events.confirm(frame.saturating_sub(2).into());
    }
    events.confirm(12);
    let mut heard = Vec::from_iter(iter::from_fn(|| speaker.try_recv().ok()));
    heard.extend(iter::from_fn(|| events.take_mail(audio)));
    let heard = heard.iter().map(|mail| (mail.frame, mail.message.get::<Hit>().unwrap().0));
    (events, world, heard.collect())
}

#[test]
fn events_under_tight_limits_roll_back_to_the_same_hash_trace_and_sounds() {
    for is_exact in [false, true] {
        let [(a, world_a, heard_a), (b, world_b, heard_b)] =
            [false, true].map(|rolls_back| play(rolls_back, is_exact));
        assert!(heard_a.len() > 5);
        assert_eq!((a.checksum(), world_a, heard_a), (b.checksum(), world_b, heard_b));
        let difference = desync::compare_traces([a.trace().unwrap(), b.trace().unwrap()], 12);
        assert_eq!(difference.map(|found| found.to_string()), None);
    }
}

#[test]
fn recordings_of_run_for_agree_whether_or_not_it_was_rolled_back() {
    let new_game = || {
        let mut bus = Bus::<u32>::new();
        let audio = confirming_inbox(&mut bus);
        bus.hash_deliveries();
        (bus, audio)
    };
    let recordings = [0, 2].map(|rollbacks| {
        let (mut bus, audio) = new_game();
        let mut loader = bus.producer().redelivering();
        bus.start_recording();
        let start = bus.snapshot();
        (1..4).for_each(|n| _ = loader.send_after(n * STEP, audio, n).unwrap());
        bus.run_for(5 * STEP);
        for _ in 0..rollbacks {
            bus.restore(&start);
            bus.run_for(5 * STEP);
        }
        bus.confirm(u64::MAX);
        assert!(taken(&mut bus, audio).iter().map(|mail| mail.1).eq(1..4));
        bus.stop_recording().unwrap()
    });
    let replays = recordings.each_ref().map(|recording| Replay::new(recording, new_game().0));
    assert_eq!(desync::compare_recordings(replays, u64::MAX).map(|found| found.to_string()), None);
}
