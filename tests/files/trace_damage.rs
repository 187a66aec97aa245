//! Damages the saved traces, and checks that each gives an error or a trace that answers every question.

use std::sync::LazyLock;

use arbitrary::{Result, Unstructured};
use serde_json::Value;
use tickbus::Trace;
use tickbus::desync::compare_traces;

use crate::damage::edit;
use crate::traced::{answers, events_trace, listeners_trace};

static TRACES: LazyLock<[Trace; 2]> = LazyLock::new(|| [listeners_trace(), events_trace()]);

/// Makes a file from `dice` and tries it. True if it loaded.
pub fn try_one(dice: &[u8]) -> bool {
    let Ok(Some(trace)) = load_damaged(&mut Unstructured::new(dice)) else { return false };
    let again: Trace = postcard::from_bytes(&postcard::to_allocvec(&trace).unwrap()).unwrap();
    assert_eq!(answers(&again), answers(&trace));
    let compared = |trace| compare_traces([trace, &TRACES[0]], u64::MAX).map(|it| it.to_string());
    assert_eq!(compared(&again), compared(&trace));
    true
}

fn load_damaged(dice: &mut Unstructured<'_>) -> Result<Option<Trace>> {
    let (trace, edits) = (dice.choose(&*TRACES)?, dice.int_in_range(1..=4)?);
    if dice.arbitrary()? {
        let mut tree: Value = serde_json::to_value(trace).unwrap();
        (0..edits).try_for_each(|_| edit(&mut tree, dice))?;
        return Ok(serde_json::from_value(tree).ok());
    }
    let mut file = postcard::to_allocvec(trace).unwrap();
    for _ in 0..edits {
        let index = dice.choose_index(file.len())?;
        file[index] = dice.arbitrary()?;
    }
    Ok(postcard::from_bytes(&file).ok())
}
