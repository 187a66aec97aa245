//! The `tracing` feature. It has a binary of its own, since tracing caches which spans are wanted
//! for the whole process.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use tickbus::{Bus, Topic};
use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Metadata, Subscriber};

/// Writes `name(` on entering a span and `)` on leaving it.
#[derive(Default)]
struct Outline {
    names: Mutex<Vec<&'static str>>,
    text: Mutex<String>,
}

impl Subscriber for Outline {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.target() == "tickbus"
    }

    fn new_span(&self, span: &Attributes<'_>) -> Id {
        let mut names = self.names.lock().unwrap();
        names.push(span.metadata().name());
        Id::from_u64(names.len() as u64)
    }

    fn enter(&self, span: &Id) {
        let name = self.names.lock().unwrap()[span.into_u64() as usize - 1];
        self.text.lock().unwrap().extend([name, "("]);
    }

    fn exit(&self, _: &Id) {
        self.text.lock().unwrap().push(')');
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
