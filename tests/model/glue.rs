//! Makes an [`Actor`] a listener of the real bus, and a [`Post`] a real send.

use std::panic::resume_unwind;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use tickbus::{
    Address, Clock, Context, Dispatch, Key, Letter, Listener, ListenerId, Time, TimerId,
};

use super::Mode;
use super::actor::{
    Actor, Boom, Delivery, Desk, Ending, Heading, Keep, Msg, Options, Post, Request, Stamp, When,
};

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
    letter = match options.when {
        Some(When::After(delay)) => letter.after(delay),
        Some(When::At(time)) => letter.at(time),
        None => letter,
    };
    letter = match options.key {
        Some((Keep::First, key)) => letter.keep_first(key),
        Some((Keep::Latest, key)) => letter.keep_latest(key),
        None => letter,
    };
    letter = match options.unique {
        Some(Some(window)) => letter.unique_within(window),
        Some(None) => letter.unique(),
        None => letter,
    };
    if options.harmless { letter.harmless() } else { letter }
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
