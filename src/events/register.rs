//! Adding handlers and interceptors.

use std::any::type_name;
use std::error::Error;
use std::fmt;
use std::marker::PhantomData;

use super::routes::{Code, Routes};
use super::steps::{EachHandler, EachInterceptor, WorldHandler, WorldInterceptor};
use super::{Context, Engine, Events, Fetch, Message};

/// # Handlers
///
/// Handlers are code, not state: snapshots and recordings leave them out, and a restore keeps them.
///
/// A message meets the interceptors of its type, the highest priority first, and then all of its
/// handlers. Ties go in the order of registration.
impl<E: Engine> Events<E> {
    /// Makes a type's name known, so that it can be loaded from a file. Adding a handler, an
    /// interceptor or a parent relation does this too, and a type can be sent without it.
    ///
    /// # Errors
    ///
    /// If another type has that name. The calls that register by the way panic with this error.
    ///
    /// ```
    /// # use tickbus::events::*;
    /// struct Hit;
    /// struct Blow;
    /// message!(Hit = "hit", Blow = "hit");
    ///
    /// let mut events = Events::<Vec<()>>::new();
    /// events.register::<Hit>().unwrap();
    /// let error = events.register::<Blow>().unwrap_err().to_string();
    /// assert!(error.contains("Hit") && error.contains("Blow"));
    /// ```
    pub fn register<T: Message>(&mut self) -> Result<(), TypeNameClash> {
        self.routes.register::<T>().map(drop)
    }

    /// Adds a handler that gets the whole world. It runs on the owner's thread, while no other does.
    ///
    /// It hears each `T` that is sent to a living entity or to a topic. It returns `()`, or whether
    /// it [handled](Handled) the message.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::events::*};
    /// struct Summon(&'static str);
    /// message!(Summon = "summon");
    ///
    /// let (mut events, mut world) = (Events::<Vec<&str>>::new(), Vec::new());
    /// events.on(|summon: &Summon, world, _| world.push(summon.0));
    /// events.publish(Summon("imp"));
    /// events.drain(Duration::ZERO, &mut world);
    /// assert_eq!(world, ["imp"]);
    /// ```
    #[track_caller]
    pub fn on<T: Message, R: Handled, F>(&mut self, handler: F) -> HandlerId
    where
        F: FnMut(&T, &mut E::World, &mut Context<'_, E>) -> R + Send + 'static,
    {
        let step = Box::new(WorldHandler(handler, PhantomData));
        self.routes.add::<T>(type_name::<F>(), None, Code::World(step))
    }

    /// Adds an interceptor that gets the whole world. It may change the message, or stop it.
    ///
    /// It spends no round and no budget. Like a handler from [`on`](Self::on) it runs alone, so prefer
    /// [`Each::intercept`] where the receiver's state is enough. The trace shows it by the name of
    /// its function.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::events::*};
    /// struct Hit(usize);
    /// message!(Hit = "hit");
    ///
    /// let (mut events, mut world) = (Events::<Vec<usize>>::new(), vec![100, 100, 100]);
    /// events.intercept(0, |hit: &mut Hit, crowd, _| {
    ///     hit.0 /= crowd.len();
    ///     Flow::Continue
    /// });
    /// events.on(|hit: &Hit, health, cx| health[cx.me()] -= hit.0);
    /// events.send(0, Hit(30));
    /// events.drain(Duration::ZERO, &mut world);
    /// assert_eq!(world[0], 90);
    /// ```
    #[track_caller]
    pub fn intercept<T: Message, F>(&mut self, priority: i32, mut interceptor: F) -> HandlerId
    where
        F: FnMut(&mut T, &mut E::World, &mut Context<'_, E>) -> Flow + Send + 'static,
    {
        let call = move |message: &mut T, world: &mut E::World, cx: &mut Context<'_, E>| {
            let flow = interceptor(message, world, cx);
            E::after_handler(world, cx);
            flow
        };
        let step = Box::new(WorldInterceptor(call, PhantomData));
        self.routes.add::<T>(type_name::<F>(), Some(priority), Code::World(step))
    }

    /// Starts a handler or an interceptor that gets only the state `Q` of its receiver, such as
    /// `&mut Health`. It is not called for an entity without that state, nor for a topic.
    ///
    /// A type whose handlers and interceptors are all of this kind is delivered in parallel where
    /// receivers differ, with the result that one thread would give.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::events::*};
    /// struct Heal(u32);
    /// message!(Heal = "heal");
    ///
    /// let (mut events, mut world) = (Events::<Vec<u32>>::new(), vec![50; 1000]);
    /// events.each::<&mut u32>().on(|heal: &Heal, health, _| *health += heal.0);
    /// (0..1000).for_each(|unit| events.send(unit, Heal(5)));
    /// events.drain(Duration::ZERO, &mut world);
    /// assert_eq!(world, [55; 1000]);
    /// ```
    pub fn each<Q: 'static>(&mut self) -> Each<'_, E, Q>
    where
        E: Fetch<Q>,
    {
        Each { routes: &mut self.routes, state: PhantomData }
    }

    /// Makes a `T` that no handler has [handled](Handled) go on to the entity's `parent`, and so on up.
    ///
    /// That happens at the end of its round, in the order of the mail, and spends no round and no
    /// budget. Interceptors do not see it again. A cycle of parents makes it a dead letter.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::events::*};
    /// struct Click;
    /// message!(Click = "click");
    /// struct Widget { parent: Option<usize>, clicked: Option<usize> }
    ///
    /// let mut events = Events::<Vec<Widget>>::new();
    /// events.bubble::<Click>(|widgets, widget| widgets[widget].parent);
    /// events.each::<&mut Widget>().on(|_: &Click, widget, cx| {
    ///     let is_root = widget.parent.is_none();
    ///     widget.clicked = cx.target().filter(|_| is_root);
    ///     is_root
    /// });
    ///
    /// let mut widgets = Vec::from([None, Some(0), Some(1)].map(|parent| Widget { parent, clicked: None }));
    /// events.send(2, Click);
    /// events.drain(Duration::ZERO, &mut widgets);
    /// assert_eq!(widgets[0].clicked, Some(2));
    /// ```
    #[track_caller]
    pub fn bubble<T: Message>(
        &mut self,
        parent: impl Fn(&E::World, E::Entity) -> Option<E::Entity> + Send + Sync + 'static,
    ) {
        self.routes.route_of::<T>().parent = Some(Box::new(parent));
    }

    /// Removes a handler or an interceptor, and returns whether it was there. Mail on its way goes
    /// to those that are left.
    ///
    /// ```
    /// # use tickbus::events::*;
    /// # struct Hit;
    /// # message!(Hit = "hit");
    /// let mut events = Events::<Vec<()>>::new();
    /// let god_mode = events.intercept(0, |_: &mut Hit, _, _| Flow::Stop);
    /// assert!(events.off(god_mode));
    /// ```
    pub fn off(&mut self, handler: HandlerId) -> bool {
        self.routes.remove(handler)
    }

    /// Sets what the trace calls a handler or an interceptor, in place of its function's name.
    /// Returns whether it was there. For adapters, which wrap the game's function in their own.
    ///
    /// ```
    /// # use tickbus::events::*;
    /// # struct Hit;
    /// # message!(Hit = "hit");
    /// let mut events = Events::<Vec<()>>::new();
    /// let god_mode = events.intercept(0, |_: &mut Hit, _, _| Flow::Stop);
    /// assert!(events.set_handler_name(god_mode, "god mode"));
    /// ```
    pub fn set_handler_name(&mut self, handler: HandlerId, name: &'static str) -> bool {
        self.routes.rename(handler, name)
    }
}

/// Adds a handler or an interceptor that gets the state `Q` of its receiver. See [`Events::each`].
#[must_use = "call `on` or `intercept` to add a handler"]
pub struct Each<'a, E: Engine, Q> {
    routes: &'a mut Routes<E>,
    state: PhantomData<fn() -> Q>,
}

impl<E: Fetch<Q>, Q: 'static> Each<'_, E, Q> {
    /// Adds a handler. It returns `()`, or whether it [handled](Handled) the message.
    #[track_caller]
    pub fn on<T: Message, R: Handled, F>(self, handler: F) -> HandlerId
    where
        F: Fn(&T, E::Item<'_>, &mut Context<'_, E>) -> R + Send + Sync + 'static,
    {
        let step = EachHandler { handler, cache: E::Cache::default(), types: PhantomData };
        self.routes.add_each::<T>(type_name::<F>(), None, Box::new(step))
    }

    /// Adds an interceptor, which may change the message or stop it. See [`Events::intercept`].
    #[track_caller]
    pub fn intercept<T: Message, F>(self, priority: i32, interceptor: F) -> HandlerId
    where
        F: Fn(&mut T, E::Item<'_>, &mut Context<'_, E>) -> Flow + Send + Sync + 'static,
    {
        let step = EachInterceptor { interceptor, cache: E::Cache::default(), types: PhantomData };
        self.routes.add_each::<T>(type_name::<F>(), Some(priority), Box::new(step))
    }
}

impl<E: Engine, Q> fmt::Debug for Each<'_, E, Q> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Each<{}>", type_name::<Q>())
    }
}

/// Names a handler or an interceptor of one [`Events`], for [`off`](Events::off).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct HandlerId(pub(super) u64);

/// What an interceptor decides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Flow {
    /// The message goes on, as it is now.
    Continue,
    /// Nobody else gets the message. It counts as [`cancelled`](crate::Report::cancelled).
    Stop,
}

/// What a handler returns: `()`, or a `bool` for whether it handled the message.
///
/// `false` counts as [`unhandled`](crate::Report::unhandled), and lets the message
/// [bubble](Events::bubble) unless another handler has handled it.
#[diagnostic::on_unimplemented(
    message = "a handler must return `()` or `bool`, not `{Self}`",
    note = "end its last expression with `;` to drop the value"
)]
pub trait Handled: 'static {
    #[doc(hidden)]
    fn is_handled(&self) -> bool;
}

impl Handled for () {
    #[inline]
    fn is_handled(&self) -> bool {
        true
    }
}

impl Handled for bool {
    #[inline]
    fn is_handled(&self) -> bool {
        *self
    }
}

/// Two message types have one [name](Message::NAME).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TypeNameClash {
    pub(super) name: &'static str,
    pub(super) types: [&'static str; 2],
}

impl fmt::Display for TypeNameClash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, types: [first, second] } = self;
        write!(f, "the message types `{first}` and `{second}` are both named {name:?}")
    }
}

impl Error for TypeNameClash {}
