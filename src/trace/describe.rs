//! What a trace reads from a message.

use std::fmt::{self, Write};

/// The most bytes of `Debug` text kept, since a message may hold a whole texture.
const MAX_TEXT: usize = 200;

/// Reads the name of a message's type, on a bus of many types.
pub(crate) type MessageType<M> = fn(&M) -> Option<&'static str>;

pub(crate) enum Describe<M> {
    Debug(fn(&M, &mut fmt::Formatter<'_>) -> fmt::Result),
    Custom(fn(&M) -> String),
}

impl<M> Describe<M> {
    pub(crate) fn text(&self, message: &M) -> String {
        match *self {
            Self::Custom(describe) => describe(message),
            Self::Debug(debug) => {
                let mut text = Capped(String::new());
                if write!(text, "{}", Shown(message, debug)).is_err() {
                    text.0.push('…');
                }
                text.0
            }
        }
    }
}

struct Shown<'a, M>(&'a M, fn(&M, &mut fmt::Formatter<'_>) -> fmt::Result);

impl<M> fmt::Display for Shown<'_, M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (self.1)(self.0, f)
    }
}

/// Fails when it is full, which stops the formatting.
struct Capped(String);

impl Write for Capped {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        text.chars().try_for_each(|letter| {
            let fits = self.0.len() + letter.len_utf8() <= MAX_TEXT;
            fits.then(|| self.0.push(letter)).ok_or(fmt::Error)
        })
    }
}
