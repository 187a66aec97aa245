//! Order, overflow, subscriptions, replies, and the receiver's drop.

use std::sync::Arc;

use super::*;
use crate::Topic;
use crate::lane::models::drain;

const NEWS: Topic = Topic::named("news");

/// Takes what there is, on a new thread that hands the receiver back.
fn take_all(mut receiver: Receiver<u32>) -> thread::JoinHandle<(Vec<u32>, Receiver<u32>)> {
    thread::spawn(move || (collect(|| receiver.try_recv()), receiver))
}

#[test]
fn mail_arrives_once_and_in_order() {
    model(|| {
        let (mut owner, receiver) = open(ROOMY);
        let taker = take_all(receiver);
        // The first two are published in mid-round.
        owner.round([1, 2, 3]);
        owner.round([4]);
        let (mut seen, mut receiver) = taker.join().unwrap();
        seen.extend(collect(|| receiver.try_recv()));
        assert_eq!(seen, [1, 2, 3, 4]);
    });
}

#[test]
fn what_does_not_fit_is_counted_at_both_ends() {
    model(|| {
        let (mut owner, receiver) = open(1);
        let taker = take_all(receiver);
        (1..=3).for_each(|message| owner.round([message]));
        let (mut seen, mut receiver) = taker.join().unwrap();
        seen.extend(collect(|| receiver.try_recv()));
        assert!(seen[0] == 1 && seen.is_sorted_by(|a, b| a < b));
        assert_eq!([receiver.missed(), owner.locals.missed(ID)], [3 - seen.len() as u64; 2]);
    });
}

#[test]
fn closed_comes_after_the_last_mail_and_the_last_count() {
    model(|| {
        let (mut owner, mut receiver) = open(1);
        let taker = thread::spawn(move || {
            let results = [(); 2].map(|()| receiver.try_recv().map(|mail| mail.message));
            if results.contains(&Err(RecvError::Closed)) {
                assert_eq!((results[0], receiver.missed()), (Ok(1), 1));
            }
        });
        owner.round([1, 2]);
        drop(owner);
        taker.join().unwrap();
    });
}

#[test]
fn changes_of_subscription_apply_in_order_and_none_is_lost() {
    const SPORT: Topic = Topic::named("sport");
    model(|| {
        let (mut owner, mut receiver) = open(ROOMY);
        let subscriber = thread::spawn(move || {
            receiver.subscribe(NEWS).unwrap();
            receiver.subscribe(SPORT).unwrap();
            receiver.unsubscribe(NEWS).unwrap();
            receiver
        });
        let mut publish = |news, sport| {
            owner.begin_drain();
            for (topic, message) in [(NEWS, news), (SPORT, sport)] {
                owner.locals.publish(topic, &mail(topic, &message), (None, &mut None));
            }
            owner.round([]);
        };
        publish(1, 2);
        let mut receiver = subscriber.join().unwrap();
        publish(3, 4);
        let seen = collect(|| receiver.try_recv());
        assert!(matches!(seen[..], [4] | [1, 4] | [1, 2, 4] | [2, 4]), "{seen:?}");
    });
}

#[test]
fn a_subscription_that_races_with_removal_ends_with_the_receiver() {
    model(|| {
        let (mut owner, mut receiver) = open::<u32>(ROOMY);
        let subscriber = thread::spawn(move || {
            _ = receiver.subscribe(NEWS);
            receiver
        });
        owner.begin_drain();
        assert!(owner.locals.remove(ID));
        let mut receiver = subscriber.join().unwrap();
        owner.begin_drain();
        assert!(!owner.locals.has_subscriptions());
        assert!(receiver.subscribe(NEWS).unwrap_err().is_closed());
        drop(receiver);
        owner.begin_drain();
        assert!(owner.locals.is_empty());
    });
}

#[test]
fn a_reply_outlives_its_receiver() {
    model(|| {
        let (mut owner, mut receiver) = open(ROOMY);
        owner.round([1]);
        let worker = thread::spawn(move || {
            let mail = receiver.try_recv().unwrap();
            receiver.reply(&mail, 2).unwrap();
        });
        owner.begin_drain();
        let mut replies = drain(&mut owner.lanes);
        worker.join().unwrap();
        replies.extend(drain(&mut owner.lanes));
        assert_eq!(replies, [2]);
    });
}

#[test]
fn mail_that_races_with_the_receivers_drop_is_gone_after_the_next_drain() {
    model(|| {
        let (mut owner, receiver) = open(ROOMY);
        let payload = Arc::new(());
        let dropper = thread::spawn(move || drop(receiver));
        for _ in 0..2 {
            owner.begin_drain();
            owner.round([Arc::clone(&payload)]);
        }
        dropper.join().unwrap();
        owner.begin_drain();
        assert_eq!(Arc::strong_count(&payload), 1);
        assert!(!owner.locals.contains(ID));
    });
}

#[test]
fn both_ends_can_be_dropped_at_once() {
    model(|| {
        let (mut owner, receiver) = open(ROOMY);
        let payload = Arc::new(());
        let dropper = thread::spawn(move || drop(receiver));
        owner.round([(); 3].map(|()| Arc::clone(&payload)));
        drop(owner);
        dropper.join().unwrap();
        assert_eq!(Arc::strong_count(&payload), 1);
    });
}
