//! Writing the game's text into a line.

use std::fmt::{self, Write};

/// A message's text after the name of its type, unless the text is just that.
pub(crate) fn with_type(text: &str, message_type: Option<&str>) -> String {
    match message_type {
        Some(name) if name != text => format!("[{name}] {text}"),
        _ => text.into(),
    }
}

/// Text with its control characters and line breaks written as escapes.
pub(crate) struct OneLine<'a>(pub(crate) &'a str);

impl fmt::Display for OneLine<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|letter| {
            if letter.is_control() || matches!(letter, '\u{2028}' | '\u{2029}') {
                write!(f, "{}", letter.escape_default())
            } else {
                f.write_char(letter)
            }
        })
    }
}
