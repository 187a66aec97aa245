use super::*;
use crate::{ListenerId, Topic};

/// The senders in the extras left, when only the last `waiting` of ten messages are.
fn extras_left(waiting: usize) -> Vec<u32> {
    let mut queue = Queue::default();
    for number in 0..10 {
        let extras = Extras::blank(Some(ListenerId::fixed(number)));
        queue.push_with(Envelope::new(Topic::new(0).into(), None, number), extras);
    }
    queue.outbox.mail.drain(..10 - waiting);
    queue.collect_extras();
    for Envelope { header, message } in &queue.outbox.mail {
        assert_eq!(header.read(&queue.extras).from, Some(ListenerId::fixed(*message)));
    }
    queue.extras.iter().filter_map(|extras| extras.from).map(ListenerId::index).collect()
}

#[test]
fn extras_are_forgotten_once_most_are_of_delivered_mail() {
    assert_eq!(extras_left(5).len(), 10);
    assert_eq!(extras_left(4), [6, 7, 8, 9]);
    assert!(extras_left(0).is_empty());
}

#[test]
fn ended_timers_leave_the_backlog_once_they_are_the_greater_part() {
    let mut queue = Queue::<()>::default();
    for id in (0..10).map(|count| TimerId { origin: 0, count }) {
        queue.push_held(Hold { id, clock: Clock::BUS, due: 0, ticket: 0 }, false);
    }
    let lengths = [1, 2, 3, 4, 5, 6].map(|ended| {
        queue.forget_held(1, |hold| hold.id.count >= ended);
        queue.backlog.len()
    });
    assert_eq!(lengths, [10, 10, 10, 10, 10, 4]);
}
