//! The best ways between threads that a careful programmer would write by hand.

use std::mem;

use crossbeam_channel::{Receiver, Sender, bounded, unbounded};
use rtrb::RingBuffer;

use super::Tallies;
use super::channels::{Mail, one_at_a_time, transport};
use crate::workloads::Payload;
use crate::workloads::receiving::Receiving;
use crate::workloads::threads::{Load, Threads};

/// As many messages as a `Batch` puts in a block.
const BATCH: usize = 1024;

/// A ring for each thread, which holds a whole run and is read in place.
pub fn rings(load: Load) -> Threads {
    rings_of(load.each, load)
}

pub fn rings_of(capacity: usize, load: Load) -> Threads {
    let (mut producers, mut consumers): (Vec<_>, Vec<_>) =
        (0..load.producers).map(|_| RingBuffer::<Mail>::new(capacity)).unzip();
    let new_sender = || {
        let mut ring = producers.pop().unwrap();
        one_at_a_time(move |mail| ring.push(mail).unwrap())
    };
    let drain = move |tallies: &mut Tallies| {
        let chunks = consumers.iter_mut().map(|ring| ring.read_chunk(ring.slots()).unwrap());
        let deliver = |chunk: rtrb::chunks::ReadChunk<'_, Mail>| {
            let (first, second) = chunk.as_slices();
            let count = tallies.deliver_all(first.iter().chain(second).copied());
            chunk.commit_all();
            count
        };
        chunks.map(deliver).sum()
    };
    transport(load, new_sender, drain)
}

/// Fills `Vec`s and sends them. They come back empty, to be filled again.
#[derive(Clone)]
struct Batches<T> {
    full: Sender<Vec<T>>,
    empty: Receiver<Vec<T>>,
}

impl<T> Batches<T> {
    /// Also returns the other thread's ends.
    fn new() -> (Self, Receiver<Vec<T>>, Sender<Vec<T>>) {
        let ((full, arrived), (give_back, empty)) = (unbounded(), unbounded());
        (Self { full, empty }, arrived, give_back)
    }

    /// Pushes one at a time, as a game's code would.
    fn send_all(&self, items: impl Iterator<Item = T>) {
        let fresh = || self.empty.try_recv().unwrap_or_else(|_| Vec::with_capacity(BATCH));
        let mut batch = fresh();
        for item in items {
            if batch.len() == BATCH {
                self.full.send(mem::replace(&mut batch, fresh())).unwrap();
            }
            batch.push(item);
        }
        self.full.send(batch).unwrap();
    }
}

/// One channel of recycled `Vec`s.
pub fn vecs(load: Load) -> Threads {
    let (batches, arrived, give_back) = Batches::<Mail>::new();
    let new_sender = || {
        let batches = batches.clone();
        move |targets: &[u32]| {
            let mail = targets.iter().enumerate();
            batches.send_all(mail.map(|(serial, &to)| (to, Payload::new(serial))));
        }
    };
    let drain = move |tallies: &mut Tallies| {
        let deliver = |mut batch: Vec<Mail>| {
            let count = tallies.deliver_all(batch.drain(..));
            give_back.send(batch).unwrap();
            count
        };
        arrived.try_iter().map(deliver).sum()
    };
    transport(load, new_sender, drain)
}

/// The other way: the owner sends `Vec`s, and a thread blocks for the next.
pub fn vecs_to_thread(messages: usize) -> Receiving {
    let (batches, arrived, give_back) = Batches::new();
    let (mut batch, mut next) = (Vec::new(), 0);
    let receive = move || {
        if next == batch.len() {
            batch.clear();
            _ = give_back.send(mem::replace(&mut batch, arrived.recv().ok()?));
            next = 0;
        }
        next += 1;
        Some(batch[next - 1])
    };
    Receiving::new(messages, move || batches.send_all((0..messages).map(Payload::new)), receive)
}

/// The owner pushes to a ring that holds a frame. The thread sleeps while that is empty, and is woken
/// after each [`BATCH`] and at the frame's end.
pub fn ring_to_thread(messages: usize) -> Receiving {
    let ((mut producer, mut consumer), (wake, woken)) = (RingBuffer::new(messages), bounded(1));
    let send_frame = move || {
        for serial in 0..messages {
            producer.push(Payload::new(serial)).unwrap();
            if (messages - 1 - serial).is_multiple_of(BATCH) {
                _ = wake.try_send(());
            }
        }
    };
    let receive = move || {
        loop {
            match consumer.pop() {
                Ok(payload) => return Some(payload),
                Err(_) => woken.recv().ok()?,
            }
        }
    };
    Receiving::new(messages, send_frame, receive)
}
