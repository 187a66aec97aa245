//! The public calls. Each is paired with one that undoes it, so that it can be repeated.

use std::hint::black_box;
use std::task::Waker;
use std::time::Duration;

use tickbus::retime::{Change, Select};
use tickbus::{Inbox, Key, Letter, ListenerId, Replay, Topic};

use crate::{Actor, BUSY, Game, HOUR, NEWS};

pub type Call = fn(&mut Game);

const KEY: Key = Key::named("key");
const FIXED: u32 = 1 << 24;

fn keep<T>(value: T) {
    black_box(value);
}

fn post_and_cancel(g: &mut Game, letter: Letter<u64>) {
    let timer = g.bus.post(letter).expect("a delayed letter has an id");
    assert!(g.bus.cancel(timer));
}

pub const ALL: &[(&str, Call)] = &[
    ("drain, last_report", |g| keep((g.drain(), g.bus.last_report()))),
    ("drain_local, set_budget", |g| {
        g.bus.set_budget(Some(1));
        g.bus.drain_local(Duration::from_millis(16));
    }),
    ("run_for", |g| keep(g.bus.run_for(Duration::from_millis(16)))),
    ("send, drain", |g| keep((g.bus.send(g.id, 0), g.drain()))),
    ("send to a topic, drain", |g| keep((g.bus.send(NEWS, 0), g.drain()))),
    ("par_send, drain", |g| keep((g.bus.par_send([(g.id, 0)]), g.drain()))),
    ("keep_latest, drain", |g| keep((g.bus.post(g.letter(0).keep_latest(KEY)), g.drain()))),
    ("send_after, drain", |g| keep((g.bus.send_after(Duration::ZERO, g.id, 0), g.drain()))),
    ("send_now", |g| keep(g.bus.send_now(g.id, 0))),
    ("a handler's requests", |g| keep((g.bus.send_now(g.id, BUSY), g.drain()))),
    ("offer", |g| keep(g.bus.offer(NEWS, 0))),
    ("send_now to an inbox, take_mail", |g| {
        keep((g.bus.send_now(g.inbox.id(), 0), g.bus.take_mail(g.inbox)));
    }),
    ("take_dead_letters, take_removed", |g| {
        keep((g.bus.take_dead_letters(), g.bus.take_removed()));
    }),
    ("add, subscribe, remove", |g| {
        let id = g.bus.add(Actor);
        keep((g.bus.subscribe(id, NEWS), g.bus.remove(id)));
    }),
    ("add_fixed, remove", |g| {
        let id = ListenerId::fixed(FIXED);
        keep((g.bus.add_fixed(id, Actor), g.bus.remove(id)));
    }),
    ("add_inbox, subscribe_inbox, remove_inbox", |g| {
        let inbox = g.bus.add_inbox();
        keep((g.bus.subscribe_inbox(inbox, NEWS), g.bus.remove_inbox(inbox)));
    }),
    ("add_fixed_inbox, remove_inbox", |g| {
        let inbox = Inbox::fixed(FIXED);
        keep((g.bus.add_fixed_inbox(inbox), g.bus.remove_inbox(inbox)));
    }),
    ("subscribe_with_priority, unsubscribe", |g| {
        let topic = Topic::named("other");
        keep((g.bus.subscribe_with_priority(g.id, topic, 1), g.bus.unsubscribe(g.id, topic)));
    }),
    ("get, get_mut, contains, len", |g| {
        keep(g.bus.get_mut(g.id));
        keep((g.bus.get(g.id), g.bus.contains(g.id), g.bus.len()));
    }),
    ("iter, iter_mut", |g| keep((g.bus.iter().count(), g.bus.iter_mut().count()))),
    ("every, cancel", |g| post_and_cancel(g, g.letter(0).every(HOUR))),
    ("keep_first, key_due, cancel_key", |g| {
        g.bus.post(g.letter(0).after(HOUR).keep_first(KEY));
        keep((g.bus.key_due(g.id, KEY), g.bus.cancel_key(g.id, KEY)));
    }),
    ("retime: pause, resume, extend; take_timers", |g| {
        let timer = g.bus.send_after(HOUR, g.id, 0);
        for change in [Change::PAUSE, Change::RESUME, Change::extend(HOUR)] {
            assert!(g.bus.retime(timer, change));
        }
        keep(g.bus.take_timers(timer));
    }),
    ("retime an owner, cancel_owned", |g| {
        g.bus.post(g.letter(0).after(HOUR).owned_by(NEWS));
        keep((g.bus.retime(Select::owned_by(NEWS), Change::speed(0.5)), g.bus.cancel_owned(NEWS)));
    }),
    ("times, refresh, stack, cancel_key", |g| {
        let letter = g.letter(0).every(HOUR).times(2);
        keep((g.bus.post(letter.clone().refresh(KEY)), g.bus.post(letter.stack(KEY))));
        assert!(g.bus.cancel_key(g.id, KEY));
    }),
    ("cooldown, urgent, expires_after, drain", |g| {
        let letter = g.letter(0).cooldown(KEY, Duration::ZERO).urgent().expires_after(HOUR);
        keep((g.bus.post(letter), g.drain()));
    }),
    ("keep_last, last, drain", |g| {
        let topic = Topic::named("other");
        keep((g.bus.keep_last(topic, true), g.bus.send(topic, 0), g.drain()));
        keep(g.bus.last(topic).copied());
        g.bus.keep_last(topic, false);
    }),
    ("add_local, subscribe, drain, remove_local", |g| {
        let id = ListenerId::local("hud");
        keep((g.bus.add_local(id, |_| ()).is_ok(), g.bus.subscribe(id, NEWS), g.bus.send(id, 0)));
        keep((g.drain(), g.bus.remove_local(id)));
    }),
    ("take_in, queued, drop_queued, mail, drop_mail", |g| {
        keep((g.bus.take_in(), g.bus.queued().count(), g.bus.mail(g.inbox).len()));
        keep((
            g.bus.drop_queued(|_, &n| n == BUSY),
            g.bus.drop_mail(g.inbox, |mail| *mail.message == BUSY),
        ));
    }),
    ("unique, cancel", |g| post_and_cancel(g, g.letter(BUSY).after(HOUR).unique())),
    ("unique_within, cancel", |g| {
        post_and_cancel(g, g.letter(BUSY).after(HOUR).unique_within(Duration::from_secs(9)));
    }),
    ("unique_hashed, cancel", |g| {
        post_and_cancel(g, g.letter(BUSY).after(HOUR).unique_within(100 * HOUR).unique_hashed());
    }),
    ("next_due, next_due_on", |g| keep((g.bus.next_due(), g.bus.next_due_on(g.clock)))),
    ("now, now_on, frame, pending_timers", |g| {
        keep((g.bus.now(), g.bus.now_on(g.clock), g.bus.frame(), g.bus.pending_timers()));
    }),
    ("add_clock", |g| keep(g.bus.add_clock())),
    ("advance, drain", |g| keep((g.bus.advance(g.clock, 1), g.drain()))),
    ("timers", |g| keep(g.bus.timers())),
    ("cancel_where", |g| keep(g.bus.cancel_where(|timer| *timer.message == BUSY))),
    ("set_waker, prepare_to_sleep", |g| {
        g.bus.set_waker(Waker::noop().clone());
        keep(g.bus.prepare_to_sleep());
    }),
    ("open_lanes", |g| keep(g.bus.open_lanes())),
    ("producer, send, drain", |g| keep((g.bus.producer().send(g.id, 0), g.drain()))),
    ("producer, batch, drain", |g| keep((g.bus.producer().batch().send(g.id, 0), g.drain()))),
    ("shared_producer, send, drain", |g| keep((g.bus.shared_producer().send(g.id, 0), g.drain()))),
    ("producer, send_after, cancel, drain", |g| {
        let timer = g.bus.producer().send_after(HOUR, g.id, 0).expect("the lane has room");
        keep((g.bus.cancel(timer), g.drain()));
    }),
    ("snapshot", |g| keep(g.bus.snapshot())),
    ("snapshot, snapshot_into, restore", |g| {
        let mut snapshot = g.bus.snapshot();
        g.bus.snapshot_into(&mut snapshot);
        g.bus.restore(&snapshot);
    }),
    ("snapshot_with, restore_with", |g| {
        let snapshot = g.bus.snapshot_with(|_, _| ());
        g.bus.restore_with(&snapshot, |_, ()| Actor);
    }),
    ("checksum", |g| keep(g.bus.checksum())),
    #[cfg(feature = "serde")]
    ("save, load", |g| {
        let file = postcard::to_allocvec(&g.bus.snapshot()).expect("it saves");
        keep(postcard::from_bytes::<tickbus::Snapshot<u64, Actor>>(&file).expect("it loads"));
    }),
    ("start_recording, stop_recording, Replay::new", |g| {
        g.bus.start_recording();
        let recording = g.bus.stop_recording().expect("it was recording");
        keep(Replay::new(&recording, Game::new().bus));
    }),
    ("start_trace, stop_trace", |g| keep((g.bus.start_trace(9), g.bus.stop_trace()))),
    ("Trace: history, why, effects, message_of", |g| {
        let timer = g.bus.send_after(HOUR, g.id, 0);
        let Some(trace) = g.bus.trace() else { return };
        let id = trace.message_of(timer).expect("it was just scheduled");
        keep((trace.history(id).count(), trace.why(id).count(), trace.effects(id).count()));
    }),
    ("Trace::mermaid", |g| {
        keep(g.bus.trace().map(|trace| trace.mermaid().to_string()));
    }),
];
