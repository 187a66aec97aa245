//! A bad partition gives the right result slowly, so only these tests can notice one.

use super::partition::Partitioner;
use super::{Cursor, RoundLog, Shared, View};
use crate::mail::Envelope;
use crate::state::{Directory, Topics};
use crate::timer::Timers;
use crate::{Address, ListenerId, Topic};

const SLOTS: u32 = 10_000;
const NEWS: Topic = Topic::new(0);

fn id(slot: u32) -> ListenerId {
    ListenerId::new(slot, 1)
}

/// Partitions the round from its `skip`th message on, and returns the deliveries of each shard.
fn shares(to: impl IntoIterator<Item = Address>, skip: usize, shards: usize) -> Vec<u64> {
    let mail: Vec<Envelope<()>> = to.into_iter().map(|to| Envelope::new(to, None, ())).collect();
    let mut topics = Topics::default();
    (0..1000).for_each(|slot| _ = topics.subscribe(id(slot), NEWS, None));
    let shared = Shared {
        extras: &[],
        topics: &topics,
        timers: &Timers::new([0]),
        counters: Default::default(),
        has_timers: false,
        trace: None,
        describe: None,
        listener_type: None,
        possible_mutes: Default::default(),
    };
    let directory = &Directory::default();
    let view = View {
        mail: &mail,
        first_envelope: 0,
        shared: &shared,
        directory,
        world: &(),
        earlier_mutes: None,
    };
    let cursor = Cursor { position: skip as u64, envelope: skip, ..Cursor::default() };
    let mut partitioner = Partitioner::default();
    partitioner.cut(&view, (&cursor, view.end(&cursor)), SLOTS as usize, shards);
    partitioner.assign(&view, &cursor, &mut RoundLog::default());
    partitioner.shards().iter().map(|shard| shard.work.deliveries()).collect()
}

fn direct(slots: impl IntoIterator<Item = u32>) -> impl Iterator<Item = Address> {
    slots.into_iter().map(|slot| id(slot).into())
}

#[track_caller]
fn assert_even(shares: &[u64], shards: usize, total: u64) {
    assert_eq!((shares.len(), shares.iter().sum()), (shards, total), "{shares:?}");
    // With four samples to a shard, each of its two ends can be a quarter out.
    let fair = total / shards as u64;
    assert!(shares.iter().all(|share| share.abs_diff(fair) < fair / 2), "{shares:?}");
}

#[test]
fn a_crowd_is_cut_into_even_shards() {
    assert_even(&shares(direct(0..SLOTS), 0, 8), 8, 10_000);
}

#[test]
fn only_the_rest_of_a_round_decides_the_cut() {
    assert_even(&shares(direct(0..SLOTS), 6000, 8), 8, 4000);
}

#[test]
fn a_topics_subscribers_are_cut_into_even_shards() {
    assert_even(&shares([NEWS.into()], 0, 8), 8, 1000);
    let mixed = direct(5000..6000).chain([NEWS.into()]).chain(direct(6000..8000));
    assert_even(&shares(mixed, 0, 8), 8, 4000);
}

#[test]
fn a_topic_counts_once_for_each_message() {
    assert_eq!(shares([NEWS.into(); 3], 0, 8).iter().sum::<u64>(), 3000);
}

#[test]
fn a_few_neighbours_that_take_turns_get_a_run_each() {
    assert_eq!(shares(direct((0..512).map(|turn| 70 + turn % 4)), 0, 32), [128; 4]);
}

#[test]
fn one_busy_listener_is_kept_apart_from_the_crowd_around_it() {
    let mail = direct(0..32).chain(direct([32; 64])).chain(direct(33..65));
    let shares = shares(mail, 0, 32);
    assert_eq!(shares, [[4; 8].as_slice(), &[64], &[4; 8]].concat());
}

#[test]
fn mail_for_slots_that_do_not_exist_makes_no_cut_past_the_end() {
    assert_eq!(shares(direct([SLOTS - 1, SLOTS, SLOTS + 1]), 0, 32), [3]);
}
