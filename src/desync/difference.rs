//! What a comparison finds.

use std::fmt;

use super::frames::Seen;
use super::words::{excerpt, line};
use crate::{Address, TraceEvent};

pub(super) const SIDES: [&str; 2] = ["first", "second"];

/// The first difference between two peers. Its `Display` is the whole of it in a few lines, which
/// are for people and may change.
///
/// Where it gives two of a thing, they are in the order that the peers were passed.
///
/// ```
/// # use {std::time::Duration, tickbus::*};
/// let traces = [20, 21].map(|damage| {
///     let mut bus = Bus::<u32>::new();
///     let orc = bus.add(());
///     bus.start_trace(100);
///     bus.send(orc, damage);
///     bus.drain(Duration::ZERO);
///     bus.stop_trace().unwrap()
/// });
/// let difference = desync::compare_traces(traces.each_ref(), u64::MAX).unwrap();
/// assert!(difference.to_string().starts_with("frame 1: the deliveries differ"));
/// ```
#[derive(Clone)]
pub struct Difference {
    frame: u64,
    texts: [Option<String>; 2],
    receiver: Option<Address>,
    causes: [Vec<TraceEvent>; 2],
    lines: Vec<String>,
}

impl Difference {
    /// One that names no message.
    pub(super) fn new(frame: u64, headline: impl fmt::Display) -> Self {
        let (texts, receiver, causes) = Default::default();
        Self { frame, texts, receiver, causes, lines: vec![format!("frame {frame}: {headline}")] }
    }

    /// At least one side has an event.
    pub(super) fn of_events(headline: &str, seen: [Option<&Seen>; 2]) -> Self {
        let events = seen.map(|seen| seen.map(|seen| &seen.event));
        let first = events.into_iter().flatten().min_by_key(|event| event.frame);
        let first = first.expect("one side has an event");
        let mut this = Self::new(first.frame, headline);
        this.receiver = first.fate.receiver().or(Some(first.to));
        this.texts = events.map(|event| event.map(|event| event.text.to_string()));
        for (side, seen) in seen.into_iter().enumerate() {
            let Some(Seen { event, link }) = seen else {
                this.lines.push(format!("  {}: nothing like it", SIDES[side]));
                continue;
            };
            let other = events[1 - side].map(|other| &*other.text);
            this.lines.push(format!("  {}: {}", SIDES[side], line(event, other)));
            for (nth, link) in link.iter().flat_map(|link| link.chain()).enumerate() {
                if nth > 0 || link.event != *event {
                    let lead = if nth == 0 { "it was" } else { "caused by" };
                    this.lines.push(format!("    {lead} {}", line(&link.event, other)));
                }
                if link.skipped > 0 {
                    this.lines.push(format!("    and so on, through {} more", link.skipped));
                }
                this.causes[side].push(link.event.clone());
            }
            if this.causes[side].last().is_none_or(|first| first.cause.is_some()) {
                this.lines.push("    what led to that is not on record".into());
            }
            this.causes[side].reverse();
        }
        this
    }

    /// Each side that has the thing gives what is said of it, and its `Debug` text if it has one.
    pub(super) fn of_state(
        frame: u64,
        headline: &str,
        receiver: Option<Address>,
        sides: [Option<(String, Option<String>)>; 2],
    ) -> Self {
        let mut this = Self { receiver, ..Self::new(frame, headline) };
        this.texts = sides.each_ref().map(|side| side.as_ref()?.1.clone());
        for (index, side) in sides.into_iter().enumerate() {
            let words = match side {
                None => "nothing like it".into(),
                Some((words, None)) => words,
                Some((words, Some(text))) => {
                    format!("{words}: {}", excerpt(&text, this.texts[1 - index].as_deref()))
                }
            };
            this.lines.push(format!("  {}: {words}", SIDES[index]));
        }
        this
    }

    pub(super) fn note(&mut self, note: impl fmt::Display) {
        self.lines.push(note.to_string());
    }

    /// Adds the lines of `other` under a heading.
    pub(super) fn quote(&mut self, heading: &str, other: Self) {
        self.note(heading);
        self.lines.extend(other.lines.into_iter().map(|line| format!("  {line}")));
    }

    /// The [frame](crate::Bus::frame) of the difference: the bus's count once the drain has begun.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// # let orc = Inbox::fixed(0);
    /// # let [ours, theirs] = [20, 21].map(|damage| {
    /// #     let mut bus = Bus::<u32>::new();
    /// #     bus.add_fixed_inbox(orc).unwrap();
    /// #     bus.start_trace(100);
    /// #     bus.send(orc, damage);
    /// #     bus.drain(Duration::ZERO);
    /// #     bus.stop_trace().unwrap()
    /// # });
    /// let difference = desync::compare_traces([&ours, &theirs], u64::MAX).unwrap();
    /// assert_eq!(difference.frame(), 1);
    /// ```
    #[must_use]
    pub fn frame(&self) -> u64 {
        self.frame
    }

    /// The `Debug` text of each peer's message or listener. `None` for a peer that has no such thing,
    /// and for both if the difference is in something else, such as a clock or the delivery hash.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// # let orc = Inbox::fixed(0);
    /// # let [ours, theirs] = [20, 21].map(|damage| {
    /// #     let mut bus = Bus::<u32>::new();
    /// #     bus.add_fixed_inbox(orc).unwrap();
    /// #     bus.start_trace(100);
    /// #     bus.send(orc, damage);
    /// #     bus.drain(Duration::ZERO);
    /// #     bus.stop_trace().unwrap()
    /// # });
    /// let difference = desync::compare_traces([&ours, &theirs], u64::MAX).unwrap();
    /// assert_eq!(difference.texts(), [Some("20"), Some("21")]);
    /// ```
    #[must_use]
    pub fn texts(&self) -> [Option<&str>; 2] {
        self.texts.each_ref().map(Option::as_deref)
    }

    /// Who got the message, or else where it was sent. For snapshots, also the listener that differs.
    /// If the peers disagree on that, it is the first peer's.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// # let orc = Inbox::fixed(0);
    /// # let [ours, theirs] = [20, 21].map(|damage| {
    /// #     let mut bus = Bus::<u32>::new();
    /// #     bus.add_fixed_inbox(orc).unwrap();
    /// #     bus.start_trace(100);
    /// #     bus.send(orc, damage);
    /// #     bus.drain(Duration::ZERO);
    /// #     bus.stop_trace().unwrap()
    /// # });
    /// let difference = desync::compare_traces([&ours, &theirs], u64::MAX).unwrap();
    /// assert_eq!(difference.receiver(), Some(orc.into()));
    /// ```
    #[must_use]
    pub fn receiver(&self) -> Option<Address> {
        self.receiver
    }

    /// For each peer, the events that sent or scheduled the messages which led to its own, oldest
    /// first and ending with its own. Of a chain of more than 64, it has the first and at least the last 32.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// # let orc = Inbox::fixed(0);
    /// # let [ours, theirs] = [20, 21].map(|damage| {
    /// #     let mut bus = Bus::<u32>::new();
    /// #     bus.add_fixed_inbox(orc).unwrap();
    /// #     bus.start_trace(100);
    /// #     bus.send(orc, damage);
    /// #     bus.drain(Duration::ZERO);
    /// #     bus.stop_trace().unwrap()
    /// # });
    /// let difference = desync::compare_traces([&ours, &theirs], u64::MAX).unwrap();
    /// assert_eq!(difference.causes()[1][0].fate, Fate::Sent);
    /// ```
    #[must_use]
    pub fn causes(&self) -> [&[TraceEvent]; 2] {
        self.causes.each_ref().map(Vec::as_slice)
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.lines.join("\n"))
    }
}

/// The same as `Display`, so that a failed `assert!` or `unwrap` can be read.
impl fmt::Debug for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
