//! The interceptors and handlers of each message type.

use std::any::{TypeId, type_name};
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::Duration;

use super::serial::Walk;
use super::steps::{EachStep, WorldStep};
use super::{AnyMessage, Engine, HandlerId, Message, Split, TypeNameClash, fast_path, parallel};
use crate::deliver::{RoundLog, Workers};
use crate::trace::Names;
use crate::util::Map;

type Parent<E> = dyn Fn(&<E as Engine>::World, <E as Engine>::Entity) -> Option<<E as Engine>::Entity>
    + Send
    + Sync;

/// What happens to the messages of one type.
pub(super) struct Route<E: Engine> {
    type_name: &'static str,
    /// The interceptors in the order that they run, then the handlers.
    pub(super) steps: Vec<Step>,
    pub(super) parent: Option<Box<Parent<E>>>,
    /// Whether any step needs the whole world.
    pub(super) is_barrier: bool,
    #[cfg(feature = "serde")]
    pub(super) decode: fn(&str) -> Result<AnyMessage, String>,
}

impl<E: Engine> Route<E> {
    #[inline]
    pub(super) fn only_step(&self) -> Option<Code<usize, usize>> {
        match (&self.steps[..], &self.parent) {
            ([step], None) => Some(step.code),
            _ => None,
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Step {
    id: HandlerId,
    pub(super) name: &'static str,
    /// Set for an interceptor.
    pub(super) priority: Option<i32>,
    pub(super) code: Code<usize, usize>,
}

/// A step's function, or its index in [`Routes`].
#[derive(Clone, Copy)]
pub(super) enum Code<W, P> {
    World(W),
    Each(P),
}

/// The functions are in two lists of their own, since threads share only those of one kind.
pub(super) struct Routes<E: Engine> {
    pub(super) by_type: TypeIndex,
    by_name: BTreeMap<&'static str, usize>,
    pub(super) routes: Vec<Route<E>>,
    pub(super) world: Vec<Box<dyn WorldStep<E>>>,
    pub(super) each: Vec<Box<dyn EachStep<E>>>,
    /// Set by the first step that needs only its receiver, as only then is the world known to split.
    pub(super) splitting: Option<Splitting<E>>,
    /// The steps that [`fast_path::each`] has prepared, by [type](AnyMessage::type_hint).
    pub(super) prepared: Map<u64, usize>,
    ids: u64,
    /// The bus's, where each type's topic gets its name.
    names: Names,
}

/// For each type: the index of its route, and whether it is [plain](AnyMessage::is_plain).
#[derive(Default)]
pub(super) struct TypeIndex(Map<TypeId, (usize, bool)>);

impl TypeIndex {
    /// The route of a message of the round. Each type that the round delivers comes through here, so
    /// this is where the log learns whether the mail needs another pass to drop it.
    #[inline]
    pub(super) fn find(&self, message: &AnyMessage, log: &mut RoundLog) -> Option<usize> {
        let found = self.0.get(&message.message_type());
        log.nothing_to_drop &= found.is_some_and(|&(_, is_plain)| is_plain);
        found.map(|&(route, _)| route)
    }
}

/// The code that needs the engine to be [`Split`].
pub(super) struct Splitting<E: Engine> {
    pub(super) fast_path: fn(&mut Walk<'_, E>, usize, usize),
    pub(super) share: fn(&mut Walk<'_, E>, &Workers<'_>) -> Duration,
}

impl<E: Engine> Routes<E> {
    pub(super) fn new(names: Names) -> Self {
        let (by_type, by_name, routes, world, each, prepared) = Default::default();
        Self { by_type, by_name, routes, world, each, splitting: None, prepared, ids: 0, names }
    }

    #[inline]
    pub(super) fn splitting(&self) -> &Splitting<E> {
        self.splitting.as_ref().expect("there is a step that needs only its receiver")
    }

    /// Returns the index of the type's route.
    pub(super) fn register<T: Message>(&mut self) -> Result<usize, TypeNameClash> {
        if let Some(&(index, _)) = self.by_type.0.get(&TypeId::of::<T>()) {
            return Ok(index);
        }
        if let Some(&other) = self.by_name.get(T::NAME) {
            return Err(TypeNameClash {
                name: T::NAME,
                types: [self.routes[other].type_name, type_name::<T>()],
            });
        }
        let index = self.routes.len();
        self.by_type.0.insert(TypeId::of::<T>(), (index, AnyMessage::is_plain::<T>()));
        self.by_name.insert(T::NAME, index);
        self.names.add_type(T::TOPIC, T::NAME);
        self.routes.push(Route {
            type_name: type_name::<T>(),
            steps: Vec::new(),
            parent: None,
            is_barrier: false,
            #[cfg(feature = "serde")]
            decode: super::any::decode::<T>,
        });
        Ok(index)
    }

    #[cfg(feature = "serde")]
    pub(super) fn named(&self, name: &str) -> Option<&Route<E>> {
        self.by_name.get(name).map(|&index| &self.routes[index])
    }

    #[track_caller]
    pub(super) fn route_of<T: Message>(&mut self) -> &mut Route<E> {
        match self.register::<T>() {
            Ok(index) => &mut self.routes[index],
            Err(taken) => panic!("tickbus: {taken}"),
        }
    }

    #[track_caller]
    pub(super) fn add_each<T: Message>(
        &mut self,
        name: &'static str,
        priority: Option<i32>,
        step: Box<dyn EachStep<E>>,
    ) -> HandlerId
    where
        E: Split,
    {
        self.splitting = Some(Splitting { fast_path: fast_path::each, share: parallel::share });
        self.add::<T>(name, priority, Code::Each(step))
    }

    #[track_caller]
    pub(super) fn add<T: Message>(
        &mut self,
        name: &'static str,
        priority: Option<i32>,
        code: Code<Box<dyn WorldStep<E>>, Box<dyn EachStep<E>>>,
    ) -> HandlerId {
        let place = match code {
            Code::World(_) => Code::World(self.world.len()),
            Code::Each(_) => Code::Each(self.each.len()),
        };
        let id = HandlerId(self.ids);
        let route = self.route_of::<T>();
        let index = route.steps.partition_point(|step| Reverse(step.priority) <= Reverse(priority));
        route.steps.insert(index, Step { id, name, priority, code: place });
        route.is_barrier |= matches!(place, Code::World(_));
        match code {
            Code::World(step) => self.world.push(step),
            Code::Each(step) => self.each.push(step),
        }
        self.ids += 1;
        id
    }

    pub(super) fn rename(&mut self, id: HandlerId, name: &'static str) -> bool {
        let mut steps = self.routes.iter_mut().flat_map(|route| &mut route.steps);
        steps.find(|step| step.id == id).map(|step| step.name = name).is_some()
    }

    pub(super) fn remove(&mut self, id: HandlerId) -> bool {
        let mut steps = self.routes.iter().flat_map(|route| &route.steps);
        let Some(&Step { code: removed, .. }) = steps.find(|step| step.id == id) else {
            return false;
        };
        for route in &mut self.routes {
            route.steps.retain(|step| step.id != id);
            route.is_barrier = route.steps.iter().any(|step| matches!(step.code, Code::World(_)));
            for step in &mut route.steps {
                if let (Code::World(index), Code::World(gone))
                | (Code::Each(index), Code::Each(gone)) = (&mut step.code, removed)
                {
                    *index -= usize::from(*index > gone);
                }
            }
        }
        match removed {
            Code::World(index) => drop(self.world.remove(index)),
            Code::Each(index) => drop(self.each.remove(index)),
        }
        true
    }
}
