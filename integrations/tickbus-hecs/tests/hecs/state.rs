//! Rollback, checksums, files and replay of a world with its bus.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tickbus_hecs::{Components, Despawn, LoadError, Snapshot, SnapshotFile};

use super::*;

#[derive(Clone, Serialize, Deserialize)]
struct Speed(f32);

#[derive(Clone, Serialize, Deserialize)]
struct Flying;

/// Changes the world in a way that depends on the order of a query and on the ids that spawns get.
#[derive(Clone, Hash, Serialize, Deserialize)]
struct Churn(u64);
message!(Churn = "churn");

/// The checksum, and what a query sees, in case the checksum misses something.
type Frame = (u64, Vec<(Entity, Option<Health>)>);

struct Game {
    world: World,
    events: Events,
    components: Components,
}

impl Game {
    fn new() -> Self {
        let (world, mut events) = game(Dispatch::Parallel);
        events.on(|churn: &Churn, world, cx| {
            let mut rng = fastrand::Rng::with_seed(churn.0);
            for _ in 0..20 {
                let all: Vec<_> = world.query_mut::<Entity>().into_iter().collect();
                match (rng.u8(..8), rng.choice(all)) {
                    (0 | 1, Some(entity)) => cx.despawn(world, entity).unwrap(),
                    (2, Some(entity)) => world.insert_one(entity, Flying).unwrap(),
                    (3, Some(entity)) => world.insert_one(entity, Speed(rng.f32())).unwrap(),
                    (4, Some(entity)) => _ = world.remove_one::<Health>(entity),
                    (5, _) => _ = world.spawn(()),
                    _ => _ = cx.send_every(SECOND, world.spawn((Health(9),)), Hit(1)),
                }
            }
            cx.send_after(SECOND, cx.to(), Churn(rng.u64(..)));
        });
        let mut components = Components::new();
        components
            .register::<Health>("health")
            .register::<Speed>("speed")
            .register::<Flying>("flying");
        Self { world, events, components }
    }

    fn after(seed: u64, frames: usize) -> Self {
        let mut game = Self::new();
        game.events.publish(Churn(seed));
        game.play(frames);
        game
    }

    fn play(&mut self, frames: usize) -> Vec<Frame> {
        let frame = |_| {
            self.events.drain(SECOND, &mut self.world);
            let all = self.world.query_mut::<(Entity, Option<&Health>)>().into_iter();
            let all = all.map(|(entity, health)| (entity, health.copied())).collect();
            (self.checksum(), all)
        };
        (0..frames).map(frame).collect()
    }

    fn checksum(&self) -> u64 {
        self.components.checksum(&self.world, &self.events)
    }

    fn snapshot(&mut self) -> Snapshot {
        self.components.snapshot(&mut self.world, &self.events)
    }

    fn load(&mut self, file: SnapshotFile) -> Result<(), LoadError> {
        let snapshot = self.components.read(file, self.events.loader())?;
        snapshot.restore(&mut self.world, &mut self.events);
        Ok(())
    }
}

#[test]
fn after_a_rollback_queries_and_spawns_go_as_they_did() {
    for seed in 0..40 {
        let mut game = Game::after(seed, seed as usize % 8);
        let (snapshot, len) = (game.snapshot(), game.world.len());
        let first = game.play(8);
        snapshot.restore(&mut game.world, &mut game.events);
        assert_eq!(game.world.len(), len);
        assert_eq!(game.play(8), first, "seed {seed}");
    }
}

#[test]
fn a_ring_of_reused_snapshots_brings_back_each_frame() {
    for seed in 0..10 {
        let (mut game, mut ring) = (Game::after(seed, 1), <[Snapshot; 3]>::default());
        for _ in 0..4 {
            let frames = Vec::from_iter(ring.iter_mut().flat_map(|saved| {
                game.components.snapshot_into(&mut game.world, &game.events, saved);
                game.play(1)
            }));
            for first in [2, 0, 1] {
                ring[first].restore(&mut game.world, &mut game.events);
                assert_eq!(game.play(3 - first), frames[first..], "seed {seed}");
            }
        }
    }
}

#[test]
fn a_restore_undoes_changes_that_keep_the_number_of_entities() {
    let changes: [fn(&mut World, Entity); 6] = [
        |world, orc| world.get::<&mut Speed>(orc).unwrap().0 = 9.0,
        |world, orc| _ = (world.despawn(orc), world.spawn((Speed(2.0),))),
        |world, orc| world.exchange_one::<Speed, _>(orc, Flying).map(drop).unwrap(),
        // These leave another order of rows, another free id, and one more archetype.
        |world, _| {
            let first = world.query_mut::<Entity>().into_iter().next().unwrap();
            let speed = world.remove_one::<Speed>(first).unwrap();
            world.insert_one(first, speed).unwrap();
        },
        |world, _| {
            let ghost = world.spawn(());
            world.despawn(ghost).unwrap();
        },
        |world, orc| _ = (world.insert_one(orc, Flying), world.remove_one::<Flying>(orc)),
    ];
    for (number, change) in changes.into_iter().enumerate() {
        let mut game = Game::new();
        let [_, orc] = [1.0, 2.0].map(|speed| game.world.spawn((Speed(speed),)));
        let (saved, before) = (game.snapshot(), (game.checksum(), game.world.archetypes().len()));
        change(&mut game.world, orc);
        assert_ne!((game.checksum(), game.world.archetypes().len()), before, "change {number}");
        saved.restore(&mut game.world, &mut game.events);
        assert_eq!((game.checksum(), game.world.archetypes().len()), before, "change {number}");
    }
}

#[test]
fn a_warm_snapshot_restore_and_checksum_allocate_nothing() {
    let (mut game, mut saved) = (Game::new(), Snapshot::default());
    for number in 1..300 {
        let entity = game.world.spawn((Health(1_000), Speed(1.0)));
        game.events.send_every(SECOND * number / 100, entity, Hit(1));
    }
    game.play(3);
    for lap in 0..6 {
        let Game { world, events, components } = &mut game;
        let saving = allocation_counter::measure(|| {
            components.snapshot_into(world, events, &mut saved);
        });
        let before = components.checksum(world, events);
        events.drain(SECOND, world);
        let restoring = allocation_counter::measure(|| {
            assert_ne!(components.checksum(world, events), before);
            saved.restore(world, events);
            assert_eq!(components.checksum(world, events), before);
        });
        assert!(lap < 3 || (saving.count_total, restoring.count_total) == (0, 0), "lap {lap}");
    }
}

#[test]
fn the_checksum_sees_each_component_of_a_large_world() {
    let mut game = Game::new();
    let all = Vec::from_iter((0..300).map(|_| game.world.spawn((Speed(1.0),))));
    let mut seen = std::collections::HashSet::from([game.checksum()]);
    for entity in all {
        game.world.get::<&mut Speed>(entity).unwrap().0 = 2.0;
        assert!(seen.insert(game.checksum()), "{entity:?}");
    }
}

#[test]
fn a_game_goes_on_alike_from_a_text_file_and_from_a_binary_one() {
    for seed in 0..10 {
        let mut game = Game::after(seed, 5);
        let snapshot = game.snapshot();
        let text = serde_json::to_string(&snapshot).unwrap();
        let bytes = postcard::to_allocvec(&snapshot).unwrap();
        let rest = game.play(5);
        for file in [serde_json::from_str(&text).unwrap(), postcard::from_bytes(&bytes).unwrap()] {
            let mut loaded = Game::new();
            loaded.load(file).unwrap();
            assert_eq!(loaded.play(5), rest, "seed {seed}");
        }
    }
}

#[test]
fn a_replay_drives_the_world_to_the_same_checksum() {
    let mut game = Game::after(1, 3);
    let start = game.snapshot();
    game.events.start_recording();
    game.events.publish(Churn(2));
    game.play(5);
    let recording = game.events.stop_recording().unwrap();

    let mut copy = Game::new();
    start.restore(&mut copy.world, &mut copy.events);
    let mut replay = copy.events.replay(&recording);
    assert_eq!(std::iter::from_fn(|| replay.step(&mut copy.world)).count(), 5);
    assert_eq!(copy.checksum(), game.checksum());
}

#[test]
fn the_checksum_sees_components_free_slots_and_mail() {
    let changes: [fn(&mut Game, Entity); 6] = [
        |_, _| (),
        |game, orc| game.world.insert_one(orc, Speed(1.5)).unwrap(),
        |game, orc| game.world.insert_one(orc, Flying).unwrap(),
        |game, _| _ = game.world.spawn(()),
        |game, _| {
            let ghost = game.world.spawn(());
            game.world.despawn(ghost).unwrap();
        },
        |game, orc| game.events.send(orc, Hit(1)),
    ];
    let checksums = changes.map(|change| {
        let mut game = Game::new();
        let orc = game.world.spawn((Speed(1.0),));
        change(&mut game, orc);
        game.checksum()
    });
    assert_eq!(std::collections::HashSet::from(checksums).len(), changes.len());
}

#[test]
fn a_reserved_entity_is_in_the_snapshot() {
    let mut game = Game::new();
    let reserved = game.world.reserve_entity();
    game.snapshot().restore(&mut game.world, &mut game.events);
    assert!(game.world.contains(reserved));
}

#[test]
#[should_panic = "0v1 has a component that is not registered with `Components::register`; its registered components are [\"health\"]"]
fn an_unregistered_component_is_not_silently_lost() {
    let mut game = Game::new();
    game.world.spawn((Health(1), 'x'));
    _ = game.snapshot();
}

#[test]
#[should_panic = "cannot register `u8` as \"hp\", since `u32` is registered as \"hp\""]
fn two_components_with_one_name_panic_naming_both() {
    Components::new().register::<u32>("hp").register::<u32>("hp").register::<u8>("hp");
}

/// Two orcs, one of which flies.
fn small_file() -> Value {
    let mut game = Game::new();
    game.world.spawn((Health(1),));
    game.world.spawn((Health(2), Flying));
    serde_json::to_value(game.snapshot()).unwrap()
}

#[test]
fn a_damaged_file_is_an_error_that_names_the_cause() {
    let id = |index: u64| json!(1 << 32 | index);
    for (place, value, cause) in [
        ("/archetypes/1/entities/0", id(1), "1v1 shares its slot"),
        ("/archetypes/1/entities/0", id(4_000_000_000), "beyond the last slot"),
        ("/free", json!([id(0)]), "0v1 shares its slot"),
        ("/archetypes/1/components/health", json!("[]"), "1 entities have 0 of the component"),
        ("/archetypes/1/components/health", json!("[('x')]"), "\"health\" does not fit"),
        ("/archetypes/1/components", json!({ "mana": "[1]" }), "\"mana\", and no type"),
    ] {
        let mut file = small_file();
        *file.pointer_mut(place).unwrap() = value;
        let file = serde_json::from_value(file).unwrap();
        let error = Game::new().load(file).unwrap_err().to_string();
        assert!(error.contains(cause), "{place}: {error}");
    }
}

#[test]
fn a_newer_file_is_refused_by_its_version() {
    let error =
        serde_json::from_str::<SnapshotFile>(r#"{"version": 2, "chunks": []}"#).unwrap_err();
    assert!(error.to_string().contains("is version 2"), "{error}");
}

#[test]
fn a_removed_mods_components_can_be_left_out() {
    let mut game = Game { components: Components::new(), ..Game::new() };
    game.components.register::<Health>("health");
    let mut file = serde_json::from_value(small_file()).unwrap();
    assert_eq!(game.components.remove_unknown(&mut file), ["flying"]);
    game.load(file).unwrap();
    assert!(game.world.query_mut::<&Health>().into_iter().eq(&[Health(1), Health(2)]));
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Life {
    now: i64,
    max: Option<i64>,
}

#[test]
fn a_save_outlives_a_renamed_component_a_removed_mod_and_a_new_inbox() {
    let mut old = Game::new();
    let orcs = [old.world.spawn((Health(1),)), old.world.spawn((Health(2), Flying))];
    let guest = old.events.add_inbox();
    old.events.send(guest, Hit(1));
    old.events.publish(Churn(0));
    let mut file = postcard::from_bytes(&postcard::to_allocvec(&old.snapshot()).unwrap()).unwrap();

    let (mut world, mut events, mut components) = (World::new(), Events::new(), Components::new());
    components.register::<Life>("life");
    events.register::<Hit>().unwrap();
    let medals = events.add_inbox();
    events.mark_wiring("medals");
    components.migrate(&mut file, "health", |Health(n)| Life { now: n, max: None }).unwrap();
    let mut dropped = components.remove_unknown(&mut file);
    let loader = events.loader().skip_unknown(|message| dropped.push(message.name));
    let mut save = components.read(file, loader).unwrap();
    let medals = save.rewire(&events.snapshot()).unwrap().inbox(medals);
    save.restore(&mut world, &mut events);

    assert_eq!(dropped, ["flying", "churn"]);
    assert_eq!(orcs.map(|orc| world.get::<&Life>(orc).unwrap().now), [1, 2]);
    events.drain(SECOND, &mut world);
    assert_eq!([guest, medals].map(|inbox| events.mail(inbox).len()), [1, 0]);
    assert!(events.contains(medals.id()));
}

#[test]
fn a_component_that_keeps_its_name_is_migrated_only_from_its_old_form() {
    #[derive(Clone, Serialize, Deserialize)]
    struct OldLife {
        now: i64,
    }
    let (mut world, mut events, mut old) = (World::new(), Events::new(), Components::new());
    let mut new = Components::new();
    old.register::<OldLife>("life");
    new.register::<Life>("life");
    let orc = world.spawn((OldLife { now: 3 },));
    let mut file = serde_json::to_value(old.snapshot(&mut world, &events)).unwrap();
    for max in [30, 40] {
        let mut saved = serde_json::from_value(file).unwrap();
        let upgrade = |OldLife { now }| Life { now, max: Some(max) };
        new.migrate(&mut saved, "life", upgrade).unwrap();
        new.read(saved, events.loader()).unwrap().restore(&mut world, &mut events);
        assert_eq!(*world.get::<&Life>(orc).unwrap(), Life { now: 3, max: Some(30) });
        file = serde_json::to_value(new.snapshot(&mut world, &events)).unwrap();
    }
}

#[test]
fn a_migration_that_cannot_be_made_names_the_component_and_leaves_the_file() {
    let (mut game, mut file) = (Game::new(), serde_json::from_value(small_file()).unwrap());
    let mut components = Components::new();
    components.register::<Flying>("flying");
    let unfit = components.migrate(&mut file, "health", |_: String| Flying).unwrap_err();
    assert!(unfit.to_string().contains("\"health\" does not fit"), "{unfit}");
    let twice = components.migrate(&mut file, "health", |_: Health| Flying).unwrap_err();
    assert!(twice.to_string().contains("already has a \"flying\""), "{twice}");
    game.load(file).unwrap();
    assert_eq!(game.world.query_mut::<&Health>().into_iter().count(), 2);
}
