//! The bus as a resource, and the system that drains it.

use std::collections::HashSet;
use std::sync::mpsc::Receiver;
use std::{fmt, iter, mem};

use bevy_ecs::prelude::*;
use bevy_platform::cell::SyncCell;
use bevy_time::Time;
use tickbus::{Address, DynBus, Inbox, Letter, ListenerId, Topic};

use crate::Mailbox;
use crate::directory::Directory;
use crate::mailbox::Subscribe;

/// Finding a closed inbox's timers means looking at all of them. This is how many looks a drain
/// may cost on average, so that a despawn in every frame stays cheap among many timers.
const LOOKS_PER_DRAIN: usize = 1024;

/// What a mailbox's hook asks of the bus. The hook may run while the bus is out of the world.
pub(crate) enum Change<M: Send + Sync + 'static> {
    Open(Inbox),
    Subscribe(Inbox, Topic, Subscribe<M>),
    Close(Inbox),
}

/// The resource that owns the bus: for dead letters, reports, subscriptions, listeners, and
/// producers for threads outside Bevy.
///
/// ```
/// use bevy_ecs::prelude::*;
/// use tickbus_bevy::BusOwner;
///
/// fn report_lost_mail(mut owner: ResMut<BusOwner<u32>>) {
///     for letter in owner.bus().take_dead_letters() {
///         eprintln!("{} was not delivered: {:?}", letter.message, letter.reason);
///     }
/// }
/// # bevy_ecs::system::assert_is_system(report_lost_mail);
/// ```
#[derive(Resource)]
pub struct BusOwner<M: Send + Sync + 'static> {
    /// A resource must be `Sync`, and a bus is only `Send`.
    bus: SyncCell<DynBus<M>>,
    changes: SyncCell<Receiver<Change<M>>>,
    /// Inboxes that the last drain opened for mailboxes that were still in commands.
    held: Vec<Inbox>,
    /// Closed inboxes that may still have timers.
    closed: HashSet<ListenerId>,
    looks_saved: usize,
}

impl<M: Send + Sync + 'static> BusOwner<M> {
    pub(crate) fn new(bus: DynBus<M>, changes: Receiver<Change<M>>) -> Self {
        BusOwner {
            bus: SyncCell::new(bus),
            changes: SyncCell::new(changes),
            held: Vec::new(),
            closed: HashSet::new(),
            looks_saved: 0,
        }
    }

    /// The bus. Fixed ids from 2³¹ up belong to the plugin, and so do the entities' inboxes: do not
    /// remove them, or restore a snapshot taken with other entities.
    pub fn bus(&mut self) -> &mut DynBus<M> {
        self.apply_changes();
        self.bus.get()
    }

    pub(crate) fn open(&mut self, promised: Option<Inbox>) -> Inbox {
        self.apply_changes();
        let bus = self.bus.get();
        promised
            .filter(|&inbox| bus.add_fixed_inbox(inbox).is_ok())
            .unwrap_or_else(|| bus.add_inbox())
    }

    fn apply_changes(&mut self) {
        while let Ok(change) = self.changes.get().try_recv() {
            match change {
                Change::Open(inbox) => self.open_fixed(inbox),
                Change::Subscribe(inbox, topic, subscribe) => {
                    subscribe(self.bus.get(), inbox, topic);
                }
                Change::Close(inbox) => self.close(inbox),
            }
        }
    }

    fn open_fixed(&mut self, inbox: Inbox) {
        self.bus.get().add_fixed_inbox(inbox).expect("fixed ids from 2³¹ up belong to the plugin");
    }

    fn settle_promises(&mut self, directory: &mut Directory<M>) {
        for inbox in mem::take(&mut self.held) {
            if directory.entity(inbox.id()).is_none() {
                self.close_with_dead_letters(inbox);
            }
        }
        let broken = directory.promises().settle(|inbox| {
            self.open_fixed(inbox);
            self.held.push(inbox);
        });
        self.closed.extend(broken.iter().map(|inbox| inbox.id()));
    }

    /// Sends the inbox's mail again once it is closed, so that the bus reports it as dead.
    fn close_with_dead_letters(&mut self, inbox: Inbox) {
        let unread: Vec<_> = iter::from_fn(|| self.bus.get().take_mail(inbox)).collect();
        self.close(inbox);
        for mail in unread {
            let letter = Letter::new(inbox, mail.message);
            self.bus.get().post(match mail.from {
                Some(from) => letter.from(from),
                None => letter,
            });
        }
    }

    fn close(&mut self, inbox: Inbox) {
        self.bus.get().remove_inbox(inbox);
        self.closed.insert(inbox.id());
    }

    fn cancel_orphaned_timers(&mut self) {
        if self.closed.is_empty() {
            return;
        }
        let bus = self.bus.get();
        self.looks_saved += LOOKS_PER_DRAIN;
        if self.looks_saved >= bus.pending_timers() {
            bus.cancel_where(
                |timer| matches!(timer.to, Address::Listener(id) if self.closed.contains(&id)),
            );
            self.closed.clear();
            self.looks_saved = 0;
        }
    }

    /// Mail stays in its inbox while the mailbox is full, disabled or still in commands.
    fn collect(&mut self, directory: &Directory<M>, mailboxes: &mut Query<&mut Mailbox<M>>) {
        let bus = self.bus.get();
        for inbox in bus.inboxes_with_mail() {
            if let Some(entity) = directory.entity(inbox.id())
                && let Ok(mut mailbox) = mailboxes.get_mut(entity)
                && !mailbox.is_full()
            {
                mailbox.mail.extend(iter::from_fn(|| bus.take_mail(inbox)));
            }
        }
    }
}

impl<M: Send + Sync + 'static> fmt::Debug for BusOwner<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("BusOwner").finish_non_exhaustive()
    }
}

pub(crate) fn drain<M: Send + Sync + 'static>(
    time: Option<Res<Time>>,
    mut owner: ResMut<BusOwner<M>>,
    mut directory: ResMut<Directory<M>>,
    mut mailboxes: Query<&mut Mailbox<M>>,
) {
    // Virtual time in the main schedules, and the fixed step in the fixed ones.
    let time = time.expect("TickbusPlugin needs Bevy's TimePlugin");
    owner.apply_changes();
    owner.settle_promises(&mut directory);
    owner.bus.get().drain(time.delta());
    owner.collect(&directory, &mut mailboxes);
    // After the drain, so that the timers that were still in a lane are found too.
    owner.cancel_orphaned_timers();
}
