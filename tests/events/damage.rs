//! Damages the files under `v2`, and checks that each gives an error or a bus that works, in little
//! memory. The `snapshot` fuzz target runs this too.

use std::time::Duration;

use arbitrary::{Result, Unstructured};
use serde::de::DeserializeOwned;
use tickbus::events::{Events, Message};

use crate::saves::{Feed, Follow, Herd, Spell, modded, play_on};

const MAX_MEMORY: u64 = 64 << 20;
/// A small recording can hold a `run_for` of any length.
const MAX_DRAINS: usize = 100;

const FILES: [&[u8]; 4] = [
    include_bytes!("v2/snapshot.postcard"),
    include_bytes!("v2/recording.postcard"),
    include_bytes!("v2/snapshot.json"),
    include_bytes!("v2/recording.json"),
];

/// Makes a file from `dice` and tries it. True if it loaded.
pub fn try_one(dice: &[u8]) -> bool {
    let mut loaded = false;
    let dice = &mut Unstructured::new(dice);
    let memory = allocation_counter::measure(|| loaded = damage_and_play(dice).unwrap_or(false));
    assert!(memory.bytes_max < MAX_MEMORY, "{} bytes in use", memory.bytes_max);
    loaded
}

fn damage_and_play(dice: &mut Unstructured<'_>) -> Result<bool> {
    let mut file = dice.choose(&FILES)?.to_vec();
    for _ in 0..dice.int_in_range(1..=3)? {
        let place = dice.choose_index(file.len())?;
        let digit = file[place..].iter().position(u8::is_ascii_digit).map(|skip| place + skip);
        match (dice.int_in_range(0..=4)?, digit) {
            (0, _) => file[place] = dice.arbitrary()?,
            (1, _) => file[place] = dice.int_in_range(0..=3)?,
            (2, Some(digit)) => _ = file.splice(digit..digit, *b"429496729"),
            (_, Some(digit)) => file[digit] = dice.int_in_range(b'0'..=b'4')?,
            (_, None) => _ = file.remove(place),
        }
    }
    let (mut events, mut herd) = (modded(), vec![0; 3]);
    let loaded = load(&file, dice.arbitrary()?, &mut events, &mut herd).is_some();
    if loaded {
        play(&mut events, &mut herd);
    }
    Ok(loaded)
}

fn read<T: DeserializeOwned>(file: &[u8]) -> Option<T> {
    serde_json::from_slice(file).ok().or_else(|| postcard::from_bytes(file).ok())
}

fn load(
    file: &[u8],
    [remaps, migrates, rewires]: [bool; 3],
    events: &mut Events<Herd>,
    herd: &mut Herd,
) -> Option<()> {
    let mut patched = Events::<Herd>::new();
    patched.register::<Follow>().unwrap();
    let loader = || {
        let loader = match migrates {
            true => patched
                .loader()
                .migrate("herd/feed", |Feed(n)| Spell::Curse { strength: n as u8 })
                .migrate("herd/follow", |Feed(n)| Feed(n))
                .skip_unknown(|_| {})
                .skip_unreadable(|dropped| assert!(dropped.to_string().lines().count() == 1)),
            false => events.loader().skip_unknown(|_| {}),
        };
        if remaps { loader.map_entities(|old| old.checked_sub(1)) } else { loader }
    };
    if let Some(snapshot) = read(file).and_then(|file| loader().snapshot(file).ok()) {
        if !rewires {
            events.restore(&snapshot);
            return Some(());
        }
        let log = events.add_inbox();
        events.subscribe_inbox(log, Spell::TOPIC);
        events.send_after(Duration::from_secs(1), log, Feed(1));
        events.mark_wiring("log");
        let start = events.snapshot();
        return events.load(&snapshot, &start).ok().map(drop);
    }
    let recording = loader().recording(read(file)?).ok()?;
    if recording.is_within_limits_of(events) && recording.drains() <= MAX_DRAINS {
        let mut replay = events.replay(&recording);
        while replay.step_with(herd, |_, _| {}).is_some() {}
    }
    Some(())
}

fn play(events: &mut Events<Herd>, herd: &mut Herd) {
    play_on(events, herd);
    let file = postcard::to_allocvec(&events.snapshot()).unwrap();
    match events.loader().snapshot(postcard::from_bytes(&file).unwrap()) {
        Ok(snapshot) => assert_eq!(snapshot.checksum(), events.checksum()),
        // A counter that was loaded just short of its limit has since passed it.
        Err(error) => assert!(error.to_string().ends_with("the end of its range"), "{error}"),
    }
    let owners: Vec<_> = events.timers().iter().filter_map(|timer| timer.owner).collect();
    let unowned = events.pending_timers() - owners.len();
    owners.into_iter().for_each(|owner| _ = events.cancel_owned(owner));
    assert_eq!(events.cancel_where(|_| true), unowned);
    events.set_budget(None);
    assert!((0..4).any(|_| events.drain(Duration::ZERO, herd).held_over == 0));
}
