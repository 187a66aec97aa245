//! Messages of any type to Bevy's entities, handled by systems or in parallel by component.
//!
//! This fits [`tickbus::events`] to Bevy's `World`. No name here is in Bevy's prelude, so both can be
//! imported with `*`.
//!
//! ```
//! use bevy_app::prelude::*;
//! use bevy_ecs::prelude::*;
//! use tickbus_bevy::events::*;
//!
//! #[derive(Component)]
//! struct Health(i32);
//! struct Hit(i32);
//! struct Died;
//! message!(Hit = "combat/hit", Died = "combat/died");
//!
//! fn hurt(hit: &Hit, mut health: Mut<Health>, cx: &mut Context<Bevy>) {
//!     health.0 -= hit.0;
//!     if health.0 <= 0 {
//!         cx.send(cx.me(), Died);
//!     }
//! }
//!
//! fn bury(died: Heard<Died>, mut commands: Commands) {
//!     commands.entity(died.cx.me()).despawn();
//! }
//!
//! let mut app = App::new();
//! app.add_plugins((bevy_time::TimePlugin, EventsPlugin::new()));
//! app.events().each::<&mut Health>().on(hurt);
//! app.events().on_system(bury);
//!
//! let orc = app.world_mut().spawn(Health(10)).id();
//! app.events().send(orc, Hit(10));
//! app.update();
//! assert!(app.world().get_entity(orc).is_err());
//! ```
//!
//! | To | See |
//! |---|---|
//! | Handle or intercept with the receiver's components, in parallel | [`Events::each`], [`Bevy`] |
//! | Handle or intercept with a system | [`SystemHandlers`] |
//! | Send from any system, observer or hook | [`SendCommands`] |
//! | Pass unhandled mail to the parent | [`child_of`] |
//! | Pause, slow or move an entity's timers | [`SendCommands::retime`], [`Context::retime`] |
//! | Free an entity's timers when it is despawned | [`TimerOwner`] |
//! | Reach dead letters, producers, the trace and snapshots | [`WorldEvents::events`] |
//! | Drain by hand, or replay | [`WorldEvents::with_events`] |
//!
//! # Beside observers
//!
//! An observer runs when its event is triggered. A handler runs in the next drain, or in the next
//! round of this drain if another handler sent the message. Handlers belong to a message type, not to
//! an entity: to give some entities a handler of their own, name a marker component in
//! [`each`](Events::each).
//!
//! # Loading a save
//!
//! Bevy gives loaded entities new ids. With tickbus's feature `serde`, pass the same map to the
//! loader. A message that holds entities also needs [`MapEntities`](tickbus::events::MapEntities).
//!
//! ```
//! # use {bevy_ecs::{entity::EntityHashMap, prelude::*}, std::time::Duration, tickbus_bevy::events::*};
//! #[derive(Clone, serde::Serialize, serde::Deserialize)]
//! struct Wake;
//! message!(Wake = "wake");
//!
//! # let mut app = bevy_app::App::new();
//! # app.add_plugins(EventsPlugin::new()).events().register::<Wake>()?;
//! # let world = app.world_mut();
//! let old = world.spawn_empty().id();
//! world.events().send_after(Duration::from_secs(1), old, Wake);
//! let text = ron::to_string(&world.events().snapshot())?;
//!
//! let new = world.spawn_empty().id();
//! let map = EntityHashMap::from([(old, new)]);
//! let loader = world.events().loader().map_entities(|old| map.get(&old).copied());
//! let snapshot = loader.snapshot(ron::from_str(&text)?)?;
//! world.events().restore(&snapshot);
//! assert_eq!(world.events().timers()[0].to, Bevy::id(new).into());
//! # Ok::<(), BevyError>(())
//! ```

mod commands;
mod engine;
mod jobs;
mod plugin;
mod query;
mod slot;
mod systems;
mod timer_owner;

pub use commands::SendCommands;
pub use engine::{Bevy, child_of};
pub use plugin::EventsPlugin;
pub use slot::WorldEvents;
pub use systems::{Heard, Intercepted, SystemHandlers};
#[doc(no_inline)]
pub use tickbus::events::{Context, Engine, Events, Flow, message};
pub use timer_owner::TimerOwner;

/// Keeps other crates from implementing the extension traits, so that those can gain methods.
mod sealed {
    pub trait Sealed {}

    impl Sealed for bevy_app::App {}
    impl Sealed for bevy_ecs::system::Commands<'_, '_> {}
    impl Sealed for bevy_ecs::world::World {}
    impl Sealed for super::Events<super::Bevy> {}
}
