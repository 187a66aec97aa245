use std::cmp::Reverse;

use super::*;

/// The subscriptions in the order that they began, with their priorities.
type Model = Vec<(ListenerId, Topic, i32)>;

fn id(number: u32) -> ListenerId {
    ListenerId::new(number, 1)
}

/// The others stand for inboxes.
fn is_listener(id: ListenerId) -> bool {
    !id.index().is_multiple_of(5)
}

fn change(rng: &mut fastrand::Rng, (topics, model): &mut (Topics, Model), listeners: u32) {
    let (id, topic) = (id(rng.u32(..listeners)), Topic(rng.u64(..4)));
    let known = model.iter().position(|entry| (entry.0, entry.1) == (id, topic));
    match rng.u8(..10) {
        0..5 => {
            let priority = rng.bool().then(|| rng.i32(-1..=1));
            assert_eq!(topics.subscribe(id, topic, priority), known.is_none());
            match known {
                Some(at) => model[at].2 = priority.unwrap_or(model[at].2),
                None => model.push((id, topic, priority.unwrap_or(0))),
            }
        }
        5..9 => {
            assert_eq!(topics.unsubscribe(id, topic), known.map(|at| model.remove(at)).is_some())
        }
        _ => {
            topics.unsubscribe_all(id);
            model.retain(|entry| entry.0 != id);
        }
    }
}

fn check(rng: &mut fastrand::Rng, (topics, model): &mut (Topics, Model)) {
    assert_eq!(topics.subscriptions(), model.len());
    for topic in (0..4).map(Topic) {
        let mut expected = Vec::from_iter(model.iter().filter(|entry| entry.1 == topic).copied());
        let list = topics.subscribers(topic);
        let found = Vec::from_iter(list.iter().map(|id| (id, topic, topics.priority(id, topic))));
        assert_eq!((&found, list.len()), (&expected, expected.len()));
        assert_eq!(topics.iter().any(|listed| listed == topic), !expected.is_empty());
        if rng.u8(..3) == 0 {
            topics.prepare_offer(topic, is_listener);
            expected.sort_by_key(|entry| Reverse(entry.2));
            let offered = expected.iter().map(|entry| entry.0).filter(|&id| is_listener(id));
            assert!(topics.subscribers(topic).by_priority().eq(offered));
        }
    }
    if rng.u8(..3) == 0 {
        let mut fresh = Topics::default();
        model.iter().for_each(|&(id, topic, rank)| _ = fresh.subscribe(id, topic, Some(rank)));
        assert_eq!(topics.digest(), fresh.digest());
    }
}

#[test]
fn any_table_copied_over_any_other_equals_its_source() {
    let (mut patched, mut whole) = (0, 0);
    for seed in 0..30 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let listeners = [2, 8, 30][seed as usize % 3];
        let mut tables: [(Topics, Model); 4] = Default::default();
        for _ in 0..200 {
            let (from, step) = (rng.usize(..4), rng.usize(1..4));
            let [source, target] = tables.get_disjoint_mut([from, (from + step) % 4]).unwrap();
            let changes = if rng.u8(..30) == 0 { 150 } else { rng.u8(..8) };
            (0..changes).for_each(|_| change(&mut rng, source, listeners));
            check(&mut rng, source);
            if !target.0.history.is_copy_of(&source.0.history) {
                let is_patched = target.0.history.fork(&source.0.history).is_some();
                *(if is_patched { &mut patched } else { &mut whole }) += 1;
            }
            target.0.clone_from(&source.0);
            target.1.clone_from(&source.1);
            check(&mut rng, target);
        }
    }
    assert!(patched > 1000 && whole > 100, "{patched} were patched, and {whole} copied whole");
}

#[test]
fn a_ring_that_is_rolled_back_copies_only_what_changed() {
    let mut live = Topics::default();
    (0..1000).for_each(|number| _ = live.subscribe(id(number), Topic(0), None));
    let mut ring = [(); 8].map(|()| live.clone());
    let copy = |target: &mut Topics, source: &Topics| {
        let is_copy = target.history.is_copy_of(&source.history);
        let fork = target.history.fork(&source.history).expect("they have a stamp in common");
        let count = target.history.differences(&source.history, fork).count();
        assert_eq!(is_copy, count == 0);
        target.clone_from(source);
        count
    };
    assert!(ring.iter_mut().all(|slot| copy(slot, &live) + copy(&mut live, slot) == 0));
    // Each lap has one change a frame, and plays again the last seven frames of the lap before.
    for lap in 0..200 {
        assert!(copy(&mut live, &ring[lap % 8]) <= 7);
        for frame in lap + 1..lap + 9 {
            live.subscribe(id(frame as u32), Topic(0), Some(lap as i32 + 1));
            assert!((1..=14).contains(&copy(&mut ring[frame % 8], &live)));
        }
    }
}
