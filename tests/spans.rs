//! The `tracing` feature. It has a binary of its own, since tracing caches which spans are wanted
//! for the whole process.

use std::cell::RefCell;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use tickbus::{Bus, Dispatch, JobSystem, Pool, Topic, from_fn};
use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Metadata, Subscriber};
use tracing_core::span::Current;

thread_local! {
    static ENTERED: RefCell<Vec<Id>> = const { RefCell::new(Vec::new()) };
}

/// Writes `name(` on entering a span and `)` on leaving it.
#[derive(Default)]
struct Outline {
    /// Each span, with the name of its parent.
    spans: Mutex<Vec<(&'static Metadata<'static>, Option<&'static str>)>>,
    text: Mutex<String>,
}

impl Outline {
    fn metadata(&self, span: &Id) -> &'static Metadata<'static> {
        self.spans.lock().unwrap()[span.into_u64() as usize - 1].0
    }
}

impl Subscriber for Outline {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.target() == "tickbus"
    }

    fn new_span(&self, span: &Attributes<'_>) -> Id {
        let parent = self.current_span().metadata().map(Metadata::name);
        let mut spans = self.spans.lock().unwrap();
        spans.push((span.metadata(), parent));
        Id::from_u64(spans.len() as u64)
    }

    fn enter(&self, span: &Id) {
        ENTERED.with_borrow_mut(|entered| entered.push(span.clone()));
        self.text.lock().unwrap().extend([self.metadata(span).name(), "("]);
    }

    fn exit(&self, _: &Id) {
        ENTERED.with_borrow_mut(Vec::pop);
        self.text.lock().unwrap().push(')');
    }

    fn current_span(&self) -> Current {
        let span = ENTERED.with_borrow(|entered| entered.last().cloned());
        span.map_or_else(Current::none, |span| Current::new(span.clone(), self.metadata(&span)))
    }

    fn record(&self, _: &Id, _: &Record<'_>) {}
    fn record_follows_from(&self, _: &Id, _: &Id) {}
    fn event(&self, _: &Event<'_>) {}
}

#[test]
fn a_drain_is_a_span_around_those_of_its_stages() {
    let outline = Arc::new(Outline::default());
    let mut bus: Bus<u32> = Bus::new();
    bus.producer().send_after(Duration::ZERO, Topic::new(1), 7).unwrap();
    tracing::subscriber::with_default(Arc::clone(&outline), || bus.drain(Duration::ZERO));
    assert_eq!(*outline.text.lock().unwrap(), "drain(intake()timers()round(settle()))");
}

/// Leaves all the work to one other thread.
struct Elsewhere;

impl JobSystem for Elsewhere {
    fn threads(&self) -> usize {
        1
    }

    fn run(&self, _: usize, work: &(dyn Fn() + Sync)) {
        thread::scope(|scope| _ = scope.spawn(work));
    }
}

#[test]
fn the_round_is_the_parent_of_what_its_helpers_run() {
    for pool in [Pool::Own, Pool::Jobs(Arc::new(Elsewhere))] {
        let (outline, owner) = (Arc::new(Outline::default()), thread::current().id());
        let mut bus = Bus::builder().dispatch(Dispatch::Parallel).pool(pool).build();
        let worker = from_fn(move |(), _| {
            thread::sleep(Duration::from_millis(1));
            let is_helper = thread::current().id() != owner;
            is_helper.then(|| tracing::info_span!(target: "tickbus", "helped")).is_some()
        });
        let workers = [(); 8].map(|()| bus.add(worker));
        let was_helped = (0..1000).any(|_| {
            workers.iter().for_each(|&id| bus.send(id, ()));
            let drain = || bus.drain(Duration::ZERO);
            tracing::subscriber::with_default(Arc::clone(&outline), drain).unhandled < 8
        });
        assert!(was_helped);

        let spans = outline.spans.lock().unwrap();
        for (name, parent) in [("helped", "run"), ("run", "round")] {
            let named = Vec::from_iter(spans.iter().filter(|span| span.0.name() == name));
            assert!(!named.is_empty() && named.iter().all(|span| span.1 == Some(parent)), "{name}");
        }
    }
}
