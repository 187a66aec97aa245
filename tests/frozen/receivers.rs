//! What the frozen receiver was doing.

use std::collections::VecDeque;
use std::hint;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::task::{Context, Poll, Wake, Waker};
use std::time::Duration;

use parking_lot::Mutex;
use tickbus::local::Receiver;
use tickbus::{Letter, ListenerId, Mail, Topic};

use crate::freezer::Aim::Anywhere;
use crate::freezer::aimed;
use crate::game::{TO, count_waits, never_waits, waits};

const WORKER: ListenerId = ListenerId::local("worker");
const NEWS: Topic = Topic::named("news");
/// Less than the largest frames bring, so that some overflow.
const CAPACITY: usize = 200;

pub fn drains_finish_while_a_receiver_is_frozen() {
    in_receiving();
    in_subscribing();
    in_replying();
    in_dropping();
}

/// Expects rising numbers, as some may be dropped.
#[derive(Default)]
struct Rising {
    next: u64,
    count: u64,
}

impl Rising {
    fn check(&mut self, mail: Option<Mail<u64>>) {
        let Some(Mail { message, .. }) = mail else { return };
        assert!(message >= self.next, "a message was doubled or reordered");
        (self.next, self.count) = (message + 1, self.count + 1);
    }
}

/// Counts its wake-ups.
#[derive(Default)]
struct Task(AtomicUsize);

impl Wake for Task {
    fn wake(self: Arc<Self>) {
        self.0.fetch_add(1, SeqCst);
    }
}

/// Polls with a new waker, which a drain must not be left to free.
fn poll_once(receiver: &mut Receiver<u64>) -> Option<Mail<u64>> {
    let waker = Waker::from(Arc::new(Task::default()));
    match pin!(receiver.recv_async()).poll(&mut Context::from_waker(&waker)) {
        Poll::Ready(mail) => mail.ok(),
        Poll::Pending => None,
    }
}

/// Every message must arrive in order, or be counted as dropped.
fn while_receiving(name: &str, receive: fn(&mut Receiver<u64>) -> Option<Mail<u64>>) {
    never_waits(name, |case, mut game| {
        let mut receiver = game.bus.add_receiver(WORKER, CAPACITY).unwrap();
        let (mut seen, mut sent) = (Rising::default(), 0);
        let work = || seen.check(aimed(Anywhere, || receive(&mut receiver)));
        let waits = count_waits(case, work, || {
            let count = 1 + game.bus.frame() % 250;
            (sent..sent + count).for_each(|number| game.bus.send(WORKER, number));
            sent += count;
            game.drain();
        });
        (0..CAPACITY).for_each(|_| seen.check(receiver.try_recv().ok()));
        assert_eq!(seen.count + receiver.missed(), sent, "a message was lost");
        waits
    });
}

fn in_receiving() {
    while_receiving("try_recv", |receiver| receiver.try_recv().ok());
    // Most waits end before they sleep, or nearly every signal would find the thread asleep.
    while_receiving("recv_timeout", |receiver| {
        let nanos = if fastrand::u8(..) == 0 { 20_000 } else { 1 };
        receiver.recv_timeout(Duration::from_nanos(nanos)).ok()
    });
    while_receiving("recv_async", poll_once);
}

fn in_subscribing() {
    never_waits("subscribe", |case, mut game| {
        let mut receiver = game.bus.add_receiver(WORKER, CAPACITY).unwrap();
        let (mut seen, mut calls) = (Rising::default(), 0);
        let work = || {
            calls += 1;
            _ = aimed(Anywhere, || match calls % 16 {
                0 => receiver.unsubscribe(NEWS),
                _ => receiver.subscribe(NEWS),
            });
            seen.check(receiver.try_recv().ok());
        };
        let waits = count_waits(case, work, || {
            game.bus.post(Letter::new(NEWS, game.bus.frame()).harmless());
            game.drain();
        });
        assert!(seen.count > 0);
        waits
    });
}

fn in_replying() {
    never_waits("reply", |case, mut game| {
        let mut receiver = game.bus.add_receiver(WORKER, CAPACITY).unwrap();
        game.bus.post(Letter::new(WORKER, 0).from(TO));
        game.drain();
        let request = receiver.try_recv().unwrap();
        let reply = |next| aimed(Anywhere, || receiver.reply(&request, next)).is_ok().into();
        waits(case, reply, || {
            game.bus.send(WORKER, 0);
            game.drain()
        })
    });
}

/// Only the owner can add receivers, so each drain tops up a stock of them for the thread to drop.
fn in_dropping() {
    const STOCK: usize = 200;
    never_waits("a receiver being dropped", |case, mut game| {
        let ids: Vec<_> = (0..2 * STOCK).map(|n| ListenerId::local(&n.to_string())).collect();
        let id = |serial: usize| ids[serial % ids.len()];
        let stock = Mutex::new(VecDeque::with_capacity(STOCK));
        let (mut added, mut frozen_in_drop, dropping) = (0, 0, AtomicUsize::new(usize::MAX));
        let work = || {
            let Some((serial, mut receiver)) = stock.lock().pop_front() else {
                return aimed(Anywhere, hint::spin_loop);
            };
            poll_once(&mut receiver);
            dropping.store(serial, SeqCst);
            aimed(Anywhere, || drop(receiver));
            dropping.store(usize::MAX, SeqCst);
        };
        let waits = count_waits(case, work, || {
            let serial = dropping.load(SeqCst);
            if serial != usize::MAX {
                frozen_in_drop += 1;
                game.bus.send(id(serial), 0);
                if frozen_in_drop % 4 == 0 {
                    game.bus.remove_local(id(serial));
                }
            }
            let mut stock = stock.lock();
            while stock.len() < STOCK {
                stock.push_back((added, game.bus.add_receiver(id(added), CAPACITY).unwrap()));
                // Some will hold mail when they are dropped, and the others a waker.
                (0..added % 2 * 4).for_each(|_| game.bus.send(id(added), 0));
                added += 1;
            }
            game.drain();
        });
        println!("    {frozen_in_drop} were in a drop, and the rest came after the stock ran out");
        waits
    });
}
