//! The component that makes an entity an address.

use std::collections::VecDeque;
use std::{fmt, mem};

use bevy_ecs::lifecycle::HookContext;
use bevy_ecs::prelude::*;
use bevy_ecs::world::DeferredWorld;
use tickbus::{DynBus, Inbox, Mail, Topic};

use crate::BusOwner;
use crate::directory::Directory;
use crate::owner::Change;

/// Carries the proof that `M: Clone` to the hook, which does not ask for it.
pub(crate) type Subscribe<M> = fn(&mut DynBus<M>, Inbox, Topic) -> bool;

/// An entity's mail, oldest first. It stays until it is taken, so a system in any schedule reads
/// each message once. The [crate's page](crate) has an example.
///
/// Removing the component, or despawning the entity, drops its unread mail and ends its
/// subscriptions and the timers addressed to it. Inserting another over it keeps both of those.
///
/// A mailbox with 65,536 unread messages is given no more until some are taken. They wait on the
/// bus, up to its `max_mail`.
#[derive(Component)]
#[component(on_insert = on_insert::<M>, on_remove = on_remove::<M>)]
pub struct Mailbox<M: Send + Sync + 'static> {
    pub(crate) mail: VecDeque<Mail<M>>,
    topics: Vec<(Topic, Subscribe<M>)>,
}

impl<M: Send + Sync + 'static> Mailbox<M> {
    /// Makes an empty mailbox.
    pub fn new() -> Self {
        Mailbox { mail: VecDeque::new(), topics: Vec::new() }
    }

    /// Subscribes to `topic` when the mailbox is inserted.
    ///
    /// ```
    /// # use tickbus_bevy::Mailbox;
    /// let mailbox = Mailbox::<u32>::new().subscribed_to(tickbus::Topic::named("weather"));
    /// ```
    #[must_use]
    pub fn subscribed_to(mut self, topic: Topic) -> Self
    where
        M: Clone,
    {
        self.topics.push((topic, |bus, inbox, topic| bus.subscribe_inbox(inbox, topic)));
        self
    }

    /// Takes the oldest message.
    pub fn take(&mut self) -> Option<Mail<M>> {
        self.mail.pop_front()
    }

    /// Looks at the mail without taking it.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &Mail<M>> {
        self.mail.iter()
    }

    /// The number of unread messages.
    pub fn len(&self) -> usize {
        self.mail.len()
    }

    /// Whether there is no mail. Unlike [`take`](Self::take), this does not mark a change.
    pub fn is_empty(&self) -> bool {
        self.mail.is_empty()
    }

    pub(crate) fn is_full(&self) -> bool {
        self.mail.len() >= 65_536
    }
}

impl<M: Send + Sync + 'static> Default for Mailbox<M> {
    fn default() -> Self {
        Mailbox::new()
    }
}

impl<M: Send + Sync + 'static> fmt::Debug for Mailbox<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Mailbox").field("len", &self.len()).finish_non_exhaustive()
    }
}

fn on_insert<M: Send + Sync + 'static>(world: DeferredWorld, context: HookContext) {
    open::<M>(world, context.entity);
}

/// Does nothing before the plugin is added, which then opens the mailboxes that it finds.
pub(crate) fn open<M: Send + Sync + 'static>(mut world: DeferredWorld, entity: Entity) {
    let Some(directory) = world.get_resource::<Directory<M>>() else { return };
    let inbox = directory.get(entity).unwrap_or_else(|| new_inbox::<M>(&mut world, entity));
    let mut mailbox = world.get_mut::<Mailbox<M>>(entity).expect("the entity has a mailbox");
    let topics = mem::take(&mut mailbox.topics);

    let mut directory = world.resource_mut::<Directory<M>>();
    directory.insert(entity, inbox);
    for (topic, subscribe) in topics {
        directory.request(Change::Subscribe(inbox, topic, subscribe));
    }
}

fn new_inbox<M: Send + Sync + 'static>(world: &mut DeferredWorld, entity: Entity) -> Inbox {
    let promise = world.resource_mut::<Directory<M>>().promises().claim(entity);
    let promised = match promise {
        Some(promise) if promise.is_open => return promise.inbox,
        promise => promise.map(|promise| promise.inbox),
    };
    if let Some(mut owner) = world.get_resource_mut::<BusOwner<M>>() {
        return owner.open(promised);
    }
    // `resource_scope` has taken the bus out of the world.
    let directory = world.resource::<Directory<M>>();
    let inbox = promised.unwrap_or_else(|| directory.unused_inbox());
    directory.request(Change::Open(inbox));
    inbox
}

fn on_remove<M: Send + Sync + 'static>(mut world: DeferredWorld, context: HookContext) {
    if let Some(mut directory) = world.get_resource_mut::<Directory<M>>()
        && let Some(inbox) = directory.remove(context.entity)
    {
        directory.request(Change::Close(inbox));
    }
}
