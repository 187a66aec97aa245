//! Damages the files under `v1` and `v2`, and checks that each gives an error or a bus that works, in little
//! memory. The `snapshot` fuzz target runs this too.

use std::sync::LazyLock;
use std::time::Duration;

use arbitrary::{Result, Unstructured};
use serde_json::Value;
use tickbus::retime::{Change, Select};
use tickbus::{Checked, Dispatch, Key, Letter, Replay};

use crate::game::*;
use crate::patched::{DEATHS, patched};

/// A timer on a clock of its own can take a wheel of tens of kilobytes, in each copy of the state.
const MAX_MEMORY: u64 = 64 << 20;
const MAX_FILE: usize = 4096;
/// A small recording can hold a `run_for` of any length.
const MAX_DRAINS: usize = 100;

const EDGES: [u64; 10] =
    [0, 1, 1 << 26, 1 << 30, 1 << 31, 1 << 32, 1 << 38, 1 << 58, 1 << 63, u64::MAX];

const BINARIES: [&[u8]; 7] = [
    SNAPSHOT_POSTCARD,
    RECORDING_POSTCARD,
    V2_SNAPSHOT_POSTCARD,
    V2_RECORDING_POSTCARD,
    GAMEPLAY_SNAPSHOT_POSTCARD,
    GAMEPLAY_RECORDING_POSTCARD,
    WIRED_SNAPSHOT_POSTCARD,
];

static TREES: LazyLock<[Value; 7]> = LazyLock::new(|| {
    [
        SNAPSHOT_JSON,
        RECORDING_JSON,
        V2_SNAPSHOT_JSON,
        V2_RECORDING_JSON,
        GAMEPLAY_SNAPSHOT_JSON,
        GAMEPLAY_RECORDING_JSON,
        WIRED_SNAPSHOT_JSON,
    ]
    .map(|file| file.parse().unwrap())
});

/// Makes a file from `dice` and tries it. True if it loaded.
pub fn try_one(dice: &[u8]) -> bool {
    let dice = &mut Unstructured::new(dice);
    let Ok((patch, Ok(file))) = dice.arbitrary().map(|patch| (patch, make_file(dice))) else {
        return false;
    };
    let mut loaded = false;
    let memory = allocation_counter::measure(|| loaded = load_and_play(&file, patch));
    assert!(memory.bytes_max < MAX_MEMORY, "{} bytes in use", memory.bytes_max);
    loaded
}

fn make_file(dice: &mut Unstructured<'_>) -> Result<Vec<u8>> {
    match dice.int_in_range(0..=7)? {
        0 => Ok(dice.bytes(dice.len().min(MAX_FILE))?.to_vec()),
        1 | 2 => {
            let mut file = dice.choose(&BINARIES)?.to_vec();
            for _ in 0..dice.int_in_range(1..=4)? {
                let start = dice.choose_index(file.len())?;
                let end = file.len().min(start + dice.int_in_range(0..=2)?);
                let new = dice.int_in_range(0..=3)?;
                file.splice(start..end, dice.bytes(new)?.iter().copied());
            }
            Ok(file)
        }
        _ => {
            let mut tree = dice.choose(&*TREES)?.clone();
            for _ in 0..dice.int_in_range(1..=4)? {
                edit(&mut tree, dice)?;
            }
            Ok(tree.to_string().into_bytes())
        }
    }
}

/// Changes one node, mostly in a way that still parses.
pub fn edit(tree: &mut Value, dice: &mut Unstructured<'_>) -> Result<()> {
    let mut paths = Vec::new();
    list_paths(tree, String::new(), &mut paths);
    let path = dice.choose(&paths)?;
    let role =
        |path: &str| path.rsplit('/').find(|part| part.parse::<u32>().is_err()).map(String::from);
    let kin: Vec<&String> = paths.iter().filter(|other| role(other) == role(path)).collect();
    let relative = tree.pointer(dice.choose(&kin)?).unwrap().clone();
    let node = tree.pointer_mut(path).unwrap();
    let near = |number: u64, dice: &mut Unstructured<'_>| -> Result<u64> {
        Ok(number.wrapping_add_signed(dice.int_in_range(-2..=2)?))
    };
    match (dice.int_in_range(0..=2)?, &mut *node) {
        (0, _) => *node = relative,
        (1, Value::Number(number)) => *node = near(number.as_u64().unwrap_or(0), dice)?.into(),
        (_, Value::Number(_) | Value::Null) => *node = near(*dice.choose(&EDGES)?, dice)?.into(),
        (_, Value::Bool(flag)) => *flag ^= true,
        (1, Value::String(text)) if text.parse::<u64>().is_ok() => {
            *text = near(text.parse().unwrap(), dice)?.to_string();
        }
        (_, Value::String(text)) if text.parse::<u64>().is_ok() => {
            *text = near(*dice.choose(&EDGES)?, dice)?.to_string();
        }
        (_, Value::String(text)) if text.contains(':') => {
            let number = near(*dice.choose(&EDGES)?, dice)?;
            *text = format!("{}:{number}", text.rsplit_once(':').unwrap().0);
        }
        (keep, Value::Array(items)) if !items.is_empty() => {
            let index = dice.choose_index(items.len())?;
            let item = if keep == 1 { items[index].clone() } else { items.remove(index) };
            if keep == 1 || dice.arbitrary()? {
                items.insert(dice.choose_index(items.len() + 1)?, item);
            }
        }
        _ => *node = relative,
    }
    Ok(())
}

pub fn list_paths(node: &Value, path: String, paths: &mut Vec<String>) {
    let mut visit = |name: &dyn std::fmt::Display, child| {
        list_paths(child, format!("{path}/{name}"), paths);
    };
    match node {
        Value::Array(items) => items.iter().enumerate().for_each(|(n, item)| visit(&n, item)),
        Value::Object(fields) => fields.iter().for_each(|(name, field)| visit(name, field)),
        _ => {}
    }
    paths.push(path);
}

fn load<T: serde::de::DeserializeOwned>(file: &[u8]) -> Option<T> {
    serde_json::from_slice(file).ok().or_else(|| postcard::from_bytes(file).ok())
}

/// The bits of `patch` say whether the game was patched, and which messages and listeners that drops.
fn load_and_play(file: &[u8], patch: u8) -> bool {
    let is_dropped = |number: u8| patch & (4 << (number % 6)) != 0;
    let message = |old: &Msg| match *old {
        Msg::Note(note) if is_dropped(note) => Err(note.to_string()),
        _ => Ok(old.clone()),
    };
    let listener = |_, old: &Unit| match is_dropped(old.notes.len() as u8) {
        true => Err("unit".into()),
        false => Ok(old.clone()),
    };
    let mut bus = Game::builder().dispatch(Dispatch::Serial).build();
    if let Some(mut snapshot) = load::<Snapshot>(file) {
        if patch & 1 != 0 {
            snapshot = snapshot.migrate(message, listener).unwrap().0;
        }
        bus.restore(&snapshot);
        if patch & 2 != 0 {
            load_after_patch(&mut bus, &snapshot);
        }
    } else if let Some(mut recording) = load::<Recording>(file) {
        if patch & 1 != 0 {
            recording = recording.migrate(message, Unit::clone).unwrap().0;
        }
        if !recording.is_within_limits_of(&bus) || recording.drains() > MAX_DRAINS {
            return true;
        }
        let mut replay = Replay::new(&recording, bus);
        while replay.step().is_some() {}
        bus = replay.into_bus();
    } else {
        return false;
    }
    play(&mut bus);
    true
}

fn load_after_patch(bus: &mut Game, save: &Snapshot) {
    let (start, patch) = patched();
    let start = start.snapshot();
    let Ok(loaded) = bus.load(save, &start) else {
        return assert_eq!(bus.checksum(), save.checksum());
    };
    if loaded.added.iter().any(|name| name == "medals") {
        let (medals, harvest) = (loaded.inbox(patch.medals), loaded.timer(patch.harvest));
        assert!(bus.contains(loaded.listener(patch.bard)));
        assert!(bus.now_on(loaded.clock(patch.seasons)).is_some());
        assert!(bus.mail(medals).len() == 0 && bus.subscribers(DEATHS).any(|id| id == medals.id()));
        let timers = bus.timers().into_iter().filter(|timer| timer.to == medals.into());
        assert!(timers.map(|timer| timer.id).eq([harvest]));
    }
    let once = bus.snapshot();
    assert!(bus.load(&once, &start).unwrap().added.is_empty());
    assert_eq!(bus.checksum(), once.checksum());
}

/// Uses all of the bus, saving it on the way.
fn play(bus: &mut Game) {
    let units: Vec<_> = bus.iter().map(|(id, unit)| (id, unit.clone())).collect();
    assert_eq!(units.len(), bus.len());
    let newcomer = bus.add(Unit::default());
    assert!(units.iter().all(|&(id, _)| id != newcomer));
    let mut producer = bus.producer();
    for (budget, dt) in [(Some(2), Duration::ZERO), (None, SECOND), (Some(9), Duration::MAX)] {
        save_again(bus);
        for (id, unit) in &units {
            bus.send(*id, Msg::Disarm);
            bus.send(*id, Msg::Arm);
            bus.post(Letter::new(*id, Msg::Note(0)).after(SECOND).unique());
            bus.post(Letter::new(*id, Msg::Note(1)).keep_latest(Key::named("buff")));
            unit.clock.inspect(|&clock| _ = bus.advance(clock, 2));
        }
        let (pending, new) = (bus.timers(), producer.send_after(SECOND, NEWS, Msg::Arm).unwrap());
        assert!(pending.iter().all(|timer| timer.id != new));
        for id in Vec::from_iter(pending.iter().map(|timer| timer.id).step_by(2)) {
            bus.retime(id, if budget.is_some() { Change::speed(7.0) } else { Change::RESUME });
        }
        bus.retime(Select::owned_by(BOSS), Change::speed(0.7));
        bus.offer(NEWS, Msg::Note(2));
        bus.set_budget(budget);
        bus.drain(dt);
        assert_eq!(bus.timers().len(), bus.pending_timers());
    }
    let pending = bus.pending_timers();
    assert_eq!(bus.cancel_where(|_| true), pending);
    units.iter().for_each(|&(id, _)| _ = bus.remove(id));
    bus.remove_inbox(TRAY);
    bus.set_budget(None);
    assert!((0..4).any(|_| bus.drain(Duration::ZERO).held_over == 0));
    save_again(bus);
}

fn save_again(bus: &Game) {
    let file = postcard::to_allocvec(&bus.snapshot()).unwrap();
    match postcard::from_bytes::<Checked<Snapshot>>(&file).unwrap().into_result() {
        Ok(snapshot) => assert_eq!(snapshot.checksum(), bus.checksum()),
        // A counter that was loaded just short of its limit has since passed it.
        Err(error) => assert!(error.to_string().ends_with("the end of its range"), "{error}"),
    }
}
