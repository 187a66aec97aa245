//! The game's handlers and interceptors behind trait objects, which know the message's type.

use std::marker::PhantomData;

use super::{AnyMessage, Context, Engine, Fetch, Flow, Handled, Message, Outcome, Split};
use crate::EntityId;
use crate::deliver::{Call, RoundLog, Shared, catch};
use crate::mail::{Envelope, Header, Outbox};
use crate::util::prefetch_ahead;

/// A step that needs the whole world.
pub(super) trait WorldStep<E: Engine>: Send {
    fn call(
        &mut self,
        message: &mut AnyMessage,
        world: &mut E::World,
        cx: &mut Context<'_, E>,
    ) -> Outcome;

    /// See [`Run`]. An interceptor delivers nothing.
    fn deliver_run(&mut self, _run: Run<'_>, _world: &mut E::World) -> usize {
        0
    }
}

/// A step that needs only its receiver's state.
pub(super) trait EachStep<E: Engine>: Send + Sync {
    fn prepare(&mut self, world: &mut E::World);

    fn before_split(&self, whole: &mut E::Part<'_>)
    where
        E: Split;

    /// `None` if the receiver lacks the state.
    fn call_in_part(
        &self,
        message: &mut AnyMessage,
        part: &mut E::Part<'_>,
        cx: &mut Context<'_, E>,
    ) -> Option<Outcome>
    where
        E: Split;

    /// [`prepare`](Self::prepare) and [`call_in_part`](Self::call_in_part), on the owner's thread.
    fn call(
        &mut self,
        message: &mut AnyMessage,
        world: &mut E::World,
        cx: &mut Context<'_, E>,
    ) -> Option<Outcome>;

    /// See [`Run`]. An interceptor delivers nothing.
    fn deliver_run(&mut self, _run: Run<'_>, _world: &mut E::World) -> usize {
        0
    }
}

/// The fast path: mail for a type that has one handler and nothing else, with no trace.
///
/// The handler is inlined in a loop, which goes on while the messages are of its type and to
/// entities that it can be called for, and returns how many it delivered.
pub(super) struct Run<'a> {
    pub(super) mail: &'a [Envelope<AnyMessage>],
    /// The position of the first message.
    pub(super) first: u64,
    pub(super) shared: &'a Shared<'a, AnyMessage>,
    pub(super) outbox: &'a mut Outbox<AnyMessage>,
    pub(super) log: &'a mut RoundLog,
}

impl Run<'_> {
    /// `handler` gives `None` if it cannot be called for the entity.
    #[inline(always)]
    fn deliver<T: Message, E: Engine>(
        self,
        mut handler: impl FnMut(&T, E::Entity, &mut Context<'_, E>) -> Option<bool>,
    ) -> usize {
        let Self { mail, first, shared, outbox, log } = self;
        for (index, Envelope { header, message }) in mail.iter().enumerate() {
            prefetch_ahead(mail, index);
            let (Some(typed), Some(me)) = (message.get::<T>(), header.entity()) else {
                return index;
            };
            let Some(entity) = E::entity(me).filter(|_| !may_be_withheld(*header, shared, log))
            else {
                return index;
            };
            let position = first + index as u64;
            let call = Call { header: *header, position, timers_set: &mut 0, shared, outbox, log };
            let mut cx =
                Context { call, me: Some(me), from: message.sender(), engine: PhantomData };
            match catch(|| handler(typed, entity, &mut cx)) {
                Ok(Some(handled)) => log.unhandled += u64::from(!handled),
                Ok(None) => return index,
                Err(panic) => log.count_panic(position, panic),
            }
        }
        mail.len()
    }
}

/// Whether this is a timer that may have been muted, or have lost its owner.
#[inline(always)]
fn may_be_withheld(header: Header, shared: &Shared<'_, AnyMessage>, log: &RoundLog) -> bool {
    let (_, firing) = header.source(shared.extras);
    firing.is_some_and(|firing| firing.owner().is_some() || !log.mutes.is_empty())
}

fn typed<T: Message>(message: &mut AnyMessage) -> &mut T {
    message.get_mut().expect("a route gets only its own type")
}

fn handled(answer: impl Handled) -> Outcome {
    if answer.is_handled() { Outcome::Handled } else { Outcome::Unhandled }
}

fn flowed(flow: Flow) -> Outcome {
    if flow == Flow::Stop { Outcome::Stopped } else { Outcome::Passed }
}

fn receiver<E: Engine>(me: Option<EntityId>) -> Option<E::Entity> {
    me.and_then(E::entity)
}

pub(super) struct WorldHandler<F, T, R>(pub(super) F, pub(super) PhantomData<fn(T) -> R>);

impl<E: Engine, T: Message, R: Handled, F> WorldStep<E> for WorldHandler<F, T, R>
where
    F: FnMut(&T, &mut E::World, &mut Context<'_, E>) -> R + Send,
{
    fn call(
        &mut self,
        message: &mut AnyMessage,
        world: &mut E::World,
        cx: &mut Context<'_, E>,
    ) -> Outcome {
        let outcome = handled((self.0)(typed(message), world, cx));
        E::after_handler(world, cx);
        outcome
    }

    fn deliver_run(&mut self, run: Run<'_>, world: &mut E::World) -> usize {
        run.deliver::<T, E>(|message, entity, cx| {
            E::contains(world, entity).then(|| {
                let is_handled = (self.0)(message, world, cx).is_handled();
                E::after_handler(world, cx);
                is_handled
            })
        })
    }
}

pub(super) struct WorldInterceptor<F, T>(pub(super) F, pub(super) PhantomData<fn(T)>);

impl<E: Engine, T: Message, F> WorldStep<E> for WorldInterceptor<F, T>
where
    F: FnMut(&mut T, &mut E::World, &mut Context<'_, E>) -> Flow + Send,
{
    fn call(
        &mut self,
        message: &mut AnyMessage,
        world: &mut E::World,
        cx: &mut Context<'_, E>,
    ) -> Outcome {
        flowed((self.0)(typed(message), world, cx))
    }
}

/// Implements the methods that are the same for both kinds of [`EachStep`].
macro_rules! each_step_on_world {
    () => {
        fn prepare(&mut self, world: &mut E::World) {
            E::prepare(&mut self.cache, world);
        }

        fn before_split(&self, whole: &mut E::Part<'_>) {
            E::before_split(&self.cache, whole);
        }

        fn call(
            &mut self,
            message: &mut AnyMessage,
            world: &mut E::World,
            cx: &mut Context<'_, E>,
        ) -> Option<Outcome> {
            self.prepare(world);
            self.call_in_part(message, &mut E::whole(world), cx)
        }
    };
}

pub(super) struct EachHandler<E: Fetch<Q>, Q, F, T, R> {
    pub(super) handler: F,
    pub(super) cache: E::Cache,
    pub(super) types: PhantomData<fn(T) -> R>,
}

impl<E: Fetch<Q>, Q, T: Message, R: Handled, F> EachStep<E> for EachHandler<E, Q, F, T, R>
where
    F: Fn(&T, E::Item<'_>, &mut Context<'_, E>) -> R + Send + Sync,
{
    each_step_on_world!();

    fn call_in_part(
        &self,
        message: &mut AnyMessage,
        part: &mut E::Part<'_>,
        cx: &mut Context<'_, E>,
    ) -> Option<Outcome> {
        let state = E::fetch(&self.cache, part, receiver::<E>(cx.me)?)?;
        Some(handled((self.handler)(typed(message), state, cx)))
    }

    fn deliver_run(&mut self, run: Run<'_>, world: &mut E::World) -> usize {
        if catch(|| self.prepare(world)).is_err() {
            // The general path meets the same panic, and counts it.
            return 0;
        }
        let mut part = E::whole(world);
        run.deliver::<T, E>(|message, entity, cx| {
            Some(
                (self.handler)(message, E::fetch(&self.cache, &mut part, entity)?, cx).is_handled(),
            )
        })
    }
}

pub(super) struct EachInterceptor<E: Fetch<Q>, Q, F, T> {
    pub(super) interceptor: F,
    pub(super) cache: E::Cache,
    pub(super) types: PhantomData<fn(T)>,
}

impl<E: Fetch<Q>, Q, T: Message, F> EachStep<E> for EachInterceptor<E, Q, F, T>
where
    F: Fn(&mut T, E::Item<'_>, &mut Context<'_, E>) -> Flow + Send + Sync,
{
    each_step_on_world!();

    fn call_in_part(
        &self,
        message: &mut AnyMessage,
        part: &mut E::Part<'_>,
        cx: &mut Context<'_, E>,
    ) -> Option<Outcome> {
        let state = E::fetch(&self.cache, part, receiver::<E>(cx.me)?)?;
        Some(flowed((self.interceptor)(typed(message), state, cx)))
    }
}
