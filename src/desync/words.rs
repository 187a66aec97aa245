//! Events and texts as the lines of a difference.

use crate::util::{OneLine, with_type};
use crate::{Address, Fate, TraceEvent};

/// A longer text is cut down to its start and the part that differs.
const MAX_TEXT: usize = 240;

/// `text` on one line, short enough to read, with the place where it first differs from `other`.
pub(super) fn excerpt(text: &str, other: Option<&str>) -> String {
    let letters = Vec::from_iter(text.chars());
    let same = text.chars().zip(other.unwrap_or("").chars()).take_while(|(a, b)| a == b).count();
    let part = MAX_TEXT / 3;
    let (start, skip) = match letters.len() > MAX_TEXT && same > 2 * part {
        true => (part, same - part),
        false => (0, 0),
    };
    let end = letters.len().min(skip + MAX_TEXT - start);
    let mut short = String::from_iter(&letters[..start]);
    short.extend((skip > 0).then_some('…'));
    short.extend(&letters[skip..end]);
    short.extend((end < letters.len()).then_some('…'));
    OneLine(&short).to_string()
}

pub(super) fn is_local(address: Address) -> bool {
    matches!(address, Address::Listener(id) if id.is_local())
}

/// Like the event's own line, but without the ids of messages, which differ between peers.
pub(super) fn line(event: &TraceEvent, other: Option<&str>) -> String {
    let show = |address: Address| event.label(address).to_string();
    let text = with_type(&excerpt(&event.text, other), event.message_type());
    let from = event.sender().map_or_else(|| "outside".into(), show);
    let mut line = format!("{text} from {from} to {}", show(event.to));
    if let Some(key) = event.key {
        line += &format!(", {}", event.label(key));
    }
    line += &format!(": {}", what_happened(event, show));
    if let Some(receiver) = event.fate.receiver().filter(|&receiver| receiver != event.to) {
        line += &format!(" ({})", show(receiver));
    }
    line += &match event.round {
        0 => format!(" after frame {}", event.frame),
        round => format!(" in frame {}, round {round}", event.frame),
    };
    OneLine(&line).to_string()
}

fn what_happened(event: &TraceEvent, show: impl Fn(Address) -> String) -> String {
    match went_local(event) {
        true => "passed on".into(),
        false => event.what_happened(event.actor, show),
    }
}

/// Whether it is the end of mail for a local id, which depends on who is listening in that process.
pub(super) fn went_local(event: &TraceEvent) -> bool {
    is_local(event.to) && (event.fate.receiver().is_some() || matches!(event.fate, Fate::Dead(_)))
}
