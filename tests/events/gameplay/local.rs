//! Local listeners and receivers.

use std::sync::mpsc;
use std::{iter, thread};

use tickbus::events::AnyMessage;
use tickbus::local::Receiver;
use tickbus::{ListenerId, SendError};

use super::*;

const HUD: ListenerId = ListenerId::local("hud");
const WORKER: ListenerId = ListenerId::local("worker");

/// Adds a local listener for the topic of [`Heal`].
fn listen(events: &mut Game) -> mpsc::Receiver<i32> {
    let (tell, heard) = mpsc::channel();
    events
        .add_local(HUD, move |mail| tell.send(mail.message.get::<Heal>().unwrap().0).unwrap())
        .unwrap();
    events.subscribe(HUD, Heal::TOPIC);
    heard
}

fn healed(receiver: &mut Receiver<AnyMessage>) -> Vec<i32> {
    iter::from_fn(|| receiver.try_recv().ok())
        .map(|mail| mail.message.get::<Heal>().unwrap().0)
        .collect()
}

#[test]
fn a_worker_gets_requests_in_order_and_replies_to_the_entities_that_sent_them() {
    for mut scene in Scene::all() {
        let mut requests = scene.events.add_receiver(WORKER, CROWD).unwrap();
        let worker = thread::spawn(move || {
            for n in 0..CROWD {
                let mail = requests.recv().unwrap();
                assert!(mail.message.get::<Bare>().is_some());
                requests.reply(&mail, Heal(n as i32).into()).unwrap();
            }
        });
        scene.everybody(|cx| cx.send(WORKER, Bare));
        scene.play(0);
        worker.join().unwrap();
        scene.play(0);
        assert!(scene.crowd.iter().map(|&id| scene.town[id].health).eq(100..100 + CROWD as i32));
    }
}

#[test]
fn a_reply_does_not_reach_the_heir_to_its_senders_slot_and_a_handler_can_answer_it() {
    for Scene { mut events, mut town, crowd } in Scene::all() {
        let mut worker = events.add_receiver(WORKER, 4).unwrap();
        crowd[..2].iter().for_each(|&id| events.send(id, Do(|cx| cx.send(WORKER, Bare))));
        events.drain(NOW, &mut town);
        town.despawn(crowd[0]);
        town.spawn();
        while let Ok(mail) = worker.try_recv() {
            worker.reply(&mail, Do(|cx| cx.reply(Heal(cx.me().index() as i32))).into()).unwrap();
        }
        assert_eq!(events.drain(NOW, &mut town).dead, 1);
        assert_eq!(healed(&mut worker), [1]);
    }
}

#[test]
fn a_request_that_no_entity_sent_cannot_be_answered() {
    let Scene { mut events, mut town, .. } = Scene::new(serial());
    let mut worker = events.add_receiver(WORKER, 4).unwrap();
    events.send(WORKER, Bare);
    events.drain(NOW, &mut town);
    let mail = worker.try_recv().unwrap();
    assert!(matches!(worker.reply(&mail, Bare.into()), Err(SendError::NoSender(_))));
}

#[test]
fn a_worker_that_is_frozen_or_gone_has_its_mail_dropped_and_counted() {
    for mut scene in Scene::all() {
        let mut worker = Some(scene.events.add_receiver(WORKER, 5).unwrap());
        for dropped in [CROWD - 5, 2 * CROWD - 5] {
            scene.everybody(|cx| cx.send(WORKER, Bare));
            assert_eq!(scene.events.drain(NOW, &mut scene.town).dead, 0);
            assert_eq!(scene.events.missed_mail(WORKER), dropped as u64);
            drop(worker.take());
        }
    }
}

#[test]
fn what_an_interceptor_stops_is_neither_kept_nor_heard_and_what_it_changes_is_both() {
    for Scene { mut events, mut town, .. } in Scene::all() {
        events.intercept(0, |heal: &mut Heal, _, _| {
            heal.0 *= 10;
            if heal.0 > 0 { Flow::Continue } else { Flow::Stop }
        });
        events.keep_last(Heal::TOPIC, true);
        let (hud, mut worker) = (listen(&mut events), events.add_receiver(WORKER, 4).unwrap());
        events.publish(Heal(1));
        events.publish(Heal(-1));
        events.drain(NOW, &mut town);
        assert!(hud.try_iter().eq([10]));

        // Neither a last value nor mail for a local id meets the interceptor.
        worker.subscribe(Heal::TOPIC).unwrap();
        events.send(WORKER, Heal(-2));
        events.drain(NOW, &mut town);
        assert_eq!(healed(&mut worker), [10, -2]);
    }
}

#[test]
fn a_hud_changes_no_id_report_or_checksum_and_survives_a_restore() {
    for settings in every_dispatch() {
        let (mut player, mut server) = (Scene::new(settings), Scene::new(serial()));
        let hud = listen(&mut player.events);
        let saved = player.events.snapshot();
        let play = |scene: &mut Scene| {
            scene.everybody(|cx| {
                cx.publish(Heal(1));
                cx.send(HUD, Heal(2));
                cx.send_after(SECOND, cx.me(), Hit(1));
            });
            let report = scene.events.drain(NOW, &mut scene.town);
            (report, scene.events.timers()[CROWD - 1].id, scene.events.checksum())
        };
        let expected = play(&mut server);
        for _ in 0..2 {
            assert_eq!(play(&mut player), expected);
            assert!(hud.try_iter().eq([1, 2].repeat(CROWD)));
            player.events.restore(&saved);
        }
    }
}

#[test]
fn a_local_listener_hears_a_topic_that_is_not_clone_and_a_receiver_is_told_the_trait() {
    let Scene { mut events, mut town, .. } = Scene::new(serial());
    let (tell, heard) = mpsc::channel();
    events.add_local(HUD, move |mail| tell.send(mail.message.name()).unwrap()).unwrap();
    events.subscribe(HUD, Bare::TOPIC);
    let mut worker = events.add_receiver(WORKER, 4).unwrap();
    worker.subscribe(Bare::TOPIC).unwrap();
    events.publish(Bare);
    assert_names(&panic_of(|| events.drain(NOW, &mut town)), &["test/bare", "`Clone`", "receiver"]);
    assert!(heard.try_iter().eq(["test/bare"]));
    assert_eq!(events.last_report().panicked, 0);
}
