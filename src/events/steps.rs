//! The game's handlers and interceptors behind trait objects, which know the message's type.

use std::marker::PhantomData;

use super::fast_path::Run;
use super::{AnyMessage, Context, Engine, Fetch, Flow, Handled, Message, Split};
use crate::EntityId;
use crate::mail::Envelope;
use crate::trace::Outcome;

/// A step that needs the whole world.
pub(super) trait WorldStep<E: Engine>: Send {
    fn call(
        &mut self,
        message: &mut AnyMessage,
        world: &mut E::World,
        cx: &mut Context<'_, E>,
    ) -> Outcome;

    /// See [`Run`]. An interceptor delivers nothing.
    fn deliver_run(&mut self, _run: &mut Run<'_>, _world: &mut E::World) {}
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
    fn deliver_run(&self, _run: &mut Run<'_>, _part: &mut E::Part<'_>)
    where
        E: Split,
    {
    }

    /// Like [`deliver_run`](Self::deliver_run), for one message. Returns whether it took it.
    fn deliver_one(
        &self,
        _envelope: &Envelope<AnyMessage>,
        _index: usize,
        _run: &mut Run<'_>,
        _part: &mut E::Part<'_>,
    ) -> bool
    where
        E: Split,
    {
        false
    }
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

    fn deliver_run(&mut self, run: &mut Run<'_>, world: &mut E::World) {
        run.deliver::<T, E>(|message, entity, cx| {
            E::contains(world, entity).then(|| {
                let is_handled = (self.0)(message, world, cx).is_handled();
                E::after_handler(world, cx);
                is_handled
            })
        });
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

    fn deliver_run(&self, run: &mut Run<'_>, part: &mut E::Part<'_>) {
        run.deliver::<T, E>(|message, entity, cx| {
            Some((self.handler)(message, E::fetch(&self.cache, part, entity)?, cx).is_handled())
        });
    }

    fn deliver_one(
        &self,
        envelope: &Envelope<AnyMessage>,
        index: usize,
        run: &mut Run<'_>,
        part: &mut E::Part<'_>,
    ) -> bool {
        run.deliver_one::<T, E>(envelope, index, &mut |message, entity, cx| {
            Some((self.handler)(message, E::fetch(&self.cache, part, entity)?, cx).is_handled())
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
