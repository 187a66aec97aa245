//! Changing the messages and addresses of a file before it is rebuilt.

use crate::Address;

/// Turns the messages of type `M` in a file into those of the bus that will load it.
///
/// Read a `SavedSnapshot` or a `SavedRecording` with `Body::read`, then call its `convert` and
/// its `load`.
pub(crate) trait Convert<M> {
    type Message;
    type Error;

    /// `None` drops the message, with its timer or its step.
    fn message(&mut self, message: M) -> Result<Option<Self::Message>, Self::Error>;

    /// The same for a dead letter, which no delivery depends on.
    fn dead_message(&mut self, message: M) -> Result<Option<Self::Message>, Self::Error> {
        self.message(message)
    }

    /// Called for the addresses of letters, but not for the ids of listeners in other roles.
    fn address(&mut self, address: Address) -> Address {
        address
    }
}

#[cfg(all(test, feature = "serde"))]
mod tests {
    use std::num::ParseIntError;
    use std::time::Duration;

    use super::*;
    use crate::save::file::Body;
    use crate::save::v2::{SavedRecording, SavedSnapshot};
    use crate::{Bus, Inbox, Letter, Replay, Topic};

    const INBOX: Inbox = Inbox::fixed(0);
    const OLD: Topic = Topic::new(1);

    struct Parse;

    impl Convert<String> for Parse {
        type Message = u32;
        type Error = ParseIntError;

        fn message(&mut self, text: String) -> Result<Option<u32>, ParseIntError> {
            (text != "gone").then(|| text.parse()).transpose()
        }

        fn address(&mut self, address: Address) -> Address {
            if address == OLD.into() { INBOX.into() } else { address }
        }
    }

    fn read<B: for<'de> Body<'de>>(saved: &impl serde::Serialize) -> B {
        B::read(serde_json::to_value(saved).unwrap(), false).unwrap().unwrap()
    }

    /// Leaves one message in the inbox, a dead letter, two timers held over, and mail queued.
    fn fill(bus: &mut Bus<String>) {
        bus.add_fixed_inbox(INBOX).unwrap();
        bus.send_now(INBOX.id(), "1".into());
        bus.send(Topic::new(2), "2".into());
        bus.send_after(Duration::ZERO, OLD, "gone".into());
        bus.send_after(Duration::ZERO, OLD, "3".into());
        bus.set_budget(Some(1));
        assert_eq!(bus.drain(Duration::ZERO).held_over, 2);
        bus.set_budget(None);
        bus.send(OLD, "gone".into());
        bus.post(Letter::new(OLD, "4".into()).keep_first(crate::Key::new(0)));
    }

    fn assert_converted(mut bus: Bus<u32>) {
        bus.drain(Duration::ZERO);
        let mail = std::iter::from_fn(|| bus.take_mail(INBOX)).map(|mail| mail.message);
        assert_eq!(Vec::from_iter(mail), [1, 3, 4]);
        assert_eq!(Vec::from_iter(bus.take_dead_letters().iter().map(|dead| dead.message)), [2]);
    }

    #[test]
    fn messages_are_converted_dropped_and_redirected_before_the_rebuild() {
        let mut old = Bus::new();
        old.start_recording();
        fill(&mut old);

        let saved: SavedSnapshot<String, ()> = read(&old.snapshot());
        let mut bus = Bus::new();
        bus.restore(&saved.convert(&mut Parse).unwrap().load().unwrap());
        assert_converted(bus);

        let saved: SavedRecording<String, ()> = read(&old.stop_recording().unwrap());
        let recording = saved.convert(&mut Parse).unwrap().load().unwrap();
        let mut replay = Replay::new(&recording, Bus::new());
        while replay.step().is_some() {}
        assert_converted(replay.into_bus());
    }

    #[test]
    fn a_message_that_cannot_be_converted_is_the_error() {
        let mut old = Bus::<String>::new();
        old.send(OLD, "x".into());
        let saved: SavedSnapshot<String, ()> = read(&old.snapshot());
        assert_eq!(saved.convert(&mut Parse).err(), "x".parse::<u32>().err());
    }
}
