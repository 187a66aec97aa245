//! Where a world keeps its events, and what waits while they are lent out.

use std::panic::{self, AssertUnwindSafe};

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_platform::cell::SyncCell;
use tickbus::events::{Context, Events};

use super::Bevy;
use super::sealed::Sealed;

const NO_PLUGIN: &str = "tickbus: add `EventsPlugin` before using events";
const LENT: &str = "tickbus: the events are in use by a drain or `with_events`; \
                    send through the handler's context or through `Commands`";

/// Who carries out a send or a cancel.
pub(super) enum Via<'a, 'cx> {
    Events(&'a mut Events<Bevy>),
    Handler(&'a mut Context<'cx, Bevy>),
}

type Request = Box<dyn FnOnce(Via<'_, '_>) + Send + Sync>;

#[derive(Resource)]
pub(super) struct Slot {
    /// `None` while they are lent. A resource must be `Sync`, and a bus is only `Send`.
    events: Option<SyncCell<Box<Events<Bevy>>>>,
    /// What commands and hooks have asked for while the events were lent.
    backlog: Vec<Request>,
}

impl Slot {
    pub(super) fn new(events: Events<Bevy>) -> Self {
        Slot { events: Some(SyncCell::new(Box::new(events))), backlog: Vec::new() }
    }

    #[inline]
    #[track_caller]
    pub(super) fn of(world: &mut World) -> &mut Slot {
        world.get_resource_mut::<Slot>().expect(NO_PLUGIN).into_inner()
    }

    /// Carries out the request now, or else when the handler or the loan ends.
    #[inline]
    pub(super) fn request(&mut self, request: impl FnOnce(Via<'_, '_>) + Send + Sync + 'static) {
        match &mut self.events {
            Some(events) => request(Via::Events(events.get())),
            None => self.backlog.push(Box::new(request)),
        }
    }
}

/// Makes what a handler's commands asked for part of its call. It is then delivered in this drain,
/// has its cause in the trace, and happens once in a replay.
#[inline]
pub(super) fn pass_backlog_to(cx: &mut Context<'_, Bevy>, world: &mut World) {
    if let Some(mut slot) = world.get_resource_mut::<Slot>()
        && !slot.backlog.is_empty()
    {
        slot.backlog.drain(..).for_each(|request| request(Via::Handler(cx)));
    }
}

/// Reaches the events of an `App` or a `World` that has the [`EventsPlugin`](super::EventsPlugin).
///
/// # Panics
///
/// Both methods panic without the plugin, and inside a handler or `with_events`.
pub trait WorldEvents: Sealed {
    /// The events: to add handlers, to send, and for all that their [`Bus`](tickbus::Bus) has.
    ///
    /// ```
    /// # use {bevy_ecs::prelude::*, tickbus_bevy::events::*};
    /// fn report_lost_mail(world: &mut World) {
    ///     for letter in world.events().take_dead_letters() {
    ///         eprintln!("{:?} was not delivered: {:?}", letter.message, letter.reason);
    ///     }
    /// }
    /// # report_lost_mail(bevy_app::App::new().add_plugins(EventsPlugin::new()).world_mut());
    /// ```
    #[track_caller]
    fn events(&mut self) -> &mut Events<Bevy>;

    /// Lends out the events together with the world, to drain by hand or to replay.
    ///
    /// A system belongs to the world that it first ran in. So to replay on a new world, build a
    /// second `App` with the same handlers.
    ///
    /// ```
    /// # use {bevy_app::App, bevy_ecs::prelude::*, tickbus_bevy::events::*};
    /// # #[derive(Component)]
    /// # struct Health(u32);
    /// # #[derive(Clone)]
    /// # struct Heal(u32);
    /// # message!(Heal = "heal");
    /// fn game() -> (App, Entity) {
    ///     let mut app = App::new();
    ///     app.add_plugins((bevy_time::TimePlugin, EventsPlugin::new()));
    ///     app.events().each::<&mut Health>().on(|heal: &Heal, mut health, _| health.0 += heal.0);
    ///     let orc = app.world_mut().spawn(Health(50)).id();
    ///     (app, orc)
    /// }
    ///
    /// let (mut app, orc) = game();
    /// app.events().start_recording();
    /// app.events().send(orc, Heal(5));
    /// app.update();
    /// let recording = app.events().stop_recording().unwrap();
    ///
    /// let (mut copy, orc) = game();
    /// copy.with_events(|events, world| {
    ///     let mut replay = events.replay(&recording);
    ///     while replay.step(world).is_some() {}
    /// });
    /// assert_eq!(copy.world().get::<Health>(orc).unwrap().0, 55);
    /// ```
    #[track_caller]
    fn with_events<R>(&mut self, f: impl FnOnce(&mut Events<Bevy>, &mut World) -> R) -> R;
}

impl WorldEvents for World {
    #[inline]
    fn events(&mut self) -> &mut Events<Bevy> {
        Slot::of(self).events.as_mut().expect(LENT).get()
    }

    fn with_events<R>(&mut self, f: impl FnOnce(&mut Events<Bevy>, &mut World) -> R) -> R {
        // Commands left in the world would otherwise be taken for the first handler's.
        self.flush();
        let mut events = Slot::of(self).events.take().expect(LENT);
        let result = panic::catch_unwind(AssertUnwindSafe(|| f(events.get(), self)));
        // `f` may have cleared the world's resources.
        if let Some(slot) = self.get_resource_mut::<Slot>().map(Mut::into_inner) {
            let events = slot.events.insert(events).get();
            slot.backlog.drain(..).for_each(|request| request(Via::Events(events)));
        }
        result.unwrap_or_else(|panic| panic::resume_unwind(panic))
    }
}

impl WorldEvents for App {
    fn events(&mut self) -> &mut Events<Bevy> {
        self.world_mut().events()
    }

    fn with_events<R>(&mut self, f: impl FnOnce(&mut Events<Bevy>, &mut World) -> R) -> R {
        self.world_mut().with_events(f)
    }
}
