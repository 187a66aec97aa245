//! Events as a sequence diagram.

use std::fmt::{self, Write};

use super::text::OUTSIDE;
use super::{Actor, Fate, TraceEvent};
use crate::Address;
use crate::util::{Map, OneLine, with_type};

/// Events as a [Mermaid](https://mermaid.js.org) sequence diagram, which `Display` writes.
///
/// A message is an arrow to each receiver, drawn when it arrives. One that is cancelled, merged or
/// dead ends in a cross, and a timer has a note where it is set. Names and messages are escaped, so
/// whatever they hold is shown as text.
///
/// ```
/// use std::time::Duration;
/// use tickbus::Bus;
///
/// let mut bus: Bus<u32> = Bus::new();
/// let scores = bus.add_inbox();
/// bus.start_trace(100);
/// bus.send(scores, 42);
/// bus.drain(Duration::ZERO);
///
/// let diagram = bus.trace().unwrap().mermaid().name(scores, "Scores").to_string();
/// assert_eq!(diagram, "\
/// sequenceDiagram
///     participant p0 as outside
///     participant p1 as Scores
///     Note over p0,p1: frame 1
///     p0->>p1: 42
/// ");
/// ```
///
/// # Long traces
///
/// Mermaid refuses more than 50,000 characters, about a thousand short messages, unless its
/// `maxTextSize` setting is raised. To draw a part, give [`Mermaid::new`] some of the frames, or the
/// answer of [`Trace::why`](crate::Trace::why).
///
/// ```
/// # use std::time::Duration;
/// # use tickbus::{Bus, Mermaid};
/// # let mut bus: Bus<u32> = Bus::new();
/// # let scores = bus.add_inbox();
/// # bus.start_trace(10_000);
/// # for _ in 0..600 {
/// #     (0..5).for_each(|n| bus.send(scores, n));
/// #     bus.drain(Duration::ZERO);
/// # }
/// let trace = bus.trace().unwrap();
/// assert!(trace.mermaid().to_string().len() > 50_000);
///
/// let part = Mermaid::new(trace.events().filter(|event| (400..420).contains(&event.frame)));
/// assert!(part.to_string().len() < 50_000);
/// ```
#[derive(Clone, Debug)]
#[must_use = "a diagram does nothing until it is displayed"]
pub struct Mermaid<'a> {
    events: Vec<&'a TraceEvent>,
    names: Map<Address, String>,
}

impl<'a> Mermaid<'a> {
    /// A diagram of some events, such as the answer of [`Trace::why`](crate::Trace::why).
    ///
    /// ```
    /// use tickbus::{Bus, ListenerId, Mermaid};
    ///
    /// let mut bus: Bus<u32> = Bus::new();
    /// bus.start_trace(100);
    /// bus.send_now(ListenerId::fixed(1), 7);
    /// bus.send_now(ListenerId::fixed(2), 8);
    ///
    /// let sevens = bus.trace().unwrap().events().filter(|event| &*event.text == "7");
    /// let diagram = Mermaid::new(sevens).to_string();
    /// assert!(diagram.ends_with("p0--xp1: 7 (dead, no such listener)\n"));
    /// ```
    pub fn new(events: impl IntoIterator<Item = &'a TraceEvent>) -> Self {
        let drawn = events.into_iter().filter(|event| event.fate != Fate::Sent);
        Self { events: drawn.collect(), names: Map::default() }
    }

    /// Names a listener, an inbox or a topic, in this diagram. One with no name here, or a blank one,
    /// goes by its [name on the bus](crate::Bus::set_name), or else by its number.
    ///
    /// ```
    /// use tickbus::{Bus, Topic};
    ///
    /// let mut bus: Bus<u32> = Bus::new();
    /// bus.start_trace(100);
    /// bus.offer(Topic::named("input"), 1);
    ///
    /// let diagram = bus.trace().unwrap().mermaid().name(Topic::named("input"), "Input");
    /// assert!(diagram.to_string().contains("participant p1 as Input"));
    /// ```
    pub fn name(mut self, address: impl Into<Address>, name: impl Into<String>) -> Self {
        self.names.insert(address.into(), name.into());
        self
    }

    /// `None` is the owner and the producers.
    fn label(&self, party: Option<Address>, event: &TraceEvent) -> String {
        let Some(address) = party else { return OUTSIDE.into() };
        let name = self.names.get(&address).filter(|name| !name.trim().is_empty());
        name.cloned().unwrap_or_else(|| event.label(address).short())
    }

    fn caption(&self, event: &TraceEvent) -> String {
        // Where nothing is named, a key's number and the usual actor would only be clutter.
        let is_brief = event.names.is_empty();
        let mut remarks = Vec::new();
        if ends(event)[1] != Some(event.to) {
            remarks.push(format!("via {}", self.label(Some(event.to), event)));
        }
        remarks.extend(event.key.filter(|_| !is_brief).map(|key| event.label(key).short()));
        if !matches!(event.fate, Fate::Delivered { .. } | Fate::Inboxed { .. }) {
            let by = event.actor.filter(|&by| !(is_brief && by == Actor::Owner));
            remarks.push(event.what_happened(by, |address| self.label(Some(address), event)));
        }
        let text = if event.text.trim().is_empty() { "(no text)" } else { &event.text };
        let text = with_type(text, event.message_type());
        if remarks.is_empty() { text } else { format!("{text} ({})", remarks.join(", ")) }
    }
}

/// The sender, and whoever got the message or was meant to.
fn ends(event: &TraceEvent) -> [Option<Address>; 2] {
    [event.sender(), Some(event.fate.receiver().unwrap_or(event.to))]
}

impl fmt::Display for Mermaid<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "sequenceDiagram")?;
        let mut columns: Map<Option<Address>, usize> = Map::default();
        for (party, event) in
            self.events.iter().flat_map(|event| ends(event).map(|end| (end, event)))
        {
            let next = columns.len();
            if *columns.entry(party).or_insert(next) == next {
                writeln!(f, "    participant p{next} as {}", Escaped(&self.label(party, event)))?;
            }
        }
        for frame in self.events.chunk_by(|a, b| a.frame == b.frame) {
            writeln!(f, "    Note over p0,p{}: frame {}", columns.len() - 1, frame[0].frame)?;
            for event in frame {
                let [from, to] = ends(event).map(|party| columns[&party]);
                match event.fate {
                    Fate::Scheduled { .. } | Fate::Retimed { .. } | Fate::Kept => {
                        write!(f, "    Note over p{from},p{to}")?
                    }
                    fate if fate.is_call() || fate.receiver().is_some() => {
                        write!(f, "    p{from}->>p{to}")?
                    }
                    _ => write!(f, "    p{from}--xp{to}")?,
                }
                writeln!(f, ": {}", Escaped(&self.caption(event)))?;
            }
        }
        Ok(())
    }
}

/// Mermaid has no quoting here, and gives meaning to `;`, `#`, `%%`, `$$`, `wrap:` and HTML tags,
/// among others. So all but what is known to be harmless becomes a numeric entity.
struct Escaped<'a>(&'a str);

impl fmt::Display for Escaped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        OneLine(self.0).to_string().chars().try_for_each(|letter| {
            if letter.is_alphanumeric() || " .,()[]{}_-+/!?".contains(letter) {
                f.write_char(letter)
            } else {
                write!(f, "#{};", u32::from(letter))
            }
        })
    }
}
