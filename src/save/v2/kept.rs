//! The topics that keep their last value.

use super::{Convert, Sender};
use crate::Topic;
use crate::mail::Envelope;
use crate::save::dropped::Place;
use crate::save::error::{LoadError, ensure};
use crate::save::fields::{List, Maybe};
use crate::state::Kept;

saved! {
    #[derive(Hash)]
    pub(crate) struct KeptTopic<M> {
        pub(crate) topic: Topic,
        pub(crate) last: Maybe<LastValue<M>>,
    }

    #[derive(Hash)]
    pub(crate) struct LastValue<M> {
        pub(crate) from: Sender,
        pub(crate) message: M,
    }
}

impl<'a, M> KeptTopic<&'a M> {
    pub(super) fn list(kept: &'a Kept<M>) -> List<Self> {
        let value = |last: &'a Envelope<M>| LastValue {
            from: last.header.sender().into(),
            message: &last.message,
        };
        kept.topics()
            .into_iter()
            .map(|topic| Self { topic, last: kept.last(topic).map(value).into() })
            .collect()
    }
}

impl<M> KeptTopic<M> {
    pub(super) fn convert<C: Convert<M>>(
        self,
        with: &mut C,
    ) -> Result<KeptTopic<C::Message>, C::Error> {
        let last = match self.last {
            Maybe::Some(LastValue { from, message }) => with
                .message(message, Place::LastValue, self.topic.into())?
                .map(|message| LastValue { from: from.convert(with), message }),
            Maybe::None => None,
        };
        Ok(KeptTopic { topic: self.topic, last: last.into() })
    }

    pub(super) fn load(self, kept: &mut Kept<M>) -> Result<(), LoadError> {
        let Self { topic, last } = self;
        ensure!(!kept.keeps(topic), "{topic:?} is kept twice");
        *kept.entry(topic) =
            last.get().map(|last| Envelope::new(topic.into(), last.from.load(), last.message));
        Ok(())
    }
}
