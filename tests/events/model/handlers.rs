//! The rules as real handlers and interceptors.

use std::panic::resume_unwind;

use tickbus::events::{Context, Events, Flow, HandlerId};
use tickbus::{Address, TimerId};

use super::post::{Aligned, Boxed, Carrier, Kind, Large, Post, Small};
use super::rule::{Desk, Ending, Heading, Request, Rule, Scope};
use super::world::{Mage, Real, Unit};

impl Desk<TimerId> for Context<'_, Real> {
    fn heading(&self) -> Heading {
        Heading {
            me: self.target().map(|_| self.me()),
            to: self.target().map_or(self.to(), Address::from),
            from: self.from(),
            now: self.now().as_millis() as u64,
            due: self.due().as_millis() as u64,
            frame: self.frame(),
        }
    }

    fn ask(&mut self, request: Request<TimerId>) -> Option<TimerId> {
        match request {
            Request::Post(post) if post == Post::plain(post.to, post.note) => {
                self.send(post.to, post.note.message());
            }
            Request::Post(post) => return self.post(post.letter()),
            Request::Reply(note) => self.reply(note.message()),
            Request::Cancel(id) => self.cancel(id),
            Request::CancelKey(to, key) => self.cancel_key(to, key),
            Request::CancelOwned(owner) => self.cancel_owned(owner),
            Request::Retime(which, shift) => self.retime(which.select(), shift.change()),
        }
        None
    }
}

macro_rules! for_kind {
    ($kind:expr, $function:ident $arguments:tt) => {
        match $kind {
            Kind::Small => $function::<Small> $arguments,
            Kind::Large => $function::<Large> $arguments,
            Kind::Aligned => $function::<Aligned> $arguments,
            Kind::Boxed => $function::<Boxed> $arguments,
        }
    };
}

pub fn register(events: &mut Events<Real>, kind: Kind) {
    fn typed<T: Carrier>(events: &mut Events<Real>) {
        events.register::<T>().unwrap();
    }
    for_kind!(kind, typed(events));
}

pub fn bubble(events: &mut Events<Real>, kind: Kind) {
    fn typed<T: Carrier>(events: &mut Events<Real>) {
        events.bubble::<T>(|world, id| world.get(id).expect("only the living are asked").parent);
    }
    for_kind!(kind, typed(events));
}

pub fn add(events: &mut Events<Real>, rule: Rule) -> HandlerId {
    for_kind!(rule.kind, add_typed(events, rule))
}

fn add_typed<T: Carrier>(events: &mut Events<Real>, rule: Rule) -> HandlerId {
    let handler = move |message: &T, unit: &mut Unit<TimerId>, cx: &mut Context<'_, Real>| {
        accepts(rule.on_unit(&mut message.body(), unit, cx))
    };
    let interceptor = move |message: &mut T, unit: &mut Unit<_>, cx: &mut Context<'_, Real>| {
        flow(rule.on_unit(message.body_mut(), unit, cx))
    };
    match (rule.scope, rule.priority) {
        (Scope::Unit, None) => events.each::<&mut Unit<TimerId>>().on(handler),
        (Scope::Mage, None) => events.each::<Mage>().on(handler),
        (Scope::World | Scope::WorldToRead, None) => events.on(move |message: &T, world, cx| {
            accepts(rule.on_world(&mut message.body(), world, cx))
        }),
        (Scope::Unit, Some(rank)) => events.each::<&mut Unit<_>>().intercept(rank, interceptor),
        (Scope::Mage, Some(rank)) => events.each::<Mage>().intercept(rank, interceptor),
        (Scope::World, Some(rank)) => events.intercept(rank, move |message: &mut T, world, cx| {
            flow(rule.on_world(message.body_mut(), world, cx))
        }),
        (Scope::WorldToRead, Some(rank)) => {
            events.intercept(rank, move |message: &mut T, world, cx| {
                flow(rule.reading_world(message.body_mut(), world, cx))
            })
        }
    }
}

fn accepts(ending: Ending) -> bool {
    if ending == Ending::Panic {
        // Unlike `panic!`, this skips the hook, which a fuzzer sets to abort.
        resume_unwind(Box::new("a rule panicked"));
    }
    ending == Ending::Accept
}

fn flow(ending: Ending) -> Flow {
    if accepts(ending) { Flow::Continue } else { Flow::Stop }
}
