//! A trace under way.

use std::collections::VecDeque;
use std::fmt::{self, Write};
use std::num::NonZeroU64;
use std::sync::Arc;

use super::{CodeName, Fate, MessageId, Names, Trace, TraceEvent};
use crate::mail::Tag;
use crate::util::{Faults, Map};
use crate::{Address, EntityId, ListenerId, TimerId};

/// The most bytes of `Debug` text kept, since a message may hold a whole texture.
const MAX_TEXT: usize = 200;

/// Reads the name of a message's type, on a bus of many types.
pub(crate) type MessageType<M> = fn(&M) -> Option<&'static str>;

pub(crate) enum Describe<M> {
    Debug(fn(&M, &mut fmt::Formatter<'_>) -> fmt::Result),
    Custom(fn(&M) -> String),
}

impl<M> Describe<M> {
    pub(crate) fn text(&self, message: &M) -> String {
        match *self {
            Self::Custom(describe) => describe(message),
            Self::Debug(debug) => {
                let mut text = Capped(String::new());
                if write!(text, "{}", Shown(message, debug)).is_err() {
                    text.0.push('…');
                }
                text.0
            }
        }
    }
}

struct Shown<'a, M>(&'a M, fn(&M, &mut fmt::Formatter<'_>) -> fmt::Result);

impl<M> fmt::Display for Shown<'_, M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (self.1)(self.0, f)
    }
}

/// Fails when it is full, which stops the formatting.
struct Capped(String);

impl Write for Capped {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        text.chars().try_for_each(|letter| {
            let fits = self.0.len() + letter.len_utf8() <= MAX_TEXT;
            fits.then(|| self.0.push(letter)).ok_or(fmt::Error)
        })
    }
}

pub(crate) struct Tracer<M> {
    pub(crate) trace: Trace,
    pub(crate) describe: Describe<M>,
    /// Reads the entity that sent a message, on a bus whose messages hold that.
    pub(crate) entity_sender: fn(&M) -> Option<EntityId>,
    pub(crate) message_type: MessageType<M>,
    messages: u64,
    frame: u64,
    round: u32,
    timers: Map<TimerId, Tag>,
    /// The cause of whatever is being accepted now.
    cause: Option<MessageId>,
    /// The round's later calls: where each begins in the outbox, and its message.
    calls: VecDeque<((usize, usize), MessageId)>,
}

impl<M> Tracer<M> {
    pub(crate) fn new(
        capacity: usize,
        describe: Describe<M>,
        names: Names,
        message_type: MessageType<M>,
    ) -> Self {
        Self {
            trace: Trace::new(capacity, names),
            describe,
            entity_sender: |_| None,
            message_type,
            messages: 0,
            frame: 0,
            round: 0,
            timers: Map::default(),
            cause: None,
            calls: VecDeque::new(),
        }
    }

    pub(crate) fn set_moment(&mut self, frame: u64, round: u32) {
        (self.frame, self.round) = (frame, round);
    }

    pub(crate) fn new_tag(&mut self) -> Tag {
        self.messages += 1;
        Tag { id: MessageId(NonZeroU64::MIN.saturating_add(self.messages - 1)), cause: self.cause }
    }

    /// A tag for a message from before the trace, whose cause is unknown.
    fn late_tag(&mut self) -> Tag {
        Tag { cause: None, ..self.new_tag() }
    }

    pub(crate) fn remember_timer(&mut self, id: TimerId, tag: Tag) {
        self.timers.insert(id, tag);
    }

    /// The tag of a timer's message, which is forgotten unless the timer `goes_on`.
    pub(crate) fn timer_tag(&mut self, id: TimerId, goes_on: bool) -> Tag {
        let tag = self.timers.remove(&id).unwrap_or_else(|| self.late_tag());
        if goes_on {
            self.remember_timer(id, tag);
        }
        self.timers.shrink_to(4 * self.timers.len() + 1024);
        tag
    }

    pub(crate) fn forget_timer(&mut self, id: TimerId) {
        self.timers.remove(&id);
        self.timers.shrink_to(4 * self.timers.len() + 1024);
    }

    pub(crate) fn forget_timers(&mut self) {
        self.timers = Map::default();
    }

    pub(crate) fn add_cause(&mut self, start: (usize, usize), message: MessageId) {
        self.calls.push_back((start, message));
    }

    /// Moves on to the call that put the next item in the outbox, after `done` mail and requests.
    pub(crate) fn find_cause(&mut self, done: (usize, usize)) {
        while let Some(&(start, message)) = self.calls.front()
            && start.0 <= done.0
            && start.1 <= done.1
        {
            self.cause = Some(message);
            self.calls.pop_front();
        }
    }

    pub(crate) fn forget_causes(&mut self) {
        self.cause = None;
        self.calls.clear();
        self.calls.shrink_to(1024);
    }

    /// Adds an event, with the message's present text unless another is given.
    #[cold]
    pub(crate) fn record(
        &mut self,
        (tag, from, to): (Option<Tag>, Option<ListenerId>, Address),
        (message, text): (&M, Option<&str>),
        fate: Fate,
        faults: &mut Faults,
    ) {
        let Tag { id, cause } = tag.unwrap_or_else(|| self.late_tag());
        // A topic message has an event for each subscriber, and they can share one text. Around a
        // call of `Events`, an interceptor may have changed it.
        let may_differ = |fate| matches!(fate, Fate::Called { .. });
        let text: Arc<str> = match (text, self.trace.events.back()) {
            (Some(text), _) => text.into(),
            (_, Some(last))
                if last.message == id && !may_differ(fate) && !may_differ(last.fate) =>
            {
                Arc::clone(&last.text)
            }
            _ => faults.guard(|| self.describe.text(message)).unwrap_or_default().into(),
        };
        let (frame, round, from_entity) = (self.frame, self.round, (self.entity_sender)(message));
        self.trace.push(TraceEvent {
            frame,
            round,
            message: id,
            cause,
            from,
            from_entity,
            to,
            fate,
            text,
            key: None,
            by: None,
            message_type: (self.message_type)(message).map(CodeName::Compiled),
            function: None,
            names: self.trace.names.clone(),
        });
    }

    /// Names the function of the call that was just recorded.
    pub(crate) fn set_function(&mut self, function: Option<&'static str>) {
        if let Some(event) = self.trace.events.back_mut() {
            event.function = function.map(CodeName::Compiled);
        }
    }
}
