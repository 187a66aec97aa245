//! Finding which of start-up's listeners, inboxes, clocks and timers a save already has.
//!
//! A fixed id is its own name. Any other is known by its part, its kind and its rank among those.
//! Where that leaves a doubt, the load is refused: a guess could give one inbox another's mail.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Debug;

use super::loaded::Ids;
use super::marks::UNMARKED;
use crate::id::Issuer;
use crate::state::{BusState, Listeners, Part, Wiring};
use crate::{Clock, ListenerId, LoadError, TimerId};

const REMEDY: &str = "wire what a patch adds in a part of its own, with `mark_wiring`";

macro_rules! mismatch {
    ($($cause:tt)+) => {
        return Err(LoadError::Wiring(format!($($cause)+)))
    };
}

/// The ids in `save` of all in `wiring` that the saved game's start-up wired too. `saved` is what
/// that was.
pub(super) fn match_parts<M, L>(
    (wiring, start): (&Wiring, &BusState<M, L>),
    (saved, save): (&Wiring, &BusState<M, L>),
) -> Result<Ids, LoadError> {
    let (mut ids, nothing) = (Ids::default(), Part::default());
    for part in &wiring.parts {
        let old = saved.part(part.name.as_deref());
        if old.is_none() && part.name.as_deref() == Some(UNMARKED) {
            check_unmarked(part, start, save)?;
        }
        let old = old.unwrap_or(&nothing);
        let automatic = |ids: &[ListenerId]| -> Vec<ListenerId> {
            ids.iter().copied().filter(|id| !id.is_fixed()).collect()
        };
        for (kind, new, old) in [
            ("listeners", &part.listeners, &old.listeners),
            ("inboxes", &part.inboxes, &old.inboxes),
        ] {
            pair(part, kind, &automatic(new), &automatic(old), &mut ids.members)?;
        }
        pair(part, "clocks", &part.clocks, &old.clocks, &mut ids.clocks)?;
        pair(part, "timers", &part.timers, &old.timers, &mut ids.timers)?;

        let wired = BTreeSet::from_iter(old.members());
        let is_old = |id: &&ListenerId| wired.contains(id) || save.listeners.contains(**id);
        let fixed = part.members().filter(|id| id.is_fixed()).filter(is_old);
        ids.members.extend(fixed.map(|&id| (id, id)));
    }
    // The saved game's start-up had removed these, so they are new.
    ids.members.retain(|_, old| *old != Part::NOBODY);

    for (&id, &old) in &ids.members {
        if let (Some(now), Some(then)) = (kind(&start.listeners, id), kind(&save.listeners, old))
            && now != then
        {
            let remedy = if id.is_fixed() { "give it another number" } else { REMEDY };
            mismatch!("{id:?} is {now} at start-up, and {then} in the save: {remedy}");
        }
    }
    Ok(ids)
}

fn pair<T: Copy + Ord>(
    part: &Part,
    kind: &str,
    new: &[T],
    old: &[T],
    ids: &mut BTreeMap<T, T>,
) -> Result<(), LoadError> {
    let (now, then) = (new.len(), old.len());
    if now != then && now > 0 && then > 0 {
        let remedy = if now > then { REMEDY } else { "remove what a patch ends after the mark" };
        mismatch!("the {kind} of {part} number {now}, and {then} in the save: {remedy}");
    }
    ids.extend(new.iter().copied().zip(old.iter().copied()));
    Ok(())
}

/// What has no mark is new, unless the save has something under its id that could be the same.
fn check_unmarked<M, L>(
    part: &Part,
    start: &BusState<M, L>,
    save: &BusState<M, L>,
) -> Result<(), LoadError> {
    let timers = |state: &BusState<M, L>| -> BTreeMap<_, _> {
        let list = state.timers.list();
        list.map(|(of, letter)| (of.timing.id, (of.timing.period, letter.header.to()))).collect()
    };
    let is_alike = |&&id: &&ListenerId| kind(&start.listeners, id) == kind(&save.listeners, id);
    refuse_doubt(part.members().filter(|id| !id.is_fixed()).find(is_alike))?;
    refuse_doubt(part.clocks.iter().find(|&&clock| save.timers.now_on(clock).is_some()))?;
    if part.timers.is_empty() {
        return Ok(());
    }
    let (new, old) = (timers(start), timers(save));
    refuse_doubt(part.timers.iter().find(|id| new.get(id) == old.get(id)))
}

fn refuse_doubt(id: Option<impl Debug>) -> Result<(), LoadError> {
    let Some(id) = id else { return Ok(()) };
    mismatch!(
        "the save has a {id:?} too, which may or may not be start-up's: call \
         `mark_original_wiring` after what the saved game also wired, and `mark_wiring` after the rest"
    );
}

fn kind<L>(listeners: &Listeners<L>, id: ListenerId) -> Option<&'static str> {
    let is_inbox = listeners.inbox(id).is_some();
    listeners.contains(id).then_some(if is_inbox { "an inbox" } else { "a listener" })
}

/// The wiring of a save that has no marks: the original part, under the ids that it would have had
/// with no other part before it.
pub(super) fn assume_original<M, L>(
    (wiring, start): (&Wiring, &BusState<M, L>),
    save: &BusState<M, L>,
) -> Result<Wiring, LoadError> {
    let Some(original) = wiring.part(None) else { return Ok(Wiring::default()) };
    let others = || wiring.parts.iter().filter(|part| part.name.is_some());
    let slot = |&id: &ListenerId| start.listeners.directory.slot(id);
    let slots = sorted(others().flat_map(Part::members).filter_map(slot));
    let clocks = sorted(others().flat_map(|part| part.clocks.iter().map(|clock| clock.0)));
    let timers = sorted(others().flat_map(|part| &part.timers).filter_map(|id| owner_count(*id)));

    let member = |id: ListenerId| match id.is_indirect() {
        true => id,
        false => ListenerId::new(id.index() - below(&slots, id.index()) as u32, id.generation()),
    };
    let timer = |&id: &TimerId| match owner_count(id) {
        Some(count) => TimerId::new(Issuer::Owner { count: count - below(&timers, count) as u64 }),
        None => id,
    };
    let clock = |clock: &Clock| Clock(clock.0 - below(&clocks, clock.0) as u32);
    let part = Part {
        name: None,
        listeners: original.listeners.iter().copied().map(member).collect(),
        inboxes: original.inboxes.iter().copied().map(member).collect(),
        clocks: original.clocks.iter().map(clock).collect(),
        timers: original.timers.iter().map(timer).collect(),
    };

    let is_ahead = |id: &&TimerId| owner_count(**id) >= Some(save.counters.owner_timers);
    refuse_stranger(part.members().find(|&&id| !save.listeners.has_issued(id)))?;
    refuse_stranger(part.clocks.iter().find(|&&clock| save.timers.now_on(clock).is_none()))?;
    refuse_stranger(part.timers.iter().find(is_ahead))?;
    let topics = wiring.original_topics.map(member);
    Ok(Wiring { parts: vec![part], topics, ..Wiring::default() })
}

fn refuse_stranger(id: Option<impl Debug>) -> Result<(), LoadError> {
    let Some(id) = id else { return Ok(()) };
    mismatch!("the original wiring has {id:?}, which the saved game never had: {REMEDY}");
}

fn owner_count(id: TimerId) -> Option<u64> {
    match id.issuer() {
        Issuer::Owner { count } => Some(count),
        _ => None,
    }
}

fn sorted<T: Ord>(numbers: impl Iterator<Item = T>) -> Vec<T> {
    BTreeSet::from_iter(numbers).into_iter().collect()
}

fn below<T: Ord + Copy>(sorted: &[T], number: T) -> usize {
    sorted.partition_point(|&other| other < number)
}
