//! The bus as a resource, and the system that drains it.

use std::collections::HashSet;
use std::fmt;

use bevy_ecs::prelude::*;
use bevy_platform::cell::SyncCell;
use bevy_time::Time;
use tickbus::{Address, DynBus, Inbox, ListenerId};

use crate::Mailbox;
use crate::directory::Directory;

/// Finding a closed inbox's timers means looking at all of them. This is how many looks a drain
/// may cost on average, so that a despawn in every frame stays cheap among many timers.
const LOOKS_PER_DRAIN: usize = 1024;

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
    /// Closed inboxes that may still have timers.
    closed: HashSet<ListenerId>,
    looks_saved: usize,
    /// Inboxes may hold mail that the next drain's report will not count.
    uncollected: bool,
}

impl<M: Send + Sync + 'static> BusOwner<M> {
    pub(crate) fn new(bus: DynBus<M>) -> Self {
        BusOwner {
            bus: SyncCell::new(bus),
            closed: HashSet::new(),
            looks_saved: 0,
            uncollected: false,
        }
    }

    /// The bus. Fixed ids from 2³¹ up belong to the plugin, and so do the entities' inboxes: do not
    /// remove them, or restore a snapshot taken with other entities.
    pub fn bus(&mut self) -> &mut DynBus<M> {
        self.uncollected = true;
        self.bus.get()
    }

    pub(crate) fn open(&mut self, promised: Option<Inbox>) -> Inbox {
        let bus = self.bus.get();
        promised
            .filter(|&inbox| bus.add_fixed_inbox(inbox).is_ok())
            .unwrap_or_else(|| bus.add_inbox())
    }

    pub(crate) fn close(&mut self, inbox: Inbox) {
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

    fn collect(
        &mut self,
        directory: &Directory<M>,
        mailboxes: &mut Query<(Entity, &mut Mailbox<M>)>,
    ) {
        let bus = self.bus.get();
        let mut served = 0;
        for (entity, mut mailbox) in mailboxes {
            if let Some(inbox) = directory.get(entity)
                && !mailbox.is_full()
            {
                served += 1;
                while let Some(mail) = bus.take_mail(inbox) {
                    mailbox.mail.push_back(mail);
                }
            }
        }
        // The others are full, or their entities are disabled.
        self.uncollected = served < directory.len();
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
    mut mailboxes: Query<(Entity, &mut Mailbox<M>)>,
) {
    // Virtual time in the main schedules, and the fixed step in the fixed ones.
    let time = time.expect("TickbusPlugin needs Bevy's TimePlugin");
    let report = owner.bus.get().drain(time.delta());
    if report.inboxed > 0 || owner.uncollected {
        owner.collect(&directory, &mut mailboxes);
    }
    // After the drain, so that the timers that were still in a lane are found too.
    owner.closed.extend(directory.break_promises().map(|inbox| inbox.id()));
    owner.cancel_orphaned_timers();
}
