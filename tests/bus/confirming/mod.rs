//! Input and output across a rollback.

mod both;
mod input;
mod output;

use std::iter;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tickbus::local::Receiver;
use tickbus::retime::Change;
use tickbus::{
    Bus, Context, Inbox, Key, Letter, Listener, ListenerId, Producer, Replay, Snapshot, Topic,
};

const STEP: Duration = Duration::from_millis(10);
const AUDIO: ListenerId = ListenerId::local("audio");
const SOUNDS: Topic = Topic::named("sounds");

/// The frame and message of each mail in an inbox.
fn taken<L>(bus: &mut Bus<u32, L>, inbox: Inbox) -> Vec<(u64, u32)> {
    iter::from_fn(|| bus.take_mail(inbox)).map(|mail| (mail.frame, mail.message)).collect()
}

fn received(receiver: &mut Receiver<u32>) -> Vec<(u64, u32)> {
    iter::from_fn(|| receiver.try_recv().ok()).map(|mail| (mail.frame, mail.message)).collect()
}

fn run_to<L: Listener<u32>>(bus: &mut Bus<u32, L>, frame: u64) {
    while bus.frame() < frame {
        bus.drain(STEP);
    }
}

fn rerun_to(bus: &mut Bus<u32>, frame: u64) {
    while bus.frame() < frame {
        bus.drain_local(STEP);
    }
}

/// One of each kind that can wait for confirmation, all subscribed to `SOUNDS`.
struct Ears {
    inbox: Inbox,
    receiver: Receiver<u32>,
    heard: Arc<Mutex<Vec<(u64, u32)>>>,
}

impl Ears {
    const LISTENER: ListenerId = ListenerId::local("listener");

    fn add<L>(bus: &mut Bus<u32, L>) -> Self {
        let (inbox, mut receiver) = (bus.add_inbox(), bus.add_receiver(AUDIO, 1000).unwrap());
        let heard = Arc::new(Mutex::new(Vec::new()));
        let list = Arc::clone(&heard);
        bus.add_local(Self::LISTENER, move |mail| {
            list.lock().unwrap().push((mail.frame, *mail.message))
        })
        .unwrap();
        bus.subscribe_inbox(inbox, SOUNDS);
        bus.subscribe(Self::LISTENER, SOUNDS);
        receiver.subscribe(SOUNDS).unwrap();
        assert!([inbox.id(), AUDIO, Self::LISTENER].iter().all(|&id| bus.only_confirmed(id)));
        Self { inbox, receiver, heard }
    }

    fn ids(&self) -> [ListenerId; 3] {
        [self.inbox.id(), AUDIO, Self::LISTENER]
    }

    /// What all three have heard since the last call.
    fn take<L>(&mut self, bus: &mut Bus<u32, L>) -> Vec<(u64, u32)> {
        let mail = taken(bus, self.inbox);
        assert_eq!(received(&mut self.receiver), mail);
        assert_eq!(std::mem::take(&mut *self.heard.lock().unwrap()), mail);
        mail
    }
}
