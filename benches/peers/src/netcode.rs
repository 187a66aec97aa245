//! The table of rollbacks and digests.

use tickbus::Bus;

use crate::ecs::OnHecs;
use crate::table::{Charted, Row, Table, VERSUS, ours};
use crate::workloads::netcode::{Baseline, Game, OnBus, OnSlice, Resimulation};
use crate::workloads::state::{Hashing, Subscribed};

pub fn table() -> Table {
    let digest = ours("netcode/digest", "`digest`, 100,000 timers", || Hashing::new(Bus::digest));
    let unchanged =
        ours("netcode/subscriptions", "Snapshot, 100,000 subscriptions", || Subscribed::new(10, 0));
    let changed = ours("netcode/subscriptions/changed", "The same, one changed each frame", || {
        Subscribed::new(10, 1)
    });
    let rows = vec![
        rollback::<OnBus>("listeners", "listeners"),
        rollback::<OnSlice>("slice", "slice"),
        rollback::<OnHecs<false>>("hecs", "hecs"),
        rollback::<OnHecs<true>>("hecs/spawns", "hecs with spawns"),
        digest.against("`checksum`", || Hashing::new(Bus::checksum)),
        unchanged.against("none", || Subscribed::new(0, 0)),
        changed.against("none", || Subscribed::new(0, 0)),
    ];
    let about = "\
        A rollback is one restore, eight frames with a snapshot of each into a ring of eight, and one \
        digest of the bus and the entities. The time is that of all of it. There are 10,000 entities, \
        as listeners or under `Events` in a slice or in hecs. Each has one timer, and when that fires \
        sets the next up to two seconds ahead, so about 160 fire in a frame. The owner sends 1,000 \
        more messages a frame, which differ each time that it is played. With spawns, one more \
        entity comes and goes in each frame, so the restore has to build the world again. \
        The baseline plays the same eight frames on the same kind of bus. After each, it \
        copies 10,000 states of 16 bytes and 10,000 payloads into a ring of eight with \
        `Vec::clone_from`. A ratio of 0.5 means that the rollback costs twice as much. The last \
        two rows take one snapshot of 10,000 listeners and 10,000 timers, into a ring of eight.";
    Table { title: "Rollback", about, columns: VERSUS, charted: Charted::None, rows }
}

fn rollback<G: Game + 'static>(name: &str, world: &str) -> Row {
    let (name, work) = (format!("netcode/{name}"), format!("Eight frames, {world}"));
    ours(name, work, Resimulation::<G>::new).against("baseline", Baseline::<G>::new)
}
