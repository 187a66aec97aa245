//! Results as lines of text. They hold only the released fields, so a type may gain others.

use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::thread;

use serde::Serialize;
use tickbus::Report;

use crate::model::call::{Answer, Call, Outcome};
use crate::model::subject::Subject;

pub struct Transcript {
    name: &'static str,
    file: File,
    /// Starts each line.
    pub place: String,
}

impl Transcript {
    pub fn create(directory: &Path, name: &'static str) -> Self {
        let path = directory.join(name).with_extension("txt");
        let file = File::create(&path).unwrap_or_else(|e| panic!("{}: {e}", path.display()));
        Self { name, file, place: String::new() }
    }

    pub fn note(&mut self, what: &str, value: impl Serialize) {
        let value = serde_json::to_string(&value).expect("a result is valid JSON");
        // Since format 2, an id is a string that holds the same number.
        let value = value.replace('"', "");
        let line = format!("{}: {what} {value}\n", self.place);
        self.file.write_all(line.as_bytes()).expect("the transcript can be written");
    }

    pub fn note_each(&mut self, what: &str, values: impl IntoIterator<Item: Serialize>) {
        values.into_iter().for_each(|value| self.note(what, value));
    }

    pub fn note_report(&mut self, what: &str, report: Report) {
        macro_rules! named {
            ($($field:ident)*) => { [$((stringify!($field), report.$field)),*] };
        }
        let counts = named! {
            delivered unhandled inboxed dead cancelled merged panicked skipped held_over rounds
        };
        self.note(what, counts);
    }

    /// Makes a call, and notes all that can be seen after it.
    pub fn apply(&mut self, subject: &mut Subject, call: &Call) -> Outcome {
        let outcome = subject.apply(call);
        let Outcome { answer, sent, deliveries, view } = &outcome;
        self.note_each("sent", sent);
        self.note_each("delivery", deliveries);
        match answer {
            Answer::Report(report) => self.note_report("report", *report),
            answer => self.note("answer", answer),
        }
        self.note("time", (view.now, view.frame, view.next_due, &view.clocks));
        // These are long, and the checksum covers most of them after the other calls.
        if call.is_drain() || matches!(call, Call::Restore(..)) {
            self.note_report("last report", view.report);
            self.note("lanes", view.lanes);
            self.note("listeners", Vec::from_iter(view.listeners.keys()));
            self.note_each("timer", &view.timers);
        }
        self.note("checksum", subject.bus.checksum());
        outcome
    }
}

impl Drop for Transcript {
    fn drop(&mut self) {
        if thread::panicking() && !self.place.is_empty() {
            eprintln!("{} had reached {}", self.name, self.place);
        }
    }
}
