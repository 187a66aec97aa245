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
    #[inline(always)]
    pub(crate) fn text(&self, message: &M) -> String {
        match *self {
            Self::Custom(describe) => describe(message),
            Self::Debug(debug) => capped(&Shown(message, debug)),
        }
    }
}

fn capped(shown: &dyn fmt::Display) -> String {
    let mut text = Capped(String::new());
    if write!(text, "{shown}").is_err() {
        text.0.push('…');
    }
    text.0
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
        let room = MAX_TEXT - self.0.len();
        let fits = (0..=room.min(text.len())).rfind(|&end| text.is_char_boundary(end)).unwrap_or(0);
        self.0.push_str(&text[..fits]);
        if fits == text.len() { Ok(()) } else { Err(fmt::Error) }
    }
}
