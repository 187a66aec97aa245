//! One queue that all threads share, drained by hand into a `Vec` of states. Each is emptied by the
//! fastest call that it offers, and is large enough that no sender ever waits for room.

use disruptor::{BusySpin, Producer};

use super::{Tallies, indices};
use crate::workloads::receiving::Receiving;
use crate::workloads::threads::{Crew, Load, Sink, Threads};
use crate::workloads::{LISTENERS, Payload};

pub(super) type Mail = (u32, Payload);

struct ByHand<D> {
    tallies: Tallies,
    drain: D,
}

impl<D: FnMut(&mut Tallies) -> usize> Sink for ByHand<D> {
    fn drain(&mut self) -> usize {
        (self.drain)(&mut self.tallies)
    }

    fn checksum(&self) -> u64 {
        self.tallies.checksum()
    }
}

pub(super) fn transport<S: FnMut(&[u32]) + Send + 'static>(
    load: Load,
    new_sender: impl FnMut() -> S,
    drain: impl FnMut(&mut Tallies) -> usize + 'static,
) -> Threads {
    let crew = Crew::new(load, &indices(LISTENERS), new_sender);
    let tallies = Tallies::new();
    Threads::new(load, crew, ByHand { tallies, drain })
}

pub(super) fn one_at_a_time(mut send: impl FnMut(Mail)) -> impl FnMut(&[u32]) {
    move |targets| {
        for (serial, &to) in targets.iter().enumerate() {
            send((to, Payload::new(serial)));
        }
    }
}

pub fn crossbeam(load: Load) -> Threads {
    let (sender, receiver) = crossbeam_channel::unbounded();
    let new_sender = || {
        let sender = sender.clone();
        one_at_a_time(move |mail| sender.send(mail).unwrap())
    };
    transport(load, new_sender, move |tallies| tallies.deliver_all(receiver.try_iter()))
}

/// The other way: the owner sends, and a thread blocks in `recv`. A bounded channel holds a frame.
pub fn crossbeam_to_thread(messages: usize, is_bounded: bool) -> Receiving {
    let (sender, receiver) = if is_bounded {
        crossbeam_channel::bounded(messages)
    } else {
        crossbeam_channel::unbounded()
    };
    let send_frame =
        move || (0..messages).for_each(|serial| sender.send(Payload::new(serial)).unwrap());
    Receiving::new(messages, send_frame, move || receiver.recv().ok())
}

/// `drain` takes the whole queue under one lock.
pub fn flume(load: Load) -> Threads {
    let (sender, receiver) = flume::unbounded();
    let new_sender = || {
        let sender = sender.clone();
        one_at_a_time(move |mail| sender.send(mail).unwrap())
    };
    transport(load, new_sender, move |tallies| tallies.deliver_all(receiver.drain()))
}

/// `drain_into` moves the whole queue under one lock, into a buffer that is reused.
pub fn kanal(load: Load) -> Threads {
    let (sender, receiver) = kanal::unbounded();
    let new_sender = || {
        let sender = sender.clone();
        one_at_a_time(move |mail| sender.send(mail).unwrap())
    };
    let mut buffer = Vec::with_capacity(load.total());
    transport(load, new_sender, move |tallies| {
        receiver.drain_into(&mut buffer).unwrap();
        tallies.deliver_all(buffer.drain(..))
    })
}

/// Publishes one message at a time.
pub fn disruptor(load: Load) -> Threads {
    ring::<1>(load)
}

/// Publishes 256 messages at a time.
pub fn disruptor_batches(load: Load) -> Threads {
    ring::<256>(load)
}

/// The owner polls the ring and reads in place. One thread gets the cheaper single-producer ring.
fn ring<const BATCH: usize>(load: Load) -> Threads {
    // A macro, because the trait that bounds a poller's barrier is private to the crate.
    macro_rules! drain {
        ($poller:ident) => {
            move |tallies: &mut Tallies| match $poller.poll() {
                Ok(mut events) => tallies.deliver_all((&mut events).copied()),
                Err(_) => 0,
            }
        };
    }
    let size = load.total().next_power_of_two();
    let blank = || (0, Payload::new(0));
    if load.producers == 1 {
        let builder = disruptor::build_single_producer(size, blank, BusySpin);
        let (mut poller, builder) = builder.new_event_poller();
        let mut producer = Some(builder.build());
        transport(load, || publisher::<BATCH, _>(producer.take().unwrap()), drain!(poller))
    } else {
        let builder = disruptor::build_multi_producer(size, blank, BusySpin);
        let (mut poller, builder) = builder.new_event_poller();
        let producer = builder.build();
        transport(load, || publisher::<BATCH, _>(producer.clone()), drain!(poller))
    }
}

fn publisher<const BATCH: usize, P: Producer<Mail>>(mut producer: P) -> impl FnMut(&[u32]) {
    move |targets| {
        let mail = targets.iter().enumerate();
        let mut mail = mail.map(|(serial, &to)| (to, Payload::new(serial)));
        if BATCH == 1 {
            mail.for_each(|mail| producer.publish(|slot| *slot = mail));
        } else {
            while mail.len() > 0 {
                producer.batch_publish(mail.len().min(BATCH), |slots| {
                    slots.zip(&mut mail).for_each(|(slot, mail)| *slot = mail);
                });
            }
        }
    }
}
