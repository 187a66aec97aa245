//! Bevy systems as handlers and interceptors.

use std::any::type_name;
use std::ops::{Deref, DerefMut};

use bevy_ecs::error::ErrorContext;
use bevy_ecs::prelude::*;
use bevy_ecs::system::RunSystemError;
use tickbus::events::{Context, Events, Flow, HandlerId, Message};

use super::Bevy;
use super::sealed::Sealed;

/// The first parameter of a [handler that is a system](SystemHandlers::on_system). It dereferences
/// to the message.
#[derive(Debug)]
pub struct Heard<'a, T> {
    message: &'a T,
    /// Names the receiver and the sender, and sends.
    pub cx: Context<'a, Bevy>,
}

/// The first parameter of an [interceptor that is a system](SystemHandlers::intercept_system). It
/// dereferences to the message, mutably too.
#[derive(Debug)]
pub struct Intercepted<'a, T> {
    message: &'a mut T,
    /// Names the receiver and the sender, and sends.
    pub cx: Context<'a, Bevy>,
}

macro_rules! system_input {
    ($($input:ident),+) => {$(
        impl<T: 'static> SystemInput for $input<'_, T> {
            type Param<'i> = $input<'i, T>;
            type Inner<'i> = $input<'i, T>;

            fn wrap(this: Self::Inner<'_>) -> Self::Param<'_> {
                this
            }
        }

        impl<T> Deref for $input<'_, T> {
            type Target = T;

            fn deref(&self) -> &T {
                self.message
            }
        }
    )+};
}

system_input!(Heard, Intercepted);

impl<T> DerefMut for Intercepted<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        self.message
    }
}

/// Adds systems to [`Events`] as handlers and interceptors.
///
/// After its first parameter, such a system takes any others, or `&mut World`. It runs alone, and its
/// commands are applied before the next call. It may wrap its answer in Bevy's `Result`: an error goes
/// to the world's fallback error handler.
pub trait SystemHandlers: Sealed {
    /// Adds a handler, like [`Events::on`]. It returns `()`, or whether it handled the message.
    ///
    /// A system that Bevy skips, as for a `Single` with no match, has not handled it. One that fails has.
    ///
    /// ```
    /// # use {bevy_ecs::prelude::*, std::time::Duration, tickbus_bevy::events::*};
    /// #[derive(Resource)]
    /// struct Score(u32);
    /// struct Scored { points: u32 }
    /// message!(Scored = "scored");
    ///
    /// # let (mut events, mut world) = (Events::<Bevy>::new(), World::new());
    /// world.insert_resource(Score(0));
    /// events.on_system(|scored: Heard<Scored>, mut score: ResMut<Score>| score.0 += scored.points);
    /// events.publish(Scored { points: 7 });
    /// events.drain(Duration::ZERO, &mut world);
    /// assert_eq!(world.resource::<Score>().0, 7);
    /// ```
    #[track_caller]
    fn on_system<T: Message, Marker: 'static, F>(&mut self, system: F) -> HandlerId
    where
        F: SystemParamFunction<Marker, In = Heard<'static, T>, Out: Answer<bool>>;

    /// Adds an interceptor, like [`Events::intercept`]. It returns a [`Flow`].
    ///
    /// A system that Bevy skips lets the message pass. One that fails stops it.
    ///
    /// ```
    /// # use {bevy_ecs::prelude::*, std::time::Duration, tickbus_bevy::events::*};
    /// #[derive(Component)]
    /// struct Shield;
    /// struct Hit;
    /// message!(Hit = "hit");
    ///
    /// fn block(hit: Intercepted<Hit>, shields: Query<&Shield>, mut commands: Commands) -> Flow {
    ///     if !shields.contains(hit.cx.me()) {
    ///         return Flow::Continue;
    ///     }
    ///     commands.entity(hit.cx.me()).remove::<Shield>();
    ///     Flow::Stop
    /// }
    ///
    /// # let (mut events, mut world) = (Events::<Bevy>::new(), World::new());
    /// events.intercept_system(0, block);
    /// let knight = world.spawn(Shield).id();
    /// events.send(knight, Hit);
    /// events.send(knight, Hit);
    /// assert_eq!(events.drain(Duration::ZERO, &mut world).cancelled, 1);
    /// ```
    #[track_caller]
    fn intercept_system<T: Message, Marker: 'static, F>(
        &mut self,
        priority: i32,
        system: F,
    ) -> HandlerId
    where
        F: SystemParamFunction<Marker, In = Intercepted<'static, T>, Out: Answer<Flow>>;
}

impl SystemHandlers for Events<Bevy> {
    fn on_system<T: Message, Marker: 'static, F>(&mut self, system: F) -> HandlerId
    where
        F: SystemParamFunction<Marker, In = Heard<'static, T>, Out: Answer<bool>>,
    {
        let mut runner = Runner::new(IntoSystem::<F::In, F::Out, _>::into_system(system));
        let id = self.on(move |message: &T, world, cx| {
            runner.run(Heard { message, cx: cx.reborrow() }, world, false).unwrap_or(true)
        });
        self.set_handler_name(id, type_name::<F>());
        id
    }

    fn intercept_system<T: Message, Marker: 'static, F>(
        &mut self,
        priority: i32,
        system: F,
    ) -> HandlerId
    where
        F: SystemParamFunction<Marker, In = Intercepted<'static, T>, Out: Answer<Flow>>,
    {
        let mut runner = Runner::new(IntoSystem::<F::In, F::Out, _>::into_system(system));
        let id = self.intercept(priority, move |message: &mut T, world, cx| {
            let input = Intercepted { message, cx: cx.reborrow() };
            runner.run(input, world, Flow::Continue).unwrap_or(Flow::Stop)
        });
        self.set_handler_name(id, type_name::<F>());
        id
    }
}

/// What a system may return, for a bus that wants an `A`.
#[diagnostic::on_unimplemented(
    message = "this system cannot return `{Self}`",
    note = "a handler returns `()` or `bool`, and an interceptor `Flow`; either may be in a `Result`"
)]
pub trait Answer<A>: 'static {
    fn answer(self) -> Result<A>;
}

impl Answer<bool> for () {
    fn answer(self) -> Result<bool> {
        Ok(true)
    }
}

impl Answer<bool> for bool {
    fn answer(self) -> Result<bool> {
        Ok(self)
    }
}

impl Answer<Flow> for Flow {
    fn answer(self) -> Result<Flow> {
        Ok(self)
    }
}

impl<A, T: Answer<A>> Answer<A> for Result<T> {
    fn answer(self) -> Result<A> {
        self?.answer()
    }
}

/// A system, which first meets its world when a message comes.
struct Runner<S> {
    system: S,
    is_initialized: bool,
}

impl<S: System> Runner<S> {
    fn new(system: S) -> Self {
        Runner { system, is_initialized: false }
    }

    /// `None` if the system failed.
    fn run<A>(&mut self, input: SystemIn<'_, S>, world: &mut World, if_skipped: A) -> Option<A>
    where
        S::Out: Answer<A>,
    {
        if !self.is_initialized {
            // This panics if parameters conflict, and then the system must never run.
            self.system.initialize(world);
            self.is_initialized = true;
        }
        let answer = match self.system.run_without_applying_deferred(input, world) {
            Ok(out) => out.answer(),
            Err(RunSystemError::Skipped(_)) => Ok(if_skipped),
            Err(RunSystemError::Failed(error)) => Err(error),
        };
        self.system.apply_deferred(world);
        answer.map_err(|error| self.report(error, world)).ok()
    }

    #[cold]
    fn report(&self, error: BevyError, world: &World) {
        let (name, last_run) = (self.system.name(), self.system.get_last_run());
        world.fallback_error_handler()(error, ErrorContext::System { name, last_run });
    }
}
