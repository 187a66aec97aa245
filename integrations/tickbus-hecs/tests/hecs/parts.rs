//! What the unsafe code relies on, tried through the traits that the bus calls.

use tickbus::events::{Fetch, Split};
use tickbus_hecs::Hecs;

use super::*;

type Part<'w> = <Hecs as Split>::Part<'w>;

fn lends<Q>(part: &mut Part<'_>, entity: Entity) -> bool
where
    Hecs: Fetch<Q>,
{
    <Hecs as Fetch<Q>>::fetch(&Default::default(), part, entity).is_some()
}

fn ready_to_split<Q>(world: &mut World) -> Part<'_>
where
    Hecs: Fetch<Q>,
{
    let mut whole = Hecs::whole(world);
    <Hecs as Fetch<Q>>::before_split(&Default::default(), &mut whole);
    whole
}

#[test]
fn each_entity_is_in_exactly_one_part_wherever_they_are_split() {
    let mut world = World::new();
    let orcs = [(); 6].map(|()| world.spawn((Health(1),)));
    let places = [0, 1, 3, 5, 6, u32::MAX];
    for (first, second) in places.into_iter().flat_map(|first| places.map(|second| (first, second)))
    {
        let (low, high) = Hecs::split(ready_to_split::<&mut Health>(&mut world), first);
        let mut parts = <[_; 2]>::from(Hecs::split(low, second)).into_iter().collect::<Vec<_>>();
        parts.extend(<[_; 2]>::from(Hecs::split(high, second)));
        for orc in orcs {
            let lenders = parts.iter_mut().map(|part| usize::from(lends::<&mut Health>(part, orc)));
            assert_eq!(lenders.sum::<usize>(), 1, "{orc:?} after splits at {first} and {second}");
        }
    }
}

#[test]
fn parts_on_different_threads_write_one_column_at_once() {
    let mut world = World::new();
    let orcs = [(); 100].map(|()| world.spawn((Health(0),)));
    let parts = Hecs::split(ready_to_split::<&mut Health>(&mut world), 50);
    let both_hold_one = &std::sync::Barrier::new(2);
    std::thread::scope(|scope| {
        for (mut part, orcs) in <[_; 2]>::from(parts).into_iter().zip(orcs.chunks(50)) {
            scope.spawn(move || {
                for &orc in orcs {
                    let health = <Hecs as Fetch<&mut Health>>::fetch(&true, &mut part, orc);
                    both_hold_one.wait();
                    health.into_iter().for_each(|health| health.0 += 1);
                }
            });
        }
    });
    assert_eq!(orcs.map(|orc| health(&world, orc)), [1; 100]);
}

#[test]
fn the_next_entity_of_a_free_slot_is_not_lent_before_it_is_spawned() {
    let mut world = World::new();
    let [bare, gone] = [(); 2].map(|()| world.spawn(()));
    world.despawn(gone).unwrap();
    let next = world.freelist().next().unwrap();

    let mut whole = Hecs::whole(&mut world);
    // Enough lookups for the part to change over to a view.
    for _ in 0..100 {
        let lent = [bare, gone, next].map(|entity| lends::<Entity>(&mut whole, entity));
        assert_eq!(lent, [true, false, false]);
    }
    let (_, mut shard) = Hecs::split(whole, 0);
    let lent = [bare, gone, next].map(|entity| lends::<Entity>(&mut shard, entity));
    assert_eq!(lent, [true, false, false]);
}

#[test]
fn a_view_of_one_query_does_not_answer_for_another() {
    let mut world = World::new();
    let orc = world.spawn((Health(1), 'o'));
    let mut whole = ready_to_split::<&Health>(&mut world);
    assert_eq!(<Hecs as Fetch<&char>>::fetch(&true, &mut whole, orc), Some(&'o'));
    assert!(!lends::<&u8>(&mut whole, orc));
}
