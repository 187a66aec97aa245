//! Why a file that parses is refused.

use std::error::Error;
use std::fmt;

/// Why a save file was refused. See [`Checked`](crate::Checked).
///
/// ```
/// # #[cfg(feature = "serde")] {
/// use tickbus::{Bus, Checked, Recording};
///
/// let file = serde_json::to_string(&Bus::<u32>::new().snapshot())?;
/// let error = serde_json::from_str::<Checked<Recording<u32>>>(&file)?.into_result().unwrap_err();
/// assert_eq!(
///     error.to_string(),
///     r#"not a tickbus recording: the file is labelled "tickbus snapshot v2""#,
/// );
/// # }
/// # Ok::<(), serde_json::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LoadError {
    /// A later release wrote it.
    #[non_exhaustive]
    Newer {
        /// The file's format version.
        version: u64,
        /// The newest that this release reads.
        supported: u64,
    },
    /// It is another kind of file than was expected.
    #[non_exhaustive]
    WrongKind {
        /// `"snapshot"`, `"recording"` or `"trace"`.
        expected: &'static str,
        /// The start of the file's label.
        found: String,
    },
    /// No bus can have written it, for the reason given.
    Inconsistent(String),
    /// It holds a message whose type is not [registered](crate::events::Events::register).
    #[non_exhaustive]
    UnknownMessage {
        /// The name of the type.
        name: String,
    },
    /// It holds a message that the type of that name cannot be read from.
    #[non_exhaustive]
    BadMessage {
        /// The name of the type.
        name: String,
        /// What went wrong.
        cause: String,
    },
    /// [`load`](crate::Bus::load) cannot match it with what start-up wired, for the reason given.
    Wiring(String),
}

impl fmt::Display for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Newer { version, supported } => write!(
                f,
                "the file is from a newer tickbus: its format is version {version}, \
                 and this release reads up to version {supported}"
            ),
            Self::WrongKind { expected, found } => {
                write!(f, "not a tickbus {expected}: the file is labelled {found:?}")
            }
            Self::Inconsistent(cause) => write!(f, "inconsistent tickbus file: {cause}"),
            Self::UnknownMessage { name } => write!(
                f,
                "the file has a message {name:?}, and no type of that name is registered: \
                 register it first, or load with `skip_unknown`"
            ),
            Self::BadMessage { name, cause } => {
                write!(f, "the message {name:?} cannot be loaded: {cause}")
            }
            Self::Wiring(cause) => write!(f, "the save does not match start-up: {cause}"),
        }
    }
}

impl Error for LoadError {}

/// Returns [`LoadError::Inconsistent`] with the formatted cause.
macro_rules! refuse {
    ($($cause:tt)+) => {
        return Err($crate::save::error::LoadError::Inconsistent(format!($($cause)+)))
    };
}

/// [`refuse`]s unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($cause:tt)+) => {
        if !$condition {
            $crate::save::error::refuse!($($cause)+);
        }
    };
}

pub(super) use {ensure, refuse};

/// Refuses a counter past half its range, so that it cannot overflow later.
pub(super) fn check_counter(name: &str, value: u64) -> Result<(), LoadError> {
    ensure!(value < 1 << 63, "`{name}` is {value}, too near the end of its range");
    Ok(())
}
