//! A trace under way.

use std::collections::VecDeque;
use std::num::NonZeroU64;
use std::sync::Arc;

use super::{Actor, CodeName, Describe, Fate, MessageId, MessageType, Names, Trace};
use crate::mail::{Extras, Tag};
use crate::util::{Faults, Map};
use crate::{Address, EntityId, Key, ListenerId, TimerId};

pub(crate) struct Tracer<M> {
    pub(crate) trace: Trace,
    pub(crate) describe: Describe<M>,
    /// Reads the entity that sent a message, on a bus whose messages hold that.
    pub(crate) entity_sender: fn(&M) -> Option<EntityId>,
    pub(crate) message_type: MessageType<M>,
    /// Tells the snapshots that were taken under this trace from others.
    pub(crate) identity: u64,
    messages: u64,
    frame: u64,
    round: u32,
    timers: Map<TimerId, Tag>,
    /// The cause of whatever is being accepted now.
    cause: Option<MessageId>,
    /// The round's later calls: where each begins in the outbox, its message, and its receiver.
    calls: VecDeque<((usize, usize), MessageId, Option<Address>)>,
    /// Whose request is being applied now.
    pub(crate) actor: Actor,
    /// Who cancelled each timer that has yet to leave its lane.
    withdrawn: Map<TimerId, Actor>,
    /// The same for the latest that have left it, as a rollback may take them in again.
    arrived: (Map<TimerId, Actor>, VecDeque<TimerId>),
    /// Who turned away each such timer of the round.
    muted: Map<MessageId, Actor>,
    /// The keys of the round's mail, and of the one message that is being dealt with outside a round.
    /// They are not in the tags, which would make every timer's extras larger.
    round_keys: Map<MessageId, Key>,
    latest_key: Option<(MessageId, Key)>,
    /// The keys of the queued mail that has started a cooldown, and so travels without one.
    cooldown_keys: Map<MessageId, Key>,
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
            identity: 0,
            messages: 0,
            frame: 0,
            round: 0,
            timers: Map::default(),
            cause: None,
            calls: VecDeque::new(),
            actor: Actor::Owner,
            withdrawn: Map::default(),
            arrived: Default::default(),
            muted: Map::default(),
            round_keys: Map::default(),
            latest_key: None,
            cooldown_keys: Map::default(),
        }
    }

    pub(crate) fn set_moment(&mut self, frame: u64, round: u32) {
        (self.frame, self.round) = (frame, round);
        self.trace.note_frame(frame);
    }

    pub(crate) fn new_tag(&mut self, key: Option<Key>) -> Tag {
        let id = MessageId(NonZeroU64::MIN.saturating_add(self.messages));
        self.messages += 1;
        self.with_key(Tag { id, cause: self.cause }, key)
    }

    /// A tag for a message from before the trace, whose cause is unknown.
    pub(crate) fn late_tag(&mut self) -> Tag {
        Tag { cause: None, ..self.new_tag(None) }
    }

    /// Gives `key` to the next events of the message with this tag.
    pub(crate) fn with_key(&mut self, tag: Tag, key: Option<Key>) -> Tag {
        self.latest_key = key.map(|key| (tag.id, key));
        tag
    }

    pub(crate) fn note_cooldown_key(&mut self, message: MessageId, key: Key) {
        self.cooldown_keys.insert(message, key);
    }

    /// The key of mail that is leaving the queue.
    #[inline]
    pub(crate) fn take_key(&mut self, extras: &Extras) -> Option<Key> {
        if self.cooldown_keys.is_empty() {
            return extras.key();
        }
        extras.key().or_else(|| self.cooldown_keys.remove(&extras.tag?.id))
    }

    pub(crate) fn note_round_key(&mut self, message: MessageId, key: Key) {
        self.round_keys.insert(message, key);
    }

    pub(crate) fn note_withdrawn(&mut self, id: TimerId) {
        self.withdrawn.insert(id, self.actor);
    }

    /// Who cancelled a timer that has now left its lane. A replay does not know its id.
    pub(crate) fn take_withdrawn(&mut self, id: Option<TimerId>) -> Actor {
        let (Some(id), (actors, order)) = (id, &mut self.arrived) else { return Actor::Unknown };
        let Some(actor) = self.withdrawn.remove(&id) else {
            return actors.get(&id).copied().unwrap_or(Actor::Unknown);
        };
        self.withdrawn.shrink_to(4 * self.withdrawn.len() + 1024);
        actors.insert(id, actor);
        order.push_back(id);
        if order.len() > self.trace.capacity {
            order.pop_front().and_then(|oldest| actors.remove(&oldest));
        }
        actor
    }

    pub(crate) fn note_muted(&mut self, message: MessageId, by: Actor) {
        self.muted.insert(message, by);
    }

    pub(crate) fn muted_by(&self, tag: Option<Tag>) -> Option<Actor> {
        self.muted.get(&tag?.id).copied()
    }

    pub(crate) fn remember_timer(&mut self, id: TimerId, tag: Tag) {
        self.timers.insert(id, tag);
    }

    /// The tag of a timer's message, which is forgotten unless the timer `goes_on`.
    pub(crate) fn timer_tag(&mut self, id: TimerId, key: Option<Key>, goes_on: bool) -> Tag {
        let tag = self.timers.remove(&id).unwrap_or_else(|| {
            let tag = self.late_tag();
            self.trace.note_late_timer(tag.id, id);
            tag
        });
        if goes_on {
            self.remember_timer(id, tag);
        }
        self.timers.shrink_to(4 * self.timers.len() + 1024);
        self.with_key(tag, key)
    }

    pub(crate) fn forget_timer(&mut self, id: TimerId) {
        self.timers.remove(&id);
        self.timers.shrink_to(4 * self.timers.len() + 1024);
    }

    pub(crate) fn forget_tags(&mut self) {
        (self.timers, self.cooldown_keys) = Default::default();
    }

    pub(crate) fn add_cause(
        &mut self,
        start: (usize, usize),
        message: MessageId,
        me: Option<Address>,
    ) {
        self.calls.push_back((start, message, me));
    }

    /// Moves on to the call that put the next item in the outbox, after `done` mail and requests.
    pub(crate) fn find_cause(&mut self, done: (usize, usize)) {
        while let Some(&(start, message, of)) = self.calls.front()
            && start.0 <= done.0
            && start.1 <= done.1
        {
            self.cause = Some(message);
            self.actor = Actor::Handler { of, handling: message };
            self.calls.pop_front();
        }
    }

    /// Forgets all about the round, if there was one, and goes back to the `actor` from before it.
    pub(crate) fn end_round(&mut self, actor: Actor) {
        (self.cause, self.actor) = (None, actor);
        self.calls.clear();
        self.calls.shrink_to(1024);
        self.muted = Map::default();
        self.round_keys.clear();
        self.round_keys.shrink_to(1024);
        self.cooldown_keys.shrink_to(4 * self.cooldown_keys.len() + 1024);
    }

    /// Adds an event, with the message's present text unless another is given.
    #[cold]
    #[inline(never)]
    pub(crate) fn record(
        &mut self,
        about: (Option<Tag>, Option<ListenerId>, Address),
        message: (&M, Option<&str>),
        fate: Fate,
        faults: &mut Faults,
    ) {
        self.record_inline(about, message, fate, faults);
    }

    /// [`record`](Self::record) for the two events that nearly every message has.
    #[inline(always)]
    pub(crate) fn record_inline(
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
        let last = self.trace.events.newest_mut().filter(|last| {
            last.message == id && text.is_none() && !may_differ(fate) && !may_differ(last.fate)
        });
        let shared = last.map(|last| Arc::clone(&last.text));
        let mut described = String::new();
        if text.is_none() && shared.is_none() {
            faults.guard(|| described = self.describe.text(message));
        }
        let key = self.latest_key.filter(|&(of, _)| of == id).map(|(_, key)| key);
        let Some(event) = self.trace.next_slot(id) else { return };
        (event.frame, event.round, event.message, event.cause) =
            (self.frame, self.round, id, cause);
        (event.from, event.from_entity) = (from, (self.entity_sender)(message));
        (event.to, event.fate) = (to, fate);
        match (shared, text.unwrap_or(&described)) {
            (Some(shared), _) => event.text = shared,
            // Where the texts are few, or all empty, the slot often has the right one already.
            (None, text)
                if text.len() == event.text.len() && (text.is_empty() || *event.text == *text) => {}
            (None, text) => event.text = text.into(),
        }
        event.key = key.or_else(|| self.round_keys.get(&id).copied());
        event.actor = None;
        if matches!(fate, Fate::Cancelled | Fate::Retimed { .. }) {
            event.actor = Some(self.actor);
        }
        // On a bus of listeners these two are never set.
        if let Some(name) = (self.message_type)(message) {
            (event.message_type, event.function) = (Some(CodeName::Compiled(name)), None);
        }
    }

    /// Says who asked for the end that was just recorded.
    pub(crate) fn set_asker(&mut self, by: Option<Actor>) {
        if let Some(event) = self.trace.events.newest_mut() {
            event.actor = by;
        }
    }

    /// Names the function of the call that was just recorded.
    pub(crate) fn set_function(&mut self, function: &'static str) {
        if let Some(event) = self.trace.events.newest_mut() {
            event.function = Some(CodeName::Compiled(function));
        }
    }
}
