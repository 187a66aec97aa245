//! One event of a saved trace.

use std::num::NonZeroU64;

use crate::names::Names;
use crate::save::error::{LoadError, ensure, refuse};
use crate::save::fields::{Maybe, Number};
use crate::trace::{Actor, CodeName, Outcome};
use crate::{
    Address, DeadReason, EntityId, Fate, Inbox, Key, ListenerId, MessageId, Time, TimerId,
    TraceEvent,
};

saved! {
    pub(super) struct SavedEvent {
        frame: Number,
        round: Number<u32>,
        message: Number,
        cause: Maybe<Number>,
        from: Maybe<ListenerId>,
        from_entity: Maybe<EntityId>,
        to: Address,
        key: Maybe<Key>,
        message_type: Maybe<String>,
        text: String,
        fate: SavedFate,
    }

    /// It holds the fields of an event that only some fates have.
    enum SavedFate {
        Sent,
        Scheduled { timer: TimerId, due: Time },
        Cancelled { by: SavedActor },
        Merged,
        Replaced { by: SavedActor },
        Delivered { by: ListenerId },
        Unhandled { by: ListenerId },
        Panicked { by: ListenerId },
        Inboxed { inbox: Inbox },
        Dead { reason: DeadReason },
        Called { function: String, entity: Maybe<EntityId>, outcome: SavedOutcome },
        Retimed { timer: TimerId, due: Time, by: SavedActor },
        Kept,
    }

    enum SavedActor {
        Owner,
        Producer,
        Outside,
        Handler { of: Maybe<Address>, handling: Number },
        Removed { owner: Address },
        Unknown,
    }

    enum SavedOutcome {
        Handled,
        Unhandled,
        Passed,
        Changed,
        Stopped,
        Panicked,
    }
}

pub(super) fn save_id(id: MessageId) -> Number {
    Number(id.0.get())
}

pub(super) fn load_id(Number(number): Number) -> Result<MessageId, LoadError> {
    let Some(number) = NonZeroU64::new(number) else {
        refuse!("the trace has a message #0, but they count from 1");
    };
    Ok(MessageId(number))
}

impl SavedEvent {
    pub(super) fn of(event: &TraceEvent) -> Self {
        Self {
            frame: Number(event.frame),
            round: Number(event.round),
            message: save_id(event.message),
            cause: event.cause.map(save_id).into(),
            from: event.from.into(),
            from_entity: event.from_entity.into(),
            to: event.to,
            key: event.key.into(),
            message_type: event.message_type().map(String::from).into(),
            text: event.text.to_string(),
            fate: SavedFate::of(event),
        }
    }

    pub(super) fn load(self, names: &Names) -> Result<TraceEvent, LoadError> {
        let message = load_id(self.message)?;
        let cause = self.cause.get().map(load_id).transpose()?;
        if let Some(cause) = cause {
            ensure!(cause < message, "message {message} is caused by {cause}, which is no older");
        }
        let (fate, by, function) = self.fate.split();
        let loaded = |name: String| CodeName::Loaded(name.into());
        Ok(TraceEvent {
            frame: self.frame.0,
            round: self.round.0,
            message,
            cause,
            from: self.from.get(),
            from_entity: self.from_entity.get(),
            to: self.to,
            fate,
            text: self.text.into(),
            key: self.key.get(),
            actor: by.map(SavedActor::load).transpose()?,
            message_type: self.message_type.get().map(loaded),
            function: function.map(loaded),
            names: names.clone(),
        })
    }
}

impl SavedFate {
    fn of(event: &TraceEvent) -> Self {
        let by = event.actor.map_or(SavedActor::Unknown, SavedActor::of);
        match event.fate {
            Fate::Sent => Self::Sent,
            Fate::Scheduled { timer, due } => Self::Scheduled { timer, due },
            Fate::Cancelled => Self::Cancelled { by },
            Fate::Merged if event.actor.is_some() => Self::Replaced { by },
            Fate::Merged => Self::Merged,
            Fate::Delivered { by } => Self::Delivered { by },
            Fate::Unhandled { by } => Self::Unhandled { by },
            Fate::Panicked { by } => Self::Panicked { by },
            Fate::Inboxed { inbox } => Self::Inboxed { inbox },
            Fate::Dead(reason) => Self::Dead { reason },
            Fate::Called { entity, outcome } => Self::Called {
                function: event.function().unwrap_or_default().into(),
                entity: entity.into(),
                outcome: SavedOutcome::of(outcome),
            },
            Fate::Retimed { timer, due } => Self::Retimed { timer, due, by },
            Fate::Kept => Self::Kept,
        }
    }

    /// The fate, who asked for it, and the function that was called.
    fn split(self) -> (Fate, Option<SavedActor>, Option<String>) {
        let plain = |fate| (fate, None, None);
        match self {
            Self::Sent => plain(Fate::Sent),
            Self::Scheduled { timer, due } => plain(Fate::Scheduled { timer, due }),
            Self::Cancelled { by } => (Fate::Cancelled, Some(by), None),
            Self::Merged => plain(Fate::Merged),
            Self::Replaced { by } => (Fate::Merged, Some(by), None),
            Self::Delivered { by } => plain(Fate::Delivered { by }),
            Self::Unhandled { by } => plain(Fate::Unhandled { by }),
            Self::Panicked { by } => plain(Fate::Panicked { by }),
            Self::Inboxed { inbox } => plain(Fate::Inboxed { inbox }),
            Self::Dead { reason } => plain(Fate::Dead(reason)),
            Self::Called { function, entity, outcome } => (
                Fate::Called { entity: entity.get(), outcome: outcome.load() },
                None,
                Some(function),
            ),
            Self::Retimed { timer, due, by } => (Fate::Retimed { timer, due }, Some(by), None),
            Self::Kept => plain(Fate::Kept),
        }
    }
}

impl SavedActor {
    fn of(actor: Actor) -> Self {
        match actor {
            Actor::Owner => Self::Owner,
            Actor::Producer => Self::Producer,
            Actor::Outside => Self::Outside,
            Actor::Handler { of, handling } => {
                Self::Handler { of: of.into(), handling: save_id(handling) }
            }
            Actor::Removed(owner) => Self::Removed { owner },
            Actor::Unknown => Self::Unknown,
        }
    }

    fn load(self) -> Result<Actor, LoadError> {
        Ok(match self {
            Self::Owner => Actor::Owner,
            Self::Producer => Actor::Producer,
            Self::Outside => Actor::Outside,
            Self::Handler { of, handling } => {
                Actor::Handler { of: of.get(), handling: load_id(handling)? }
            }
            Self::Removed { owner } => Actor::Removed(owner),
            Self::Unknown => Actor::Unknown,
        })
    }
}

impl SavedOutcome {
    fn of(outcome: Outcome) -> Self {
        match outcome {
            Outcome::Handled => Self::Handled,
            Outcome::Unhandled => Self::Unhandled,
            Outcome::Passed => Self::Passed,
            Outcome::Changed => Self::Changed,
            Outcome::Stopped => Self::Stopped,
            Outcome::Panicked => Self::Panicked,
        }
    }

    fn load(self) -> Outcome {
        match self {
            Self::Handled => Outcome::Handled,
            Self::Unhandled => Outcome::Unhandled,
            Self::Passed => Outcome::Passed,
            Self::Changed => Outcome::Changed,
            Self::Stopped => Outcome::Stopped,
            Self::Panicked => Outcome::Panicked,
        }
    }
}
