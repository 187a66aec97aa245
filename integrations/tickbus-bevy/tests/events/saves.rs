//! Loading and replay.

use bevy_ecs::entity::EntityHashMap;
use tickbus::events::{EntityId, MapEntities};

use super::*;

#[derive(Clone, Serialize, Deserialize)]
struct Attack(EntityId);
message!(Attack = "attack");

impl MapEntities for Attack {
    fn map_entities(&mut self, map: &mut dyn FnMut(EntityId) -> EntityId) {
        self.0 = map(self.0);
    }
}

#[test]
fn a_save_follows_its_entities_to_their_new_ids() {
    let mut old = app();
    let [knight, orc, ghost] = [(); 3].map(|()| spawn(&mut old, Health(9)));
    old.events().send_after(ms(100), knight, Attack(Bevy::id(orc)));
    old.events().send(ghost, Hit(5));
    old.events().post(Letter::new(Bevy::id(knight), Hit(5)).after(ms(900)).owned_by(Bevy::id(orc)));
    let text = ron::to_string(&old.events().snapshot()).unwrap();

    let mut new = app();
    new.events().on_system(|mut attack: Heard<Attack>| {
        attack.cx.send(Bevy::entity(attack.0).unwrap(), Hit(2));
    });
    let [new_orc, bystander, new_knight] =
        [(); 3].map(|()| spawn(&mut new, (Health(9), TimerOwner)));
    assert_eq!([new_orc, bystander, new_knight], [knight, orc, ghost], "the ids are all reused");
    let map = EntityHashMap::from([(knight, new_knight), (orc, new_orc)]);
    let loader = new.events().loader().map_entities(|old| map.get(&old).copied());
    let snapshot = loader.snapshot(ron::from_str(&text).unwrap()).unwrap();
    new.events().restore(&snapshot);

    pass(&mut new, 100);
    assert_eq!([new_orc, bystander, new_knight].map(|entity| health(&new, entity)), [7, 9, 9]);
    assert_eq!(dead(&mut new), [("hit", DeadReason::NoEntity)]);
    assert_eq!(new.events().pending_timers(), 1);
    new.world_mut().despawn(new_orc);
    assert_eq!(new.events().pending_timers(), 0);
}

#[test]
fn a_replay_drives_another_world_through_spawns_despawns_and_observers() {
    let [(mut app, first), (mut copy, _)] = serial_and_parallel().map(|mut app| {
        let first = spawn(&mut app, (Health(50), TimerOwner));
        app.add_observer(|added: On<Add<Health>>, mut commands: Commands| {
            let orc = Bevy::id(added.entity);
            commands.post(Letter::new(orc, Hit(1)).every(ms(10)).owned_by(orc));
            commands.send_after(ms(40), added.entity, Ping);
        });
        app.events().on_system(|ping: Heard<Ping>, all: Query<&Health>, mut commands: Commands| {
            let health = *all.get(ping.cx.me()).unwrap();
            commands.entity(ping.cx.me()).despawn();
            commands.spawn((health, TimerOwner));
            commands.spawn((health, TimerOwner));
        });
        (app, first)
    });

    app.events().start_recording();
    app.events().send(first, Ping);
    let mut frame = || (pass(&mut app, 16).delivered, app.events().checksum());
    let frames = [(); 12].map(|()| frame());
    let recording = app.events().stop_recording().unwrap();

    copy.with_events(|events, world| {
        let mut replay = events.replay(&recording);
        for frame in frames {
            assert_eq!((replay.step(world).unwrap().delivered, replay.events().checksum()), frame);
        }
        assert!(replay.step(world).is_none());
    });
    assert_eq!(all_health(&mut app).len(), 16);
    assert_eq!(all_health(&mut copy), all_health(&mut app));
    assert_eq!(copy.events().checksum(), app.events().checksum());
}
