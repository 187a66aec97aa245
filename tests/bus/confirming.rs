//! Input and output across a rollback.

use std::iter;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tickbus::local::Receiver;
use tickbus::retime::Change;
use tickbus::{
    Bus, Context, Inbox, Key, Letter, Listener, ListenerId, Producer, Replay, Snapshot, Topic,
};

const STEP: Duration = Duration::from_millis(10);
const AUDIO: ListenerId = ListenerId::local("audio");
const SOUNDS: Topic = Topic::named("sounds");

/// The frame and message of each mail in an inbox.
fn taken<L>(bus: &mut Bus<u32, L>, inbox: Inbox) -> Vec<(u64, u32)> {
    iter::from_fn(|| bus.take_mail(inbox)).map(|mail| (mail.frame, mail.message)).collect()
}

fn received(receiver: &mut Receiver<u32>) -> Vec<(u64, u32)> {
    iter::from_fn(|| receiver.try_recv().ok()).map(|mail| (mail.frame, mail.message)).collect()
}

fn run_to<L: Listener<u32>>(bus: &mut Bus<u32, L>, frame: u64) {
    while bus.frame() < frame {
        bus.drain(STEP);
    }
}

fn rerun_to(bus: &mut Bus<u32>, frame: u64) {
    while bus.frame() < frame {
        bus.drain_local(STEP);
    }
}

/// A bus at frame 8, its snapshot, and a redelivering producer.
fn at_frame_8() -> (Bus<u32>, Inbox, Snapshot<u32>, Producer<u32>) {
    let mut bus = Bus::new();
    let (inbox, loader) = (bus.add_inbox(), bus.producer().redelivering());
    run_to(&mut bus, 8);
    let saved = bus.snapshot();
    (bus, inbox, saved, loader)
}

#[test]
fn a_reply_is_delivered_again_in_its_frame_and_only_if_its_producer_asked() {
    let (mut bus, inbox, saved, mut loader) = at_frame_8();
    run_to(&mut bus, 9);
    loader.send(inbox, 1).unwrap();
    bus.producer().send(inbox, 2).unwrap();
    drop(loader);
    run_to(&mut bus, 12);
    assert_eq!(taken(&mut bus, inbox), [(10, 1), (10, 2)]);

    for simulate in [rerun_to, run_to, rerun_to] {
        bus.restore(&saved);
        simulate(&mut bus, 12);
        assert_eq!(taken(&mut bus, inbox), [(10, 1)]);
    }
}

#[test]
fn batches_timers_and_their_changes_are_redelivered_to_the_same_state() {
    let (mut bus, inbox, saved, mut loader) = at_frame_8();
    let mut batch = loader.batch();
    (0..5000).for_each(|n| batch.send(inbox, n).unwrap());
    drop(batch);
    let timers = [1, 2, 3].map(|n| loader.send_after(5 * STEP, inbox, n).unwrap());
    loader.post(Letter::new(inbox, 4).after(5 * STEP).keep_first(Key::new(4))).unwrap();
    run_to(&mut bus, 10);
    loader.cancel(timers[0]).unwrap();
    loader.retime(timers[1], Change::extend(STEP)).unwrap();
    loader.cancel_key(inbox, Key::new(4)).unwrap();
    run_to(&mut bus, 12);
    let first = bus.checksum();

    bus.restore(&saved);
    rerun_to(&mut bus, 12);
    assert_eq!(bus.checksum(), first);
    run_to(&mut bus, 20);
    assert_eq!(taken(&mut bus, inbox)[5000..], [(13, 3), (14, 2)]);
}

#[test]
fn a_cancel_wins_over_a_timer_that_is_yet_to_be_redelivered() {
    let (mut bus, inbox, saved, mut loader) = at_frame_8();
    run_to(&mut bus, 9);
    let timer = loader.send_after(STEP, inbox, 1).unwrap();
    run_to(&mut bus, 12);
    assert!(!bus.cancel(timer));

    bus.restore(&saved);
    assert!(bus.cancel(timer));
    rerun_to(&mut bus, 9);
    assert_eq!(bus.drain_local(STEP).cancelled, 1);
    rerun_to(&mut bus, 20);
    assert_eq!(taken(&mut bus, inbox), []);
}

#[test]
fn what_take_in_brought_is_redelivered_unless_the_snapshot_holds_it() {
    let (mut bus, inbox, before, mut loader) = at_frame_8();
    loader.send(inbox, 1).unwrap();
    bus.take_in();
    let between = bus.snapshot();
    bus.send(inbox, 2);
    loader.send(inbox, 3).unwrap();
    bus.drain(STEP);

    for saved in [&before, &between, &before] {
        bus.restore(saved);
        bus.take_in();
        bus.send(inbox, 2);
        bus.drain_local(STEP);
        assert_eq!(taken(&mut bus, inbox), [(9, 1), (9, 2), (9, 3)]);
    }
}

#[test]
fn a_timer_that_arrived_under_a_new_id_gets_that_id_again() {
    let (mut bus, inbox, _, mut loader) = at_frame_8();
    let (_, _, foreign, _) = at_frame_8();
    loader.send_after(5 * STEP, inbox, 1).unwrap();
    bus.restore(&foreign);
    let saved = bus.snapshot();
    bus.drain(STEP);
    let first = bus.checksum();

    bus.restore(&saved);
    bus.drain_local(STEP);
    assert_eq!((bus.checksum(), bus.pending_timers()), (first, 1));
}

#[test]
fn a_restore_to_before_the_confirmed_frame_redelivers_nothing() {
    let (mut bus, inbox, saved, mut loader) = at_frame_8();
    run_to(&mut bus, 10);
    loader.send(inbox, 1).unwrap();
    run_to(&mut bus, 12);
    bus.confirm(9);

    bus.restore(&saved);
    assert_eq!(bus.confirmed_frame(), 8);
    run_to(&mut bus, 12);
    assert_eq!(taken(&mut bus, inbox), []);
}

#[test]
fn a_replay_needs_no_producer_and_repeats_nothing_twice() {
    let (mut bus, inbox, _, mut loader) = at_frame_8();
    let audio = bus.add_inbox();
    bus.only_confirmed(audio.id());
    bus.start_recording();
    let saved = bus.snapshot();
    loader.send(inbox, 1).unwrap();
    loader.send(audio, 2).unwrap();
    run_to(&mut bus, 10);
    bus.restore(&saved);
    rerun_to(&mut bus, 10);
    let (recording, checksum) = (bus.stop_recording().unwrap(), bus.checksum());

    for bus in [Bus::new(), bus] {
        let mut replay = Replay::new(&recording, bus);
        while replay.step().is_some() {}
        assert_eq!(replay.bus().checksum(), checksum);
    }
}

#[test]
fn copies_are_dropped_once_their_frame_is_confirmed_or_old() {
    let mut bus = Bus::<Arc<()>>::builder().max_rollback(10).max_dead_letters(0).build();
    let (mut loader, message) = (bus.producer().redelivering(), Arc::new(()));
    for _ in 0..1000 {
        loader.send(SOUNDS, Arc::clone(&message)).unwrap();
        bus.drain(STEP);
    }
    assert_eq!(Arc::strong_count(&message) - 1, 10);
    bus.confirm(997);
    assert_eq!(Arc::strong_count(&message) - 1, 3);
    drop(bus);
    assert_eq!(Arc::strong_count(&message), 1);
}

/// One of each kind that can wait for confirmation, all subscribed to `SOUNDS`.
struct Ears {
    inbox: Inbox,
    receiver: Receiver<u32>,
    heard: Arc<Mutex<Vec<(u64, u32)>>>,
}

impl Ears {
    const LISTENER: ListenerId = ListenerId::local("listener");

    fn add<L>(bus: &mut Bus<u32, L>) -> Self {
        let (inbox, mut receiver) = (bus.add_inbox(), bus.add_receiver(AUDIO, 1000).unwrap());
        let heard = Arc::new(Mutex::new(Vec::new()));
        let list = Arc::clone(&heard);
        bus.add_local(Self::LISTENER, move |mail| {
            list.lock().unwrap().push((mail.frame, *mail.message))
        })
        .unwrap();
        bus.subscribe_inbox(inbox, SOUNDS);
        bus.subscribe(Self::LISTENER, SOUNDS);
        receiver.subscribe(SOUNDS).unwrap();
        assert!([inbox.id(), AUDIO, Self::LISTENER].iter().all(|&id| bus.only_confirmed(id)));
        Self { inbox, receiver, heard }
    }

    fn ids(&self) -> [ListenerId; 3] {
        [self.inbox.id(), AUDIO, Self::LISTENER]
    }

    /// What all three have heard since the last call.
    fn take<L>(&mut self, bus: &mut Bus<u32, L>) -> Vec<(u64, u32)> {
        let mail = taken(bus, self.inbox);
        assert_eq!(received(&mut self.receiver), mail);
        assert_eq!(std::mem::take(&mut *self.heard.lock().unwrap()), mail);
        mail
    }
}

#[test]
fn a_sound_comes_once_from_a_frame_simulated_three_times_and_never_from_a_mispredicted_one() {
    let mut bus = Bus::<u32>::new();
    let mut ears = Ears::add(&mut bus);
    let start = bus.snapshot();
    for sounds in [&[1, 2][..], &[1], &[1]] {
        bus.restore(&start);
        sounds.iter().for_each(|&sound| bus.send(SOUNDS, sound));
        bus.drain(STEP);
        ears.ids().into_iter().for_each(|id| bus.send(id, 3));
        bus.drain(STEP);
        assert_eq!(ears.take(&mut bus), []);
    }
    bus.confirm(1);
    assert_eq!((bus.inboxes_with_mail(), bus.mail(ears.inbox).len()), (vec![ears.inbox], 1));
    assert_eq!(ears.take(&mut bus), [(1, 1)]);
    bus.confirm(u64::MAX);
    assert_eq!((ears.take(&mut bus), bus.confirmed_frame()), (vec![(2, 3)], 2));
}

#[test]
fn a_look_at_an_old_snapshot_loses_nothing() {
    let mut bus = Bus::<u32>::new();
    let mut ears = Ears::add(&mut bus);
    let old = bus.snapshot();
    bus.send(SOUNDS, 1);
    bus.drain(STEP);
    let present = bus.snapshot();
    bus.restore(&old);
    bus.confirm(1);
    assert_eq!(ears.take(&mut bus), []);
    bus.restore(&present);
    run_to(&mut bus, 2);
    bus.confirm(2);
    assert_eq!(ears.take(&mut bus), [(1, 1)]);
}

#[test]
fn mail_sent_at_once_is_undone_only_if_it_came_after_the_snapshot() {
    let mut bus = Bus::<u32>::new();
    let mut ears = Ears::add(&mut bus);
    ears.ids().into_iter().for_each(|id| _ = bus.send_now(id, 1));
    let saved = bus.snapshot();
    ears.ids().into_iter().for_each(|id| _ = bus.send_now(id, 2));
    bus.confirm(0);
    bus.restore(&saved);
    bus.drain(STEP);
    bus.confirm(1);
    assert_eq!(ears.take(&mut bus), [(0, 1)]);
}

#[test]
fn a_last_value_comes_once_through_rollbacks_and_again_in_a_new_game() {
    let mut bus = Bus::<u32>::new();
    bus.keep_last(SOUNDS, true);
    bus.send(SOUNDS, 7);
    bus.drain(STEP);
    let mut ears = Ears::add(&mut bus);
    let start = bus.snapshot();
    for _ in 0..3 {
        bus.restore(&start);
        bus.drain(STEP);
    }
    bus.confirm(2);
    let later = bus.snapshot();
    for _ in 0..3 {
        bus.restore(&later);
        bus.drain(STEP);
    }
    bus.confirm(3);
    assert_eq!(ears.take(&mut bus), [(2, 7)]);

    bus.restore(&start);
    bus.drain(STEP);
    bus.confirm(2);
    assert_eq!(ears.take(&mut bus), [(2, 7)]);
}

#[test]
fn mail_that_waits_is_bounded_counted_and_confirmed_by_age() {
    let mut bus = Bus::<u32>::builder().max_mail(3).max_rollback(10).build();
    let mut ears = Ears::add(&mut bus);
    for sound in 1..=5 {
        bus.send(SOUNDS, sound);
        bus.drain(STEP);
    }
    assert_eq!(ears.ids().map(|id| bus.missed_mail(id)), [2; 3]);
    assert_eq!(ears.receiver.missed(), 2);
    run_to(&mut bus, 12);
    assert_eq!(ears.take(&mut bus), [(1, 1), (2, 2)]);
}

#[test]
fn confirmed_mail_can_be_dropped_without_a_change_of_state() {
    let mut bus = Bus::<u32>::new();
    let inbox = bus.add_inbox();
    bus.only_confirmed(inbox.id());
    (0..4).for_each(|sound| bus.send(inbox, sound));
    bus.drain(STEP);
    let checksum = bus.checksum();
    bus.confirm(1);
    assert_eq!(bus.drop_mail(inbox, |mail| mail.message % 2 == 0), 2);
    assert_eq!((taken(&mut bus, inbox), bus.checksum()), (vec![(1, 1), (1, 3)], checksum));
}

#[test]
fn the_setting_does_not_pass_to_an_inbox_that_gets_a_rolled_back_id() {
    let mut bus = Bus::<u32>::new();
    assert!(!bus.only_confirmed(AUDIO) && !bus.only_confirmed(ListenerId::fixed(0)));
    let start = bus.snapshot();
    let first = bus.add_inbox();
    bus.only_confirmed(first.id());
    bus.drain(STEP);

    bus.restore(&start);
    let second = bus.add_inbox();
    bus.send(second, 1);
    bus.drain(STEP);
    assert_eq!((second, taken(&mut bus, second)), (first, vec![(1, 1)]));
}

#[test]
fn the_setting_outlasts_a_removal_that_is_rolled_back() {
    let mut bus = Bus::<u32>::new();
    let inbox = bus.add_inbox();
    bus.only_confirmed(inbox.id());
    let start = bus.snapshot();
    bus.remove_inbox(inbox);
    bus.drain(STEP);

    bus.restore(&start);
    bus.send(inbox, 1);
    bus.drain(STEP);
    assert_eq!(taken(&mut bus, inbox), []);
    bus.confirm(1);
    assert_eq!(taken(&mut bus, inbox), [(1, 1)]);
}

#[test]
fn a_listener_that_panics_on_confirmation_costs_only_that_message() {
    let mut bus = Bus::<u32>::new();
    let (sender, heard) = std::sync::mpsc::channel();
    let listener = move |mail: tickbus::Mail<&u32>| match *mail.message {
        1 => panic!("no such sound"),
        sound => sender.send(sound).unwrap(),
    };
    assert!(bus.add_local(AUDIO, listener).is_ok());
    bus.only_confirmed(AUDIO);
    (0..3).for_each(|sound| bus.send(AUDIO, sound));
    bus.drain(STEP);
    assert!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| bus.confirm(1))).is_err());
    assert_eq!(Vec::from_iter(heard.try_iter()), [0, 2]);
    assert_eq!(bus.drain(STEP).panicked, 0);
}

/// Adds up what it gets. It asks `AUDIO` about a 0, and now and then plays a sound.
#[derive(Clone, Default, Hash)]
struct Sum(u32);

impl Listener<u32> for Sum {
    fn on_message(&mut self, &message: &u32, cx: &mut Context<'_, u32>) -> bool {
        self.0 = self.0.wrapping_mul(31).wrapping_add(message);
        match message {
            0 => cx.send(AUDIO, 0),
            _ if self.0.is_multiple_of(3) => cx.send(SOUNDS, self.0),
            _ if self.0.is_multiple_of(5) => _ = cx.send_after(3 * STEP, SOUNDS, self.0),
            _ => {}
        }
        true
    }
}

#[test]
fn a_worker_that_hears_only_confirmed_requests_never_answers_a_reused_id() {
    let mut bus = Bus::<u32, Sum>::new();
    let mut worker = bus.add_receiver(AUDIO, 10).unwrap().redelivering();
    bus.only_confirmed(AUDIO);
    let start = bus.snapshot();
    let asker = bus.add(Sum(0));
    bus.send(asker, 0);
    bus.drain(STEP);

    bus.restore(&start);
    let other = bus.add(Sum(0));
    bus.drain(STEP);
    bus.confirm(1);
    assert_eq!((other, received(&mut worker)), (asker, vec![]));
}

#[test]
fn random_rollbacks_give_the_states_and_sounds_of_a_run_without_any() {
    for seed in 0..100 {
        let mut random = fastrand::Rng::with_seed(seed);
        let [mut straight, mut rolling] = [(); 2].map(|()| {
            let mut bus = Bus::<u32, Sum>::new();
            let (ears, loader) = (Ears::add(&mut bus), bus.producer().redelivering());
            (bus.add(Sum(0)), bus, ears, loader)
        });
        let (sum, inputs) = (straight.0, Vec::from_iter((0..60).map(|_| random.u32(1..100))));
        let (mut saved, mut known) = (vec![rolling.1.snapshot()], 0);
        for frame in 0..inputs.len() {
            let (loaded, delay) = (random.u32(1..100), random.u32(..8));
            for (_, _, _, loader) in [&mut straight, &mut rolling] {
                match delay {
                    0..3 => loader.send(sum, loaded).unwrap(),
                    3..6 => _ = loader.send_after(delay * STEP, sum, loaded).unwrap(),
                    _ => {}
                }
            }
            straight.1.send(sum, inputs[frame]);
            straight.1.drain(STEP);

            let bus = &mut rolling.1;
            bus.send(sum, random.u32(1..100));
            bus.drain(STEP);
            saved.push(bus.snapshot());
            if random.u8(..3) == 0 || frame + 1 == inputs.len() {
                let from = random.usize(bus.confirmed_frame() as usize..=known);
                known =
                    if frame + 1 == inputs.len() { frame + 1 } else { random.usize(known..=frame) };
                bus.restore(&saved[from]);
                for again in from..=frame {
                    bus.send(sum, if again < known { inputs[again] } else { random.u32(1..100) });
                    bus.drain_local(STEP);
                    bus.snapshot_into(&mut saved[again + 1]);
                }
                bus.confirm(random.usize(..=known) as u64);
            }
        }
        assert_eq!(rolling.1.checksum(), straight.1.checksum(), "seed {seed}");
        let [expected, heard] = [&mut straight, &mut rolling].map(|(_, bus, ears, _)| {
            bus.confirm(u64::MAX);
            ears.take(bus)
        });
        assert!(heard == expected && !heard.is_empty(), "seed {seed}");
    }
}

#[cfg(feature = "serde")]
#[test]
fn a_load_is_no_rollback_and_the_setting_follows_an_inbox_to_its_new_id() {
    let mut old = Bus::<u32>::new();
    let guest = old.add_inbox();
    let mut bus = Bus::<u32>::new();
    let (audio, mut loader) = (bus.add_inbox(), bus.producer().redelivering());
    bus.only_confirmed(audio.id());
    bus.mark_wiring("audio");
    let start = bus.snapshot();

    for _ in 0..2 {
        loader.send(guest, 1).unwrap();
        bus.drain(STEP);
        let audio = bus.load(&old.snapshot(), &start).unwrap().inbox(audio);
        bus.send(guest, 2);
        bus.send(audio, 3);
        bus.drain(STEP);
        assert_eq!((taken(&mut bus, guest), taken(&mut bus, audio)), (vec![(1, 2)], vec![]));
        bus.confirm(1);
        assert_eq!(taken(&mut bus, audio), [(1, 3)]);
    }
}
