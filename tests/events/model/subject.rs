//! A real bus under a program, and the replay of what it did.

use std::sync::mpsc;
use std::time::Duration;

use tickbus::events::{AnyMessage, Events, HandlerId, NoListener};
use tickbus::{Address, Builder, Bus, Fate, PendingTimer, Producer, Report, Snapshot, Time};

use super::post::{HUD, INBOX, Kind, NEWS, Note, Post, TOPICS};
use super::program::{Call, Listed, MAX_HEARD, Setup, View};
use super::rounds::Called;
use super::rule::Request;
use super::world::Real;
use super::{Configure, handlers, hashes};

/// A drain that was recorded.
struct Frame {
    before: Real,
    after: (Report, u64, u64),
}

/// What has the id [`HUD`].
#[derive(Clone, Copy)]
pub enum Local {
    Nobody,
    Listener,
    Receiver,
}

/// Takes what it has heard.
type Hearing = Box<dyn FnMut() -> Vec<(Address, Note)>>;

pub struct Subject {
    pub events: Events<Real>,
    world: Real,
    producer: Producer<AnyMessage>,
    hearing: Option<Hearing>,
    handlers: Vec<HandlerId>,
    saved: Option<(Snapshot<AnyMessage, NoListener>, Real)>,
    /// The calls that added or removed code, for a replay's bus.
    wiring: Vec<Call>,
    /// `Some` while it records.
    frames: Option<Vec<Frame>>,
}

impl Subject {
    pub fn new(setup: Setup, configure: Configure<'_>, traced: bool, local: Local) -> Self {
        let builder: Builder<_, _> = Bus::builder()
            .max_rounds(setup.max_rounds)
            .max_catch_up(setup.max_catch_up)
            .max_queued(setup.max_queued)
            .max_timers(setup.max_timers)
            .max_requests(setup.max_requests)
            .max_mail(setup.max_mail)
            .max_dead_letters(setup.max_dead_letters)
            .exact_timing(setup.exact_timing)
            .catch_panics(true);
        let mut events = Events::from(configure(builder).build());
        Kind::ALL.iter().for_each(|&kind| handlers::register(&mut events, kind));
        events.add_fixed_inbox(INBOX).unwrap();
        events.subscribe_inbox(INBOX, NEWS);
        if traced {
            events.start_trace(setup.trace);
        }
        let (producer, world) = (events.producer(), Real::new(setup.slots));
        let (handlers, saved, wiring, frames) = Default::default();
        let hearing = add_local(&mut events, local);
        Self { events, world, producer, hearing, handlers, saved, wiring, frames }
    }

    pub fn apply(&mut self, call: &Call) -> View {
        let Self { events, world, .. } = self;
        let mut view = View::default();
        match *call {
            Call::Add(rule) => self.handlers.push(handlers::add(events, rule)),
            Call::Off(number) => view.answer = events.off(self.handlers[number]),
            Call::Bubble(kind) => handlers::bubble(events, kind),
            Call::Edit(edit) => _ = world.edit(edit),
            Call::Ask(Request::Post(post)) => {
                world.keeper.timer = events.post(post.letter()).or(world.keeper.timer);
            }
            Call::Ask(Request::Cancel(())) => {
                view.answer = world.keeper.timer.is_some_and(|id| events.cancel(id));
            }
            Call::Ask(Request::CancelKey(to, key)) => view.answer = events.cancel_key(to, key),
            Call::Ask(Request::CancelOwned(owner)) => view.answer = events.cancel_owned(owner),
            Call::Ask(Request::Retime(which, shift)) => {
                let which = which.with(world.keeper.timer);
                view.answer =
                    which.is_some_and(|which| events.retime(which.select(), shift.change()));
            }
            Call::Ask(Request::Reply(_)) => unreachable!("only a handler replies"),
            Call::Burst(ref posts) => posts.iter().for_each(|post| _ = events.post(post.letter())),
            Call::TakeTimers(which) => {
                let taken = which.with(world.keeper.timer).map(|w| events.take_timers(w.select()));
                view.taken = taken.iter().flatten().map(Note::of).collect();
            }
            Call::TakeIn(ref posts) => {
                posts.iter().for_each(|post| _ = self.producer.post(post.letter()).unwrap());
                events.take_in();
            }
            Call::Drop(kind) => {
                events.drop_queued(|_, message| Note::of(message).kind == kind);
                events.drop_mail(INBOX, |mail| Note::of(mail.message).kind == kind);
            }
            Call::KeepLast(topic, keep) => events.keep_last(topic, keep),
            Call::Subscribe(true) => view.answer = events.subscribe_inbox(INBOX, NEWS),
            Call::Subscribe(false) => view.answer = events.unsubscribe(INBOX.id(), NEWS),
            Call::SetBudget(budget) => events.set_budget(budget),
            Call::Drain { millis, ref from_producer } => {
                view.report = self.drain(millis, from_producer);
            }
            Call::Collect => {
                let mail = std::iter::from_fn(|| events.take_mail(INBOX));
                view.mail = mail.map(|mail| (mail.to, Note::of(&mail.message))).collect();
                let dead = events.take_dead_letters().into_iter();
                view.dead =
                    dead.map(|dead| (dead.to, Note::of(&dead.message), dead.reason)).collect();
            }
            Call::Save => self.saved = Some((events.snapshot(), world.clone())),
            Call::Restore => {
                if let Some((snapshot, saved)) = &self.saved {
                    events.restore(snapshot);
                    world.clone_from(saved);
                }
            }
            Call::Reload => reload(events),
        }
        if call.changes_code() {
            self.wiring.push(call.clone());
        }
        view.queued = self.events.queued().map(|(to, message)| (to, Note::of(message))).collect();
        view.last = TOPICS.map(|topic| self.events.last(topic).map(Note::of));
        view.heard = self.hearing.as_mut().map(|take| take());
        let timers = self.events.timers().into_iter().map(listed).collect();
        View { units: self.world.view(), timers, ..view }
    }

    fn drain(&mut self, millis: u64, from_producer: &[Post]) -> Report {
        for post in from_producer {
            self.producer.post(post.letter()).unwrap();
        }
        let before = self.world.clone();
        let report = self.events.drain(Duration::from_millis(millis), &mut self.world);
        if let Some(frames) = &mut self.frames {
            let after = (report, self.events.checksum(), self.world.digest());
            frames.push(Frame { before, after });
        }
        report
    }

    /// The last so many calls in the trace, as far as it has them.
    pub fn traced_calls(&self, count: usize) -> Vec<Called> {
        let events = self.events.trace().expect("it is traced").events().rev();
        let calls = events.filter_map(|event| match event.fate {
            Fate::Called { entity, outcome, .. } => {
                Some((event.round, entity, outcome, event.text.parse().unwrap()))
            }
            _ => None,
        });
        calls.take(count).collect::<Vec<_>>().into_iter().rev().collect()
    }

    pub fn start_recording(&mut self) {
        self.events.start_recording();
        self.frames = Some(Vec::new());
    }

    /// Ends the recording, and checks that a new bus repeats each of its drains.
    pub fn check_replay(&mut self, setup: Setup, configure: Configure<'_>) -> Result<(), String> {
        let (recording, frames) = self.events.stop_recording().zip(self.frames.take()).unwrap();
        let mut copy = Self::new(setup, configure, false, Local::Nobody);
        self.wiring.iter().for_each(|call| _ = copy.apply(call));
        #[cfg(feature = "serde")]
        let recording = copy.events.loader().recording(through_a_file(&recording)).unwrap();
        let mut replay = copy.events.replay(&recording);
        for Frame { mut before, after } in frames {
            let report = replay.step_with(&mut before, |_, _| {}).ok_or("a drain is missing")?;
            let replayed = (report, hashes::checksum(replay.events()), before.digest());
            super::same("drain", &[replayed], &[after])?;
        }
        super::same("last step", &[replay.step_with(&mut copy.world, |_, _| {})], &[None])?;
        super::same("last checksum", &[copy.events.checksum()], &[self.events.checksum()])
    }
}

fn add_local(events: &mut Events<Real>, local: Local) -> Option<Hearing> {
    match local {
        Local::Nobody => None,
        Local::Listener => {
            let (tell, heard) = mpsc::channel();
            let added =
                events.add_local(HUD, move |mail| _ = tell.send((mail.to, Note::of(mail.message))));
            assert!(added.is_ok() && TOPICS.iter().all(|&topic| events.subscribe(HUD, topic)));
            Some(Box::new(move || {
                Vec::from_iter(heard.try_iter()).into_iter().take(MAX_HEARD).collect()
            }))
        }
        Local::Receiver => {
            let mut receiver = events.add_receiver(HUD, MAX_HEARD).unwrap();
            TOPICS.iter().for_each(|&topic| receiver.subscribe(topic).unwrap());
            Some(Box::new(move || {
                let mail = std::iter::from_fn(|| receiver.try_recv().ok());
                mail.map(|mail| (mail.to, Note::of(&mail.message))).collect()
            }))
        }
    }
}

fn listed(timer: PendingTimer<'_, AnyMessage>) -> Listed {
    let PendingTimer { to, key, owner, times, message, due: Time::Bus(due), .. } = timer else {
        unreachable!("the model has one clock");
    };
    Listed { to, note: Note::of(message), due: due.as_millis() as u64, times, key, owner }
}

fn reload(events: &mut Events<Real>) {
    let snapshot = events.snapshot();
    #[cfg(feature = "serde")]
    let snapshot = events.loader().snapshot(through_a_file(&snapshot)).unwrap();
    events.restore(&snapshot);
}

#[cfg(feature = "serde")]
fn through_a_file<F: serde::de::DeserializeOwned>(value: &impl serde::Serialize) -> F {
    postcard::from_bytes(&postcard::to_allocvec(value).unwrap()).unwrap()
}
