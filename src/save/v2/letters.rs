//! Messages with their addresses: on their way, in an inbox, or dead.

use super::Convert;
use crate::mail::{Envelope, Header, Keep};
use crate::save::dropped::Place;
use crate::save::fields::Number;
use crate::{Address, DeadLetter, DeadReason, Key, ListenerId, Mail, Time};

saved! {
    #[derive(Hash)]
    pub(crate) struct Addressed<M> {
        pub(crate) to: Address,
        pub(crate) from: Sender,
        pub(crate) harmless: bool,
        pub(crate) message: M,
    }

    #[derive(Clone, Copy, Hash)]
    pub(crate) enum Sender {
        None,
        Listener(ListenerId),
    }

    #[derive(Clone, Copy, Hash)]
    pub(crate) enum Keyed {
        KeepFirst(Key),
        KeepLatest(Key),
        Refresh(Key),
        Stack(Key),
    }

    #[derive(Hash)]
    pub(crate) struct SavedMail<M> {
        pub(crate) to: Address,
        pub(crate) from: Sender,
        pub(crate) due: Time,
        pub(crate) frame: Number,
        pub(crate) message: M,
    }

    pub(crate) struct SavedDeadLetter<M> {
        pub(crate) to: Address,
        pub(crate) from: Sender,
        pub(crate) message: M,
        pub(crate) reason: DeadReason,
    }
}

impl From<Option<ListenerId>> for Sender {
    fn from(from: Option<ListenerId>) -> Self {
        from.map_or(Self::None, Self::Listener)
    }
}

impl Sender {
    pub(super) fn convert<M>(self, with: &mut impl Convert<M>) -> Self {
        let Self::Listener(id) = self else { return self };
        match with.address(id.into()) {
            Address::Listener(id) => Self::Listener(id),
            _ => Self::None,
        }
    }

    pub(super) fn load(self) -> Option<ListenerId> {
        match self {
            Self::None => None,
            Self::Listener(id) => Some(id),
        }
    }
}

impl Keyed {
    pub(super) fn of(key: Key, keep: Keep) -> Self {
        match keep {
            Keep::First => Self::KeepFirst(key),
            Keep::Latest => Self::KeepLatest(key),
            Keep::Refresh => Self::Refresh(key),
            Keep::Stack => Self::Stack(key),
        }
    }

    pub(super) fn load(self) -> (Key, Keep) {
        match self {
            Self::KeepFirst(key) => (key, Keep::First),
            Self::KeepLatest(key) => (key, Keep::Latest),
            Self::Refresh(key) => (key, Keep::Refresh),
            Self::Stack(key) => (key, Keep::Stack),
        }
    }
}

impl<'a, M> Addressed<&'a M> {
    /// For an envelope that has no extras.
    pub(super) fn of(envelope: &'a Envelope<M>) -> Self {
        Self::sent_by(envelope.header.sender(), envelope)
    }

    pub(super) fn sent_by(from: Option<ListenerId>, envelope: &'a Envelope<M>) -> Self {
        let Envelope { header, message } = envelope;
        Self { to: header.to(), from: from.into(), harmless: header.has(Header::HARMLESS), message }
    }
}

impl<M> Addressed<M> {
    pub(super) fn convert<C: Convert<M>>(
        self,
        place: Place,
        with: &mut C,
    ) -> Result<Option<Addressed<C::Message>>, C::Error> {
        let Self { to, from, harmless, message } = self;
        let (to, from) = (with.address(to), from.convert(with));
        let message = with.message(message, place, to)?;
        Ok(message.map(|message| Addressed { to, from, harmless, message }))
    }

    pub(super) fn load(self) -> Envelope<M> {
        let flags = if self.harmless { Header::HARMLESS } else { 0 };
        let header = Header::new(self.to, self.from.load()).with(flags);
        Envelope { header, message: self.message }
    }
}

impl<'a, M> SavedMail<&'a M> {
    pub(super) fn of(Mail { to, from, due, frame, message }: Mail<&'a M>) -> Self {
        Self { to, from: from.into(), due, frame: Number(frame), message }
    }
}

impl<M> SavedMail<M> {
    pub(super) fn convert<C: Convert<M>>(
        self,
        inbox: ListenerId,
        with: &mut C,
    ) -> Result<Option<SavedMail<C::Message>>, C::Error> {
        let Self { to, from, due, frame, message } = self;
        let (to, from) = (with.address(to), from.convert(with));
        let message = with.message(message, Place::Inbox, inbox.into())?;
        Ok(message.map(|message| SavedMail { to, from, due, frame, message }))
    }

    pub(super) fn load(self) -> Mail<M> {
        let Self { to, from, due, frame, message } = self;
        Mail { to, from: from.load(), due, frame: frame.0, message }
    }
}

impl<'a, M> SavedDeadLetter<&'a M> {
    pub(super) fn of(letter: &'a DeadLetter<M>) -> Self {
        let DeadLetter { to, from, ref message, reason, .. } = *letter;
        Self { to, from: from.into(), message, reason }
    }
}

impl<M> SavedDeadLetter<M> {
    pub(super) fn convert<C: Convert<M>>(
        self,
        with: &mut C,
    ) -> Result<Option<SavedDeadLetter<C::Message>>, C::Error> {
        let Self { to, from, message, reason } = self;
        let (to, from) = (with.address(to), from.convert(with));
        let message = with.message(message, Place::DeadLetter, to)?;
        Ok(message.map(|message| SavedDeadLetter { to, from, message, reason }))
    }

    pub(super) fn load(self) -> DeadLetter<M> {
        let Self { to, from, message, reason } = self;
        DeadLetter::new(to, from.load(), message, reason)
    }
}
