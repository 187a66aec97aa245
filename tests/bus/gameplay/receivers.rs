//! Receiving on another thread.

use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};
use std::thread::{self, Thread};

use tickbus::local::{Receiver, RecvError};
use tickbus::{Bus, Letter, ListenerId, SendError, Topic};

use super::secs;
use crate::probe::*;

const WORKER: ListenerId = ListenerId::local("worker");

struct Unpark(Thread);

impl Wake for Unpark {
    fn wake(self: Arc<Self>) {
        self.0.unpark();
    }
}

fn block_on<T>(future: impl Future<Output = T>) -> T {
    let (mut future, waker) = (pin!(future), Waker::from(Arc::new(Unpark(thread::current()))));
    loop {
        match future.as_mut().poll(&mut Context::from_waker(&waker)) {
            Poll::Ready(output) => return output,
            Poll::Pending => thread::park(),
        }
    }
}

fn received(receiver: &mut Receiver<u32>) -> Vec<u32> {
    std::iter::from_fn(|| Some(receiver.try_recv().ok()?.message)).collect()
}

#[test]
fn a_pathfinding_thread_gets_its_requests_in_order_and_replies_to_their_senders() {
    for is_async in [false, true] {
        in_both_modes(|builder| {
            let mut bus = builder.build();
            let mut requests = bus.add_receiver(WORKER, 1000).unwrap();
            let worker = thread::spawn(move || {
                let mut order = Vec::new();
                while let Ok(mail) =
                    if is_async { block_on(requests.recv_async()) } else { requests.recv() }
                {
                    requests.reply(&mail, mail.message + 1000).unwrap();
                    order.push(mail.message);
                }
                order
            });
            let unit = Probe::with(|n, cx| match n {
                ..1000 => cx.send(WORKER, n),
                _ => assert_eq!(cx.from(), Some(WORKER)),
            });
            let units = [(); 4].map(|()| bus.add(unit.clone()));
            for n in 0..100 {
                bus.send(units[n as usize % 4], n);
                bus.drain(ms(16));
            }
            bus.remove_local(WORKER);
            assert!(worker.join().unwrap().into_iter().eq(0..100));
            bus.drain(ZERO);
            for (first, id) in (1000..).zip(units) {
                let answers = seen(&bus, id).iter().copied().filter(|&n| n >= 1000);
                assert!(answers.eq((first..1100).step_by(4)));
            }
        });
    }
}

#[test]
fn a_round_larger_than_the_receiver_loses_only_what_is_counted() {
    let mut bus = Bus::<u32>::new();
    let mut receiver = bus.add_receiver(WORKER, 5000).unwrap();
    let worker = thread::spawn(move || {
        Vec::from_iter(std::iter::from_fn(|| Some(receiver.recv().ok()?.message)))
    });
    (0..100_000).for_each(|n| bus.send(WORKER, n));
    bus.drain(ZERO);
    let dropped = bus.missed_mail(WORKER);
    drop(bus);
    let got = worker.join().unwrap();
    assert!(got.len() >= 5000 && got.is_sorted_by(|a, b| a < b));
    assert_eq!(got.len() as u64 + dropped, 100_000);
}

#[test]
fn mail_for_a_receiver_that_is_stuck_or_gone_is_dropped_and_counted_outside_the_report() {
    let mut bus = builder().build();
    let mut receiver = bus.add_receiver(WORKER, 3).unwrap();
    receiver.subscribe(NEWS).unwrap();
    let mut flood = || {
        (0..5).for_each(|n| bus.send(WORKER, n));
        bus.post(Letter::new(NEWS, 9).harmless());
        (bus.drain(ZERO), bus.missed_mail(WORKER))
    };
    let (report, dropped) = flood();
    assert_eq!((dropped, receiver.missed(), received(&mut receiver)), (3, 3, vec![0, 1, 2]));
    drop(receiver);
    assert_eq!(flood(), (report, 9));
    assert_eq!((report.inboxed, report.dead), (0, 1));
}

#[test]
fn the_id_of_a_dropped_receiver_is_free_at_once_and_without_its_subscriptions() {
    let mut bus = builder().build();
    bus.add_receiver(WORKER, 9).unwrap().subscribe(NEWS).unwrap();
    let mut second = bus.add_receiver(WORKER, 9).unwrap();
    bus.send(NEWS, 1);
    bus.send(WORKER, 2);
    bus.drain(ZERO);
    assert_eq!(received(&mut second), [2]);
}

#[test]
fn a_receiver_gets_the_last_value_and_then_direct_and_topic_mail_as_they_were_sent() {
    let (mut bus, id) = with_probe(builder());
    bus.subscribe(id, NEWS);
    bus.keep_last(NEWS, true);
    bus.send(NEWS, 0);
    bus.drain(ZERO);
    let mut receiver = bus.add_receiver(WORKER, 9).unwrap();
    receiver.subscribe(NEWS).unwrap();
    bus.send(WORKER, 1);
    bus.send(NEWS, 2);
    bus.send_after(ms(1), WORKER, 4);
    bus.send(WORKER, 3);
    bus.drain(ms(5));
    let mail = [(); 5].map(|()| receiver.try_recv().unwrap());
    assert_eq!(mail.clone().map(|mail| mail.message), [0, 1, 2, 3, 4]);
    assert_eq!((mail[0].to, mail[4].due, mail[4].frame), (NEWS.into(), ms(1).into(), 2));
}

#[test]
fn a_receiver_keeps_its_mail_when_the_bus_goes_and_then_says_so() {
    let mut bus = builder().build();
    let (mut receiver, sender) = (bus.add_receiver(WORKER, 9).unwrap(), bus.add_inbox());
    bus.send(WORKER, 1);
    bus.post(Letter::new(WORKER, 2).from_inbox(sender));
    bus.drain(ZERO);
    let anonymous = receiver.recv_timeout(ZERO).unwrap();
    assert_eq!(receiver.reply(&anonymous, 7), Err(SendError::NoSender(7)));
    drop(bus);
    let signed = receiver.recv().unwrap();
    assert_eq!(receiver.reply(&signed, 8), Err(SendError::Closed(8)));
    assert_eq!(receiver.subscribe(NEWS), Err(SendError::Closed(NEWS)));
    assert_eq!(receiver.recv_timeout(secs(3600)), Err(RecvError::Closed));
    assert_eq!(block_on(receiver.recv_async()), Err(RecvError::Closed));
}

#[test]
fn changes_of_subscription_past_their_limit_are_handed_back_until_a_drain() {
    let mut bus = builder().build();
    let mut receiver = bus.add_receiver(WORKER, 1).unwrap();
    (0..1024).for_each(|n| receiver.subscribe(Topic::new(n)).unwrap());
    assert_eq!(receiver.subscribe(NEWS), Err(SendError::Full(NEWS)));
    bus.drain(ZERO);
    assert_eq!(receiver.subscribe(NEWS), Ok(()));
    assert!(bus.subscribers(Topic::new(1023)).eq([WORKER]));
}

#[test]
fn a_message_is_moved_to_a_receiver_and_need_not_be_clone() {
    struct Texture(Vec<u8>);
    fn shareable<T: Send + Sync>(value: T) -> T {
        value
    }
    let mut bus = Bus::<Texture>::new();
    let (mut uploader, pixels) = (shareable(bus.add_receiver(WORKER, 1).unwrap()), vec![0; 64]);
    let start = pixels.as_ptr();
    bus.send(WORKER, Texture(pixels));
    bus.drain(ZERO);
    assert_eq!(block_on(shareable(uploader.recv_async())).unwrap().message.0.as_ptr(), start);
}

#[test]
fn each_message_of_a_run_keeps_its_own_sender_address_and_time() {
    in_both_modes(|builder| {
        let mut bus = builder.build();
        let (ann, bob) = (bus.add(Probe::new()), bus.add(Probe::new()));
        let mut worker = bus.add_receiver(WORKER, 8).unwrap();
        worker.subscribe(NEWS).unwrap();
        bus.post(Letter::new(WORKER, 0).from(ann));
        bus.post(Letter::new(WORKER, 1).from(ann));
        bus.post(Letter::new(WORKER, 2).from(bob));
        bus.post(Letter::new(WORKER, 3).from(bob).keep_first(BUFF));
        bus.send(NEWS, 4);
        bus.post(Letter::new(NEWS, 5).from(ann));
        bus.send_after(ms(3), NEWS, 6);
        bus.drain(ms(5));
        bus.send(NEWS, 7);
        bus.drain(ms(5));

        let got = std::iter::from_fn(|| worker.try_recv().ok());
        let got = got.map(|mail| (mail.message, mail.to, mail.from, mail.due, mail.frame));
        let (direct, news) = (WORKER.into(), NEWS.into());
        let expected = [
            (0, direct, Some(ann), 5, 1),
            (1, direct, Some(ann), 5, 1),
            (2, direct, Some(bob), 5, 1),
            (3, direct, Some(bob), 5, 1),
            (4, news, None, 5, 1),
            (5, news, Some(ann), 5, 1),
            (6, news, None, 3, 1),
            (7, news, None, 10, 2),
        ];
        let expected =
            expected.map(|(n, to, from, due, frame)| (n, to, from, ms(due).into(), frame));
        assert_eq!(Vec::from_iter(got), expected);
    });
}

#[test]
fn a_run_that_overfills_a_receiver_leaves_the_same_dead_letters_as_without_it() {
    in_both_modes(|builder| {
        let mut bus = builder.max_dead_letters(3).build();
        let mut worker = bus.add_receiver(WORKER, 6).unwrap();
        worker.subscribe(NEWS).unwrap();
        (0..10).for_each(|n| bus.send(NEWS, n));
        (10..15).for_each(|n| bus.send(WORKER, n));
        assert_eq!(bus.drain(ZERO).dead, 10);
        let dead = bus.take_dead_letters().into_iter().map(|dead| dead.message);
        assert_eq!(Vec::from_iter(dead), [0, 1, 2]);
        assert_eq!((received(&mut worker), worker.missed()), (vec![0, 1, 2, 3, 4, 5], 9));
    });
}
