//! Makes an [`Actor`] a listener of the real bus, a [`Post`] a real send, and the bus's answers
//! plain data.

use std::borrow::Borrow;
use std::panic::resume_unwind;
use std::sync::Mutex;
use std::task::Waker;
use std::time::{Duration, Instant};

use tickbus::retime::{Change, Select};
use tickbus::{
    AddError, Address, Bus, Clock, Context, Dispatch, Key, Letter, Listener, ListenerId, Mail,
    PendingTimer, Time, TimerId,
};

use super::Mode;
use super::actor::{Actor, Boom, Delivery, Desk, Ending, Heading, Msg, Request, Stamp};
use super::call::{Arrival, Listed, Refusal, Setup};
use super::letter::{Edit, Keep, Move, Options, Post, When, Which};

const DAWDLE: Duration = Duration::from_micros(30);

/// Lent to every drain, and collects what the handlers saw.
pub struct World {
    deliveries: Mutex<Vec<Delivery>>,
    /// Time matters to `Auto` alone, so no other mode spends any.
    slow: bool,
    long_storm: Option<usize>,
}

impl World {
    pub fn new(mode: Mode, long_storm: Option<usize>) -> Self {
        let slow = mode.dispatch == Dispatch::Auto;
        Self { deliveries: Mutex::default(), slow, long_storm }
    }

    /// The handler calls so far, by listener and then in that listener's order.
    pub fn take_deliveries(&self) -> Vec<Delivery> {
        let mut deliveries = std::mem::take(&mut *self.deliveries.lock().unwrap());
        deliveries.sort_by_key(|delivery| delivery.heading.me);
        deliveries
    }
}

impl Listener<Msg, World> for Actor {
    fn on_message(&mut self, message: &Msg, cx: &mut Context<'_, Msg, World>) -> bool {
        let delivery = self.handle(message, cx);
        let ending = delivery.ending;
        cx.world().deliveries.lock().unwrap().push(delivery);
        if ending == Ending::Panicked {
            // Unlike `panic!`, this skips the hook, which prints under test and aborts under libFuzzer.
            resume_unwind(Box::new(Boom(cx.me(), message.stamp)));
        }
        ending == Ending::Handled
    }
}

pub fn build(setup: Setup, mode: Mode) -> Bus<Msg, Actor> {
    let mut builder = Bus::builder()
        .spawning()
        .dispatch(mode.dispatch)
        .pool(mode.pool())
        .max_rounds(setup.max_rounds)
        .max_catch_up(setup.max_catch_up)
        .max_dead_letters(setup.max_dead_letters)
        .merge_waiting(setup.merge_waiting)
        .exact_timing(setup.exact_timing)
        .catch_panics(setup.catch_panics);
    macro_rules! set {
        ($($limit:ident),*) => {$(
            if let Some(limit) = setup.$limit {
                builder = builder.$limit(limit);
            }
        )*};
    }
    set!(lane_capacity, max_queued, max_timers, max_requests, max_mail, budget);

    let mut bus: Bus<Msg, Actor> = builder.build();
    bus.set_waker(Waker::noop().clone());
    if let Some(capacity) = setup.trace {
        bus.start_trace_with(capacity, |message| message.stamp.1.to_string());
    }
    bus
}

/// The call that a [`Post`] is made with.
pub enum Form {
    Send(Address, Msg),
    After(Duration, Address, Msg),
    Every(Duration, Address, Msg),
    Letter(Letter<Msg>),
}

impl From<Post> for Form {
    /// Uses a shorthand for most of the letters that have one.
    fn from(Post { to, options, message }: Post) -> Self {
        let rest = Options { when: None, every: None, ..options };
        if rest == Options::default() && !message.stamp.1.is_multiple_of(4) {
            match (options.when, options.every) {
                (None, None) => return Self::Send(to, message),
                (Some(When::After(Time::Bus(delay))), None) => {
                    return Self::After(delay, to, message);
                }
                (None, Some(Time::Bus(period))) => return Self::Every(period, to, message),
                _ => {}
            }
        }
        Self::Letter(letter(to, options, message))
    }
}

fn letter(to: Address, options: Options, message: Msg) -> Letter<Msg> {
    let mut letter = Letter::new(to, message);
    if let Some(from) = options.from {
        letter = letter.from(from);
    }
    if let Some(period) = options.every {
        letter = letter.every(period);
    }
    if let Some(times) = options.times {
        letter = letter.times(times);
    }
    if let Some(owner) = options.owner {
        letter = letter.owned_by(owner);
    }
    if let Some(life) = options.life {
        letter = letter.expires_after(life);
    }
    if options.urgent {
        letter = letter.urgent();
    }
    letter = match (options.when, options.key) {
        (Some(When::After(span)), Some((_, key))) if options.cooldown => letter.cooldown(key, span),
        (Some(When::After(delay)), _) => letter.after(delay),
        (Some(When::At(time)), _) => letter.at(time),
        (None, _) => letter,
    };
    letter = match options.key.filter(|_| !options.cooldown) {
        Some((Keep::First, key)) => letter.keep_first(key),
        Some((Keep::Latest, key)) => letter.keep_latest(key),
        Some((Keep::Refresh, key)) => letter.refresh(key),
        Some((Keep::Stack, key)) => letter.stack(key),
        None => letter,
    };
    letter = match options.unique {
        Some(Some(window)) => letter.unique_within(window),
        Some(None) => letter.unique(),
        None => letter,
    };
    if options.harmless { letter.harmless() } else { letter }
}

impl From<Which> for Select {
    fn from(which: Which) -> Self {
        match which {
            Which::Id(id) => id.into(),
            Which::Key(to, key) => (to, key).into(),
            Which::Owner(owner) => Self::owned_by(owner),
        }
    }
}

impl From<Edit> for Change {
    fn from(edit: Edit) -> Self {
        match edit {
            Edit::Move(Move::After, delay) => Self::after(delay),
            Edit::Move(Move::At, due) => Self::at(due),
            Edit::Move(Move::Extend, span) => Self::extend(span),
            Edit::Move(Move::Shorten, span) => Self::shorten(span),
            Edit::Paused(true) => Self::PAUSE,
            Edit::Paused(false) => Self::RESUME,
            Edit::Speed(twelfths) => Self::speed(f64::from(twelfths) / 12.0),
        }
    }
}

pub fn arrival(mail: &Mail<impl Borrow<Msg>>) -> Arrival {
    let (&Mail { to, from, due, frame, .. }, message) = (mail, mail.message.borrow());
    Arrival { stamp: message.stamp, value: message.value, to, from, due, frame }
}

pub fn listed(timer: &PendingTimer<'_, Msg>) -> Listed {
    let &PendingTimer { id, due, to, from, period, key, owner, times, left, message, .. } = timer;
    Listed { stamp: message.stamp, id, due, to, from, period, key, owner, times, left }
}

pub fn refusal<T>(error: AddError<T>) -> Refusal {
    if matches!(error, AddError::Taken(_)) { Refusal::Taken } else { Refusal::WrongKind }
}

/// Sends a [`Post`] through any sender. The closures bring the three kinds of result to one type.
macro_rules! post {
    ($sender:expr, $post:expr) => {
        post!($sender, $post, |()| None, Some, |timer| timer)
    };
    ($sender:expr, $post:expr, $sent:expr, $scheduled:expr, $posted:expr) => {{
        let (sent, scheduled, posted) = ($sent, $scheduled, $posted);
        match Form::from($post) {
            Form::Send(to, message) => sent($sender.send(to, message)),
            Form::After(delay, to, message) => scheduled($sender.send_after(delay, to, message)),
            Form::Every(period, to, message) => scheduled($sender.send_every(period, to, message)),
            Form::Letter(letter) => posted($sender.post(letter)),
        }
    }};
}
pub(super) use post;

impl Desk for Context<'_, Msg, World> {
    fn heading(&self) -> Heading {
        Heading {
            me: self.me(),
            to: self.to(),
            from: self.from(),
            now: self.now(),
            due: self.due(),
            frame: self.frame(),
        }
    }

    fn ask(&mut self, request: Request) -> Option<TimerId> {
        match request {
            Request::Post(letter) => return post!(self, letter),
            Request::Reply(message) => self.reply(message),
            Request::Cancel(timer) => self.cancel(timer),
            Request::CancelKey(to, key) => self.cancel_key(to, key),
            Request::Retime(which, edit) => self.retime(which, edit.into()),
            Request::Subscribe(topic) => self.subscribe(topic),
            Request::Unsubscribe(topic) => self.unsubscribe(topic),
            Request::Remove(id) => self.remove(id),
            Request::Spawn(..) => unreachable!("an actor spawns through `Desk::spawn`"),
        }
        None
    }

    fn spawn(&mut self, _: Stamp, actor: Actor) -> ListenerId {
        Context::spawn(self, actor)
    }

    fn key_due(&self, to: Address, key: Key) -> Option<Time> {
        Context::key_due(self, to, key)
    }

    fn read_clock(&self, clock: Clock) -> (Option<u64>, Option<u64>) {
        (self.now_on(clock), self.due_on(clock))
    }

    fn long_storm(&self) -> Option<usize> {
        self.world().long_storm
    }

    fn dawdle(&self) {
        let start = Instant::now();
        while self.world().slow && start.elapsed() < DAWDLE {
            std::hint::spin_loop();
        }
    }
}
