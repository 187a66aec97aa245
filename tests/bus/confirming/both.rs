//! Redelivery and confirmed mail together.

use super::*;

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
